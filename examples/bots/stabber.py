"""A hold'em bot that never looks at its cards. It attacks every pot that nobody has bet into, or else gives up."""

OPENING_BLINDS = 2.5


class Stabber:
    def act(self, view, rng):
        big_blind = view.blinds[1]
        is_preflop = view.street == "preflop"
        has_been_bet = max(view.bets) > (big_blind if is_preflop else 0)
        if has_been_bet or view.min_bet is None:
            return "fold" if view.to_call else "check"
        wanted = int(OPENING_BLINDS * big_blind) if is_preflop else view.pot // 2
        return min(max(wanted, view.min_bet), view.max_bet)
