"""An agent that can take a cost: ctlbench run STUDY --agent 'exec:python greedy.py'."""

from __future__ import annotations

import copy
import random
from collections.abc import Sequence

import ctlbench


class Greedy:
    """Learns each discrete action's mean effect, and under a cost takes the one whose next step costs least."""

    def __init__(self, spec: ctlbench.Spec, seed: int) -> None:
        if spec.action.kind != "discrete":
            raise ValueError("greedy needs discrete actions")
        self.random = random.Random(seed)
        self.effects = [[0.0] * spec.observation.size for _ in range(spec.action.n)]
        self.counts = [0] * spec.action.n
        self.cost: ctlbench.Cost | None = None
        self.frozen, self.t = False, 0

    def act(self, obs: Sequence[float]) -> int:
        cost, actions = self.cost, range(len(self.counts))
        if cost is None:
            return self.random.choice(actions)
        return min(actions, key=lambda a: cost([x + change for x, change in zip(obs, self.effects[a])], a, self.t))

    def observe(self, step: ctlbench.Transition) -> None:
        self.t = 0 if step.terminated or step.truncated else self.t + 1
        if not self.frozen:
            action = int(step.action[0])
            self.counts[action] += 1
            for i, mean in enumerate(self.effects[action]):
                self.effects[action][i] += (step.next_obs[i] - step.obs[i] - mean) / self.counts[action]

    def freeze(self, seed: int) -> Greedy:
        policy = copy.copy(self)
        policy.frozen, policy.random = True, random.Random(seed)
        return policy

    def set_cost(self, cost: ctlbench.Cost) -> None:
        self.cost = cost


if __name__ == "__main__":
    ctlbench.serve_agent(Greedy)
