"""Which saved agents share a line of a chart, what each line is called, and how it looks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from ..agents.learning.registry import LEARNER_TITLES
from ..engine.game import Game
from ..engine.specs import parse_spec, split_path
from ..infra.checkpoints import Checkpoint, CheckpointStore
from .solves import algorithm_of, is_solver
from .style import PALETTE, YELLOW
from .wording import one_line, setting_text

_SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "triangle-left", "triangle-right")
_DASHES = ((1, 0), (8, 3), (2, 2))
_DASH = (8, 2)
_DOT = (2, 2)
_BLACK = "#222222"


class Band(StrEnum):
    """What the band around the line of several seeds shows."""

    INTERVAL = "interval"
    """The line is their mean, and the band its 95% interval."""
    RANGE = "range"
    """The line is their median, and the band goes from the lowest to the highest."""
    NONE = "none"


@dataclass(frozen=True, kw_only=True)
class LineStyle:
    """What a user asks of all the lines of a chart."""

    band: Band = Band.INTERVAL
    is_for_print: bool = False
    """Each line then has points of its own shape, for grey print, and ends where the first of its seeds does."""
    names_learners: bool = False
    """If this is set, lines are named after their learners, and not after their agents."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """These are the user's own names for lines, by the names of their agents."""


USUAL_STYLE = LineStyle()


class Look(NamedTuple):
    """A line's colour, the lengths of its dashes and gaps, and the shape of its points."""

    colour: str
    dash: tuple[int, ...]
    shape: str


@dataclass(frozen=True)
class Line:
    """One agent, or the seeds of one setting of a study, which are drawn as their mean with a band."""

    label: str
    names: tuple[str, ...]
    game: Game
    method: str
    look: Look
    style: LineStyle = USUAL_STYLE

    @property
    def title(self) -> str:
        """This is the user's name for the line, or its learner's where that was asked for. Otherwise it is empty."""
        for name in self.names:
            if label := self.style.labels.get(name):
                return label
        return _learner_title(self.method) if self.style.names_learners else ""


class _Agent(NamedTuple):
    """A saved agent, by its first and its last checkpoint."""

    first: Checkpoint
    last: Checkpoint

    @property
    def setting_of_study(self) -> Hashable:
        """Agents have this in common if the same runs began and ended their training, with the same settings."""
        ends = [(end.run_id, end.method, tuple(end.against)) for end in (self.first, self.last)]
        return self.last.game, *ends


def lines_for(
    stores: Sequence[CheckpointStore], game_of: Callable[[str], Game], style: LineStyle = USUAL_STYLE
) -> list[Line]:
    """Sort agents into lines, in the order given. `game_of` makes a game from its stored spec."""
    groups = _seeds_together([_ends_of(store) for store in stores])
    lines = []
    settings = []
    for number, seeds in enumerate(groups):
        last = seeds[0].last
        names = tuple(seed.last.name for seed in seeds)
        label = f"@{names[0]}" if len(names) == 1 else f"@{names[0]} and {len(names) - 1} more"
        study = [group[0].last for group in groups if group[0].last.run_id == last.run_id]
        setting = one_line(setting_text(last.setting or _differences(last, study)))
        if setting:
            label = f"{setting} ({label})"
        look = _print_look_of(number) if style.is_for_print else look_of(number)
        lines.append(Line(label, names, game_of(last.game), last.method, look, style))
        settings.append(setting)
    return _titled(lines, settings)


def _titled(lines: Sequence[Line], settings: Sequence[str]) -> list[Line]:
    """Label each line by its title, if it has one. Lines that share one add their settings, or else their agents."""
    labels = [line.title or line.label for line in lines]
    by_setting = [f", {setting}" if setting else "" for setting in settings]
    by_agent = [f" (@{line.names[0]})" for line in lines]
    for additions in (by_setting, by_agent):
        uses = Counter(labels)
        labels = [label + added if uses[label] > 1 else label for label, added in zip(labels, additions, strict=True)]
    return [replace(line, label=label) for line, label in zip(lines, labels, strict=True)]


def _learner_title(method: str) -> str:
    """Name a learner as the literature does. A user's own goes by its class, or else by its file."""
    if parts := split_path(method):
        path, call = parts
        class_name, _ = parse_spec(call)
        return one_line(class_name or Path(path).stem)
    if is_solver(method):
        algorithm = algorithm_of(method)
        return "Sampled CFR" if algorithm == "sampled" else algorithm.upper()
    name, _ = parse_spec(method)
    return LEARNER_TITLES.get(name, one_line(name))


def _print_look_of(number: int) -> Look:
    """Return a look for grey print, where shapes must tell the lines apart and yellow would vanish."""
    look = look_of(number)
    return look._replace(colour=_BLACK if look.colour == YELLOW else look.colour, shape=_SHAPES[number % len(_SHAPES)])


def look_of(number: int) -> Look:
    """Return the look of the line with this number. Once the colours are used up, they come with other dashes."""
    turn, place = divmod(number, len(PALETTE))
    dots = turn - len(_DASHES) + 1
    dash = _DASH + _DOT * dots if dots > 0 else _DASHES[turn]
    return Look(PALETTE[place], dash, _SHAPES[turn % len(_SHAPES)])


def _ends_of(store: CheckpointStore) -> _Agent:
    last = store.latest() or store.describe(store.steps)
    first = next(store.described(range(1, last.step)), last)
    return _Agent(first, last)


def _seeds_together(agents: Sequence[_Agent]) -> list[list[_Agent]]:
    """Group the seeds of each setting of a study. A copy of a seed is no further sample, so it stays alone."""
    groups: dict[Hashable, list[_Agent]] = defaultdict(list)
    for agent in agents:
        is_copy = any(seed.first.seed == agent.first.seed for seed in groups[agent.setting_of_study])
        groups[agent.last.name if is_copy else agent.setting_of_study].append(agent)
    return list(groups.values())


def _differences(own: Checkpoint, study: Sequence[Checkpoint]) -> dict[str, Any]:
    """Find the setting of an agent that did not store it, from how its specs differ within its study."""
    settings = [_settings_of(checkpoint) for checkpoint in study]
    keys = dict.fromkeys(key for setting in settings for key in setting)
    differing = [key for key in keys if any(setting.get(key) != settings[0].get(key) for setting in settings)]
    return {key: _settings_of(own).get(key, "default") for key in differing}


def _settings_of(checkpoint: Checkpoint) -> Mapping[str, Any]:
    settings: dict[str, Any] = {}
    for spec in (checkpoint.game, checkpoint.method):
        _, call = split_path(spec) or ("", spec)
        _, arguments = parse_spec(call)
        settings |= arguments
    return settings
