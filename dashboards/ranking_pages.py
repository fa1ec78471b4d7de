"""The leaderboard and the cross-table, pooled over all tournaments, and leagues."""

import itertools

import streamlit as st

from ..charts.findings import cycle_sentence, leader_sentence, method_sentences, standings_table, tie_sentences
from ..charts.standings import ranking_charts
from ..engine.formatting import with_margin
from ..engine.game import Unit
from ..engine.ratings.standings import Ranking, Standing
from ..flows.jobs.league import LeagueReport
from ..flows.launch import stored_report
from ..infra.leaderboard import Pool, list_pools, pooled_ranking
from ..infra.results import frame
from ..infra.runs import Run
from ..infra.workspace import Workspace
from .controls import choose
from .data import ask, drawn, loadable, remembered
from .figures import Charts, run_charts
from .url_state import link
from .widgets import heading, nothing_yet, plain, show, show_table

FIRST_COMMAND = "sparring tournament unit_war broccoli carrot daikon eggplant ilama --deals 1000000"
_SHARED_TABLES = """
    SELECT run_id, table_id, list(identity) AS identities FROM seats JOIN runs USING (run_id)
    SEMI JOIN games USING (run_id, table_id) WHERE seats.game = ? AND pool = ? GROUP BY ALL ORDER BY max(started)
"""


@remembered
def pools() -> dict[str, Pool]:
    """By name."""
    found = {}
    for pool in list_pools(Workspace.open()):
        if not (game := loadable(pool.game_identity)):
            continue
        name = game.spec if game.identity == pool.game_identity else f"{pool.game_identity} (older rules)"
        found[f"{name} against {pool.against.removesuffix('#v1')}" if pool.against else name] = pool
    return found


@remembered
def ranking_of(pool: Pool) -> tuple[Ranking, Unit]:
    return pooled_ranking(Workspace.open(), pool), Workspace.open().game(pool.game_identity).unit


def _pool_charts(workspace: Workspace, pool: Pool) -> Charts:
    ranking, unit = ranking_of(pool)
    labels = {row.identity: row.agent for row in ranking.standings}
    links = {
        (labels[a], labels[b]): link("watch", run=table.run_id, table=table.table_id)
        for table in ask(_SHARED_TABLES, *pool).itertuples()
        for a, b in itertools.permutations([identity for identity in table.identities if identity in labels], 2)
    }
    return ranking_charts(ranking, unit, links)


def _chosen_pool() -> Pool | None:
    if not pools():
        nothing_yet("finished tournament between different agents", FIRST_COMMAND)
        return None
    return pools()[choose("Game", list(pools()))]


def _standings(rows: list[Standing], ranking: Ranking, unit: Unit, name: str = "standings") -> None:
    caption = f"In {unit.shown}, with 95% margins."
    if rows[0].nash_weight is not None:
        caption += " Nash is the agent's share of the mix that no entrant beats."
    show_table(name, standings_table(rows, ranking, unit), caption)
    for sentence in tie_sentences(rows)[:5]:
        st.caption(plain(f"= {sentence}"))


def _caveats(ranking: Ranking) -> None:
    for sentence in method_sentences(ranking):
        st.info(plain(sentence))
    if ranking.cycles:
        lines = "".join(f"\n- {plain(cycle_sentence(cycle))}" for cycle in ranking.cycles)
        st.info(f"No single rating describes a cycle, and these are significant:\n{lines}")


def leaderboard() -> None:
    finding = heading("Leaderboard")
    if not (pool := _chosen_pool()):
        return
    ranking, unit = ranking_of(pool)
    finding(leader_sentence(ranking, unit))
    show(drawn(_pool_charts, pool)["ratings"], "stretch")
    groups = [list(rows) for _, rows in itertools.groupby(ranking.standings, lambda row: row.group)]
    if len(groups) > 1:
        st.warning("No chain of games links these groups, so they are not ranked against each other.")
    for number, rows in enumerate(groups, start=1):
        _standings(rows, ranking, unit, f"standings_{number}")
    _caveats(ranking)
    st.caption("Every tournament of this game counts, and the same games count once.")


def head_to_head() -> None:
    finding = heading("Head-to-head")
    if not (pool := _chosen_pool()):
        return
    ranking, unit = ranking_of(pool)
    widest = max(ranking.pairs, key=lambda pair: abs(pair.mean))
    clear = sum(pair.is_decided for pair in ranking.pairs)
    winner, loser = (widest.a, widest.b) if widest.mean > 0 else (widest.b, widest.a)
    margin = f"{with_margin(abs(widest.mean), widest.ci95, unit.scale).removeprefix('+')} {unit.shown}"
    gap = f"{winner} wins {margin} from {loser}"
    if ranking.ranked_by == "return":
        gap = f"half of the gap from {winner} down to {loser} is {margin}"
    finding(f"{clear} of {len(ranking.pairs)} pairs are decided; at the widest, {gap}.")
    show(drawn(_pool_charts, pool)["cross_table"])
    st.caption("Click a cell to watch a game between the two.")
    _caveats(ranking)


def leagues() -> None:
    finding = heading("Leagues")
    rounds = ask("SELECT DISTINCT league, round, run_id FROM entries JOIN runs USING (run_id) ORDER BY started DESC")
    if rounds.empty:
        return nothing_yet("league", "sparring league unit_war carrot eggplant examples/bots/cautious.py")
    with st.container(horizontal=True):
        rounds = rounds[rounds["league"] == choose("League", rounds["league"].unique())]
        run_id = rounds.set_index("round")["run_id"][int(choose("Round", rounds["round"].astype(str)))]
    report = stored_report(Run.find(Workspace.open(), run_id))
    assert isinstance(report, LeagueReport)
    if report.standings:
        finding(f"In round {report.round} of {report.game}, {leader_sentence(report, report.units)}")
        _standings(report.standings, report, report.units)
        _caveats(report)
        show(drawn(run_charts, run_id)["history"], "stretch")
    else:
        finding("Fewer than two entrants were left in this round.")
    st.header("Entries")
    show_table(
        "entries",
        frame(report.entries)
        .drop(columns="identity")
        .rename(columns=lambda key: key.replace("_", " ").capitalize())
        .to_dict("records"),
    )
    st.markdown(f"[Watch this round's games and faults]({link('watch', run=run_id)})")
