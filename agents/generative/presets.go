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
		ModelSettings{Horizon: 16, Latent: 2, Hidden: 256, Layers: 3, EncoderInput: "window", FirstRowWeight: 1, ActionWeight: 1},
		TrainingSettings{Generator: "autoencoder", CycleEpisodes: 5, TrainSteps: 400, Batch: 1000, Passes: 7, Noise: 0.2,
			LearningRate: 1e-4, Beta1: 0.5, Penalty: "l2", PenaltyWeight: 5e-4},
		CostSettings{CostRows: "last", ForesightDiscount: 0.6, Effort: 1},
		SearchSettings{Search: "affine", Samples: 40, DescentSteps: 100, DescentRate: 0.05, DescentShrink: 1, LatentDecay: 0.001,
			GradientNorm: "l2", Start: "warm"},
		ActingSettings{ReplanEvery: 2, ReplanError: 0.05, ActionNoise: 0.5},
	}
}

func compact() Settings {
	s := paper()
	s.Hidden, s.Batch, s.Passes, s.LearningRate = 32, 64, 3, 1e-3
	s.Search, s.DescentSteps = "descent", 20
	return s
}

func fast() Settings {
	s := compact()
	s.Horizon, s.Latent, s.Hidden, s.Layers = 8, 4, 48, 2
	s.Relative, s.EncoderInput, s.FirstRowWeight, s.ActionWeight = true, "actions", 6, 0.3
	s.CycleEpisodes, s.Rest, s.RestAfter = 1, true, 2000
	s.Batch, s.StepShare, s.PartialWindows, s.Passes, s.Noise = 32, 0.5, true, 1, 0.25
	s.LearningRate, s.Anneal, s.Beta1, s.PenaltyWeight = 3e-3, true, 0.9, 3e-4
	s.CostRows, s.Foresight = "all", 400
	s.DescentSteps, s.DescentRate, s.DescentShrink, s.LatentDecay, s.LatentBound = 4, 1.1, 0.55, 0.03, 1
	s.ReplanEvery, s.GreedyAfter, s.ExploreSteps, s.ActionNoise = 1, 1, 200, 2
	return s
}

// forTask supplies the cost for the built-in tasks. The paper's presets, which cost
// the last predicted step alone, have other weights than the fast one.
func forTask(s *Settings, spec gym.Spec) {
	cartPole, pendulum := spec.ID == "CartPole-v0" || spec.ID == "CartPole-v1", spec.ID == "Pendulum-v1"
	switch papers := s.CostRows == "last"; {
	case cartPole && papers:
		s.Scale = []float64{10, 1, 10, 1}
		s.SquareWeights, s.AbsoluteWeights = []float64{0, 1.8, 3, 0.8}, []float64{1.2, 0, 0, 0}
	case cartPole:
		s.Scale, s.SquareWeights, s.GoalAcceleration = []float64{1, 1, 10, 1}, []float64{1.3, 0, 0.2, 0.01}, 2e-4
	case pendulum && papers:
		s.Scale, s.SquareWeights = []float64{1, 1, 0.25}, []float64{1, 1, 0.5}
	case pendulum:
		s.Scale, s.SquareWeights = []float64{2, 2, 0.5}, []float64{1, 0.3, 0.1}
		// A swing-up is far from linear, and its states take longer to explore.
		s.Horizon, s.Latent, s.Foresight, s.GreedyAfter = 15, 3, 0, 15
	}
}
