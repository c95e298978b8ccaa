package vision

import (
	"slices"

	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/ridge"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const (
	// tiny stands in for a variance of zero.
	tiny = 1e-12
	// A clip jumps if its squared residual is more than jumpFactor times the one that jumpQuantile of the clips stay below.
	jumpFactor, jumpQuantile = 9, 0.7
	// trimRounds is the number of times that the regression is repeated without the clips that jump.
	trimRounds = 3
)

// clip is a step as two or three frames in a row, oldest first, and the action that led to the last.
// Each frame is reduced to a figure: the weights of the pixels that show the thing in question.
type clip struct {
	source  Source
	figures []nn.Sparse
	action  []float32
}

// differences holds, by the number of frames, the weights that give a velocity or an acceleration.
var differences = [][]float64{2: {-1, 1}, 3: {1, -2, 1}}

// motion is clips with a position for each frame.
type motion struct {
	clips     []clip
	positions []exact.Matrix
	// changes holds each clip's velocity or, with three frames, its acceleration.
	changes exact.Matrix
	// inliers are the clips that do not jump, as one does whose figure shows the wrong thing.
	inliers []int
	// residuals holds what the action leaves of each change.
	residuals exact.Matrix
}

func newMotion(clips []clip, positions []exact.Matrix) (m *motion, err error) {
	m = &motion{clips: clips, positions: positions, changes: exact.Zeros(len(clips), len(positions[0][0]))}
	for i, track := range positions {
		for j, position := range track {
			vector.AddScaled(m.changes[i], differences[len(track)][j], position)
		}
		m.inliers = append(m.inliers, i)
	}
	squares := make([]float64, len(clips))
	for range trimRounds {
		if m.residuals, err = m.regress(m.changes, m.actionTerms); err != nil {
			return nil, err
		}
		for i, r := range m.residuals {
			squares[i] = vector.Dot(r, r)
		}
		limit := float64(jumpFactor*slices.Sorted(slices.Values(squares))[int(jumpQuantile*float64(len(squares)))]) + tiny
		m.inliers = m.inliers[:0]
		for i, square := range squares {
			if square <= limit {
				m.inliers = append(m.inliers, i)
			}
		}
	}
	return m, nil
}

func (m *motion) actionTerms(i int) []float64 {
	return append([]float64{1}, vector.Converted[float64](m.clips[i].action)...)
}

// regress fits the targets of the inliers by least squares, and returns the residuals of all clips.
func (m *motion) regress(targets exact.Matrix, terms func(clip int) []float64) (exact.Matrix, error) {
	rows := make(exact.Matrix, len(targets))
	for i := range rows {
		rows[i] = terms(i)
	}
	equations := ridge.New(len(rows[0]), len(targets[0]))
	for _, i := range m.inliers {
		equations.Add(rows[i], targets[i])
	}
	weights, err := equations.Penalised(1e-9, 1e-9).Solve()
	if err != nil {
		return nil, err
	}
	return targets.Plus(-1, rows.Times(weights)), nil
}

// squares returns the sum of the squares of each column, over the inliers.
func (m *motion) squares(row func(clip int) []float64) []float64 {
	sums := slices.Repeat([]float64{tiny}, len(m.changes[0]))
	for _, i := range m.inliers {
		for k, v := range row(i) {
			sums[k] += float64(v * v)
		}
	}
	return sums
}

// roughness is the residual variance of the slowest feature over its variance.
func (m *motion) roughness() float64 {
	return m.squares(func(i int) []float64 { return m.residuals[i] })[0] / m.squares(func(i int) []float64 { return m.positions[i][0] })[0]
}

// evidence returns for each feature how much better its change is predicted with the action than without. That is twice the logarithm
// of a likelihood ratio, less what chance would give. The action's effect may depend on the position, as that of a torque does.
func (m *motion) evidence() ([]float64, error) {
	before := len(m.positions[0]) - 2
	state := func(i int) []float64 {
		return slices.Concat([]float64{1}, m.positions[i][0], m.positions[i][before])
	}
	driven := func(i int) []float64 {
		terms := state(i)
		for _, u := range m.clips[i].action {
			terms = append(terms, float64(u))
			for _, y := range m.positions[i][before] {
				terms = append(terms, float64(float64(u)*y))
			}
		}
		return terms
	}
	without, err := m.regress(m.changes, state)
	if err != nil {
		return nil, err
	}
	with, err := m.regress(m.changes, driven)
	if err != nil {
		return nil, err
	}
	evidence, left := m.squares(func(i int) []float64 { return without[i] }), m.squares(func(i int) []float64 { return with[i] })
	free := float64(max(len(m.inliers)-len(driven(0)), 0))
	for k := range evidence {
		evidence[k] = float64(free*exact.Log(evidence[k]/left[k])) - float64(len(driven(0))-len(state(0)))
	}
	return evidence, nil
}
