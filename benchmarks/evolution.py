"""The schemes `challenge` and `trials` over forty minutes, by the real command on one core.

    python -m benchmarks.evolution WORKSPACE CHART.svg

It first makes whichever of the twenty runs of ten minutes the workspace lacks. All matches are on fresh deals.
"""

import sys
from pathlib import Path

import altair as alt
import pandas as pd

from sparring import flows
from sparring.agents.learning.playing import mean_return
from sparring.charts.style import BLUE, ORANGE, Chart, to_images, zero_line
from sparring.engine import make_game
from sparring.engine.formatting import with_margin
from sparring.engine.ratings.estimate import Estimate
from sparring.infra import load_agent
from sparring.infra.checkpoints import CheckpointStore
from sparring.infra.workspace import Workspace

from .tight_aggressive import TightAggressive

MINUTES = 10
RUNS = {("challenge", 1): 4, ("challenge", 2): 1, ("challenge", 3): 1, ("trials", 1): 4}
"""By scheme and seed, this is how many runs are made at each table."""
HOUSE = {2: "@house_headsup", 8: "@house_holdem"}
TIGHT = "a tight-aggressive bot"
STABBER = str(Path(__file__).parents[1] / "examples" / "bots" / "stabber.py")
DEALS = {2: 400_000, 8: 25_000}
"""By the number of seats, a match has so many deals. A plain bot gets a tenth, and one in Python a fiftieth."""
PLAIN_BOTS = ("random", "check_call", "all_in", "equity")
CHART_POINTS = 20
CHART_DEALS = {2: 50_000, 8: 4000}
JUDGING_SEED = 2027


class Study:
    """Both schemes' agents at one size of table."""

    def __init__(self, workspace: Workspace, seats: int) -> None:
        self.workspace = workspace
        self.seats = seats
        self.game = make_game(f"holdem(players={seats})")

    def store(self, scheme: str, seed: int) -> CheckpointStore:
        return CheckpointStore(self.workspace, f"{scheme}_{self.seats}_{seed}")

    def champions(self, scheme: str, seed: int) -> list[str]:
        """List the champion at the end of each run, in order."""
        store = self.store(scheme, seed)
        return [f"@{store.name}:{step}" for step in sorted(store.bests_by_run())]

    def train(self) -> None:
        for (scheme, seed), runs in RUNS.items():
            options = {"name": self.store(scheme, seed).name, "workspace": self.workspace.root, "workers": 1}
            for _ in range(runs - len(self.champions(scheme, seed))):
                flows.evolve(self.game.spec, scheme=scheme, seed=seed, minutes=MINUTES, continue_=True, **options)

    def match(self, spec: str, opponent: str, deals: int) -> Estimate:
        """Seat an agent alone among copies of an opponent."""
        agent, other = (
            TightAggressive() if name == TIGHT else load_agent(self.game, name, workspace=self.workspace.root)
            for name in (spec, opponent)
        )
        return mean_return(self.game, agent, other, deals, JUDGING_SEED, lambda: None)

    def print_match(self, spec: str, opponent: str, deals: int) -> None:
        result = self.match(spec, opponent, deals)
        figure = with_margin(result.mean, result.ci95, self.game.unit.scale)
        print(f"  {spec} against {opponent}: {figure}", flush=True)

    def judge_first_run(self, scheme: str, seed: int) -> None:
        champion = self.champions(scheme, seed)[0]
        deals = DEALS[self.seats]
        for bot in PLAIN_BOTS:
            self.print_match(champion, bot, deals // 10)
        self.print_match(champion, STABBER, deals // 50)
        for opponent in (f"@{self.store(scheme, seed).name}:1", TIGHT, HOUSE[self.seats]):
            self.print_match(champion, opponent, deals)

    def judge_later_runs(self, scheme: str, seed: int) -> None:
        champions = self.champions(scheme, seed)
        for number, champion in enumerate(champions):
            for earlier in champions[:number]:
                self.print_match(champion, earlier, 4 * DEALS[self.seats])

    def curve(self, scheme: str) -> list[dict]:
        """Judge the champions of evenly spread moments, against opponents that neither scheme trains against."""
        store = self.store(scheme, seed=1)
        checkpoints = list(store.described(range(1, store.steps + 1)))
        rows = []
        for point in range(1, CHART_POINTS + 1):
            moment = checkpoints[-1].elapsed_seconds * point / CHART_POINTS
            checkpoint = min(checkpoints, key=lambda checkpoint: abs(checkpoint.elapsed_seconds - moment))
            for opponent in (HOUSE[self.seats], TIGHT):
                result = self.match(f"@{store.name}:{checkpoint.step}", opponent, CHART_DEALS[self.seats])
                mean, low, high = (figure * self.game.unit.scale for figure in (result.mean, *result.ci95))
                place = {"panel": f"{self.seats} seats, against {opponent}", "minutes": moment / 60}
                rows.append(place | {"scheme": scheme, "mean": mean, "low": low, "high": high})
        return rows


def curves_chart(rows: list[dict]) -> Chart:
    table = pd.DataFrame(rows)
    colours = alt.Scale(domain=["challenge", "trials"], range=[BLUE, ORANGE])
    base = alt.Chart().encode(
        x=alt.X("minutes:Q", title="Minutes on one core", scale=alt.Scale(domain=[0, 4 * MINUTES], nice=False)),
        color=alt.Color("scheme:N", title=None, scale=colours, legend=alt.Legend(orient="top")),
    )
    band = base.mark_area(opacity=0.2).encode(y=alt.Y("low:Q", title="bb/100"), y2="high:Q")
    plot = alt.layer(band, base.mark_line().encode(y="mean:Q"), zero_line("y"), data=table)
    panels = alt.Facet("panel:N", title=None, header=alt.Header(labelFontSize=13))
    vega = plot.properties(width=340, height=200).facet(panels, columns=2).resolve_scale(y="independent")
    caption = "Seed 1. Bands are 95% intervals over fresh deals. Neither scheme trained against these opponents."
    return Chart(vega, table, caption)


def main(workspace: str, chart_file: str) -> None:
    rows = []
    for seats in HOUSE:
        study = Study(Workspace.open(workspace), seats)
        study.train()
        for scheme, seed in RUNS:
            study.judge_first_run(scheme, seed)
            study.judge_later_runs(scheme, seed)
        rows += study.curve("challenge") + study.curve("trials")
    Path(chart_file).write_bytes(to_images({"curves": curves_chart(rows)}, ".svg")["curves"])


if __name__ == "__main__":
    main(*sys.argv[1:])
