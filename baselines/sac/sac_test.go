package sac

import (
	"math"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/learntest"
)

// small fits rounds and a full buffer into a few hundred steps.
const small = "hidden=12 batch=9 buffer=150 warm_up=30 train_every=7 updates=2 "

// The second has gSDE and a fixed temperature.
var variants = []struct{ task, hash string }{{"Pendulum-v1", "d9286e93902c4655"}, {"MountainCarContinuous-v0", "3383b25dd6785497"}}

func TestUpdatesEqualStableBaselines(t *testing.T) {
	const settings = "hidden=5 batch=12 learning_rate=0.02 gamma=0.9 tau=0.3 alpha=0.3 "
	for name, changes := range map[string]string{"sac": "", "sac gsde": "sde=true learn_alpha=false"} {
		t.Run(name, func(t *testing.T) {
			update, a := learntest.ReadUpdate(name), learntest.New("sac", settings+changes, learntest.UpdateSpec()).(*agent)
			update.Start(a)
			a.actor.normals = func(dst []float32) { update.Normals = update.Normals[copy(dst, update.Normals):] }
			for step := range update.Steps {
				a.load(step, step)
			}
			for range 4 {
				a.update()
			}
			update.Compare(t, a)
		})
	}
}

// The best action is off centre in a range that is not -1 to 1, and one action value has no range at all.
func TestFindsTheBestActionInItsOwnUnits(t *testing.T) {
	spec := gym.Spec{Observation: gym.Box([]float32{0}, []float32{1}), Action: gym.Box([]float32{10, 7}, []float32{30, 7})}
	a := learntest.New("sac", "hidden=32 batch=32 learning_rate=0.003 alpha=0.02 learn_alpha=false", spec)
	obs, action := []float32{1}, make([]float32, 2)
	for range 1500 {
		if err := a.Act(action, obs); err != nil {
			t.Fatal(err)
		}
		_ = a.Observe(agents.Transition{Obs: obs, Next: obs, Action: action, Reward: -math.Abs(float64(action[0])-25) / 10, End: gym.Terminated})
	}
	if err := learntest.Must(a.(agents.Freezer).Freeze(0)).Act(action, obs); err != nil || math.Abs(float64(action[0])-25) > 0.5 || action[1] != 7 {
		t.Errorf("the action is %v (%v), want 25 and 7", action, err)
	}
}

func TestLearnsPendulum(t *testing.T) {
	r := learntest.NewRun("sac", "hidden=64 batch=100", "Pendulum-v1")
	if r.Play(10_000); r.Score(10) < -300 {
		t.Errorf("the mean return is %v", r.Score(10))
	}
}

func TestDivergenceIsAnError(t *testing.T) {
	a := learntest.NewRun("sac", small+"warm_up=0", "Pendulum-v1").Agent
	if a.Act([]float32{0}, []float32{float32(math.NaN()), 0, 0}) == nil {
		t.Error("acted on NaN outputs")
	}
}

func TestUnfitTasksAreRefused(t *testing.T) {
	line, wide := gym.Box([]float32{0}, []float32{1}), gym.Box(make([]float32, 100_000), make([]float32, 100_000))
	learntest.Refuses(t, "sac", map[string]gym.Spec{
		"continuous actions": {Observation: line, Action: gym.Discrete(2)},
		"bounded":            {Observation: line, Action: gym.Box([]float32{0}, []float32{gym.Unbounded})},
		"lower buffer":       {Observation: wide, Action: line},
	})
}

func TestContract(t *testing.T) {
	for _, v := range variants {
		learntest.Contract(t, "sac", small, v.task, 200)
	}
}

// A change of these hashes changes published runs: raise the version with it.
func TestVersionIsPinned(t *testing.T) {
	for _, v := range variants {
		learntest.Pinned(t, "sac", small, v.task, 600, 1, v.hash)
	}
}

// BenchmarkSAC times a whole run of 10,000 steps, at the size of rl-tools' benchmark.
func BenchmarkSAC(b *testing.B) {
	for b.Loop() {
		learntest.NewRun("sac", "hidden=64 batch=100", "Pendulum-v1").Play(10_000)
	}
}
