package counterfactual

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/agenttest"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

// A hash that changes needs a new Version.
func TestRunsArePinned(t *testing.T) {
	for _, test := range []struct{ task, changes, hash string }{
		{"CartPole-v1", "", "c9a49764e454c2c3"},
		{"Acrobot-v1", "", "c93080aa22721815"},
		{"CartPoleSwingUp-v0", "", "bf54e2eba733cd0b"},
		{"Pendulum-v1", "cost=1-obs[0]+action[0]^2", "1188dcc4c64e21c4"},
	} {
		r := newRun(t, task(test.task), tiny+" "+test.changes)
		r.train(3, 30)
		p := r.frozen()
		r.check(p.SetGoal(r.obs))
		r.play(p, 10)
		if got := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, r.actions, must(r.agent.Weights())))); got != test.hash || factory("").Version != 1 {
			t.Errorf("%s hashes to %s, want %s", test.task, got, test.hash)
		}
	}
}

func TestItKeepsTheContract(t *testing.T) {
	for _, id := range []string{"CartPole-v1", "MountainCar-v0", "CartPoleSwingUp-v0"} {
		if err := agenttest.Check(factory(tiny), must(gym.Open(id))); err != nil {
			t.Errorf("%s: %v", id, err)
		}
	}
}

func TestItLearnsFromRewardsInAFewEpisodes(t *testing.T) {
	for _, test := range []struct {
		task            string
		episodes, steps int
		want            float64
	}{{"CartPole-v1", 2, 200, 200}, {"MountainCar-v0", 3, 200, -115}, {"CartPoleSwingUp-v0", 4, 60, 40}} {
		if got := newRun(t, task(test.task), "").train(test.episodes, test.steps); got < test.want {
			t.Errorf("%s: the best of %d returns is %v, want %v", test.task, test.episodes, got, test.want)
		}
	}
}

// Scaling by a power of two changes no digit, so the very same actions must follow.
func TestUnitsChangeNothing(t *testing.T) {
	for id, scales := range map[string][]float32{"CartPole-v1": {1024, 1.0 / 64, 8, 1.0 / 4096}, "Pendulum-v1": {4, 512, 1.0 / 1024}} {
		plain := newRun(t, task(id), tiny)
		scaled := newRun(t, disguised{Env: task(id), scales: scales, offsets: make([]float32, len(scales)), rewardScale: 1.0 / 2048, random: exact.NewRand(1)}, tiny)
		plain.train(3, 40)
		if scaled.train(3, 40); !slices.Equal(plain.actions, scaled.actions) {
			t.Errorf("%s: in other units the actions are %v, and not %v", id, scaled.actions, plain.actions)
		}
	}
}

func TestItSeesThroughOffsetsAndNoise(t *testing.T) {
	r := newRun(t, disguised{Env: task("MountainCarContinuous-v0"), scales: []float32{0.003, 700}, offsets: []float32{0.05, 273}, rewardScale: 1, noise: 3, random: exact.NewRand(1)}, "")
	if got := r.train(1, 999); got < 90 || !slices.Equal(r.agent.model.Controlled, []int{0, 1}) {
		t.Errorf("the return is %v, and it takes the values %v to be controlled", got, r.agent.model.Controlled)
	}
}

func TestAFrozenPolicyServesACostAndAGoal(t *testing.T) {
	r := newRun(t, task("CartPole-v1"), "planning=8")
	r.train(2, 60)
	for want, ask := range map[float32]func(*policy) error{
		1:    func(p *policy) error { return p.SetCost("abs(x - 1)") },
		-0.5: func(p *policy) error { return p.SetGoal([]float32{-0.5, 0, 0, 0}) },
	} {
		p := r.frozen()
		if r.check(ask(p)); p.SetCost("x +") == nil || p.SetGoal([]float32{1}) == nil {
			t.Error("a broken cost or goal was taken")
		}
		if steps := r.play(p, 250); steps < 250 || math.Abs(float64(r.obs[0]-want)) > 0.1 {
			t.Errorf("after %v steps the cart is at %v, want %v", steps, r.obs[0], want)
		}
	}
}

func TestItImaginesWhatThenHappens(t *testing.T) {
	r := newRun(t, task("Pendulum-v1"), "planning=2")
	r.train(1, 100)
	p, obs, action := r.frozen(), make([]float32, 3), []float32{0}
	r.check(r.env.Reset(obs))
	r.check(p.Act(action, obs))
	_, _, err := r.env.Step(obs, action)
	r.check(err)
	plan := p.Imagine()
	for i, v := range obs {
		if math.Abs(float64(plan.Future[0][i]-v)) > 0.01 || len(plan.Ahead) < 24 {
			t.Fatalf("it imagined %v as the first of %d steps, and saw %v", plan.Future[0], len(plan.Ahead), obs)
		}
	}
}

// Weights come from files, so whatever one value holds must be refused or harmless.
func TestDamagedWeightsAreRefusedOrHarmless(t *testing.T) {
	for _, id := range []string{"CartPole-v1", "Pendulum-v1"} {
		r, random := newRun(t, task(id), tiny), exact.NewRand(1)
		r.train(2, 30)
		good := must(r.agent.Weights())
		for _, name := range slices.Sorted(maps.Keys(good)) {
			for _, value := range []float32{float32(math.NaN()), -1, 0, 0.5, 3, 1e30, -1e30} {
				damaged, data := maps.Clone(good), slices.Clone(good[name].Data)
				data[random.IntN(min(len(data), 6))] = value
				damaged[name] = agents.Array{Shape: good[name].Shape, Data: data}
				loaded := newRun(t, task(id), tiny)
				if err := loaded.agent.LoadWeights(damaged); err == nil && math.IsNaN(float64(value)) {
					t.Errorf("%s was taken with a NaN", name)
				} else if err != nil && loaded.agent.model.Steps() > 0 {
					t.Errorf("refusing %s changed the agent", name)
				}
				loaded.train(1, 3) // the task refuses an action outside its space
			}
		}
	}
}

func TestItRefusesWhatItCannotPlay(t *testing.T) {
	box := func(n int, bound float32) gym.Space {
		return gym.Box(slices.Repeat([]float32{-bound}, n), slices.Repeat([]float32{bound}, n))
	}
	for want, spec := range map[string]gym.Spec{
		"in a box":        {Observation: gym.Discrete(4), Action: box(1, 1)},
		"bounded actions": {Observation: box(2, 1), Action: box(1, gym.Unbounded)},
		"128 observed":    {Observation: box(129, 1), Action: box(1, 1)},
		"32 actions":      {Observation: box(2, 1), Action: gym.Discrete(33)},
	} {
		if _, err := agents.Make("counterfactual", spec, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	r, nan := newRun(t, task("Pendulum-v1"), tiny), []float32{0, float32(math.NaN()), 0}
	if r.agent.Act([]float32{0}, nan) == nil || r.agent.Observe(agents.Transition{Obs: nan, Next: nan, Action: []float32{0}}) == nil {
		t.Error("a NaN was taken")
	}
}
