"""How a game of Schafkopf ended, and what its payout is made of, in words."""

from collections.abc import Iterable, Sequence

from ...formatting import number_text
from ...masks import bits_of
from .cards import TRICKS
from .contracts import CONTRACTS, IS_TOUT, RAMSCH
from .full_rules import EXTRA_STAKE, TOUT_FACTOR, WINNING_POINTS, declaring_seats, score_contract, stake_of
from .rules import SEATS
from .state import SchafkopfState


def explain_game(state: SchafkopfState, names: Sequence[str]) -> list[str]:
    """Say who won a finished game, why, and what each seat is paid."""
    lines = _explain_ramsch(state, names) if state.contract == RAMSCH else _explain_contract(state, names)
    payouts = [f"{name} {number_text(won, signed=True)}" for name, won in zip(names, state.returns(), strict=True)]
    return [*lines, f"Payout in cents: {', '.join(payouts)}."]


def _listed(seats: Iterable[int], names: Sequence[str]) -> str:
    return " and ".join(names[seat] for seat in seats)


def _explain_ramsch(state: SchafkopfState, names: Sequence[str]) -> list[str]:
    top = max(state.points)
    leaders = [seat for seat in range(SEATS) if state.points[seat] == top]
    most = f"The most points, {top}, went to {_listed(leaders, names)}."
    if top >= state.record["durchmarsch"]:
        return [f"{most} That is a Durchmarsch, which wins 15 from each of the others."]
    if len(leaders) == SEATS:
        return ["Everyone took the same points, so nobody pays."]
    return [f"{most} That loses a Ramsch, and pays each of the others 5, or 10 for under 30 points, or 15 for none."]


def _explain_contract(state: SchafkopfState, names: Sequence[str]) -> list[str]:
    score = score_contract(state.record)
    declarer = int(state.record["declarer"])
    partners = [seat for seat in bits_of(declaring_seats(state.record)) if seat != declarer]
    company = f"with {_listed(partners, names)} as partner" if partners else "alone"
    outcome = "won" if score.is_won else "lost"
    extras = {
        "Schneider": int(score.is_schneider),
        "Schwarz": int(score.is_schwarz),
        f"{score.runners} top trumps in a row (Laufende)": score.runners,
    }
    parts = [f"{score.base} for the contract"]
    parts += [f"{EXTRA_STAKE * count} for {reason}" for reason, count in extras.items() if count]
    stake = stake_of(score)
    result = f"{CONTRACTS[state.contract].title()}, played by {names[declarer]} {company}, is {outcome}"
    if IS_TOUT[state.contract]:
        return [
            f"{result} with {state.record['tricks'][declarer]} of the {TRICKS} tricks. It needs them all.",
            f"The stake is {TOUT_FACTOR * stake}: {' + '.join(parts)}, doubled for the Tout.",
        ]
    makeup = f": {' + '.join(parts)}" if stake > score.base else ", with no extras"
    return [f"{result} with {score.points} points. It needs {WINNING_POINTS}.", f"The stake is {stake}{makeup}."]
