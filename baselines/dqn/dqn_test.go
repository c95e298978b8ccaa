package dqn

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/agenttest"
	"github.com/ctlbench/ctlbench/gym"
	_ "github.com/ctlbench/ctlbench/gym/acrobot"
	_ "github.com/ctlbench/ctlbench/gym/cartpole"
	_ "github.com/ctlbench/ctlbench/gym/mountaincar"
	_ "github.com/ctlbench/ctlbench/gym/pendulum"
	"github.com/ctlbench/ctlbench/internal/learntest"
	"github.com/ctlbench/ctlbench/internal/replay"
	"github.com/ctlbench/ctlbench/settings"
)

const testSeed = 10000

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// run is an agent on CartPole-v1.
type run struct {
	*agent
	env  gym.Env
	step agents.Transition
}

func newRun(s Settings) *run {
	env := must(gym.Make("CartPole-v1"))
	env.Seed(testSeed)
	return &run{must(newAgent(env.Spec(), s, testSeed)).(*agent), env, agents.Transition{
		Obs: make([]float32, 4), Next: make([]float32, 4), Action: make([]float32, 1), End: gym.Terminated,
	}}
}

func (r *run) play(t testing.TB, steps int) {
	s := &r.step
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	for range steps {
		copy(s.Obs, s.Next)
		if s.End != gym.Running {
			check(r.env.Reset(s.Obs))
		}
		check(r.Act(s.Action, s.Obs))
		var err error
		s.Reward, s.End, err = r.env.Step(s.Next, s.Action)
		check(err)
		check(r.Observe(*s))
	}
}

// small keeps a preset's algorithm, and fits rounds and a full buffer into a few hundred steps.
func small(s Settings) Settings {
	s.Hidden, s.Batch, s.Buffer, s.WarmUp, s.EpsilonSteps = 12, 8, 150, 30, 200
	s.TrainEvery, s.Updates = min(s.TrainEvery, 16), min(s.Updates, 4)
	return s
}

// counting returns a buffer that was given steps from i to i+1, each paying 1, with these ends.
func counting(capacity int, ends ...gym.End) *replay.Buffer {
	r := replay.New(capacity, gym.Spec{Observation: gym.Box([]float32{0}, []float32{9}), Action: gym.Discrete(1)})
	for i, end := range ends {
		r.Add(agents.Transition{Obs: []float32{float32(i)}, Next: []float32{float32(i + 1)}, Action: []float32{0}, Reward: 1, End: end})
	}
	return r
}

func TestTargets(t *testing.T) {
	const on, fell, cut = gym.Running, gym.Terminated, gym.Truncated
	for _, c := range []struct {
		name            string
		replay          *replay.Buffer
		step, lookahead int
		next, target    float32
	}{
		{"a time limit is no failure", counting(9, cut, on), 0, 1, 1, 10.9},
		{"a fall is", counting(9, fell, on), 0, 1, 1, 1},
		{"two steps ahead", counting(9, on, on, on), 0, 2, 2, 1.99 + 9.801},
		{"up to a time limit", counting(9, on, cut, on), 0, 3, 2, 1.99 + 9.801},
		{"up to a fall", counting(9, on, fell, on), 0, 3, 2, 1.99},
		{"round the ring, up to the newest step", counting(3, on, on, on, on), 2, 3, 4, 1.99 + 9.801},
	} {
		var s sample
		s.read(c.replay, c.step, c.lookahead, 0.99)
		if got := s.target(10); s.next[0] != c.next || math.Abs(float64(got-c.target)) > 1e-5 {
			t.Errorf("%s: target %v from state %v, want %v from %v", c.name, got, s.next[0], c.target, c.next)
		}
	}
}

// In one state whose best action pays 1, values settle at 1 if episodes
// terminate, and at 1 / (1 - gamma) if they are cut short.
func TestLearnedValues(t *testing.T) {
	spec := gym.Spec{Observation: gym.Box([]float32{0}, []float32{1}), Action: gym.Discrete(3)}
	for end, want := range map[gym.End][]float32{gym.Terminated: {0, 0, 1}, gym.Truncated: {1, 1, 2}} {
		for _, s := range []Settings{small(zoo), small(tuned)} {
			s.Gamma, s.LearningRate, s.TrainEvery, s.Updates = 0.5, 0.01, 1, 1
			a, obs := must(newAgent(spec, s, testSeed)).(*agent), []float32{0}
			for i := range 900 {
				_ = a.Observe(agents.Transition{Obs: obs, Next: obs, Action: []float32{float32(i % 3)}, Reward: float64(i % 3 / 2), End: end})
			}
			got := a.onlineTape.Forward(obs)
			if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 0.05 }) {
				t.Errorf("%v: values %v, want %v", end, got, want)
			}
		}
	}
}

func TestZooSchedule(t *testing.T) {
	s := zoo
	s.Hidden, s.Updates = 4, 1
	r := newRun(s)
	for _, c := range []struct {
		steps, rounds int
		epsilon       float64
	}{{0, 0, 1}, {1023, 0, 0.87724}, {1024, 1, 0.87712}, {4000, 12, 0.52}, {9000, 32, 0.04}} {
		r.play(t, c.steps-r.steps)
		if r.rounds != c.rounds || math.Abs(r.epsilon()-c.epsilon) > 1e-9 {
			t.Errorf("step %d: %d rounds and epsilon %v, want %+v", r.steps, r.rounds, r.epsilon(), c)
		}
	}
}

func TestOnlyBuiltInTasksChangeTheDefaults(t *testing.T) {
	defaults := func(name string, spec gym.Spec) Settings {
		return settings.Into[Settings](must(agents.Open(name)).Defaults(spec))
	}
	for id, targetEvery := range map[string]int{"CartPole-v1": 10, "MountainCar-v0": 600, "Acrobot-v1": 250} {
		spec := must(gym.Make(id)).Spec()
		if got := defaults("dqn", spec); got.TargetEvery != targetEvery || (got == zoo) != (id == "CartPole-v1") {
			t.Errorf("on %s the defaults are %+v", id, got)
		}
		if got := defaults("dqn:tuned", spec); (got == tuned) != (id == "CartPole-v1") {
			t.Errorf("on %s dqn:tuned is %+v", id, got)
		}
		if spec.Observation.Names = nil; defaults("dqn", spec) != zoo || defaults("dqn:tuned", spec) != tuned {
			t.Errorf("a served %s changes the defaults", id)
		}
	}
}

func TestRestLastsUntilAFailure(t *testing.T) {
	s := small(tuned)
	s.Rest, s.TrainEvery = true, 1
	r := newRun(s)
	r.play(t, 50)
	for _, c := range []struct {
		end    gym.End
		rounds int
	}{{gym.Truncated, 0}, {gym.Running, 0}, {gym.Truncated, 0}, {gym.Terminated, 1}, {gym.Running, 1}} {
		before := r.rounds
		r.step.End = c.end
		if err := r.Observe(r.step); err != nil || r.rounds-before != c.rounds {
			t.Fatalf("%+v: %d rounds, error %v", c, r.rounds-before, err)
		}
	}
}

func TestABatchOfOneKeepsWeightsFinite(t *testing.T) {
	for _, s := range []Settings{small(zoo), small(tuned)} {
		s.Batch, s.WarmUp, s.TrainEvery = 1, 0, 1
		r := newRun(s)
		r.play(t, 200)
		for name, array := range must(r.Weights()) {
			if slices.ContainsFunc(array.Data, func(w float32) bool { return !(math.Abs(float64(w)) < 1e6) }) {
				t.Errorf("%s is %v", name, array.Data)
			}
		}
	}
}

func TestLoadedWeightsKeepTheirInputScale(t *testing.T) {
	trained, loaded := newRun(small(tuned)), newRun(small(tuned))
	trained.play(t, 100)
	if err := loaded.LoadWeights(must(trained.Weights())); err != nil {
		t.Fatal(err)
	}
	loaded.play(t, 50)
	if got, want := loaded.scaler.Scale, trained.scaler.Scale; !slices.Equal(got, want) {
		t.Errorf("scale %v, want %v", got, want)
	}
}

func TestDivergenceIsAnError(t *testing.T) {
	policy := must(newRun(small(zoo)).Freeze(0))
	if policy.Act([]float32{0}, []float32{float32(math.NaN()), 0, 0, 0}) == nil {
		t.Error("acted on NaN values")
	}
}

func TestUnfitTasksAreRefused(t *testing.T) {
	wide := gym.Spec{Observation: gym.Box(make([]float32, 5000), make([]float32, 5000)), Action: gym.Discrete(2)}
	learntest.Refuses(t, "dqn", map[string]gym.Spec{"discrete actions": must(gym.Make("Pendulum-v1")).Spec(), "lower buffer": wide})
}

func TestContract(t *testing.T) {
	for _, s := range []Settings{small(zoo), small(tuned)} {
		factory := agents.Definition[Settings]{Name: "dqn", Defaults: s, New: newAgent}.Factory()
		if err := agenttest.Check(factory, must(gym.Open("CartPole-v1"))); err != nil {
			t.Error(err)
		}
	}
}

func TestStepsAllocateNothing(t *testing.T) {
	s := small(tuned)
	s.Buffer = 1000
	r := newRun(s)
	r.play(t, 300)
	if n := testing.AllocsPerRun(2, func() { r.play(t, 50) }); n > 0 {
		t.Errorf("%v allocations in 50 steps", n)
	}
}

// A change of these hashes changes published runs: raise the version with it.
func TestVersionIsPinned(t *testing.T) {
	got := fmt.Sprint("version ", must(agents.Open("dqn")).Version)
	for _, s := range []Settings{zoo, tuned} {
		r, hash := newRun(small(s)), sha256.New()
		r.play(t, 400)
		fmt.Fprintln(hash, s)
		hash.Write(must(binary.Append(must(r.online.MarshalBinary()), binary.LittleEndian, *r.replay.State()[0].(*[]float32))))
		got += fmt.Sprintf(" %.8x", hash.Sum(nil))
	}
	if want := "version 1 fe41ab119b7de686 0c89f53e668dba9c"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// BenchmarkDQN times a whole run of 50,000 steps at RL Zoo's settings.
func BenchmarkDQN(b *testing.B) {
	for b.Loop() {
		newRun(zoo).play(b, 50_000)
	}
}
