// Package learntest drives learning agents in their tests.
package learntest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/agenttest"
	"github.com/ctlbench/ctlbench/gym"
	_ "github.com/ctlbench/ctlbench/gym/acrobot"     // Acrobot-v1
	_ "github.com/ctlbench/ctlbench/gym/cartpole"    // CartPole-v1
	_ "github.com/ctlbench/ctlbench/gym/mountaincar" // MountainCar-v0, MountainCarContinuous-v0
	_ "github.com/ctlbench/ctlbench/gym/pendulum"    // Pendulum-v1
	"github.com/ctlbench/ctlbench/settings"
)

// Seed is the first of the seeds for tuning.
const Seed = 10_000

// Must returns the value, and panics on an error.
func Must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// Factory returns an agent whose defaults on any task are changed by words of the form KEY=VALUE.
func Factory(name, changes string) agents.Factory {
	factory := Must(agents.Open(name))
	defaults := factory.Defaults
	factory.Defaults = func(spec gym.Spec) settings.List {
		list := defaults(spec)
		for change := range strings.FieldsSeq(changes) {
			key, value, _ := strings.Cut(change, "=")
			list = Must(list.With(key, value))
		}
		return list
	}
	return factory
}

// New returns such an agent.
func New(name, changes string, spec gym.Spec) agents.Agent {
	factory := Factory(name, changes)
	return Must(factory.New(spec, factory.Defaults(spec), Seed))
}

// Run is an agent on a task.
type Run struct {
	Agent agents.Agent
	env   gym.Env
	step  agents.Transition
}

// NewRun returns an agent, with changed settings, before its first episode of a task.
func NewRun(name, changes, task string) *Run {
	env := Must(gym.Make(task))
	env.Seed(Seed)
	spec := env.Spec()
	inputs := spec.Observation.Size()
	return &Run{New(name, changes, spec), env, agents.Transition{
		Obs: make([]float32, inputs), Next: make([]float32, inputs), Action: make([]float32, spec.Action.Size()), End: gym.Terminated,
	}}
}

// Play makes some steps, and starts episodes as needed.
func (r *Run) Play(steps int) {
	for range steps {
		r.stepWith(r.Agent)
	}
}

func (r *Run) stepWith(agent agents.Agent) {
	s := &r.step
	if s.Obs, s.Next = s.Next, s.Obs; s.End != gym.Running {
		check(r.env.Reset(s.Obs))
	}
	check(agent.Act(s.Action, s.Obs))
	var err error
	s.Reward, s.End, err = r.env.Step(s.Next, s.Action)
	check(err)
	check(agent.Observe(*s))
}

// Score returns the frozen policy's mean return over new episodes.
func (r *Run) Score(episodes int) (mean float64) {
	for episode := range episodes {
		policy := Must(r.Agent.(agents.Freezer).Freeze(uint64(episode)))
		r.step.End = gym.Terminated
		for ended := false; !ended; ended = r.step.End != gym.Running {
			r.stepWith(policy)
			mean += r.step.Reward / float64(episodes)
		}
	}
	return mean
}

// hash returns a digest of every bit of the agent's weights and its latest step, and of the defaults on the task.
func (r *Run) hash(name string) string {
	defaults := Must(agents.Open(name)).Defaults(r.env.Spec()).Values()
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, Must(r.Agent.(agents.Model).Weights()), r.step, defaults)))
}

// Pinned expects the agent to be of a version, and to have a hash after some steps of a task.
func Pinned(t *testing.T, name, changes, task string, steps, version int, hash string) {
	t.Helper()
	r := NewRun(name, changes, task)
	r.Play(steps)
	if got, gotVersion := r.hash(name), Must(agents.Open(name)).Version; got != hash || gotVersion != version {
		t.Errorf("on %s the hash is %s in version %d, want %s in version %d", task, got, gotVersion, hash, version)
	}
}

// Refuses expects the agent to refuse each task, with an error that holds the task's key.
func Refuses(t *testing.T, name string, tasks map[string]gym.Spec) {
	t.Helper()
	for want, spec := range tasks {
		if _, err := agents.Make(name, spec, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %q", err, want)
		}
	}
}

// Contract runs the agent checks on a task. It also expects steps to allocate nothing once some have been made.
func Contract(t *testing.T, name, changes, task string, steps int) {
	t.Helper()
	if err := agenttest.Check(Factory(name, changes), Must(gym.Open(task))); err != nil {
		t.Errorf("on %s: %v", task, err)
	}
	r := NewRun(name, changes, task)
	if r.Play(steps); !r.Agent.(agents.Learner).HasLearned() {
		t.Errorf("on %s: nothing was learned in %d steps", task, steps)
	}
	if n := testing.AllocsPerRun(1, func() { r.Play(steps) }); n > 0 {
		t.Errorf("on %s: %v allocations in %d steps", task, n, steps)
	}
}

// Update is a piece of training by Stable-Baselines3. testdata/updates.py has its settings.
type Update struct {
	Before, After map[string][]float32
	Steps         []agents.Transition
	// Normals are the random numbers that it used.
	Normals []float32
}

// ReadUpdate returns the update of a name.
func ReadUpdate(name string) Update {
	var file struct{ Updates map[string]Update }
	check(json.Unmarshal(Must(os.ReadFile("../../testdata/updates.json")), &file))
	return file.Updates[name]
}

// UpdateSpec returns the task of the updates that have continuous actions.
func UpdateSpec() gym.Spec {
	return gym.Spec{Observation: gym.Box([]float32{-9, -9, -9}, []float32{9, 9, 9}), Action: gym.Box([]float32{-1, 0}, []float32{1, 4})}
}

// Start gives the agent the weights before the update, and shows it the steps.
func (u Update) Start(agent agents.Agent) {
	model := agent.(agents.Model)
	weights := Must(model.Weights())
	for name, values := range u.Before {
		weights[name] = agents.Array{Shape: weights[name].Shape, Data: values}
	}
	check(model.LoadWeights(weights))
	for _, step := range u.Steps {
		check(agent.Observe(step))
	}
}

// Compare expects the weights after the update. It moves them by about 0.1, and they must agree to 0.00002.
func (u Update) Compare(t *testing.T, agent agents.Agent) {
	t.Helper()
	if len(u.After) == 0 {
		t.Fatal("the reference has no such update")
	}
	weights := Must(agent.(agents.Model).Weights())
	for name, want := range u.After {
		for i, got := range weights[name].Data {
			if !(math.Abs(float64(got-want[i])) <= 2e-5) {
				t.Errorf("%s[%d] went from %v to %v, want %v", name, i, u.Before[name][i], got, want[i])
				break
			}
		}
	}
}
