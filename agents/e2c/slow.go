package e2c

import (
	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/e2c/internal/slow"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/trained"
)

// encoderKeys shape the encoder and the decoder, which are not fitted again once they are loaded.
var encoderKeys = []string{"latent", "knots", "smoothness", "landmarks"}

// slowAgent fits the model of package slow to a dataset. Only its frozen policy plans.
type slowAgent struct {
	*slow.Model
	spec         gym.Spec
	actionRandom *exact.Rand
	trainedWith  trained.Settings
	checked      bool
}

func newSlowAgent(model *slow.Model, spec gym.Spec, trainedWith trained.Settings, seed uint64) *slowAgent {
	return &slowAgent{Model: model, spec: spec, actionRandom: exact.NewRand(exact.Derive(seed, 1)), trainedWith: trainedWith}
}

// Act draws a uniform action: outside a trial there is no goal.
func (a *slowAgent) Act(action, _ []float32) error {
	a.spec.Action.Sample(action, a.actionRandom)
	return nil
}

// Observe does nothing: the agent learns in Fit.
func (a *slowAgent) Observe(agents.Transition) error { return nil }

// Fit checks the data once, and trains for about a second.
func (a *slowAgent) Fit(data []agents.Trajectory) (done bool, err error) {
	if !a.checked {
		if err := checkData(data, a.spec); err != nil {
			return false, err
		}
		a.checked = true
	}
	return a.Model.Fit(data)
}

// Weights returns the model's arrays, and the settings that they depend on.
func (a *slowAgent) Weights() (map[string]agents.Array, error) {
	weights, err := a.Model.Weights()
	if err == nil {
		a.trainedWith.AddTo(weights)
	}
	return weights, err
}

// LoadWeights replaces the model.
func (a *slowAgent) LoadWeights(weights map[string]agents.Array) error {
	if err := a.trainedWith.Check(weights); err != nil {
		return err
	}
	return a.Model.LoadWeights(trained.Parameters(weights))
}

// Snapshot saves the agent between two calls of Fit.
func (a *slowAgent) Snapshot() ([]byte, error) {
	model, err := a.Model.Snapshot()
	if err != nil {
		return nil, err
	}
	return agents.Pack(&model, a.actionRandom)
}

// Restore undoes Snapshot.
func (a *slowAgent) Restore(snapshot []byte) error {
	var model []byte
	if err := agents.Unpack(snapshot, &model, a.actionRandom); err != nil {
		return err
	}
	return a.Model.Restore(model)
}
