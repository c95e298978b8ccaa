// Package linear is the policy that LQR and random search share.
package linear

import (
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
)

// Policy acts on the signals Gain (obs - goal). Continuous actions are the signals, clipped.
// Two discrete actions follow the sign of one signal, and more the largest of one each.
type Policy struct {
	// Gain has a row for each signal.
	Gain    agents.Array
	Goal    []float32
	actions gym.Space
}

// New returns a policy of zero gain toward the task's goal, or toward zero if it has none.
func New(spec gym.Spec) (Policy, error) {
	if spec.Observation.Kind != gym.BoxKind || spec.Action.Kind == gym.ImageKind || !spec.Action.Bounded() {
		return Policy{}, fmt.Errorf("a linear policy needs vector observations and discrete or bounded actions, which %s does not have", spec.ID)
	}
	states, signals := spec.Observation.Size(), spec.Action.Size()
	if spec.Action.N > 2 {
		signals = spec.Action.N
	}
	p := Policy{Goal: make([]float32, states), actions: spec.Action,
		Gain: agents.Array{Shape: []int{signals, states}, Data: make([]float32, signals*states)}}
	copy(p.Goal, spec.Goal)
	return p, nil
}

func (p *Policy) signal(row int, obs []float32) (sum float32) {
	for i, gain := range p.Gain.Data[row*len(obs):][:len(obs)] {
		sum += float32(gain * (obs[i] - p.Goal[i]))
	}
	return sum
}

// Act writes the action for an observation.
func (p *Policy) Act(action, obs []float32) error {
	switch p.actions.N {
	case 0:
		for i := range action {
			action[i] = min(max(p.signal(i, obs), p.actions.Low[i]), p.actions.High[i])
		}
	case 2:
		if action[0] = 0; p.signal(0, obs) > 0 {
			action[0] = 1
		}
	default:
		action[0] = 0
		for i, best := 1, p.signal(0, obs); i < p.actions.N; i++ {
			if signal := p.signal(i, obs); signal > best {
				action[0], best = float32(i), signal
			}
		}
	}
	return nil
}

// Observe does nothing: the policy's owner does the learning.
func (p *Policy) Observe(agents.Transition) error { return nil }

// SetGoal moves the goal.
func (p *Policy) SetGoal(goal []float32) error {
	copy(p.Goal, goal)
	return nil
}

// Freeze returns the policy with a goal of its own.
func (p *Policy) Freeze(uint64) (agents.Agent, error) {
	return &Policy{Gain: p.Gain, Goal: slices.Clone(p.Goal), actions: p.actions}, nil
}

// Weights returns the gain.
func (p *Policy) Weights() (map[string]agents.Array, error) {
	return map[string]agents.Array{"gain": p.Gain}, nil
}

// LoadWeights replaces the gain.
func (p *Policy) LoadWeights(weights map[string]agents.Array) error {
	own, _ := p.Weights()
	return agents.CopyWeights(own, weights)
}
