package wrap_test

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	_ "github.com/ctlbench/ctlbench/gym/acrobot"
	"github.com/ctlbench/ctlbench/gym/gymtest"
	_ "github.com/ctlbench/ctlbench/gym/mountaincar"
	_ "github.com/ctlbench/ctlbench/gym/swingup"
	"github.com/ctlbench/ctlbench/settings"
)

// A hash that changes needs a new version of its task.
var filmedTasks = map[string]string{
	"CartPole-v1":        "9bffbffbf168",
	"Pendulum-v1":        "cbf7cf352be0",
	"Acrobot-v1":         "f84964bcb978",
	"MountainCar-v0":     "7477294cc281",
	"CartPoleSwingUp-v0": "08b3da744fcc",
	"Line-v0":            "2d7e15d98e22",
	"PixelPendulum-v0":   "0efffc94d091",
	"Planar-v0":          "c97f363bc574",
}

// play takes random steps in tasks that have the same actions, and looks at their observations after each step and reset.
func play(steps int, look func(obs [][]float32), envs ...gym.Env) {
	spec, random, end := envs[0].Spec(), exact.NewRand(1), gym.Truncated
	action, obs := make([]float32, spec.Action.Size()), make([][]float32, len(envs))
	for range steps {
		spec.Action.Sample(action, random)
		resets := end != gym.Running
		for i, env := range envs {
			var err error
			if obs[i] = blank(env); resets {
				end, err = gym.Running, env.Reset(obs[i])
			} else {
				_, end, err = env.Step(obs[i], action)
			}
			must(0, err)
		}
		look(obs)
	}
}

func TestPixelsArePinned(t *testing.T) {
	for id, want := range filmedTasks {
		hash := sha256.New()
		play(100, func(obs [][]float32) { must(0, binary.Write(hash, binary.LittleEndian, obs[0])) }, start(must(gym.Registered("pixels:"+id))))
		if got := fmt.Sprintf("%.6x", hash.Sum(nil)); got != want {
			t.Errorf("%s has the hash %s", id, got)
		}
	}
}

func TestPixelsKeepTheTaskAndTheContract(t *testing.T) {
	for _, id := range []string{"CartPole-v1", "CartPoleSwingUp-v0"} {
		inner, task := must(gym.Open(id)), must(gym.Open("pixels:"+id))
		task.Defaults = must(task.Defaults.With("frame_size", 16))
		plain, env := start(inner), start(task)
		if !slices.Equal(interfaces(env), interfaces(plain)) || task.Maker != inner.Maker || env.Spec().Success != plain.Spec().Success || env.Spec().ID != task.Name {
			t.Errorf("%s lost an interface, its maker, its rule for success or its name", task.Name)
		}
		if err := gymtest.Check(task); err != nil {
			t.Error(id, err)
		}
	}
}

func TestPixelsTakeTheTasksSettingsAndPutNoiseOnThePicture(t *testing.T) {
	task := must(gym.Open("pixels:CartPole-v1"))
	task.Defaults = must(must(task.Defaults.With("step_limit", 7)).With("obs_noise", 0.1))
	env := start(task)
	obs := blank(env)
	if must(0, env.Reset(obs)); env.Spec().StepLimit != 7 || slices.Max(obs[:100]) == 0 {
		t.Errorf("the step limit is %d, or the sky has no noise", env.Spec().StepLimit)
	}
}

// centroid returns the mean column of some rows of the newer frame.
func centroid(env gym.Env, obs []float32, top, bottom int) (column float64) {
	columns, sum := env.Spec().Observation.Shape[2], 0.0
	for i := top * columns; i < bottom*columns; i++ {
		v := float64(obs[len(obs)/2+i])
		sum, column = sum+v, column+v*float64(i%columns)
	}
	return column / sum
}

func TestCartPolesAngleCanBeRead(t *testing.T) {
	env, worst := start(must(gym.Open("pixels:CartPole-v1"))), 0.0
	shape := env.Spec().Observation.Shape
	stretch := 480 / float64(shape[2]) / (180 / float64(shape[1]))
	play(300, func(obs [][]float32) {
		upper := centroid(env, obs[0], 14, 15)
		lower := centroid(env, obs[0], 24, 25)
		worst = max(worst, math.Abs(math.Atan(stretch*(upper-lower)/10)-float64(obs[1][2])))
	}, env, start(must(gym.Open("CartPole-v1"))))
	if worst > 1e-4 {
		t.Errorf("two rows give the angle to within %.2g rad", worst)
	}
}

func TestAGoalImageShowsTheCartAtItsTarget(t *testing.T) {
	env := start(must(gym.Open("pixels:CartPole-v1")))
	obs, goal := blank(env), blank(env)
	must(0, env.Reset(obs))
	as[gym.Targeted](env).GoalAt(goal, 1.2)
	columns := float64(env.Spec().Observation.Shape[2])
	if column := centroid(env, goal, 0, 25); math.Abs((column+0.5)*480/columns-340) > 0.01 || !slices.Equal(goal[:len(goal)/2], goal[len(goal)/2:]) {
		t.Errorf("the pole is in column %v, or the goal's frames differ", column)
	}
	before := slices.Clone(obs)
	if step(env, obs, 1); !slices.Equal(obs[:len(obs)/2], before[len(obs)/2:]) {
		t.Error("the older frame is not the newer one of the step before")
	}
}

// drawn hides all of a task but its picture, as a user's or a served task does.
type drawn struct {
	gym.Env
	render func(goal []float32) (image.Image, error)
}

func (d drawn) Render(goal []float32) (image.Image, error) { return d.render(goal) }

func init() {
	gym.RegisterScheme("drawn", func(id string) (gym.Factory, error) {
		return gym.Factory{Name: "drawn:" + id, External: true, Digest: "digest", New: func(settings.List) (gym.Env, error) {
			env, pictures := must(gym.Make(strings.TrimPrefix(id, "once "))), 0
			if id == "Line-v0" {
				return struct{ gym.Env }{env}, nil
			}
			return drawn{env, func(goal []float32) (image.Image, error) {
				if pictures++; pictures > 1 && strings.HasPrefix(id, "once ") {
					return nil, errors.New("no more film")
				}
				return as[gym.Renderer](env).Render(goal)
			}}, nil
		}}, nil
	})
}

func TestAShrunkPictureMatchesTheSketch(t *testing.T) {
	for _, id := range []string{"CartPole-v1", "Pendulum-v1", "Acrobot-v1", "MountainCar-v0", "CartPoleSwingUp-v0"} {
		var difference, ink float64
		play(10, func(obs [][]float32) {
			for i, v := range obs[0] {
				difference, ink = difference+math.Abs(float64(v-obs[1][i])), ink+float64(v)
			}
		}, start(must(gym.Open("pixels:"+id))), start(must(gym.Open("pixels:drawn:"+id))))
		if difference > 0.08*ink {
			t.Errorf("%s differs by %.1f%% of its ink", id, 100*difference/ink)
		}
	}
}

func TestPixelsOfOutsideTasks(t *testing.T) {
	task := must(gym.Open("pixels:drawn:once Pendulum-v1"))
	if _, err := gym.Registered(task.Name); err == nil || !task.External || task.Digest != "digest" {
		t.Error("an outside task must keep its digest, and never start from a recorded name")
	}
	env := start(task)
	must(0, env.Reset(blank(env)))
	if _, _, err := env.Step(blank(env), []float32{0}); err == nil || !strings.Contains(err.Error(), "no more film") {
		t.Errorf("a failed picture gave %v", err)
	}
	if _, err := gym.Make("pixels:drawn:Line-v0"); err == nil || !strings.Contains(err.Error(), "cannot draw itself") {
		t.Errorf("a task without a picture gave %v", err)
	}
}

func TestASketchedStepAllocatesNothing(t *testing.T) {
	for _, id := range []string{"CartPole-v1", "Pendulum-v1", "Acrobot-v1", "MountainCar-v0", "CartPoleSwingUp-v0"} {
		env := start(must(gym.Open("pixels:" + id)))
		obs, action := blank(env), []float32{0}
		must(0, env.Reset(obs))
		if n := testing.AllocsPerRun(5, func() { step(env, obs, action...) }); n > 0 {
			t.Errorf("a step of %s allocates %v times", id, n)
		}
	}
}

func BenchmarkPixelsStep(b *testing.B) {
	for _, id := range []string{"CartPole-v1", "Pendulum-v1", "MountainCar-v0", "drawn:CartPole-v1"} {
		b.Run(id, func(b *testing.B) {
			env := start(must(gym.Open("pixels:" + id)))
			obs, action := blank(env), []float32{0}
			for b.Loop() {
				if _, _, err := env.Step(obs, action); err != nil {
					must(0, env.Reset(obs))
				}
			}
		})
	}
}
