"""What each of hold'em's newer inputs is worth to a learner: the same short run with each version of the encoding."""

import numpy as np

from sparring.agents.learning.playing import mean_return
from sparring.engine import make_game
from sparring.engine.ratings.estimate import Estimate
from sparring.infra import load_agent

from .in_memory import trained_for
from .tight_aggressive import TightAggressive

VERSIONS = (1, 2, 3, 4)
SEEDS = (1, 2, 3)
JUDGES = {2: ("@house_headsup", 40_000), 8: ("@house_holdem", 4000)}
"""By the number of seats, this is the house's agent, and the deals against each judge."""
JUDGING_SEED = 2027


def compare(learner: str, seats: int, seconds: float) -> None:
    """Print what each version's agents win from three judges that they never trained against."""
    game = make_game(f"holdem(players={seats})")
    judged = game.changed({"all_in_equity": True})
    house, deals = JUDGES[seats]
    judges = [
        (load_agent(judged, house), deals),
        (TightAggressive(), deals),
        (load_agent(judged, "equity"), deals // 4),
    ]
    for version in VERSIONS:
        returns = np.zeros((len(SEEDS), len(judges)))
        for row, seed in zip(returns, SEEDS, strict=True):
            agent = trained_for(game, f"{learner}(encoding_version={version})", seed, seconds)
            row[:] = [mean_return(judged, agent, *judge, JUDGING_SEED, lambda: None).mean for judge in judges]
        returns *= game.unit.scale
        mean = Estimate.of_ratio(returns.mean(axis=1), np.ones(len(SEEDS)))
        print(
            f"  {learner} at {seats} seats, version {version}: {mean.mean:+.0f} ± {mean.margin:.0f} bb/100;"
            f" by seed {returns.mean(axis=1).round()}; by judge {returns.mean(axis=0).round()}",
            flush=True,
        )


def inputs_for_evolution() -> None:
    """Short runs with each encoding, against the house's agent, a tight-aggressive bot and `equity`."""
    compare("coevolution", seats=8, seconds=15)
    compare("coevolution", seats=2, seconds=30)


def inputs_for_ppo() -> None:
    """The same for 45 seconds of PPO, heads-up."""
    compare("ppo", seats=2, seconds=45)


LONG_BENCHMARKS = [inputs_for_evolution, inputs_for_ppo]
