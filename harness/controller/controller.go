// Package controller runs a model that `ctlbench run --save-models` saved, outside the benchmark.
// Its goal or its cost can change while it runs, and it learns nothing.
//
// The program must import the package of the model's agent, or package cli, which has them all.
package controller

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/trained"
	"github.com/ctlbench/ctlbench/settings"
)

// Controller is the frozen policy of a saved model. It is for one goroutine at a time.
type Controller struct {
	model
	settings settings.List

	agent, policy agents.Agent
	seed          uint64
	// At most one of goal and cost is set: the latest that the policy took.
	goal []float32
	cost string
	// last is the step that the policy has yet to observe, if its Action is not nil.
	last agents.Transition
}

// Spec describes the task that the model was trained on.
func (c *Controller) Spec() gym.Spec { return c.spec }

// Settings returns the agent's settings by key.
func (c *Controller) Settings() map[string]any { return c.settings.Values() }

// Act returns the action for an observation, which it takes for the outcome of the action before.
func (c *Controller) Act(obs []float32) ([]float32, error) {
	if err := c.check("observation", obs); err != nil {
		return nil, err
	}
	obs = slices.Clone(obs)
	if c.last.Action != nil {
		c.last.Next = obs
		if err := c.policy.Observe(c.last); err != nil {
			return nil, err
		}
	}
	c.last = agents.Transition{}
	action := make([]float32, c.spec.Action.Size())
	if err := c.policy.Act(action, obs); err != nil {
		return nil, err
	}
	c.spec.Action.Clip(action)
	c.last = agents.Transition{Obs: obs, Action: action}
	return slices.Clone(action), nil
}

func (c *Controller) check(what string, obs []float32) error {
	if size := c.spec.Observation.Size(); len(obs) != size {
		return fmt.Errorf("the %s has %d numbers in place of %d", what, len(obs), size)
	}
	if slices.ContainsFunc(obs, func(value float32) bool { return value != value }) {
		return fmt.Errorf("the %s has a NaN", what)
	}
	return nil
}

// SetGoal names the observation to hold from the next Act on, in place of any earlier goal or cost.
func (c *Controller) SetGoal(goal []float32) error {
	err := c.check("goal", goal)
	if err == nil {
		err = c.steer(c.policy, goal, "")
	}
	if err == nil {
		c.goal, c.cost = slices.Clone(goal), ""
	}
	return err
}

// SetCost names an expression to minimise from the next Act on (see package cost), in place of any earlier goal or cost.
// Its t counts the calls of Act since the last Reset.
func (c *Controller) SetCost(expression string) error {
	err := c.steer(c.policy, nil, expression)
	if err == nil {
		c.goal, c.cost = nil, expression
	}
	return err
}

// steer gives a policy the goal, or the cost if there is none.
func (c *Controller) steer(policy agents.Agent, goal []float32, cost string) error {
	what, err := "take a cost", errors.ErrUnsupported
	if goal != nil {
		what = "follow a goal"
		if follower, is := policy.(agents.GoalFollower); is {
			err = follower.SetGoal(goal)
		}
	} else if follower, is := policy.(agents.CostFollower); is {
		err = follower.SetCost(cost)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("%s cannot %s: %w", c.factory.Name, what, errors.ErrUnsupported)
	}
	return err
}

// Reset begins another episode, with the same goal or cost. The seed is for the policy's own random choices.
func (c *Controller) Reset(seed uint64) error {
	freezer, is := c.agent.(agents.Freezer)
	if !is {
		return errors.New("it has no frozen policy (it is not an agents.Freezer)")
	}
	policy, err := freezer.Freeze(seed)
	if err != nil {
		return err
	}
	_ = release(c.policy) // its work is done
	if c.policy, c.seed, c.last = policy, seed, (agents.Transition{}); c.goal == nil && c.cost == "" {
		return nil
	}
	return c.steer(policy, c.goal, c.cost)
}

// Change gives the weights to an agent with other settings, such as a longer horizon, and begins another episode.
// After an error the controller is as it was.
func (c *Controller) Change(values map[string]any) error {
	next := *c
	next.agent, next.policy = nil, nil
	if values["goal"] != nil || values["cost"] != nil {
		next.goal, next.cost = nil, ""
	}
	if err := next.build(values); err != nil {
		next.Close()
		return fmt.Errorf("%s: %w", c.factory.Name, err)
	}
	c.Close()
	*c = next
	return nil
}

func (c *Controller) build(values map[string]any) (err error) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if c.settings, err = c.settings.With(key, values[key]); err != nil {
			return err
		}
	}
	agent, err := c.factory.New(c.spec, c.settings, 0)
	if err != nil {
		return err
	}
	c.agent = agent
	model, is := agent.(agents.Model)
	if !is {
		return errors.New("it has no weights (it is not an agents.Model)")
	}
	trained.Annotate(c.weights, c.settings, c.trainedWith)
	if err := model.LoadWeights(c.weights); err != nil {
		return err
	}
	return c.Reset(c.seed)
}

// Close ends the child process of an agent that has one.
func (c *Controller) Close() error { return errors.Join(release(c.policy), release(c.agent)) }

func release(value any) error {
	if closer, is := value.(io.Closer); is {
		return closer.Close()
	}
	return nil
}
