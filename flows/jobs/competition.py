"""What tournaments and leagues share before the ranking: their settings, their safeguards and their knockout."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Generic, TypeVar

from pydantic import Field

from ...engine.agent import Agent
from ...engine.errors import InputError
from ...engine.estimator import Estimator
from ...engine.match import KEPT_DEALS, Match
from ...engine.ratings.estimate import Estimate
from ...engine.ratings.knockout import knock_out
from ...engine.ratings.standings import RankBy, Ranking
from ...engine.referee import Limits, private_seed
from .estimation import EstimatorSetting, ScoredTable, checked_estimator, estimation_of
from .fresh_deals import FreshDeals
from .job import AS_PLAIN_NAME, BotsSpec
from .played_rows import Labels
from .ranking import RankingJob, RankingReport
from .runner import Journal
from .safeguards import UNGRADED_SETTINGS, cheating_notice, graded_settings, safeguards_in_force
from .tables_in_play import PlayedTable, tally_of


class CompetitionSpec(BotsSpec):
    """The settings that tournaments and leagues share.

    Those that `graded` stands for have no default, since a form would send one along as if it had been chosen.
    """

    agents: list[str] = Field([])
    deals: int
    entrants: str | None = None
    roster: str | None = None
    rank_by: Annotated[RankBy | None, AS_PLAIN_NAME] = None
    fresh_deals: bool | None = None
    graded: bool = False
    estimator: EstimatorSetting = "plain"

    @property
    def order(self) -> RankBy:
        return self.rank_by or "rating"

    @property
    def has_fresh_deals(self) -> bool:
        return bool(self.fresh_deals)

    @property
    def limits(self) -> Limits:
        return super().limits._replace(forgetful=self.has_fresh_deals)


_Spec = TypeVar("_Spec", bound=CompetitionSpec)
_Report = TypeVar("_Report", bound=RankingReport)


class Competition(RankingJob[_Spec, _Report], Generic[_Spec, _Report]):
    """A job that ranks a field of entrants."""

    fresh_deals: FreshDeals | None = None
    estimator: Estimator | None = None

    def settle_spec(self, earlier: Mapping[str, Any], secret: str | None = None) -> None:
        """Fill in the settings that were not given, from `earlier` ones and from `graded`, and check them.

        The spec then has them written out, so a stored run does not depend on what `graded` stands for.
        """
        settings = UNGRADED_SETTINGS | dict(earlier)
        if self.spec.graded:
            own_choices = {key: earlier[key] for key in ("rank_by", "time_bank") if earlier.get("graded")}
            settings |= graded_settings(self.game) | own_choices
        given = self.spec.model_fields_set
        self.spec = self.spec.model_copy(update={key: settings[key] for key in settings.keys() - given})
        self._check_ranking()
        self.estimator = checked_estimator(self.spec.estimator, self.game, {})
        self.spec.check_limits(self.inputs)
        if self.spec.has_fresh_deals:
            self.fresh_deals = FreshDeals(self.inputs, secret)

    def _check_ranking(self) -> None:
        method = self.spec.order
        if method != "rating" and not self.game.zero_sum:
            raise InputError(
                f"{self.game.spec} is not zero-sum, so beating a neighbour says nothing there; use --rank-by rating"
            )
        if method == "knockout" and self.game.seats != 2:
            raise InputError(f"a knockout needs two seats, and {self.game.spec} has {self.game.seats}; try runoff")

    def check_field(self, agents: Mapping[str, Agent]) -> None:
        """Raise InputError if the estimator cannot score one of these entrants."""
        if self.estimator:
            self.estimator.check(self.game, agents)

    def new_match(self, agents: Sequence[Agent], seed: int, kept_deals: int = KEPT_DEALS) -> Match:
        return Match(self.game, agents, seed, self.spec.limits, kept_deals, estimator=self.estimator)

    def with_estimation(self, ranking: Ranking, agents: Mapping[str, Agent], tables: Sequence[ScoredTable]) -> Ranking:
        """Add to a ranking how these tables were scored."""
        return ranking.model_copy(update=dict(estimation_of(self.estimator, self.game, agents, tables)))

    def dealt(self, match: Match, *occasion: object) -> Match:
        """Give a match its own secret seed if the deals are fresh.

        `occasion` tells it from the same lineup's others.
        """
        return self.fresh_deals.redealt(match, *occasion) if self.fresh_deals else match

    def note_missing_safeguards(self) -> None:
        """Note how a bot could cheat in this competition, if it could."""
        can_be_farmed = self.spec.order == "rating" and self.game.zero_sum
        is_fresh = self.spec.has_fresh_deals
        notice = cheating_notice(self.kind, self.spec.limits, has_fresh_deals=is_fresh, can_be_farmed=can_be_farmed)
        if notice:
            self.inputs.note(notice)

    def heading(self) -> dict[str, Any]:
        is_fresh = self.spec.has_fresh_deals
        safeguards = safeguards_in_force(self.spec.limits, has_fresh_deals=is_fresh)
        return super().heading() | {"fresh_deals": is_fresh, "safeguards": safeguards}

    def keep_seeds(self, journal: Journal) -> None:
        if self.fresh_deals:
            journal.keep_table_seeds(self.fresh_deals.seeds)

    def share_of_round_robin(self, entrants: int) -> float:
        """Return the round robin's part of the job's progress. A knockout adds a table for each entrant but one."""
        return entrants / (entrants + 2) if self.spec.order == "knockout" else 1.0

    def play_knockout(
        self,
        seeding: Ranking,
        agents: Mapping[str, Agent],
        play: Callable[[Sequence[Match], float], Sequence[PlayedTable]],
        kept_deals: int = KEPT_DEALS,
    ) -> tuple[Ranking, list[PlayedTable], Labels]:
        """Give the final ranking, and the tables that were played with their labels.

        `play` gets a round's matches and their share of the job. No round has the deals of another, or of the seeding.
        """
        tables: list[PlayedTable] = []
        labels: list[list[str]] = []
        entrants = len(seeding.standings)
        share_of_tie = (1 - self.share_of_round_robin(entrants)) / (entrants - 1)

        def play_round(number: int, pairs: Sequence[tuple[str, str]]) -> list[tuple[Estimate, int]]:
            seed = private_seed(self.spec.seed, "knockout", number)
            lineups = [sorted(pair, key=lambda name: agents[name].identity) for pair in pairs]
            seated = [[agents[name] for name in lineup] for lineup in lineups]
            matches = [self.new_match(table, seed, kept_deals) for table in seated]
            played = play(matches, share_of_tie * len(matches))
            tables.extend(played)
            labels.extend(lineups)
            slots = [lineup.index(pair[0]) for lineup, pair in zip(lineups, pairs, strict=True)]
            return [self._lead_of(slot, table) for slot, table in zip(slots, played, strict=True)]

        return knock_out(seeding, play_round), tables, labels

    def _lead_of(self, slot: int, played: PlayedTable) -> tuple[Estimate, int]:
        """Return what one slot of a two-seat table won, and the number of games."""
        tally = tally_of((0, 1), played, self.spec.deals)
        return tally.mean_of(slot, self.game), int(tally.games.sum())
