package ppo

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/learntest"
	"github.com/ctlbench/ctlbench/internal/nets"
)

// small fits many rounds into a few hundred steps, each with a last batch that is short.
const small = "hidden=12 rollout=70 batch=16 epochs=2 "

// variants cover each distribution, and each kind of scaling and schedule.
var variants = []struct{ task, changes, hash string }{
	{"CartPole-v1", "anneal_steps=1500", "60c99be0f5c175e0"},
	{"MountainCar-v0", "entropy_weight=0.01", "a9e158551a9d32c6"},
	{"Acrobot-v1", "", "dc83820e79f602c4"},
	{"Pendulum-v1", "sde_every=0", "6cfb6bf5caa5a9e1"},
	{"MountainCarContinuous-v0", "", "6b310394891541ea"},
}

func TestARoundEqualsStableBaselines(t *testing.T) {
	const settings = "hidden=5 rollout=12 batch=12 epochs=6 learning_rate=0.02 gamma=0.9 lambda=0.8 clip=0.1 entropy_weight=0.05 value_weight=0.3 "
	for name, changes := range map[string]string{"ppo discrete": "", "ppo continuous": "", "ppo gsde": "sde_every=1"} {
		t.Run(name, func(t *testing.T) {
			spec := learntest.UpdateSpec()
			if name == "ppo discrete" {
				spec.Action = gym.Discrete(3)
			}
			update, a := learntest.ReadUpdate(name), learntest.New("ppo", settings+changes, spec)
			update.Start(a)
			update.Compare(t, a)
		})
	}
}

// The update assumes that draws follow the probabilities that it works out.
func TestDrawsFollowTheirProbabilities(t *testing.T) {
	const draws = 20_000
	for name, changes := range map[string]string{"discrete": "", "continuous": "log_std=-1", "gsde": "log_std=-1 sde_every=1"} {
		spec := learntest.UpdateSpec()
		if name == "discrete" {
			spec.Action = gym.Discrete(3)
		}
		a := learntest.New("ppo", "hidden=4 orthogonal=false "+changes, spec).(*agent)
		obs, action := []float32{3, -2, 1}, make([]float32, spec.Action.Size())
		// Each of these has a mean of 1: a choice's count over its probability, or a squared offset over its variance.
		var means [3]float64
		for range draws {
			if err := a.Act(action, obs); err != nil {
				t.Fatal(err)
			}
			logProb := a.distribution.logProbs(a.actorTape, obs, a.drawn)[0]
			if g, is := a.distribution.(*gaussian); is {
				for i, value := range a.drawn {
					means[i] += math.Pow(float64(value-g.means[i]), 2) / float64(g.variance[i]) / draws
				}
			} else {
				means[int(action[0])] += math.Exp(-float64(logProb)) / draws
			}
		}
		for i, mean := range means[:a.actor.Outputs()] {
			if math.Abs(mean-1) > 0.05 {
				t.Errorf("%s: mean %d is %v, want 1", name, i, mean)
			}
		}
	}
}

func TestAnnealingEndsLearning(t *testing.T) {
	r := learntest.NewRun("ppo", small+"anneal_steps=280 standardise=true", "CartPole-v1")
	r.Play(140)
	a := r.Agent.(*agent)
	if a.adam.LearningRate != a.LearningRate/2 {
		t.Errorf("halfway, the learning rate is %v of %v", a.adam.LearningRate, a.LearningRate)
	}
	r.Play(140)
	before := learntest.Must(a.Weights())
	if r.Play(300); !reflect.DeepEqual(before, learntest.Must(a.Weights())) {
		t.Error("the weights changed after the schedule's end")
	}
}

func TestWeightsNeedTheScalingAndTheUnitsThatTheyWereTrainedWith(t *testing.T) {
	weights := learntest.Must(learntest.NewRun("ppo", "", "Acrobot-v1").Agent.(agents.Model).Weights())
	for change, want := range map[string]string{"standardise=false": "standardise=true", "relu=true": "relu_"} {
		err := learntest.NewRun("ppo", change, "Acrobot-v1").Agent.(agents.Model).LoadWeights(weights)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s the error is %v", change, err)
		}
	}
}

func TestLearnsCartPole(t *testing.T) {
	for _, units := range []string{"relu=false", "relu=true"} {
		r := learntest.NewRun("ppo", units, "CartPole-v1")
		if r.Play(50_000); r.Score(5) < 400 {
			t.Errorf("with %s the mean return is %v", units, r.Score(5))
		}
	}
}

func TestRolloutsOfOneStepKeepWeightsFinite(t *testing.T) {
	for _, v := range variants {
		r := learntest.NewRun("ppo", small+"rollout=1 "+v.changes, v.task)
		r.Play(50)
		for name, array := range learntest.Must(r.Agent.(agents.Model).Weights()) {
			if nets.HasNaN(array.Data) {
				t.Errorf("on %s, %s is %v", v.task, name, array.Data)
			}
		}
	}
}

func TestDivergenceIsAnError(t *testing.T) {
	a := learntest.NewRun("ppo", small, "Pendulum-v1").Agent
	if a.Act([]float32{0}, []float32{float32(math.NaN()), 0, 0}) == nil {
		t.Error("acted on NaN outputs")
	}
}

func TestUnfitTasksAreRefused(t *testing.T) {
	wide := gym.Box(make([]float32, 100_000), make([]float32, 100_000))
	learntest.Refuses(t, "ppo", map[string]gym.Spec{
		"vector observations": {Observation: gym.Image(1, 4, 4), Action: gym.Discrete(2)},
		"lower rollout":       {Observation: wide, Action: gym.Discrete(2)},
	})
}

func TestContract(t *testing.T) {
	for _, v := range variants {
		learntest.Contract(t, "ppo", small+v.changes, v.task, 300)
	}
}

// A change of these hashes changes published runs: raise the version with it.
func TestVersionIsPinned(t *testing.T) {
	for _, v := range variants {
		learntest.Pinned(t, "ppo", small+v.changes, v.task, 600, 1, v.hash)
	}
}

// BenchmarkPPO times a whole run of 303,104 steps, at the size of rl-tools' benchmark.
func BenchmarkPPO(b *testing.B) {
	for _, units := range [][2]string{{"tanh", "relu=false"}, {"relu", "relu=true"}} {
		b.Run(units[0], func(b *testing.B) {
			for b.Loop() {
				learntest.NewRun("ppo", "batch=256 epochs=2 sde_every=0 "+units[1], "Pendulum-v1").Play(303_104)
			}
		})
	}
}
