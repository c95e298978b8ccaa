// Package oracle registers `oracle`, the ceiling of a study. It reads the true state and searches the task's own equations:
// in a control study for the fewest steps outside the goal, and otherwise for the highest return or the lowest cost.
package oracle

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
)

// config says how finely the search looks.
type config struct {
	Cells       int `doc:"cells along each number of the state; of the states in one cell the search keeps the best" min:"2" max:"2048"`
	FirstLevels int `doc:"values tried for each number of a plan's first action" min:"2" max:"201"`
	Levels      int `doc:"values tried for each number of its later actions" min:"2" max:"201"`
	Hold        int `doc:"steps in a row in the goal that end a plan" min:"1" max:"100"`
	Beam        int `doc:"plans kept at each step by the beam search, which serves states too large for the cells" min:"1" max:"20000"`
	BeamLevels  int `doc:"values that the beam search tries for each number of an action" min:"2" max:"21"`
	forwardConfig
}

// The most actions tried in one state, and the most entries in the search's table.
const maxActions, maxEntries = 1 << 16, 1 << 26

var errNoModel = errors.New("oracle acts only in the trials of a control study, which lend it the true model")

func init() {
	agents.Register(agents.Definition[config]{
		Name: "oracle", Version: 1, Given: agents.TrueModel, Study: "control",
		Doc:      "plans on the true state and equations: the ceiling for a reward, a cost or a control study",
		Defaults: config{Cells: 80, FirstLevels: 21, Levels: 5, Hold: 8, Beam: 1000, BeamLevels: 3, forwardConfig: forwardDefaults},
		New:      newAgent,
	})
}

type oracle struct {
	config
	stepLimit    int
	first, later [][]float32
	actions      gym.Space
	// latest is the course of the latest trial that needed the beam search.
	latest atomic.Pointer[course]
}

func newOracle(spec gym.Spec, s config, _ uint64) (agents.Agent, error) {
	if spec.Action.Kind != gym.BoxKind || !spec.Action.Bounded() {
		return nil, fmt.Errorf("oracle needs a bounded box of actions, and %s has %v", spec.ID, spec.Action)
	}
	if levels := max(s.FirstLevels, s.Levels, s.BeamLevels); power(levels, spec.Action.Size(), maxActions) > maxActions {
		return nil, fmt.Errorf("%d levels of %d numbers are more than %d actions: lower first_levels or levels", levels, spec.Action.Size(), maxActions)
	}
	return &oracle{config: s, stepLimit: spec.StepLimit, first: lattice(spec.Action, s.FirstLevels), later: lattice(spec.Action, s.Levels), actions: spec.Action}, nil
}

// power returns base to the exponent, or some number above the limit if that is more.
func power(base, exponent, limit int) int {
	product := 1
	for ; exponent > 0 && product <= limit; exponent-- {
		product *= base
	}
	return product
}

// lattice returns the actions whose every number has one of so many evenly spaced values.
func lattice(space gym.Space, levels int) [][]float32 {
	actions := make([][]float32, power(levels, space.Size(), maxActions))
	for i := range actions {
		digits := i
		for axis, low := range space.Low {
			value := float64(low) + (float64(space.High[axis])-float64(low))*float64(digits%levels)/float64(levels-1)
			actions[i], digits = append(actions[i], float32(value)), digits/levels
		}
	}
	return actions
}

func (*oracle) Act(_, _ []float32) error { return errNoModel }

func (*oracle) Observe(agents.Transition) error { return nil }

func (o *oracle) Freeze(uint64) (agents.Agent, error) { return &policy{oracle: o}, nil }

// policy plays one episode.
type policy struct {
	*oracle
	task   gym.Simulator
	search *search
	course *course
	steps  int
	// expected is the state that the latest action leads to without noise.
	expected []float64
}

func (p *policy) UseTrueModel(task gym.Simulator) { p.task = task }

func (p *policy) Act(action, _ []float32) (err error) {
	if p.task == nil {
		return errNoModel
	}
	state := p.task.State()
	if p.steps == 0 {
		if p.search, err = newSearch(p.oracle, p.task); err != nil && len(state) <= mostGridded {
			return err
		}
		p.expected = make([]float64, len(state))
	} else if p.search != nil {
		p.search.risk.notice(p.expected, state)
	}
	if p.search == nil {
		if err := p.follow(action); err != nil {
			return err
		}
	} else {
		copy(action, p.search.bestAction(state, p.stepLimit-p.steps))
	}
	p.task.Simulate(p.expected, state, action)
	p.steps++
	return nil
}
