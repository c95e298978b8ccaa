package sight

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	_ "github.com/ctlbench/ctlbench/gym/cartpole"
	_ "github.com/ctlbench/ctlbench/gym/pendulum"
	_ "github.com/ctlbench/ctlbench/gym/wrap"
	"github.com/ctlbench/ctlbench/internal/vector"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// shoot films random episodes, and returns the task's own observation after each step.
func shoot(id string, noise float64, steps int, seed uint64) (env gym.Env, film *Film, truth [][]float32) {
	task := must(gym.Open("pixels:" + id))
	env, film = must(task.New(must(task.Defaults.With("obs_noise", noise)))), &Film{}
	twin, random := must(gym.Make(id)), exact.NewRand(seed)
	spec, own := env.Spec(), twin.Spec()
	env.Seed(seed)
	twin.Seed(seed)
	t := agents.Transition{Obs: make([]float32, spec.Observation.Size()), Next: make([]float32, spec.Observation.Size()), Action: []float32{0}}
	for i := range steps {
		state := make([]float32, own.Observation.Size())
		if film.Starts(i) {
			must(0, errors.Join(env.Reset(t.Next), twin.Reset(state)))
		}
		copy(t.Obs, t.Next)
		spec.Action.Sample(t.Action, random)
		var errs [2]error
		t.Reward, t.End, errs[0] = env.Step(t.Next, t.Action)
		_, _, errs[1] = twin.Step(state, t.Action)
		must(0, errors.Join(errs[:]...))
		film.Add(t)
		truth = append(truth, state)
	}
	return env, film, truth
}

// mismatch returns the share of a true value's variance that one value of the tracked state does not explain.
func mismatch(l *Lens, film *Film, truth [][]float32, tracked, actual int) float64 {
	var x, y []float64
	tracker := l.NewTracker()
	for i := range film.Takes {
		if step, measured := tracker.Follow(film.Step(i)); measured {
			x, y = append(x, float64(step.Next[tracked])), append(y, float64(truth[i][actual]))
		}
	}
	for _, values := range [][]float64{x, y} {
		vector.AddScaled(values, -vector.Mean(values), slices.Repeat([]float64{1}, len(values)))
	}
	return 1 - vector.Dot(x, y)*vector.Dot(x, y)/vector.Dot(x, x)/vector.Dot(y, y)
}

func TestACartAndItsPoleComeApart(t *testing.T) {
	for seed := range uint64(4) {
		env, film, truth := shoot("CartPole-v1", 0, 110, seed)
		l := must(Fit(env.Spec(), film))
		if l.circular || len(l.axes) != 2 || l.memory != 0 {
			t.Fatalf("seed %d: the lens has the axes %v and the memory %v", seed, l.axes, l.memory)
		}
		// The spin includes the last push, which no frame shows yet.
		if angle, spin := mismatch(l, film, truth, 0, 2), mismatch(l, film, truth, 2, 3); angle > 0.01 || spin > 0.01 {
			t.Errorf("seed %d: %.4f of the angle and %.4f of the spin are missed", seed, angle, spin)
		}
		// The cart has stayed within 0.3 m.
		task, _ := gym.As[gym.Targeted](env)
		image, places := slices.Clone(film.First), exact.Matrix{}
		for _, x := range []float64{0, 0.1, 1.9} {
			task.GoalAt(image, x)
			places = append(places, l.NewTracker().locate(image, nil))
		}
		lean, far := (places[2][0]-places[0][0])/l.bounds[0], 0.1*(places[2][1]-places[0][1])/(places[1][1]-places[0][1])
		if math.Abs(lean) > 0.03 || math.Abs(far-1.9) > 0.02 || l.NewTracker().Goal(image)[0] != 0 {
			t.Errorf("seed %d: a cart at 1.9 m is seen at %.3f m, with a lean of %.3f of the bound", seed, far, lean)
		}
	}
}

func TestAPendulumBecomesAnAngle(t *testing.T) {
	for _, noise := range []float64{0, 0.02} {
		env, film, truth := shoot("Pendulum-v1", noise, 200, 10_000)
		l := must(Fit(env.Spec(), film))
		if !l.circular || (l.memory > 0) != (noise > 0) {
			t.Fatalf("with the noise %v, circular is %v and the memory %v", noise, l.circular, l.memory)
		}
		for k := range 3 {
			if missed := mismatch(l, film, truth, k, k); missed > 0.002 {
				t.Errorf("with the noise %v, %.4f of value %d is missed", noise, missed, k)
			}
		}
		filtered := mismatch(l, film, truth, 2, 2)
		if l.memory = 0; noise > 0 && mismatch(l, film, truth, 2, 2) < 3*filtered {
			t.Errorf("the filter misses %.5f of the spin, and single frames %.5f", filtered, mismatch(l, film, truth, 2, 2))
		}
	}
}

func TestAStillOrShortFilmHasNoLens(t *testing.T) {
	env, film, _ := shoot("Pendulum-v1", 0, 10, 0)
	if _, err := Fit(env.Spec(), film); !errors.Is(err, ErrNoMotion) {
		t.Errorf("ten steps gave %v", err)
	}
	still := &Film{}
	for i := range 50 {
		still.Add(agents.Transition{Obs: film.First, Next: film.First, Action: film.Takes[i%10].Action})
	}
	if _, err := Fit(env.Spec(), still); !errors.Is(err, ErrNoMotion) {
		t.Errorf("a still picture gave %v", err)
	}
}

func TestModesAreEigenvectors(t *testing.T) {
	// The first mode is x + 2y, with the eigenvalue 3, and the second x - y, with 0.
	axes := normalModes(exact.Matrix{{1, 2}, {1, 2}}, []float64{3, 0})
	if a, b := axes[0], axes[1]; math.Abs(a[1]/a[0]-2)+math.Abs(a[2]/a[0]-1)+math.Abs(b[1]/b[0]+1)+math.Abs(b[2]) > 1e-9 {
		t.Errorf("the modes are %v", axes)
	}
	if axes := normalModes(exact.Matrix{{0.1, 1}, {-1, 0.1}}, []float64{0, 0}); !slices.Equal(slices.Concat(axes...), []float64{1, 0, 0, 0, 1, 0}) {
		t.Errorf("a rotation has no real modes, but gave %v", axes)
	}
}
