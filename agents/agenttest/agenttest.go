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
	"github.com/ctlbench/ctlbench/settings"
)

const (
	seed = 10_007
	// Episodes are cut short, so that a long or slow one leaves room for what happens between them.
	episodeSteps = 250
	// unbrokenLimit is the step limit of an exploration, which the check never reaches.
	unbrokenLimit = 1_000_000

	controlStudy, explorationStudy = "control", "exploration"
	unseeded                       = "unseeded randomness: the same seed gave another run"
)

var playTime = 3 * time.Second

// Check plays the agent on the task, both with their defaults, and returns all the faults that it finds:
//
//   - an error, a panic or a hang
//   - an action that is out of range, NaN or not written
//   - randomness that does not come from the seed, or state shared between instances
//   - a borrowed slice that is kept or changed
//   - a frozen policy that changes the agent or does not follow its own seed
//   - a CostFollower that takes a malformed cost, or keeps a trace of a refused or replaced one
//   - a snapshot or weights that do not restore
//
// It plays 2,000 steps or 3 seconds, whichever ends first, and then repeats them. Calls are never
// interrupted, but one that alone outlasts the 3 seconds is not repeated. To check the learning
// of a slow agent, pass a factory whose settings are small.
//
// An agent whose study is "exploration" plays one unbroken episode, with the usual model if it is
// Guided. One whose study is "control" plays none: it fits 200 transitions for at most 3 seconds,
// predicts, and starts a trial of each challenge. Any other Fitter does both, if the task is a Sampler.
// A DynamicsUser on a task that is a gym.Dynamics only plays 20 steps, twice.
func Check(factory agents.Factory, task gym.Factory) error {
	if factory.Given == agents.TrueModel {
		if err := checkDynamicsUser(factory, task); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	if factory.Study != controlStudy {
		if err := checkEpisodes(factory, task); err != nil || factory.Study == explorationStudy {
			return err
		}
	}
	return checkControl(factory, task)
}

func checkEpisodes(factory agents.Factory, task gym.Factory) error {
	r := &recording{factory: factory, unbroken: factory.Study == explorationStudy}
	if err := probe.Run(func(t *probe.Trial) error { return r.play(t, task) }); err != nil {
		return err
	}
	return errors.Join(
		probe.Blame(r.repeat, unseeded, faults),
		probe.Run(r.loadWeights))
}

// recording is a first, undisturbed run.
type recording struct {
	factory agents.Factory
	spec    gym.Spec
	steps   []agents.Transition
	// unbroken marks an exploration, which has one episode, no rewards and no snapshots.
	unbroken bool
	// predicted is how the agent predicts the first step after the last, if it predicts.
	predicted []float32
	// weights are those after the last step, if the agent has any.
	weights map[string]agents.Array
}

func (r *recording) newAgent(t *probe.Trial, seed uint64) (agents.Agent, error) {
	agent, err := r.factory.New(r.spec, r.factory.Defaults(r.spec), seed)
	if err != nil {
		return nil, err
	}
	t.Hold(agent)
	return r.teamUp(t, agent, seed)
}

func (r *recording) newEnv(t *probe.Trial, task gym.Factory, list settings.List) (gym.Env, error) {
	env, err := task.New(list)
	if err != nil {
		return nil, err
	}
	t.Hold(env)
	env.Seed(seed)
	r.spec = env.Spec()
	return env, r.spec.Validate()
}

func (r *recording) play(t *probe.Trial, task gym.Factory) (err error) {
	list := task.Defaults
	if r.unbroken {
		if list, err = list.With(gym.StepLimitKey, unbrokenLimit); err != nil {
			return err
		}
	}
	env, err := r.newEnv(t, task, list)
	if err != nil {
		return err
	}
	if _, is := gym.As[gym.Explorable](env); r.unbroken && !is {
		return fmt.Errorf("%s explores, and %s has no cells to cover: name a task such as Corridor-v0", r.factory.Name, r.spec.ID)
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
			if step, err = r.step(env, agent, step.Next, false); err != nil {
				return r.at(len(r.steps), err)
			}
			if r.unbroken {
				step.Reward = 0
			} else if step.End == gym.Running && (n >= min(episodeSteps, most/4) || time.Since(episodeStart) > playTime/3) {
				step.End = gym.Truncated
			}
			if err := observe(agent, step, false); err != nil {
				return r.at(len(r.steps), err)
			}
			if time.Since(stepStart) > playTime {
				return nil
			}
			if r.steps = append(r.steps, step); r.unbroken && (n == most || time.Since(start) > playTime) {
				break
			}
		}
	}
	if r.predicted, err = r.predictFirstStep(agent); err != nil {
		return err
	}
	r.weights, err = weightsOf(agent)
	return err
}

// step has the agent act once on the task.
func (r *recording) step(env gym.Env, agent agents.Agent, obs []float32, spoil bool) (step agents.Transition, err error) {
	step = agents.Transition{Obs: obs, Next: make([]float32, len(obs))}
	if step.Action, err = r.act(agent, obs, spoil); err == nil {
		step.Reward, step.End, err = env.Step(step.Next, step.Action)
	}
	return step, err
}

// predictFirstStep shows what an exploration's model has learned, which no action may show.
func (r *recording) predictFirstStep(agent agents.Agent) ([]float32, error) {
	if _, hasModel := agent.(*team); !hasModel {
		return nil, nil
	}
	first := r.steps[0]
	return predict(agent, agents.Trajectory{Obs: [][]float32{first.Obs, first.Next}, Actions: [][]float32{first.Action}}, false)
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
