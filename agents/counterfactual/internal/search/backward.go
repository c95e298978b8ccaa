package search

import (
	"math"

	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"
	"github.com/ctlbench/ctlbench/agents/internal/riccati"
)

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
				r.QQ[j*(w+1)] += float64(0.3*steepest) + float64(0.1*damping)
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
