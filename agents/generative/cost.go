package generative

import "math"

// term is one summand of a plan's cost.
type term interface {
	// add returns the term's value for a future, and adds its gradient with respect to that future.
	add(gradient, future []float32) float64
}

// costed says which predicted states a term measures, and from where.
type costed struct {
	*layout
	aim      *aim
	firstRow int
}

func (m *model) firstCostedRow() int {
	if m.settings.CostRows == "last" {
		return m.horizon - 1
	}
	return 0
}

func newTerms(m *model, aim *aim) []term {
	s, rows := m.settings, costed{m.layout, aim, m.firstCostedRow()}
	terms := []term{&distance{rows, narrow(s.SquareWeights), narrow(s.AbsoluteWeights)}}
	if m.foresight != nil {
		terms = append(terms, &outlook{rows, m.foresight, float32(s.ForesightDiscount), make([]float32, m.states), make([]float32, m.states)})
	}
	return terms
}

// distance is the paper's cost: how far the predicted states lie from the goal.
type distance struct {
	costed
	square, absolute []float32
}

func (d *distance) add(gradient, future []float32) float64 {
	const signBit = 1 << 31
	var cost float32
	gradient, path, width := gradient[:len(future)], d.aim.path[:len(future)], d.width
	for i, square := range d.square {
		absolute := math.Float32bits(d.absolute[i])
		for j := d.firstRow*width + i; j < len(future); j += width {
			gap := future[j] - path[j]
			half, slope := float32(square*gap), math.Float32frombits(math.Float32bits(gap)&signBit|absolute)
			cost += float32((half + slope) * gap)
			gradient[j] += half + half + slope
		}
	}
	return float64(cost)
}

// outlook is the distance that the foresight expects to follow from each predicted state.
type outlook struct {
	costed
	*foresight
	discount   float32
	gap, shift []float32
}

func (o *outlook) add(gradient, future []float32) float64 {
	n, width, form := len(o.gap), o.width, o.form
	gaps, shifts := o.gap, o.shift[:n]
	for i := range shifts {
		shifts[i] = dot(o.aim.motion, form[3*n*i+n:])
	}
	cost, weight := float32(0), float32(1)
	for at := o.firstRow * width; at < len(future); at += width {
		state, aimed, slopes := future[at:][:n], o.aim.path[at:][:n], gradient[at:][:n]
		for i := range gaps {
			gaps[i] = state[i] - aimed[i]
		}
		for i, gap := range gaps {
			half := dot(gaps, form[3*n*i:]) + shifts[i]
			cost += float32(weight * gap * (half + shifts[i]))
			slopes[i] += float32(2 * weight * half)
		}
		weight *= o.discount
	}
	return float64(cost)
}

// dot multiplies a with the start of b.
func dot(a, b []float32) (sum float32) {
	b = b[:len(a)]
	for i, value := range a {
		sum += float32(value * b[i])
	}
	return sum
}
