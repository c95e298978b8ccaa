// Package ode integrates the equations of motion of a body with two or three degrees of freedom.
package ode

import "math"

// State holds two coordinates and their velocities, in the task's own order.
type State [4]float64

// vector is a State, or the like for three coordinates.
type vector interface{ ~[4]float64 | ~[6]float64 }

// RungeKutta returns the state after one classical fourth-order step, given its rate of change.
// The order of the operations is Gymnasium's.
func RungeKutta[S vector](s S, duration float64, rate func(S) S) S {
	k1 := rate(s)
	k2 := rate(plus(s, duration/2, k1))
	k3 := rate(plus(s, duration/2, k2))
	k4 := rate(plus(s, duration, k3))
	return plus(s, duration/6, plus(plus(plus(k1, 2, k2), 2, k3), 1, k4))
}

func plus[S vector](s S, factor float64, other S) S {
	for i := range len(s) {
		s[i] += float64(factor * other[i])
	}
	return s
}

// Diverged reports whether a value is NaN or over a million, as when a step is too long for the
// body's masses and forces. Beyond that, sines lose their precision.
func (s State) Diverged() bool {
	return !(max(math.Abs(s[0]), math.Abs(s[1]), math.Abs(s[2]), math.Abs(s[3])) <= 1e6)
}
