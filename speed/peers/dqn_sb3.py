"""50,000 steps of Stable-Baselines3's DQN on CartPole-v1, with RL Zoo's settings."""
from timing import report

import stable_baselines3

STEPS = 50_000
ZOO = {
    "policy_kwargs": {"net_arch": [256, 256]},
    "learning_rate": 2.3e-3,
    "gamma": 0.99,
    "buffer_size": 100_000,
    "batch_size": 64,
    "learning_starts": 1000,
    "train_freq": 256,
    "gradient_steps": 128,
    "target_update_interval": 10,
    "exploration_fraction": 0.16,
    "exploration_final_eps": 0.04,
}

print("impl: Stable-Baselines3", stable_baselines3.__version__)
model = stable_baselines3.DQN("MlpPolicy", "CartPole-v1", device="cpu", seed=10_000, **ZOO)
report("DQN", lambda: model.learn(STEPS))
