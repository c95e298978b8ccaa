package oracle

import (
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents/cost"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

// forward is a beam search over whole plans, or forward dynamic programming on the states that it reaches. The first pass
// keeps states of every kind, and so finds a plan that pays now to gain later, such as backing up a hill. Each further pass
// searches a corridor around the best plan so far, as discrete differential dynamic programming does.
type forward struct {
	forwardConfig
	actions            gym.Space
	obsSize, stateSize int
	task               gym.Dynamics
	cost               *cost.Function // nil for the task's reward
	random             *exact.Rand

	// guide is the best plan of the earlier passes. While it lasts, its state is the first that is kept.
	guide       plan
	kept, tried layer
	// history holds, for each step, how its kept states were reached.
	history   []links
	stepCosts []float32
	sieve     sieve
	// cheapestStep is the lowest cost that any step has had, or 0.
	cheapestStep float64
}

// plan is a sequence of actions, and what it leads to.
type plan struct {
	actions    []float32
	steps      int
	cost       float64
	terminates bool
}

// layer is the states of one step, a row each.
type layer struct {
	states []float64
	obs    []float32
	costs  []float64 // of the whole plan so far
	links
}

// links give each state's parent among the kept states of the step before, and the action that led from it.
type links struct {
	parents []int32
	actions []float32
}

// leastGain is the share of its cost that a pass must take off the plan for another pass to follow. A cost gets every
// pass, since its plan sets the scale of a goal's scores, and a pass without gain is often followed by one with much.
const leastGain = 0.01

// plan returns the best plan that it finds of at most so many steps, the first of which has t = step.
func (b *forward) plan(state []float64, step, steps int) plan {
	b.random, b.stateSize, b.guide = exact.NewRand(uint64(step)), len(state), plan{}
	b.cheapestStep = 0
	for range b.Passes {
		last := b.guide
		if b.guide = b.pass(state, step, steps); b.cost == nil && b.guide.steps == last.steps && last.cost-b.guide.cost <= leastGain*math.Abs(last.cost) {
			break
		}
	}
	return b.guide
}

func (b *forward) pass(state []float64, step, steps int) plan {
	b.kept, b.history = layer{states: slices.Clone(state), costs: []float64{0}}, b.history[:0]
	b.sieve.reset()
	best := b.guide
	for {
		running, ending := b.expand(step + len(b.history))
		if ending >= 0 {
			best = b.better(best, ending, true)
		}
		left := steps - len(b.history) - 1
		switch {
		case running < 0:
			return best
		case left == 0:
			return b.better(best, running, false)
		case b.cost == nil && best.terminates && b.tried.costs[running]+float64(b.cheapestStep*float64(left)) >= best.cost:
			return best // no plan could catch up with the one that has terminated
		}
		b.prune()
	}
}

// better returns the plan that ends in a tried state, unless the other is as good. Under a cost, to last longer comes first.
// Under a reward it breaks a tie: a pole that falls on the last step earns as much as one that stands, but is no success.
func (b *forward) better(other plan, row int, terminates bool) plan {
	p := plan{steps: len(b.history) + 1, cost: b.tried.costs[row], terminates: terminates}
	wins := p.cost < other.cost
	if b.cost != nil && p.steps != other.steps {
		wins = p.steps > other.steps
	} else if (b.cost != nil || p.cost == other.cost) && p.terminates != other.terminates {
		wins = other.terminates
	}
	if !wins && other.steps > 0 {
		return other
	}
	size := b.actions.Size()
	p.actions = make([]float32, p.steps*size)
	for step, layer := p.steps-1, b.tried.links; step >= 0; step-- {
		copy(p.actions[step*size:], layer.actions[row*size:][:size])
		if step > 0 {
			row, layer = int(layer.parents[row]), b.history[step-1]
		}
	}
	return p
}

// expand tries actions in the kept states, and gives the sieve the states that go on. It returns the rows of
// the cheapest state that goes on and of the cheapest that terminates, or -1.
func (b *forward) expand(step int) (running, ending int) {
	b.propose()
	t, size, rows := &b.tried, b.actions.Size(), len(b.tried.parents)
	t.states, t.obs, t.costs, b.stepCosts = resize(t.states, rows*b.stateSize), resize(t.obs, rows*b.obsSize), resize(t.costs, rows), resize(b.stepCosts, rows)
	running, ending, b.sieve.candidates = -1, -1, b.sieve.candidates[:0]
	for row, parent := range t.parents {
		state, obs, action := t.states[row*b.stateSize:][:b.stateSize], t.obs[row*b.obsSize:][:b.obsSize], t.actions[row*size:][:size]
		copy(state, b.kept.states[int(parent)*b.stateSize:])
		reward, terminated := b.task.Advance(state, obs, action)
		if math.IsNaN(reward) {
			continue
		}
		paid := -reward
		if b.cost != nil {
			b.cost.Evaluate(b.stepCosts[:1], obs, action, step)
			paid = float64(b.stepCosts[0])
		}
		t.costs[row], b.cheapestStep = b.kept.costs[parent]+paid, min(b.cheapestStep, paid)
		cheapest := &ending
		if !terminated {
			cheapest, b.sieve.candidates = &running, append(b.sieve.candidates, candidate{cost: t.costs[row], row: int32(row)})
		}
		if *cheapest < 0 || t.costs[row] < t.costs[*cheapest] {
			*cheapest = row
		}
	}
	return running, ending
}

// propose lists the actions to try in each kept state, after the guide's own.
func (b *forward) propose() {
	t, size, step := &b.tried, b.actions.Size(), len(b.history)
	t.parents, t.actions = t.parents[:0], t.actions[:0]
	var guided []float32
	if step < b.guide.steps {
		guided = b.guide.actions[step*size:][:size]
		t.parents, t.actions = append(t.parents, 0), append(t.actions, guided...)
	}
	branches := max(b.Branches, b.Width/len(b.kept.costs)) // few states, as at the start, get more each
	if b.actions.Kind == gym.DiscreteKind {
		branches = min(branches, b.actions.N)
	}
	for parent := range b.kept.costs {
		for branch := range branches {
			t.parents = append(t.parents, int32(parent))
			if branches == b.actions.N {
				t.actions = append(t.actions, float32(branch))
			} else if b.actions.Kind == gym.DiscreteKind {
				t.actions = append(t.actions, float32(b.random.IntN(b.actions.N)))
			}
			for axis, low := range b.actions.Low {
				first := (low + b.actions.High[axis]) / 2
				last := first
				if guided != nil {
					first = guided[axis]
				}
				if step > 0 {
					last = b.kept.actions[parent*size+axis]
				}
				t.actions = append(t.actions, b.draw(branch, axis, first, last))
			}
		}
	}
}

// draw returns one number of a continuous action: a bound, or a value near one of two others.
// How near spans several octaves, since holding still needs fine steps.
func (b *forward) draw(branch, axis int, first, last float32) float32 {
	const kinds, octaves = 4, 6
	low, high := b.actions.Low[axis], b.actions.High[axis]
	if axis > 0 {
		branch = b.random.IntN(kinds)
	}
	near := last
	switch branch % kinds {
	case 0:
		near = first
	case 1:
		return low
	case 2:
		return high
	}
	reach := (float64(high) - float64(low)) / float64(int(2)<<b.random.IntN(octaves))
	return min(max(near+float32(b.random.Uniform(-reach, reach)), low), high)
}

func (b *forward) prune() {
	t, size := &b.tried, b.actions.Size()
	guided := len(b.history) < b.guide.steps && b.sieve.candidates[0].row == 0
	rows := b.sieve.choose(t.obs, b.obsSize, b.Width, guided, b.random)
	b.kept.states, b.kept.costs = b.kept.states[:0], b.kept.costs[:0]
	b.kept.links = links{make([]int32, 0, len(rows)), make([]float32, 0, len(rows)*size)}
	for _, row := range rows {
		b.kept.states, b.kept.costs = append(b.kept.states, t.states[row*b.stateSize:][:b.stateSize]...), append(b.kept.costs, t.costs[row])
		b.kept.parents, b.kept.actions = append(b.kept.parents, t.parents[row]), append(b.kept.actions, t.actions[row*size:][:size]...)
	}
	b.history = append(b.history, b.kept.links)
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
