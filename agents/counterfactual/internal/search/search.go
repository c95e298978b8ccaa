// Package search improves a plan by a (1+λ) evolution strategy that goes on from step to step.
//
// A plan gives each control as u(t) = clamp(feedForward(t) + gate(t) * (gains · state + bias)), from -1 to 1.
// The feed-forward part finds swings and run-ups. The feedback holds a balance for the whole horizon,
// which no sequence of actions drawn at random does, and it carries over to the next episode.
package search

import (
	"slices"

	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"
	"github.com/ctlbench/ctlbench/exact"
)

// Shape is the layout of a plan: for each step its controls and then its gate, then for each control its gains and then its bias.
type Shape struct {
	Horizon, Controls, States int
	// Discrete says that the controls choose an action: the first one at 1 picks its own, and all at -1 pick the last.
	Discrete bool
	// Feedback says whether the gate may open.
	Feedback bool
}

// Stride returns the number of values for each step.
func (s Shape) Stride() int { return s.Controls + 1 }

// Gains returns where the gains start.
func (s Shape) Gains() int { return s.Horizon * s.Stride() }

// Size returns the number of values in a plan.
func (s Shape) Size() int { return s.Gains() + s.Controls*(s.States+1) }

// Outcome is what became of a population of plans.
type Outcome struct {
	Values lanes.Column
	// Span is the number of steps that matter to the plan in lane 0, and Path holds its states, one after another.
	Span int
	Path []float32
	// Work is the time that this took, as lanes.Program counts it.
	Work int
}

// Planner holds the best plan, and a rival that searches elsewhere.
type Planner struct {
	Shape
	Best []float32
	// Read lists the states that new gains may read.
	Read []int

	best, rival lineage
	generation  int
	population  []lanes.Column
	random      *exact.Rand
	child       []float32
}

type lineage struct {
	plan []float32
	// drift sums the improvements of the last generation that were not taken, which often add to the one that was.
	drift   []float32
	value   float32
	span    int
	path    []float32
	age     int
	drifted bool
}

// New returns a planner whose plan is to do nothing.
func New(shape Shape, random *exact.Rand) *Planner {
	p := &Planner{Shape: shape, population: make([]lanes.Column, shape.Size()), random: random, child: make([]float32, shape.Size())}
	for _, l := range []*lineage{&p.best, &p.rival} {
		*l = lineage{plan: make([]float32, shape.Size()), drift: make([]float32, shape.Size()), path: make([]float32, shape.States)}
	}
	p.Best = p.best.plan
	p.Restart()
	return p
}

// Restart forgets all but the best gains, and plans to follow them.
func (p *Planner) Restart() {
	clear(p.Best[:p.Gains()])
	p.release(p.Best, 0)
	copy(p.rival.plan, p.Best)
	for _, l := range []*lineage{&p.best, &p.rival} {
		l.span, l.age, l.drifted, l.path = p.Horizon, 0, false, append(l.path[:0], make([]float32, p.States)...)
	}
	p.generation = 0
}

// Shift moves the plans on by one step.
func (p *Planner) Shift() {
	for _, l := range []*lineage{&p.best, &p.rival} {
		copy(l.plan, l.plan[p.Stride():p.Gains()])
		l.drifted = false
	}
}

// Rescale keeps the plans as they are when each state becomes factor * state + shift.
func (p *Planner) Rescale(state int, factor, shift float32) {
	for _, plan := range [][]float32{p.Best, p.rival.plan} {
		for gains := range slices.Chunk(plan[p.Gains():], p.States+1) {
			gains[state] = min(max(gains[state]/factor, -maxGain), maxGain)
			gains[p.States] -= float32(gains[state] * shift)
		}
	}
}

// Improve runs generations until the work is done. imagine values a population whose lane 0 is the parent of the others.
func (p *Planner) Improve(work int, imagine func(population []lanes.Column) *Outcome) {
	work -= p.evolve(&p.best, imagine)
	for work > 0 {
		if p.generation++; p.generation%rivalEvery != 0 {
			work -= p.evolve(&p.best, imagine)
			continue
		}
		work -= p.evolve(&p.rival, imagine)
		if p.rival.value > p.best.value {
			p.best, p.rival = p.rival, p.best
			p.Best, p.rival.age = p.best.plan, 0
		} else if p.rival.age >= rivalAge {
			p.rival.age = 0
		}
	}
}

var (
	rivalEvery = int(Knob("rivalEvery", 4))
	rivalAge   = int(Knob("rivalAge", 10))
)

// evolve runs one generation, and returns its work. A lineage of age 0 starts afresh.
func (p *Planner) evolve(l *lineage, imagine func([]lanes.Column) *Outcome) (work int) {
	afresh := l.age == 0
	if afresh && l == &p.rival {
		copy(l.plan, p.Best)
		p.fresh(l.plan, l)
		l.span = p.Horizon
	}
	l.age++
	lanes.Fill(p.population, l.plan)
	copy(p.child, l.plan)
	for lane := 1; lane < lanes.Width; lane++ {
		from, to := 0, len(p.child)
		switch {
		case afresh:
			p.fresh(p.child, l)
		case l.drifted && lane <= 3:
			for i, d := range l.drift {
				p.child[i] += float32(d * float32(lane*lane) / 4)
			}
			p.confine(p.child)
		default:
			from, to = p.mutate(p.child, l)
		}
		for i := from; i < to; i++ {
			p.population[i][lane], p.child[i] = p.child[i], l.plan[i]
		}
	}
	outcome := imagine(p.population)
	p.choose(l, &outcome.Values)
	l.span, l.path = outcome.Span, append(l.path[:0], outcome.Path...)
	return outcome.Work + 24*len(l.plan)
}

// choose makes the best lane the parent.
func (p *Planner) choose(l *lineage, values *lanes.Column) {
	var leaders [4]int // lane 0 stands for none
	for lane, value := range values {
		for rank := range leaders {
			if value > values[leaders[rank]] {
				copy(leaders[rank+1:], leaders[rank:])
				leaders[rank] = lane
				break
			}
		}
	}
	l.value, l.drifted = values[leaders[0]], leaders[0] != 0
	if !l.drifted {
		return
	}
	for i := range l.plan {
		column := &p.population[i]
		l.plan[i], l.drift[i] = column[leaders[0]], 0
		for _, lane := range leaders {
			l.drift[i] += (column[lane] - column[0]) / 2
		}
	}
}
