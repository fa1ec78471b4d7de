"""The set-up of other programs that several benchmarks race against."""

from typing import Any

from sparring.engine.cards.deck import RANKS, SUITS


def eval7_cards() -> dict[str, Any]:
    """Return eval7's cards by their names, such as `As`."""
    import eval7

    return {rank + suit: eval7.Card(rank + suit) for rank in RANKS for suit in SUITS}


def eval7_any_hand() -> list[Any]:
    """Return the range of all hands, as eval7 takes it."""
    deck = list(eval7_cards().values())
    return [((first, second), 1.0) for place, first in enumerate(deck) for second in deck[:place]]


def openspiel_holdem(players: int, first_players: str) -> Any:
    """Load OpenSpiel's no-limit hold'em with our default stacks and blinds. Its bets are only the pot or all-in.

    `first_players` says who opens each street, counting from 1.
    """
    import pyspiel

    settings = {
        "betting": "nolimit",
        "bettingAbstraction": "fcpa",
        "numPlayers": players,
        "numRounds": 4,
        "numSuits": 4,
        "numRanks": 13,
        "numHoleCards": 2,
        "numBoardCards": "0 3 1 1",
        "stack": " ".join(["200"] * players),
        "blind": " ".join(["1", "2"] + ["0"] * (players - 2)),
        "firstPlayer": first_players,
    }
    return pyspiel.load_game("universal_poker", settings)
