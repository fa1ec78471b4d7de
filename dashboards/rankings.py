"""The pooled rankings, and the parts that every page with a ranking shows."""

from collections.abc import Collection, Sequence
from functools import partial

import streamlit as st

from ..charts.estimator_text import scored_by
from ..charts.findings import cycle_sentence, method_sentences, standings_table, tie_sentences
from ..charts.standings import both_ways, cross_table_caption, pair_text, pairs_table
from ..engine.game import Unit
from ..engine.ratings.standings import Ranking, Standing
from ..infra.leaderboard import Pool, list_pools, pooled_ranking
from ..infra.workspace import Workspace
from .data import loadable, remembered
from .widgets import plain, show_table

_MOST_IN_SIGHT = 3
"""More notes than this are folded away."""


@remembered
def pools() -> dict[str, Pool]:
    """Name each pool, the most recently played first."""
    found = {}
    for pool in list_pools(Workspace.open()):
        if not (game := loadable(pool.game_identity)):
            continue
        name = game.spec if game.identity == pool.game_identity else f"{pool.game_identity} (older rules)"
        found[f"{name} against {pool.against.removesuffix('#v1')}" if pool.against else name] = pool
    return found


@remembered
def ranking_of(pool: Pool) -> tuple[Ranking, Unit]:
    """Rank a pool's agents over all of its tournaments, and return that with its game's unit."""
    return pooled_ranking(Workspace.open(), pool), Workspace.open().game(pool.game_identity).unit


def show_standings(rows: Sequence[Standing], ranking: Ranking, unit: Unit, name: str = "standings") -> None:
    """Show these rows of a ranking, with their ties."""
    caption = f"In {unit.shown}, with 95% margins{scored_by(ranking)}."
    if rows[0].nash_weight is not None:
        caption += " Nash is the agent's share of the mix that no entrant beats."
    show_table(name, standings_table(rows, ranking, unit), caption, most_in_sight=len(rows))
    ties = [plain(f"= {sentence}") for sentence in tie_sentences(rows)]
    if len(ties) > _MOST_IN_SIGHT:
        st.expander(f"The {len(ties)} rows marked = cannot be told from the next").caption("  \n".join(ties))
    elif ties:
        st.caption("  \n".join(ties))


def show_caveats(ranking: Ranking) -> None:
    """Say how a ranking was made where that is unusual, and show its cycles."""
    for sentence in method_sentences(ranking):
        st.info(plain(sentence))
    show_cycles(ranking)


def show_cycles(ranking: Ranking) -> None:
    """List the significant cycles of wins, folded away if they are many."""
    lines = "".join(f"\n- {plain(cycle_sentence(cycle))}" for cycle in ranking.cycles)
    if len(ranking.cycles) > _MOST_IN_SIGHT:
        label = f"No single rating describes a cycle, and {len(ranking.cycles)} or more are significant"
        st.expander(label).write(lines)
    elif lines:
        st.info(f"No single rating describes a cycle, and these are significant:\n{lines}")


class CrossTable:
    """A cross-table as a grid of figures, with everyone's rows or those of the `picked` entrants.

    It is built once, so that a page can remember it.
    """

    def __init__(self, ranking: Ranking, unit: Unit, picked: Collection[str]) -> None:
        self._unit = unit
        self._pairs = [pair for pair in both_ways(ranking) if not picked or pair.a in picked]
        opponents = [*(row.agent for row in ranking.standings), *(pair.b for pair in self._pairs)]
        blank = {f"v {agent}": "" for agent in opponents}
        self._rows = {agent: {"Agent": agent} | blank for agent in dict.fromkeys(pair.a for pair in self._pairs)}
        for pair in self._pairs:
            self._rows[pair.a][f"v {pair.b}"] = pair_text(pair, unit)

    def show(self) -> None:
        if not self._rows:
            st.info("None of these entrants has a place in this table.")
            return
        download = partial(pairs_table, self._pairs, self._unit)
        caption = cross_table_caption(self._unit)
        show_table("pairs", list(self._rows.values()), caption, download=download, pinned="Agent")
