package counterfactual

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/agenttest"
	"github.com/ctlbench/ctlbench/gym"
	_ "github.com/ctlbench/ctlbench/gym/cartpole"
	_ "github.com/ctlbench/ctlbench/gym/pendulum"
	_ "github.com/ctlbench/ctlbench/gym/wrap"
	"github.com/ctlbench/ctlbench/settings"
)

// pixelRun is an agent on a task that is shown as pictures.
type pixelRun struct {
	*testing.T
	factory agents.Factory
	task    gym.Factory
	env     gym.Env
	agent   *pixelAgent
}

func (r *pixelRun) check(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

// newPixelRun takes a small agent and small frames if it is tiny.
func newPixelRun(t *testing.T, id string, tiny bool) *pixelRun {
	r := &pixelRun{T: t}
	var err error
	r.factory, err = agents.Open("counterfactual")
	r.check(err)
	r.task, err = gym.Open("pixels:" + id)
	r.check(err)
	if defaults := r.factory.Defaults; tiny {
		r.task.Defaults, err = r.task.Defaults.With("frame_size", 24)
		r.check(err)
		r.factory.Defaults = func(spec gym.Spec) settings.List {
			list := defaults(spec)
			for key, value := range map[string]string{"planning": "0.2", "fitting": "0.2", "horizon": "16", "memory": "128"} {
				list, err = list.With(key, value)
				r.check(err)
			}
			return list
		}
	}
	r.env, err = r.task.New(r.task.Defaults)
	r.check(err)
	r.env.Seed(10_000)
	agent, err := r.factory.New(r.env.Spec(), r.factory.Defaults(r.env.Spec()), 10_000)
	r.check(err)
	r.agent = agent.(*pixelAgent)
	return r
}

// play returns the return of an episode of at most some steps.
func (r *pixelRun) play(policy agents.Agent, steps int, before func(step int)) (sum float64) {
	size := r.agent.view.spec.Observation.Size()
	t := agents.Transition{Obs: make([]float32, size), Next: make([]float32, size), Action: []float32{0}}
	r.check(r.env.Reset(t.Obs))
	for step := 0; t.End == gym.Running; step++ {
		if before != nil {
			before(step)
		}
		r.check(policy.Act(t.Action, t.Obs))
		var err error
		t.Reward, t.End, err = r.env.Step(t.Next, t.Action)
		if r.check(err); t.End == gym.Running && step+1 == steps {
			t.End = gym.Truncated
		}
		r.check(policy.Observe(t))
		t.Obs, t.Next, sum = t.Next, t.Obs, sum+t.Reward
	}
	return sum
}

// warm plays short episodes until there is a lens.
func (r *pixelRun) warm() *pixelRun {
	for !r.agent.HasLearned() {
		r.play(r.agent, 25, nil)
	}
	return r
}

func (r *pixelRun) weights() map[string]agents.Array {
	weights, err := r.agent.Weights()
	r.check(err)
	return weights
}

func TestPixelsKeepTheContract(t *testing.T) {
	for _, id := range []string{"CartPole-v1", "Pendulum-v1"} {
		r := newPixelRun(t, id, true)
		r.check(agenttest.Check(r.factory, r.task))
	}
}

func TestPixelsTeachASwingUp(t *testing.T) {
	r, best := newPixelRun(t, "Pendulum-v1", false), math.Inf(-1)
	for episode := 0; episode < 5 && best < -250; episode++ {
		best = max(best, r.play(r.agent, 200, nil))
	}
	if best < -250 {
		t.Errorf("the best of five returns is %v", best)
	}
}

func TestPixelsDropTheFilmOnceTheLensIsFinal(t *testing.T) {
	r := newPixelRun(t, "Pendulum-v1", true)
	for range 9 {
		r.play(r.agent, 200, nil)
	}
	if a := r.agent; len(a.film.Takes) > 0 || a.due != 0 || !a.HasLearned() {
		t.Errorf("after 1,800 steps the film has %d, and a fit is due at %d", len(a.film.Takes), a.due)
	}
}

func TestPixelsRefuseDamagedWeights(t *testing.T) {
	r := newPixelRun(t, "CartPole-v1", true).warm()
	good := r.weights()
	before := fmt.Sprint(good)
	for name, array := range good {
		spoiled := slices.Clone(array.Data)
		spoiled[0] = float32(math.NaN())
		for _, data := range [][]float32{nil, array.Data[1:], spoiled} {
			damaged := maps.Clone(good)
			damaged[name] = agents.Array{Shape: array.Shape, Data: data}
			if strings.Contains(name, ".") && r.agent.LoadWeights(damaged) == nil {
				t.Errorf("%s was taken with %d of its %d values, or with a NaN", name, len(data), len(array.Data))
			}
		}
	}
	if err := newPixelRun(t, "Pendulum-v1", true).agent.LoadWeights(good); err == nil {
		t.Error("the weights of another task were taken")
	}
	if fmt.Sprint(r.weights()) != before {
		t.Error("refused weights changed the agent")
	}
	snapshot, err := r.agent.Snapshot()
	if r.check(err); newPixelRun(t, "Pendulum-v1", true).agent.Restore(snapshot) == nil {
		t.Error("the snapshot of another task was taken")
	}
}

func TestPixelsRefuseACostAndUnboundedActions(t *testing.T) {
	r := newPixelRun(t, "Pendulum-v1", true)
	spec, s := r.env.Spec(), r.agent.config
	s.Cost = "obs[0]"
	if _, err := newAgent(spec, s, 0); err == nil || !strings.Contains(err.Error(), "shows images") {
		t.Errorf("a cost gave %v", err)
	}
	spec.Action = gym.Box([]float32{-gym.Unbounded}, []float32{gym.Unbounded})
	if _, err := newAgent(spec, r.agent.config, 0); err == nil || !strings.Contains(err.Error(), "bounded actions") {
		t.Errorf("unbounded actions gave %v", err)
	}
}
