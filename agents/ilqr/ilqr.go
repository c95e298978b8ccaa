// Package ilqr plans by the iterative linear-quadratic regulator, within limits on the
// actions (Tassa, Mansard and Todorov, 2014), and replans at every step.
//
// It improves several candidate plans side by side, so that a learned model sees them as
// one batch. Plans have the same bits on every CPU, and planning allocates nothing.
package ilqr

import (
	"errors"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents/internal/riccati"
	"github.com/ctlbench/ctlbench/exact"
)

// Dynamics is the model that a Planner plans on. Its arguments are flat batches with one
// sample a row, at most Candidates * Horizon rows, and are borrowed.
type Dynamics interface {
	// Step writes the state that each state and action lead to.
	Step(next, states, actions []float32)
	// Linearize writes the Jacobians of Step for each row, one after the other: to a those
	// by the state and to b those by the action, each with a row for each number of the next state.
	Linearize(a, b, states, actions []float32)
}

// Cost prices the states of a plan.
type Cost interface {
	// Value returns the cost of a state.
	Value(state []float32) float64
	// Expand writes the cost's gradient at a state, and its Hessian or a positive
	// semidefinite stand-in, row by row.
	Expand(gradient, hessian []float64, state []float32)
}

// Settings shape the search.
type Settings struct {
	// Horizon is the number of steps in a plan.
	Horizon int
	// Effort weighs the sum of the squared actions against the cost of the states.
	Effort float64
	// Candidates is the number of plans improved at each step. Half are drawn uniformly and
	// half at the limits; after the first step, one is the last winner, shifted by a step.
	Candidates int
	// Iterations is the most improvements that a candidate gets at each step.
	Iterations int
	// SmallestStep ends the line search, which halves its step from 1.
	SmallestStep float64
	// Regularizer is added to the curvature in the actions, and doubled until that is positive definite.
	Regularizer float64
}

// Defaults returns the settings of PCC (Levine et al., 2020).
func Defaults() Settings {
	return Settings{Horizon: 10, Effort: 1, Candidates: 6, Iterations: 4, SmallestStep: 1e-4, Regularizer: 1e-5}
}

// Validate reports settings that cannot be planned with.
func (s Settings) Validate() error {
	switch {
	case s.Horizon < 1 || s.Candidates < 1 || s.Iterations < 1:
		return errors.New("a planner's horizon, candidates and iterations must be at least 1")
	case !(s.Effort >= 0):
		return errors.New("a planner's effort must not be negative")
	case !(s.SmallestStep > 0 && s.SmallestStep <= 1):
		return errors.New("a planner's smallest step must be above 0 and at most 1")
	case !(s.Regularizer > 0):
		return errors.New("a planner's regularizer must be positive")
	}
	return nil
}

// Problem is what a Planner solves.
type Problem struct {
	Dynamics Dynamics
	// Cost may change between calls of Act, as when the goal moves.
	Cost Cost
	// States is the length of a state.
	States int
	// Low and High are the finite limits of an action.
	Low, High []float32
}

// Planner is the controller for one episode. It belongs to one goroutine at a time.
type Planner struct {
	settings Settings
	problem  Problem
	n, m     int // the lengths of a state and an action
	random   *exact.Rand

	candidates []*candidate
	winner     *candidate // nil before the first Act
	improving  []*candidate
	searching  []*candidate

	states, actions, next, a, b []float32 // batches for the dynamics
	riccati                     riccati.Pass
	gradient, hessian           []float64 // of a state's cost
}

// plan is Horizon actions, and the states before and after each.
type plan struct {
	states, actions []float32
	cost            float64
}

// candidate is a plan, the change that the backward pass proposes, and the plan that tries it.
type candidate struct {
	plan
	trial        plan
	shift, gains []float64 // at each step the action changes by shift + gains * (change of state)
	stuck        bool
}

// New returns a planner that draws its candidates from the seed.
func New(settings Settings, problem Problem, seed uint64) (*Planner, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	n, m, h := problem.States, len(problem.Low), settings.Horizon
	if n < 1 || m < 1 || len(problem.High) != m {
		return nil, errors.New("a planner needs a state, and both limits for each number of an action")
	}
	for i, low := range problem.Low {
		if width := problem.High[i] - low; !(width >= 0 && width <= math.MaxFloat32) {
			return nil, errors.New("a planner needs finite action limits, the lower one first")
		}
	}
	rows := settings.Candidates * h
	p := &Planner{
		settings: settings, problem: problem, n: n, m: m, random: exact.NewRand(seed),
		states: make([]float32, rows*n), actions: make([]float32, rows*m), next: make([]float32, rows*n),
		a: make([]float32, rows*n*n), b: make([]float32, rows*n*m),
		riccati: riccati.New(n, m), gradient: make([]float64, n), hessian: make([]float64, n*n),
	}
	blank := func() plan { return plan{states: make([]float32, (h+1)*n), actions: make([]float32, h*m)} }
	for range settings.Candidates {
		p.candidates = append(p.candidates,
			&candidate{plan: blank(), trial: blank(), shift: make([]float64, h*m), gains: make([]float64, h*m*n)})
	}
	return p, nil
}

// Act plans from a state and writes the plan's first action. That lies within the limits
// even if the dynamics give NaN.
func (p *Planner) Act(action, state []float32) {
	for i, c := range p.candidates {
		copy(c.trial.states, state)
		if c == p.winner {
			copy(c.trial.actions, c.actions)
			copy(c.trial.actions, c.actions[p.m:])
		} else {
			p.draw(c.trial.actions, i%2 == 1)
		}
	}
	p.roll(p.candidates, 0)
	for _, c := range p.candidates {
		c.plan, c.trial, c.stuck = c.trial, c.plan, false
		copy(c.trial.states, state)
	}
	for range p.settings.Iterations {
		p.improve()
	}
	p.winner = p.candidates[0]
	for _, c := range p.candidates {
		if c.cost < p.winner.cost {
			p.winner = c
		}
	}
	copy(action, p.winner.actions[:p.m])
}

// Plan returns the states that the latest Act expects, from the present one on, or nil
// before the first. They are the caller's to keep.
func (p *Planner) Plan() [][]float32 {
	if p.winner == nil {
		return nil
	}
	return slices.Collect(slices.Chunk(slices.Clone(p.winner.states), p.n))
}

// draw fills a sequence with random actions, either uniform or at the limits.
func (p *Planner) draw(actions []float32, extreme bool) {
	for i := range actions {
		low, high := p.problem.Low[i%p.m], p.problem.High[i%p.m]
		switch {
		case !extreme:
			actions[i] = float32(p.random.Uniform(float64(low), float64(high)))
		case p.random.IntN(2) == 0:
			actions[i] = low
		default:
			actions[i] = high
		}
	}
}

// improve gives one iteration to each candidate that the last one improved.
func (p *Planner) improve() {
	h, n, m := p.settings.Horizon, p.n, p.m
	p.improving = p.improving[:0]
	for _, c := range p.candidates {
		if !c.stuck {
			copy(p.states[len(p.improving)*h*n:], c.states[:h*n])
			copy(p.actions[len(p.improving)*h*m:], c.actions)
			p.improving = append(p.improving, c)
		}
	}
	rows := len(p.improving) * h
	if rows == 0 {
		return
	}
	p.problem.Dynamics.Linearize(p.a[:rows*n*n], p.b[:rows*n*m], p.states[:rows*n], p.actions[:rows*m])
	p.searching = p.searching[:0]
	for i, c := range p.improving {
		c.stuck = true
		if p.propose(c, p.a[i*h*n*n:], p.b[i*h*n*m:]) {
			p.searching = append(p.searching, c)
		}
	}
	for step := 1.0; step >= p.settings.SmallestStep && len(p.searching) > 0; step /= 2 {
		p.roll(p.searching, step)
		p.searching = slices.DeleteFunc(p.searching, (*candidate).accept)
	}
}

// accept adopts the trial if it is cheaper, and reports whether it was.
func (c *candidate) accept() bool {
	if c.trial.cost >= c.cost {
		return false
	}
	c.plan, c.trial, c.stuck = c.trial, c.plan, false
	return true
}

// roll plays out and prices the candidates' trials. A positive step takes that share of
// each proposed change; with 0 the trials' actions stay as they are.
func (p *Planner) roll(candidates []*candidate, step float64) {
	n, m, rows := p.n, p.m, len(candidates)
	for _, c := range candidates {
		c.trial.cost = 0
	}
	for t := range p.settings.Horizon {
		for i, c := range candidates {
			if step > 0 {
				p.steer(c, t, step)
			}
			copy(p.states[i*n:], c.trial.states[t*n:][:n])
			copy(p.actions[i*m:], c.trial.actions[t*m:][:m])
		}
		p.problem.Dynamics.Step(p.next[:rows*n], p.states[:rows*n], p.actions[:rows*m])
		for i, c := range candidates {
			next := p.next[i*n:][:n]
			copy(c.trial.states[(t+1)*n:], next)
			c.trial.cost += p.problem.Cost.Value(next)
			for _, u := range c.trial.actions[t*m:][:m] {
				c.trial.cost += float64(p.settings.Effort * float64(u) * float64(u))
			}
		}
	}
	for _, c := range candidates {
		if math.IsNaN(c.trial.cost) {
			c.trial.cost = math.Inf(1)
		}
	}
}

// steer sets the trial's action at time t.
func (p *Planner) steer(c *candidate, t int, step float64) {
	was, is := c.states[t*p.n:][:p.n], c.trial.states[t*p.n:][:p.n]
	for i := range p.m {
		at := t*p.m + i
		u := float64(c.actions[at]) + float64(step*c.shift[at])
		for j, gain := range c.gains[at*p.n:][:p.n] {
			u += float64(gain * float64(is[j]-was[j]))
		}
		c.trial.actions[at] = min(max(float32(u), p.problem.Low[i]), p.problem.High[i])
	}
}
