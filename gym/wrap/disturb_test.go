package wrap_test

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/gym/gymtest"
	_ "github.com/ctlbench/ctlbench/gym/pixelpendulum"
)

var disturbances = []string{"object", "light", "shake", "texture", "all"}

func disturbed(id, kind string) gym.Factory {
	task := must(gym.Open(id))
	task.Defaults = must(task.Defaults.With("disturbance", kind))
	return task
}

func blank(env gym.Env) []float32 {
	space := env.Spec().Observation
	return make([]float32, space.Size())
}

func step(env gym.Env, obs []float32, action ...float32) {
	_, _, err := env.Step(obs, action)
	must(0, err)
}

func TestDisturbedTasksKeepTheirInterfacesAndTheContract(t *testing.T) {
	for _, id := range []string{"Planar-v0", "PixelPendulum-v0", "Corridor-v0"} {
		task := disturbed(id, "all")
		if got, want := interfaces(start(task)), interfaces(start(disturbed(id, "none"))); !slices.Equal(got, want) {
			t.Errorf("%s has the interfaces %v, and undisturbed %v", id, got, want)
		}
		if err := gymtest.Check(task); err != nil {
			t.Error(id, err)
		}
	}
}

func TestDisturbancesChangeEveryPictureAndNoState(t *testing.T) {
	for _, kind := range disturbances {
		plain, env := start(disturbed("PixelPendulum-v0", "none")), start(disturbed("PixelPendulum-v0", kind))
		for name, look := range map[string]func(gym.Env, []float32){
			"Reset":       func(e gym.Env, obs []float32) { must(0, e.Reset(obs)) },
			"Step":        func(e gym.Env, obs []float32) { must(0, e.Reset(obs)); step(e, obs, 0.5) },
			"SampleStart": func(e gym.Env, obs []float32) { must(0, as[gym.Sampler](e).SampleStart(obs)) },
			"SampleStep": func(e gym.Env, obs []float32) {
				must(0, as[gym.Sampler](e).SampleStart(obs))
				must(0, as[gym.Sampler](e).SampleStep(obs, []float32{0}))
			},
			"DrawGoal": func(e gym.Env, obs []float32) { must(0, e.Reset(obs)); as[gym.Challenger](e).DrawGoal(obs) },
		} {
			want, got, changed := blank(env), blank(env), 0
			for range 20 {
				look(plain, want)
				if look(env, got); !slices.Equal(got, want) {
					changed++
				}
			}
			// A shake of zero in both frames is rare.
			if changed < 19 || !slices.Equal(as[gym.Stateful](env).State(), as[gym.Stateful](plain).State()) {
				t.Errorf("%s changed %d of 20 pictures of %s, or the state", kind, changed, name)
			}
		}
	}
}

func TestFramesAreConsecutiveAndGoalsIndependent(t *testing.T) {
	for _, kind := range disturbances {
		env := start(disturbed("PixelPendulum-v0", kind))
		obs, next, goal := blank(env), blank(env), blank(env)
		half := len(obs) / 2
		// The pendulum starts in its goal and stays there, so whatever differs is the disturbance.
		must(0, env.Reset(obs))
		if as[gym.Challenger](env).DrawGoal(goal); slices.Equal(goal, obs) || slices.Equal(obs[:half], obs[half:]) {
			t.Errorf("%s is the same in the goal and the observation, or in both frames", kind)
		}
		for range 20 {
			if step(env, next, 0); !slices.Equal(next[:half], obs[half:]) {
				t.Fatalf("under %s, a frame changed as it became the older one", kind)
			}
			copy(obs, next)
		}
	}
}

func TestTheObjectIsAboutAsLargeAsTheAgent(t *testing.T) {
	for id, agent := range map[string]float64{"Planar-v0": 4, "Corridor-v0": 9, "PixelPendulum-v0": 90} {
		plain, env := start(disturbed(id, "none")), start(disturbed(id, "object"))
		want, got, added := blank(env), blank(env), 0.0
		const draws = 200
		for range draws {
			must(0, plain.Reset(want))
			must(0, env.Reset(got))
			for i := range got {
				added += math.Abs(float64(got[i]-want[i])) / float64(draws*env.Spec().Observation.Shape[0])
			}
		}
		if added < agent/2 || added > 2*agent {
			t.Errorf("the object adds %.1f pixels to %s, whose agent has %v", added, id, agent)
		}
	}
}

func TestTheCameraShakesByUpToTwoPixels(t *testing.T) {
	env := start(disturbed("PixelPendulum-v0", "shake"))
	obs, seen := blank(env), map[[2]int]bool{}
	must(0, start(disturbed("PixelPendulum-v0", "none")).Reset(obs))
	tip := slices.Index(obs, 1)
	for range 300 {
		must(0, env.Reset(obs))
		moved := slices.Index(obs, 1)
		down, right := moved/48-tip/48, moved%48-tip%48
		if seen[[2]int{down, right}] = true; max(down, -down, right, -right) > 2 {
			t.Fatalf("the picture moved by %d, %d", down, right)
		}
	}
	if len(seen) != 25 {
		t.Errorf("saw %d of the 25 offsets", len(seen))
	}
}

// A hash that changes needs a new name for the disturbance, since no task's version covers it.
func TestDisturbancesArePinned(t *testing.T) {
	env, hash := start(disturbed("PixelPendulum-v0", "all")), sha256.New()
	obs := blank(env)
	for range 10 {
		must(0, env.Reset(obs))
		for range 50 {
			step(env, obs, 0.5)
			must(0, binary.Write(hash, binary.LittleEndian, obs))
		}
		as[gym.Challenger](env).DrawGoal(obs)
		must(0, binary.Write(hash, binary.LittleEndian, obs))
	}
	if got := fmt.Sprintf("%.6x", hash.Sum(nil)); got != "00b2900f01bd" {
		t.Errorf("got %s", got)
	}
}

func TestADisturbanceRefusesVectors(t *testing.T) {
	task := disturbed("Pendulum-v1", "light")
	if _, err := task.New(task.Defaults); err == nil || !strings.Contains(err.Error(), "needs images") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkDisturbedStep(b *testing.B) {
	for _, kind := range disturbances {
		b.Run(kind, func(b *testing.B) {
			env := start(disturbed("PixelPendulum-v0", kind))
			obs, action, sampler := blank(env), []float32{0}, as[gym.Sampler](env)
			must(0, sampler.SampleStart(obs))
			for b.Loop() {
				must(0, sampler.SampleStep(obs, action))
			}
		})
	}
}
