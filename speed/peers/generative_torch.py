"""The generative controller's training step and latent descent in PyTorch."""
from timing import BETAS, DESCENT_RATE, LATENT, LATENT_DECAY, NOISE, PENALTY, PRESETS, STATE, WINDOW, benchmark, plan_cost

import torch
from torch import nn


def network(widths):
    modules = []
    for inputs, outputs in zip(widths, widths[1:]):
        linear = nn.Linear(inputs, outputs)
        nn.init.xavier_uniform_(linear.weight)
        nn.init.zeros_(linear.bias)
        modules += [linear, nn.ReLU(inplace=True)]
    return nn.Sequential(*modules[:-1])


def time_training(preset):
    encoder, decoder = network(preset.widths(WINDOW, LATENT)), network(preset.widths(STATE + LATENT, WINDOW))
    parameters = [*encoder.parameters(), *decoder.parameters()]
    groups = [{"params": parameters[0::2], "weight_decay": 2 * PENALTY}, {"params": parameters[1::2]}]
    adam = torch.optim.Adam(groups, preset.learning_rate, BETAS, fused=True)
    states, windows = torch.randn(preset.batch, STATE), torch.randn(preset.batch, WINDOW)

    def step():
        output, errors = windows, []
        for noise in NOISE * torch.randn(preset.passes, preset.batch, LATENT):
            output = decoder(torch.hstack([states, torch.tanh(encoder(output)) + noise]))
            errors.append(nn.functional.mse_loss(output, windows))
        sum(errors).backward()
        adam.step()
        adam.zero_grad()

    benchmark(f"TrainStep/{preset.name}", step)


def time_planning(preset):
    decoder, state = network(preset.widths(STATE + LATENT, WINDOW)).requires_grad_(False), torch.randn(STATE)

    def plan():
        latent = torch.randn(LATENT, requires_grad=True)
        for _ in range(preset.descent_steps):
            [slope] = torch.autograd.grad(plan_cost(decoder(torch.hstack([state, latent]))), [latent])
            with torch.no_grad():
                latent.mul_(1 - LATENT_DECAY).sub_(slope / (slope.norm() + 1e-8), alpha=DESCENT_RATE)

    benchmark(f"Plan/{preset.name}", plan)


print("impl: PyTorch", torch.__version__)
torch.manual_seed(0)
torch.set_flush_denormal(True)
for size in PRESETS:
    time_training(size)
    time_planning(size)
