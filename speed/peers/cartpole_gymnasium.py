"""A random step of Gymnasium's CartPole-v1, with its resets: alone, and among 1,024 in NumPy."""
from timing import benchmark

import gymnasium
import numpy

COPIES = 1024
pushes = numpy.random.default_rng(0).integers(0, 2, (100, COPIES))
one, many = gymnasium.make("CartPole-v1"), gymnasium.make_vec("CartPole-v1", COPIES, "vector_entry_point")
one.reset(seed=0)
many.reset(seed=0)


def step_one():
    for push in pushes[0].tolist():
        if any(one.step(push)[2:4]):
            one.reset()


def step_many():
    for push in pushes:
        many.step(push)


print("impl: Gymnasium", gymnasium.__version__)
benchmark("Step", step_one, COPIES)
print("impl: Gymnasium", gymnasium.__version__, "vectorised")
benchmark("Step", step_many, pushes.size)
