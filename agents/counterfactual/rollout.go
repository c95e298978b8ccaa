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
	// The planner's values for the present step and its gains; the scaled state; the inputs of the action.
	planned, gains, state, action []lanes.Register
	objective

	revision int // of the model that this was compiled from
	start    []float32
	outcome  search.Outcome
	alone    []lanes.Column // the best plan in every lane
}

func (p *policy) compile() {
	r, shape := &p.rollout, p.planner.Shape
	r.revision = p.model.Revision
	r.machine.Reset()
	r.step.Clear(&r.machine)
	r.planned, r.gains, r.state = r.machine.Several(shape.Stride()), r.machine.Several(shape.Size()-shape.Gains()), r.machine.Several(shape.States)
	if r.start == nil {
		r.start, r.alone = make([]float32, shape.States), make([]lanes.Column, shape.Size())
	}
	r.action = r.compileControls(shape)
	if shape.Discrete {
		r.action = compileMix(&r.step, r.action)
	}
	step := p.model.Compile(&r.step, r.state, r.action)
	p.compileObjective(step)
	for i, next := range step.Next {
		r.step.Assign(r.state[i], 0, lanes.Times(1, next))
	}
}

// compileControls appends the control law that package search describes.
func (r *rollout) compileControls(shape search.Shape) (controls []lanes.Register) {
	for c := range shape.Controls {
		gains := r.gains[c*(shape.States+1):]
		products := []lanes.Product{lanes.Times(1, gains[shape.States])}
		for i, z := range r.state {
			products = append(products, lanes.Mul(1, gains[i], z))
		}
		u := r.step.Sum(0, products...)
		controls = append(controls, r.step.Store(u, -1, 1, 0, lanes.Times(1, r.planned[c]), lanes.Mul(1, r.planned[shape.Controls], u)))
	}
	return controls
}

// compileMix turns controls into the shares of discrete actions, and their mean position. A mix changes smoothly with the plan,
// where a choice would jump. Each control takes a part of what those before it left, and all at zero give an even mix.
func compileMix(p *lanes.Program, controls []lanes.Register) (inputs []lanes.Register) {
	choices, rest := len(controls)+1, lanes.One
	for k, u := range controls {
		even := 1 / float32(choices-k)
		part := p.Store(u, 0, 1, even, lanes.Times(1-even, u))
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

// begin sets every lane to the present state.
func (p *policy) begin(population []lanes.Column) {
	r := &p.rollout
	for k, register := range r.gains {
		*r.machine.At(register) = population[p.planner.Gains()+k]
	}
	for i, z := range r.state {
		r.machine.Set(z, r.start[i])
	}
	r.objective.begin(&r.machine)
}

// advance imagines step t of a population.
func (p *policy) advance(population []lanes.Column, t int) {
	r := &p.rollout
	if p.goal != nil && t%2 == 0 {
		p.aim(t)
	}
	for k, register := range r.planned {
		*r.machine.At(register) = population[t*len(r.planned)+k]
	}
	r.step.Run()
}

// imagine values each plan of a population.
func (p *policy) imagine(population []lanes.Column) *search.Outcome {
	r, o := &p.rollout, &p.rollout.outcome
	p.begin(population)
	o.Span, o.Path, o.Work = p.planner.Horizon, o.Path[:0], 0
	for t, horizon := 0, o.Span; t < horizon; t++ {
		p.advance(population, t)
		o.Work += r.step.Work() + p.score(t)
		if t >= o.Span {
			continue
		}
		for _, z := range r.state {
			o.Path = append(o.Path, r.machine.At(z)[0])
		}
		// Once the parent has won, a plan that takes much longer is of no interest.
		if ended, won := r.ended(&r.machine); ended {
			if o.Span = t + 1; won {
				horizon = min(horizon, t+4+t/8)
			}
		}
	}
	o.Values = *r.machine.At(r.value)
	return o
}

// firstAction returns the inputs of the best plan's first action.
func (p *policy) firstAction() (inputs []float32) {
	r := &p.rollout
	lanes.Fill(r.alone, p.planner.Best)
	p.begin(r.alone)
	p.advance(r.alone, 0)
	for _, input := range r.action {
		inputs = append(inputs, r.machine.At(input)[0])
	}
	return inputs
}
