"""A competition's entrants: their names, and their bots."""

import os
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ...agents.outside.sandbox import hide_from_bots
from ...agents.registry import split_label
from ...engine.agent import Agent
from ...engine.errors import InputError
from ...engine.files import TextFile, user_path
from ...engine.game import Game
from ...engine.referee import Limits
from ...engine.specs import split_path
from ...infra.rounds import Entry
from .inputs import ResolvedInputs
from .ranking import MAX_ENTRANTS
from .submissions.intake import Intake, shown_name, take_in
from .submissions.roster import read_roster

LOADING_THREADS = 4
"""This many bots load at once. Many more would slow each other down, and a bot has only so long to load."""

_BOTS_TEMPORARY_FOLDER = r"/[^\s'\"()]*/sparring-bots?-[^/\s]+/(?:\d+/(?:bot|match-\d+)/)?"
"""A bot runs in a temporary folder of this form, whose name would differ from run to run."""


@dataclass(frozen=True)
class Entrant:
    """A name in a competition, with its agent if that has loaded."""

    name: str
    agent: Agent | None = None
    reason: str = ""
    """This says why one without an agent is not entered. It is fit for that student's page."""

    def entry(self, earlier: Sequence[Entry] = ()) -> Entry:
        """Make its entry. Its version is counted from everyone's `earlier` entries."""
        versions = {each.identity: each.version for each in earlier if each.agent == self.name and each.identity}
        if self.agent is None:
            return Entry(agent=self.name, version=len(versions), status="not entered", reason=self.reason)
        identity = self.agent.identity
        return Entry(agent=self.name, identity=identity, version=versions.get(identity, len(versions) + 1))


def load_field(
    inputs: ResolvedInputs,
    game: Game,
    limits: Limits,
    agents: Sequence[str],
    folder: str | None = None,
    roster: str | None = None,
) -> list[Entrant]:
    """Load these agents and the submissions in a folder or a zip, and give them sorted by name.

    What is wrong with a user's bot is only that entrant's reason. What is wrong with the request raises InputError.
    """
    if roster is not None and folder is None:
        raise InputError("a roster names the submissions in a download; give that with --entrants")
    labelled = [split_label(text) for text in inputs.expand_wildcards(agents)]
    if folder in inputs.lists:  # a run of the first release is resumed
        labelled += [(spec, spec) for spec in inputs.lists[str(folder)]]
    if limits.sandbox and folder is not None:
        hide_from_bots(user_path(folder, inputs.folder))
    specs = _named(inputs, labelled)
    field = []
    if folder is not None and folder not in inputs.lists:
        intake = _intake(inputs, folder, roster, taken_names=specs)
        specs |= {each.name: each.spec for each in intake.submissions if each.spec}
        field = [Entrant(each.name, reason=each.reason or "") for each in intake.submissions if not each.spec]
        for note in intake.notes:
            inputs.note(note)
    if len(specs) + len(field) < 2 or len(specs) > MAX_ENTRANTS:
        raise InputError(f"a competition takes from 2 to {MAX_ENTRANTS} entrants, not {len(specs) + len(field)}")
    field += _loaded(inputs, game, limits, dict(sorted(specs.items())))
    return sorted(field, key=lambda entrant: entrant.name)


def _named(inputs: ResolvedInputs, labelled: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Give the specs by name. A file or a folder without a label is named after itself."""
    specs: dict[str, str] = {}
    for label, spec in labelled:
        is_folder = inputs.is_folder(spec)
        if is_folder and spec.isidentifier() and not split_path(spec):
            spec = f"{spec}/"  # or else it would be taken for a built-in agent
        has_label = label not in (spec, spec.removesuffix("/"))
        bot = split_path(spec)
        if bot and not has_label:
            path = Path(bot[0])
            label = path.name if is_folder else path.stem
        name = shown_name(label)
        if name in specs:
            raise InputError(f"{specs[name]} and {spec} are both called {name}; label one, as in NAME={spec}")
        specs[name] = spec
    return specs


def _intake(inputs: ResolvedInputs, folder: str, roster: str | None, taken_names: Collection[str]) -> Intake:
    """Read a download's submissions, or return what the run found there when it started."""
    if folder not in inputs.intakes:
        inputs.check_unsealed(folder)
        rows = None if roster is None else read_roster(TextFile.read(user_path(roster, inputs.folder)))
        path = user_path(folder, inputs.folder).absolute()
        inputs.intakes[folder] = take_in(
            path, rows, taken_names=taken_names, keep=inputs.keep_snapshot, most=MAX_ENTRANTS
        )
    return inputs.intakes[folder]


def _loaded(inputs: ResolvedInputs, game: Game, limits: Limits, specs: Mapping[str, str]) -> list[Entrant]:
    """Load the entrants. Users' bots load side by side and last, so that a misspelt agent is refused at once.

    A bot that loaded when the run started is never left out of the same run, since that would change its result.
    """
    loaded = {spec: inputs.agent(game, spec, limits) for spec in specs.values() if not split_path(spec)}
    bots = [spec for spec in dict.fromkeys(specs.values()) if spec not in loaded and spec not in inputs.left_out]
    loaded_before = set(inputs.identities)
    pool = ThreadPoolExecutor(LOADING_THREADS, thread_name_prefix="load-bot")
    try:
        loading = {spec: pool.submit(inputs.agent, game, spec, limits) for spec in bots}
        for spec, future in loading.items():
            try:
                loaded[spec] = future.result()
            except InputError as error:
                if spec in loaded_before:
                    raise
                inputs.left_out[spec] = _without_local_paths(str(error), spec, inputs)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return [Entrant(name, loaded.get(spec), inputs.left_out.get(spec, "")) for name, spec in specs.items()]


def _without_local_paths(reason: str, spec: str, inputs: ResolvedInputs) -> str:
    """Cut this machine's folders from the paths in a reason, since a student will read it."""
    written = (split_path(spec) or [spec])[0]
    around_bot = os.path.dirname(os.path.expanduser(inputs.folder / written))  # noqa: PTH111, PTH120 - these never raise
    source = str(Path(__file__).parents[2])
    folders = {around_bot, str(inputs.folder), inputs.home, source, sys.prefix, sys.base_prefix} - {"/", ""}
    longest_first = [re.escape(f"{folder}/") for folder in sorted(folders, key=len, reverse=True)]
    return re.sub(rf"(?<![\w./])(?:{'|'.join([_BOTS_TEMPORARY_FOLDER, *longest_first])})", "", reason)
