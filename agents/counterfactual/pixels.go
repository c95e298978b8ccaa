package counterfactual

import (
	"errors"
	"fmt"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/sight"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const (
	// The lens is first fitted after firstFit steps, and again whenever they have doubled.
	firstFit = 100
	// A fit waits this many steps for an episode to end.
	patience = 500
	// The lens is final once it has seen this many steps, or the film holds this many pixels.
	filmSteps, filmPixels = 1500, 1 << 23
)

// viewer is a policy on images: it hands the states that a lens reads to a policy on states. Without a lens it acts at random.
type viewer struct {
	spec    gym.Spec
	random  *exact.Rand
	tracker *sight.Tracker
	inner   agents.Agent
}

func (v *viewer) Act(action, obs []float32) error {
	if v.inner == nil {
		v.spec.Action.Sample(action, v.random)
		return nil
	}
	return v.inner.Act(action, v.tracker.State(obs))
}

func (v *viewer) Observe(t agents.Transition) error {
	if v.inner == nil {
		return nil
	}
	if t, measured := v.tracker.Follow(t); measured || t.End != gym.Running {
		return v.inner.Observe(t)
	}
	return nil
}

// SetGoal makes it hold the thing where an image shows it.
func (v *viewer) SetGoal(image []float32) error {
	if len(image) != v.spec.Observation.Size() || !vector.Finite(image) {
		return fmt.Errorf("a goal is an image of %d finite values", v.spec.Observation.Size())
	}
	if v.inner == nil {
		return nil
	}
	return v.inner.(agents.GoalFollower).SetGoal(v.tracker.Goal(image))
}

// pixelAgent learns from images. Each new lens changes what the states mean, so a new agent then learns from the whole film.
// docs/methods/counterfactual-pixels.md describes the method.
type pixelAgent struct {
	config
	view viewer
	film sight.Film
	// due is the length of film at which the next lens is fitted, or 0 if the present one is final.
	due int
}

func newPixelAgent(spec gym.Spec, s config, seed uint64) (agents.Agent, error) {
	if s.Cost != "" {
		return nil, fmt.Errorf("counterfactual cannot play %s: a cost needs observed values, and the task shows images", spec.ID)
	}
	a := &pixelAgent{config: s, view: viewer{spec: spec, random: exact.NewRand(seed)}, due: firstFit}
	// Actions that the planner cannot take are refused now, and not after the first fit.
	if _, err := a.newInner(gym.Box([]float32{0}, []float32{1}), seed); err != nil {
		return nil, err
	}
	return a, nil
}

func (a *pixelAgent) newInner(states gym.Space, seed uint64) (agents.Agent, error) {
	spec := a.view.spec
	// Against this goal, a goal image asks for a place and leaves the velocity free.
	spec.Observation, spec.Goal = states, make([]float32, states.Size())
	return newAgent(spec, a.config, seed)
}

// through returns a viewer with a lens and an agent without experience.
func (a *pixelAgent) through(lens *sight.Lens, seed uint64) (v viewer, err error) {
	v = viewer{spec: a.view.spec, random: a.view.random, tracker: lens.NewTracker()}
	v.inner, err = a.newInner(lens.Space(), seed)
	return v, err
}

// Act fits a lens if one is due, plans, and explores. A fit at the start of an episode, and not at the end
// of one, leaves a frozen policy with a planner that has been used.
func (a *pixelAgent) Act(action, obs []float32) error {
	if err := a.refit(); err != nil {
		return err
	}
	return a.view.Act(action, obs)
}

func (a *pixelAgent) refit() error {
	steps := len(a.film.Takes)
	if a.due == 0 {
		return nil
	}
	full := a.film.Pixels() >= filmPixels
	if !full && (steps < a.due || !a.film.Starts(steps) && steps < a.due+patience) {
		return nil
	}
	a.due = min(2*steps, filmSteps)
	lens, err := sight.Fit(a.view.spec, &a.film)
	if err == nil {
		a.view, err = a.through(lens, a.view.random.Uint64())
		for i := 0; err == nil && i < steps; i++ {
			err = a.view.Observe(a.film.Step(i))
		}
	}
	if full || steps >= filmSteps {
		if a.film, a.due = (sight.Film{}), 0; a.view.inner == nil {
			a.due = firstFit // nothing has moved so far
		}
	}
	if errors.Is(err, sight.ErrNoMotion) {
		return nil
	}
	return err
}

// Observe keeps the step for the next lens, and learns from it through the present one.
func (a *pixelAgent) Observe(t agents.Transition) error {
	if !vector.Finite(t.Obs) || !vector.Finite(t.Next) || !vector.Finite([]float32{float32(t.Reward)}) {
		return fmt.Errorf("a step with the reward %v has a pixel or a reward that is not finite", t.Reward)
	}
	if err := a.refit(); err != nil { // for steps that are only shown to it
		return err
	}
	if a.due > 0 {
		a.film.Add(t)
	}
	return a.view.Observe(t)
}

// HasLearned reports whether it has a lens.
func (a *pixelAgent) HasLearned() bool { return a.view.inner != nil }

// Freeze returns a planner on the present lens and model that does not explore.
func (a *pixelAgent) Freeze(seed uint64) (_ agents.Agent, err error) {
	v := &viewer{spec: a.view.spec, random: exact.NewRand(seed)}
	if a.view.inner != nil {
		v.tracker = a.view.tracker.NewTracker()
		v.inner, err = a.view.inner.(agents.Freezer).Freeze(seed)
	}
	return v, err
}
