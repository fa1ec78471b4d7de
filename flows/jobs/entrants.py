"""A competition's entrants: their names, and their bots."""

from collections.abc import Sequence
from pathlib import Path

from ...agents.outside.snapshot import is_litter
from ...agents.registry import split_label
from ...engine.agent import Agent
from ...engine.errors import InputError
from ...engine.files import user_path
from ...engine.game import Game
from ...engine.referee import Limits
from ...engine.specs import split_path
from .inputs import ResolvedInputs
from .ranking import MAX_ENTRANTS


def named_entrants(inputs: ResolvedInputs, texts: Sequence[str], folder: str | None) -> dict[str, str]:
    """Specs by name. A file or a folder is named after itself."""
    labelled = [split_label(text) for text in inputs.spelt_out(texts)]
    if folder is not None:
        labelled += [(spec, spec) for spec in _listing(inputs, folder)]
    entrants: dict[str, str] = {}
    for label, spec in labelled:
        is_folder = inputs.is_folder(spec)
        spec = f"{spec}/" if not split_path(spec) and spec.isidentifier() and is_folder else spec
        if label == spec.removesuffix("/") or label == spec:
            bot = split_path(spec)
            label = (Path(bot[0]).name if is_folder else Path(bot[0]).stem) if bot else label
        name = "".join(letter if letter.isprintable() else "?" for letter in label)
        if name in entrants:
            raise InputError(f"{entrants[name]} and {spec} are both called {name}; label one, as in NAME={spec}")
        entrants[name] = spec
    if not 2 <= len(entrants) <= MAX_ENTRANTS:
        raise InputError(f"a league takes from 2 to {MAX_ENTRANTS} entrants, not {len(entrants)}")
    return dict(sorted(entrants.items()))


def _listing(inputs: ResolvedInputs, folder: str) -> list[str]:
    if folder not in inputs.lists:
        try:
            paths = sorted(user_path(folder, inputs.folder).absolute().iterdir())
        except OSError as error:
            raise InputError(f"cannot list the entrants in {folder}: {error.strerror}") from None
        inputs.lists[folder] = [str(path) for path in paths if not is_litter(path.name)]
    return inputs.lists[folder]


def load_entrant(inputs: ResolvedInputs, game: Game, spec: str, limits: Limits) -> Agent | None:
    """None for a user's bot that does not load. The inputs then say why.

    A bot that loaded when the run started is never left out of the same run, since that would change its result.
    """
    try:
        return None if spec in inputs.left_out else inputs.agent(game, spec, limits)
    except InputError as error:
        if not split_path(spec) or spec in inputs.identities:
            raise
        inputs.left_out[spec] = str(error)
        return None
