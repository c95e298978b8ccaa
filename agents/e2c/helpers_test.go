package e2c

import (
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	_ "github.com/ctlbench/ctlbench/gym/line"
	_ "github.com/ctlbench/ctlbench/gym/maze"
	_ "github.com/ctlbench/ctlbench/gym/pixelpendulum"
	_ "github.com/ctlbench/ctlbench/gym/planar"
	"github.com/ctlbench/ctlbench/settings"
)

const (
	testSeed = 10000
	// tiny makes a preset quick, and everySwitch turns on all extensions that one frame allows.
	tiny        = "encoder=8,8 decoder=8 transition=8,8 batch=4 windows=2 rollout=3 train_steps=12 warm_up=4 "
	everySwitch = "multi_step=true refine=2 residual=true attention=true prioritised=true replacement=false "
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func normals(random *exact.Rand, n int, scale float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(scale * random.Normal())
	}
	return values
}

// factory returns a preset with changes such as "latent=3 encoder=8,8" among its defaults.
func factory(t testing.TB, name string, spec gym.Spec, changes string) agents.Factory {
	t.Helper()
	f, err := agents.Open(name)
	check(t, err)
	list := f.Defaults(spec)
	for change := range strings.FieldsSeq(changes) {
		key, value, _ := strings.Cut(change, "=")
		list, err = list.With(key, value)
		check(t, err)
	}
	f.Defaults = func(gym.Spec) settings.List { return list }
	return f
}

func newLearner(t testing.TB, name string, spec gym.Spec, changes string, seed uint64) learner {
	t.Helper()
	f := factory(t, name, spec, changes)
	made, err := f.New(spec, f.Defaults(spec), seed)
	check(t, err)
	return made.(learner)
}

func build(t testing.TB, name string, spec gym.Spec, changes string) *agent {
	t.Helper()
	return newLearner(t, name, spec, changes, testSeed).(*agent)
}

func makeTask(t testing.TB, id string) gym.Env {
	t.Helper()
	env, err := gym.Make(id)
	check(t, err)
	env.Seed(testSeed)
	return env
}

// sample draws a dataset as a control study does.
func sample(t testing.TB, env gym.Env, trajectories, steps int) []agents.Trajectory {
	t.Helper()
	spec := env.Spec()
	sampler, _ := gym.As[gym.Sampler](env)
	data := make([]agents.Trajectory, trajectories)
	for i := range data {
		d := &data[i]
		d.Obs, d.Actions = rows(steps+1, spec.Observation.Size()), rows(steps, spec.Action.Size())
		check(t, sampler.SampleStart(d.Obs[0]))
		for k, action := range d.Actions {
			check(t, sampler.SampleStep(d.Obs[k+1], action))
		}
	}
	return data
}

func rows(count, width int) [][]float32 {
	made := make([][]float32, count)
	for i := range made {
		made[i] = make([]float32, width)
	}
	return made
}

func fit(t testing.TB, a agents.Fitter, data []agents.Trajectory) {
	t.Helper()
	for done := false; !done; {
		var err error
		done, err = a.Fit(data)
		check(t, err)
	}
}

// run is an untrained agent with its task and a small dataset in its memory.
type run struct {
	*agent
	env  gym.Env
	data []agents.Trajectory
}

func newRun(t testing.TB, name, task, changes string) run {
	t.Helper()
	env := makeTask(t, task)
	r := run{build(t, name, env.Spec(), changes), env, sample(t, env, 8, 10)}
	check(t, r.remember(r.data))
	return r
}

func (r run) train(t testing.TB, updates int) {
	t.Helper()
	for range updates {
		check(t, r.Train(r.memory))
	}
}

// blobs returns a task of small images and trajectories in it, each frame a 2x2 blob of random greys.
func blobs(channels, trajectories, steps int) (gym.Spec, []agents.Trajectory) {
	const height, width = 5, 6
	spec := gym.Spec{ID: "Blobs", Observation: gym.Image(channels, height, width), Action: gym.Box([]float32{-1, -1}, []float32{1, 1})}
	random, data := exact.NewRand(testSeed), make([]agents.Trajectory, trajectories)
	for i := range data {
		data[i] = agents.Trajectory{Obs: rows(steps+1, spec.Observation.Size()), Actions: rows(steps, 2)}
		for _, action := range data[i].Actions {
			spec.Action.Sample(action, random)
		}
		for _, obs := range data[i].Obs {
			for channel := range channels {
				corner := (channel*height+random.IntN(height-1))*width + random.IntN(width-1)
				for _, offset := range []int{0, 1, width, width + 1} {
					obs[corner+offset] = float32(random.Uniform(0.2, 1))
				}
				obs[channel*height*width] = 0.5 // a background
			}
		}
	}
	return spec, data
}
