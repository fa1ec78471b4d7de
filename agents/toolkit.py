"""The parts that the built-in learners are made of, which yours can use too. Importing this imports torch.

docs/learner-interface.md describes each of them.
"""

from ..engine.env.batch_env import BatchEnv
from ..engine.env.encoding import Batch
from ..engine.errors import InputError
from ..engine.ratings.nash import equilibrium
from .learning.buffers import ReplayBuffer, Reservoir, require_room, usual_capacity
from .learning.context import TrainContext
from .learning.decisions import Decisions, has_few_situations, play_games
from .learning.playing import sample_actions, typical_return
from .learning.policy_agent import network_agent
from .learning.policy_network import PolicyNetwork, new_network
from .learning.policy_table import PolicyTable
from .learning.torch_tools import descend, find_device, mean_terms

__all__ = [
    "Batch",
    "BatchEnv",
    "Decisions",
    "InputError",
    "PolicyNetwork",
    "PolicyTable",
    "ReplayBuffer",
    "Reservoir",
    "TrainContext",
    "descend",
    "equilibrium",
    "find_device",
    "has_few_situations",
    "mean_terms",
    "network_agent",
    "new_network",
    "play_games",
    "require_room",
    "sample_actions",
    "typical_return",
    "usual_capacity",
]
