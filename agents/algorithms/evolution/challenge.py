"""The scheme `challenge`: one family breeds challengers for the title, and others breed exploiters of its holder."""

import math
from dataclasses import dataclass, field

import numpy as np

from ...learning.interface import Tensors
from .arena import Table
from .breeding import Networks
from .epoch import TRAINING_BOTS, Epoch, Outcome, hall_row
from .families import Family, Generation, Seating
from .matches import chance_of_loss, gains_over, is_win, returns_among, whole_blocks
from .opposition import Opposition, threats_to
from .roster import Roster

MOST_PAIRS = 100
VISITORS = 4
"""In each epoch this many members are drawn from the whole hall, and are rivals beside the roster."""
CENTRE_WEIGHT = 0.3
"""A rival's threat to the family's centre counts this much, beside its threat to the last challenger."""
ROUND = 50
"""The rivals' threats are measured again after this many generations."""
EXPLOITER_SHARE = 0.1
"""The exploiters have this many generations for each one of the main family."""
EXPLOITER_EPOCHS = 4
"""A family of exploiters lives for this many epochs. Then it enters the hall, and the next one is founded."""

TITLE_DEALS = 1.5
FORMER_CHAMPION_DEALS = 0.5
BOT_DEALS = 0.1
THREAT_DEALS = 0.1
CROSS_TABLE_DEALS = 0.04
"""These five size an epoch's matches against one opponent, as multiples of the deals that the main family breeds on."""


def pairs_in(population: int) -> int:
    """Return the pairs of children in a generation. Many small generations learn faster than a few large ones."""
    return min(MOST_PAIRS, round(math.sqrt(population / 2)))


@dataclass
class Challenge:
    """The default scheme. docs/evolution.md describes one of its epochs step by step."""

    population: int
    deals: int
    mutation: float
    step_size: float
    bot_weight: float
    main: Family = field(init=False)
    exploiters: Family = field(init=False)
    roster: Roster = field(init=False)
    last_challenger: int = 0
    """This is the id of the last epoch's challenger, which counts as the parent of the next."""

    @property
    def _generations(self) -> int:
        """Return how many generations the main family has in an epoch."""
        return self.population // (2 * pairs_in(self.population))

    def _match_deals(self, epoch: Epoch, multiple: float) -> int:
        """Return the deals of a match that is `multiple` times as long as the main family's breeding."""
        return whole_blocks(multiple * self._generations * self.deals, epoch.game)

    def step(self, epoch: Epoch) -> Outcome:
        if epoch.number == 1:
            return self._first_epoch(epoch)
        champion = self.roster.champion.weights[0]
        visitors = epoch.hall.draw(epoch.rng, VISITORS)
        rivals = np.vstack([self.roster.members.weights, visitors.weights])
        lasting_threats = np.pad(self.roster.threats, (0, visitors.count))  # a visitor has none yet
        challenger = self._breed_challenger(epoch, rivals, lasting_threats)
        entrants = [challenger, *self._breed_exploiter(epoch, champion, visitors)]
        inductees = Networks.join(*entrants)

        deals = self._match_deals(epoch, TITLE_DEALS)
        gains = gains_over(epoch.arena, epoch.own_table, champion, inductees.weights, deals, epoch.seed())
        if len(entrants) > 1 and is_win(gains[1]):
            self.roster.admit(entrants[1], is_exploiter=True)
        if self._earns_title(epoch, challenger, gains[0]):
            self.roster.admit(challenger, is_exploiter=False)
        self.roster.play(epoch, self._match_deals(epoch, CROSS_TABLE_DEALS))
        self.roster.trim()
        rows = [hall_row(entrant, place + 1, gains[place].mean(), deals) for place, entrant in enumerate(entrants)]
        return Outcome(self.roster.champion.weights[0], inductees, {"hall": rows} | self.roster.rows())

    def _first_epoch(self, epoch: Epoch) -> Outcome:
        """Found the main family on the best of some newcomers. Its first challenger takes the title unopposed."""
        opposition = Opposition(epoch, self.bot_weight)
        newcomers = epoch.nursery.newcomers(2 * pairs_in(self.population))
        scores = epoch.arena.score(opposition.tables(newcomers.weights), newcomers.weights, self.deals, epoch.seed())
        founder = newcomers.pick([int(scores.argmax())])
        self.main = Family.founded_by(founder.weights[0], int(founder.ids[0]))
        self.exploiters = Family.founded_by(founder.weights[0], 0)  # the next epoch founds the first real one
        champion = self._breed_challenger(epoch, rivals=newcomers.weights[:0], lasting_threats=np.zeros(0))
        self.roster = Roster.of(champion)
        row = hall_row(champion, place=1, score=0, games=0)
        return Outcome(champion.weights[0], champion, {"hall": [row]} | self.roster.rows())

    def _breed(self, epoch: Epoch, family: Family, seating: Seating, generations: int) -> None:
        generation = Generation(pairs_in(self.population), self.deals, self.mutation, self.step_size)
        for _ in range(generations):
            family.evolve(epoch, seating, generation)

    def _breed_challenger(self, epoch: Epoch, rivals: np.ndarray, lasting_threats: np.ndarray) -> Networks:
        """Breed the main family for an epoch, and return its running mean as the challenger.

        A rival's *threat* is the chance that it beats the family. It is played only until it is beaten, so its threat
        to the centre is measured afresh in each round. `lasting_threats` are to the last challenger, which follows the
        centre only slowly.
        """
        for done in range(0, self._generations, ROUND):
            generations = min(ROUND, self._generations - done)
            deals = whole_blocks(THREAT_DEALS * generations * self.deals, epoch.game)
            to_centre = threats_to(epoch, self.main.centre, rivals, deals)
            threats = np.maximum(lasting_threats, CENTRE_WEIGHT * to_centre)
            opposition = Opposition(epoch, self.bot_weight, list(rivals), threats.tolist())
            self._breed(epoch, self.main, opposition.tables, generations)
        challenger = epoch.nursery.named(self.main.average, self.main.id, self.last_challenger)
        self.last_challenger = int(challenger.ids[0])
        return challenger

    def _breed_exploiter(self, epoch: Epoch, champion: np.ndarray, visitors: Networks) -> list[Networks]:
        """Breed the exploiters against the champion alone, and in their last epoch return the one for the hall."""
        age = (epoch.number - 2) % EXPLOITER_EPOCHS  # the first family is founded in epoch 2
        if age == 0:
            founder = epoch.nursery.named(visitors.weights[0], family=None)
            self.exploiters = Family.founded_by(founder.weights[0], int(founder.ids[0]))
        tables = [Table(epoch.own_table, [champion] * epoch.own_table.seats)]
        self._breed(epoch, self.exploiters, lambda _: tables, math.ceil(EXPLOITER_SHARE * self._generations))
        if age < EXPLOITER_EPOCHS - 1:
            return []
        return [epoch.nursery.named(self.exploiters.average, self.exploiters.id)]

    def _earns_title(self, epoch: Epoch, challenger: Networks, gain: np.ndarray) -> bool:
        """Tell whether the challenger beats the champion, and holds its own against former champions and bots.

        `gain` is what it won from the champion in each block of their match.
        """
        self.roster.threats[self.roster.champions[-1]] = chance_of_loss(gain)
        holds_its_own = self._meet_former_champions(epoch, challenger)
        return is_win(gain) and holds_its_own and not self._falls_behind_bots(epoch, challenger)

    def _meet_former_champions(self, epoch: Epoch, challenger: Networks) -> bool:
        """Play each former champion and update its threat. Tell whether the challenger is behind none of them."""
        deals = self._match_deals(epoch, FORMER_CHAMPION_DEALS)
        holds_its_own = True
        for place in self.roster.champions[:-1]:
            opponent = self.roster.members.weights[place]
            gain = gains_over(epoch.arena, epoch.own_table, opponent, challenger.weights, deals, epoch.seed())[0]
            self.roster.threats[place] = chance_of_loss(gain)
            holds_its_own &= gain.mean() >= 0
        return holds_its_own

    def _falls_behind_bots(self, epoch: Epoch, challenger: Networks) -> bool:
        """Tell whether there is a bot that it does not clearly beat, and against which the champion does better."""
        pair = np.vstack([challenger.weights, self.roster.champion.weights])
        deals = self._match_deals(epoch, BOT_DEALS)
        for bot in epoch.seated_bots(TRAINING_BOTS):
            own, champions = returns_among(epoch.arena, epoch.own_table, bot, pair, deals, epoch.seed())
            if not is_win(own) and is_win(champions - own):
                return True
        return False

    def state(self) -> Tensors:
        families = self.main.tensors("main") | self.exploiters.tensors("exploiters")
        return families | self.roster.tensors() | {"last_challenger": np.array([self.last_challenger])}

    def load(self, state: Tensors) -> None:
        self.main = Family.from_tensors(state, "main")
        self.exploiters = Family.from_tensors(state, "exploiters")
        self.roster = Roster.from_tensors(state)
        self.last_challenger = int(state["last_challenger"][0])
