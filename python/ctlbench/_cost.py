"""A cost that ctlbench has compiled."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

_MAX_COST = 1e15


class Cost(str):
    """The text of a cost, which can also be called: cost(obs, action, t).

    obs is the observation after a step, action the one that led to it, and t the number of steps before it. They are one
    step's, which gives a float, or NumPy arrays with a step's values along the last axis, which gives an array of costs.
    """

    __slots__ = ("program",)
    program: Sequence[Sequence[Any]]

    def __call__(self, obs: Any, action: Any, t: Any = 0) -> Any:
        """Return the cost of one step, or of each in a batch."""
        if getattr(obs, "ndim", 1) > 1:
            return self._of_batch(obs, action, t)
        inputs = {"obs": obs, "action": action if hasattr(action, "__len__") and getattr(action, "ndim", 1) != 0 else [action]}
        value = self._follow(_ON_NUMBERS, lambda name, i: float(inputs[name][i]), float, float(t))
        return min(max(value, -_MAX_COST), _MAX_COST) if math.isfinite(value) else _MAX_COST

    def _of_batch(self, obs: Any, action: Any, t: Any) -> Any:
        import numpy

        obs, action = numpy.asarray(obs, float), numpy.asarray(action, float)
        inputs = {"obs": obs, "action": action if action.ndim == obs.ndim else action[..., None]}
        operations: dict[str, Callable[..., Any]] = {
            **{name: getattr(numpy, _IN_NUMPY.get(name, name)) for name in _ON_NUMBERS},
            "choose": lambda a, b, c: numpy.where(a != 0, b, c),
        }
        with numpy.errstate(all="ignore"):
            value = self._follow(operations, lambda name, i: inputs[name][..., i], lambda x: numpy.asarray(x, float), t)
        value = numpy.where(numpy.isfinite(value), numpy.clip(value, -_MAX_COST, _MAX_COST), _MAX_COST)
        return value + numpy.zeros(obs.shape[:-1])

    def _follow(self, operations: dict[str, Callable[..., Any]], read: Callable[[str, int], Any], number: Callable[[Any], Any], t: Any) -> Any:
        values: list[Any] = []
        for name, *arguments in self.program:
            if name in ("obs", "action"):
                value = read(name, arguments[0])
            elif name in operations:
                value = operations[name](*(values[line] for line in arguments))
            else:
                value = t if name == "t" else float(arguments[0])
            values.append(number(value))
        return values[-1]


def _read_cost(fields: dict[str, Any]) -> Cost:
    cost = Cost(fields["cost"])
    cost.program = fields["program"]
    return cost


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _exp(a: float) -> float:
    try:
        return math.exp(a)
    except OverflowError:
        return math.inf


def _log(a: float) -> float:
    return math.log(a) if a > 0 else -math.inf if a == 0 else math.nan


def _power(a: float, b: float) -> float:
    if a < 0 and b.is_integer():
        return _power(-a, b) * (-1 if b % 2 else 1)
    return _exp(b * _log(a)) if b else 1.0


# Python raises where floating-point arithmetic gives an infinity or NaN.
_ON_NUMBERS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": _divide,
    "power": _power,
    "less": operator.lt,
    "at_most": operator.le,
    "equal": operator.eq,
    "choose": lambda a, b, c: b if a else c,
    "min": lambda a, b: b if math.isnan(b) else min(a, b),
    "max": lambda a, b: b if math.isnan(b) else max(a, b),
    "abs": abs,
    "sqrt": lambda a: math.sqrt(a) if a >= 0 else math.nan,
    "exp": _exp,
    "log": _log,
    "sin": lambda a: math.sin(a) if math.isfinite(a) else math.nan,
    "cos": lambda a: math.cos(a) if math.isfinite(a) else math.nan,
    "tanh": math.tanh,
}
_IN_NUMPY = {"at_most": "less_equal", "min": "minimum", "max": "maximum"}
