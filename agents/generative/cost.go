package generative

import "math"

// term is one summand of a plan's cost.
type term interface {
	// add returns the term's value for a future, and adds its gradient with respect to that future.
	add(gradient, future []float32) float64
}

// distance is the paper's cost: how far the predicted states lie from the goal.
type distance struct {
	*layout
	goal             []float32 // scaled; the policy moves it
	square, absolute []float32
	firstRow         int
}

func newDistance(m *model, goal []float32) *distance {
	d := &distance{layout: m.layout, goal: goal, square: narrow(m.settings.SquareWeights), absolute: narrow(m.settings.AbsoluteWeights)}
	if m.settings.CostRows == "last" {
		d.firstRow = m.horizon - 1
	}
	return d
}

func (d *distance) add(gradient, future []float32) float64 {
	var cost float32
	for i, goal := range d.goal {
		square, absolute := d.square[i], d.absolute[i]
		for j := d.firstRow*d.width + i; j < len(future); j += d.width {
			gap := future[j] - goal
			half, sign := float32(square*gap), math.Float32frombits(math.Float32bits(gap)&(1<<31)|math.Float32bits(absolute))
			cost += float32((half + sign) * gap)
			gradient[j] += half + half + sign
		}
	}
	return float64(cost)
}
