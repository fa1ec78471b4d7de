from .algorithms.dqn import Dqn as Dqn
from .games.holdem.stated_ranges import range_probabilities as range_probabilities
from .games.open_spiel.policies import openspiel_policy as openspiel_policy
from .learning.torch_access import torch_network as torch_network
from .registry import make_agent as make_agent
