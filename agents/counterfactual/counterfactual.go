// Package counterfactual is a controller that learns a model of states, rewards and endings from
// its own steps, and plans in it anew at every step. docs/methods/counterfactual.md describes the method.
package counterfactual

import (
	"errors"
	"fmt"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/world"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// The largest tasks that it takes on.
const (
	maxValues  = 128
	maxActions = 32
)

type modelSettings = world.Settings

type config struct {
	Cost string `doc:"an expression to minimise in place of the reward, such as (x - 1)^2 + theta^2"`
	modelSettings
	Horizon    int     `doc:"steps that a plan looks ahead, or the task's step limit if that is less" min:"2" max:"1024"`
	Planning   float64 `doc:"millions of multiplications that planning may take at each step" above:"0" max:"10000"`
	Feedback   bool    `doc:"whether a plan has a linear feedback beside its sequence of actions"`
	Refinement bool    `doc:"whether iLQR refines the plans that the search finds"`
	Curiosity  float64 `doc:"weight of the bonus for states unlike any seen" min:"0" max:"1000"`
	Caution    float64 `doc:"weight of the pull to the centre of the states, once a task has shown that it can fail" min:"0" max:"1000"`
}

func init() {
	agents.Register(agents.Definition[config]{
		Name: "counterfactual", Version: 1, Given: agents.RewardOnly,
		Doc: "planning on a sparse model of states, rewards and endings, with one setting for all tasks",
		Defaults: config{
			modelSettings: world.Settings{Memory: 1024, Fitting: 6, Nonlinear: true, Angles: true},
			Horizon:       128, Planning: 20, Feedback: true, Refinement: true, Curiosity: 1, Caution: 1,
		},
		New: newAgent,
	})
}

type agent struct {
	config
	spec      gym.Spec
	random    *exact.Rand
	model     *world.Model
	behaviour *policy
}

func newAgent(spec gym.Spec, s config, seed uint64) (_ agents.Agent, err error) {
	if spec.Observation.Kind == gym.ImageKind {
		return newPixelAgent(spec, s, seed)
	}
	a := &agent{config: s, spec: spec, random: exact.NewRand(seed)}
	switch {
	case spec.Observation.Kind != gym.BoxKind:
		err = errors.New("it needs images or observations in a box")
	case spec.Action.Kind == gym.ImageKind || !spec.Action.Bounded():
		err = errors.New("it needs discrete or bounded actions")
	case spec.Observation.Size() > maxValues || max(spec.Action.Size(), spec.Action.N) > maxActions:
		err = fmt.Errorf("it takes at most %d observed values and %d actions", maxValues, maxActions)
	default:
		a.model = world.New(spec, s.modelSettings)
		a.behaviour, err = a.newPolicy(a.model, a.random, true)
	}
	if err != nil {
		return nil, fmt.Errorf("counterfactual cannot play %s: %w", spec.ID, err)
	}
	return a, nil
}

// Act plans, and explores.
func (a *agent) Act(action, obs []float32) error { return a.behaviour.Act(action, obs) }

// Observe learns from the step at once.
func (a *agent) Observe(t agents.Transition) error {
	if !vector.Finite(t.Obs) || !vector.Finite(t.Next) || !vector.Finite([]float32{float32(t.Reward)}) {
		return fmt.Errorf("a step from %v to %v with the reward %v is not finite", t.Obs, t.Next, t.Reward)
	}
	a.model.Learn(t, a.random)
	return a.behaviour.Observe(t)
}

// HasLearned reports whether it has begun to plan.
func (a *agent) HasLearned() bool { return !a.behaviour.warmingUp() }

// Freeze returns a planner on the present model that does not explore.
func (a *agent) Freeze(seed uint64) (agents.Agent, error) {
	p, err := a.newPolicy(a.model, exact.NewRand(seed), false)
	if err != nil {
		return nil, err
	}
	for name, array := range p.arrays() {
		copy(array.Data, a.behaviour.arrays()[name].Data)
	}
	return p, nil
}
