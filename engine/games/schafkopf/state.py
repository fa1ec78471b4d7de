"""A game of Schafkopf in progress."""

from dataclasses import replace
from functools import cache

from ...compiled.rules import CompiledState
from ...errors import IllegalActionError
from ...game import Action
from ...masks import bits_of
from . import full_rules
from .cards import CARDS, SUIT_NAMES, read_card
from .contracts import CONTRACTS, GROUPS, PASS, RAMSCH, RANK, find_contract, groups_of, options_for
from .rules import SEATS, legal_cards
from .view import SchafkopfView

BIDS = ("pass", *CONTRACTS[1:])
MOVES = (*CARDS, *BIDS)


@cache
def _order(contract: int) -> list[int]:
    """List the cards from the strongest down, as a hand is shown under a contract."""
    return [card for group in groups_of(CONTRACTS[contract]) for card in group]


class SchafkopfState(CompiledState):
    """This is a Ramsch in progress."""

    @property
    def points(self) -> tuple[int, ...]:
        return tuple(self.record["points"].tolist())

    @property
    def contract(self) -> int:
        return RAMSCH

    def _legal(self) -> int:
        return legal_cards(self.record)

    def _names(self, cards: int) -> tuple[str, ...]:
        return tuple([CARDS[card] for card in _order(self.contract) if cards >> card & 1])

    def view(self, seat: int) -> SchafkopfView:
        start = len(self.history) - int(self.record["played"]) % SEATS
        return SchafkopfView(
            seat=seat,
            hand=self._names(int(self.record["hands"][seat])),
            legal_actions=self._names(self._legal()) if seat == self.to_move else (),
            trick=tuple(move.action for move in self.history[start:]),
            points=self.points,
            history=tuple(self.history),
        )

    def read_action(self, action: Action) -> float:
        card = read_card(action)
        seat = self.to_move
        if not self.record["hands"][seat] >> card & 1:
            raise IllegalActionError(f"seat {seat} does not hold {CARDS[card]}")
        legal = self._legal()
        if not legal >> card & 1:
            led = self.record["led"]
            suit = "trump" if led == GROUPS[self.contract, 0] else SUIT_NAMES[self._names(legal)[0][0]]
            fails_to_follow = legal & led and not led >> card & 1
            rule = f"follow {suit}" if fails_to_follow else "keep to the rules of the called ace"
            choices = " ".join(self._names(legal))
            raise IllegalActionError(f"seat {seat} must {rule} with one of {choices}, not {CARDS[card]}")
        return card

    def move_text(self, move: float) -> str:
        return MOVES[int(move)]


class BiddingState(SchafkopfState):
    """This is a game with all contracts in progress, which starts with a round of bids."""

    @property
    def contract(self) -> int:
        return int(self.record["contract"])

    def _legal(self) -> int:
        return full_rules.legal_moves(self.record)

    def view(self, seat: int) -> SchafkopfView:
        view = super().view(seat)
        bidding = bool(self.record["bids"] < SEATS)
        if bidding and seat == self.to_move:
            contracts = bits_of(full_rules.legal_contracts(self.record))
            view = replace(view, legal_actions=("pass", *(CONTRACTS[contract] for contract in contracts)))
        declarer = int(self.record["declarer"]) if self.contract else None
        return replace(view, contract=CONTRACTS[self.contract], declarer=declarer, bidding=bidding)

    def read_action(self, action: Action) -> float:
        if self.record["bids"] == SEATS:
            return super().read_action(action)
        typed = action.lower().replace("_", " ").strip() if isinstance(action, str) else ""
        if typed in ("pass", "weg"):
            return PASS
        contract = find_contract(typed)
        if contract is None or contract == RAMSCH:
            choices = " ".join(self.view(int(self.record["to_move"])).legal_actions)
            raise IllegalActionError(f"{action!r} is not a bid; choose from {choices}")
        if full_rules.legal_contracts(self.record) >> contract & 1:
            return PASS + contract
        name = CONTRACTS[contract]
        missing = [f"{option}=true" for option in options_for(name) if not getattr(self.game, option)]
        if missing:
            raise IllegalActionError(f"{name} is not played here; the game needs {' and '.join(missing)}")
        if RANK[contract] <= RANK[self.contract]:
            raise IllegalActionError(f"{name} does not outrank {CONTRACTS[self.contract]}")
        raise IllegalActionError(f"{name} needs a plain card of that suit, and not its ace")
