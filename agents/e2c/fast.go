package e2c

import (
	"cmp"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/e2c/internal/slow"
	"github.com/ctlbench/ctlbench/agents/internal/background"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/trained"
)

// fastSettings are the keys of e2c:fast.
type fastSettings struct {
	slow.Settings
	Attention bool `doc:"learn which pixels to ignore"`
	trained.Trust
}

var fast = fastSettings{
	Features: 4, Knots: 9, Smoothness: 1, Attention: true, Landmarks: 1500,
	Hidden: []int{64, 64}, Updates: 5000, Batch: 128, LearningRate: 5e-3, WeightDecay: 3e-4,
	Horizon: 10, Effort: 0.003, Candidates: 6, Iterations: 4, Detours: true,
}

func init() {
	agents.Register(agents.Definition[fastSettings]{
		Name: "e2c:fast", Version: 1, Given: background.Still, Study: "control",
		Doc:      "like e2c, but takes all that differs from a still background for the thing that it moves",
		Defaults: fast,
		ForTask: func(s *fastSettings, spec gym.Spec) {
			if showsSeveralFrames(spec) {
				// Momentum asks for a longer plan, and a velocity read from pixels is noisy.
				s.Horizon, s.Effort, s.WeightDecay, s.Jitter = 20, 0.1, 8e-4, 0.2
			}
		},
		New: newFastAgent,
	})
}

func newFastAgent(spec gym.Spec, s fastSettings, seed uint64) (agents.Agent, error) {
	if err := cmp.Or(checkActions(spec), checkImages(spec), s.Check(spec)); err != nil {
		return nil, err
	}
	model := slow.NewStill(spec, s.Settings, s.Attention, exact.Derive(seed, 0))
	return newSlowAgent(model, spec, s.With(s, fast, append([]string{"attention"}, encoderKeys...)...), seed), nil
}
