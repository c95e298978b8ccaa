package oracle

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/cost"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/nets"
)

// forwardConfig sizes the search for a reward or a cost.
type forwardConfig struct {
	Width    int `doc:"in plain episodes and for goals, states that the forward search keeps at each step" min:"8" max:"100000"`
	Branches int `doc:"actions that the forward search tries in each state" min:"2" max:"1000"`
	Passes   int `doc:"passes of the forward search; each after the first refines the best plan so far" min:"1" max:"1000"`
	Horizon  int `doc:"most steps in a plan of the forward search" min:"2" max:"100000"`
}

var forwardDefaults = forwardConfig{Width: 256, Branches: 4, Passes: 6, Horizon: 1000}

// planner is the oracle on a task with vector observations, and also its frozen policy. It plans the rest of the
// episode, or as much as the horizon holds, and follows that plan for as long as the task does.
type planner struct {
	settings         config
	spec             gym.Spec
	search           forward
	steps, stepLimit int
	// ahead holds the actions that are still to take, and expected the state in which the first is due.
	ahead           []float32
	state, expected []float64
	obs             []float32
	// trial, if not nil, plays a trial of a control study in its place.
	trial    agents.Agent
	trialErr error
}

func newAgent(spec gym.Spec, s config, seed uint64) (agents.Agent, error) {
	switch {
	case spec.Observation.Kind == gym.ImageKind:
		return newOracle(spec, s, seed)
	case spec.Action.Kind == gym.ImageKind || !spec.Action.Bounded():
		return nil, fmt.Errorf("oracle needs discrete or bounded actions, and %s has %v", spec.ID, spec.Action)
	case float64(s.Width)*(float64(s.Horizon)*float64(spec.Action.Size()+1)+float64(s.Branches)*float64(4*spec.Observation.Size()+spec.Action.Size())) > nets.MaxValues:
		return nil, errors.New("the oracle's search would need over a gigabyte: lower width, branches or horizon")
	}
	size := spec.Observation.Size()
	return &planner{settings: s, spec: spec, search: forward{forwardConfig: s.forwardConfig, actions: spec.Action, obsSize: size}, obs: make([]float32, size)}, nil
}

func (p *planner) Freeze(seed uint64) (agents.Agent, error) {
	return newAgent(p.spec, p.settings, seed)
}

func (p *planner) UseDynamics(task gym.Dynamics, stepLimit int) {
	p.search.task, p.stepLimit = task, stepLimit
}

func (p *planner) UseTrueModel(task gym.Simulator) {
	var o agents.Agent
	if o, p.trialErr = newOracle(p.spec, p.settings, 0); p.trialErr == nil {
		p.trial, p.trialErr = o.(agents.Freezer).Freeze(0)
		p.trial.(agents.Insider).UseTrueModel(task)
	}
}

func (p *planner) SetCost(expression string) error {
	f, err := cost.Parse(expression, p.spec)
	if err == nil {
		p.search.cost, p.ahead = f, nil
	}
	return err
}

func (p *planner) Act(action, obs []float32) error {
	switch {
	case p.trialErr != nil:
		return p.trialErr
	case p.trial != nil:
		return p.trial.Act(action, obs)
	case p.search.task == nil:
		return errors.New("oracle acts only where it is lent the true model (see gym.Dynamics)")
	}
	if p.state = p.search.task.TrueState(p.state[:0]); len(p.ahead) == 0 || !slices.Equal(p.state, p.expected) {
		if p.replan(); len(p.ahead) == 0 {
			return errors.New("the task's equations fail for every action")
		}
	}
	p.ahead, p.expected = p.ahead[copy(action, p.ahead):], append(p.expected[:0], p.state...)
	p.search.task.Advance(p.expected, p.obs, action)
	return nil
}

func (p *planner) replan() {
	left := max(p.stepLimit-p.steps, 1)
	best := p.search.plan(p.state, p.steps, min(left, p.search.Horizon))
	p.ahead = best.actions
	// A plan's last steps neglect all that comes after them.
	if left > p.search.Horizon && best.steps == p.search.Horizon {
		p.ahead = p.ahead[:p.search.Horizon/2*p.spec.Action.Size()]
	}
}

func (p *planner) Observe(t agents.Transition) error {
	if p.steps++; t.End != gym.Running {
		p.steps, p.ahead = 0, nil
	}
	return nil
}

// Snapshot is empty, since nothing outlasts an episode.
func (*planner) Snapshot() ([]byte, error) { return agents.Pack() }

func (*planner) Restore(snapshot []byte) error { return agents.Unpack(snapshot) }
