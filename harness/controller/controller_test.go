package controller_test

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/ctlbench/ctlbench/cli"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness"
	"github.com/ctlbench/ctlbench/harness/controller"
	"github.com/ctlbench/ctlbench/harness/internal/weights"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// train returns the file of a model whose shapes are not the preset's, and a copy of it outside its folder.
func train(t *testing.T) (inside, outside string) {
	dir := t.TempDir()
	args := strings.Fields("run --agent generative --set hidden=40 --seeds 10000 --episodes 8 --save-models --no-report --out")
	if harness.Execute(append(args, dir), io.Discard, t.Output()) != 0 {
		t.FailNow()
	}
	inside, outside = must(weights.Find(dir, "", "", nil)), filepath.Join(t.TempDir(), "model.safetensors")
	must(0, os.WriteFile(outside, must(os.ReadFile(inside)), 0o666))
	return inside, outside
}

// steer is the code that docs/goals.md shows.
func steer(path string, env gym.Env, obs []float32) error {
	c, err := controller.Load(path)
	for step := 0; err == nil && step < 1500; step++ {
		switch step {
		case 500:
			err = c.SetGoal([]float32{1, 0, 0, 0})
		case 1000:
			err = c.SetCost("(x + 1)^2")
		}
		action, actErr := c.Act(obs)
		_, _, stepErr := env.Step(obs, action)
		err = errors.Join(err, actErr, stepErr)
	}
	return err
}

func start(limit int) (gym.Env, []float32) {
	task := must(gym.Open("CartPole-v1"))
	env, obs := must(task.New(must(task.Defaults.With(gym.StepLimitKey, limit)))), make([]float32, 4)
	env.Seed(10_000)
	must(0, env.Reset(obs))
	return env, obs
}

func TestAFileAloneRunsAndChangesItsGoalAndCost(t *testing.T) {
	_, path := train(t)
	env, obs := start(1500)
	cart := &tracked{Env: env}
	must(0, steer(path, cart, obs))
	for step, want := range map[int]float64{499: 0, 999: 1, 1499: -1} {
		if math.Abs(cart.positions[step]-want) > 0.25 {
			t.Errorf("at step %d the cart is at %v, and not %v", step, cart.positions[step], want)
		}
	}
}

type tracked struct {
	gym.Env
	positions []float64
}

func (c *tracked) Step(obs, action []float32) (float64, gym.End, error) {
	defer func() { c.positions = append(c.positions, float64(obs[0])) }()
	return c.Env.Step(obs, action)
}

func actions(c *controller.Controller) (all []float32) {
	env, obs := start(100)
	must(0, c.Reset(0))
	for end := gym.Running; end == gym.Running; {
		action := must(c.Act(obs))
		_, end, _ = env.Step(obs, action)
		all = append(all, action...)
	}
	return all
}

func TestARefusalChangesNothingAndACostOutlastsAReset(t *testing.T) {
	_, path := train(t)
	c := must(controller.Load(path))
	plain := actions(c)
	must(0, c.SetCost("(x + 1)^2"))
	want := actions(c)
	_, short := c.Act([]float32{0})
	for i, err := range []error{short, c.SetCost("speed"), c.SetCost(""), c.SetGoal(nil), c.SetGoal([]float32{float32(math.NaN()), 0, 0, 0}), c.Change(map[string]any{"hidden": 8})} {
		if err == nil {
			t.Errorf("mistake %d was taken", i)
		}
	}
	if got := actions(c); !slices.Equal(got, want) || slices.Equal(got, plain) {
		t.Errorf("it takes %v under the cost, took %v, and %v without", got, want, plain)
	}
}

func TestAFileWithoutMetadataStillLoads(t *testing.T) {
	inside, outside := train(t)
	want := actions(must(controller.Load(outside)))
	arrays, _, err := weights.Read(inside)
	must(0, errors.Join(err, weights.Write(inside, arrays, nil), weights.Write(outside, arrays, nil)))
	if _, err := controller.Load(outside); err == nil || !strings.Contains(err.Error(), "agent= and env=") {
		t.Error(err)
	}
	for _, source := range []controller.Source{{Path: inside}, {Path: outside, Agent: "generative", Env: "CartPole-v1", Settings: map[string]any{"hidden": 40}}} {
		if got := actions(must(controller.Open(source))); !slices.Equal(got, want) {
			t.Errorf("%+v acts otherwise", source)
		}
	}
}

func TestASavedCommandIsNeverStarted(t *testing.T) {
	_, path := train(t)
	arrays, _, _ := weights.Read(path)
	mark := filepath.Join(t.TempDir(), "started")
	for _, external := range []bool{true, false} {
		entry := weights.SavedBy(path)
		entry.Agent.Name, entry.Agent.External = "exec:touch "+mark, external
		must(0, weights.Write(path, arrays, entry))
		_, err := controller.Load(path)
		status := harness.Execute([]string{"evaluate", path}, io.Discard, io.Discard)
		if _, missing := os.Stat(mark); err == nil || status != 2 || missing == nil {
			t.Errorf("got %v, the status %d and %v", err, status, missing)
		}
	}
}
