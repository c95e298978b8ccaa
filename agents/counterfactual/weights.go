package counterfactual

import (
	"maps"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/world"
)

// Weights returns the model with the steps that it remembers, and the planner's gains.
func (a *agent) Weights() (map[string]agents.Array, error) { return arraysOf(a.behaviour), nil }

func arraysOf(p *policy) map[string]agents.Array {
	arrays := p.model.Arrays()
	maps.Copy(arrays, p.arrays())
	return arrays
}

// LoadWeights replaces all that it has learned.
func (a *agent) LoadWeights(weights map[string]agents.Array) error {
	p, err := a.newPolicy(world.New(a.spec, a.modelSettings), a.random, true)
	if err != nil {
		return err
	}
	arrays := arraysOf(p)
	if err := agents.CopyWeights(arrays, weights); err != nil {
		return err
	}
	if err := p.model.Adopt(arrays); err != nil {
		return err
	}
	a.model, a.behaviour = p.model, p
	return nil
}

// parts lists what a snapshot holds: between episodes, the weights are the whole state.
func (a *agent) parts(arrays map[string]agents.Array) []any {
	parts := []any{a.random}
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		parts = append(parts, arrays[name].Data)
	}
	return parts
}

// Snapshot saves the weights and the random stream.
func (a *agent) Snapshot() ([]byte, error) { return agents.Pack(a.parts(arraysOf(a.behaviour))...) }

// Restore undoes Snapshot.
func (a *agent) Restore(snapshot []byte) error {
	arrays := arraysOf(a.behaviour)
	if err := agents.Unpack(snapshot, a.parts(arrays)...); err != nil {
		return err
	}
	return a.LoadWeights(arrays)
}
