// Package sfa is slow feature analysis (Wiskott and Sejnowski, 2002) of functions on a grid of knots, with the same bits on every CPU.
package sfa

import (
	"math"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// tiny stands in for a variance of zero.
const tiny = 1e-12

const (
	// penalty keeps the eigenproblem defined at knots that no frame reaches.
	penalty = 1e-6
	// powerSteps is the length of the power iteration that finds one feature.
	powerSteps = 100
)

// Apply returns m x.
func Apply(m exact.Matrix, x []float64) []float64 {
	y := make([]float64, len(m))
	for i, row := range m {
		y[i] = vector.Dot(row, x)
	}
	return y
}

// Bending returns the quadratic form of the squared second differences of a function on squares of knots. It is 0 for planes.
func Bending(squares, knots int) exact.Matrix {
	form := exact.Zeros(squares*knots*knots, squares*knots*knots)
	stiffen := func(at []int, weights ...float64) {
		for i, a := range at {
			for j, b := range at {
				form[a][b] += float64(weights[i] * weights[j])
			}
		}
	}
	for k := range form {
		below, right := knots-1-k/knots%knots, knots-1-k%knots
		if right >= 2 {
			stiffen([]int{k, k + 1, k + 2}, 1, -2, 1)
		}
		if below >= 2 {
			stiffen([]int{k, k + knots, k + 2*knots}, 1, -2, 1)
		}
		if right >= 1 && below >= 1 {
			stiffen([]int{k, k + 1, k + knots, k + knots + 1}, math.Sqrt2, -math.Sqrt2, -math.Sqrt2, math.Sqrt2)
		}
	}
	return form
}

// Smoothed returns a residual covariance plus a cost of bending, which is in units of its mean variance.
func Smoothed(residual, bending exact.Matrix, smoothness float64) exact.Matrix {
	typical := tiny
	for k, row := range residual {
		typical += row[k] / float64(len(row))
	}
	return residual.Plus(smoothness*typical, bending).Plus(penalty*typical, exact.Identity(len(bending), 1))
}

// Form returns xᵀ m x, which is the variance of a feature x if m is a covariance.
func Form(m exact.Matrix, x []float64) float64 { return vector.Dot(x, Apply(m, x)) }

// Slowest returns the leading eigenvector of ratio among those uncorrelated with the ones found, with variance 1.
func Slowest(ratio, metric, found exact.Matrix) []float64 {
	random := exact.NewRand(uint64(len(found)))
	feature := make([]float64, len(ratio))
	for i := range feature {
		feature[i] = random.Normal()
	}
	for range powerSteps {
		feature = Apply(ratio, feature)
		image := Apply(metric, feature)
		for _, earlier := range found {
			vector.AddScaled(feature, -vector.Dot(earlier, image), earlier)
		}
		size := math.Sqrt(max(Form(metric, feature), tiny))
		for i := range feature {
			feature[i] /= size
		}
	}
	return feature
}
