"""Policy networks, learnt by PPO or by imitation. Only some of its modules import torch."""
