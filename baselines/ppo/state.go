package ppo

import (
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/internal/nets"
	"github.com/ctlbench/ctlbench/internal/trained"
)

// state lists all that outlasts an episode.
func (a *agent) state() []any {
	parts := []any{a.random, &a.steps, &a.rounds, a.actor, a.critic, a.adam}
	if g, is := a.distribution.(*gaussian); is {
		if parts = append(parts, g.logStd.Net); g.sde != nil {
			parts = append(parts, g.sde.Drawn)
		}
	}
	return slices.Concat(parts, a.inputScaler.State(), a.returnScaler.State(), a.rollout.State())
}

// Snapshot saves the agent with its unfinished rollout.
func (a *agent) Snapshot() ([]byte, error) { return agents.Pack(a.state()...) }

// Restore undoes Snapshot.
func (a *agent) Restore(snapshot []byte) error {
	if err := agents.Unpack(snapshot, a.state()...); err != nil {
		return err
	}
	a.distribution.refresh()
	return a.rollout.Restored()
}

func (a *agent) model() nets.Named {
	// Other names keep the weights of one kind of unit from being loaded into the other.
	units := ""
	if a.ReLU {
		units = "relu_"
	}
	model := nets.Named{units + "actor.": a.actor, units + "critic.": a.critic, "input.": a.inputScaler}
	if g, is := a.distribution.(*gaussian); is {
		model["log_std"] = g.logStd
	}
	return model
}

// meaning lists the settings that change what the weights do, and none of their shapes.
func (a *agent) meaning() trained.Settings {
	return trained.Trust{}.With(a.config, a.config, "standardise")
}

// Weights returns the actor and the critic, whose input is (observation - input.shift) * input.scale.
func (a *agent) Weights() (map[string]agents.Array, error) {
	weights, err := a.model().Weights()
	a.meaning().AddTo(weights)
	return weights, err
}

// LoadWeights replaces those. Further training keeps the input scale that they learned with.
func (a *agent) LoadWeights(weights map[string]agents.Array) error {
	if err := a.meaning().Check(weights); err != nil {
		return err
	}
	if err := a.model().LoadWeights(trained.Parameters(weights)); err != nil {
		return err
	}
	a.distribution.refresh()
	return nil
}
