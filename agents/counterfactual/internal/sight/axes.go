package sight

import (
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/ridge"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const (
	// Positions lie on a circle if their squared radius deviates by less than roundness, and their mean is within offCentre of the radius from its centre.
	roundness, offCentre = 0.2, 0.98
	// A mode that is less stiff than this share of the stiffest has no place of rest.
	slack = 0.1
)

// circle returns the axes that map positions to the unit circle, if they lie on an ellipse. Their mean must be near 0.
func circle(positions exact.Matrix) (axes exact.Matrix, found bool) {
	if len(positions[0]) != 2 {
		return nil, false
	}
	equations := ridge.New(5, 1)
	for _, p := range positions {
		equations.Add([]float64{p[0] * p[0], 2 * p[0] * p[1], p[1] * p[1], 2 * p[0], 2 * p[1]}, []float64{1})
	}
	solution, err := equations.Solve()
	if err != nil {
		return nil, false
	}
	// Completing the squares turns the conic into (a x + b y + c)² + (d y + e)² = 1 + c² + e².
	w := solution.T()[0]
	a := math.Sqrt(w[0])
	b, c := w[1]/a, w[3]/a
	d := math.Sqrt(w[2] - float64(b*b))
	e := (w[4] - float64(b*c)) / d
	square := 1 + float64(c*c) + float64(e*e)
	axes = exact.Identity(2, 1/math.Sqrt(square)).Times(exact.Matrix{{a, b, c}, {0, d, e}})
	l, misfit := Lens{axes: axes}, 0.0
	for _, p := range positions {
		place := l.place(p)
		gap := vector.Dot(place, place) - 1
		misfit += float64(gap * gap)
	}
	// Any other conic gives NaN.
	return axes, misfit < roundness*roundness*float64(len(positions)) && (square-1)/square < offCentre*offCentre
}

// upright returns the rotation after which an angle's acceleration depends on its sine alone.
func upright(stiffness []float64) exact.Matrix {
	size := math.Sqrt(vector.Dot(stiffness, stiffness))
	if size < tiny {
		return exact.Identity(2, 1)
	}
	c, s := stiffness[1]/size, stiffness[0]/size
	return exact.Matrix{{c, -s}, {s, c}}
}

// normalModes returns axes along which each acceleration depends on its own place alone, measured from where it rests.
// The encoder mixes a cart's position with its pole's angle; a sparse model needs them apart. Without real modes the axes stay as they are.
func normalModes(stiffness exact.Matrix, bias []float64) (axes exact.Matrix) {
	width := len(stiffness)
	rest, stiffest := exact.Identity(width, 1), 0.0
	for k := range width {
		projector, found := rest, true
		if k < width-1 {
			projector, found = dominant(stiffness.Times(rest))
		}
		if !found {
			return exact.Identity(width+1, 1)[:width]
		}
		// Every row of the projector is a multiple of the left eigenvector.
		axis := slices.MaxFunc(projector, func(a, b []float64) int { return int(math.Copysign(1, vector.Dot(a, a)-vector.Dot(b, b))) })
		value, origin := trace(stiffness.Times(projector)), 0.0
		if stiffest = max(stiffest, math.Abs(value)); math.Abs(value) > slack*stiffest {
			origin = vector.Dot(axis, bias) / value
		}
		axes, rest = append(axes, append(slices.Clone(axis), origin)), rest.Plus(-1, projector)
	}
	return axes
}

// dominant returns the projector on the eigenvector of the largest eigenvalue, if that is real and clearly the largest.
func dominant(m exact.Matrix) (projector exact.Matrix, found bool) {
	for range 8 {
		square := m.Times(m)
		m = exact.Identity(len(m), 1/trace(square)).Times(square)
	}
	return m, math.Abs(trace(m.Times(m))-1) < 1e-6
}

func trace(m exact.Matrix) (sum float64) {
	for i, row := range m {
		sum += row[i]
	}
	return sum
}
