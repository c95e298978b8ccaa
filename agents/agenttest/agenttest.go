// Package agenttest checks that an agent keeps the contract of package agents.
package agenttest

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/probe"
)

const (
	seed = 10_007
	// Episodes are cut short, so that a long or slow one leaves room for what happens between them.
	episodeSteps = 250
)

var playTime = 3 * time.Second

// Check plays the agent on the task, both with their defaults, and returns all the faults that it finds:
//
//   - an error, a panic or a hang
//   - an action that is out of range, NaN or not written
//   - randomness that does not come from the seed, or state shared between instances
//   - a borrowed slice that is kept or changed
//   - a frozen policy that changes the agent or does not follow its own seed
//   - a snapshot or weights that do not restore
//
// It plays 2,000 steps or 3 seconds, whichever ends first, and then repeats them. Calls are never
// interrupted, but one that alone outlasts the 3 seconds is not repeated. To check the learning
// of a slow agent, pass a factory whose settings are small.
func Check(factory agents.Factory, task gym.Factory) error {
	r := &recording{factory: factory}
	if err := probe.Run(func(t *probe.Trial) error { return r.play(t, task) }); err != nil {
		return err
	}
	return errors.Join(
		probe.Blame(r.repeat, "unseeded randomness: the same seed gave another run", faults),
		probe.Run(r.loadWeights))
}

// recording is a first, undisturbed run.
type recording struct {
	factory agents.Factory
	spec    gym.Spec
	steps   []agents.Transition
	// weights are those after the last step, if the agent has any.
	weights map[string]agents.Array
}

func (r *recording) newAgent(t *probe.Trial, seed uint64) (agents.Agent, error) {
	agent, err := r.factory.New(r.spec, r.factory.Defaults(r.spec), seed)
	if err != nil {
		return nil, err
	}
	t.Hold(agent)
	return agent, nil
}

func (r *recording) play(t *probe.Trial, task gym.Factory) error {
	env, err := task.New(task.Defaults)
	if err != nil {
		return err
	}
	t.Hold(env)
	env.Seed(seed)
	r.spec = env.Spec()
	if err := r.spec.Validate(); err != nil {
		return err
	}
	agent, err := r.newAgent(t, seed)
	if err != nil {
		return err
	}
	size := r.spec.Observation.Size()
	most := probe.Steps(size + r.spec.Action.Size())
	for start := time.Now(); len(r.steps) < most && time.Since(start) < playTime; {
		step := agents.Transition{Next: make([]float32, size)}
		if err := env.Reset(step.Next); err != nil {
			return err
		}
		for n, episodeStart := 1, time.Now(); step.End == gym.Running; n++ {
			stepStart := time.Now()
			step = agents.Transition{Obs: step.Next, Next: make([]float32, size)}
			if step.Action, err = r.act(agent, step.Obs, false); err != nil {
				return r.at(len(r.steps), err)
			}
			if step.Reward, step.End, err = env.Step(step.Next, step.Action); err != nil {
				return r.at(len(r.steps), err)
			}
			if step.End == gym.Running && (n >= min(episodeSteps, most/4) || time.Since(episodeStart) > playTime/3) {
				step.End = gym.Truncated
			}
			if err := observe(agent, step, false); err != nil {
				return r.at(len(r.steps), err)
			}
			if time.Since(stepStart) > playTime {
				return nil
			}
			r.steps = append(r.steps, step)
		}
	}
	r.weights, err = weightsOf(agent)
	return err
}

// at says where in the run an error arose.
func (r *recording) at(index int, err error) error {
	episode, step := 1, 1
	for _, earlier := range r.steps[:index] {
		if step++; earlier.End != gym.Running {
			episode, step = episode+1, 1
		}
	}
	return fmt.Errorf("episode %d, step %d: %w", episode, step, err)
}

// act lends the agent buffers of its own, which it spoils afterwards if asked to.
func (r *recording) act(agent agents.Agent, obs []float32, spoil bool) ([]float32, error) {
	action, lent := probe.Blank(r.spec.Action.Size()), slices.Clone(obs)
	if err := agent.Act(action, lent); err != nil {
		return nil, fmt.Errorf("in Act: %w", err)
	}
	if !slices.Equal(lent, obs) {
		return nil, errors.New("the borrowed observation was changed by Act")
	}
	if !r.spec.Action.Contains(action) {
		return nil, fmt.Errorf("the action %s is out of range, NaN or not written: the task takes %v", probe.Show(action), r.spec.Action)
	}
	if spoil {
		defer probe.Spoil(action, lent)
	}
	return slices.Clone(action), nil
}

func observe(agent agents.Agent, step agents.Transition, spoil bool) error {
	lent := step
	lent.Obs, lent.Action, lent.Next = slices.Clone(step.Obs), slices.Clone(step.Action), slices.Clone(step.Next)
	if err := agent.Observe(lent); err != nil {
		return fmt.Errorf("in Observe: %w", err)
	}
	if !slices.Equal(lent.Obs, step.Obs) || !slices.Equal(lent.Action, step.Action) || !slices.Equal(lent.Next, step.Next) {
		return errors.New("a borrowed slice was changed by Observe")
	}
	if spoil {
		probe.Spoil(lent.Obs, lent.Action, lent.Next)
	}
	return nil
}
