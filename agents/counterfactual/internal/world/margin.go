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
const (
	sparsity     = 0.2
	endingWeight = 6.0 // of a termination's loss, since the other samples are many more
)

func (m *Model) marginOf(outcome float32) int { return m.size + 1 + int(outcome) }

// feature is a function that a margin may be made of, with the L1 penalty on its weight. Features that share terms are orthogonal in them.
type feature struct {
	spline.Function
	penalty float64
}

func (m *Model) marginFeatures() []feature {
	term := func(coefficient float32, values ...int) spline.Term {
		t := spline.Term{Coefficient: coefficient}
		for _, i := range slices.Sorted(slices.Values(values)) {
			t.Factors = append(t.Factors, spline.Factor{Input: m.nextInput(i)})
		}
		return t
	}
	features := []feature{{spline.Function{term(1)}, 1e-3}}
	add := func(penalty float64, terms ...spline.Term) { features = append(features, feature{terms, penalty}) }
	for i := range m.size {
		if m.isNoise(i) {
			continue
		}
		if m.frame.partner[i] == 0 {
			// A rule is likelier to read a value that has come near its bounds, and to be symmetric if those are.
			low, high := m.frame.scaled(i, m.spec.Observation.Low[i]), m.frame.scaled(i, m.spec.Observation.High[i])
			penalty := min(max(float64(4*min(-low, high))-3, 1), 8)
			if add(penalty, term(1, i)); math.Abs(low+high) < 1e-3*high {
				add(penalty/2, term(1, i, i))
			} else {
				add(penalty*2, term(1, i, i))
			}
			// A crash may leave no trace of the speed that caused it.
			before := spline.Factor{Input: i}
			add(penalty*2, spline.Term{Coefficient: 1, Factors: []spline.Factor{before}})
			continue
		}
		add(m.asymmetry(i), term(1, i))
		// The joints of a linkage lie at the sines and cosines of sums of its angles.
		for c := range i {
			s, found := m.frame.sineOf(c)
			if sine, is := m.frame.sineOf(i); is && found && len(features) < 64 {
				for _, sign := range []float32{1, -1} {
					add(m.asymmetry(c, i), term(1, c, i), term(-sign, s, sine))
					add(m.asymmetry(s, i), term(1, s, i), term(sign, c, sine))
				}
			}
		}
	}
	return features
}

// asymmetry is the penalty on a product of sines and cosines: higher if it changes sign when the angles are mirrored about their usual directions.
func (m *Model) asymmetry(values ...int) float64 {
	rows, odd := m.table.padded(m.Samples()), false
	lean := func(i int) float64 { return math.Abs(lanes.Dot(m.table.inputs[i][:rows], m.table.ongoing)) }
	for _, i := range values {
		odd = odd != (lean(i) < lean(int(m.frame.partner[i])-1))
	}
	if odd {
		return 3
	}
	return 1
}

// weightIn returns the feature's weight in a sum of features.
func (f feature) weightIn(sum spline.Function) (weight float64) {
	for _, t := range f.Function {
		if at := sum.Index(t.Factors); at >= 0 {
			weight += float64(t.Coefficient*sum[at].Coefficient) / float64(len(f.Function))
		}
	}
	return weight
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
	features := m.marginFeatures()
	columns, weights, product := exact.Zeros(len(features), rows), make([]float64, len(features)), make([]float64, rows)
	for j, f := range features {
		for _, t := range f.Function {
			for row := range signs {
				product[row] = 1
			}
			for _, factor := range t.Factors {
				lanes.Multiply(product, product, m.table.inputs[factor.Input])
			}
			lanes.AddScaled(columns[j], float64(t.Coefficient), product)
		}
		weights[j] = f.weightIn(m.functions[k])
	}
	margins := make([]float64, rows)
	loss := func(weights []float64) (loss float64) {
		clear(margins)
		for j, w := range weights {
			lanes.AddScaled(margins, w, columns[j])
			loss += float64(2 * sparsity * features[j].penalty * math.Abs(w))
		}
		for row, sign := range signs {
			gap := max(1-float64(sign*margins[row]), 0)
			loss += float64(gap * gap * max(sign*endingWeight, 1))
		}
		work += (3*len(weights) + 20) * rows
		return loss
	}
	before, equations, x := loss(weights), ridge.New(len(features), 1), make([]float64, len(features))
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
		equations[j][j] += sparsity * features[j].penalty / (math.Abs(w) + 0.1)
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
	var terms spline.Function
	for j, f := range features {
		for _, t := range f.Function {
			if terms.Index(t.Factors) < 0 {
				terms = append(terms, spline.Term{Factors: t.Factors})
			}
			terms[terms.Index(t.Factors)].Coefficient += float32(float32(weights[j]) * t.Coefficient)
		}
	}
	slices.SortStableFunc(terms, func(a, b spline.Term) int {
		return cmp.Compare(b.Coefficient*b.Coefficient, a.Coefficient*a.Coefficient)
	})
	m.functions[k], m.deviations[k] = terms[:min(len(terms), spline.MaxTerms)], float32(max(depth, 1))
	return work + 8*len(x)*len(x)*len(x)
}
