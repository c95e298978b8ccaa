package world

import (
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/spline"
	"github.com/ctlbench/ctlbench/gym"
)

// frame frees the model of the task's units: it works on (value - centre) / scale, which lies near -1 to 1.
type frame struct {
	centre, scale []float32
	// low and high are the extremes seen so far.
	low, high []float32
	// partner links the cosine and the sine of one angle: it is one more than the other's index, or 0.
	partner []float32
	// An angle turns by about pace times the scaled value whose index is driver. A pace of 0 is no such value.
	driver, pace []float32
	// wall is 1 for a value that is seldom at a bound of its space, and is taken to have been stopped when it is.
	wall []float32
}

func (f *frame) scaled(i int, value float32) float64 {
	return (float64(value) - float64(f.centre[i])) / float64(f.scale[i])
}

// sineOf returns the second value of the angle whose first is i.
func (f *frame) sineOf(i int) (sine int, found bool) {
	return int(f.partner[i]) - 1, int(f.partner[i])-1 > i
}

// widen takes in an observation, and reports whether it lies well outside the frame.
func (f *frame) widen(obs []float32) (outgrown bool) {
	for i, v := range obs {
		f.low[i], f.high[i] = min(f.low[i], v), max(f.high[i], v)
		outgrown = outgrown || math.Abs(f.scaled(i, v)) > 1.4
	}
	return outgrown
}

// reframe fits the frame to the memory, and carries the functions over.
func (m *Model) reframe() {
	f := &m.frame
	before := frame{centre: slices.Clone(f.centre), scale: slices.Clone(f.scale), partner: slices.Clone(f.partner)}
	values := make([][]float64, m.size)
	for i := range values {
		values[i] = make([]float64, m.Samples())
		mean, stopped := 0.0, 0
		for row := range values[i] {
			v := m.sample(row).next[i]
			values[i][row] = float64(v) - float64(m.middle(i))
			if mean += float64(v) / float64(m.Samples()); m.atBound(i, v) {
				stopped++
			}
		}
		// People put zero, or the middle of a range, where a task is symmetric. Far from the samples it would only make the terms collinear.
		reach := f.high[i] - f.low[i]
		slack := float32(reach / 4)
		if middle := m.middle(i); isFlag(values[i]) && m.atBound(i, f.low[i]) {
			f.centre[i] = f.low[i]
		} else if f.low[i]-slack <= middle && middle <= f.high[i]+slack {
			f.centre[i] = middle
		} else if f.centre[i] = float32(mean); f.low[i]-slack <= 0 && 0 <= f.high[i]+slack {
			f.centre[i] = 0
		}
		if f.scale[i] = max(f.high[i]-f.centre[i], f.centre[i]-f.low[i]); !(reach > 0) {
			f.centre[i], f.scale[i] = f.low[i], max(float32(math.Abs(float64(f.low[i]))), 1e-30)
		}
		if f.wall[i] = 0; 5*stopped < m.Samples() && !isFlag(values[i]) {
			f.wall[i] = 1
		}
	}
	if m.Angles {
		m.findAngles(values)
	}
	for i := range m.size {
		if f.partner[i] != before.partner[i] {
			m.functions[i] = nil
		}
		m.findDriver(i)
	}
	for k := range m.functions {
		m.functions[k] = slices.DeleteFunc(m.functions[k], func(t spline.Term) bool {
			return spline.Function{t}.Reads(func(input int) bool {
				return m.midInput(0) <= input && input < m.nextInput(0) && !m.hasMid(input-m.midInput(0))
			})
		})
	}
	for _, function := range m.functions {
		function.MoveKnots(func(input int, knot float32) float32 {
			i, isState := m.valueOf(input)
			if !isState {
				return knot
			}
			return float32(f.scaled(i, float32(knot*before.scale[i])+before.centre[i]))
		})
	}
}

// middle returns the middle of a value's bounds, or 0 if it lacks one.
func (m *Model) middle(i int) float32 {
	if low, high := m.spec.Observation.Low[i], m.spec.Observation.High[i]; low > -gym.Unbounded && high < gym.Unbounded {
		return float32(low/2) + float32(high/2)
	}
	return 0
}

func (m *Model) atBound(i int, v float32) bool {
	return v <= m.spec.Observation.Low[i] || v >= m.spec.Observation.High[i]
}

// isFlag reports whether there are at most two different values.
func isFlag(values []float64) bool {
	other := slices.IndexFunc(values, func(v float64) bool { return v != values[0] })
	return other < 0 || !slices.ContainsFunc(values, func(v float64) bool { return v != values[0] && v != values[other] })
}

// findAngles pairs the values that stay on an ellipse. The model then predicts how far they turn, which is far simpler than either.
func (m *Model) findAngles(values [][]float64) {
	f := &m.frame
	clear(f.partner)
	for i := range values {
		for j := i + 1; j < len(values) && f.partner[i] == 0; j++ {
			if a, b, found := ellipse(values[i], values[j]); found && f.partner[j] == 0 {
				f.partner[i], f.centre[i], f.scale[i], f.wall[i] = float32(j+1), m.middle(i), a, 0
				f.partner[j], f.centre[j], f.scale[j], f.wall[j] = float32(i+1), m.middle(j), b, 0
			}
		}
	}
}

// findDriver looks for the value that an angle's turn is most nearly in proportion to.
func (m *Model) findDriver(i int) {
	f := &m.frame
	f.driver[i], f.pace[i] = 0, 0
	sine, found := f.sineOf(i)
	if !found {
		return
	}
	var turns float64
	products, squares := make([]float64, m.size), make([]float64, m.size)
	for row := range m.Samples() {
		s := m.sample(row)
		angle := f.turn(i, sine, s)
		turns += float64(angle * angle)
		for j, v := range s.obs {
			z := f.scaled(j, v)
			products[j], squares[j] = products[j]+float64(z*angle), squares[j]+float64(z*z)
		}
	}
	best := 0.7 * turns
	for j, product := range products {
		if explained := product * product / squares[j]; explained > best && f.partner[j] == 0 {
			best, f.driver[i], f.pace[i] = explained, float32(j), float32(product/squares[j])
		}
	}
}

// hasMid reports whether a value is known at half the step.
func (m *Model) hasMid(i int) bool {
	return m.frame.partner[i] != 0 && m.frame.pace[min(i, int(m.frame.partner[i])-1)] != 0
}

// ellipse fits (x/a)² + (y/b)² = 1, and reports whether that explains nearly all that the two squares do.
func ellipse(x, y []float64) (a, b float32, found bool) {
	var uu, uv, vv, su, sv float64
	for i := range x {
		u, v := float64(x[i]*x[i]), float64(y[i]*y[i])
		uu, uv, vv, su, sv = uu+float64(u*u), uv+float64(u*v), vv+float64(v*v), su+u, sv+v
	}
	n, determinant := float64(len(x)), float64(uu*vv)-float64(uv*uv)
	p, q := (float64(su*vv)-float64(sv*uv))/determinant, (float64(sv*uu)-float64(su*uv))/determinant
	misfit, spread := n-float64(p*su)-float64(q*sv), p*p*(uu-su*su/n)
	// Any short smooth path is near some ellipse, so few samples must fit better than many.
	if n < 8 || !(p > 0 && q > 0 && spread > 1e-9*n && misfit < spread*min(1e-2, 1e-6*n*n)) || isFlag(x) {
		return 0, 0, false
	}
	return float32(1 / math.Sqrt(p)), float32(1 / math.Sqrt(q)), true
}

// turn returns how far an angle turned in a step.
func (f *frame) turn(cosine, sine int, step sample) float64 {
	c, s := f.scaled(cosine, step.obs[cosine]), f.scaled(sine, step.obs[sine])
	c2, s2 := f.scaled(cosine, step.next[cosine]), f.scaled(sine, step.next[sine])
	x, y := float64(c*c2)+float64(s*s2), float64(c*s2)-float64(s*c2)
	// Each pass halves the angle, until the arctangent's series is short.
	for range 4 {
		x += math.Sqrt(float64(x*x) + float64(y*y))
	}
	if !(x > 0) {
		return math.Pi
	}
	t := y / x
	tt := t * t
	return 16 * t * (1 - float64(tt*(1.0/3-float64(tt*(0.2-tt/7)))))
}
