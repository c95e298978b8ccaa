// Package riccati is one step of iLQR's backward pass, within limits on the action (Tassa, Mansard and Todorov, 2014).
package riccati

import "math"

// Coordinate descent has this many sweeps to find the actions that rest on a limit.
const sweeps = 8

// Pass is the memory of a backward pass. The model Q of the cost-to-go is quadratic in
// the state and the action, joined in that order; V is its minimum over the action.
// For each step the caller sets F, calls PullBack, adds the step's cost to Q, sets the limits, and calls Minimize.
type Pass struct {
	V, VV     []float64 // V's gradient and Hessian
	Q, QQ     []float64 // Q's
	F         []float64 // the Jacobian of the next state, by columns
	Low, High []float64 // the limits of the action's change

	vf     []float64 // VV times one column of F
	free   []int     // the numbers of the action that rest on no limit
	system []float64 // the equations of the free ones
}

// New returns a pass for states of n numbers and actions of m.
func New(n, m int) Pass {
	zeros := func(size int) []float64 { return make([]float64, size) }
	w := n + m
	return Pass{
		V: zeros(n), VV: zeros(n * n), Q: zeros(w), QQ: zeros(w * w),
		F: zeros(w * n), vf: zeros(n), Low: zeros(m), High: zeros(m), free: make([]int, 0, m), system: zeros(m * (w + 1)),
	}
}

// PullBack sets Q to the next state's V, seen through the dynamics.
func (r *Pass) PullBack() {
	n, w := len(r.V), len(r.Q)
	for i := range w {
		column := r.F[i*n:][:n]
		r.Q[i] = dot(column, r.V)
		for k := range n {
			r.vf[k] = dot(column, r.VV[k*n:])
		}
		for j := range i + 1 {
			x := dot(r.vf, r.F[j*n:])
			r.QQ[i*w+j], r.QQ[j*w+i] = x, x
		}
	}
}

// Minimize finds the best change of the action, shift + gains * (change of state), and sets V to Q under it.
// It returns what the shift saves, or false if the curvature in the action is not positive definite.
func (r *Pass) Minimize(shift, gains []float64) (saving float64, ok bool) {
	if r.findFree(shift); !r.solveFree(shift, gains) {
		return 0, false
	}
	return r.minimize(shift, gains), true
}

// slope returns Q's derivative by one number of the action, once the action has shifted.
func (r *Pass) slope(i int, shift []float64) float64 {
	n := len(r.V)
	return r.Q[n+i] + dot(shift, r.QQ[(n+i)*len(r.Q)+n:])
}

// findFree minimises Q within the limits by coordinate descent, and lists the numbers that end inside them.
func (r *Pass) findFree(shift []float64) {
	clear(shift)
	for sweep, moved := 0, true; moved && sweep < sweeps; sweep++ {
		moved = false
		for i, old := range shift {
			curvature := r.QQ[(len(r.V)+i)*(len(r.Q)+1)]
			shift[i] = min(max(old-r.slope(i, shift)/curvature, r.Low[i]), r.High[i])
			moved = moved || len(shift) > 1 && math.Abs(shift[i]-old) > 1e-3*(r.High[i]-r.Low[i])
		}
	}
	r.free = r.free[:0]
	for i, x := range shift {
		if x != r.Low[i] && x != r.High[i] {
			r.free = append(r.free, i)
		}
	}
}

// solveFree finishes the shift of the free numbers by a Newton step, and sets their gains;
// the others get none. It fails on a pivot that is not positive.
func (r *Pass) solveFree(shift, gains []float64) bool {
	n, w, free := len(r.V), len(r.Q), len(r.free)
	width := free + n + 1
	for k, i := range r.free {
		row := r.system[k*width:][:width]
		for l, j := range r.free {
			row[l] = r.QQ[(n+i)*w+n+j]
		}
		copy(row[free:], r.QQ[(n+i)*w:][:n])
		row[width-1] = r.slope(i, shift)
	}
	for k := range free {
		row := r.system[k*width:][:width]
		if !(row[k] > 0) {
			return false
		}
		scale := 1 / row[k]
		for j := range row {
			row[j] *= scale
		}
		for l := range free {
			if other := r.system[l*width:][:width]; l != k {
				factor := other[k]
				for j, x := range row {
					other[j] -= float64(factor * x)
				}
			}
		}
	}
	clear(gains)
	for k, i := range r.free {
		row := r.system[k*width+free:][:n+1]
		for j, x := range row[:n] {
			gains[i*n+j] = -x
		}
		shift[i] = min(max(shift[i]-row[n], r.Low[i]), r.High[i])
	}
	return true
}

// minimize sets V to Q under the shift and gains, and returns what the shift saves.
func (r *Pass) minimize(shift, gains []float64) (saving float64) {
	n, w := len(r.V), len(r.Q)
	for i := range n {
		r.V[i] = r.Q[i] + dot(shift, r.QQ[i*w+n:])
		copy(r.VV[i*n:][:n], r.QQ[i*w:])
	}
	for k, x := range shift {
		slope := r.slope(k, shift)
		saving -= float64(x * (r.Q[n+k] + slope) / 2)
		for i, gain := range gains[k*n:][:n] {
			r.V[i] += float64(gain * slope)
			for j, cross := range r.QQ[(n+k)*w:][:n] {
				r.VV[i*n+j] += float64(gain * cross)
			}
		}
	}
	return saving
}

// dot multiplies x with the start of y.
func dot(x, y []float64) float64 {
	y = y[:len(x)]
	sum := 0.0
	for i, v := range x {
		sum += float64(v * y[i])
	}
	return sum
}
