package world

import (
	"slices"

	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/spline"
	"github.com/ctlbench/ctlbench/exact"
)

const (
	// Products and hinges are trusted this share of a value's range beyond what was seen.
	reach = 0.25
	// A reward may exceed the best so far by this share of their range.
	optimism = 0.3
)

// farthest bounds a scaled value, so that an imagined future stays finite.
const farthest = 1000

// Step compiles one imagined step. Each method appends instructions, and returns the register of their result.
type Step struct {
	// Next holds the scaled state after the step.
	Next []lanes.Register

	model    *Model
	compiler spline.Compiler
}

// Compile appends the step from a scaled state, under the inputs of an action, to a program.
func (m *Model) Compile(p *lanes.Program, state, action []lanes.Register) *Step {
	f, space := &m.frame, &m.spec.Observation
	s := &Step{Next: p.Several(m.size), model: m}
	mid := slices.Clone(state)
	for i := range state {
		sine, found := f.sineOf(i)
		isMid := func(input int) bool { return input == m.midInput(i) || input == m.midInput(sine) }
		if found && slices.ContainsFunc(m.functions, func(f spline.Function) bool { return f.Reads(isMid) }) {
			mid[i], mid[sine] = p.New(), p.New()
			rotate(p, mid[i], mid[sine], state[i], state[sine], p.Clamp(-4, 4, 0, lanes.Times(f.pace[i]/2, state[int(f.driver[i])])))
		}
	}
	s.compiler = spline.Compiler{Program: p, Inputs: slices.Concat(state, action, mid, s.Next), Bounds: func(input int) (low, high float32, bounded bool) {
		i, isState := m.valueOf(input)
		if !isState || f.partner[i] != 0 {
			return 0, 0, false
		}
		low, high = float32(f.scaled(i, f.low[i])), float32(f.scaled(i, f.high[i]))
		beyond := float32(reach * (high - low))
		return low - beyond, high + beyond, true
	}}
	for i, change := range m.functions[:m.size] {
		if sine, found := f.sineOf(i); found {
			angle := s.compiler.Store(p.New(), -4, 4, change)
			rotate(p, s.Next[i], s.Next[sine], state[i], state[sine], angle)
		} else if f.partner[i] == 0 {
			low, high := max(f.scaled(i, space.Low[i]), -farthest), min(f.scaled(i, space.High[i]), farthest)
			s.compiler.Store(s.Next[i], float32(low), float32(high), change, lanes.Times(1, state[i]))
		}
	}
	return s
}

// rotate turns the direction (c, s) by an angle, through the series of its half, and brings it back towards unit length.
func rotate(p *lanes.Program, nextC, nextS, c, s, angle lanes.Register) {
	square := p.Sum(0, lanes.Mul(0.25, angle, angle))
	halfCos := p.Sum(1, lanes.Times(-0.4990, square), lanes.Mul(0.0385, square, square))
	halfSinc := p.Sum(0.5, lanes.Times(-0.0832, square), lanes.Mul(0.0039, square, square))
	halfSin := p.Sum(0, lanes.Mul(1, angle, halfSinc))
	shrink := p.Clamp(0.5, 1.5, 1.5, lanes.Mul(-0.5, c, c), lanes.Mul(-0.5, s, s))
	c, s = p.Sum(0, lanes.Mul(1, c, shrink)), p.Sum(0, lanes.Mul(1, s, shrink))
	cos, sin := p.Sum(0, lanes.Mul(1, halfCos, halfCos), lanes.Mul(-1, halfSin, halfSin)), p.Sum(0, lanes.Mul(2, halfSin, halfCos))
	p.Store(nextC, -1, 1, 0, lanes.Mul(1, c, cos), lanes.Mul(-1, s, sin))
	p.Store(nextS, -1, 1, 0, lanes.Mul(1, s, cos), lanes.Mul(1, c, sin))
	p.Release(square, halfCos, halfSinc, halfSin, shrink, c, s, cos, sin, angle)
}

// Reward predicts the step's reward, given that it does not terminate.
func (s *Step) Reward(r Rewards) lanes.Register {
	m, p := s.model, s.compiler.Program
	if !r.logarithmic {
		beyond := float32(optimism * (r.High - r.Low))
		return s.compiler.Store(p.New(), r.Low-float32(10*beyond), r.High+beyond, m.functions[m.size].Expand(func(input int) int { return m.twin(input, true) }))
	}
	// Measured from the best reward so far, (1 + y/16)^16 is close to exp(y) where that matters. A little of y itself leads there from afar.
	top := float32(exact.Log(float64(r.High)))
	y := s.compiler.Store(p.New(), -1000, 0.5, m.functions[m.size+1], lanes.Times(-top, lanes.One))
	power := p.Clamp(0.1, lanes.Huge, 1, lanes.Times(1.0/16, y))
	for range 3 {
		p.Assign(power, 0, lanes.Mul(1, power, power))
	}
	return p.Assign(power, 0, lanes.Mul(r.High, power, power), lanes.Times(0.01*r.High, y))
}

// Margin predicts how near the step comes to one kind of termination. It is 0 at the border, and -1 for a typical state.
// It also returns the blur of the border: how far from it the examples leave the outcome in doubt.
func (s *Step) Margin(kind int) (_ lanes.Register, blur float32) {
	k := s.model.marginOf(float32(endedUnpaid + kind))
	depth := max(s.model.deviations[k], 1)
	var margin spline.Function
	for _, t := range s.model.functions[k] {
		if t.Coefficient /= depth; t.Coefficient*t.Coefficient > 1e-4 {
			margin = append(margin, t)
		}
	}
	// A border that was met on one side holds on the other too, although no step has been there.
	c := s.compiler.With(func(input int) (low, high float32, bounded bool) {
		i, _ := s.model.valueOf(input)
		return -1.5, 1.5, s.model.frame.partner[i] == 0
	})
	return c.Store(c.Program.New(), -100, 100, margin), min(max(1/depth, 0.05), 0.4)
}
