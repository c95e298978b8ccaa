package agenttest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/probe"
)

const (
	spoiled probe.Disturbance = 1 << iota
	accompanied
	evaluated
	restored
)

var faults = []probe.Fault{
	{Disturbance: spoiled, Text: "kept a borrowed slice: the run changed when buffers were overwritten after each call"},
	{Disturbance: accompanied, Text: "shared state: the run changed when a second instance played beside it"},
	{Disturbance: evaluated, Text: "evaluation is at fault: a frozen policy must follow its own seed and, like a prediction, leave the agent unchanged"},
	{Disturbance: restored, Text: "the snapshot does not restore: a new instance must go on exactly as the first"},
}

// sideSteps is the most that a second instance or a frozen policy plays.
const sideSteps = 20

// repeat shows a new agent the recorded transitions, and expects the recorded actions.
func (r *recording) repeat(t *probe.Trial, d probe.Disturbance) error {
	agent, err := r.newAgent(t, seed)
	if err != nil {
		return err
	}
	if d&accompanied != 0 {
		other, err := r.newAgent(t, seed+1)
		if err != nil {
			return err
		}
		if _, err := r.playAside(other); err != nil {
			return err
		}
	}
	pauses := r.pauses()
	for i, step := range r.steps {
		action, err := r.act(agent, step.Obs, d&spoiled != 0)
		if err == nil && !slices.Equal(action, step.Action) {
			err = fmt.Errorf("the action was %s, and in the first run %s", probe.Show(action), probe.Show(step.Action))
		}
		if err == nil {
			err = observe(agent, step, d&spoiled != 0)
		}
		if err == nil && d&restored != 0 && !r.unbroken && slices.Contains(pauses, i) {
			agent, err = r.replace(t, agent)
		}
		// After the replacement, which would undo some of what evaluation can harm.
		if err == nil && d&evaluated != 0 && slices.Contains(pauses, i) {
			err = r.evaluate(agent)
		}
		if err != nil {
			return r.at(i, err)
		}
	}
	if r.predicted != nil {
		if predicted, err := r.predictFirstStep(agent); err != nil || !slices.Equal(predicted, r.predicted) {
			return errors.Join(errors.New("the model's predictions are not those of the first run"), err)
		}
	}
	return r.compareWeights(agent)
}

// pauses returns the steps that end the first episode, and those two thirds and five sixths of the way.
// An exploration can pause after any step.
func (r *recording) pauses() []int {
	var ends []int
	for i, step := range r.steps {
		if step.End != gym.Running || r.unbroken {
			ends = append(ends, i)
		}
	}
	if len(ends) == 0 {
		return nil
	}
	last := len(ends) - 1
	return []int{ends[0], ends[last*2/3], ends[last*5/6]}
}

// playAside shows an agent the start of the first episode, and returns its actions.
func (r *recording) playAside(agent agents.Agent) (actions []float32, err error) {
	for _, step := range r.steps[:min(sideSteps, len(r.steps))] {
		if step.Action, err = r.act(agent, step.Obs, false); err != nil {
			return nil, err
		}
		actions = append(actions, step.Action...)
		if err = observe(agent, step, false); err != nil || step.End != gym.Running {
			break
		}
	}
	return actions, err
}

// evaluate plays three frozen policies of one seed: as they come, told the goal that they already have, and told another.
func (r *recording) evaluate(agent agents.Agent) error {
	freezer, ok := agent.(agents.Freezer)
	if !ok {
		return nil
	}
	moved := slices.Clone(r.spec.Goal)
	if moved != nil {
		moved[0] += 0.5
	}
	var actions [3][]float32
	for i, goal := range [][]float32{nil, slices.Clone(r.spec.Goal), moved} {
		err := probe.Run(func(t *probe.Trial) error {
			frozen, err := freezer.Freeze(seed + 2)
			if err != nil {
				return probe.Optional(err)
			}
			t.Hold(frozen)
			if follower, ok := frozen.(agents.GoalFollower); ok && goal != nil {
				if err := probe.Optional(follower.SetGoal(goal)); err != nil {
					return err
				}
				probe.Spoil(goal)
			}
			actions[i], err = r.playAside(frozen)
			return err
		})
		if err != nil {
			return fmt.Errorf("the frozen policy: %w", err)
		}
	}
	if !slices.Equal(actions[0], actions[1]) {
		return errors.New("two frozen policies with the same seed and goal acted differently")
	}
	if err := r.checkCosts(freezer); err != nil {
		return fmt.Errorf("the frozen policy: %w", err)
	}
	return nil
}

// replace returns a new instance that has restored the agent's snapshot, or the agent if it has none.
func (r *recording) replace(t *probe.Trial, agent agents.Agent) (agents.Agent, error) {
	snapshotter, ok := agent.(agents.Snapshotter)
	if !ok {
		return agent, nil
	}
	snapshot, err := snapshotter.Snapshot()
	if err != nil {
		return agent, probe.Optional(err)
	}
	successor, err := r.newAgent(t, seed)
	if err != nil {
		return nil, err
	}
	return successor, successor.(agents.Snapshotter).Restore(snapshot)
}
