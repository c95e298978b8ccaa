package spline

import (
	"slices"

	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"
)

// Compiler turns functions of the same inputs into instructions, and computes each factor once.
type Compiler struct {
	Program *lanes.Program
	Inputs  []lanes.Register
	// Bounds gives the range that an input is held to in all but linear terms, since a polynomial soon runs away beyond its samples.
	Bounds func(input int) (low, high float32, bounded bool)

	factors map[Factor]lanes.Register
}

// With returns a compiler of the same inputs with other bounds.
func (c *Compiler) With(bounds func(input int) (low, high float32, bounded bool)) *Compiler {
	return &Compiler{Program: c.Program, Inputs: c.Inputs, Bounds: bounds}
}

// Store appends dst = f + the further products, clamped.
func (c *Compiler) Store(dst lanes.Register, low, high float32, f Function, further ...lanes.Product) lanes.Register {
	var rest Function
	for _, t := range f {
		if len(t.Factors) == 1 && t.Factors[0].Side == 0 {
			further = append(further, lanes.Times(t.Coefficient, c.Inputs[t.Factors[0].Input]))
		} else {
			rest = append(rest, t)
		}
	}
	bias, products, spent := c.horner(rest)
	c.Program.Store(dst, low, high, bias, append(products, further...)...)
	c.Program.Release(spent...)
	return dst
}

// horner writes f as one sum of products, by factoring out what its long terms share. It returns the registers that this took.
func (c *Compiler) horner(f Function) (bias float32, products []lanes.Product, spent []lanes.Register) {
	for {
		common, found := commonest(f)
		if !found {
			break
		}
		var quotient, rest Function
		for _, t := range f {
			if i := slices.Index(t.Factors, common); i >= 0 {
				quotient = append(quotient, Term{t.Coefficient, without(t.Factors, i)})
			} else {
				rest = append(rest, t)
			}
		}
		innerBias, inner, innerSpent := c.horner(quotient)
		sum := c.Program.Sum(innerBias, inner...)
		c.Program.Release(innerSpent...)
		products, spent, f = append(products, lanes.Mul(1, c.factor(common), sum)), append(spent, sum), rest
	}
	for _, t := range f {
		switch len(t.Factors) {
		case 0:
			bias += t.Coefficient
		case 1:
			products = append(products, lanes.Times(t.Coefficient, c.factor(t.Factors[0])))
		default:
			products = append(products, lanes.Mul(t.Coefficient, c.factor(t.Factors[0]), c.factor(t.Factors[1])))
		}
	}
	return bias, products, spent
}

// commonest returns the factor that occurs most often in terms too long for one product.
func commonest(f Function) (common Factor, found bool) {
	var factors []Factor
	for _, t := range f {
		if len(t.Factors) > 2 {
			factors = append(factors, t.Factors...)
		}
	}
	slices.SortFunc(factors, compareFactors)
	most, run := 0, 0
	for i, factor := range factors {
		if run++; i > 0 && factor != factors[i-1] {
			run = 1
		}
		if run > most {
			common, most = factor, run
		}
	}
	return common, most > 0
}

func (c *Compiler) factor(f Factor) lanes.Register {
	if r, known := c.factors[f]; known {
		return r
	}
	r := c.Inputs[f.Input]
	switch low, high, bounded := c.Bounds(f.Input); {
	case f.Side != 0:
		most := float32(lanes.Huge)
		if bounded {
			most = max(f.Side*(low-f.Knot), f.Side*(high-f.Knot), 0)
		}
		r = c.Program.Clamp(0, most, -f.Side*f.Knot, lanes.Times(f.Side, r))
	case bounded:
		r = c.Program.Clamp(low, high, 0, lanes.Times(1, r))
	}
	if c.factors == nil {
		c.factors = map[Factor]lanes.Register{}
	}
	c.factors[f] = r
	return r
}

func without(factors []Factor, i int) []Factor {
	return slices.Concat(factors[:i], factors[i+1:])
}
