package world

import (
	"cmp"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/spline"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/ridge"
)

// A margin is a quadratic function of the next state that is positive where an episode terminates. It is a support vector
// machine with a squared hinge loss and an L1 penalty, since a task's rule mostly reads few values, and there are few examples.
var (
	kRemote, kSym = Knob("remote", 8), Knob("sym", 0.5)
	sparsity      = Knob("sparsity", 0.05)
	endingWeight  = Knob("endw", 3.0)
)

func (m *Model) marginOf(outcome float32) int { return m.size + 1 + int(outcome) }

// marginTerms returns the terms that a margin may have, with their present coefficients and their penalties.
func (m *Model) marginTerms(present spline.Function) (terms spline.Function, penalties []float64) {
	add := func(penalty float64, values ...int) {
		var t spline.Term
		for _, i := range values {
			t.Factors = append(t.Factors, spline.Factor{Input: m.nextInput(i)})
		}
		if known := slices.IndexFunc(present, func(other spline.Term) bool { return slices.Equal(other.Factors, t.Factors) }); known >= 0 {
			t.Coefficient = present[known].Coefficient
		}
		terms, penalties = append(terms, t), append(penalties, penalty*sparsity)
	}
	add(1e-3)
	for i := range m.size {
		if m.isNoise(i) {
			continue
		}
		// A rule is likelier to read a value that has come near its bounds, and to be symmetric if those are.
		low, high := m.frame.scaled(i, m.spec.Observation.Low[i]), m.frame.scaled(i, m.spec.Observation.High[i])
		penalty := min(max(min(-low, high), 1), kRemote)
		add(penalty, i)
		if m.frame.partner[i] == 0 && low == -high {
			add(penalty*kSym, i, i)
		} else if m.frame.partner[i] == 0 {
			add(penalty*2, i, i)
		}
		// The height of a linkage is a sum of such products.
		for j := range i {
			if m.frame.partner[i] != 0 && m.frame.partner[j] != 0 && int(m.frame.partner[j]) != i+1 && len(terms) < 64 {
				add(1, j, i)
			}
		}
	}
	return terms, penalties
}

// fitMargin takes a Newton step, with the penalty replaced by the parabola that touches it. It returns the work that it took.
func (m *Model) fitMargin(k int) (work int) {
	rows := m.table.padded(m.Samples())
	signs, ended := make([]float64, m.Samples()), false
	for row := range signs {
		if signs[row] = -1; m.marginOf(*m.sample(row).outcome) == k {
			signs[row], ended = 1, true
		}
	}
	if !ended {
		m.functions[k] = nil
		return 10 * rows
	}
	terms, penalties := m.marginTerms(m.functions[k])
	columns, weights := exact.Zeros(len(terms), rows), make([]float64, len(terms))
	for j, t := range terms {
		for row := range signs {
			columns[j][row] = 1
		}
		for _, factor := range t.Factors {
			lanes.Multiply(columns[j], columns[j], m.table.inputs[factor.Input])
		}
		weights[j] = float64(t.Coefficient)
	}
	margins := make([]float64, rows)
	loss := func(weights []float64) (loss float64) {
		clear(margins)
		for j, w := range weights {
			lanes.AddScaled(margins, w, columns[j])
			loss += float64(2 * penalties[j] * math.Abs(w))
		}
		for row, sign := range signs {
			gap := max(1-float64(sign*margins[row]), 0)
			loss += float64(gap * gap * max(sign*endingWeight, 1))
		}
		work += (3*len(weights) + 20) * rows
		return loss
	}
	before, equations, x := loss(weights), ridge.New(len(terms), 1), make([]float64, len(terms))
	for row, sign := range signs {
		if sign*margins[row] < 1 {
			root := math.Sqrt(max(sign*endingWeight, 1))
			for j := range x {
				x[j] = root * columns[j][row]
			}
			equations.Add(x, []float64{root * sign})
			work += 8 * len(x) * len(x)
		}
	}
	for j, w := range weights {
		equations[j][j] += penalties[j] / (math.Abs(w) + 0.1)
	}
	if newton, err := equations.Solve(); err == nil {
		for step := 1.0; step > 1e-3; step /= 3 {
			for j, w := range weights {
				x[j] = w + float64(step*(newton[j][0]-w))
			}
			if loss(x) < before {
				weights = x
				break
			}
		}
	}
	loss(weights)
	depth := 0.0
	for _, margin := range margins {
		depth -= min(margin, 0) / float64(len(signs))
	}
	for j, w := range weights {
		terms[j].Coefficient = float32(w)
	}
	slices.SortStableFunc(terms, func(a, b spline.Term) int {
		return cmp.Compare(b.Coefficient*b.Coefficient, a.Coefficient*a.Coefficient)
	})
	m.functions[k], m.deviations[k] = terms[:min(len(terms), spline.MaxTerms)], float32(max(depth, 1))
	return work + 8*len(x)*len(x)*len(x)
}
