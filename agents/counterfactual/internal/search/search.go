// Package search improves a plan from step to step: an evolution strategy finds its kind, and iLQR makes it precise.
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

// Ports are the columns through which a Simulator takes a step's part of each plan, and shows what came of it.
type Ports struct {
	Planned, Gains, Controls, State []lanes.Column
}

// Simulator imagines the futures of 64 plans at once.
type Simulator interface {
	// Simulate starts every lane from the present state, and calls before and after around each step. It may stop once lane 0 has ended.
	Simulate(horizon int, before, after func(t int)) *Outcome
	// Probe takes one step from the state in each lane, as step first + lane of a plan, and returns what it earns.
	Probe(first int) (values *lanes.Column, work int)
}

// Outcome is what became of a population of plans.
type Outcome struct {
	Values lanes.Column
	// Span is the number of steps that matter to the plan in lane 0.
	Span int
	// Won says that it ended there, and well.
	Won bool
	// Work is the time that this took, as lanes.Program counts it.
	Work int
}

// Planner holds the best plan of each method, and for each a rival that searches elsewhere.
type Planner struct {
	Shape
	// Refine says whether iLQR runs.
	Refine bool
	// Restful says that the model is so accurate that a good plan stays good, and an unbeaten one needs little work.
	Restful bool

	simulator Simulator
	ports     Ports
	read      []int // the states that gains read

	best, rival         lineage
	refined, challenger track
	turn                int
	// calm counts the steps for which the refined plan has been the best.
	calm int

	population []lanes.Column
	random     *exact.Rand
	child      []float32
	refiner
}

// New returns a planner whose plan is to do nothing.
func New(shape Shape, random *exact.Rand) *Planner {
	p := &Planner{Shape: shape, population: make([]lanes.Column, shape.Size()), random: random, child: make([]float32, shape.Size())}
	for _, l := range []*lineage{&p.best, &p.rival} {
		*l = lineage{plan: make([]float32, shape.Size()), drift: make([]float32, shape.Size())}
	}
	p.refined, p.challenger = newTrack(shape), newTrack(shape)
	p.Restart()
	return p
}

// Connect names the simulator, and the states that its feedback reads.
func (p *Planner) Connect(simulator Simulator, ports Ports, read []int) {
	p.simulator, p.ports, p.read = simulator, ports, read
}

// BestGains returns the part of the best plan that outlasts an episode. It shares the plan's memory.
func (p *Planner) BestGains() []float32 { return p.best.plan[p.Gains():] }

// Restart forgets all but the best gains, and plans to follow them.
func (p *Planner) Restart() {
	p.release(p.best.plan, 0)
	copy(p.rival.plan, p.best.plan)
	for _, l := range []*lineage{&p.best, &p.rival} {
		l.span, l.age, l.drifted, l.path = p.Horizon, 0, false, append(l.path[:0], make([]float32, p.States)...)
	}
	p.refined.age, p.challenger.age, p.turn, p.calm = 0, 0, 0, 0
}

// Shift moves the plans on by one step.
func (p *Planner) Shift() {
	for _, l := range []*lineage{&p.best, &p.rival} {
		copy(l.plan, l.plan[p.Stride():p.Gains()])
		l.drifted = false
	}
	p.refined.shift(p.Shape)
	p.challenger.shift(p.Shape)
}

// Resize changes the horizon. A plan that grows repeats its last step.
func (p *Planner) Resize(horizon int) {
	resized := func(steps []float32) []float32 {
		size := len(steps) / p.Horizon
		return slices.Concat(steps[:min(horizon, p.Horizon)*size], slices.Repeat(steps[len(steps)-size:], max(horizon-p.Horizon, 0)))
	}
	for _, l := range []*lineage{&p.best, &p.rival} {
		l.plan = append(resized(l.plan[:p.Gains()]), l.plan[p.Gains():]...)
		l.drift, l.drifted, l.span = make([]float32, len(l.plan)), false, horizon
	}
	for _, k := range []*track{&p.refined, &p.challenger} {
		k.plan = append(resized(k.plan[:p.Gains()]), k.plan[p.Gains():]...)
		k.path, k.change, k.gains = resized(k.path), resized(k.change), resized(k.gains)
	}
	p.Horizon = horizon
	p.population, p.child = make([]lanes.Column, p.Size()), make([]float32, p.Size())
}

// Rescale keeps the plans as they are when a state becomes factor * state + shift.
func (p *Planner) Rescale(state int, factor, shift float32) {
	factor, shift = min(max(factor, 1e-6), 1e6), clamp(shift, 1e3)
	for _, rows := range [][]float32{p.BestGains(), p.rival.plan[p.Gains():], p.refined.gains, p.challenger.gains} {
		for gains := range slices.Chunk(rows, p.States+1) {
			gains[state] = clamp(gains[state]/factor, maxGain)
			gains[p.States] -= float32(gains[state] * shift)
		}
	}
}

const (
	// patience is the number of turns that a rival or a challenger gets.
	patience = 8
	// A refined plan that has led for this many steps is taken to be the right one.
	calmAfter = 20
)

// Improve lets the methods take turns until the work is done, or a part of it while the refined plan goes unbeaten.
func (p *Planner) Improve(work int) {
	if !p.Refine {
		p.refined.age, p.challenger.age = 0, 0
	}
	if p.calm > calmAfter && p.Restful {
		work /= 3
	}
	// Both leaders start from the new state, so that their values compare.
	work -= p.evolve(&p.best)
	if p.refined.age > 0 {
		work -= p.refine(&p.refined)
	}
	for work > 0 {
		switch p.turn++; {
		case p.turn%6 == 0:
			work -= p.advanceRival()
		case p.turn%6 == 3 && p.refined.age > 0 && p.refined.improving:
			work -= p.refine(&p.refined)
		case p.turn%3 == 2 && p.Refine:
			work -= p.advanceChallenger()
		default:
			work -= p.evolve(&p.best)
		}
	}
	if p.calm++; !p.refinedLeads() {
		p.calm = 0
	}
}

func (p *Planner) refinedLeads() bool { return p.refined.age > 0 && p.refined.value >= p.best.value }

// advanceRival lets a random plan evolve for a while. If it overtakes the best, they change places.
func (p *Planner) advanceRival() (work int) {
	if work = p.evolve(&p.rival); p.rival.value > p.best.value {
		p.best, p.rival = p.rival, p.best
		p.rival.age = 0
	} else if p.rival.age >= patience {
		p.rival.age = 0
	}
	return work
}

// advanceChallenger refines a copy of the best evolved plan for a while. If it overtakes the refined plan, they change places.
func (p *Planner) advanceChallenger() (work int) {
	if p.challenger.age == 0 {
		return p.adopt(&p.challenger, p.best.plan)
	}
	if work = p.refine(&p.challenger); p.refined.age == 0 || p.challenger.value > p.refined.value {
		p.refined, p.challenger = p.challenger, p.refined
		p.challenger.age = 0
	} else if p.challenger.age >= patience {
		p.challenger.age = 0
	}
	return work
}

// Replay imagines the first steps of the best plan, in every lane.
func (p *Planner) Replay(steps int, after func(t int)) {
	if lanes.Fill(p.population, p.best.plan); p.refinedLeads() {
		lanes.Fill(p.population, p.refined.plan)
	}
	p.play(steps, after)
}

// play simulates the population.
func (p *Planner) play(steps int, after func(t int)) *Outcome {
	copy(p.ports.Gains, p.population[p.Gains():])
	return p.simulator.Simulate(steps, func(t int) { copy(p.ports.Planned, p.population[t*p.Stride():]) }, after)
}
