package slow

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/internal/sfa"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// slope returns the numerical derivative of f by *x.
func slope(x *float32, step float32, f func() float64) float64 {
	at := *x
	defer func() { *x = at }()
	*x = at + step
	above := f()
	*x = at - step
	return (above - f()) / float64((at+step)-(at-step))
}

func TestAttentionGradient(t *testing.T) {
	_, stacks := scenes[0].stacked(40)
	for frames, data := range map[int][]agents.Trajectory{1: scenes[0].sample(40), 2: stacks} {
		c := newCamera(stepsOf(data), frames)
		clips, embedding, random := c.clips(stepsOf(data)), grid{1, side, side, 2}.coordinates(), exact.NewRand(testSeed)
		attention, gradient, unused := make([]float32, side*side), make([]float64, side*side), make([]float64, side*side)
		for p := range attention {
			attention[p] = float32(random.Uniform(0.3, 1))
		}
		loss := func(gradient []float64) float64 {
			value, err := slownessLoss(gradient, attention, embedding, clips)
			check(t, err)
			return value
		}
		loss(gradient)
		largest := slices.Max(gradient)
		for p := 0; p < len(attention); p += 3 {
			if want := slope(&attention[p], 0.01, func() float64 { return loss(unused) }); !(math.Abs(gradient[p]-want) < 1e-3*largest) {
				t.Fatalf("with %d frames, pixel %d has the gradient %v, want %v", frames, p, gradient[p], want)
			}
		}
	}
}

func TestCostGradient(t *testing.T) {
	c := cost{goal: []float32{4, -1}}
	c.avoid([]float32{1, 0})
	c.avoid([]float32{3, -0.5})
	for _, state := range [][]float32{{0, 0.5}, {2.5, -0.2}, {4, -1.1}, {-5, 5}} {
		gradient := make([]float64, 2)
		c.Expand(gradient, make([]float64, 4), state)
		for i, got := range gradient {
			if want := slope(&state[i], 1e-3, func() float64 { return c.Value(state) }); math.Abs(got-want) > 1e-3 {
				t.Errorf("at %v the gradient %d is %v, want %v", state, i, got, want)
			}
		}
	}
}

func TestTransitionGradient(t *testing.T) {
	checkTransitionGradient(t, false, func(square float64) float64 { return square / 2 })
	const scale = 2 * errorScale * errorScale
	checkTransitionGradient(t, true, func(square float64) float64 { return scale / 2 * math.Log1p(square/scale) })
}

func checkTransitionGradient(t *testing.T, robust bool, loss func(squaredError float64) float64) {
	model, random := newTransition(1, 2, 1, []int{8}), exact.NewRand(testSeed)
	model.net.InitTorch(random)
	all := trainingSet{[]float32{0.3, -1, 0.5, 1, 0.2, -0.7}, []float32{1, -2, 0.5, 0}}
	batch, tape := trainingSet{make([]float32, 9), make([]float32, 6)}, model.net.NewTape()
	model.learn(tape, batch, all, 0.1, robust, random)
	weights := model.net.Weights("")
	for name, gradient := range model.net.Gradients("") {
		for i, got := range gradient.Data {
			want := slope(&weights[name].Data[i], 1e-3, func() float64 {
				check(t, model.net.SetWeights("", weights))
				outputs, mean := tape.Forward(batch.inputs), 0.0
				for row := range 3 {
					mean += loss(vector.SquaredDistance(outputs[2*row:][:2], batch.targets[2*row:])) / 3
				}
				return mean
			})
			if math.Abs(float64(got)-want) > 2e-4 {
				t.Errorf("%s[%d] has the gradient %v, want %v", name, i, got, want)
			}
		}
	}
}

func TestLinearizeGivesTheSecantsOfStep(t *testing.T) {
	spec, data := scenes[0].stacked(200)
	m := fitted(t, spec, testSettings(), data)
	d, n := m.newDynamics(spec.Action), len(m.base)
	states, actions := slices.Concat(m.Encode(data[0].Obs[0]), m.Encode(data[1].Obs[0])), []float32{0.2, -0.5, 0.9, 0}
	a, b, next := make([]float32, 2*n*n), make([]float32, 2*n*2), make([]float32, 2*n)
	d.Linearize(a, b, states, actions)
	for out := range next {
		row, value := out/n, func() float64 { d.Step(next, states, actions); return float64(next[out]) }
		for k, got := range slices.Concat(a[out*n:][:n], b[out*2:][:2]) {
			input := &actions[row*2+max(k-n, 0)]
			if k < n {
				input = &states[row*n+k]
			}
			if want := slope(input, d.spans[k], value); math.Abs(float64(got)-want) > 1e-4 {
				t.Errorf("output %d by input %d is %v, want %v", out, k, got, want)
			}
		}
	}
}

func TestSlowestSolvesTheEigenproblem(t *testing.T) {
	const n = 6
	random := exact.NewRand(testSeed)
	draw := func() exact.Matrix {
		rows := exact.Zeros(n+2, n)
		for i := range n * len(rows) {
			rows[i/n][i%n] = random.Normal()
		}
		return covariance(rows)
	}
	centred, residual := draw(), draw()
	ratio, err := exact.Solve(residual, centred)
	check(t, err)
	var eigen mat.Eigen
	eigen.Factorize(mat.NewDense(n, n, slices.Concat(ratio...)), mat.EigenNone)
	var want []float64
	for _, value := range eigen.Values(nil) {
		want = append(want, real(value))
	}
	slices.Sort(want)
	var found exact.Matrix
	for i := range 3 {
		feature := sfa.Slowest(ratio, centred, found)
		found = append(found, feature)
		if got := 1 / sfa.Form(residual, feature); math.Abs(got/want[n-1-i]-1) > 1e-6 {
			t.Errorf("feature %d has the slowness %v, want %v", i, got, want[n-1-i])
		}
	}
}

func TestTellsFramesFromChannels(t *testing.T) {
	for _, c := range []struct{ obs, next, ages []float32 }{
		{[]float32{1, 2, 3}, []float32{2, 3, 4}, []float32{2, 1, 0}},
		{[]float32{3, 2, 1}, []float32{4, 3, 2}, []float32{0, 1, 2}},
		{[]float32{1, 5, 2, 6}, []float32{2, 6, 3, 7}, []float32{1, 0}},
		{[]float32{1, 1, 1}, []float32{2, 2, 2}, []float32{0}},
	} {
		if got := findAges([]step{{obs: c.obs, next: c.next}}, len(c.obs)); !slices.Equal(got, c.ages) {
			t.Errorf("%v then %v gives the ages %v, want %v", c.obs, c.next, got, c.ages)
		}
	}
}

func TestLongTrainingResumes(t *testing.T) {
	spec, data := scenes[0].stacked(100)
	s := testSettings()
	s.Hidden, s.Batch, s.Updates = []int{2}, 1, int(productsPerFit)/33_000+50
	first, second := NewStill(spec, s, true, testSeed), NewStill(spec, s, true, testSeed+1)
	snapshot := func(m *Model) []byte {
		saved, err := m.Snapshot()
		check(t, err)
		return saved
	}
	if done, err := first.Fit(data); done || err != nil {
		t.Fatalf("the first call gives %v, %v", done, err)
	}
	check(t, second.Restore(snapshot(first)))
	for _, m := range []*Model{first, second} {
		if done, err := m.Fit(data); !done || err != nil {
			t.Fatalf("the second call gives %v, %v", done, err)
		}
	}
	if !bytes.Equal(snapshot(first), snapshot(second)) {
		t.Error("the restored model ends otherwise")
	}
}

func TestLoadWeightsRefusesDamage(t *testing.T) {
	spec, data := scenes[0].stacked(50)
	m := fitted(t, spec, testSettings(), data)
	good, err := m.Weights()
	check(t, err)
	refuse := func(name, damage string, values []float32) {
		weights := maps.Clone(good)
		weights[name] = agents.Array{Shape: good[name].Shape, Data: values}
		if m.LoadWeights(weights) == nil {
			t.Errorf("%s is loaded with %s", name, damage)
		}
	}
	for name, array := range good {
		refuse(name, "no values", nil)
		refuse(name, "a value too few", array.Data[1:])
		refuse(name, "a NaN", append([]float32{float32(math.NaN())}, array.Data[1:]...))
	}
	for _, name := range []string{agesArray, sizesArray, pixelsArray} {
		refuse(name, "a negative index", append([]float32{-1}, good[name].Data[1:]...))
		refuse(name, "a huge index", append([]float32{1e9}, good[name].Data[1:]...))
	}
	check(t, m.LoadWeights(good))
}

func TestActingAllocatesNothing(t *testing.T) {
	spec, data := scenes[0].stacked(50)
	frozen, err := fitted(t, spec, testSettings(), data).Freeze(testSeed)
	check(t, err)
	action := make([]float32, 2)
	if n := testing.AllocsPerRun(5, func() { check(t, frozen.Act(action, data[0].Obs[0])) }); n > 0 {
		t.Errorf("%v allocations a step", n)
	}
}

func TestNoveltyOnALattice(t *testing.T) {
	var frames exact.Matrix // two coordinates of deviation 1, and a harmonic of the first
	for i := range 30 * 30 {
		x, y := (float64(i/30)-14.5)/8.66, (float64(i%30)-14.5)/8.66
		frames = append(frames, []float64{x, y, math.Sqrt2 * math.Cos(3*x)})
	}
	for _, slant := range []float64{0, 0.001, 0.03, 0.7, math.Pi/4 + 0.001} {
		sin, cos := math.Sincos(slant)
		first, second := []float64{cos, sin, 0}, []float64{-sin, cos, 0}
		if got := novelty(second, exact.Matrix{first}, frames); got < 5*leastNovelty {
			t.Errorf("at a slant of %v the second coordinate has the novelty %v", slant, got)
		}
		if got := novelty([]float64{0, 0, 1}, exact.Matrix{first, second}, frames); got >= leastNovelty {
			t.Errorf("at a slant of %v a harmonic has the novelty %v", slant, got)
		}
	}
}
