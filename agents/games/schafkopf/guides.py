"""The guides that the `rules` player gives to tree search: how to play rollouts, and which bids to consider."""

from ....engine.game import Game
from ....engine.games.schafkopf.game import FullSchafkopf, Schafkopf
from ...algorithms.search.guides import Guide
from .bidding import sensible_moves
from .ramsch import rule_move
from .rules import full_rule_move, random_card

GUIDES: dict[type[Game], Guide] = {
    Schafkopf: Guide(rules=rule_move),
    FullSchafkopf: Guide(rules=full_rule_move, random=random_card, considered=sensible_moves),
}
