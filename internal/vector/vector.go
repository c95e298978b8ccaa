// Package vector holds what the agents and the harness both do to slices of values.
package vector

import (
	"math"
	"slices"
)

// Finite reports whether no value is infinite or NaN.
func Finite(values []float32) bool {
	const exponent = 0x7f800000
	for _, v := range values {
		if math.Float32bits(v)&exponent == exponent {
			return false
		}
	}
	return true
}

// Resized returns n values of any content, in the memory of buffer if that is large enough.
func Resized[T any](buffer []T, n int) []T { return slices.Grow(buffer[:0], n)[:n] }

// Zeros is Resized with every value zero.
func Zeros[T any](buffer []T, n int) []T {
	buffer = Resized(buffer, n)
	clear(buffer)
	return buffer
}
