package generative

import (
	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
)

func init() {
	agents.Register(agents.Definition[Settings]{
		Name: "generative", Version: 1, Given: agents.CostWeights,
		Doc:      "searches the latent space of a learned model of futures; tuned to learn soon and follow a goal",
		Defaults: fast(), DefaultPreset: "fast",
		Presets: []agents.Preset[Settings]{
			{Name: "paper", Doc: "the generative controller at the size of the paper's Table I, as the authors' code runs it", Settings: paper()},
			{Name: "compact", Doc: "the paper's algorithm with smaller nets, batches and searches", Settings: compact()},
		},
		ForTask: forTask,
		New:     func(spec gym.Spec, s Settings, seed uint64) (agents.Agent, error) { return newAgent(spec, s, seed) },
	})
}

func paper() Settings {
	return Settings{
		ModelSettings{Horizon: 16, Latent: 2, Hidden: 256, Layers: 3, FirstRowWeight: 1, ActionWeight: 1},
		TrainingSettings{CycleEpisodes: 5, TrainSteps: 400, Batch: 1000, Passes: 7, Noise: 0.2,
			LearningRate: 1e-4, Beta1: 0.5, Penalty: "l2", PenaltyWeight: 5e-4},
		CostSettings{CostRows: "last"},
		SearchSettings{DescentSteps: 100, DescentRate: 0.05, DescentShrink: 1, LatentDecay: 0.001,
			GradientNorm: "l2", Start: "warm"},
		ActingSettings{ReplanEvery: 2, ReplanError: 0.05, ActionNoise: 0.5},
	}
}

func compact() Settings {
	s := paper()
	s.Hidden, s.Batch, s.Passes, s.DescentSteps, s.LearningRate = 32, 64, 3, 20, 1e-3
	return s
}

func fast() Settings {
	s := compact()
	s.Horizon, s.Latent, s.Hidden, s.Layers = 12, 4, 48, 2
	s.Relative, s.FirstRowWeight, s.ActionWeight = true, 3, 0.3
	s.CycleEpisodes, s.Rest, s.Batch, s.StepShare, s.PartialWindows = 1, true, 32, 0.5, true
	s.Passes, s.Noise, s.LearningRate, s.Beta1, s.PenaltyWeight = 1, 0.3, 3e-3, 0.9, 3e-4
	s.CostRows = "all"
	s.DescentSteps, s.DescentRate, s.DescentShrink, s.LatentDecay, s.LatentBound = 6, 0.3, 0.8, 0.05, 1
	s.ReplanEvery, s.GreedyAfter = 1, 2
	return s
}

// forTask supplies cost weights for the built-in tasks. The paper's suit a cost
// on the last predicted step, and the fast preset's a cost on all of them.
func forTask(s *Settings, spec gym.Spec) {
	switch spec.ID {
	case "CartPole-v0", "CartPole-v1":
		if s.CostRows == "last" {
			s.Scale = []float64{10, 1, 10, 1}
			s.SquareWeights, s.AbsoluteWeights = []float64{0, 1.8, 3, 0.8}, []float64{1.2, 0, 0, 0}
		} else {
			s.Scale, s.SquareWeights = []float64{1, 1, 10, 1}, []float64{0.2, 0, 3, 0.3}
		}
	case "Pendulum-v1":
		s.Scale, s.SquareWeights = []float64{1, 1, 0.25}, []float64{1, 1, 0.5}
	}
}
