package search

import (
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"
	"github.com/ctlbench/ctlbench/agents/internal/riccati"
)

// track is a plan under iLQR.
type track struct {
	// plan has no feedback: it holds the controls as they were last imagined, and path the states before them.
	plan, path []float32
	// For each step, change is what the backward pass proposes, and gains is a feedback that holds the plan to its path.
	change, gains  []float32
	value, damping float32
	span, age      int // an age of 0 is no plan
	improving      bool
}

func newTrack(s Shape) track {
	return track{
		plan: make([]float32, s.Size()), path: make([]float32, s.Horizon*s.States),
		change: make([]float32, s.Horizon*s.Controls), gains: make([]float32, s.Horizon*s.Controls*(s.States+1)),
	}
}

func (k *track) shift(s Shape) {
	for _, steps := range [][]float32{k.plan[:s.Gains()], k.change, k.gains} {
		copy(steps, steps[len(steps)/s.Horizon:])
	}
}

// refiner is the memory that iLQR needs.
type refiner struct {
	// states and controls record every lane of a simulation.
	states, controls []lanes.Column
	// For each block of 64 steps and each input, slopes holds the derivatives of the next state, then the first and second of the value.
	slopes []lanes.Column
	pass   riccati.Pass
}

// stepSizes is the line search, for a plan's first eighth, its first half, and the rest. Lane 0 changes nothing.
// Half the lanes leave the far future as it is, since the linear model holds least there.
var stepSizes = func() (sizes [3]lanes.Column) {
	size := float32(2)
	for lane := 1; lane < lanes.Width; lane++ {
		for part := range min(lane%4+1, 3) {
			sizes[part][lane] = size
		}
		size *= 0.9
	}
	return sizes
}()

// adopt starts a track from a plan, and returns its work.
func (p *Planner) adopt(k *track, plan []float32) (work int) {
	lanes.Fill(p.population, plan)
	copy(p.ports.Gains, p.population[p.Gains():])
	clear(k.plan)
	k.age, k.damping, k.improving = 1, 0.1, true
	_, work = p.forward(k, func(t int) { copy(p.ports.Planned, p.population[t*p.Stride():]) })
	return work + p.backward(k)
}

// refine is one iteration: a line search from the present state, then a new proposal. It returns its work.
func (p *Planner) refine(k *track) (work int) {
	lanes.Fill(p.ports.Planned[p.Controls:], []float32{1})
	lane, work := p.forward(k, func(t int) {
		lanes.Fill(p.ports.Gains, k.gains[t*len(p.ports.Gains):][:len(p.ports.Gains)])
		sizes := &stepSizes[min(8*t/k.span, 1)+min(2*t/k.span, 1)]
		for c := range p.Controls {
			planned, u, change := &p.ports.Planned[c], k.plan[t*p.Stride()+c], k.change[t*p.Controls+c]
			for lane, size := range sizes {
				planned[lane] = u + float32(size*change)
			}
		}
	})
	if k.age++; stepSizes[0][lane] > 0.5 {
		k.damping = max(k.damping/3, 1e-3)
	} else if stepSizes[0][lane] < 0.1 {
		k.damping = min(k.damping*3, 1)
	}
	return work + 30*p.Controls*k.span + p.backward(k)
}

// forward simulates, and makes the best lane the track's plan.
func (p *Planner) forward(k *track, load func(t int)) (best, work int) {
	p.states, p.controls = p.states[:0], p.controls[:0]
	outcome := p.simulator.Simulate(p.Horizon, func(t int) {
		load(t)
		p.states = append(p.states, p.ports.State...)
	}, func(int) { p.controls = append(p.controls, p.ports.Controls...) })
	for lane, value := range &outcome.Values {
		if value > outcome.Values[best] {
			best = lane
		}
	}
	for i := range p.states {
		k.path[i] = p.states[i][best]
	}
	for i := range p.controls {
		k.plan[i/p.Controls*p.Stride()+i%p.Controls] = p.controls[i][best]
	}
	k.value, k.span = outcome.Values[best], outcome.Span
	k.improving = k.value-outcome.Values[0] > 1e-3*max(k.value, -k.value)
	return best, outcome.Work + 10*(len(p.states)+len(p.controls))
}
