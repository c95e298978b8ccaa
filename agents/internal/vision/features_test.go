package vision

import (
	"testing"

	"github.com/ctlbench/ctlbench/agents/internal/sfa"
	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/exact"
)

func TestALatticeHasTwoFeaturesAtAnySlant(t *testing.T) {
	g, random := grid{size{40, 40}, 2}, exact.NewRand(testSeed)
	places, shares := newProducts(g.inputs(), 1), make([]float64, g.inputs())
	frames := make([]nn.Sparse, 1000)
	for i := range frames {
		g.pool(shares, nn.Sparse{Index: []int32{int32(random.IntN(g.area()))}, Value: []float32{1}}, nil)
		drain(&frames[i], shares)
		places.add(frames[i], []float64{1})
	}
	total, _, err := places.residual()
	check(t, err)
	for _, slant := range []float64{0, 0.003, 0.01, 0.1, 1} {
		// The row plus slant times the column is the slowest feature.
		slowest := []float64{0, slant, 1, 1 + slant}
		image := exact.Matrix{sfa.Apply(total, slowest)}
		residual := exact.Zeros(g.inputs(), g.inputs()).Plus(0.002, total).Plus(-0.001/sfa.Form(total, slowest), image.T().Times(image))
		found, err := g.choose(variances{total, residual, frames, 2}, Settings{Features: 3, Smoothness: 1e4})
		if check(t, err); len(found) != 2 {
			t.Errorf("at a slant of %v there are %d features", slant, len(found))
		}
	}
}
