package e2c

import (
	"slices"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	_ "github.com/ctlbench/ctlbench/gym/threelink"
	_ "github.com/ctlbench/ctlbench/gym/wrap"
	"github.com/ctlbench/ctlbench/internal/trained"
)

var _ agents.Collector = (*collector)(nil)

func disturbedTask(t *testing.T, id, disturbance string) gym.Env {
	task, err := gym.Open(id)
	check(t, err)
	list, err := task.Defaults.With("disturbance", disturbance)
	check(t, err)
	env, err := task.New(list)
	check(t, err)
	env.Seed(testSeed)
	return env
}

// If one of these hashes changes, so must the agent's version. The runs use a finder, a denoiser and a chain.
func TestPinnedDefaultRuns(t *testing.T) {
	for _, c := range []struct {
		task, disturbance, array string
		steps                    int
		hash                     string
	}{
		{"Planar-v0", "all", "vision.finder", 300, "730cfb56a1255a8b"},
		{"PixelPendulum-v0", "shake", "vision.denoiser.weights", 700, "8ea2f1f202c4b1c0"},
		{"ThreeLink-v0", "none", "vision.coverage", 200, "24089f23ae84d7d0"},
	} {
		env := disturbedTask(t, c.task, c.disturbance)
		spec, data := env.Spec(), sample(t, env, c.steps/2, 2)
		const small = "knots=7 landmarks=20 train_steps=20"
		a := newLearner(t, "e2c", spec, small, testSeed)
		if got := finish(t, a, spec, data); got != c.hash {
			t.Errorf("e2c on %s has the hash %s, want %s", c.task, got, c.hash)
		}
		snapshot, err := a.Snapshot()
		check(t, err)
		restored := newLearner(t, "e2c", spec, small, testSeed+1)
		check(t, restored.Restore(snapshot))
		if got := finish(t, restored, spec, data); got != c.hash {
			t.Errorf("a restored e2c on %s has the hash %s, want %s", c.task, got, c.hash)
		}
		if weights, _ := a.Weights(); len(weights[c.array].Data) == 0 {
			t.Errorf("the model of %s has no %s", c.task, c.array)
		}
	}
}

func TestDefaultControlsThroughEveryDisturbanceAtOnce(t *testing.T) {
	env := disturbedTask(t, "Planar-v0", "all")
	a := newLearner(t, "e2c", env.Spec(), "train_steps=500 knots=9", testSeed)
	fit(t, a, sample(t, env, 1500, 1))
	if got := score(t, a, env, 4); got[0] < 70 {
		t.Errorf("the plane scores %v", got)
	}
}

// Version 1 of e2c was e2c:fast, whose first files did not record their settings.
func TestDefaultLoadsAModelOfFast(t *testing.T) {
	env := makeTask(t, "PixelPendulum-v0")
	spec, data := env.Spec(), sample(t, env, 3000, 1)
	old := newLearner(t, "e2c:fast", spec, "train_steps=800 attention=false", testSeed)
	fit(t, old, data)
	weights, err := old.Weights()
	check(t, err)
	for _, weights := range []map[string]agents.Array{weights, trained.Parameters(weights)} {
		a := newLearner(t, "e2c", spec, "train_steps=0", testSeed)
		check(t, a.LoadWeights(weights))
		fit(t, a, data[:20])
		if got := score(t, a, env, 1); got[0] < 99 || got[1] < 75 || !slices.Equal(a.Encode(data[0].Obs[0]), old.Encode(data[0].Obs[0])) {
			t.Errorf("the loaded model scores %v, or encodes otherwise", got)
		}
	}
}

func TestDefaultNamesABadTrajectory(t *testing.T) {
	spec, data := blobs(1, 4, 2)
	data[2].Obs[1][0] = 255
	if _, err := newLearner(t, "e2c", spec, "", testSeed).Fit(data); err == nil || !strings.Contains(err.Error(), "trajectory 2: an observation is not in") {
		t.Errorf("Fit gives the error %v", err)
	}
}
