"""What agents and tasks are made of."""

from __future__ import annotations

import dataclasses
import math
from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol


class UnsupportedError(Exception):
    """Raised by an optional method to say that the feature is missing, which fails no run."""


@dataclasses.dataclass(frozen=True)
class Space:
    """Observations or actions. Make one with box, discrete or image."""

    kind: str
    shape: Sequence[int] = (1,)
    low: Sequence[float] = ()
    high: Sequence[float] = ()
    names: Sequence[str] = ()
    n: int = 0

    @staticmethod
    def box(low: Sequence[float], high: Sequence[float], names: Sequence[str] = ()) -> Space:
        """Vectors between low and high, which may be infinite."""
        return Space("box", (len(low),), low, high, names)

    @staticmethod
    def discrete(n: int) -> Space:
        """The whole numbers from 0 to n - 1."""
        return Space("discrete", n=n)

    @staticmethod
    def image(channels: int, rows: int, columns: int) -> Space:
        """Pixels from 0 to 1, flattened in this order."""
        return Space("image", (channels, rows, columns))

    @property
    def size(self) -> int:
        """How many numbers one value holds."""
        return math.prod(self.shape)


@dataclasses.dataclass(frozen=True)
class Spec:
    """All that an agent is told about a task."""

    id: str
    observation: Space
    action: Space
    step_limit: int
    success: str | None = None  # "survive", "return>=X", or "task" if its method succeeded decides
    solve_return: float | None = None  # the mean over 100 episodes that solves the task
    goal: Sequence[float] | None = None  # the observation that the task wants held


class Transition(NamedTuple):
    """One step. The arrays are the agent's to keep."""

    obs: array[float]
    action: array[float]
    reward: float
    next_obs: array[float]
    terminated: bool
    truncated: bool


class Trajectory(NamedTuple):
    """Steps in a row: actions[i] leads from obs[i] to obs[i + 1]. The arrays are the agent's to keep."""

    obs: list[array[float]]
    actions: list[array[float]]


class Agent(Protocol):
    """Optional: freeze(seed) -> Agent, snapshot() -> bytes, restore(bytes), close().

    On what freeze returns: set_goal(goal) and set_cost(Cost).
    For --save-models and --weights: export_weights() -> arrays by name, load_weights(memoryviews by name).
    For control studies: fit(trajectories) -> False to be called again, trajectory_length, predict(obs, actions) -> observations.
    """

    def act(self, obs: array[float], /) -> Any:
        """Return a number, a sequence of numbers or a tensor."""

    def observe(self, step: Transition, /) -> None:
        """Learn from what the action led to."""


class Task(Protocol):
    """Optional: render(goal) -> (rows, columns, RGB bytes), succeeded() -> bool, snapshot() -> bytes, restore(bytes), close().

    For control studies: goal_observation() -> observation, in_goal() -> bool, challenges, choose(index), sample_start() -> observation.
    """

    @property
    def spec(self) -> Spec:
        """The task's description. ctlbench keeps its step limit."""

    def seed(self, seed: int, /) -> None:
        """Restart the random stream."""

    def reset(self) -> Any:
        """Start an episode and return its first observation."""

    def step(self, action: array[float], /) -> tuple[Any, float, bool, bool]:
        """Return the observation, the reward, terminated and truncated."""
