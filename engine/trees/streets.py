"""No-limit betting over several streets, as a tree whose nodes are not multiplied by cards."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np

from ..betting import CALL, FOLD, bet_text
from ..errors import InputError
from .nodes import ANY_CARD_STEP, CHANCE, FOLDED, MAX_NODES, SHOWDOWN, linked_nodes, replaced
from .sizes import Sizes

MAX_RAISES = 36
"""A street has at most so many raises, which keeps three streets within the longest game that can be searched."""
_NOTHING = Decimal(0)


class StreetSizes(NamedTuple):
    """These are the sizes that are on offer on one street."""

    bets: tuple[Sizes, Sizes]
    """These are each player's sizes for the first bet."""
    raises: tuple[Sizes, Sizes]
    donk_bets: Sizes
    """These replace the first player's bets when that player ended the street before with a call."""


class Opening(NamedTuple):
    """This is where the first street's betting stands at the root."""

    player: int = 0
    matched: float = 0
    """This is the total of the player to move."""
    standing: float = 0
    """This is the other's total."""
    are_blinds: bool = False
    """If the totals are blinds, the first raise has the sizes of a bet, and the other player may raise after a call."""


class _Situation(NamedTuple):
    """A situation has all that the betting below a node depends on."""

    kind: int
    street: int
    paid: Decimal
    """This is what each player added to the pot on earlier streets."""
    matched: Decimal = _NOTHING
    """This is the smaller of the players' totals for this street."""
    standing: Decimal = _NOTHING
    """This is the larger of them."""
    raises: int = 0
    is_donk: bool = False
    """Whether a bet by the first player, here or after the card that is due, leads into the last aggressor."""
    are_blinds: bool = False


class _Step(NamedTuple):
    """A step is the way from a node to one of its children."""

    move: float
    text: str
    stake: float
    """This is all that the mover then has in the pot, or that each player has if the step is a card."""
    then: _Situation


class _Draft(NamedTuple):
    """A draft is a node while the tree is being built."""

    kind: int
    parent: int
    street: int
    move: float
    stakes: tuple[float, float]
    last: tuple[float, float]
    text: str
    situation: _Situation


def _exact(amount: float) -> Decimal:
    """Give the decimal that a user wrote."""
    return Decimal(repr(amount))


@dataclass(frozen=True, kw_only=True)
class StreetBetting:
    """This is heads-up betting with equal stacks. The first player opens every street after the `opening` one."""

    pot: float
    stack: float
    streets: tuple[StreetSizes, ...]
    max_raises: int | None = None
    """A street has at most this many raises. Its first bet is no raise."""
    last_raises: Sizes = ()
    """These stay on offer after so many raises."""
    least_bet: int = 1
    opening: Opening = field(default_factory=Opening)
    allin_threshold: float = 1.0
    """A bet that would bring a player's chips in the pot to this share of the stack becomes an all-in."""
    rake: float = 0.0
    rake_cap: float = inf

    @property
    def ante(self) -> float:
        return self.pot / 2

    @property
    def _root(self) -> _Situation:
        player, matched, standing, are_blinds = self.opening
        return _Situation(player, 0, _NOTHING, _exact(matched), _exact(standing), are_blinds=are_blinds)

    def size(self) -> int:
        """Count the nodes without building them, and refuse a tree as soon as it is seen to be too large."""
        count = 1
        level = Counter([self._root])
        while level:
            below: Counter[_Situation] = Counter()
            for situation, copies in level.items():
                for step in self._steps(situation):
                    below[step.then] += copies
                    count += copies
                if count > MAX_NODES:
                    raise InputError(
                        f"the betting tree has more than the limit of {MAX_NODES:,} nodes; use fewer sizes for bets "
                        'and raises, or set max_raises=2, donk="none" or allin_threshold="67%"'
                    )
            level = below
        return count

    def build(self) -> tuple[np.ndarray, list[str]]:
        """Give the nodes, and the text of the move that leads to each.

        The nodes go street by street, and within a street round by round. Each round is breadth first.
        """
        size = self.size()
        start = self._root
        larger_stake = self._stake(start, start.standing)
        stakes = replaced((larger_stake, larger_stake), start.kind, self._stake(start, start.matched))
        root = _Draft(start.kind, -1, 0, CALL, stakes, (size, size + 1), "", start)
        drafts: list[_Draft] = []
        round_roots = deque([root])
        while round_roots:
            node = len(drafts)
            drafts.append(round_roots.popleft())
            while node < len(drafts):
                children = list(self._children(node, drafts[node], len(drafts)))
                if drafts[node].kind == CHANCE:
                    round_roots.extend(children)
                else:
                    drafts.extend(children)
                node += 1
        nodes = linked_nodes(drafts, ("kind", "parent", "street", "move", "stakes", "last"))
        matched_pots = 2 * nodes["stakes"].min(axis=1)
        is_ending = nodes["kind"] > CHANCE
        nodes["rake"] = np.where(is_ending, np.minimum(self.rake * matched_pots, self.rake_cap), 0.0)
        return nodes, [draft.text for draft in drafts]

    def _children(self, node: int, at: _Draft, first_child: int) -> Iterator[_Draft]:
        for child, (move, text, stake, then) in enumerate(self._steps(at.situation), start=first_child):
            stakes = at.stakes
            last = at.last
            if at.kind != CHANCE:
                stakes = replaced(stakes, at.kind, stake)
                last = replaced(last, at.kind, child)
            yield _Draft(then.kind, node, then.street, move, stakes, last, text, then)

    @cached_property
    def _known_steps(self) -> dict[_Situation, list[_Step]]:
        return {}

    def _steps(self, at: _Situation) -> list[_Step]:
        if at.kind > CHANCE:
            return []
        if at not in self._known_steps:
            self._known_steps[at] = [self._card(at)] if at.kind == CHANCE else list(self._moves(at))
        return self._known_steps[at]

    def _card(self, at: _Situation) -> _Step:
        street = at.street + 1
        kind = 0 if at.paid < _exact(self.stack) else self._ending_of(street)
        then = _Situation(kind, street, at.paid, is_donk=at.is_donk)
        return _Step(CALL, ANY_CARD_STEP, self._stake(at, _NOTHING), then)

    def _ending_of(self, street: int) -> int:
        """Give the kind of node that ends a street on which nobody folds."""
        return CHANCE if street + 1 < len(self.streets) else SHOWDOWN

    def _stake(self, at: _Situation, total: Decimal) -> float:
        return self.ante + float(at.paid + total)

    def _moves(self, at: _Situation) -> Iterator[_Step]:
        player = at.kind
        is_facing_bet = at.standing > at.matched

        def step(move: float, total: Decimal, then: _Situation) -> _Step:
            text = bet_text(move, facing_bet=is_facing_bet, opened=at.standing > 0)
            return _Step(move, text, self._stake(at, total), then)

        if is_facing_bet:
            yield step(FOLD, at.matched, _Situation(FOLDED, at.street, at.paid))
        has_other_acted = is_facing_bet or player == 1
        if at.are_blinds:
            has_other_acted = not is_facing_bet
        if has_other_acted:
            ended = _Situation(self._ending_of(at.street), at.street, at.paid + at.standing, is_donk=player == 0)
            yield step(CALL, at.standing, ended)
        else:
            passed = _Situation(1 - player, at.street, at.paid, at.standing, at.standing, are_blinds=at.are_blinds)
            yield step(CALL, at.standing, passed)
        raises = at.raises + 1 if is_facing_bet and not at.are_blinds else 0
        for total in self._totals(at):
            if raises > MAX_RAISES:
                raise InputError(
                    f"these sizes allow more than {MAX_RAISES} raises on one street; "
                    'make the raises larger, as "3x" is, or set max_raises'
                )
            yield step(float(total), total, _Situation(1 - player, at.street, at.paid, at.standing, total, raises))

    def _sizes(self, at: _Situation) -> Sizes:
        street = self.streets[at.street]
        if not at.standing or at.are_blinds:
            return street.donk_bets if at.is_donk else street.bets[at.kind]
        if self.max_raises is not None and at.raises >= self.max_raises:
            return self.last_raises
        return street.raises[at.kind]

    def _totals(self, at: _Situation) -> list[Decimal]:
        """List the totals for the street that the player may bet or raise to, from the smallest up."""
        stack = _exact(self.stack)
        all_in = stack - at.paid
        if at.standing >= all_in:
            return []
        pot_after_call = _exact(self.pot) + 2 * (at.paid + at.standing)
        least = at.standing + max(Decimal(self.least_bet), at.standing - at.matched)
        committing = _exact(self.allin_threshold) * stack - at.paid
        totals = set()
        for size in self._sizes(at):
            total = max(least, size.total(standing=at.standing, pot_after_call=pot_after_call, all_in=all_in))
            totals.add(all_in if total >= committing else total)
        return sorted(totals)
