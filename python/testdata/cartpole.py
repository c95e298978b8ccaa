"""CartPole's equations without Gymnasium, to test and time the pipe with Python alone."""

import math
import random

import ctlbench


class CartPole:
    def __init__(self, step_limit):
        space = ctlbench.Space.box([-math.inf] * 4, [math.inf] * 4)
        self.spec = ctlbench.Spec("CartPole", space, ctlbench.Space.discrete(2), step_limit, success="survive")

    def seed(self, seed):
        self.random = random.Random(seed)

    def reset(self):
        self.state = [self.random.uniform(-0.05, 0.05) for _ in range(4)]
        return self.state

    def step(self, action):
        x, speed, angle, spin = self.state
        sin, cos = math.sin(angle), math.cos(angle)
        push = (20 * action[0] - 10 + 0.05 * spin * spin * sin) / 1.1
        turn = (9.8 * sin - cos * push) / (0.5 * (4 / 3 - 0.1 * cos * cos / 1.1))
        self.state = [x + 0.02 * speed, speed + 0.02 * (push - 0.05 * turn * cos / 1.1), angle + 0.02 * spin, spin + 0.02 * turn]
        return self.state, 1, abs(self.state[0]) > 2.4 or abs(self.state[2]) > math.radians(12), False

    def render(self, goal):
        return 1, 2, bytes(range(6))


ctlbench.serve_task(CartPole, settings={"step_limit": 500})
