"""Policy-space response oracles (Lanctot et al., 2017).

A population grows by one member at a time. Its cross-table says what each member wins against each other one. The Nash
mixture of that table is the blend that no member beats, and the next member is a best response to that mixture. In a
small game the responses and the table are exact, which makes this the double oracle algorithm. Elsewhere a DQN learns
each response, and the table is measured in play. The mixture is saved.

Every member plays all seats, and is measured alone among copies of the other. So one table serves any game, though its
equilibrium is only the game's own where two players play for a zero sum.

This file uses only Sparring's public names, so a copy of it trains as it is: `sparring train GAME copy.py:Psro`.
"""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from sparring.agents import Dqn, toolkit

Weights = dict[str, np.ndarray]
EXACT_RESPONSES_A_STEP = 10
DQN_STEPS = 4
"""A response is learned in this many steps of DQN, each of which explores less than the one before."""
NEGLIGIBLE = 1e-7
"""A share or a gain below this is the rounding error of a linear program."""


@dataclass(kw_only=True)
class Psro:
    """A population of best responses, which plays its Nash mixture."""

    metrics: ClassVar = {
        "members": {"title": "Members of the population"},
        "support": {"title": "Members in the mixture"},
        "gain": {"title": "What the latest response won from the mixture", "unit": "return", "better": "lower"},
    }
    fixed_settings: ClassVar = ("oracle", "width")
    takes: ClassVar = ()

    oracle: Annotated[
        Literal["exact", "learned"],
        Field(description="How a best response is found: exact in a small game, or learned by DQN"),
    ] = "learned"
    responses: Annotated[
        int, Field(ge=1, le=1000, description="Best responses that join the population in each step")
    ] = 1
    members: Annotated[
        int, Field(ge=2, le=2000, description="Training ends when the population has this many members")
    ] = 500
    uniform_share: Annotated[
        float,
        Field(
            ge=0,
            le=1,
            description="The share of a response's opponents drawn evenly, and not from the Nash mixture",
        ),
    ] = 0.0
    width: Annotated[
        int, Field(ge=4, le=1024, description="Units in each of the two hidden layers of a learned member's network")
    ] = 64
    decisions: Annotated[
        int,
        Field(ge=64, le=10**9, description="Decisions that DQN plays to learn one response"),
    ] = 400_000
    deals: Annotated[
        int,
        Field(
            ge=2, le=10**7, description="Deals that measure each cell of the cross-table, where responses are learned"
        ),
    ] = 20_000

    @staticmethod
    def settings_for(env: toolkit.BatchEnv) -> dict[str, Any]:
        """Return the defaults for this game, which are exact responses wherever a policy fits in a table."""
        try:
            toolkit.PolicyTable(env)
        except toolkit.InputError:  # the game is too large for a table
            return {} if env.is_compiled else {"decisions": 40_000, "deals": 500}
        return {"oracle": "exact", "responses": EXACT_RESPONSES_A_STEP}

    def check(self, env: toolkit.BatchEnv) -> None:
        if self.oracle == "exact":
            toolkit.PolicyTable(env)

    def start(self, env: toolkit.BatchEnv, rng: np.random.Generator) -> None:
        is_exact = self.oracle == "exact"
        self.member = toolkit.PolicyTable(env) if is_exact else toolkit.new_network(env, self.width, rng)
        """This is the table or network that plays. It holds one member's weights at a time."""
        self.weights_by_member = [self.member.weights()]
        self.policies: list[np.ndarray] = []
        """These are the members as arrays, where responses are exact."""
        self.cross_table = np.zeros((1, 1))
        """This has each member's lead over each other one, as [member, opponent]."""
        self.shares = np.ones(1)
        """This is the Nash mixture of the cross-table."""
        self.finished = False

    def step(self, env: toolkit.BatchEnv, rng: np.random.Generator, context: toolkit.TrainContext) -> dict[str, float]:
        gain = np.nan
        for _ in range(self.responses):
            self.finished = len(self.shares) >= self.members
            if self.finished:
                break
            context.check()
            opponent_shares = (1 - self.uniform_share) * self.shares + self.uniform_share / len(self.shares)
            if isinstance(self.member, toolkit.PolicyTable):
                response, leads = self._exact_response(self.member, opponent_shares, context)
            else:
                response, leads = self._learned_response(opponent_shares, env, rng, context)
            gain = float(leads @ self.shares)
            self.finished = self.oracle == "exact" and not self.uniform_share and gain < NEGLIGIBLE
            if self.finished:  # nothing beats the mixture
                break
            self.weights_by_member.append(response)
            self.cross_table = np.block([[self.cross_table, -leads[:, None]], [leads, 0]])
            shares = toolkit.equilibrium(self.cross_table)
            shares[shares < NEGLIGIBLE] = 0
            self.shares = shares / shares.sum()
        return {"members": len(self.shares), "support": int(np.count_nonzero(self.shares)), "gain": gain}

    def _exact_response(
        self, table: toolkit.PolicyTable, opponent_shares: np.ndarray, context: toolkit.TrainContext
    ) -> tuple[Weights, np.ndarray]:
        """Return the best response to a mixture of the members, and its lead over each member."""
        exact = context.exact
        for weights in self.weights_by_member[len(self.policies) :]:
            table.load_weights(weights)
            self.policies.append(table.policy)
        support = np.flatnonzero(opponent_shares)
        mixture = exact.mix([self.policies[member] for member in support], opponent_shares[support])
        response = exact.best_response(mixture).probabilities
        table.policy = response
        context.add_samples(len(response))

        def alone_among(policy: np.ndarray, others: np.ndarray) -> float:
            """Return what a policy wins alone among copies of another, as a mean over the seats."""
            returns = []
            for seat in range(context.env.seats):
                is_own = exact.decisions.seat[:, None] == seat
                returns.append(exact.returns(np.where(is_own, policy, others))[seat])
            return float(np.mean(returns))

        if _is_duel(context.env):
            leads = [alone_among(response, member) for member in self.policies]
        else:
            leads = [(alone_among(response, member) - alone_among(member, response)) / 2 for member in self.policies]
        return table.weights(), np.array(leads)

    def _learned_response(
        self,
        opponent_shares: np.ndarray,
        env: toolkit.BatchEnv,
        rng: np.random.Generator,
        context: toolkit.TrainContext,
    ) -> tuple[Weights, np.ndarray]:
        """Train a DQN against a mixture of the members, from the newest one's weights, and measure its leads."""
        members = [context.agent(weights) for weights in self.weights_by_member]
        settings = Dqn.settings_for(env)
        settings.update(width=self.width, decisions=self.decisions // DQN_STEPS)
        learner = Dqn(**settings)
        learner.start(env, rng)
        learner.load_weights(self.weights_by_member[-1])
        for _ in range(DQN_STEPS):
            # In each game the learner has one seat, in turn, and a member that is drawn has the others.
            drawn = rng.choice(len(members), learner.games, p=opponent_shares)
            lineups = [
                [None if seat == game % env.seats else members[member] for seat in range(env.seats)]
                for game, member in enumerate(drawn)
            ]
            with context.make_env(learner.games, rng, lineups, **Dqn.env_options) as games:
                learner.step(games, rng)
        response = context.agent(learner.weights())

        def lead(member: Any, own_rng: np.random.Generator) -> float:
            won = context.mean_return(response, member, self.deals, own_rng).mean
            if _is_duel(env):
                return won
            conceded = context.mean_return(member, response, self.deals, own_rng).mean
            return (won - conceded) / 2

        leads = list(map(lead, members, rng.spawn(len(members))))
        return learner.weights(), np.array(leads)

    def population(self) -> tuple[list[Weights], np.ndarray]:
        """Return the members' weights and their shares, by which the saved agent draws one for each game."""
        return self.weights_by_member, self.shares

    def load_weights(self, weights: Weights) -> None:
        """Take up one member, which `probabilities` then plays."""
        self.member.load_weights(weights)

    def probabilities(self, observation: np.ndarray, legal: np.ndarray, seat: np.ndarray) -> np.ndarray:
        if isinstance(self.member, toolkit.PolicyTable):
            return self.member.probabilities(observation, legal, seat)
        return self.member.probabilities(observation, legal, seat, temperature=0)

    def agent(self, env: toolkit.BatchEnv) -> Any:
        """Return the compiled agent that plays one member. Only a built-in learner is asked for it."""
        if self.oracle == "exact":
            return toolkit.PolicyTable(env).agent()
        return toolkit.network_agent(env, self.width, temperature=0)

    def state(self) -> dict[str, Any]:
        return {"members": self.weights_by_member, "cross_table": self.cross_table, "shares": self.shares}

    def load(self, state: dict[str, Any]) -> None:
        self.weights_by_member = state["members"]
        self.cross_table = state["cross_table"]
        self.shares = state["shares"]


def _is_duel(env: toolkit.BatchEnv) -> bool:
    """Tell whether one member's win is just the other's loss, so that a cell of the table needs one measurement."""
    return env.seats == 2 and env.game.zero_sum
