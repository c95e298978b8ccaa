package spline

import (
	"slices"

	"github.com/ctlbench/ctlbench/exact"
)

// propose draws a term to try: mostly a neighbour of one that has proved useful. It appends to factors.
func (p *Problem) propose(factors []Factor, f Function, random *exact.Rand) []Factor {
	kind := random.IntN(22)
	if kind < 2 || len(f) == 0 && kind%2 == 1 || p.Linear {
		return append(factors, Factor{Input: p.Choices[random.IntN(len(p.Choices))]})[:min(1, random.IntN(len(p.Choices)+1))]
	}
	from := f
	if kind < 4 {
		from = p.Relatives[random.IntN(len(p.Relatives))]
	}
	if len(from) > 0 {
		factors = append(factors, from[random.IntN(len(from))].Factors...)
	}
	rise := len(factors) > 0 && factors[0].Input == Rise
	if rise {
		factors = slices.Delete(factors, 0, 1)
	} else if p.Rises > 0 && random.IntN(8) == 0 {
		rise, factors = true, factors[:0]
	}
	at := random.IntN(max(len(factors), 1))
	switch {
	case kind < 4 && len(factors) > 0:
	case kind < 6:
		factors = append(factors[:0], p.factor(random), p.factor(random))
	case kind < 12 || len(factors) == 0:
		factors = append(factors, p.factor(random))
	case kind < 13:
		factors = append(factors, p.factor(random), p.factor(random))
	case kind < 14:
		factors = append(factors, factors[at])
	case kind < 15:
		factors = slices.Delete(factors, at, at+1)
	case kind == 20:
		factors[at].Input = p.Twin(factors[at].Input)
	case kind == 21:
		for i := range factors {
			factors[i].Input = p.Twin(factors[i].Input)
		}
	case kind < 18 || factors[at].Side == 0:
		factors[at] = p.factor(random)
	case kind < 19:
		factors[at].Knot += float32(0.05 * random.Normal())
	default:
		factors[at].Side, factors[at].Knot = 0, 0
	}
	if rise && len(factors) > 0 {
		for i, f := range factors {
			if f.Input >= p.Rises {
				factors[i].Input = p.Twin(f.Input)
			}
		}
		if !slices.ContainsFunc(factors, func(f Factor) bool { return f.Input >= p.Rises }) {
			factors = append(factors, Factor{Input: Rise})
		}
	}
	slices.SortFunc(factors, compareFactors)
	return factors
}

func (p *Problem) factor(random *exact.Rand) Factor {
	f := Factor{Input: p.Choices[random.IntN(len(p.Choices))]}
	if random.IntN(4) == 0 && !p.isIndicator(f) {
		f.Side, f.Knot = float32(2*random.IntN(2)-1), float32(p.Inputs[f.Input][random.IntN(p.Samples)])
		if random.IntN(4) == 0 { // as in an absolute value
			f.Knot = 0
		}
	}
	return f
}

func (p *Problem) isIndicator(f Factor) bool {
	return p.Indicators[0] <= f.Input && f.Input < p.Indicators[1]
}

// allows reports whether a term may join f.
func (p *Problem) allows(factors []Factor, f Function) bool {
	indicators := 0
	for _, factor := range factors {
		if p.isIndicator(factor) {
			indicators++
		}
	}
	return len(factors) <= MaxDegree && indicators <= 1 && f.Index(factors) < 0
}

// price is the description length of a term, in nats. It is what the term must add to the log likelihood.
func price(factors []Factor) float64 {
	nats := 1.0
	if len(factors) > 0 && factors[0].Input == Rise {
		factors = factors[1:]
	}
	for i, f := range factors {
		if nats += 2; i > 0 {
			nats++
		}
		if f.Side != 0 {
			nats += 4
		}
	}
	return nats
}
