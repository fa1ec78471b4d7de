"""Measuring a saved agent's checkpoints against a fixed panel, so that one night can be compared with another."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import Field

from ...agents.registry import distinct_labels, split_label, yardsticks
from ...charts.findings import history_sentence, history_table
from ...engine.errors import InputError
from ...engine.files import user_path
from ...engine.game import Game
from ...engine.match import MATCH_DEALS, Match
from ...engine.ratings.estimate import Estimate
from ...engine.referee import private_seed
from ...engine.specs import format_spec, parse_spec, split_path
from ...infra.checkpoints import Checkpoint, CheckpointStore
from ...infra.history import HistoryFolder, HistoryPoint, Scale, Score, history_points
from ...infra.library import is_saved
from ...infra.promotions import promotions_of
from ...infra.runs import Event
from ...infra.tracking.names import interval_metrics
from .inputs import ResolvedInputs
from .job import BotsSpec, Job, Outcome, Report
from .played_rows import first_faults
from .runner import CurveEntry, Journal, Runner
from .tables_in_play import MAX_DEALS, alone_among, deal_seconds, lone_tally, play_tables, warm_up_matches

if TYPE_CHECKING:
    from ...charts.style import Chart

MAX_PANEL = 20
PANEL_SEED = private_seed("panel")
"""Every checkpoint plays the same deals, so the same weights always get the same figure. Nothing is chosen by them."""

USUAL_PANEL_DEALS = 5000
_SECONDS_A_CHECKPOINT = 30


class HistorySpec(BotsSpec):
    game: str = ""
    agent: str
    panel: list[str] = Field([], max_length=MAX_PANEL)
    panel_deals: int | None = Field(None, ge=2, le=MAX_DEALS)


class HistoryReport(Report):
    name: str
    panel: list[str]
    panel_deals: int
    history: list[HistoryPoint]
    measured: list[int]
    """These are the checkpoints that had no figure before this run."""

    def finding(self) -> str:
        return history_sentence(self.name, self.history, self.units)

    def table(self) -> list[dict[str, str]]:
        return history_table(self.history, self.units)

    def events(self) -> list[Event]:
        latest = self.history[-1]
        return ["regression"] if latest.regression and latest.step in self.measured else []


_Spec = TypeVar("_Spec", bound=HistorySpec)
_Report = TypeVar("_Report", bound=HistoryReport)


def deals_within(seconds: float, matches: Sequence[Match], most: int) -> int:
    """Choose fewer deals than `most` for slow agents, by an estimate that is the same on every machine."""
    return max(MATCH_DEALS, min(most, int(seconds / sum(map(deal_seconds, matches)))))


class PanelJob(Job[_Spec, _Report], Generic[_Spec, _Report]):
    """A job that measures a saved agent's history, as `history` and `gate` do.

    The points of a history are the agent's first checkpoint, and its best after each run that trained it.
    """

    def __init__(self, spec: _Spec, inputs: ResolvedInputs) -> None:
        if not is_saved(spec.agent) or parse_spec(spec.agent)[1]:
            raise InputError(f"name a saved agent of this workspace, as @NAME or @NAME:STEP, not {spec.agent}")
        self.checkpoint = inputs.checkpoint(spec.agent)
        super().__init__(spec, inputs)
        self.store = CheckpointStore(inputs.workspace, self.checkpoint.name)
        self._folder = HistoryFolder(self.store)
        self.scale = self._choose_scale(self._folder.scale())
        members = [f"{label}={text}" if label != text else text for label, text in self.scale.panel.items()]
        self.spec = spec.model_copy(update={"panel": members, "panel_deals": self.scale.deals})

        promoted = [self.spec_of(promotion.step) for promotion in promotions_of(self.store)]
        self.champions = [inputs.checkpoint(text).step for text in inputs.lists.setdefault("champions", promoted)]
        stored = {score.step: score for score in self._folder.scores(self.scale)}
        checkpoints = self._checkpoints_of_history(stored)
        self.scores = {
            each.step: stored[each.step]
            for each in checkpoints
            if each.step in stored and stored[each.step].weights == each.sha256["weights"]
        }
        self._unmeasured = [each for each in checkpoints if each.step not in self.scores]
        self._matches = [match for each in self._unmeasured for match in self._panel_matches(each.step)]
        if trained_against := [label for label in self.scale.panel if label in self.checkpoint.against]:
            inputs.note(f"@{self.store.name} trained against {', '.join(trained_against)}, of its panel.")

    def _checkpoints_of_history(self, measured_steps: Iterable[int]) -> list[Checkpoint]:
        """List the checkpoints that get a point, as they were when the run started."""
        steps = {1, self.checkpoint.step, *self.store.bests_by_run(), *self.champions, *measured_steps}
        specs = self.inputs.lists.setdefault("history", [self.spec_of(step) for step in sorted(steps)])
        return [self.inputs.checkpoint(spec) for spec in specs]

    def find_game(self) -> Game:
        return super().find_game() if self.spec.game else self.inputs.game_of(self.checkpoint)

    def spec_of(self, step: int) -> str:
        return f"@{self.store.name}:{step}"

    def _choose_scale(self, last: Scale | None) -> Scale:
        """Load the panel and choose its deals. Both stay as they were, unless they are given."""
        if given := self.spec.panel:
            specs = [self._stable_spec(split_label(text)[1]) for text in given]
            panel = dict(zip(distinct_labels(given), specs, strict=True))
        else:
            panel = last.panel if last else {name: name for name in yardsticks(self.game)}
        self._members = [self.inputs.agent(self.game, text, self.spec.limits) for text in panel.values()]
        deals = self.spec.panel_deals or (last.deals if last else None)
        if deals is None:
            deals = deals_within(_SECONDS_A_CHECKPOINT, self._panel_matches(self.checkpoint.step), USUAL_PANEL_DEALS)
        identities = [member.identity for member in self._members]
        scale = Scale(game=self.game.identity, panel=panel, identities=identities, deals=deals)
        if last and last.id != scale.id:
            self.inputs.note("The panel, its deals or the game have changed, so the whole history is on a new scale.")
        return scale

    def _stable_spec(self, spec: str) -> str:
        """Write a panel member's spec so that it means the same on another night, and in another folder."""
        if is_saved(spec):
            checkpoint = self.inputs.checkpoint(spec)
            return format_spec(f"@{checkpoint.name}:{checkpoint.step}", parse_spec(spec)[1])
        if bot := split_path(spec):
            path, call = bot
            separator = ":" if parse_spec(call)[0] else ""
            return f"{user_path(path, self.inputs.folder).absolute()}{separator}{call}"
        return spec

    def _panel_matches(self, step: int) -> list[Match]:
        agent = self.inputs.agent(self.game, self.spec_of(step))
        lineups = [alone_among(agent, member, self.game.seats) for member in self._members]
        return [Match(self.game, lineup, PANEL_SEED, self.spec.limits, kept_deals=0) for lineup in lineups]

    def warm_up(self) -> None:
        warm_up_matches(self._matches)

    def measure(self, runner: Runner, share: float) -> None:
        """Score the checkpoints that have no score yet. `share` is that work's part of the job."""
        run_id = runner.journal.run_id
        deals = self.scale.deals
        played = play_tables(runner, self._matches, deals, share) if self._matches else []
        means = [lone_tally(table, deals).mean_of(0, self.game) for table in played]
        size = len(self._members)
        for number, checkpoint in enumerate(self._unmeasured):
            mean = Estimate.weighted_sum([1 / size] * size, means[number * size : (number + 1) * size])
            self.scores[checkpoint.step] = Score.of(mean, checkpoint, self.store.time_of(checkpoint), run_id)
        labels = [
            alone_among(self.spec_of(checkpoint.step), member, self.game.seats)
            for checkpoint in self._unmeasured
            for member in self.scale.panel
        ]
        for fault in first_faults(played, labels):
            self.inputs.note(f"{fault.agent} had {fault.count:,} faults against the panel. The first: {fault.message}")
        if run_id and not self.store.is_shipped:
            self._folder.keep(self.scale, [self.scores[checkpoint.step] for checkpoint in self._unmeasured])

    def history_fields(self, champions: Sequence[int], run_id: str | None) -> dict[str, Any]:
        """After `measure`, return the fields of a `HistoryReport`."""
        points = history_points(list(self.scores.values()), champions)
        about = {"name": self.store.name, "panel": list(self.scale.panel), "panel_deals": self.scale.deals}
        measured = [point.step for point in points if self.scores[point.step].run_id == run_id]
        return self.heading() | about | {"history": points, "measured": measured}

    def history_rows(self, report: HistoryReport) -> Iterator[dict[str, Any]]:
        """Give the history table's rows for the points that this run measured."""
        about = {"name": report.name, "scale": self.scale.id, "panel": report.panel, "deals": report.panel_deals}
        for point in report.history:
            if point.step in report.measured:
                yield about | point.model_dump(exclude={"champion"})

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {"scale": self.scale.id}

    def publish(self, journal: Journal, report: _Report) -> None:
        entries = []
        for point in report.history:
            figures = {"history/mean": point.mean, "history/regression": float(point.regression)}
            figures |= interval_metrics(point.ci95, "history/")
            entries.append(CurveEntry(point.step, point.trained, figures))
        journal.log_curve(journal.mlflow_run_id, entries)

    def charts(self, report: _Report) -> dict[str, "Chart"]:
        from ...charts.history import agent_history_chart

        return {"history": agent_history_chart(report.history, report.panel, report.panel_deals, report.units)}


class History(PanelJob[HistorySpec, HistoryReport]):
    """The job of `sparring history`, which only measures."""

    kind = "history"
    summary = "Measure a saved agent's checkpoints against its panel."
    spec_model = HistorySpec
    report_model = HistoryReport

    @property
    def title(self) -> str:
        return f"@{self.store.name} against its panel"

    def run(self, runner: Runner) -> Outcome[HistoryReport]:
        self.measure(runner, 1.0)
        report = HistoryReport(**self.history_fields(self.champions, runner.journal.run_id))
        return Outcome(report, lambda: {"history": self.history_rows(report)})

    def metrics(self, report: HistoryReport) -> dict[str, float]:
        return {"regressions": sum(point.regression for point in report.history)}
