package slow

import (
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents/internal/sfa"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const (
	// candidatesPerFeature bounds how far down the spectrum a new feature is looked for.
	candidatesPerFeature = 3
	// leastSlowness is the ratio of variance to residual variance below which a feature is noise.
	leastSlowness = 1
	// A feature is new if it still varies, by this share of its variance, between frames that are
	// nearest neighbours in the earlier features. That is measured on noveltyFrames frames.
	leastNovelty  = 0.1
	noveltyFrames = 1000
	// All frames within noveltyRadius standard deviations count as nearest. Without this margin, on a lattice of
	// states one slightly slanted feature would tell every state apart, and no second feature would seem new.
	noveltyRadius = 0.05
)

// grid is a square of knots over each channel of a frame. A pixel's embedding is its bilinear
// weight for each knot, so that a function on the knots gives a smooth one on the pixels.
type grid struct{ channels, rows, columns, knots int }

func (g grid) width() int { return g.channels * g.knots * g.knots }

// addEmbedding shares the weight among the four knots around the pixel.
func (g grid) addEmbedding(sum []float64, weight float64, pixel int32) {
	p := int(pixel)
	row, down := g.between(p/g.columns%g.rows, g.rows)
	column, right := g.between(p%g.columns, g.columns)
	corner := sum[(p/(g.rows*g.columns)*g.knots+row)*g.knots+column:]
	lower := float64(weight * down)
	vector.AddScaled(corner, weight-lower, []float64{1 - right, right})
	vector.AddScaled(corner[g.knots:], lower, []float64{1 - right, right})
}

// between returns the knot before one of a line of pixels, and how far that lies toward the next.
func (g grid) between(pixel, pixels int) (knot int, part float64) {
	at := float64(pixel*(g.knots-1)) / float64(max(pixels-1, 1))
	knot = min(int(at), g.knots-2)
	return knot, at - float64(knot)
}

// learnEmbedding returns the smooth functions of a pixel whose means over a frame have the highest ratio
// of variance to residual variance. That is slow feature analysis, given the action. Each
// feature is centred, and scaled so that a typical step changes it by 1.
func learnEmbedding(clips []clip, attention []float32, g grid, s *Settings) (table, error) {
	m, err := encoder{attention, g}.motionOf(clips)
	if err != nil {
		return table{}, err
	}
	features, err := slowFeatures(m, sfa.Bending(g.channels, g.knots), s)
	if err != nil {
		return table{}, err
	}
	moves := make(exact.Matrix, len(m.tracks))
	for r, t := range m.tracks {
		moves[r] = sfa.Apply(features, t.positions[1])
		vector.AddScaled(moves[r], -1, sfa.Apply(features, t.positions[0]))
	}
	units, learned, shares := sizes(moves), table{columns: len(features)}, make([]float64, g.width())
	for p := range attention {
		clear(shares)
		g.addEmbedding(shares, 1, int32(p))
		vector.AddScaled(shares, -1, m.mean)
		for i, feature := range features {
			learned.values = append(learned.values, float32(vector.Dot(feature, shares)/units[i]))
		}
	}
	return learned, nil
}

// slowFeatures returns the slowest combinations of the knots, without those that repeat slower ones.
func slowFeatures(m motion, bending exact.Matrix, s *Settings) (kept exact.Matrix, err error) {
	variance, residual := covariance(m.centred), sfa.Smoothed(covariance(m.residual), bending, s.Smoothness)
	ratio, err := exact.Solve(residual, variance)
	if err != nil {
		return nil, err
	}
	found, frames := exact.Matrix{sfa.Slowest(ratio, variance, nil)}, vector.Spaced(m.centred, noveltyFrames)
	kept = slices.Clone(found)
	for len(kept) < s.Features && len(found) < candidatesPerFeature*s.Features {
		feature := sfa.Slowest(ratio, variance, found)
		if sfa.Form(variance, feature) <= leastSlowness*sfa.Form(residual, feature) {
			break
		}
		if found = append(found, feature); novelty(feature, kept, frames) >= leastNovelty {
			kept = append(kept, feature)
		}
	}
	return kept, nil
}

// novelty is near 1 for a feature that the kept ones say nothing about, and near 0 for a
// function of them, such as a harmonic.
func novelty(feature []float64, kept, frames exact.Matrix) float64 {
	known, values := make(exact.Matrix, len(frames)), sfa.Apply(frames, feature)
	for i, frame := range frames {
		known[i] = sfa.Apply(kept, frame)
	}
	sum := 0.0
	for i, here := range known {
		least, squares, neighbours := math.Inf(1), 0.0, 0.0
		for j, there := range known {
			d := max(vector.SquaredDistance(here, there), noveltyRadius*noveltyRadius)
			if j == i || d > least {
				continue
			}
			if d < least {
				least, squares, neighbours = d, 0, 0
			}
			squares += vector.SquaredDistance(values[i:i+1], values[j:])
			neighbours++
		}
		sum += squares / max(neighbours, 1)
	}
	return sum / float64(2*len(frames))
}
