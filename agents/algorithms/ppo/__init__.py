"""PPO and imitation, which both learn a policy network."""
