package dqn

import (
	_ "embed"

	"github.com/ctlbench/ctlbench/agents"
	preset "github.com/ctlbench/ctlbench/baselines/internal/tuned"
	"github.com/ctlbench/ctlbench/gym"
)

// Settings are DQN's keys. Steps are the task's, never the optimiser's.
type Settings struct {
	Hidden       int     `doc:"units in a hidden layer" min:"1" max:"2048"`
	Layers       int     `doc:"hidden layers" min:"0" max:"8"`
	LearningRate float64 `doc:"Adam's step size" above:"0" max:"1"`
	MaxNorm      float64 `doc:"largest norm of a gradient; 0 means no limit" min:"0" max:"1e9"`
	Gamma        float64 `doc:"discount" min:"0" max:"1"`

	Buffer      int `doc:"steps that the replay buffer holds" min:"1" max:"10000000"`
	Batch       int `doc:"steps drawn for an update" min:"1" max:"4096"`
	WarmUp      int `doc:"steps of random actions before learning starts" min:"0"`
	TrainEvery  int `doc:"steps between two rounds of updates" min:"1"`
	Updates     int `doc:"updates in a round" min:"1" max:"100000"`
	TargetEvery int `doc:"steps between two copies into the target net" min:"1"`

	EpsilonFinal float64 `doc:"chance of a random action, after it has fallen from 1" min:"0" max:"1"`
	EpsilonSteps int     `doc:"steps over which that chance falls" min:"1"`

	Lookahead   int  `doc:"rewards in a target before the target net's value (n-step returns)" min:"1" max:"1000"`
	Double      bool `doc:"let the online net choose the action that the target net values (double DQN)"`
	Standardise bool `doc:"give the nets each observed value in standard deviations from its running mean"`
	Rest        bool `doc:"make no updates while the last episode met the task's success rule"`
}

// best is what ctlbench tune chose from tuning-suite.toml.
//
//go:embed best.toml
var best []byte

func init() {
	agents.Register(agents.Definition[Settings]{
		Name: "dqn", Version: 1, Given: agents.RewardOnly,
		Doc:      "deep Q-learning with RL Zoo's settings",
		Defaults: zoo, DefaultPreset: "zoo",
		Presets: []agents.Preset[Settings]{
			{Name: "tuned", Doc: "deep Q-learning tuned for first success on CartPole, the acrobot and the mountain car", Settings: tuned},
		},
		ForTask: forTask, New: newAgent,
	})
}

// zoo is for CartPole, and for any task that forTask does not know.
var zoo = Settings{
	Hidden: 256, Layers: 2, LearningRate: 2.3e-3, MaxNorm: 10, Gamma: 0.99,
	Buffer: 100_000, Batch: 64, WarmUp: 1000, TrainEvery: 256, Updates: 128, TargetEvery: 10,
	EpsilonFinal: 0.04, EpsilonSteps: 8000,
	Lookahead: 1,
}

// forTask gives a built-in task its own settings. A task that Gymnasium serves under the same ID has no
// names for its observations. It keeps those for CartPole, so that its saved runs can still be repeated.
func forTask(s *Settings, spec gym.Spec) {
	if len(spec.Observation.Names) == 0 {
		return
	}
	if own := zooFor(spec.ID); *s == zoo || preset.Apply(&own, best, spec.ID) {
		*s = own
	}
}

// zooFor returns RL Zoo's settings for a task.
func zooFor(task string) Settings {
	s := zoo
	switch task {
	case "MountainCar-v0":
		s.LearningRate, s.Gamma, s.Buffer, s.Batch = 4e-3, 0.98, 10_000, 128
		s.TrainEvery, s.Updates, s.TargetEvery = 16, 8, 600
		s.EpsilonFinal, s.EpsilonSteps = 0.07, 24_000
	case "Acrobot-v1":
		s.LearningRate, s.Buffer, s.Batch, s.WarmUp = 6.3e-4, 50_000, 128, 0
		s.TrainEvery, s.Updates, s.TargetEvery = 4, 4, 250
		s.EpsilonFinal, s.EpsilonSteps = 0.1, 12_000
	}
	return s
}

// tuned is the arm round4 of tuning.toml. It is for CartPole, and for any task that best.toml lacks.
var tuned = Settings{
	Hidden: 64, Layers: 2, LearningRate: 3e-3, MaxNorm: 10, Gamma: 0.995,
	Buffer: 100_000, Batch: 32, WarmUp: 50, TrainEvery: 1, Updates: 4, TargetEvery: 40,
	EpsilonFinal: 0, EpsilonSteps: 200,
	Lookahead: 12, Double: true, Standardise: true, Rest: true,
}
