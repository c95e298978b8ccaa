// Package e2c registers Embed to Control (Watter, Springenberg, Boedecker and Riedmiller, 2015), its
// baselines, and the extensions that Eric Jang's research diary proposes for it.
//
// The agent learns a latent space with dynamics from images and actions, and acts by model-predictive
// control: iLQR in that space, toward an encoded goal image. [Model] and [Memory] serve programs
// that train a model online. docs/methods/e2c.md describes the presets and switches.
// The model of plain e2c and of e2c:fast is in internal/slow.
package e2c

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

// agent fits a model to a dataset. Only its frozen policy plans.
type agent struct {
	*Model
	memory       *Memory
	actionRandom *exact.Rand
	loaded       bool
}

func newAgent(spec gym.Spec, s Settings, seed uint64) (*agent, error) {
	model, err := NewModel(spec, s, seed)
	if err != nil {
		return nil, err
	}
	return &agent{Model: model, memory: model.NewMemory(), actionRandom: exact.NewRand(exact.Derive(seed, 1))}, nil
}

// Act draws a uniform action: outside a trial there is no goal.
func (a *agent) Act(action, _ []float32) error {
	a.spec.Action.Sample(action, a.actionRandom)
	return nil
}

// Observe does nothing: the agent learns in Fit.
func (a *agent) Observe(agents.Transition) error { return nil }

// TrajectoryLength returns the steps in a row that an update may need.
func (a *agent) TrajectoryLength() int {
	if a.settings.MultiStep {
		return a.settings.Rollout
	}
	return 1
}

// Fit makes about a second's worth of updates.
func (a *agent) Fit(data []agents.Trajectory) (done bool, err error) {
	if a.memory.Len() == 0 {
		if err := a.remember(data); err != nil {
			return false, err
		}
	}
	for range min(a.updatesPerFit(), a.settings.TrainSteps-a.updates) {
		if err := a.Train(a.memory); err != nil {
			return false, err
		}
	}
	return a.updates >= a.settings.TrainSteps, nil
}

// updatesPerFit returns the number of updates in one call of Fit. It changes no result.
func (a *agent) updatesPerFit() int {
	const productsPerSecond, most = 4e9, 10_000 // of one weight and one transition
	weights := 0
	for _, array := range a.nets.arrays((*nn.MLP).Weights) {
		weights += len(array.Data)
	}
	windows, span := a.nextBatch()
	return min(1+int(productsPerSecond/float64(weights*windows*span)), most)
}

func (a *agent) remember(data []agents.Trajectory) error {
	if err := checkData(data, a.spec); err != nil {
		return err
	}
	var images [][]float32
	for _, t := range data {
		images = append(images, t.Obs...)
	}
	a.Calibrate(images)
	for _, t := range data {
		for i, action := range t.Actions {
			a.memory.Append(t.Obs[i], action, t.Obs[i+1])
		}
	}
	return nil
}

func checkData(data []agents.Trajectory, spec gym.Spec) error {
	for i, t := range data {
		if err := checkTrajectory(t, spec); err != nil {
			return fmt.Errorf("trajectory %d: %w", i, err)
		}
	}
	return nil
}

func checkTrajectory(t agents.Trajectory, spec gym.Spec) error {
	badAction := func(action []float32) bool {
		return len(action) != spec.Action.Size() || !finite(nn.SumSquares(action))
	}
	switch {
	case len(t.Obs) != len(t.Actions)+1:
		return fmt.Errorf("%d actions need %d observations, not %d", len(t.Actions), len(t.Actions)+1, len(t.Obs))
	case slices.ContainsFunc(t.Obs, func(obs []float32) bool { return !spec.Observation.Contains(obs) }):
		return fmt.Errorf("an observation is not in %v", spec.Observation)
	case slices.ContainsFunc(t.Actions, badAction):
		return errors.New("an action has the wrong length or is not finite")
	}
	return nil
}

// HasLearned reports whether the model has been trained or loaded.
func (a *agent) HasLearned() bool { return a.updates > 0 || a.loaded }

// LoadWeights replaces the model.
func (a *agent) LoadWeights(weights map[string]agents.Array) error {
	if err := a.Model.LoadWeights(weights); err != nil {
		return err
	}
	a.loaded = true
	a.memory.Clear() // its frames depend on the background
	return nil
}

func (a *agent) parts() []any {
	return slices.Concat(a.Parts(), a.memory.replay.parts(), []any{a.actionRandom, &a.loaded})
}

// Snapshot saves the agent between two calls of Fit, without the data, which the next call brings again.
func (a *agent) Snapshot() ([]byte, error) { return agents.Pack(a.parts()...) }

// Restore undoes Snapshot.
func (a *agent) Restore(snapshot []byte) error {
	a.memory.Clear()
	if err := agents.Unpack(snapshot, a.parts()...); err != nil {
		return err
	}
	if a.updates < 0 || !a.memory.replay.valid() {
		return errors.New("the snapshot is not of this agent")
	}
	return nil
}
