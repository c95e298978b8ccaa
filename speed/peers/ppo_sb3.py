"""303,104 steps of Stable-Baselines3's PPO on four copies of Pendulum-v1, with nets of 64x64, batches of 256 and 2 epochs."""
from timing import report  # isort: skip

import stable_baselines3
from stable_baselines3.common.env_util import make_vec_env

print("impl: Stable-Baselines3", stable_baselines3.__version__)
model = stable_baselines3.PPO(
    "MlpPolicy", make_vec_env("Pendulum-v1", n_envs=4), device="cpu", seed=10_000,
    learning_rate=1e-3, gamma=0.9, n_steps=1024, batch_size=256, n_epochs=2)
report("PPO/tanh", lambda: model.learn(303_104))
