package search

import (
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/exact"
)

const maxGain = 100

// mutate changes a plan in one of several ways, and returns the range of values that it touched.
func (p *Planner) mutate(plan []float32, l *lineage) (from, to int) {
	// The near future is what gets played, so it gets most changes.
	u := p.random.Float64()
	start := int(u * u * float64(l.span))
	end := min(start+int(p.logUniform(1, float64(1+l.span/2))), p.Horizon)
	from, to = start*p.Stride(), end*p.Stride()
	kind := p.random.IntN(16)
	if !p.Feedback {
		kind %= 11
	}
	switch {
	case kind < 3:
		p.hold(plan[from:to])
	case kind < 6:
		p.bump(plan[from:to], p.logUniform(0.01, 1.5))
	case kind < 7: // there and back, which shifts the state without leaving it in motion
		p.doublet(plan[from:min(2*to-from, p.Gains())], to-from)
		to = min(2*to-from, p.Gains())
	case kind < 9:
		p.warp(plan[from:p.Gains()], int(p.logUniform(1, 8)))
		to = p.Gains()
	case kind < 10:
		p.relax(plan[from:to])
	case kind < 11:
		p.scatter(plan[from:p.Gains()])
		to = p.Gains()
	case kind < 12:
		p.release(plan, start)
		to = p.Gains()
	case kind < 13:
		p.release(plan, start)
		p.retune(plan, l)
		to = len(plan)
	default:
		p.retune(plan, l)
		from, to = p.Gains(), len(plan)
	}
	return from, to
}

// fresh replaces a plan with one that owes it nothing but its gains.
func (p *Planner) fresh(plan []float32, l *lineage) {
	p.scatter(plan[:p.Gains()])
	switch kind := p.random.IntN(4); {
	case !p.Feedback:
	case kind == 0:
		p.release(plan, p.random.IntN(p.Horizon/2+1))
	case kind == 1:
		p.release(plan, 0)
		clear(plan[p.Gains():])
		p.retune(plan, l)
		p.retune(plan, l)
	}
}

func (p *Planner) logUniform(low, high float64) float64 {
	// The bits of a float are close to its logarithm.
	a, b := math.Float64bits(low), math.Float64bits(high)
	return math.Float64frombits(a + uint64(p.random.Float64()*float64(b-a)))
}

// hold sets the steps to one action, without feedback.
func (p *Planner) hold(steps []float32) {
	if choice := p.random.IntN(p.Controls + 1); p.Discrete {
		for c := range p.Controls {
			if steps[c] = -1; c == choice || c > choice && p.random.IntN(2) == 0 {
				steps[c] = 1
			}
		}
	} else {
		for c := range p.Controls {
			steps[c] = clamp(float32(p.random.Uniform(-2, 2)), 1)
		}
	}
	steps[p.Controls] = 0
	for i := p.Stride(); i < len(steps); i++ {
		steps[i] = steps[i-p.Stride()]
	}
}

// scatter holds random actions in turn, for about equal times and at one strength.
func (p *Planner) scatter(steps []float32) {
	length, strength := p.logUniform(2, float64(p.Horizon/2+3)), float32(min(p.logUniform(0.2, 4), 1))
	for rest := steps; len(rest) > 0; {
		n := min(int(length*p.random.Uniform(0.5, 1.5))*p.Stride(), len(rest))
		p.hold(rest[:n])
		rest = rest[n:]
	}
	for i := range steps {
		steps[i] *= strength
	}
}

// bump adds a hat or a box to one control or to all.
func (p *Planner) bump(steps []float32, size float64) {
	count, only, hat := len(steps)/p.Stride(), p.random.IntN(2*p.Controls), p.random.IntN(2) == 0
	for c := range p.Controls {
		if only < p.Controls && c != only {
			continue
		}
		height := float32(size * p.random.Uniform(-1, 1))
		slope := 2 * height / float32(count)
		for t := range count {
			add := height
			if hat {
				add = float32(slope * float32(min(t+1, count-t)))
			}
			steps[t*p.Stride()+c] = clamp(steps[t*p.Stride()+c]+add, 1)
		}
	}
}

// doublet raises one control for the first values, and lowers it for the rest.
func (p *Planner) doublet(steps []float32, first int) {
	height := float32(p.logUniform(0.01, 1.5) * p.random.Uniform(-1, 1))
	for i := p.random.IntN(p.Controls); i < len(steps); i += p.Stride() {
		if i < first {
			steps[i] = clamp(steps[i]+height, 1)
		} else {
			steps[i] = clamp(steps[i]-height, 1)
		}
	}
}

// warp plays the steps earlier or later.
func (p *Planner) warp(steps []float32, by int) {
	shift := min(by*p.Stride(), len(steps)-p.Stride())
	if p.random.IntN(2) == 0 {
		copy(steps, steps[shift:])
		return
	}
	copy(steps[shift:], steps)
	for i := p.Stride(); i < shift; i++ {
		steps[i] = steps[i-p.Stride()]
	}
}

// relax moves the controls towards their mean or towards zero, or away from either.
func (p *Planner) relax(steps []float32) {
	share, count := float32(min(p.random.Uniform(-1, 2), 1)), float32(len(steps)/p.Stride())
	toMean := p.random.IntN(2) == 0
	for c := range p.Controls {
		var mean float32
		for i := c; i < len(steps) && toMean; i += p.Stride() {
			mean += steps[i] / count
		}
		for i := c; i < len(steps); i += p.Stride() {
			steps[i] = clamp(steps[i]+float32(share*(mean-steps[i])), 1)
		}
	}
}

// release leaves the plan to the feedback from a step on.
func (p *Planner) release(plan []float32, start int) {
	clear(plan[start*p.Stride() : p.Gains()])
	for i := start*p.Stride() + p.Controls; i < p.Gains() && p.Feedback; i += p.Stride() {
		plan[i] = 1
	}
}

// retune changes some gains. Mostly the bias follows, so that the control stays as it was at a state on the way, or at the origin.
func (p *Planner) retune(plan []float32, l *lineage) {
	size, share := p.logUniform(0.03, 3), p.random.Uniform(0, 1)
	pivot := l.path[p.random.IntN(len(l.path)/p.States)*p.States:]
	pivoted, only := p.random.IntN(3) > 0, p.random.IntN(2*p.Controls)
	for c := range p.Controls {
		if only < p.Controls && c != only {
			continue
		}
		gains := plan[p.Gains()+c*(p.States+1):][:p.States+1]
		sure := p.random.IntN(len(p.read) + 1)
		if sure == len(p.read) {
			gains[p.States] += float32(size * p.random.Uniform(-0.5, 0.5))
		}
		for k, i := range p.read {
			if k == sure || p.random.Float64() < share {
				change := clamp(gains[i]+step(gains[i], size, p.random), maxGain) - gains[i]
				if gains[i] += change; pivoted {
					gains[p.States] -= float32(change * pivot[i])
				}
			}
		}
	}
}

func step(gain float32, size float64, random *exact.Rand) float32 {
	return float32(size * (math.Abs(float64(gain)) + 0.5) * random.Uniform(-1, 1))
}

// confine brings a plan back within its bounds.
func (p *Planner) confine(plan []float32) {
	for step := range slices.Chunk(plan[:p.Gains()], p.Stride()) {
		for i, v := range step {
			step[i] = clamp(v, 1)
		}
		step[p.Controls] = max(step[p.Controls], 0)
	}
	for i, gain := range plan[p.Gains():] {
		plan[p.Gains()+i] = clamp(gain, maxGain)
	}
}

func clamp(v, bound float32) float32 {
	if v > bound {
		return bound
	} else if v < -bound {
		return -bound
	}
	return v
}
