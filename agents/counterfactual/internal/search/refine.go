package search

import (
	"math"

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
		k.damping = max(k.damping/3, kMinDamp)
	} else if stepSizes[0][lane] < 0.1 {
		k.damping = min(k.damping*3, kMaxDamp)
	}
	return work + 30*p.Controls*k.span + p.backward(k)
}

var kMinDamp, kMaxDamp, kTrust, kStateDamp = float32(Knob("minDamp", 1e-3)), float32(Knob("maxDamp", 1)), Knob("trust", 0.3), Knob("stateDamp", 0.1)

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

// linearize takes finite differences at every step of a track, with a step in each lane. It returns its work.
func (p *Planner) linearize(k *track) (work int) {
	const nudge = 1.0 / 64
	n, w := len(p.read), len(p.read)+p.Controls
	p.slopes = p.slopes[:0]
	// The columns of the last simulation have been read, so they can hold the points and the results.
	p.states = append(p.states[:0], make([]lanes.Column, p.States+p.Stride()+3*(n+1))...)
	states, planned, results := p.states[:p.States], p.states[p.States:][:p.Stride()], p.states[p.States+p.Stride():]
	for first := 0; first < k.span; first += lanes.Width {
		for lane := range lanes.Width {
			t := min(first+lane, k.span-1)
			for i := range states {
				states[i][lane] = k.path[t*p.States+i]
			}
			for c := range planned {
				planned[c][lane] = k.plan[t*p.Stride()+c]
			}
		}
		probe := func(result []lanes.Column, input *lanes.Column, by *lanes.Column) {
			copy(p.ports.State, states)
			copy(p.ports.Planned, planned)
			for lane, d := range by {
				input[lane] += d
			}
			values, probing := p.simulator.Probe(first)
			for j, i := range p.read {
				result[j] = p.ports.State[i]
			}
			result[n], work = *values, work+probing+60*n
		}
		var up, down lanes.Column
		at, above, below := results[:n+1], results[n+1:][:n+1], results[2*(n+1):]
		probe(at, &up, &down)
		for j := range w {
			var input *lanes.Column
			for lane := range up {
				up[lane], down[lane] = nudge, -nudge
			}
			if j < n {
				input = &p.ports.State[p.read[j]]
			} else {
				// A control at its limit is probed twice on the inside.
				input = &p.ports.Planned[j-n]
				for lane, u := range &planned[j-n] {
					if u > 1-nudge {
						up[lane] = -2 * nudge
					} else if u < nudge-1 {
						down[lane] = 2 * nudge
					}
				}
			}
			probe(above, input, &up)
			probe(below, input, &down)
			p.slopes = append(p.slopes, make([]lanes.Column, n+2)...)
			slopes := p.slopes[len(p.slopes)-n-2:]
			for lane, a := range &up {
				b := down[lane]
				over := 1 / (a - b)
				for i := range n {
					slopes[i][lane] = (above[i][lane] - below[i][lane]) * over
				}
				chordA, chordB := (above[n][lane]-at[n][lane])/a, (below[n][lane]-at[n][lane])/b
				slopes[n][lane], slopes[n+1][lane] = (float32(chordB*a)-float32(chordA*b))*over, 2*(chordA-chordB)*over
			}
		}
	}
	return work
}

// backward proposes a change of a track, and returns its work. Only the diagonal of a step's curvature is known. Its size
// stands in for it, and so does a part of the slope, which keeps the change short where the objective is flat or curves the wrong way.
func (p *Planner) backward(k *track) (work int) {
	n, m, w, r := len(p.read), p.Controls, len(p.read)+p.Controls, &p.pass
	if work = p.linearize(k); len(r.V) != n {
		*r = riccati.New(n, m)
	}
	slope := func(t, input, output int) float64 {
		return float64(p.slopes[(t/lanes.Width*w+input)*(n+2)+output][t%lanes.Width])
	}
	damping := 1e-12
	for t := range k.span {
		for j := range w {
			damping += (math.Abs(slope(t, j, n)) + math.Abs(slope(t, j, n+1))) * float64(k.damping) / float64(k.span*w)
		}
	}
	clear(r.V)
	clear(r.VV)
	clear(k.change)
	clear(k.gains)
	change, gains := make([]float64, m), make([]float64, m*n)
	for t := k.span - 1; t >= 0; t-- {
		steepest := 0.0
		for j := range w {
			for i := range n {
				r.F[j*n+i] = slope(t, j, i)
			}
			if s := math.Abs(slope(t, j, n)); s > steepest && j < n {
				steepest = s
			}
		}
		r.PullBack()
		for j := range w {
			r.Q[j] -= slope(t, j, n)
			r.QQ[j*(w+1)] += math.Abs(slope(t, j, n+1))
			if j < n {
				r.QQ[j*(w+1)] += float64(kTrust*steepest) + float64(kStateDamp*damping)
			} else {
				u := float64(k.plan[t*p.Stride()+j-n])
				r.QQ[j*(w+1)] += damping
				r.Low[j-n], r.High[j-n] = -1-u, 1-u
			}
		}
		if saving, ok := r.Minimize(change, gains); !ok || !(math.Abs(saving) < 1e15) {
			// Nothing before this step can be judged by what comes after it.
			clear(r.V)
			clear(r.VV)
			continue
		}
		for c := range m {
			k.change[t*m+c] = float32(change[c])
			row := k.gains[(t*m+c)*(p.States+1):]
			for j, i := range p.read {
				row[i] = clamp(float32(gains[c*n+j]), maxGain)
				row[p.States] -= float32(row[i] * k.path[t*p.States+i])
			}
		}
	}
	return work + k.span*(w*n*(n+w/2)/2+80)
}
