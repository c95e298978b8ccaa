package e2c

import (
	"cmp"
	"fmt"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/e2c/internal/slow"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/trained"
)

// defaultSettings are the keys of plain e2c.
type defaultSettings struct {
	slow.Settings
	trained.Trust
}

// defaults hold for every task.
var defaults = slow.Settings{
	Features: 6, Knots: 17, Smoothness: 1, Landmarks: 1500,
	Hidden: []int{64, 64}, Updates: 5000, Batch: 128, LearningRate: 5e-3, WeightDecay: 2e-4,
	Horizon: 24, Effort: 0.1, Candidates: 3, Iterations: 2, Detours: true,
}

func init() {
	agents.Register(agents.Definition[defaultSettings]{
		Name: "e2c", Version: 2, Given: "a thing that stands out", Study: "control",
		Doc:      "finds in images the thing that its actions move, learns its dynamics, and plans toward a goal image",
		Defaults: defaultSettings{Settings: defaults},
		New: func(spec gym.Spec, s defaultSettings, seed uint64) (agents.Agent, error) {
			if err := cmp.Or(checkActions(spec), checkImages(spec), s.Check(spec)); err != nil {
				return nil, err
			}
			model := slow.New(spec, s.Settings, exact.Derive(seed, 0))
			return &collector{newSlowAgent(model, spec, s.With(s.Settings, defaults, encoderKeys...), seed), 0}, nil
		},
	})
}

// collector keeps the dataset in a form of its own.
type collector struct {
	*slowAgent
	trajectories int
}

// Collect checks a trajectory and copies it.
func (a *collector) Collect(t agents.Trajectory) error {
	if err := checkTrajectory(t, a.spec); err != nil {
		return fmt.Errorf("trajectory %d: %w", a.trajectories, err)
	}
	a.trajectories++
	a.Model.Collect(t)
	return nil
}

// Fit collects the data first, unless the study has done so.
func (a *collector) Fit(data []agents.Trajectory) (done bool, err error) {
	for _, t := range data[min(a.trajectories, len(data)):] {
		if err := a.Collect(t); err != nil {
			return false, err
		}
	}
	return a.Model.Fit(nil)
}

// LoadWeights also takes a model of e2c:fast, which went by this agent's name in version 1. Its arrays say all about its encoder.
func (a *collector) LoadWeights(weights map[string]agents.Array) error {
	if slow.IsStill(weights) {
		return a.Model.LoadWeights(trained.Parameters(weights))
	}
	return a.slowAgent.LoadWeights(weights)
}

// Restore forgets the data, which the study then brings again.
func (a *collector) Restore(snapshot []byte) error {
	a.trajectories = 0
	return a.slowAgent.Restore(snapshot)
}
