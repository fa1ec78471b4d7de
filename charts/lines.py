"""Which saved agents share a line of a chart, what each line is called, and how it looks."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..engine.game import Game
from ..engine.specs import parse_spec, split_path
from ..infra.library import Checkpoint, CheckpointStore
from .findings import setting_text
from .metric_text import one_line
from .style import PALETTE

_SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "triangle-left", "triangle-right")
_DASHES = ((1, 0), (8, 3), (2, 2))
_DASH = (8, 2)
_DOT = (2, 2)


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


class _Agent(NamedTuple):
    first: Checkpoint
    last: Checkpoint

    @property
    def setting_of_study(self) -> Hashable:
        """Agents have this in common if the same runs began and ended their training, with the same settings."""
        return self.last.game, *((end.run_id, end.method, tuple(end.against)) for end in self)


def lines_for(stores: Sequence[CheckpointStore], game_of: Callable[[str], Game]) -> list[Line]:
    """Sort agents into lines, in the order given. `game_of` makes a game from its stored spec."""
    groups = _seeds_together([_ends_of(store) for store in stores])
    lines = []
    for number, seeds in enumerate(groups):
        last = seeds[0].last
        names = tuple(seed.last.name for seed in seeds)
        label = f"@{names[0]}" if len(names) == 1 else f"@{names[0]} and {len(names) - 1} more"
        study = [group[0].last for group in groups if group[0].last.run_id == last.run_id]
        if setting := last.setting or _differences(last, study):
            label = f"{one_line(setting_text(setting))} ({label})"
        lines.append(Line(label, names, game_of(last.game), last.method, look_of(number)))
    return lines


def look_of(number: int) -> Look:
    """Give each number its own look. Once the colours are used up, they return with other dashes and points."""
    turn, place = divmod(number, len(PALETTE))
    dash = _DASHES[turn] if turn < len(_DASHES) else _DASH + _DOT * (turn - len(_DASHES) + 1)
    return Look(PALETTE[place], dash, _SHAPES[turn % len(_SHAPES)])


def _ends_of(store: CheckpointStore) -> _Agent:
    last = store.latest() or store.describe(store.steps)
    return _Agent(next(store.described(range(1, last.step)), last), last)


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
        file = split_path(spec)
        settings |= parse_spec(file[1] if file else spec)[1]
    return settings
