package spline

import (
	"math"
	"slices"
	"testing"

	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"
	"github.com/ctlbench/ctlbench/exact"
)

// fitted searches a function of four inputs on samples of the truth, and returns its largest error on 64 others, as compiled.
func fitted(t *testing.T, truth func(x []float64) float64, spoil func(target []float64)) (_ Function, worst float64) {
	const samples = 128
	random := exact.NewRand(1)
	p := Problem{
		Samples: samples, Inputs: exact.Zeros(4, samples), Target: make([]float64, samples), Counts: slices.Repeat([]float64{1}, samples),
		Choices: []int{0, 1, 2, 3}, Relatives: []Function{nil}, Prior: 5, Robust: true, Rises: 2, Twin: func(input int) int { return input ^ 2 },
	}
	draw := func() []float64 {
		return []float64{random.Uniform(-1, 1), random.Uniform(-1, 1), random.Uniform(-1, 1), random.Uniform(-1, 1)}
	}
	for row := range samples {
		x := draw()
		for i, v := range x {
			p.Inputs[i][row] = v
		}
		p.Target[row] = truth(x)
	}
	spoil(p.Target)
	var f Function
	var fitter Fitter
	for range 60 {
		f, _, _ = fitter.Fit(f, &p, 100, random)
	}
	rows := make([]float32, MaxTerms*TermSize)
	f.Encode(rows)
	f, err := Decode(rows, 4)
	if err != nil {
		t.Fatal(err)
	}

	var m lanes.Machine
	var program lanes.Program
	m.Reset()
	program.Clear(&m)
	c := Compiler{Program: &program, Inputs: m.Several(4), Bounds: func(int) (low, high float32, bounded bool) { return -1, 1, true }}
	result := c.Store(m.New(), -100, 100, f.Expand(p.Twin))
	var want [lanes.Width]float64
	for lane := range want {
		x := draw()
		for i, v := range x {
			m.At(c.Inputs[i])[lane] = float32(v)
		}
		want[lane] = truth(x)
	}
	program.Run()
	for lane, got := range m.At(result) {
		worst = max(worst, math.Abs(float64(got)-want[lane]))
	}
	return f, worst
}

func TestItFindsTheFewTermsThatThereAre(t *testing.T) {
	for name, test := range map[string]struct {
		truth func(x []float64) float64
		terms int
	}{
		"products": {func(x []float64) float64 { return 0.5 + x[0]*x[1] - 2*x[0]*x[1]*x[3]*x[3] + 0.1*x[2] }, 4},
		"a hinge":  {func(x []float64) float64 { return max(x[1], 0) * x[2] }, 1},
		"a rise":   {func(x []float64) float64 { return x[2]*x[3] - x[0]*x[1] }, 1},
		"nothing":  {func([]float64) float64 { return 0 }, 0},
	} {
		if f, worst := fitted(t, test.truth, func([]float64) {}); len(f) != test.terms || worst > 1e-3 {
			t.Errorf("%s: found %v, which is off by up to %v", name, f, worst)
		}
	}
}

func TestAnOutlierDoesNotBendTheFit(t *testing.T) {
	if f, worst := fitted(t, func(x []float64) float64 { return x[0] - x[1]*x[2] }, func(target []float64) { target[7] += 5 }); worst > 0.05 {
		t.Errorf("found %v, which is off by up to %v", f, worst)
	}
}
