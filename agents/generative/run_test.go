package generative

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	_ "github.com/ctlbench/ctlbench/gym/cartpole"
	_ "github.com/ctlbench/ctlbench/gym/pendulum"
)

const testSeed = 10000

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// build makes a preset's agent with changes such as "latent=3 hidden=8".
func build(t testing.TB, name string, spec gym.Spec, changes string) (*agent, error) {
	t.Helper()
	factory, err := agents.Open(name)
	check(t, err)
	list := factory.Defaults(spec)
	for change := range strings.FieldsSeq(changes) {
		key, value, _ := strings.Cut(change, "=")
		list, err = list.With(key, value)
		check(t, err)
	}
	made, err := factory.New(spec, list, testSeed)
	if err != nil {
		return nil, err
	}
	return made.(*agent), nil
}

// run is an agent on a task, with a hash of all that they did.
type run struct {
	t                 testing.TB
	agent             *agent
	env               gym.Env
	trace             hash.Hash
	obs, next, action []float32
}

func newRun(t testing.TB, name, task, changes string) *run {
	t.Helper()
	env, err := gym.Make(task)
	check(t, err)
	env.Seed(testSeed)
	spec := env.Spec()
	a, err := build(t, name, spec, changes)
	check(t, err)
	states := spec.Observation.Size()
	return &run{t, a, env, sha256.New(), make([]float32, states), make([]float32, states), make([]float32, spec.Action.Size())}
}

// episode lets the agent, or a policy frozen from it, play once. It calls before, if not nil, ahead of each step.
func (r *run) episode(player agents.Agent, before func(step int)) (episodeReturn float64) {
	check(r.t, r.env.Reset(r.obs))
	for step := 0; ; step++ {
		if before != nil {
			before(step)
		}
		check(r.t, player.Act(r.action, r.obs))
		reward, end, err := r.env.Step(r.next, r.action)
		check(r.t, err)
		check(r.t, player.Observe(agents.Transition{Obs: r.obs, Action: r.action, Next: r.next, Reward: reward, End: end}))
		check(r.t, binary.Write(r.trace, binary.LittleEndian, r.next))
		copy(r.obs, r.next)
		if episodeReturn += reward; end != gym.Running {
			return episodeReturn
		}
	}
}

// play adds training episodes.
func (r *run) play(episodes int) *run {
	for range episodes {
		r.episode(r.agent, nil)
	}
	return r
}

// hash sums up the steps so far and the decoder, whose last bits the actions may not yet show.
func (r *run) hash() string {
	weights, err := r.agent.model.decoder.MarshalBinary()
	check(r.t, err)
	return fmt.Sprintf("%.8x", sha256.Sum256(r.trace.Sum(weights)))
}

func (r *run) freeze() *policy {
	frozen, err := r.agent.Freeze(1)
	check(r.t, err)
	return frozen.(*policy)
}
