package vision

import (
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const (
	// The light is fitted to floorProbes pixels from all over the frame, and to sceneryProbes of the scenery.
	floorProbes, sceneryProbes = 199, 127
	// lampRounds is the number of steps of that fit. After the first, a residual counts for at most huberLimit times their mean size.
	lampRounds, huberLimit = 5, 1.5
	// dimmest is the lowest gain at any pixel, as a share of the gain at the centre.
	dimmest = 0.3
)

// The terms of a lamp, in order. The first are 1, y, x, y², xy and x².
const (
	floorTerms = 6
	gainTerms  = 3 // the scenery times 1, y and x
	shiftTerms = 2 // the scenery's slopes, which stand for a shift by part of a pixel
)

// lamp explains a frame as a smooth glow plus the scenery under a sloping gain, by a regression that ignores whatever else the frame shows.
type lamp struct {
	// terms has a row for each term and a column for each pixel.
	terms [][]float32
	// probes are the pixels that are fitted. Design has the terms at those, and solver is its pseudo-inverse.
	probes         []int
	design, solver [][]float32
}

func newLamp(scenery []float32, s size) *lamp {
	l, highest := &lamp{}, peak(scenery, 0)
	l.terms = make([][]float32, floorTerms+gainTerms+shiftTerms)
	var all, standing []int
	for p, b := range scenery {
		row, column := p/s.columns, p%s.columns
		y, x := float32(2*row+1-s.rows)/float32(s.rows), float32(2*column+1-s.columns)/float32(s.columns)
		down := scenery[min(row+1, s.rows-1)*s.columns+column] - scenery[max(row-1, 0)*s.columns+column]
		right := scenery[row*s.columns+min(column+1, s.columns-1)] - scenery[row*s.columns+max(column-1, 0)]
		for i, term := range []float32{1, y, x, y * y, x * y, x * x, b, b * y, b * x, down, right} {
			l.terms[i] = append(l.terms[i], term)
		}
		if all = append(all, p); abs(b) > sceneryContrast*highest {
			standing = append(standing, p)
		}
	}
	if highest == 0 {
		l.terms = l.terms[:floorTerms]
	}
	l.probes = slices.Concat(vector.Spaced(all, floorProbes), vector.Spaced(standing, sceneryProbes))
	design := exact.Zeros(len(l.terms), len(l.probes))
	for i, term := range l.terms {
		for j, p := range l.probes {
			design[i][j] = float64(term[p])
		}
	}
	// The ridge makes the system regular, so there is no error.
	solver, _ := exact.Solve(design.Times(design.T()).Plus(1e-3, exact.Identity(len(design), 1)), design)
	for i := range solver {
		l.design, l.solver = append(l.design, vector.Converted[float32](design[i])), append(l.solver, vector.Converted[float32](solver[i]))
	}
	return l
}

// remove subtracts the lit background from a frame, and divides by the gain. Without scenery the frame's highest contrast stands in for that.
func (l *lamp) remove(frame []float32) {
	weights := l.fit(frame)
	for i, term := range l.terms {
		vector.AddScaled(frame, -weights[i], term)
	}
	if len(l.terms) == floorTerms {
		gain := max(peak(frame, 0), faintest)
		for p := range frame {
			frame[p] /= gain
		}
		return
	}
	centre, ys, xs := max(weights[floorTerms], faintest), l.terms[1], l.terms[2]
	for p := range frame {
		gain := centre + float32(weights[floorTerms+1]*ys[p]) + float32(weights[floorTerms+2]*xs[p])
		if gain < dimmest*centre {
			gain = dimmest * centre
		}
		frame[p] /= gain
	}
}

// fit is Huber's regression, by the method of modified residuals.
func (l *lamp) fit(frame []float32) (weights [floorTerms + gainTerms + shiftTerms]float32) {
	var buffers [2][floorProbes + sceneryProbes]float32
	residuals, clipped := buffers[0][:len(l.probes)], buffers[1][:len(l.probes)]
	for j, p := range l.probes {
		residuals[j] = frame[p]
	}
	limit := float32(math.MaxFloat32)
	for range lampRounds {
		for j, r := range residuals {
			clipped[j] = min(max(r, -limit), limit)
		}
		for i, row := range l.solver {
			step := vector.Dot(row, clipped)
			weights[i] += step
			vector.AddScaled(residuals, -step, l.design[i])
		}
		limit = 0
		for _, r := range residuals {
			limit += abs(r)
		}
		limit *= huberLimit / float32(len(residuals))
	}
	return weights
}
