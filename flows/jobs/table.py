"""A table that people and bots join from other processes or machines."""

import ipaddress
import secrets
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from pydantic import Field, field_validator

from ...agents.table.address import LOOPBACK, MAX_PORT
from ...agents.table.dealer import Dealer, slots_in
from ...agents.table.messages import MAX_SECONDS, Totals
from ...agents.table.relay import warm_up
from ...agents.table.server import Server, listen
from ...agents.table.totals import LEAST_ROUNDS, Score, totals_sentence, totals_table
from ...charts.headlines import PEEKS
from ...charts.wording import counted
from ...engine.capabilities import CarriesStacks
from ...engine.compiled.streams import MAX_SEED
from ...engine.errors import InputError
from ...engine.game import Game
from ...engine.match import PlayedGame
from ...infra.results import select
from ...infra.tracking.names import interval_metrics, metric_name
from .inputs import ResolvedInputs
from .job import BotsSpec, Job, Outcome, Report
from .played_rows import FirstFault, fault_rows, game_rows
from .runner import Journal, Runner
from .tables_in_play import PlayedTable

MAX_DEALS = 100_000
MOVES_IN_A_PART = 1000
"""After each game the latest part of the stored rows is written again, so this bounds that work."""
_GUESSABLE_SEEDS = 2**48


def _secret_seed() -> int:
    return secrets.randbelow(MAX_SEED + 1)


class TableSpec(BotsSpec):
    seed: int = Field(default_factory=_secret_seed, ge=0, le=MAX_SEED)
    agents: list[str] = Field([])
    deals: int | None = Field(None, ge=1, le=MAX_DEALS)
    address: str = LOOPBACK
    port: int = Field(0, ge=0, le=MAX_PORT)
    move_seconds: float = Field(60.0, gt=0, le=MAX_SECONDS)
    wait_seconds: float = Field(60.0, ge=0, le=MAX_SECONDS)

    @field_validator("address")
    @classmethod
    def _is_an_ip_address(cls, address: str) -> str:
        try:
            return str(ipaddress.ip_address(LOOPBACK if address == "localhost" else address))
        except ValueError:
            raise ValueError(f"give an IP address of this machine, or 0.0.0.0 for all, not {address!r}") from None

    def warnings(self) -> Iterator[str]:
        if not ipaddress.ip_address(self.address).is_loopback:
            yield (
                "The connection is not encrypted: anyone on the way can read the cards and the tokens. It is safer to"
                " leave --address out, and have each player open an SSH tunnel: ssh -L PORT:127.0.0.1:PORT THIS_MACHINE"
            )
        if self.seed < _GUESSABLE_SEEDS:
            yield "A player could guess so small a seed, and then know every card. Leave it out for a secret one."


class TableReport(Totals, Report):
    table_name = "totals"

    faults: list[FirstFault]

    def finding(self) -> str:
        return totals_sentence(self)

    def table(self) -> list[dict[str, str]]:
        return totals_table(self)


class _Ledger:
    """A table's score so far. It stores each game as soon as it ends."""

    def __init__(self, game: Game, names: list[str], journal: Journal) -> None:
        self.names = names
        self.score = Score(game)
        self.next_deal = 0
        self._journal = journal
        self._first_faults: dict[str, dict[str, Any]] = {}
        self._part = PlayedTable.empty(game.seats)

    def restore(self, inputs: ResolvedInputs) -> None:
        """Go on from the games that this run stored before it was stopped."""

        def stored(query: str) -> list[dict[str, Any]]:
            sql = f"{query} WHERE run_id = ? ORDER BY deal"
            rows: list[dict[str, Any]] = select(inputs.workspace, sql, [self._journal.run_id]).to_pylist()
            return rows

        for row in stored("SELECT deal, agents, returns FROM games"):
            slots = slots_in(row["deal"], len(self.names))
            for slot, name in zip(slots, row["agents"], strict=True):
                self.names[slot] = name
            self.score.add(row["deal"], slots, row["returns"])
            self.next_deal = row["deal"] + 1
        for row in stored("SELECT deal, seat, agent, kind, message, traceback FROM faults"):
            self._count_fault(row)

    def add(self, played: PlayedGame) -> None:
        games = self._part.games
        if sum(1 + len(game.moves) for game in games) >= MOVES_IN_A_PART:
            games.clear()
        games.append(played)
        part = f"from-{games[0].deal:06}"
        self._journal.store("games", game_rows([self._part], [self.names]), part)
        if played.faults:
            faults = list(fault_rows([self._part], [self.names]))
            self._journal.store("faults", faults, part)
            for row in faults[-len(played.faults) :]:
                self._count_fault(row)
        self.score.add(played.deal, played.slots, played.returns)

    def first_faults(self) -> list[FirstFault]:
        counts = dict(zip(self.names, self.score.faults, strict=True))
        return [FirstFault(count=counts[name], **row) for name, row in self._first_faults.items() if name in counts]

    def _count_fault(self, row: dict[str, Any]) -> None:
        self.score.faults[slots_in(row["deal"], len(self.names))[row["seat"]]] += 1
        self._first_faults.setdefault(row["agent"], row)


class Table(Job[TableSpec, TableReport]):
    """The job of `sparring table`, which deals one game at a time to whoever has joined."""

    kind = "table"
    summary = "Serve a table for others to join. Only a command can start it, since someone must hand out its seats."
    spec_model = TableSpec
    report_model = TableReport

    def __init__(self, spec: TableSpec, inputs: ResolvedInputs) -> None:
        if inputs.is_sealed:
            raise InputError("a table cannot be repeated, since its players were elsewhere")
        if spec.cluster:
            raise InputError("a table plays one game at a time, so it cannot use --cluster")
        super().__init__(spec, inputs)
        if len(spec.agents) >= self.game.seats:
            most = f"name at most {self.game.seats - 1} to play here"
            raise InputError(f"{self.game.spec} has {self.game.seats} seats and one must stay open, so {most}")
        agents = inputs.labelled_agents(self.game, spec.agents, spec.limits)
        self.agents = list(agents.values())
        self.labels = [f"{label} {PEEKS}" if agent.peeks else label for label, agent in agents.items()]
        if isinstance(self.game, CarriesStacks):
            self.game, _ = self.game.next_cash_game(None)  # people count the chips that change hands
        self.open_seats = self.game.seats - len(self.agents)
        self.deals = spec.deals or LEAST_ROUNDS * self.game.seats
        listen(spec.address, spec.port).close()  # this refuses a port that is taken

    @property
    def title(self) -> str:
        return ", ".join([counted(self.open_seats, "open seat"), *self.labels])

    def parameters(self) -> dict[str, Any]:
        """Leave out the seed, since the players may be able to read MLflow while they play."""
        return {key: value for key, value in super().parameters().items() if key != "seed"}

    def warm_up(self) -> None:
        warm_up(self.game, self.agents)

    def run(self, runner: Runner) -> Outcome[TableReport]:
        ledger = _Ledger(self.game, self._first_names(), runner.journal)
        if self.is_resumed:
            ledger.restore(self.inputs)
        runner.advance(ledger.next_deal / self.deals)
        printed = self._host(runner, ledger) if ledger.next_deal < self.deals else {}
        totals = ledger.score.totals(ledger.names)
        if totals.deals < self.deals:
            self.inputs.note(f"Everyone had gone after {totals.deals:,} of {self.deals:,} deals.")
        if self.is_resumed:
            self.inputs.note("It was resumed on fresh deals, which do not follow from its seed.")
        report = TableReport(**(self.heading() | dict(totals)), faults=ledger.first_faults())
        rows = [{"agent": name, "text": text} for name, text in printed.items() if text]
        return Outcome(report, lambda: {"printed": rows})

    def _first_names(self) -> list[str]:
        """Name the players by slot, before any has joined: first the open seats, and then the agents that play here."""
        numbered = [f"player {number}" for number in range(1, self.game.seats + 1)]
        free = [name for name in numbered if name not in self.labels]
        return free[: self.open_seats] + self.labels

    def _host(self, runner: Runner, ledger: _Ledger) -> dict[str, str]:
        """Open the table and play the deals that are left. Give what each player printed."""
        spec = self.spec
        server = Server(spec.address, spec.port, runner.check)
        dealer = Dealer(
            game=self.game,
            agents=self.agents,
            names=ledger.names,
            totals=ledger.score.won,
            may_rename=not ledger.next_deal,
            seed=_secret_seed() if self.is_resumed else spec.seed,  # the game that was cut short has been seen
            deals=self.deals,
            limits=spec.limits,
            wait_seconds=spec.wait_seconds,
            server=server,
            note=runner.watcher.note,
        )
        with closing(server), dealer:
            for warning in spec.warnings():
                runner.watcher.note(warning)
            runner.watcher.invite(dealer.invitations())
            dealer.wait_for_everyone()
            for deal in range(ledger.next_deal, self.deals):
                if not dealer.wait_for_anyone():
                    break
                played = dealer.play(deal)
                ledger.add(played)
                dealer.announce_result(played)
                runner.advance(1 / self.deals)
            dealer.finish(ledger.score.totals(ledger.names))
        return {name: player.printed for name, player in zip(ledger.names, dealer.players, strict=True)}

    def metrics(self, report: TableReport) -> dict[str, float]:
        metrics = {"deals": float(report.deals)}
        for row in report.standings:
            figures = row.model_dump(include={"total", "mean", "faults"})
            figures |= interval_metrics(row.ci95)
            metrics |= {metric_name(measure, row.agent): value for measure, value in figures.items()}
        return metrics
