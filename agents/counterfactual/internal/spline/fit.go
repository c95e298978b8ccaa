package spline

import (
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"
	"github.com/ctlbench/ctlbench/exact"
)

const (
	// Successive samples err alike, so more than this many are no stronger evidence for a term.
	independentSamples = 1000
	// An error below this share of the target's size is not worth a term.
	precision = 2e-3
)

// Problem is one regression. Its columns are padded to a multiple of lanes.Block, and its inputs lie near -1 to 1.
type Problem struct {
	Samples int
	Inputs  [][]float64
	// Counts is 1 for a sample that counts, and 0 for the others and the padding.
	Target, Counts []float64
	// Weights, if not nil, takes the place of Counts as the weight of each error.
	Weights []float64
	// Prior is the prior deviation of a coefficient, as a multiple of the target's size.
	Prior float64
	// Choices lists the inputs that new terms may read, the likelier ones several times.
	Choices []int
	// Indicators is the range of inputs that describe one discrete choice. A term is linear in them, so it also holds for a mix of choices.
	Indicators [2]int
	// Relatives are functions whose terms are worth trying. There is at least one.
	Relatives []Function
	// Twin returns an input that is much like the given one, or that one itself.
	Twin func(input int) int
	// Rises is the number of first inputs that a rise may read.
	Rises int
	// Robust weighs a large error as its size and not its square, so that a rare collision does not bend the whole fit.
	Robust bool
	// Linear allows no products and no hinges.
	Linear bool
}

// Fitter holds the memory that a fit needs.
type Fitter struct {
	f       Function
	columns [MaxTerms + 1][]float64 // each term's values, then the candidate's
	// weights holds each sample's, and weighted a column times those.
	weights, weighted, residuals []float64
	// Least squares, with X the weighted columns: gram is XᵀX + ridge, and moments Xᵀy.
	gram    [MaxTerms + 1][MaxTerms + 1]float64
	moments [MaxTerms + 1]float64
	// inverse is that of gram's Cholesky factor, and variances the diagonal of gram's inverse.
	inverse                 [MaxTerms][MaxTerms]float64
	coefficients, variances [MaxTerms]float64

	samples, total, ridge, floor float64
	loss                         float64 // the sum of squared errors, and the ridge's penalty
	work                         int
}

// Fit tries a number of new terms, keeps those that pay, and returns f with the best coefficients. It also returns
// the typical error, and the work that it took in multiplications.
func (s *Fitter) Fit(f Function, p *Problem, tries int, random *exact.Rand) (fitted Function, deviation float64, work int) {
	s.f, s.work = slices.Clone(f), 0 // f may be among its own relatives
	if !s.weigh(p) {
		return nil, 0, s.work
	}
	for k := range s.f {
		s.correlate(p, k)
	}
	s.solve()
	s.prune()
	var buffer [MaxDegree + 3]Factor
	for range tries {
		if factors := p.propose(buffer[:0], s.f, random); p.allows(factors, s.f) {
			s.try(p, factors)
		}
	}
	for k := range s.f {
		s.f[k].Coefficient = float32(s.coefficients[k])
	}
	return s.f, math.Sqrt(s.loss / max(s.samples-float64(len(s.f)), 1)), s.work
}

// weigh evaluates the terms, and sets the weights and the ridge from the errors that they leave. It is false if the target is all zero.
func (s *Fitter) weigh(p *Problem) bool {
	n := len(p.Target)
	for k := range s.columns {
		s.columns[k] = slices.Grow(s.columns[k][:0], n)[:n]
	}
	s.weights, s.weighted, s.residuals = append(s.weights[:0], p.Counts...), slices.Grow(s.weighted[:0], n)[:n], append(s.residuals[:0], p.Target...)
	copy(s.weights, p.Weights)
	for k, t := range s.f {
		s.evaluate(p, k, t.Factors)
		lanes.AddScaled(s.residuals, -float64(t.Coefficient), s.columns[k])
	}
	s.samples = lanes.Dot(p.Counts, p.Counts)
	if p.Robust && s.samples > 4*float64(len(s.f)+4) {
		usual := 0.0
		for i, e := range s.residuals {
			usual += float64(math.Abs(e) * p.Counts[i])
		}
		usual *= 3 / s.samples
		for i, e := range s.residuals {
			if e = math.Abs(e); e > usual {
				s.weights[i] *= usual / e
			}
		}
	}
	s.work += 20 * n
	if s.total = s.squares(p.Target); !(s.total > 1e-30) {
		return false
	}
	s.floor = precision * precision * s.total
	s.ridge = (min(s.squares(s.residuals), s.total) + s.floor) / s.total / (p.Prior * p.Prior)
	return true
}

func (s *Fitter) squares(x []float64) float64 {
	lanes.Multiply(s.weighted, x, s.weights)
	return lanes.Dot(s.weighted, x)
}

func (s *Fitter) evaluate(p *Problem, k int, factors []Factor) {
	added, subtracted := split(factors, p.Twin)
	if s.multiply(p, s.columns[k], added); subtracted != nil {
		s.multiply(p, s.weighted, subtracted)
		lanes.AddScaled(s.columns[k], -1, s.weighted)
	}
}

func (s *Fitter) multiply(p *Problem, column []float64, factors []Factor) {
	copy(column, p.Counts)
	for _, f := range factors {
		if f.Side == 0 {
			lanes.Multiply(column, column, p.Inputs[f.Input])
		} else {
			lanes.Hinge(column, column, p.Inputs[f.Input], float64(f.Side), -float64(f.Side*f.Knot), 0)
		}
	}
	s.work += 2 * (1 + len(factors)) * len(column)
}

// correlate fills row k of gram, up to the diagonal, and of moments.
func (s *Fitter) correlate(p *Problem, k int) {
	lanes.Multiply(s.weighted, s.columns[k], s.weights)
	for j := range k + 1 {
		s.gram[k][j] = lanes.Dot(s.weighted, s.columns[j])
	}
	s.gram[k][k] += s.ridge
	s.moments[k] = lanes.Dot(s.weighted, p.Target)
	s.work += (k + 4) * (len(s.weighted) + 32)
}

// project regresses column k on those before it, and returns the coefficients, and what is left of its square and of its moment.
func (s *Fitter) project(k int) (on [MaxTerms]float64, square, moment float64) {
	square, moment = s.gram[k][k], s.moments[k]
	for i := range k {
		row, along := s.inverse[i][:i+1], 0.0
		for j, v := range row {
			along += float64(v * s.gram[k][j])
		}
		for j, v := range row {
			on[j] += float64(v * along)
		}
		square -= float64(along * along)
		moment -= float64(s.gram[k][i] * s.coefficients[i])
	}
	s.work += 6*k*k + 1000
	return on, max(square, s.ridge), moment
}

// solve finds the coefficients, by taking in one term after another.
func (s *Fitter) solve() {
	s.loss = s.total
	for k := range s.f {
		on, square, moment := s.project(k)
		root, coefficient := 1/math.Sqrt(square), moment/square
		for j := range k {
			s.inverse[k][j] = -on[j] * root
			s.coefficients[j] -= float64(on[j] * coefficient)
			s.variances[j] += on[j] * on[j] / square
		}
		s.inverse[k][k], s.coefficients[k], s.variances[k] = root, coefficient, 1/square
		s.loss = max(s.loss-float64(moment*coefficient), 0)
	}
}

// misfit is the negative log likelihood of a loss, corrected for the terms as in generalised cross-validation.
func (s *Fitter) misfit(loss float64, terms int) float64 {
	free := max(1-float64(terms)/s.samples, 1e-3)
	return float64(0.5 * min(s.samples, independentSamples) * exact.Log((max(loss, 0)+s.floor)/(free*free)))
}

// weakest returns the term whose removal costs least from a fit of the loss, and the loss without it.
func (s *Fitter) weakest(loss float64, coefficients, variances *[MaxTerms]float64) (weakest int, without float64) {
	slope, least := 0.5*min(s.samples, independentSamples)/(max(loss, 0)+s.floor), math.Inf(1)
	for j, t := range s.f {
		rise := coefficients[j] * coefficients[j] / variances[j]
		if nats := float64(slope*rise) - price(t.Factors); nats < least {
			weakest, without, least = j, loss+rise, nats
		}
	}
	return weakest, without
}

// try adds a term, or puts it in the place of another, if that shortens the description of the samples.
func (s *Fitter) try(p *Problem, factors []Factor) {
	k := len(s.f)
	s.evaluate(p, k, factors)
	s.correlate(p, k)
	on, square, moment := s.project(k)
	coefficient := moment / square
	loss, now := s.loss-float64(moment*coefficient), s.misfit(s.loss, k)
	adding, swapping, weakest := 0.0, 0.0, 0
	if k < MaxTerms && float64(2*k) < s.samples {
		adding = now - s.misfit(loss, k+1) - price(factors)
	}
	if k > 0 {
		coefficients, variances := s.coefficients, s.variances
		for j := range k {
			coefficients[j] -= float64(on[j] * coefficient)
			variances[j] += on[j] * on[j] / square
		}
		var without float64
		weakest, without = s.weakest(loss, &coefficients, &variances)
		swapping = now - s.misfit(without, k) - price(factors) + price(s.f[weakest].Factors)
	}
	if !(max(adding, swapping) > 0.05) {
		return
	}
	s.f = append(s.f, Term{Factors: slices.Clone(factors)})
	if swapping > adding {
		s.remove(weakest)
	}
	s.solve()
	s.prune()
}

// prune removes the terms that no longer pay.
func (s *Fitter) prune() {
	for k := len(s.f); k > 0; k-- {
		weakest, without := s.weakest(s.loss, &s.coefficients, &s.variances)
		if s.misfit(without, k-1)-s.misfit(s.loss, k) > price(s.f[weakest].Factors) {
			return
		}
		s.remove(weakest)
		s.solve()
	}
}

func (s *Fitter) remove(k int) {
	s.f = slices.Delete(s.f, k, k+1)
	for i := k; i < len(s.f); i++ {
		s.columns[i], s.columns[i+1], s.moments[i] = s.columns[i+1], s.columns[i], s.moments[i+1]
		copy(s.gram[i][:k], s.gram[i+1][:k])
		copy(s.gram[i][k:i+1], s.gram[i+1][k+1:])
	}
}
