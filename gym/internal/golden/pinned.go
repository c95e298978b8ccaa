package golden

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/gym/gymtest"
	"github.com/ctlbench/ctlbench/settings"
)

// Pinned compares a task's version, and a hash of every bit of its random episodes, with the wanted ones.
// The hash covers the defaults and a change of each setting in turn, since products of round defaults
// are exact and would hide a fused multiply-add. Each change must alter the episodes.
func Pinned(t *testing.T, id string, state func(gym.Env) []*float64, changes map[string]any, want string) {
	t.Helper()
	factory, err := gym.Open(id)
	if err != nil {
		t.Fatal(err)
	}
	list := factory.Defaults
	hashes := []string{play(t, factory, list, state)}
	for _, key := range list.Keys() {
		if key == "disturbance" { // for images only
			continue
		}
		if list, err = list.With(key, changes[key]); err != nil {
			t.Fatal(err)
		}
		hash := play(t, factory, list, state)
		if slices.Contains(hashes, hash) {
			t.Errorf("%s of %s has no effect", key, id)
		}
		hashes = append(hashes, hash)
	}
	if got := fmt.Sprintf("version %d %.8x", factory.Version, sha256.Sum256(fmt.Append(nil, hashes))); got != want {
		t.Errorf("%s has %s, want %s: a new hash needs a new version", id, got, want)
	}
}

func play(t *testing.T, factory gym.Factory, list settings.List, state func(gym.Env) []*float64) string {
	t.Helper()
	env, err := factory.New(list)
	if err != nil {
		t.Fatal(err)
	}
	spec, random, hash := env.Spec(), exact.NewRand(1), sha256.New()
	obs, action := make([]float32, spec.Observation.Size()), make([]float32, spec.Action.Size())
	env.Seed(1)
	reward, end := 0.0, gym.Truncated
	for step := range 1200 {
		if step%10 == 0 { // held actions reach further
			spec.Action.Sample(action, random)
		}
		if end == gym.Running {
			reward, end, err = env.Step(obs, action)
		} else {
			end, err = gym.Running, env.Reset(obs)
		}
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintln(hash, obs, reward, end)
		for _, value := range state(env) {
			fmt.Fprintln(hash, *value)
		}
	}
	return string(hash.Sum(nil))
}

// Contract runs the task checks, and expects a refusal of each of the bad actions.
func Contract(t *testing.T, id string, badActions ...[]float32) {
	t.Helper()
	factory, err := gym.Open(id)
	if err != nil {
		t.Fatal(err)
	}
	if err := gymtest.Check(factory); err != nil {
		t.Error(err)
	}
	env, obs := Started(t, id)
	for _, action := range badActions {
		if _, _, err := env.Step(obs, action); err == nil {
			t.Errorf("%s took the action %v", id, action)
		}
	}
	action := []float32{0}
	if n := testing.AllocsPerRun(10, func() { _, _, _ = env.Step(obs, action) }); n > 0 {
		t.Errorf("a step of %s allocates", id)
	}
}

// Started returns a task at the start of an episode, with settings as keys and values, and its observation.
func Started(t testing.TB, id string, changes ...any) (gym.Env, []float32) {
	t.Helper()
	factory, err := gym.Open(id)
	list := factory.Defaults
	for i := 0; i < len(changes) && err == nil; i += 2 {
		list, err = list.With(changes[i].(string), changes[i+1])
	}
	if err != nil {
		t.Fatal(err)
	}
	env, err := factory.New(list)
	if err != nil {
		t.Fatal(err)
	}
	spec := env.Spec()
	obs := make([]float32, spec.Observation.Size())
	if err := env.Reset(obs); err != nil {
		t.Fatal(err)
	}
	return env, obs
}
