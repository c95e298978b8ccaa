"""What the peer scripts share. Import it first: libraries size their thread pools as they load."""
import os
import time
from typing import NamedTuple

os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", JAX_PLATFORMS="cpu")
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def report(name, work, operations=1):
    """Call work once, and print the CPU time of each of its operations in benchstat's format."""
    start = time.process_time_ns()
    work()
    print(f"Benchmark{name}\t{operations}\t{(time.process_time_ns() - start) / operations:.1f} ns/op", flush=True)


def benchmark(name, call, operations_a_call=1):
    """Warm up, and print five samples of at least a third of a second each."""
    call()
    calls, start = 0, time.process_time()
    while time.process_time() - start < 1 / 3:
        call()
        calls += 1

    def sample():
        for _ in range(calls):
            call()

    for _ in range(5):
        report(name, sample, calls * operations_a_call)


class Preset(NamedTuple):
    """The sizes of a preset of the generative controller on CartPole."""
    name: str
    hidden: int
    batch: int
    passes: int
    descent_steps: int
    learning_rate: float

    def widths(self, inputs, outputs):
        return [inputs, self.hidden, self.hidden, self.hidden, outputs]


PRESETS = [Preset("paper", 256, 1000, 7, 100, 1e-4), Preset("compact", 32, 64, 3, 20, 1e-3)]
STATE, LATENT, WINDOW = 4, 2, 80
NOISE, PENALTY, BETAS = 0.2, 5e-4, (0.5, 0.999)
DESCENT_RATE, LATENT_DECAY = 0.05, 0.001


def plan_cost(window):
    """The paper's cost of a window's last state."""
    x, speed, angle, spin = (window[i] for i in range(WINDOW - STATE - 1, WINDOW - 1))
    return 1.2 * abs(x) + 1.8 * speed**2 + 3 * angle**2 + 0.8 * spin**2
