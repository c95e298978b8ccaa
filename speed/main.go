// Command speed times ctlbench's hot paths and commands, and their Python peers where those
// are installed. It prints the times in benchstat's format, and then the ratios.
// Run it from the repository's root.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"strings"

	"github.com/ctlbench/ctlbench/agents/nn"
)

// job is a Go benchmark. Peers report the same work under the same name.
type job struct {
	pkg, name           string
	iterations, samples int
}

// e2cPrefix tells E2C's benchmarks from the generative controller's of the same names.
const e2cPrefix = "E2C/"

// Training changes the weights, so its iterations are few enough to leave them about as sparse as new ones.
var jobs = []job{
	{"./agents/generative", "TrainStep/paper", 8, 5},
	{"./agents/generative", "TrainStep/compact", 1000, 5},
	{"./agents/generative", "TrainStep/fast", 2000, 5},
	{"./agents/generative", "Plan/paper", 1000, 5},
	{"./agents/generative", "Plan/compact", 30_000, 5},
	{"./agents/generative", "Plan/fast", 30_000, 5},
	{"./agents/generative", "TrainedStep/paper", 6, 5},
	{"./agents/generative", "TrainedStep/compact", 1000, 5},
	{"./agents/generative", "TrainedPlan/paper", 1000, 5},
	{"./agents/generative", "TrainedPlan/compact", 30_000, 5},
	{"./agents/counterfactual", "Generation", 40_000, 5},
	{"./agents/e2c", e2cPrefix + "TrainStep/paper", 50, 5},
	{"./agents/e2c", e2cPrefix + "TrainStep/compact", 300, 5},
	{"./baselines/dqn", "DQN", 1, 1},
	{"./baselines/ppo", "PPO/tanh", 1, 5},
	{"./baselines/ppo", "PPO/relu", 1, 5},
	{"./baselines/sac", "SAC", 1, 5},
	{"./baselines/pets", "PETS", 1, 1},
	{"./gym/cartpole", "Step", 10_000_000, 5},
}

// peer is a script in speed/peers, with the module that it needs.
type peer struct{ script, module string }

var peers = []peer{
	{"generative_torch.py", "torch"},
	{"generative_jax.py", "jax"},
	{"counterfactual_jax.py", "jax"},
	{"e2c_torch.py", "torch"},
	{"dqn_sb3.py", "stable_baselines3"},
	{"ppo_sb3.py", "stable_baselines3"},
	{"sac_sb3.py", "stable_baselines3"},
	{"cartpole_gymnasium.py", "gymnasium"},
}

func main() {
	log.SetFlags(0)
	python := flag.String("python", "python3", "interpreter that has the peers")
	flag.Parse()
	if err := run(os.Stdout, *python); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer, python string) error {
	dir, err := os.MkdirTemp("", "ctlbench-speed")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	var text strings.Builder
	out = io.MultiWriter(out, &text)
	fmt.Fprintf(out, "goos: %s\ngoarch: %s\nbackend: %s\nimpl: %s\n", runtime.GOOS, runtime.GOARCH, nn.Backend(), ours)
	for _, j := range jobs {
		if err := j.measure(out, dir); err != nil {
			return err
		}
	}
	if err := measureCommands(out, dir); err != nil {
		return err
	}
	for _, p := range peers {
		if err := p.measure(out, python, dir); err != nil {
			return err
		}
	}
	return writeRatios(out, text.String())
}
