package agenttest

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/internal/probe"
)

// weightsOf returns a copy of the agent's weights, or nil if it has none.
func weightsOf(agent agents.Agent) (map[string]agents.Array, error) {
	model, ok := agent.(agents.Model)
	if !ok {
		return nil, nil
	}
	weights, err := model.Weights()
	if err != nil {
		return nil, probe.Optional(err)
	}
	weights = maps.Clone(weights)
	for name, array := range weights {
		weights[name] = agents.Array{Shape: slices.Clone(array.Shape), Data: slices.Clone(array.Data)}
	}
	return weights, nil
}

// compareWeights sees a difference in learning that has not yet changed an action.
func (r *recording) compareWeights(agent agents.Agent) error {
	if r.weights == nil {
		return nil
	}
	weights, err := weightsOf(agent)
	if err == nil && !maps.EqualFunc(weights, r.weights, func(a, b agents.Array) bool { return slices.Equal(a.Data, b.Data) }) {
		err = errors.New("the weights are not those at the end of the first run")
	}
	return err
}

// loadWeights gives the recorded weights to an agent of another seed.
func (r *recording) loadWeights(t *probe.Trial) error {
	if r.weights == nil {
		return nil
	}
	agent, err := r.newAgent(t, seed+1)
	if err != nil {
		return err
	}
	if err = agent.(agents.Model).LoadWeights(r.weights); err == nil {
		err = r.compareWeights(agent)
	}
	if err != nil {
		return fmt.Errorf("the weights do not load: %w", err)
	}
	return nil
}
