"""A Gymnasium task that shows a colour image, and pays the digits of a MultiDiscrete action."""

import gymnasium
import numpy

import ctlbench


class Digits(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(0, 255, (4, 5, 3), numpy.uint8)
    action_space = gymnasium.spaces.MultiDiscrete([2, 3], start=[1, 4])
    metadata = {"render_modes": ["rgb_array"]}

    def reset(self, *, seed=None, options=None):
        return self.render(), {}

    def step(self, action):
        return self.render(), 10 * action[0] + action[1], False, False, {}

    def render(self):
        picture = numpy.zeros((4, 5, 3), numpy.uint8)
        picture[1, 2] = 0, 0, 255
        return picture


ctlbench.serve_gymnasium(Digits, settings={"step_limit": 3})
