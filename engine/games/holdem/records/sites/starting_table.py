"""Who was dealt into a site's hand, in what order, and what each of them had to post."""

from collections.abc import Sequence
from decimal import Decimal

from .....errors import InputError
from ..history import check_size
from .parsed_hand import MOVES, POSTS, ZERO, Event, Kind, ParsedHand


class StartingTable:
    """This is the table before the first move. Whoever neither posts nor moves is sitting out."""

    def __init__(self, hand: ParsedHand) -> None:
        posts = [event for event in hand.events if event.kind in POSTS]
        self._big = _big_blind_in_turn(hand)
        self.players = _players_in_order(hand, self._big.player)
        self.antes = dict.fromkeys(self.players, ZERO) | hand.amounts(Kind.ANTE)
        """The antes come to include the dead blinds."""
        self.bets = dict.fromkeys(self.players, ZERO)
        self.last_blind = self._big.player
        self._in_turn = {self._big.player}

        self.is_blind_short = self.antes[self._big.player] + self._big.amount >= hand.stacks[self._big.player]
        self.big_blind = self._big.amount
        if self.is_blind_short:
            self.big_blind = max(event.amount for event in [self._big, *hand.of(Kind.STAKES)])
        largest_ante = max(self.antes.values())
        is_shared = all(self.antes.values())
        self.is_ante_short = is_shared and any(hand.stacks[player] < largest_ante for player in self.players)
        self._are_blinds_equal = any(post.amount == self.big_blind for post in hand.of(Kind.SMALL_BLIND))
        for post in posts:
            self._post(post._replace(kind=Kind.STRADDLE) if self._is_straddle(post) else post)

    def blinds(self) -> list[Decimal]:
        """List the live posts as `History` has them, where one that is made out of turn is negative."""
        return [bet if player in self._in_turn else ZERO - bet for player, bet in self.bets.items()]

    def _is_straddle(self, post: Event) -> bool:
        """Tell whether a further big blind is too large to be a live big blind and a dead small one."""
        return post.kind is Kind.BIG_BLIND and post.amount >= 2 * self.big_blind and not self._are_blinds_equal

    def _post(self, post: Event) -> None:
        small_blind = self.players[self.players.index(self._big.player) - 1]
        match post.kind:
            case Kind.SMALL_BLIND if post.player == small_blind:
                self.bets[post.player] += post.amount
                self._in_turn.add(post.player)
            case Kind.SMALL_BLIND | Kind.DEAD_BLIND:
                self.antes[post.player] += post.amount
            case Kind.STRADDLE:
                self.bets[post.player] += post.amount
                self._in_turn.add(post.player)
                self.last_blind = post.player
            case Kind.BIG_BLIND:
                live = min(post.amount, self.big_blind)
                self.bets[post.player] += live
                self.antes[post.player] += post.amount - live


def _big_blind_in_turn(hand: ParsedHand) -> Event:
    """Find the table's own big blind. A player who comes back on the button may post one before it."""
    posts = hand.of(Kind.BIG_BLIND)
    if not posts:
        raise InputError("nobody posts a big blind")
    return next((post for post in posts if hand.seats[post.player] != hand.button), posts[0])


def _players_in_order(hand: ParsedHand, big_blind: str) -> Sequence[str]:
    """List the players from the button's left. The button may be at an empty seat."""
    active = {event.player for event in hand.events if event.kind in POSTS or event.kind in MOVES}
    check_size(len(active))
    players = [player for player in sorted(hand.seats, key=hand.seats.__getitem__) if player in active]
    button = hand.button
    if button is None:
        behind = 2 if len(players) > 2 and hand.of(Kind.SMALL_BLIND) else 1
        button = hand.seats[players[players.index(big_blind) - behind]]
    return sorted(players, key=lambda player: hand.seats[player] <= button)
