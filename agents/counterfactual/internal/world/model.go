// Package world learns a model of a task from its steps: how the state changes, what a step earns, and where an episode ends.
package world

import (
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/spline"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

// Settings are the model's keys.
type Settings struct {
	Memory    int     `doc:"steps that the model remembers" min:"64" max:"16384"`
	Fitting   float64 `doc:"millions of multiplications that fitting may take at each of the first steps; later steps get fewer" above:"0" max:"1000"`
	Nonlinear bool    `doc:"whether the change of state may have products and hinges among its terms"`
	Angles    bool    `doc:"whether two values that stay on an ellipse are modelled as one angle"`
}

// Model is the learned model. All that lasts from step to step is in float32 arrays, so saved weights hold it exactly.
type Model struct {
	Settings
	// Controlled lists the values that actions affect and that are not mere noise, or all of them if none is known.
	Controlled []int
	// Revision rises whenever predictions change.
	Revision int

	spec          gym.Spec
	size, actions int // values in an observation, and inputs for an action

	memory []float32
	frame  frame
	// functions holds the change of each value, the reward, its logarithm, and the margin of each kind of termination.
	functions []spline.Function
	// deviations holds each function's typical error, or a margin's typical depth.
	deviations []float32
	lately     [2]float32
	counters   [6]float32
	// credit is the work that fitting may still do, and turn the function that is next.
	steps, episodes, credit, turn, rewardScale, framed *float32

	table     table
	fitter    spline.Fitter
	distances []float64
}

// New returns a model without experience, for observations in a box.
func New(spec gym.Spec, s Settings) *Model {
	n := spec.Observation.Size()
	m := &Model{Settings: s, spec: spec, size: n, actions: ActionInputs(spec.Action)}
	m.memory = make([]float32, s.Memory*m.rowSize())
	filled := func(v float32) []float32 { return slices.Repeat([]float32{v}, n) }
	m.frame = frame{filled(0), filled(1), filled(gym.Unbounded), filled(-gym.Unbounded), filled(0), filled(0), filled(0), filled(0)}
	m.functions, m.deviations = make([]spline.Function, n+4), make([]float32, n+4)
	c := &m.counters
	m.steps, m.episodes, m.credit, m.turn, m.rewardScale, m.framed = &c[0], &c[1], &c[2], &c[3], &c[4], &c[5]
	*m.rewardScale = 1e-30
	m.table = newTable(m.nextInput(n), n+2, s.Memory)
	m.distances = make([]float64, m.table.padded(s.Memory))
	m.findControlled()
	return m
}

// Steps returns the number of steps seen, up to 2^24.
func (m *Model) Steps() int { return int(*m.steps) }

// Episodes returns the number of episodes seen to their end.
func (m *Model) Episodes() int { return int(*m.episodes) }

// Units returns what a scaled value means: the observed one is centre + scale * it. They are borrowed.
func (m *Model) Units() (centre, scale []float32) { return m.frame.centre, m.frame.scale }

// Pace returns two medians over the values: the steps that one takes to cross half its range, and the model's error as a share of its change in a step.
func (m *Model) Pace() (timescale, errorShare float64) {
	var timescales, shares []float64
	for _, i := range m.Controlled {
		half := 1.0
		if _, found := m.frame.sineOf(i); found {
			half = math.Pi
		} else if m.frame.partner[i] != 0 {
			continue
		}
		changes := m.table.targets[i][:m.table.padded(m.Samples())]
		change := math.Sqrt(lanes.Dot(changes, changes)/float64(m.Samples()) + 1e-12)
		timescales, shares = append(timescales, half/change), append(shares, float64(m.deviations[i])/change)
	}
	slices.Sort(timescales)
	slices.Sort(shares)
	return timescales[(len(timescales)-1)/2], shares[len(shares)/2]
}

// Learn takes in a step, and fits for as long as the budget allows.
func (m *Model) Learn(t agents.Transition, random *exact.Rand) {
	row := m.remember(t, random)
	if *m.steps++; t.End != gym.Running {
		*m.episodes++
		for kind, share := range m.lately {
			ended := float32(indicator(*m.sample(row).outcome == float32(endedUnpaid+kind)))
			m.lately[kind] += (ended - share) / min(*m.episodes, 10)
		}
	}
	m.frame.widen(t.Obs)
	if outgrown := m.frame.widen(t.Next); outgrown || math.Abs(t.Reward) > 4*float64(*m.rewardScale) || *m.steps > 1.25**m.framed {
		*m.framed = *m.steps
		m.reframe()
		m.rescaleRewards()
		m.retabulate()
		// The first pass weighs the samples by errors that are in the old units.
		for k := range 2 * len(m.functions) {
			m.fit(k/2, 0, random)
		}
	} else {
		m.tabulate(row)
	}
	if t.End == gym.Terminated {
		for range 8 {
			*m.credit -= float32(m.fit(m.marginOf(*m.sample(row).outcome), 0, random))
		}
	}
	// What is left to learn shrinks with experience, and so does the budget.
	budget := float32(1e6 * m.Fitting * max(500/(500+float64(*m.steps)), 0.1))
	*m.credit = min(*m.credit+budget, budget)
	for range m.functions {
		if *m.credit <= 0 {
			break
		}
		*m.credit -= float32(m.fit(int(*m.turn), 100, random))
		*m.turn = float32((int(*m.turn) + 1) % len(m.functions))
	}
	before := m.Controlled
	if m.findControlled(); !slices.Equal(before, m.Controlled) {
		m.Revision++
	}
}

func (m *Model) retabulate() {
	for row := range m.Samples() {
		m.tabulate(row)
	}
}

// fit improves one function, and returns the work that it took.
func (m *Model) fit(k, tries int, random *exact.Rand) (work int) {
	m.Revision++
	if k >= m.marginOf(endedUnpaid) {
		return m.fitMargin(k)
	}
	rows := m.table.padded(m.Samples())
	p := spline.Problem{
		Samples: m.Samples(), Inputs: m.table.inputs, Target: m.table.targets[k][:rows], Counts: m.table.unstopped[:rows],
		Choices: m.choices(k >= m.size), Relatives: m.functions[:m.size], Robust: k < m.size && (m.frame.wall[k] != 0 || m.frame.partner[k] != 0), Linear: k < m.size && !m.Nonlinear,
		Prior: 5, Twin: func(input int) int { return m.twin(input, k >= m.size) },
	}
	if m.spec.Action.Kind == gym.DiscreteKind {
		p.Indicators = [2]int{m.size, m.midInput(0)}
	}
	if k >= m.size {
		p.Counts, p.Relatives = m.table.ongoing[:rows], m.functions[k:k+1]
	}
	if k == m.size {
		p.Rises, p.Prior = m.size, 15
	}
	if k == m.size+1 {
		p.Weights, p.Prior = m.table.importance[:rows], 100
		if p.Counts = m.table.positive[:rows]; !m.hasLogReward() {
			m.functions[k] = nil
			return rows
		}
	}
	f, deviation, work := m.fitter.Fit(m.functions[k], &p, tries, random)
	m.functions[k], m.deviations[k] = f, float32(deviation)
	return work
}

// choices lists the inputs that a function may read. Those that seem to matter come three times.
func (m *Model) choices(withNext bool) (choices []int) {
	for input := range m.nextInput(m.size) {
		i, isState := m.valueOf(input)
		switch {
		case input >= m.nextInput(0) && !withNext:
		case isState && input >= m.midInput(0) && input < m.nextInput(0) && (withNext || !m.hasMid(i)):
		case isState && slices.Contains(m.Controlled, i), !isState && (m.spec.Action.Kind != gym.DiscreteKind || input == m.midInput(0)-1):
			choices = append(choices, input, input, input)
		default:
			choices = append(choices, input)
		}
	}
	return choices
}

// twin returns the input that holds the same value at another moment, or else the input itself.
func (m *Model) twin(input int, withNext bool) int {
	switch i, isState := m.valueOf(input); {
	case !isState:
	case input != i:
		return i
	case withNext:
		return m.nextInput(i)
	case m.hasMid(i):
		return m.midInput(i)
	}
	return input
}

// findControlled follows the effects of actions through the model.
func (m *Model) findControlled() {
	controlled := make([]bool, m.size)
	affected := func(input int) bool {
		i, isState := m.valueOf(input)
		return !isState || controlled[i]
	}
	for grown := true; grown; {
		grown = false
		for i, f := range m.functions[:m.size] {
			if !controlled[i] && !m.isNoise(i) && f.Reads(affected) {
				controlled[i], grown = true, true
				if sine, found := m.frame.sineOf(i); found {
					controlled[sine] = true
				}
			}
		}
	}
	m.Controlled = nil
	for i, is := range controlled {
		if is || !slices.Contains(controlled, true) {
			m.Controlled = append(m.Controlled, i)
		}
	}
}

// isNoise reports whether a value's next reading is hardly better known than from its range.
func (m *Model) isNoise(i int) bool {
	f := &m.frame
	return f.partner[i] == 0 && 8*float64(m.deviations[i]) > math.Abs(f.scaled(i, f.high[i])-f.scaled(i, f.low[i]))
}
