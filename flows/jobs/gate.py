"""A gate: a saved agent's challenger meets its champion on fresh deals, and is promoted only if it wins."""

from functools import partial

from pydantic import Field

from ...charts.estimator_text import estimator_sentences
from ...charts.findings import gate_sentence
from ...engine.errors import InputError
from ...engine.match import Match
from ...engine.ratings.sequential import looks, widened
from ...engine.ratings.standings import Pair, pairs_of
from ...engine.referee import private_seed
from ...engine.seating import plan_tables
from ...infra.gates import Decision, Verdict
from ...infra.history import is_drop
from ...infra.promotions import champion_of, promote
from ...infra.runs import Event
from ...infra.tracking.names import interval_metrics
from .estimation import EstimatorSetting, ScoredTable, checked_estimator, estimation_of, saving_rows
from .history import HistoryReport, HistorySpec, PanelJob, deals_within
from .inputs import ResolvedInputs
from .job import Outcome
from .runner import Journal, Runner
from .tables_in_play import MAX_DEALS, PlayedTable, play_deals, tally_of, warm_up_matches

USUAL_GATE_DEALS = 50_000
_USUAL_SECONDS = 120
_MATCH_SHARE = 0.5
"""The match is this part of the job's progress, and the history is the rest."""


class GateSpec(HistorySpec):
    deals: int | None = Field(None, ge=2, le=MAX_DEALS)
    upload_large: bool = False
    estimator: EstimatorSetting = "plain"


class GateReport(Decision, HistoryReport):
    def finding(self) -> str:
        return " ".join([gate_sentence(self, self.units), *estimator_sentences(self)])

    def events(self) -> list[Event]:
        happened: dict[Event, bool] = {"promotion": self.promoted, "regression": self.regression}
        return [event for event, has_happened in happened.items() if has_happened]


def _verdict_of(pair: Pair) -> Verdict:
    """Judge a match whose first agent is the challenger."""
    if not pair.is_decided:
        return "kept"
    return "promoted" if pair.mean > 0 else "regression"


class Gate(PanelJob[GateSpec, GateReport]):
    """The job of `sparring gate`, which brings the history up to date and then plays the match."""

    kind = "gate"
    summary = "Promote a saved agent's challenger if it beats the champion."
    spec_model = GateSpec
    report_model = GateReport

    def __init__(self, spec: GateSpec, inputs: ResolvedInputs) -> None:
        super().__init__(spec, inputs)
        if self.store.is_shipped:
            raise InputError(f"@{self.store.name} comes with Sparring, so it has no challenger")
        if "champion" not in inputs.checkpoints:
            inputs.checkpoints["champion"] = self.spec_of(champion_of(self.store).step)
        self.champion = inputs.checkpoint("champion").step
        self.challenger = self.checkpoint.step
        self.labels = [self.spec_of(self.challenger), self.spec_of(self.champion)]
        agents = [inputs.agent(self.game, label) for label in self.labels]
        self.agents = dict(zip(self.labels, agents, strict=True))
        self.estimator = checked_estimator(spec.estimator, self.game, self.agents)
        self.is_contest = agents[0].identity != agents[1].identity
        self.tables = plan_tables([agent.identity for agent in agents], self.game.seats)
        # Even with one seed for a whole chain, night after night, these are not the deals of training or another gate.
        seed = private_seed(spec.seed, "gate", self.challenger, self.champion)
        lineups = [[agents[entrant] for entrant in table] for table in self.tables]
        self.matches = [
            Match(self.game, lineup, seed, spec.limits, kept_deals=0, estimator=self.estimator) for lineup in lineups
        ]
        self.most_deals = spec.deals or deals_within(_USUAL_SECONDS, self.matches, USUAL_GATE_DEALS)
        self.spec.deals = self.most_deals
        if not self.game.zero_sum:
            inputs.note("This game is not zero-sum, so the match only tells who earns more at the same table.")

    @property
    def title(self) -> str:
        return f"{self.labels[0]} against the champion, {self.labels[1]}"

    def warm_up(self) -> None:
        super().warm_up()
        if self.is_contest:
            warm_up_matches(self.matches)

    def run(self, runner: Runner) -> Outcome[GateReport]:
        self.measure(runner, 1 - _MATCH_SHARE)
        decision = self._contest(runner) if self.is_contest else self._walkover()
        winner = self.challenger if decision.promoted else self.champion
        run_id = runner.journal.run_id
        if run_id and (decision.promoted or not self.champions):
            promote(self.store, winner, run_id, instead_of=self.champion)
        report = GateReport(**(self.history_fields([*self.champions, winner], run_id) | dict(decision)))
        row = decision.model_dump(exclude={"savings", "probabilities"})
        return Outcome(
            report, lambda: {"history": self.history_rows(report), "gates": [row], "savings": saving_rows(decision)}
        )

    def _decision(self, verdict: Verdict) -> Decision:
        return Decision(
            name=self.store.name,
            challenger=self.challenger,
            champion=self.champion,
            verdict=verdict,
            promoted=verdict == "promoted",
            regression=verdict == "regression",
        )

    def _walkover(self) -> Decision:
        """Decide without a match, since the challenger is the champion."""
        return self._decision("unchanged" if self.champions else "first")

    def _contest(self, runner: Runner) -> Decision:
        """Play until the result is clear or the deals are used up, and decide."""
        played = [PlayedTable.empty(self.game.seats) for _ in self.matches]
        for deals in looks(self.most_deals):
            play_deals(runner, self.matches, played, deals, _MATCH_SHARE * len(deals) / self.most_deals)
            pair = runner.rank(len(self.labels), partial(self._pair, played, deals.stop))
            if pair.is_decided:
                break
        decision = self._decision(_verdict_of(pair))
        decision.deals = deals.stop
        decision.mean = pair.mean
        decision.ci95 = pair.ci95
        change = self.scores[self.challenger].estimate - self.scores[self.champion].estimate
        decision.panel_change = change.mean
        decision.panel_change_ci95 = change.ci95
        decision.regression |= is_drop(change)
        scored = [
            ScoredTable([self.labels[entrant] for entrant in table], result, deals.stop)
            for table, result in zip(self.tables, played, strict=True)
        ]
        return decision.model_copy(update=dict(estimation_of(self.estimator, self.game, self.agents, scored)))

    def _pair(self, played: list[PlayedTable], deals: int) -> Pair:
        """Compare the challenger with the champion, with an interval that holds however early the match stops."""
        tallies = [widened(tally_of(*each, deals), deals) for each in zip(self.tables, played, strict=True)]
        (pair,) = pairs_of(self.game, self.labels, tallies)
        assert pair.a == self.labels[0]
        return pair

    def metrics(self, report: GateReport) -> dict[str, float]:
        figures = report.model_dump(
            include={"promoted", "regression", "deals", "mean", "hands_saved"}, exclude_none=True
        )
        figures["champion"] = report.challenger if report.promoted else report.champion
        figures |= interval_metrics(report.ci95)
        return {f"gate/{name}": float(value) for name, value in figures.items()}

    def publish(self, journal: Journal, report: GateReport) -> None:
        super().publish(journal, report)
        journal.move_champion(journal.mlflow_run_id, self.store.name, upload_large=self.spec.upload_large)
