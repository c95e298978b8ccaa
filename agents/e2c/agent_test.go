package e2c

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/agenttest"
	"github.com/ctlbench/ctlbench/agents/internal/background"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/trained"
)

// learner is what the agent of every preset is.
type learner interface {
	agents.Agent
	agents.Fitter
	agents.Predictor
	agents.Encoder
	agents.Freezer
	agents.Snapshotter
	agents.Model
	agents.Learner
}

var _ agents.TrajectoryFitter = (*agent)(nil)

// pinned holds small runs with their hashes. If one changes, so must the agent's version.
var pinned = []struct{ agent, task, changes, hash string }{
	{"e2c:compact", "Planar-v0", "train_steps=4 batch=8", "4e605dd8ec9e0f6e"},
	{"e2c:compact", "PixelPendulum-v0", tiny + everySwitch + "differences=true", "9f669aac6e901531"},
	{"e2c:compact", "Obstacles-v0", tiny + "multi_step=true replacement=false", "d43a095aa3305724"},
	{"e2c:paper", "Planar-v0", tiny + "warm_up=0", "9ac6977b786c31c9"},
	{"e2c:ae", "Planar-v0", tiny, "cc38d6277c0c1799"},
	{"e2c:vae", "Planar-v0", tiny + "prioritised=true", "dc7ea4759eb022ff"},
	{"e2c:line", "Line-v0", "train_steps=12", "a6fa0545a1308cfd"},
}

func (r run) snapshot(t *testing.T) []byte {
	snapshot, err := r.Snapshot()
	check(t, err)
	return snapshot
}

// finish trains to the end, and returns a hash of the weights, a prediction and some planned steps.
func (r run) finish(t *testing.T) string {
	return finish(t, r.agent, r.spec, r.data)
}

func finish(t *testing.T, r learner, spec gym.Spec, data []agents.Trajectory) string {
	fit(t, r, data)
	hash := sha256.New()
	add := func(rows ...[]float32) { check(t, binary.Write(hash, binary.LittleEndian, slices.Concat(rows...))) }
	weights, err := r.Weights()
	check(t, err)
	for _, name := range slices.Sorted(maps.Keys(trained.Parameters(weights))) {
		add(weights[name].Data)
	}
	d, futures := data[0], rows(3, spec.Observation.Size())
	check(t, r.Predict(futures, d.Obs[0], d.Actions))
	add(futures...)
	if policy, err := r.Freeze(1); !errors.Is(err, errors.ErrUnsupported) {
		check(t, err)
		check(t, policy.(agents.GoalFollower).SetGoal(data[1].Obs[0]))
		action := make([]float32, spec.Action.Size())
		for _, obs := range d.Obs[:3] {
			check(t, policy.Act(action, obs))
			add(append(policy.(agents.Planner).Plan(), action)...)
		}
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

func TestPinnedRuns(t *testing.T) {
	for _, c := range pinned {
		if got := newRun(t, c.agent, c.task, c.changes).finish(t); got != c.hash {
			t.Errorf("%s on %s with %s has the hash %s, want %s", c.agent, c.task, c.changes, got, c.hash)
		}
	}
}

func TestFitResumes(t *testing.T) {
	for _, c := range pinned {
		for _, share := range []int{1, 3} { // quarters: before and within the multi-step updates
			first := newRun(t, c.agent, c.task, c.changes)
			first.train(t, first.settings.TrainSteps*share/4)
			second := run{agent: build(t, c.agent, first.spec, c.changes), data: first.data}
			check(t, second.Restore(first.snapshot(t)))
			if got := second.finish(t); got != first.finish(t) || !bytes.Equal(first.snapshot(t), second.snapshot(t)) {
				t.Errorf("%s %s ends otherwise after a restore", c.agent, c.changes)
			}
		}
	}
}

func TestRestoreRefusesDamage(t *testing.T) {
	for name, damage := range map[string]func(*agent){
		"background": func(a *agent) { a.compressor.background = a.compressor.background[1:] },
		"order":      func(a *agent) { a.memory.replay.order[0] = 1000 },
		"used":       func(a *agent) { a.memory.replay.used = -1 },
		"priorities": func(a *agent) { a.memory.replay.priorities = a.memory.replay.priorities[1:] },
	} {
		r := newRun(t, "e2c:compact", "Planar-v0", tiny+"prioritised=true")
		r.train(t, 1)
		damage(r.agent)
		if build(t, "e2c:compact", r.spec, tiny+"prioritised=true").Restore(r.snapshot(t)) == nil {
			t.Errorf("a snapshot with a damaged %s is restored", name)
		}
	}
}

func TestContract(t *testing.T) {
	for _, c := range []struct{ agent, task, changes string }{
		{"e2c:compact", "Planar-v0", tiny + "horizon=2 candidates=2 iterations=1"}, {"e2c:line", "Line-v0", "train_steps=12"},
		{"e2c:fast", "Planar-v0", "train_steps=12 knots=4"}, {"e2c:fast", "PixelPendulum-v0", "train_steps=12 knots=4 horizon=3"},
		{"e2c", "Planar-v0", "train_steps=12 knots=4"}, {"e2c", "PixelPendulum-v0", "train_steps=12 knots=4 horizon=3"},
	} {
		task, err := gym.Open(c.task)
		check(t, err)
		check(t, agenttest.Check(factory(t, c.agent, makeTask(t, c.task).Spec(), c.changes), task))
	}
}

func TestSizesFollowTheShape(t *testing.T) {
	spec, _ := blobs(2, 0, 0)
	s := paper()
	paperForTask(&s, spec)
	if s.Latent != 3 || s.GoalWeight != 50 || !slices.Equal(s.Encoder, []int{800, 800}) {
		t.Errorf("two frames give %+v", s)
	}
}

func TestEachAlgorithmHasItsOwnKeysAndPrior(t *testing.T) {
	spec := makeTask(t, "Planar-v0").Spec()
	for _, preset := range []string{"fast", "paper", "compact", "ae", "vae", "line"} {
		f := factory(t, "e2c:"+preset, spec, "")
		keys, fast := f.Defaults(spec).Keys(), preset == "fast"
		if slices.Contains(keys, "knots") != fast || slices.Contains(keys, "multi_step") == fast || (f.Given == background.Still) != fast {
			t.Errorf("%s is given %s, and has the keys %v", f.Name, f.Given, keys)
		}
	}
}

func TestWeightsAreRefusedUnderAnotherMeaning(t *testing.T) {
	env := makeTask(t, "PixelPendulum-v0")
	spec, data := env.Spec(), sample(t, env, 30, 1)
	for _, c := range []struct{ agent, trained, loaded, refusal string }{
		{"e2c:compact", tiny, tiny + "differences=true", "trained with differences=false"},
		{"e2c:compact", tiny, tiny + "centre=false", "trained with centre=true"},
		{"e2c:compact", tiny + "refine=1", tiny + "refine=2", "trained with refine=1"},
		{"e2c:fast", "train_steps=1", "attention=false", "trained with attention=true"},
		{"e2c", "train_steps=1", "knots=5", "trained with knots=17"},
	} {
		original := newLearner(t, c.agent, spec, c.trained, testSeed)
		fit(t, original, data)
		weights, err := original.Weights()
		check(t, err)
		load := func(changes string, weights map[string]agents.Array) string {
			return fmt.Sprint(newLearner(t, c.agent, spec, changes, testSeed).LoadWeights(weights))
		}
		bare := trained.Parameters(weights) // as the first releases saved them
		for _, outcome := range [][2]string{
			{load(c.trained+" effort=2", weights), "<nil>"}, {load(c.loaded, weights), c.refusal},
			{load(c.trained+" trust_weights=true", bare), "<nil>"}, {load(c.loaded, bare), "does not record its settings"},
		} {
			if !strings.Contains(outcome[0], outcome[1]) {
				t.Errorf("%s with %s: got %s, want %s", c.agent, c.loaded, outcome[0], outcome[1])
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	planar, line := makeTask(t, "Planar-v0").Spec(), makeTask(t, "Line-v0").Spec()
	discrete := planar
	discrete.Action = gym.Discrete(2)
	for _, c := range []struct {
		agent         string
		spec          gym.Spec
		changes, want string
	}{
		{"e2c:compact", line, "", "needs images"},
		{"e2c:compact", discrete, "", "continuous actions"},
		{"e2c:compact", planar, "differences=true", "two or more frames"},
		{"e2c:compact", planar, "residual=true transition=8,9", "of one width"},
		{"e2c:compact", planar, "batch=65536", "would hold more"},
		{"e2c", line, "", "needs images"},
		{"e2c", discrete, "", "continuous actions"},
		{"e2c", planar, "batch=65536", "would hold more"},
		{"e2c:line", planar, "", "needs a box"},
		{"e2c:line", line, "attention=true", "has no"},
	} {
		f := factory(t, c.agent, c.spec, c.changes)
		if _, err := f.New(c.spec, f.Defaults(c.spec), testSeed); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s gives the error %v, want %q", c.agent, c.changes, err, c.want)
		}
	}
	for want, spoil := range map[string]func(*agents.Trajectory){
		"need 3 observations": func(d *agents.Trajectory) { d.Obs = d.Obs[1:] },
		"is not in image":     func(d *agents.Trajectory) { d.Obs[1][0] = 255 },
		"wrong length":        func(d *agents.Trajectory) { d.Actions[0] = nil },
		"steps in a row":      func(*agents.Trajectory) {},
	} {
		spec, data := blobs(1, 1, 2)
		spoil(&data[0])
		if _, err := build(t, "e2c:compact", spec, tiny+"multi_step=true").Fit(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Fit gives the error %v, want %q", err, want)
		}
	}
}
