package sac

import (
	_ "embed"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/baselines/internal/tuned"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/nets"
	"github.com/ctlbench/ctlbench/internal/replay"
)

// config holds SAC's keys. Steps are the task's, never the optimiser's.
type config struct {
	Hidden       int     `doc:"units in a hidden layer" min:"1" max:"2048"`
	Layers       int     `doc:"hidden layers" min:"1" max:"8"`
	LearningRate float64 `doc:"Adam's step size" above:"0" max:"1"`
	Gamma        float64 `doc:"discount" min:"0" max:"1"`
	Tau          float64 `doc:"share of the way that an update moves the target critics toward the critics" above:"0" max:"1"`

	Buffer     int `doc:"steps that the replay buffer holds" min:"1" max:"10000000"`
	Batch      int `doc:"steps drawn for an update" min:"1" max:"4096"`
	WarmUp     int `doc:"steps of random actions before learning starts" min:"0"`
	TrainEvery int `doc:"steps between two rounds of updates" min:"1"`
	Updates    int `doc:"updates in a round" min:"1" max:"100000"`

	Alpha      float64 `doc:"weight of the entropy (the temperature) at the start" above:"0" max:"1000"`
	LearnAlpha bool    `doc:"adjust alpha until the entropy is -1 for each action value"`
	SDE        bool    `doc:"explore with state-dependent noise (gSDE), drawn anew for each round"`
	LogStd     float64 `doc:"logarithm of that noise's standard deviation at the start" min:"-20" max:"2"`
}

// best is what ctlbench tune chose from tuning.toml.
//
//go:embed best.toml
var best []byte

func init() {
	definition := agents.Definition[config]{
		Name: "sac", Version: 1, Given: agents.RewardOnly,
		Doc:      "soft actor-critic with RL Zoo's settings",
		Defaults: defaults, DefaultPreset: "zoo",
		ForTask: forTask, New: newAgent,
	}
	agents.Register(definition)
	agents.Register(tuned.Preset(definition, best))
}

// defaults are Stable-Baselines3's, which RL Zoo uses where it has no others.
var defaults = config{
	Hidden: 256, Layers: 2, LearningRate: 3e-4, Gamma: 0.99, Tau: 0.005,
	Buffer: 1_000_000, Batch: 256, WarmUp: 100, TrainEvery: 1, Updates: 1,
	Alpha: 1, LearnAlpha: true, LogStd: -3,
}

func forTask(s *config, spec gym.Spec) {
	s.Buffer = min(s.Buffer, nets.MaxValues/replay.Width(spec))
	switch spec.ID {
	case "Pendulum-v1":
		s.LearningRate = 1e-3
	case "MountainCarContinuous-v0":
		s.Hidden, s.Gamma, s.Tau = 64, 0.9999, 0.01
		s.Buffer, s.Batch, s.WarmUp, s.TrainEvery, s.Updates = 50_000, 512, 0, 32, 32
		s.Alpha, s.LearnAlpha, s.SDE, s.LogStd = 0.1, false, true, -3.67
	}
}
