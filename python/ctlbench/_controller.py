"""Trained controllers."""

from __future__ import annotations

import os
from typing import Any

from ._binary import _Binary
from ._wire import _json, _read_space


class Controller:
    """The frozen policy of a model that `ctlbench run --save-models` saved. Its settings are in `settings`."""

    def __init__(self, request: dict[str, Any]) -> None:
        self._binary = _Binary()
        described = self._binary.ask("C", request)
        self._observations, self._actions = (_read_space(described["spec"][key]) for key in ("observation", "action"))
        self.settings: dict[str, Any] = described["settings"]

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        /,
        *,
        arm: str | None = None,
        env: str | None = None,
        seed: int | None = None,
        agent: str | None = None,
        **settings: Any,
    ) -> Controller:
        """Load a file of weights, or the model that arm, env and seed choose in a result folder.

        A file that does not say what saved it, and has left its folder, needs agent, env and any settings that its training changed.
        """
        return cls({"path": os.path.abspath(path), "arm": arm, "env": env, "seed": seed, "agent": agent, "settings": settings})

    def reset(self, seed: int | None = None) -> None:
        """Begin an episode, with the same goal and cost. The seed is for the policy's own random choices."""
        self._binary.call("f", _json(seed))

    def act(self, obs: Any) -> Any:
        """Return the action for an observation: an int, or a NumPy vector."""
        import numpy

        action = numpy.frombuffer(self._binary.call("A", self._pack_observation(obs)), "<f4")
        return int(action[0]) if self._actions.kind == "discrete" else action.copy()

    def set_goal(self, goal: Any) -> None:
        """Steer toward this observation from the next action on."""
        self._binary.call("G", self._pack_observation(goal))

    def set_cost(self, expression: str | None = None, /, **settings: Any) -> None:
        """Minimise an expression such as "(x - 1)^2" from the next action on, or change settings such as square_weights. Nothing is trained."""
        if settings or expression is None:
            self.settings = self._binary.ask("S", settings)["settings"]
        if expression is not None:
            self._binary.call("K", expression.encode())

    def close(self) -> None:
        """End the process that holds the model."""
        self._binary.close()

    def _pack_observation(self, obs: Any) -> bytes:
        import numpy

        obs = numpy.asarray(obs)
        if self._observations.kind == "image":
            shape = tuple(self._observations.shape)
            if obs.ndim > 1 and obs.squeeze().shape != tuple(n for n in shape if n > 1):
                raise ValueError(f"an image has the shape {shape}, with its channels first, and not {obs.shape}")
            obs = obs / numpy.float32(255) if obs.dtype == numpy.uint8 else obs
            if obs.min() < 0 or obs.max() > 1:
                raise ValueError(f"an image is uint8 or runs from 0 to 1, and this one runs from {obs.min()} to {obs.max()}")
        return bytes(obs.astype("<f4").tobytes())
