"""Serving an agent."""

from __future__ import annotations

import dataclasses
import json
import struct
from array import array
from collections.abc import Callable, Mapping
from typing import Any

from ._cost import _read_cost
from ._serve import _Handlers, _method, _serve, _summary
from ._types import Agent, Spec, Trajectory, Transition
from ._weights import _read_weights, _write_weights
from ._wire import _OUTCOME, _pack, _read_space, _rows


def serve_agent(
    make: Callable[..., Agent],
    *,
    settings: Mapping[str, Any] | None = None,
    version: int = 1,
    given: str = "reward only",
    study: str = "",
) -> None:
    """Serve the agent make(spec, seed, **settings) until ctlbench is done with it.

    A value of settings is a default or a Setting. Raise version whenever the same seed would give another run.
    The study, "control" or "exploration", is for an agent that learns nothing from plain episodes.
    """
    description = {"role": "agent", "doc": _summary(make), "version": version, "given": given, "study": study}
    _serve(description, settings, lambda request, values: _agent(make, request, values))


def _agent(make: Callable[..., Agent], request: Any, values: dict[str, Any]) -> tuple[object, bytes, _Handlers]:
    fields = request["spec"]
    spaces = {key: _read_space(fields[key]) for key in ("observation", "action")}
    spec = Spec(**{**{f.name: fields.get(f.name) for f in dataclasses.fields(Spec)}, **spaces})
    obs_size, action_size = spec.observation.size, spec.action.size
    agent = make(spec, request["seed"], **values)
    frozen: Any = None
    data: list[Trajectory] = []

    def act(policy: Agent, payload: bytes) -> bytes:
        action = policy.act(array("f", payload))
        if isinstance(action, tuple) and len(action) == 2 and (action[1] is None or isinstance(action[1], (tuple, dict))):
            raise TypeError("act returned the pair (action, state), as a model's predict does: return its first item alone")
        return _pack(action, action_size, "action")

    def observe(policy: Agent, payload: bytes) -> bytes | None:
        end, reward = _OUTCOME.unpack_from(payload)
        numbers = array("f", payload[_OUTCOME.size :])
        policy.observe(Transition(numbers[:obs_size], numbers[obs_size:-obs_size], reward, numbers[-obs_size:], end == 1, end == 2))
        return b"" if end else None

    def freeze(payload: bytes) -> bytes:
        nonlocal frozen
        frozen = _method(agent, "freeze")(int.from_bytes(payload, "little"))
        return b""

    def set_goal(payload: bytes) -> bytes:
        _method(frozen, "set_goal")(array("f", payload))
        return b""

    def set_cost(payload: bytes) -> bytes:
        _method(frozen, "set_cost")(_read_cost(json.loads(payload)))
        return b""

    def trajectory(payload: bytes) -> bytes:
        _method(agent, "fit")
        split = 4 + 4 * obs_size * (int.from_bytes(payload[:4], "little") + 1)
        data.append(Trajectory(_rows(payload[4:split], obs_size), _rows(payload[split:], action_size)))
        return b""

    def fit(_: bytes) -> bytes:
        done = _method(agent, "fit")(data)
        # Only False asks for another call: a loss of 0 or a missing return must not train for ever.
        return bytes([not (type(done).__name__ in ("bool", "bool_") and not done)])

    def predict(payload: bytes) -> bytes:
        actions = _rows(payload[4 * obs_size :], action_size)
        futures = _method(agent, "predict")(array("f", payload[: 4 * obs_size]), actions)
        if futures is None or len(futures) != len(actions) + 1:
            raise ValueError(f"predict must return {len(actions) + 1} observations: the reconstruction, then one for each action")
        return b"".join(_pack(future, obs_size, "prediction") for future in futures)

    def weights(_: bytes) -> bytes:
        return _write_weights(_method(agent, "export_weights")())

    def load_weights(payload: bytes) -> bytes:
        _method(agent, "load_weights")(_read_weights(payload))
        return b""

    return agent, b"", {
        "a": lambda payload: act(agent, payload),
        "o": lambda payload: observe(agent, payload),
        "f": freeze,
        "A": lambda payload: act(frozen, payload),
        "O": lambda payload: observe(frozen, payload) if hasattr(frozen, "observe") else b"" if payload[0] else None,
        "G": set_goal,
        "C": set_cost,
        "l": lambda _: struct.pack("<I", getattr(agent, "trajectory_length", 1)),
        "j": trajectory,
        "i": fit,
        "p": predict,
        "w": weights,
        "W": load_weights,
    }  # fmt: skip
