package vision

import (
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents/internal/sfa"
	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const (
	// smoothnessClips is the number of clips at which Settings.Smoothness applies as it stands. Fewer clips get smoother features.
	smoothnessClips = 5000
	// Each of pairedFrames frames is paired with its nearest neighbour in the features found so far.
	pairedFrames = 2000
	// All frames within pairRadius standard deviations count as nearest. Without this margin, on a lattice of
	// states one slightly slanted feature would tell every state apart, and no second feature would seem new.
	pairRadius = 0.05
	// A feature is new if leastNovelty of its variance remains within those pairs, and if that is leastSignal times what white noise would leave.
	leastNovelty, leastSignal = 0.3, 2
	// A feature that only a second look finds must pass higher bars.
	sureNovelty, sureSignal = 0.7, 20
)

// variances are what slow feature analysis compares.
type variances struct {
	// total is the covariance of the inputs, and residual that of the part of their change which the action does not explain.
	total, residual exact.Matrix
	// frames has the inputs of each clip's first frame.
	frames []nn.Sparse
	// White noise has noiseGain times its variance in the residual.
	noiseGain float64
}

// learnFeatures is slow feature analysis, given the action. It skips the clips that jump in m. A typical step changes each feature by 1.
func (e *embedding) learnFeatures(pooled [][]nn.Sparse, m *motion, s Settings) (positions []exact.Matrix, err error) {
	n := e.inputs()
	places, changes := newProducts(n, 1), newProducts(n, 1+len(m.clips[0].action))
	dense := make([]float64, n)
	var change nn.Sparse
	var frames []nn.Sparse
	for _, i := range m.inliers {
		for j, shares := range pooled[i] {
			scatter(dense, differences[len(pooled[i])][j], shares)
		}
		drain(&change, dense)
		changes.add(change, m.actionTerms(i))
		places.add(pooled[i][0], []float64{1})
		frames = append(frames, pooled[i][0])
	}
	variance, means, err := places.residual()
	if err != nil {
		return nil, err
	}
	residual, _, err := changes.residual()
	if err != nil {
		return nil, err
	}
	weights := differences[len(pooled[0])]
	if e.features, err = e.choose(variances{variance, residual, frames, vector.Dot(weights, weights)}, s); err != nil {
		return nil, err
	}
	for _, feature := range e.features {
		var squares float64
		for _, i := range m.inliers {
			step := dot(feature, pooled[i][1]) - dot(feature, pooled[i][0])
			squares += float64(step * step)
		}
		unit := math.Sqrt(squares/float64(len(m.inliers)) + tiny)
		for k := range feature {
			feature[k] /= unit
		}
	}
	e.offsets, positions = sfa.Apply(e.features, means[0]), make([]exact.Matrix, len(pooled))
	roundOff(e.features...)
	roundOff(e.offsets)
	for i, frames := range pooled {
		for _, shares := range frames {
			positions[i] = append(positions[i], e.position(shares))
		}
	}
	return positions, nil
}

// choose finds uncorrelated features one by one. Each has the highest ratio of two variances: the one that remains where the earlier
// features are equal, and the residual. So it measures a new degree of freedom, where plain slow feature analysis would give harmonics
// of the slowest.
func (g grid) choose(v variances, s Settings) (found exact.Matrix, err error) {
	variance, frames := v.total, vector.Spaced(v.frames, pairedFrames)
	residual := sfa.Smoothed(v.residual, sfa.Bending(1, g.knots), s.Smoothness*smoothnessClips/float64(len(v.frames)))
	for remaining, between := variance, variance; ; {
		ratio, err := exact.Solve(residual, remaining)
		if err != nil {
			return nil, err
		}
		feature := sfa.Slowest(ratio, remaining, nil)
		signal := v.noiseGain * sfa.Form(remaining, feature) / sfa.Form(residual, feature)
		for _, earlier := range found {
			vector.AddScaled(feature, -vector.Dot(earlier, sfa.Apply(variance, feature)), earlier)
		}
		total := max(sfa.Form(variance, feature), tiny)
		if len(found) > 0 && (sfa.Form(remaining, feature) < leastNovelty*total || signal < leastSignal) {
			// On a lattice, a feature that runs almost along one axis has gaps that give the other axis away. So look again without them.
			if ratio, err = exact.Solve(residual, between); err != nil {
				return nil, err
			}
			feature, total = sfa.Slowest(ratio, variance, found), 1
			if novelty := sfa.Form(between, feature); novelty < sureNovelty || v.noiseGain*novelty < sureSignal*sfa.Form(residual, feature) {
				return found, nil
			}
		}
		for k := range feature {
			feature[k] /= math.Sqrt(total)
		}
		if found = append(found, feature); len(found) == s.Features {
			return found, nil
		}
		if remaining, between, err = remainingVariance(found, frames); err != nil {
			return nil, err
		}
	}
}

// remainingVariance estimates the covariance of the knots' shares where some features are equal, from the differences between neighbours.
// It takes out what the neighbours' gaps in those features explain, and also returns the covariance with that left in.
func remainingVariance(features exact.Matrix, frames []nn.Sparse) (remaining, between exact.Matrix, err error) {
	known := exact.Zeros(len(frames), len(features))
	for i, frame := range frames {
		for k, feature := range features {
			known[i][k] = dot(feature, frame)
		}
	}
	pairs, dense := newProducts(len(features[0]), len(features)), make([]float64, len(features[0]))
	var difference nn.Sparse
	for i, here := range known {
		// The search starts far away, since the next frame of an episode is near in every feature.
		nearest, least := i, math.Inf(1)
		for k := 0; k < len(known) && least > pairRadius*pairRadius; k++ {
			if j := (i + len(known)/3 + k) % len(known); j != i {
				if d := vector.SquaredDistance(here, known[j]); d < least {
					nearest, least = j, d
				}
			}
		}
		scatter(dense, 1/math.Sqrt2, frames[i])
		scatter(dense, -1/math.Sqrt2, frames[nearest])
		drain(&difference, dense)
		gap := slices.Clone(here)
		vector.AddScaled(gap, -1, known[nearest])
		pairs.add(difference, gap)
	}
	remaining, weights, err := pairs.residual()
	if err != nil {
		return nil, nil, err
	}
	return remaining, remaining.Plus(1/pairs.count, pairs.tx.T().Times(weights)), nil
}

// roundOff leaves numbers that a weights file holds exactly.
func roundOff(rows ...[]float64) {
	for _, row := range rows {
		for i, v := range row {
			row[i] = float64(float32(v))
		}
	}
}

// drain moves the values of dense to s, and leaves zeros.
func drain(s *nn.Sparse, dense []float64) {
	s.Index, s.Value = s.Index[:0], s.Value[:0]
	for k, v := range dense {
		if v != 0 {
			s.Index, s.Value, dense[k] = append(s.Index, int32(k)), append(s.Value, float32(v)), 0
		}
	}
}

func scatter(dense []float64, scale float64, s nn.Sparse) {
	for i, k := range s.Index {
		dense[k] += float64(scale * float64(s.Value[i]))
	}
}

func dot(dense []float64, s nn.Sparse) (sum float64) {
	for i, k := range s.Index {
		sum += float64(dense[k] * float64(s.Value[i]))
	}
	return sum
}

// products are the sums of products of sparse vectors x and of the terms t that they are regressed on.
type products struct {
	xx, tx, tt exact.Matrix // xx has its lower half only
	count      float64
}

func newProducts(values, terms int) *products {
	return &products{xx: exact.Zeros(values, values), tx: exact.Zeros(terms, values), tt: exact.Zeros(terms, terms)}
}

func (m *products) add(x nn.Sparse, terms []float64) {
	for i, k := range x.Index {
		scatter(m.xx[k], float64(x.Value[i]), nn.Sparse{Index: x.Index[:i+1], Value: x.Value})
	}
	for i, term := range terms {
		scatter(m.tx[i], term, x)
		vector.AddScaled(m.tt[i], term, terms)
	}
	m.count++
}

// residual returns the covariance of x that its regression on the terms leaves, and the weights of that regression.
func (m *products) residual() (covariance, weights exact.Matrix, err error) {
	if weights, err = exact.Solve(m.tt.Plus(tiny*m.count, exact.Identity(len(m.tt), 1)), m.tx); err != nil {
		return nil, nil, err
	}
	covariance = m.tx.T().Times(weights)
	for i, row := range covariance {
		for j, explained := range row {
			row[j] = (m.xx[max(i, j)][min(i, j)] - explained) / m.count
		}
	}
	return covariance, weights, nil
}
