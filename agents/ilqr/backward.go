package ilqr

import "math"

const (
	// A proposal that promises less than this share of the plan's cost is not tried.
	tolerance = 1e-6
	// A curvature that this regularizer cannot mend holds NaN or infinities.
	largestRegularizer = 1e10
)

// propose sets a candidate's shift and gains from the Jacobians along its plan, and
// reports whether they are worth trying.
func (p *Planner) propose(c *candidate, a, b []float32) bool {
	for regularizer := p.settings.Regularizer; regularizer < largestRegularizer; regularizer *= 2 {
		if saving, ok := p.backward(c, a, b, regularizer); ok {
			return saving > tolerance*math.Abs(c.cost)
		}
	}
	return false
}

// backward returns the saving that it expects, or false if a curvature was not positive definite.
func (p *Planner) backward(c *candidate, a, b []float32, regularizer float64) (saving float64, ok bool) {
	r, n, m, w := &p.riccati, p.n, p.m, p.n+p.m
	clear(r.V)
	clear(r.VV)
	for t := p.settings.Horizon - 1; t >= 0; t-- {
		p.problem.Cost.Expand(p.gradient, p.hessian, c.states[(t+1)*n:][:n])
		for i := range n {
			r.V[i] += p.gradient[i]
			for j, x := range a[(t*n+i)*n:][:n] {
				r.F[j*n+i] = float64(x)
				r.VV[i*n+j] += p.hessian[i*n+j]
			}
			for j, x := range b[(t*n+i)*m:][:m] {
				r.F[(n+j)*n+i] = float64(x)
			}
		}
		r.PullBack()
		for i, u := range c.actions[t*m:][:m] {
			r.Q[n+i] += float64(2 * p.settings.Effort * float64(u))
			r.QQ[(n+i)*(w+1)] += float64(2*p.settings.Effort) + regularizer
			r.Low[i], r.High[i] = float64(p.problem.Low[i]-u), float64(p.problem.High[i]-u)
		}
		saved, ok := r.Minimize(c.shift[t*m:][:m], c.gains[t*m*n:][:m*n])
		if !ok {
			return 0, false
		}
		saving += saved
	}
	return saving, true
}
