package ppo

import (
	_ "embed"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/baselines/internal/tuned"
	"github.com/ctlbench/ctlbench/gym"
)

// config holds PPO's keys. Steps are the task's, never the optimiser's.
type config struct {
	Hidden       int     `doc:"units in a hidden layer" min:"1" max:"2048"`
	Layers       int     `doc:"hidden layers" min:"1" max:"8"`
	ReLU         bool    `key:"relu" doc:"make the hidden units ReLU, rather than tanh"`
	Orthogonal   bool    `doc:"start from orthogonal weights, rather than PyTorch's"`
	LearningRate float64 `doc:"Adam's step size" above:"0" max:"1"`
	MaxNorm      float64 `doc:"largest norm of a gradient; 0 means no limit" min:"0" max:"1e9"`

	Rollout int `doc:"steps collected for a round of updates" min:"1" max:"1000000"`
	Batch   int `doc:"steps in an update" min:"1" max:"4096"`
	Epochs  int `doc:"passes over a rollout" min:"1" max:"1000"`

	Gamma         float64 `doc:"discount" min:"0" max:"1"`
	Lambda        float64 `doc:"decay of generalised advantage estimation" min:"0" max:"1"`
	Clip          float64 `doc:"change in an action's probability, as a share, beyond which it earns nothing" above:"0" max:"10"`
	ValueWeight   float64 `doc:"weight of the critic's squared error in the loss" min:"0" max:"1000"`
	EntropyWeight float64 `doc:"weight of the entropy in the loss" min:"0" max:"1000"`
	AnnealSteps   int     `doc:"steps over which learning_rate and clip fall to zero, which ends learning; 0 keeps them constant" min:"0"`
	Standardise   bool    `doc:"standardise observations, and scale rewards, by running statistics"`

	LogStd   float64 `doc:"logarithm of the standard deviation of continuous actions' noise at the start" min:"-20" max:"10"`
	SDEEvery int     `key:"sde_every" doc:"steps between two draws of state-dependent noise (gSDE) for continuous actions; 0 means independent noise" min:"0"`
}

// best is what ctlbench tune chose from tuning.toml.
//
//go:embed best.toml
var best []byte

func init() {
	definition := agents.Definition[config]{
		Name: "ppo", Version: 1, Given: agents.RewardOnly,
		Doc:      "proximal policy optimisation with RL Zoo's settings",
		Defaults: defaults, DefaultPreset: "zoo",
		ForTask: forTask, New: newAgent,
	}
	agents.Register(definition)
	agents.Register(tuned.Preset(definition, best))
}

// defaults are Stable-Baselines3's, which RL Zoo uses where it has no others.
var defaults = config{
	Hidden: 64, Layers: 2, Orthogonal: true, LearningRate: 3e-4, MaxNorm: 0.5,
	Rollout: 2048, Batch: 64, Epochs: 10,
	Gamma: 0.99, Lambda: 0.95, Clip: 0.2, ValueWeight: 0.5,
}

// forTask applies RL Zoo's settings. The Zoo plays several copies of a task at once; a rollout here has as many steps as all of theirs.
func forTask(s *config, spec gym.Spec) {
	switch spec.ID {
	case "CartPole-v0", "CartPole-v1":
		s.Rollout, s.Batch, s.Epochs = 8*32, 256, 20
		s.LearningRate, s.Gamma, s.Lambda, s.AnnealSteps = 1e-3, 0.98, 0.8, 100_000
	case "Pendulum-v1":
		s.Rollout, s.LearningRate, s.Gamma, s.SDEEvery = 4*1024, 1e-3, 0.9, 4
	case "MountainCar-v0":
		s.Rollout, s.Epochs, s.Lambda, s.Standardise = 16*16, 4, 0.98, true
	case "MountainCarContinuous-v0":
		s.Rollout, s.Batch, s.Orthogonal, s.Standardise = 8, 256, false, true
		s.LearningRate, s.MaxNorm, s.Gamma, s.Lambda, s.Clip = 7.77e-5, 5, 0.9999, 0.9, 0.1
		s.ValueWeight, s.EntropyWeight, s.LogStd, s.SDEEvery = 0.19, 0.00429, -3.29, 8
	case "Acrobot-v1":
		s.Rollout, s.Epochs, s.Lambda, s.Standardise = 16*256, 4, 0.94, true
	}
}
