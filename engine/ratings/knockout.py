"""A seeded knockout for two seats. The best seeds get the byes, and meet each other as late as can be."""

from collections.abc import Callable, Sequence

from .estimate import Estimate
from .standings import Ranking, Standing, Tie

PlayRound = Callable[[int, Sequence[tuple[str, str]]], Sequence[tuple[Estimate, int]]]
"""This plays a round's pairs. For each it gives what the first won from the second, and the number of games."""


def draw_of(entrants: int) -> list[int]:
    """List the seeds from the top of the bracket down, as in 1, 8, 4, 5, 2, 7, 3, 6. Those past the field are byes."""
    seeds = [1]
    while len(seeds) < entrants:
        total = 2 * len(seeds) + 1
        seeds = [each for seed in seeds for each in (seed, total - seed)]
    return seeds


def knock_out(seeding: Ranking, play: PlayRound) -> Ranking:
    """Play a knockout of the entrants in their order, and rank them by how far they got."""
    names = {seed: row.agent for seed, row in enumerate(seeding.standings, start=1)}
    bracket: list[Tie] = []
    left = draw_of(len(names))
    while len(left) > 1:
        number = bracket[-1].round + 1 if bracket else 1
        pairs = [sorted(left[place : place + 2]) for place in range(0, len(left), 2)]
        results = iter(play(number, [(names[a], names[b]) for a, b in pairs if b in names]))
        ties = [Tie(round=number, a=names[a], a_seed=a, winner=names[a]) for a, _ in pairs]
        for tie, (_, b) in zip(ties, pairs, strict=True):
            if b in names:
                _settle(tie, names[b], b, *next(results))
        left = [a if tie.winner == tie.a else b for tie, (a, b) in zip(ties, pairs, strict=True)]
        bracket += ties
    return seeding.model_copy(update={"standings": _standings(seeding.standings, bracket), "bracket": bracket})


def _settle(tie: Tie, b: str, b_seed: int, lead: Estimate, games: int) -> None:
    """Fill in the result of a pairing, where `lead` is what `a` won from `b`."""
    tie.b = b
    tie.b_seed = b_seed
    tie.mean = lead.mean
    tie.ci95 = lead.ci95
    tie.games = games
    tie.decided = lead.excludes_zero
    if tie.decided and lead.mean < 0:
        tie.winner = b


def _standings(seeded: Sequence[Standing], bracket: Sequence[Tie]) -> list[Standing]:
    """Those who went out in the same round share a rank, in the order of their seeds."""
    final = bracket[-1]
    reached = {name: tie.round for tie in bracket for name in (tie.a, tie.b) if name is not None}
    reached[final.winner] += 1
    rows = sorted(seeded, key=lambda row: -reached[row.agent])
    for row in rows:
        row.rank = 1 + sum(other > reached[row.agent] for other in reached.values())
        row.tied_with_next = False
        row.deals_to_separate = None
    rows[0].tied_with_next = not final.decided
    return rows
