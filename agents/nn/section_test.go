package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// sectionCase is a random net with a walk through its free inputs.
type sectionCase struct {
	random       *rand.Rand
	net          *MLP
	free, output int
	x, dy        []float32
}

func newSectionCase(seed uint64) *sectionCase {
	r := newRand(seed)
	sizes := []int{1 + r.IntN(12)}
	for range seed % 5 {
		sizes = append(sizes, 1+r.IntN(150))
	}
	c := &sectionCase{random: r, net: NewMLP(append(sizes, 1+r.IntN(40))...)}
	c.net.InitTorch(r)
	c.free, c.output = 1+r.IntN(c.net.Inputs()), r.IntN(c.net.Outputs())
	c.x, c.dy = sample(r, c.net.Inputs(), 0.1), sample(r, c.net.Outputs(), 0.1)
	clear(c.dy[:c.output])
	return c
}

// move takes a short step or swings back, and now and then changes what a section takes as given.
func (c *sectionCase) move(step int) {
	free := c.x[len(c.x)-c.free:]
	for i := range free {
		free[i] += float32(0.05*(c.random.Float64()-0.5)) + float32(0.1*float64(step%2*2-1))
	}
	switch c.random.IntN(60) {
	case 0:
		c.x[0]++
	case 1:
		c.net.InitTorch(c.random)
	case 2:
		c.output /= 2
		c.dy[c.output] = 1
	}
}

// results returns the outputs that were asked for, then the gradient of the free inputs.
func (c *sectionCase) results(of interface {
	ForwardFrom(x []float32, output int) []float32
	InputGradient(dx, dy []float32)
},
) []float32 {
	y, dx := of.ForwardFrom(c.x, c.output), make([]float32, len(c.x))
	of.InputGradient(dx, c.dy)
	return slices.Concat(y[c.output:], dx[len(dx)-c.free:])
}

func TestSectionAgreesWithTape(t *testing.T) {
	for seed := range uint64(60) {
		c := newSectionCase(seed)
		section, tape := c.net.NewSection(c.free), c.net.NewTape()
		for step := range 100 {
			c.move(step)
			if diff := cmp.Diff(c.results(tape), c.results(section), cmpopts.EquateApprox(1e-5, 1e-5)); diff != "" {
				t.Fatalf("seed %d, sizes %v, step %d (-tape +section):\n%s", seed, c.net.sizes, step, diff)
			}
		}
	}
}

func TestSectionsAgreeOnAllBackends(t *testing.T) {
	for seed := range uint64(30) {
		sameOnAllBackends(t, seed, func() (results []float32) {
			c := newSectionCase(seed)
			section := c.net.NewSection(c.free)
			for step := range 30 {
				c.move(step)
				results = append(results, c.results(section)...)
			}
			return results
		})
	}
}

// A walk around a circle flips units on and off without end, and never returns to a kept piece.
func TestSectionShedsItsPast(t *testing.T) {
	c := &sectionCase{net: NewMLP(3, 100, 100, 4), free: 2, x: make([]float32, 3), dy: []float32{1, 1, 1, 1}}
	c.net.InitTorch(newRand(1))
	used, fresh := c.net.NewSection(2), c.net.NewSection(2)
	differs := func(step int) bool {
		c.x[1], c.x[2] = float32(math.Cos(float64(step)/9)), float32(math.Sin(float64(step)/9))
		fresh.Forget()
		return !slices.Equal(c.results(used), c.results(fresh))
	}
	drifted := false
	for step := range driftSteps {
		drifted = differs(step) || drifted
	}
	if !drifted {
		t.Fatal("the walk left no trace in the last bits")
	}
	if differs(driftSteps) {
		t.Errorf("rounding errors last for more than %d steps", driftSteps)
	}
	differs(0)
	differs(20)
	if used.Forget(); differs(40) {
		t.Error("the rows before Forget change a result")
	}
}
