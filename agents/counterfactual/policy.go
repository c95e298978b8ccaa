package counterfactual

import (
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/cost"
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/search"
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/world"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// policy is model-predictive control: it improves its plan at every step, and takes the plan's first action.
type policy struct {
	config
	spec     gym.Spec
	model    *world.Model
	random   *exact.Rand
	explores bool

	// At most one of these replaces the reward.
	cost *cost.Function
	goal *goal
	// costIsTask says that the cost stands for the task's own, so that an ending which the task rewards is still wanted.
	costIsTask bool

	planner *search.Planner
	// centre and scale are the model's units as the planner's gains know them.
	centre, scale []float32
	rollout       rollout
	step          int  // of the episode
	unsettled     bool // the plan has not been searched for this objective yet
	// owed holds by how much each discrete action has been taken less often than planned.
	owed []float32
}

func (a *agent) newPolicy(model *world.Model, random *exact.Rand, explores bool) (p *policy, err error) {
	n := a.spec.Observation.Size()
	p = &policy{config: a.config, spec: a.spec, model: model, random: random, explores: explores, owed: make([]float32, a.spec.Action.N)}
	shape := search.Shape{Horizon: a.Horizon, Controls: a.spec.Action.Size(), States: n, Feedback: a.Feedback}
	if a.spec.Action.Kind == gym.DiscreteKind {
		shape.Controls, shape.Discrete = a.spec.Action.N-1, true
	}
	p.planner, p.centre, p.scale = search.New(shape, random), make([]float32, n), slices.Repeat([]float32{1}, n)
	p.rollout.start = make([]float32, n)
	p.restart()
	if a.Cost != "" {
		err = p.SetCost(a.Cost)
		p.costIsTask = true
	}
	return p, err
}

// arrays returns what outlasts an episode. They share its memory.
func (p *policy) arrays() map[string]agents.Array {
	n := len(p.centre)
	return map[string]agents.Array{
		"gains":       {Shape: []int{p.planner.Controls, n + 1}, Data: p.planner.BestGains()},
		"gain_centre": {Shape: []int{n}, Data: p.centre}, "gain_scale": {Shape: []int{n}, Data: p.scale},
	}
}

func (p *policy) restart() {
	p.planner.Restart()
	p.step, p.unsettled = 0, true
	clear(p.owed)
}

// SetCost makes it minimise the expression.
func (p *policy) SetCost(expression string) error {
	f, err := cost.Parse(expression, p.spec)
	if err == nil {
		p.cost, p.goal, p.costIsTask, p.unsettled = f, nil, false, true
	}
	return err
}

// warmingUp reports whether actions are still random: until there are enough steps for a linear model.
// Where every step pays the same, only an ending can matter, and it waits a while longer to see one.
func (p *policy) warmingUp() bool {
	steps := p.model.Steps()
	if steps < 100 && p.model.Episodes() == 0 {
		if r := p.model.Rewards(); r.Rate > 0 && r.Spread == 0 {
			return true
		}
	}
	return steps <= 4+len(p.centre)+2*p.planner.Controls
}

func (p *policy) Act(action, obs []float32) error {
	if !vector.Finite(obs) {
		return fmt.Errorf("the observation %v is not finite", obs)
	}
	if p.warmingUp() || p.planner.Controls == 0 {
		p.spec.Action.Sample(action, p.random)
		return nil
	}
	work := int(1e6 * p.Planning / lanes.Width)
	p.followUnits()
	for i, v := range obs {
		p.rollout.start[i] = (v - p.centre[i]) / p.scale[i]
	}
	if p.goal != nil {
		p.goal.advance()
	}
	// The sizes of a goal's and a cost's terms follow the present state and step.
	if p.unsettled || p.rollout.revision != p.model.Revision || (p.goal != nil || p.cost != nil) && p.step%8 == 0 {
		p.compile()
	}
	if p.unsettled { // the first plan starts from nothing, and one for a distant end is the hardest to change later
		if work, p.unsettled = 8*work, false; p.rollout.distant() {
			work *= 3
		}
	}
	if p.goal != nil {
		p.chart()
	}
	p.planner.Improve(work)
	inputs := p.firstAction()
	// Noise on the first actions tells their effect from that of the state, which a feedback alone confounds.
	shaken := p.explores && p.rollout.errorShare > 0.02 && p.model.Steps()+p.random.IntN(120) < 60
	switch space := &p.spec.Action; {
	case shaken:
		space.Sample(action, p.random)
	case space.Kind == gym.DiscreteKind:
		// The plan mixes the choices. Carrying each rounding error on makes the actions taken average to that mix.
		for k := range p.owed {
			p.owed[k] += inputs[k]
		}
		choice := slices.Index(p.owed, slices.Max(p.owed))
		p.owed[choice]--
		action[0] = float32(choice)
	default:
		for k, u := range inputs {
			action[k] = unscaled(space, k, u)
		}
	}
	return nil
}

// unscaled returns the value of an action whose control is u.
func unscaled(space *gym.Space, k int, u float32) float32 {
	low, high := space.Low[k], space.High[k]
	return min(max(float32(low*((1-u)/2))+float32(high*((1+u)/2)), low), high)
}

// suitPlanner chooses how to search. It looks as far ahead as it may for something distant. A value that guides each step is better
// served by a few of the task's own timescales: a longer plan is harder to find, and its far end is mostly the model's error.
func (p *policy) suitPlanner(s *situation) {
	horizon, steps := p.Horizon, func(n float64) int { return int(min(n, 1e4)) }
	if !s.distant() {
		horizon = min(horizon, max(steps(3*s.timescale), min(steps(1.2/s.errorShare), 64), 24))
		if s.canFail {
			horizon = min(horizon, max(steps(0.5/s.errorShare), 40))
		}
	}
	p.planner.Refine, p.planner.Restful = p.Refinement && !s.distant(), s.errorShare < 0.02
	if now := p.planner.Horizon; now != horizon && (p.unsettled || 5*max(now-horizon, horizon-now) > now) {
		p.planner.Resize(horizon)
	}
}

// followUnits keeps the planner's gains right when the model rescales the state.
func (p *policy) followUnits() {
	centre, scale := p.model.Units()
	for i := range centre {
		if centre[i] != p.centre[i] || scale[i] != p.scale[i] {
			p.planner.Rescale(i, p.scale[i]/scale[i], (p.centre[i]-centre[i])/scale[i])
			p.centre[i], p.scale[i] = centre[i], scale[i]
		}
	}
}

// Imagine returns the future of the plan behind the latest action.
func (p *policy) Imagine() (plan agents.Imagination) {
	if p.unsettled {
		return plan
	}
	p.planner.Replay(p.planner.Horizon, func(t int) {
		obs := make([]float32, len(p.centre))
		for i, z := range p.rollout.state {
			obs[i] = p.centre[i] + float32(p.scale[i]*p.rollout.machine.At(z)[0])
		}
		plan.Future, plan.Ahead = append(plan.Future, obs), append(plan.Ahead, t+1)
	})
	return plan
}

func (p *policy) Observe(t agents.Transition) error {
	p.step++
	if p.planner.Shift(); t.End != gym.Running {
		p.restart()
	}
	return nil
}
