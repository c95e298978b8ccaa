package vision

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	_ "github.com/ctlbench/ctlbench/gym/cartpole"
	_ "github.com/ctlbench/ctlbench/gym/pixelpendulum"
	_ "github.com/ctlbench/ctlbench/gym/planar"
	_ "github.com/ctlbench/ctlbench/gym/threelink"
	_ "github.com/ctlbench/ctlbench/gym/wrap"
	"github.com/ctlbench/ctlbench/internal/ridge"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const testSeed = 10000

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// dataset is steps, and for each where its last frame truly shows the thing, in pixels.
type dataset struct {
	shape []int
	steps []Step
	truth exact.Matrix
}

func makeTask(t testing.TB, id, disturbance string) gym.Env {
	factory, err := gym.Open(id)
	check(t, err)
	list, err := factory.Defaults.With("disturbance", disturbance)
	check(t, err)
	env, err := factory.New(list)
	check(t, err)
	env.Seed(testSeed)
	return env
}

// sample draws single transitions. The truth of an arm is the direction of its last link.
func sample(t testing.TB, id, disturbance string, steps int) (d dataset) {
	env := makeTask(t, id, disturbance)
	spec := env.Spec()
	sampler, _ := gym.As[gym.Sampler](env)
	task, _ := gym.As[gym.Stateful](env)
	for range steps {
		s := Step{make([]float32, spec.Observation.Size()), make([]float32, spec.Action.Size()), make([]float32, spec.Observation.Size())}
		check(t, sampler.SampleStart(s.Obs))
		check(t, sampler.SampleStep(s.Next, s.Action))
		place := slices.Clone(task.State())
		switch id {
		case "PixelPendulum-v0":
			place = []float64{22 * math.Sin(place[0]), 22 * math.Cos(place[0])}
		case "ThreeLink-v0":
			angle := place[0] + place[2] + place[4]
			place = []float64{11 * math.Sin(angle), 11 * math.Cos(angle)}
		}
		d.steps, d.truth = append(d.steps, s), append(d.truth, place)
	}
	d.shape = spec.Observation.Shape
	return d
}

// fit learns from all steps but the last 200. It returns the error that nine in ten of those stay below, after the best affine map.
func (d dataset) fit(t testing.TB) (e *Encoder, miss float64) {
	const heldOut = 200
	n := len(d.steps) - heldOut
	e, _, err := Fit(d.shape, d.steps[:n], Defaults())
	check(t, err)
	r, rows, misses := e.NewReader(), exact.Zeros(heldOut, 1+e.Width()), make([]float64, heldOut)
	for i, row := range rows {
		if sightings := r.Locate(e.Frame(d.steps[n+i].Next, 0)); len(sightings) > 0 {
			row[0] = 1
			copy(row[1:], sightings[0].Position)
		}
	}
	miss = math.Inf(1)
	for range 4 {
		equations := ridge.New(len(rows[0]), 2)
		for i, row := range rows {
			if misses[i] <= miss {
				equations.Add(row, d.truth[n+i])
			}
		}
		weights, err := equations.Penalised(1e-9, 1e-9).Solve()
		check(t, err)
		for i, row := range rows.Times(weights) {
			misses[i] = math.Sqrt(vector.SquaredDistance(row, d.truth[n+i]))
		}
		miss = slices.Sorted(slices.Values(misses))[heldOut*9/10]
	}
	return e, miss
}

func TestItFindsWhatTheActionsMove(t *testing.T) {
	for _, c := range []struct {
		id, disturbance string
		steps           int
		pixels          float64
	}{
		{"Planar-v0", "none", 700, 0.5}, {"Planar-v0", "all", 1500, 0.5},
		{"PixelPendulum-v0", "shake", 4000, 2}, {"PixelPendulum-v0", "object", 1200, 1.5},
	} {
		t.Run(c.id+"/"+c.disturbance, func(t *testing.T) {
			t.Parallel()
			d := sample(t, c.id, c.disturbance, c.steps)
			e, miss := d.fit(t)
			if e.Width() != 2 || miss > c.pixels {
				t.Errorf("a position has %d numbers and misses by %.2f pixels", e.Width(), miss)
			}
			checkSaving(t, e, d)
		})
	}
}

func TestAChainTellsTheLinksOfAnArmApart(t *testing.T) {
	t.Parallel()
	d := sample(t, "ThreeLink-v0", "none", 1200)
	e, miss := d.fit(t)
	if _, chained := e.embedding.basis.(*chain); !chained || e.Width() != 6 || miss > 3 {
		t.Errorf("a %T gives %d numbers, and misses the last link by %.2f pixels", e.embedding.basis, e.Width(), miss)
	}
	checkSaving(t, e, d)
}

func checkSaving(t *testing.T, e *Encoder, d dataset) {
	weights := e.Weights()
	loaded, err := Load(d.shape, weights)
	check(t, err)
	want, got := make([]float32, e.Order()*e.Width()), make([]float32, e.Order()*e.Width())
	for _, s := range d.steps[:50] {
		if e.NewReader().State(want, s.Obs) != loaded.NewReader().State(got, s.Obs) || !slices.Equal(got, want) {
			t.Fatalf("a loaded encoder gives the state %v, want %v", got, want)
		}
	}
	for name, array := range weights {
		for _, data := range [][]float32{array.Data[1:], append([]float32{float32(math.NaN())}, array.Data[1:]...)} {
			damaged := maps.Clone(weights)
			damaged[name] = agents.Array{Data: data}
			if _, err := Load(d.shape, damaged); err == nil {
				t.Errorf("a damaged %s is loaded", name)
			}
		}
	}
}

// The cart hardly leaves the middle in such episodes, so it is part of the median frame.
func TestItLearnsFromAFewShortEpisodes(t *testing.T) {
	shown, plain, random := makeTask(t, "pixels:CartPole-v1", "none"), makeTask(t, "CartPole-v1", "none"), exact.NewRand(testSeed)
	spec, state := shown.Spec(), make([]float32, 4)
	d, obs := dataset{shape: spec.Observation.Shape}, make([]float32, spec.Observation.Size())
	for end := gym.Truncated; len(d.steps) < 700; {
		if end != gym.Running {
			obs = slices.Clone(obs)
			check(t, shown.Reset(obs))
			check(t, plain.Reset(state))
		}
		s := Step{obs, []float32{float32(random.IntN(2))}, make([]float32, len(obs))}
		_, _, err := shown.Step(s.Next, s.Action)
		check(t, err)
		_, end, err = plain.Step(state, s.Action)
		check(t, err)
		d.steps, d.truth, obs = append(d.steps, s), append(d.truth, []float64{float64(16 * state[0]), float64(16 * state[2])}), s.Next
	}
	if e, miss := d.fit(t); e.Width() != 2 || miss > 0.5 {
		t.Errorf("a position has %d numbers and misses by %.2f pixels", e.Width(), miss)
	}
}

func TestItSaysWhyItCannotLearn(t *testing.T) {
	blank := Step{make([]float32, 64), []float32{1}, make([]float32, 64)}
	for want, steps := range map[string][]Step{"hold no step": nil, "no motion to learn": {blank, blank}} {
		if _, _, err := Fit([]int{1, 8, 8}, steps, Defaults()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Fit gives the error %v, want %q", err, want)
		}
	}
}

func TestARecordingKeepsEightBits(t *testing.T) {
	s := sample(t, "PixelPendulum-v0", "all", 1).steps[0]
	var r Recording
	r.Add(agents.Trajectory{Obs: [][]float32{s.Obs, s.Next}, Actions: [][]float32{s.Action}})
	got := r[0]()
	near := func(a, b float32) bool { return abs(a-b) <= leastNoise }
	if !slices.EqualFunc(got.Obs, s.Obs, near) || !slices.EqualFunc(got.Next, s.Next, near) || !slices.Equal(got.Action, s.Action) {
		t.Error("the recorded step differs")
	}
}
