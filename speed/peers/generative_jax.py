"""The generative controller's training step and latent descent in JAX, each compiled whole."""
from timing import BETAS, DESCENT_RATE, LATENT, LATENT_DECAY, NOISE, PENALTY, PRESETS, STATE, WINDOW, benchmark, plan_cost

from functools import partial

import jax
import jax.numpy as jnp
from jax import random, tree

# Handing each call to another thread would only add to the time.
jax.config.update("jax_cpu_enable_async_dispatch", False)
keys = iter(random.split(random.key(0), 100))


def network(widths):
    glorot = jax.nn.initializers.glorot_uniform()
    return {"w": [glorot(next(keys), shape) for shape in zip(widths, widths[1:])], "b": [jnp.zeros(n) for n in widths[1:]]}


def forward(net, x):
    for i, (w, b) in enumerate(zip(net["w"], net["b"])):
        x = (jax.nn.relu(x) if i else x) @ w + b
    return x


def time_training(preset):
    def loss(nets, noises, states, windows):
        encoder, decoder = nets
        output, total = windows, PENALTY * sum(jnp.sum(w**2) for w in encoder["w"] + decoder["w"])
        for noise in noises:
            output = forward(decoder, jnp.hstack([states, jnp.tanh(forward(encoder, output)) + noise]))
            total += jnp.mean((output - windows) ** 2)
        return total

    @partial(jax.jit, donate_argnums=0)
    def update(carried, states, windows):
        count, nets, first, second = carried
        noises = NOISE * random.normal(random.key(count), (preset.passes, preset.batch, LATENT))
        slopes = jax.grad(loss)(nets, noises, states, windows)
        first = tree.map(lambda m, g: BETAS[0] * m + (1 - BETAS[0]) * g, first, slopes)
        second = tree.map(lambda v, g: BETAS[1] * v + (1 - BETAS[1]) * g**2, second, slopes)
        rate = preset.learning_rate * jnp.sqrt(1 - BETAS[1] ** count) / (1 - BETAS[0] ** count)
        return count + 1, tree.map(lambda p, m, v: p - rate * m / (jnp.sqrt(v) + 1e-8), nets, first, second), first, second

    nets = network(preset.widths(WINDOW, LATENT)), network(preset.widths(STATE + LATENT, WINDOW))
    carried = jnp.int32(1), nets, tree.map(jnp.zeros_like, nets), tree.map(jnp.zeros_like, nets)
    batch = [random.normal(next(keys), (preset.batch, width)) for width in (STATE, WINDOW)]

    def step():
        nonlocal carried
        carried = update(carried, *batch)
        carried[0].block_until_ready()

    benchmark(f"TrainStep/{preset.name}", step)


def time_planning(preset):
    @jax.jit
    def plan(decoder, state, start):
        slope_at = jax.grad(lambda latent: plan_cost(forward(decoder, jnp.hstack([state, latent]))))

        def descend(latent, _):
            slope = slope_at(latent)
            return (1 - LATENT_DECAY) * latent - DESCENT_RATE * slope / (jnp.linalg.norm(slope) + 1e-8), None

        return jax.lax.scan(descend, start, length=preset.descent_steps)[0]

    inputs = network(preset.widths(STATE + LATENT, WINDOW)), random.normal(next(keys), STATE), random.normal(next(keys), LATENT)
    benchmark(f"Plan/{preset.name}", lambda: plan(*inputs).block_until_ready())


print("impl: JAX", jax.__version__)
for size in PRESETS:
    time_training(size)
    time_planning(size)
