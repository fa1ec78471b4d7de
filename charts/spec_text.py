"""Short forms of specs. That of a poker spot holds whole ranges, and can fill several lines.

Use `game_text` where the game itself is at hand. Where there is only text, `with_brief_specs` cuts the spots in it down
to their boards, and `brief` cuts any text to a length.
"""

import re
from collections.abc import Collection

from ..engine.capabilities import spot_tree
from ..engine.cards.deck import card_name
from ..engine.formatting import number_text
from ..engine.game import Game
from ..engine.trees.public_tree import PublicTree

_SPEC = re.compile(r'\b(?P<name>\w+)\((?:"[^"]*"|[^"()])*\)')
_BOARD = re.compile(r'\bboard="(\w+)"')
_BOTS_FOLDERS = re.compile(r"\S*/(?=[^\s/]+\.py:)")
_LONGEST_SPEC = 80
_LONGEST_TEXT = 120


def game_text(game: Game, varied: Collection[str] = ()) -> str:
    """Name a game by its spec, or a post-flop spot by those of its main settings that are not `varied`."""
    tree = spot_tree(game)
    if tree is None:
        return game.spec
    settings = {"pot": f"pot {number_text(tree.pot)}", "stack": f"stack {number_text(tree.stack)}"}
    if not game.zero_sum:
        settings["rake"] = "raked"
    name = game.name if "board" in varied else f"{game.name} on {board_text(tree)}"
    fixed = ", ".join(text for key, text in settings.items() if key not in varied)
    return f"{name} ({fixed})" if fixed else name


def board_text(tree: PublicTree) -> str:
    """Write the board that a spot starts with, as in `QsJh2h`."""
    return "".join(map(card_name, tree.board))


def board_in(spec: str) -> str | None:
    """Find the board that a spec names, without making its game."""
    found = _BOARD.search(spec)
    return found[1] if found else None


def with_brief_specs(text: str) -> str:
    """Cut each long spec of a spot in a text down to its board."""
    return _SPEC.sub(_brief_spec, text)


def _brief_spec(found: re.Match[str]) -> str:
    spec = found[0]
    if len(spec) <= _LONGEST_SPEC:
        return spec
    if board := board_in(spec):
        return f'{found["name"]}(board="{board}", …)'
    return "postflop(…)" if found["name"] == "postflop" else spec


def with_bare_file_names(text: str) -> str:
    """Name each user's bot in a text by its file and class, without its folders."""
    return _BOTS_FOLDERS.sub("", text)


def brief(text: str, most: int = _LONGEST_TEXT) -> str:
    """Cut a text to at most this many letters, for a title or a table's cell."""
    return text if len(text) <= most else f"{text[:most]}..."
