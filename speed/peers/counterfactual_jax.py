"""A twin of counterfactual's evolution strategy in JAX: the same learned swing-up, 64 plans, and many generations compiled whole.

It has only three kinds of mutation, which is less work than the original's.
"""
from timing import benchmark

import json
import os
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax, random

jax.config.update("jax_cpu_enable_async_dispatch", False)

# The Go benchmark leaves the model here.
saved = json.loads((Path(os.environ["CTLBENCH_SPEED_CACHE"]) / "counterfactual.json").read_text())
weights = {name: np.array(array["Data"], np.float32).reshape(array["Shape"]) for name, array in saved["weights"].items()}
LANES, GENERATIONS, HORIZON = 64, 16, saved["horizon"]
STATES, COS, SIN, LOG_REWARD = 5, 2, 3, 6
low, high = ((weights[end] - weights["centre"]) / weights["scale"] for end in ("low", "high"))
low, high = low - (high - low) / 4, high + (high - low) / 4


def bounded(state: list[Array]) -> list[Array]:
    return [z if i in (COS, SIN) else jnp.clip(z, low[i], high[i]) for i, z in enumerate(state)]


def spline(function: int, inputs: list[Array], held: list[Array]) -> Array:
    total = jnp.zeros(LANES)
    for coefficient, count, *factors in weights["terms"][function]:
        if count == 0:
            break
        term = coefficient
        for index, side, knot in np.reshape(factors, (-1, 3))[:int(count) - 1]:
            x = (inputs if count == 2 and side == 0 else held)[int(index)]
            term = term * (jnp.maximum(side * (x - knot), 0) if side else x)
        total += term
    return total


def rotated(state: list[Array], angle: Array) -> list[Array]:
    square = angle * angle / 4
    half_cos, half_sin = 1 + square * (0.0385 * square - 0.499), angle * (0.5 + square * (0.0039 * square - 0.0832))
    cos, sin = half_cos**2 - half_sin**2, 2 * half_sin * half_cos
    shrink = 1.5 - (state[COS] ** 2 + state[SIN] ** 2) / 2
    c, s = state[COS] * shrink, state[SIN] * shrink
    return [*state[:COS], jnp.clip(c * cos - s * sin, -1, 1), jnp.clip(s * cos + c * sin, -1, 1), *state[SIN + 1:]]


def values(forward: Array, gate: Array, gains: Array) -> Array:
    """Each argument has the lanes as its last dimension."""
    def step(carried: tuple[list[Array], Array, Array], planned: tuple[Array, Array]) -> tuple[tuple[list[Array], Array, Array], None]:
        state, value, weight = carried
        u = jnp.clip(planned[0] + planned[1] * (gains[STATES] + sum(gains[i] * z for i, z in enumerate(state))), -1, 1)
        mid = rotated(state, weights["pace"][COS] / 2 * state[int(weights["driver"][COS])])
        inputs, held = [*state, u, *mid], [*bounded(state), u, *mid]
        after = rotated([z if i in (COS, SIN) else z + spline(i, inputs, held) for i, z in enumerate(state)], spline(COS, inputs, held))
        y = jnp.minimum(spline(LOG_REWARD, inputs + after, held + bounded(after)) - np.log(saved["best_reward"]), 0.5)
        reward = saved["best_reward"] * (jnp.maximum(1 + y / 16, 0.1) ** 16 + y / 100) - saved["rate"] - saved["effort"] * u * u
        return (after, value + weight * reward, weight * 0.999), None

    start = [jnp.full(LANES, z, jnp.float32) for z in saved["start"]]
    return lax.scan(step, (start, jnp.zeros(LANES), jnp.float32(1)), (forward, gate))[0][1]


@jax.jit
def evolve(plan: tuple[Array, Array, Array], key: Array) -> tuple[Array, Array, Array]:
    def generation(parent: tuple[Array, Array, Array], draws: Array) -> tuple[tuple[Array, Array, Array], None]:
        forward, gate, gains = (part[:, None] for part in parent)
        lane, t = jnp.arange(LANES), jnp.arange(HORIZON)[:, None]
        first, size = draws[0] ** 2 * HORIZON, 2 * draws[2] - 1
        inside = (lane > 0) & (first <= t) & (t <= first + draws[1] ** 2 * HORIZON / 2)
        hold, bump, retune = inside & (lane % 3 == 0), inside & (lane % 3 == 1), lane % 3 == 2
        children = jnp.where(hold, size, jnp.clip(forward + bump * size, -1, 1)), jnp.where(hold, 0, gate), gains + retune * (draws[3:] - 0.5)
        best = jnp.argmax(values(*children))
        return (children[0][:, best], children[1][:, best], children[2][:, best]), None

    return lax.scan(generation, plan, random.uniform(key, (GENERATIONS, 4 + STATES, LANES)))[0]


idle = float(values(jnp.zeros((HORIZON, LANES)), jnp.zeros((HORIZON, LANES)), jnp.zeros((STATES + 1, LANES)))[0])
if abs(idle - saved["idle_value"]) > 1e-3 * abs(idle):
    raise SystemExit(f"the twin values doing nothing at {idle}, and the original at {saved['idle_value']}")

print("impl: JAX", jax.__version__)
first_plan, seed = (jnp.zeros(HORIZON), jnp.ones(HORIZON), jnp.zeros(STATES + 1)), random.key(0)
benchmark("Generation", lambda: evolve(first_plan, seed)[0].block_until_ready(), GENERATIONS)
