package generative

import (
	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
)

func init() {
	register(agents.Definition[config]{
		Name: "generative", DefaultPreset: "fast", Defaults: fast(), ForTask: fastForTask,
		Doc: "model-predictive control in the latent space of a learned model of futures; tuned to learn soon and follow a goal",
	})
	register(agents.Definition[config]{
		Name: "generative:paper", Defaults: paper(), ForTask: paperForTask,
		Doc: "the generative controller at the size of the paper's Table I, as the authors' code runs it",
	})
	register(agents.Definition[config]{
		Name: "generative:compact", Defaults: compact(), ForTask: paperForTask,
		Doc: "the paper's algorithm with smaller nets, batches and searches",
	})
}

// register adds what the presets have in common.
func register(d agents.Definition[config]) {
	d.Version, d.Given = 1, agents.CostWeights
	d.New = func(spec gym.Spec, s config, seed uint64) (agents.Agent, error) {
		preset := d.Defaults
		d.ForTask(&preset, spec)
		return newAgent(spec, s, preset, seed)
	}
	agents.Register(d)
}

func paper() config {
	return config{
		Horizon: 16, Latent: 2, Hidden: 256, Layers: 3, EncoderInput: "window", FirstRowWeight: 1, ActionWeight: 1,
		Generator: "autoencoder", CycleEpisodes: 5, TrainSteps: 400, Batch: 1000, Passes: 7, Noise: 0.2,
		LearningRate: 1e-4, Beta1: 0.5, Penalty: "l2", PenaltyWeight: 5e-4,
		CostRows: "last", CostToGoDiscount: 0.6, Effort: 1,
		Search: "affine", Samples: 40, DescentSteps: 100, DescentRate: 0.05, DescentShrink: 1, LatentDecay: 0.001,
		GradientNorm: "l2", Start: "warm",
		ReplanEvery: 2, ReplanError: 0.05, ActionNoise: 0.5,
	}
}

func compact() config {
	s := paper()
	s.Hidden, s.Batch, s.Passes, s.LearningRate = 32, 64, 3, 1e-3
	s.Search, s.DescentSteps = "descent", 20
	return s
}

func fast() config {
	s := compact()
	s.Horizon, s.Latent, s.Hidden, s.Layers = 8, 4, 48, 2
	s.Relative, s.EncoderInput, s.FirstRowWeight, s.ActionWeight = true, "actions", 6, 0.3
	s.CycleEpisodes, s.Rest, s.RestAfter = 1, true, 2000
	s.Batch, s.StepShare, s.PartialWindows, s.Passes, s.Noise = 32, 0.5, true, 1, 0.25
	s.LearningRate, s.Anneal, s.Beta1, s.PenaltyWeight = 3e-3, true, 0.9, 3e-4
	s.CostRows, s.CostToGoSteps = "all", 400
	s.DescentSteps, s.DescentRate, s.DescentShrink, s.LatentDecay, s.LatentBound = 4, 1.1, 0.55, 0.03, 1
	s.ReplanEvery, s.GreedyAfter, s.ExploreSteps, s.ActionNoise = 1, 1, 200, 2
	return s
}

// paperForTask supplies the costs of the built-in tasks for the paper's algorithm, which costs the last predicted step alone.
func paperForTask(s *config, spec gym.Spec) {
	switch spec.ID {
	case "CartPole-v0", "CartPole-v1":
		s.Scale = []float64{10, 1, 10, 1}
		s.SquareWeights, s.AbsoluteWeights = []float64{0, 1.8, 3, 0.8}, []float64{1.2, 0, 0, 0}
	case "Pendulum-v1":
		s.Scale, s.SquareWeights = []float64{1, 1, 0.25}, []float64{1, 1, 0.5}
	}
}

// fastForTask does the same for the fast preset.
func fastForTask(s *config, spec gym.Spec) {
	switch spec.ID {
	case "CartPole-v0", "CartPole-v1":
		s.Scale, s.SquareWeights, s.GoalAcceleration = []float64{1, 1, 10, 1}, []float64{1.3, 0, 0.2, 0.01}, 2e-4
	case "Pendulum-v1":
		s.Scale, s.SquareWeights = []float64{2, 2, 0.5}, []float64{1, 0.3, 0.1}
		// A swing-up is far from linear, and its states take longer to explore.
		s.Horizon, s.Latent, s.CostToGoSteps, s.GreedyAfter = 15, 3, 0, 15
	}
}
