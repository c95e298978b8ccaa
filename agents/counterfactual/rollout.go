package counterfactual

import (
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/search"
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/world"
)

// rollout is the policy, the model and the objective as one program, which takes 64 plans one step into their futures.
type rollout struct {
	machine lanes.Machine
	step    lanes.Program
	// The scaled state, and the inputs of the action.
	state, action []lanes.Register
	objective
	situation

	revision int // of the model that this was compiled from
	start    []float32
	outcome  search.Outcome
}

func (p *policy) compile() {
	r, shape := &p.rollout, p.planner.Shape
	r.revision = p.model.Revision
	r.machine.Reset()
	r.step.Clear(&r.machine)
	planned, gains, controls := r.machine.Several(shape.Stride()), r.machine.Several(shape.Size()-shape.Gains()), r.machine.Several(shape.Controls)
	r.state, r.action = r.machine.Several(shape.States), controls
	// This is the control law that package search describes.
	for c, u := range controls {
		row := gains[c*(shape.States+1):]
		products := []lanes.Product{lanes.Times(1, row[shape.States])}
		for _, i := range p.model.Controlled {
			products = append(products, lanes.Mul(1, row[i], r.state[i]))
		}
		r.step.Assign(u, 0, products...)
		r.step.Store(u, -1, 1, 0, lanes.Times(1, planned[c]), lanes.Mul(1, planned[shape.Controls], u))
	}
	if shape.Discrete {
		r.action = compileMix(&r.step, controls)
	}
	step := p.model.Compile(&r.step, r.state, r.action)
	r.situation = p.assess()
	p.suitPlanner(&r.situation)
	p.compileObjective(step, &r.situation)
	p.compileCuriosity(p.bonus(&r.situation))
	for i, next := range step.Next {
		r.step.Assign(r.state[i], 0, lanes.Times(1, next))
	}
	m := &r.machine
	p.planner.Connect(p, search.Ports{Planned: m.Columns(planned), Gains: m.Columns(gains), Controls: m.Columns(controls), State: m.Columns(r.state)}, p.model.Controlled)
}

// compileMix turns controls into the shares of discrete actions, and their mean position. A mix changes smoothly with the plan,
// where a choice would jump. Each control takes a part of what those before it left, and all at zero give an even mix.
func compileMix(p *lanes.Program, controls []lanes.Register) (inputs []lanes.Register) {
	choices, rest := len(controls)+1, lanes.One
	for k, u := range controls {
		even := 1 / float32(choices-k)
		part := p.Clamp(0, 1, even, lanes.Times(0.5, u), lanes.Mul(0.5-even, u, u))
		inputs = append(inputs, p.Assign(part, 0, lanes.Mul(1, part, rest)))
		rest = p.Sum(0, lanes.Times(1, rest), lanes.Times(-1, part))
	}
	inputs = append(inputs, rest)
	var position []lanes.Product
	for k, share := range inputs {
		position = append(position, lanes.Times(world.Position(k, choices), share))
	}
	return append(inputs, p.Sum(0, position...))
}

// Simulate values each plan of a population, from the present state.
func (p *policy) Simulate(horizon int, before, after func(t int)) *search.Outcome {
	r, o := &p.rollout, &p.rollout.outcome
	lanes.Fill(r.machine.Columns(r.state), r.start)
	r.begin(&r.machine)
	o.Span, o.Won, o.Work = horizon, false, 0
	for t := 0; t < horizon; t++ {
		if before(t); p.goal != nil {
			p.aim(t)
		}
		r.step.Run()
		o.Work += r.step.Work() + 30 + p.score(t)
		after(t)
		// Once the parent has won, a plan that takes much longer is of no interest.
		if ended, won := r.ended(&r.machine); ended && t < o.Span {
			if o.Span, o.Won = t+1, won; won {
				horizon = min(horizon, t+4+t/8)
			}
		}
	}
	o.Values = *r.machine.At(r.value)
	return o
}

// Probe values one step from the state in each lane, as step first + lane of a plan.
func (p *policy) Probe(first int) (values *lanes.Column, work int) {
	r := &p.rollout
	if r.begin(&r.machine); p.goal != nil {
		p.aimEach(first)
	}
	r.step.Run()
	if p.cost != nil {
		work = p.chargeCost(first, true)
	}
	return r.machine.At(r.value), work + r.step.Work()
}

// firstAction returns the inputs of the best plan's first action.
func (p *policy) firstAction() (inputs []float32) {
	p.planner.Replay(1, func(int) {})
	for _, input := range p.rollout.action {
		inputs = append(inputs, p.rollout.machine.At(input)[0])
	}
	return inputs
}
