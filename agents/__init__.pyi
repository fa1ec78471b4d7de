from .algorithms.dqn import Dqn as Dqn
from .learning.torch_access import torch_network as torch_network
from .registry import make_agent as make_agent
