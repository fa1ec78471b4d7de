"""How a hand of hold'em ended, in words."""

from collections.abc import Sequence

from ...cards.deck import mask_of
from ...cards.evaluator import score_of
from ...cards.hand_names import hand_name
from .state import DealtHand


def explain_hand(hand: DealtHand, names: Sequence[str]) -> list[str]:
    """Say who took the pot, and with what. Only cards that were shown are named."""
    view = hand.view(0)
    paid = hand.record["paid"][: len(names)].tolist()
    bettor = paid.index(max(paid))
    taken = [end - start + stake for end, start, stake in zip(view.stacks, view.starting_stacks, paid, strict=True)]
    taken[bettor] -= view.uncalled
    scores = {seat: score_of(mask_of("".join(hole + view.board))) for seat, hole in view.shown.items()}
    winners = sorted((seat for seat, chips in enumerate(taken) if chips), key=lambda seat: -scores.get(seat, 0))
    pot = f"The pot of {view.pot - view.uncalled:,}"
    if not scores:
        lines = [f"{pot} goes to {names[winners[0]]}, with no showdown."]
    elif len(winners) == 1:
        lines = [f"{pot} goes to {names[winners[0]]}, with {hand_name(scores[winners[0]])}."]
    else:
        shares = [f"{taken[seat]:,} to {names[seat]}, with {hand_name(scores[seat])}" for seat in winners]
        lines = [f"{pot} is divided: {'; '.join(shares)}."]
    winning_hands = {hand_name(scores[seat]) for seat in winners if seat in scores}
    beaten = [_beaten(names[seat], scores[seat], winning_hands) for seat in scores if seat not in winners]
    if beaten:
        lines.append(f"The losing {'hand is' if len(beaten) == 1 else 'hands are'} {'; '.join(beaten)}.")
    if view.uncalled:
        lines.append(f"An uncalled {view.uncalled:,} goes back to {names[bettor]}.")
    return lines


def _beaten(name: str, score: int, winning_hands: set[str]) -> str:
    held = hand_name(score)
    return f"{held} with a lower kicker ({name})" if held in winning_hands else f"{held} ({name})"
