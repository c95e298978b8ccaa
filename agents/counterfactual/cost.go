package counterfactual

import (
	"slices"

	"github.com/ctlbench/ctlbench/agents/cost"
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"
	"github.com/ctlbench/ctlbench/gym"
)

// costs holds what it takes to charge imagined steps with a user's cost.
type costs struct {
	// The cost counts from floor, in multiples of unit.
	floor, unit  float32
	obs, actions []float32 // a row for each lane
}

// measureCost finds the size of the cost from remembered steps. A new cost may lead elsewhere, so every other one is moved outwards.
func (p *policy) measureCost() {
	c := &p.rollout.costs
	c.obs, c.actions = c.obs[:0], c.actions[:0]
	for lane := range lanes.Width {
		action, next := p.model.Recall(lane * p.model.Samples() / lanes.Width)
		c.obs, c.actions = append(c.obs, next...), append(c.actions, action...)
		if obs := c.obs[lane*len(next):]; lane%2 == 1 {
			for i, v := range obs {
				obs[i] = p.centre[i] + float32(4*(v-p.centre[i]))
			}
			p.spec.Observation.Clip(obs)
		}
	}
	values := make([]float32, lanes.Width)
	p.cost.Evaluate(values, c.obs, c.actions, p.step)
	values = slices.DeleteFunc(values, func(v float32) bool { return v == cost.Max })
	if c.floor, c.unit = 0, 0; len(values) > 0 {
		c.floor, c.unit = slices.Min(values), slices.Max(values)-slices.Min(values)
	}
	if !(c.unit > 1e-3*max(c.floor, -c.floor)) {
		c.unit = max(c.floor, -c.floor)
	}
	if c.unit == 0 {
		c.unit = 1
	}
}

// chargeCost takes the cost of imagined step t from the values, and returns its work. If staggered, each lane is a step later than the last.
func (p *policy) chargeCost(t int, staggered bool) (work int) {
	r, c, space := &p.rollout, &p.rollout.costs, &p.spec.Action
	for i, z := range r.state {
		centre, scale, obs := p.centre[i], p.scale[i], c.obs[i:]
		for lane, v := range r.machine.At(z) {
			obs[lane*len(r.state)] = centre + float32(scale*v)
		}
	}
	var values lanes.Column
	charge := func(shares *lanes.Column) {
		if staggered && p.cost.UsesStep() {
			for lane := range values {
				p.cost.Evaluate(values[lane:lane+1], c.obs[lane*len(r.state):], c.actions[lane*space.Size():], p.step+t+lane)
			}
			work += 3000
		} else {
			p.cost.Evaluate(values[:], c.obs, c.actions, p.step+t)
		}
		sums, weight := r.machine.At(r.value), r.machine.At(r.weight)[0]/c.unit
		for lane, v := range &values {
			sums[lane] -= float32(float32(weight*shares[lane]) * (v - c.floor))
		}
		work += 300
	}
	switch {
	case !p.cost.UsesAction():
	case space.Kind == gym.DiscreteKind:
		for choice := range space.N {
			for lane := range c.actions {
				c.actions[lane] = float32(choice)
			}
			charge(r.machine.At(r.action[choice]))
		}
		return work
	default:
		for k, input := range r.action {
			for lane, u := range r.machine.At(input) {
				c.actions[lane*len(r.action)+k] = unscaled(space, k, u)
			}
		}
	}
	charge(r.machine.At(lanes.One))
	return work
}
