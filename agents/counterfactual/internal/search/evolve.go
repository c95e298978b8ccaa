package search

import "github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"

// lineage is the parent of a (1+λ) evolution strategy.
type lineage struct {
	plan []float32
	// drift sums the improvements of the last generation that were not taken, which often add to the one that was.
	drift        []float32
	value        float32
	span         int
	path         []float32
	age          int
	drifted, won bool
}

// evolve runs one generation, and returns its work. A lineage of age 0 starts afresh.
func (p *Planner) evolve(l *lineage) (work int) {
	afresh := l.age == 0
	if afresh && l == &p.rival {
		copy(l.plan, p.best.plan)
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
	l.path = l.path[:0]
	horizon := p.Horizon
	if l == &p.rival && p.best.won { // it has to be faster
		horizon = min(p.best.span+4+p.best.span/8, horizon)
	}
	outcome := p.play(horizon, func(int) {
		for i := range p.ports.State {
			l.path = append(l.path, p.ports.State[i][0])
		}
	})
	p.choose(l, &outcome.Values)
	l.span, l.won, l.path = outcome.Span, outcome.Won, l.path[:outcome.Span*p.States]
	return outcome.Work + 80*len(l.plan)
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
			l.drift[i] += float32((column[lane] - column[0]) / 2)
		}
	}
}
