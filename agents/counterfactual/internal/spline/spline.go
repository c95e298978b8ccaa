// Package spline is sparse regression on products of linear and hinge functions, after Friedman's MARS (1991).
//
// Physics is mostly a few products, which a few dozen samples identify and which hold beyond those samples.
// Hinges fit the rest. The terms are found by a random local search that goes on as samples arrive.
package spline

import (
	"cmp"
	"errors"
	"math"
	"slices"
)

// A Function has at most MaxTerms terms, each of at most MaxDegree factors.
const (
	MaxTerms  = 40
	MaxDegree = 6
)

// Factor is an input x if Side is 0, and else the hinge max(0, Side * (x - Knot)).
type Factor struct {
	Input      int
	Side, Knot float32
}

// Rise is the input of a mark among a term's factors: the term is then the rise of the others' product from their inputs to those
// inputs' twins. A shaped reward is such a rise, and stays one when its fit is rough, so no plan can farm it in circles.
const Rise = -1

// Term is a coefficient times its factors, which are sorted.
type Term struct {
	Coefficient float32
	Factors     []Factor
}

// Function is a sum of terms.
type Function []Term

func compareFactors(a, b Factor) int {
	return cmp.Or(cmp.Compare(a.Input, b.Input), cmp.Compare(a.Side, b.Side), cmp.Compare(a.Knot, b.Knot))
}

// Index returns the position of the term with these factors, or -1.
func (f Function) Index(factors []Factor) int {
	return slices.IndexFunc(f, func(t Term) bool { return slices.Equal(t.Factors, factors) })
}

// split returns the factors that a term adds, and those that it subtracts if it is a rise.
func split(factors []Factor, twin func(int) int) (added, subtracted []Factor) {
	if len(factors) == 0 || factors[0].Input != Rise {
		return factors, nil
	}
	for _, f := range factors[1:] {
		added = append(added, Factor{twin(f.Input), f.Side, f.Knot})
	}
	return added, factors[1:]
}

// Expand returns the function without rises.
func (f Function) Expand(twin func(input int) int) (plain Function) {
	for _, t := range f {
		added, subtracted := split(t.Factors, twin)
		if plain = append(plain, Term{t.Coefficient, added}); subtracted != nil {
			plain = append(plain, Term{-t.Coefficient, subtracted})
		}
	}
	return plain
}

// Reads reports whether the function depends on an input for which is holds.
func (f Function) Reads(is func(input int) bool) bool {
	return slices.ContainsFunc(f, func(t Term) bool {
		return slices.ContainsFunc(t.Factors, func(factor Factor) bool { return factor.Input != Rise && is(factor.Input) })
	})
}

// MoveKnots follows a change of the inputs' units. The coefficients then need a new fit.
func (f Function) MoveKnots(move func(input int, knot float32) float32) {
	for _, t := range f {
		for i, factor := range t.Factors {
			if factor.Side != 0 {
				t.Factors[i].Knot = move(factor.Input, factor.Knot)
			}
		}
	}
}

// TermSize is the number of values that Encode writes for a term.
const TermSize = 2 + 3*MaxDegree

// Encode writes MaxTerms rows: the coefficient, one more than the degree or 0 for no term, and each factor's input, side and knot.
func (f Function) Encode(rows []float32) {
	clear(rows)
	for i, t := range f {
		row := rows[i*TermSize:]
		row[0], row[1] = t.Coefficient, float32(len(t.Factors)+1)
		for k, factor := range t.Factors {
			copy(row[2+3*k:], []float32{float32(factor.Input), factor.Side, factor.Knot})
		}
	}
}

// Decode undoes Encode, for a function of a number of inputs.
func Decode(rows []float32, inputs int) (f Function, err error) {
	for row := range slices.Chunk(rows, TermSize) {
		if row[1] == 0 {
			break
		}
		if !(row[1] >= 1 && row[1] <= MaxDegree+1) {
			return nil, errors.New("a term has an impossible degree")
		}
		t := Term{Coefficient: row[0]}
		for factor := range slices.Chunk(row[2:2+3*(int(row[1])-1)], 3) {
			if !(factor[0] >= Rise && factor[0] < float32(inputs) && math.Abs(float64(factor[1])) <= 1) {
				return nil, errors.New("a term reads an input that does not exist")
			}
			t.Factors = append(t.Factors, Factor{int(factor[0]), factor[1], factor[2]})
		}
		f = append(f, t)
	}
	return f, nil
}
