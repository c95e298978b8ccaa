package counterfactual

import (
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	_ "github.com/ctlbench/ctlbench/gym/acrobot"
	_ "github.com/ctlbench/ctlbench/gym/mountaincar"
	_ "github.com/ctlbench/ctlbench/gym/swingup"
	"github.com/ctlbench/ctlbench/internal/learntest"
)

const (
	tuningSeed = 10_000
	// tiny is for tests of what holds however badly it plans.
	tiny = "planning=0.3 fitting=0.3 horizon=24 memory=64"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func factory(changes string) agents.Factory { return learntest.Factory("counterfactual", changes) }

// run is the agent on a task.
type run struct {
	testing.TB
	env   gym.Env
	agent *agent
	// actions holds all that were taken, and obs the latest observation.
	actions, obs []float32
}

func newRun(t testing.TB, env gym.Env, changes string) *run {
	f := factory(changes)
	env.Seed(tuningSeed)
	return &run{TB: t, env: env, agent: must(f.New(env.Spec(), f.Defaults(env.Spec()), tuningSeed)).(*agent)}
}

func task(id string) gym.Env { return must(gym.Make(id)) }

// play returns the return of an episode of at most some steps.
func (r *run) play(policy agents.Agent, steps int) (sum float64) {
	spec := r.env.Spec()
	t := agents.Transition{Obs: make([]float32, spec.Observation.Size()), Next: make([]float32, spec.Observation.Size()), Action: make([]float32, spec.Action.Size())}
	r.check(r.env.Reset(t.Obs))
	for step := 1; t.End == gym.Running; step++ {
		r.check(policy.Act(t.Action, t.Obs))
		var err error
		t.Reward, t.End, err = r.env.Step(t.Next, t.Action)
		if r.check(err); t.End == gym.Running && step == steps {
			t.End = gym.Truncated
		}
		r.check(policy.Observe(t))
		t.Obs, t.Next, sum, r.actions = t.Next, t.Obs, sum+t.Reward, append(r.actions, t.Action...)
	}
	r.obs = t.Obs
	return sum
}

// train plays episodes of at most some steps, and returns the best return.
func (r *run) train(episodes, steps int) float64 {
	best := r.play(r.agent, steps)
	for range episodes - 1 {
		best = max(best, r.play(r.agent, steps))
	}
	return best
}

func (r *run) frozen() *policy { return must(r.agent.Freeze(1)).(*policy) }

func (r *run) check(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}
