package pets

import (
	"math"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/learntest"
)

// small fits rounds and a full buffer into a few hundred steps.
const small = "members=2 hidden=8 batch=5 buffer=150 warm_up=30 train_every=17 updates=3 horizon=3 population=5 elites=2 iterations=2 "

var variants = []struct{ task, hash string }{{"CartPole-v1", "cb6588249dd605ad"}, {"Pendulum-v1", "80fa6b2c00c442a1"}}

// Every reward of CartPole is 1, so only a model of termination can balance it. Random actions return about 22, and -1,200 on Pendulum.
func TestLearnsFromRewardsAndTerminations(t *testing.T) {
	for task, least := range map[string]float64{"CartPole-v1": 100, "Pendulum-v1": -400} {
		r := learntest.NewRun("pets", "members=3 warm_up=800 updates=2000", task)
		r.Play(800)
		if got := r.Score(2); got < least {
			t.Errorf("on %s the mean return is %v", task, got)
		}
	}
}

func TestDivergenceIsAnError(t *testing.T) {
	policy := learntest.Must(learntest.NewRun("pets", small, "Pendulum-v1").Agent.(agents.Freezer).Freeze(0))
	if policy.Act([]float32{0}, []float32{float32(math.NaN()), 0, 0}) == nil {
		t.Error("acted on NaN returns")
	}
}

func TestUnfitTasksAreRefused(t *testing.T) {
	line, wide := gym.Box([]float32{0}, []float32{1}), gym.Box(make([]float32, 5000), make([]float32, 5000))
	learntest.Refuses(t, "pets", map[string]gym.Spec{
		"vector observations": {Observation: gym.Image(1, 4, 4), Action: line},
		"bounded":             {Observation: line, Action: gym.Box([]float32{0}, []float32{gym.Unbounded})},
		"lower buffer":        {Observation: wide, Action: line},
	})
}

func TestContract(t *testing.T) {
	for _, v := range variants {
		learntest.Contract(t, "pets", small, v.task, 200)
	}
}

// A change of these hashes changes published runs: raise the version with it.
func TestVersionIsPinned(t *testing.T) {
	for _, v := range variants {
		learntest.Pinned(t, "pets", small, v.task, 300, 1, v.hash)
	}
}

// BenchmarkPETS times a whole run of 1,000 steps.
func BenchmarkPETS(b *testing.B) {
	for b.Loop() {
		learntest.NewRun("pets", "", "Pendulum-v1").Play(1000)
	}
}
