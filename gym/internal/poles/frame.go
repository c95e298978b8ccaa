package poles

import (
	"math"

	"github.com/ctlbench/ctlbench/exact"
)

// Side is the number of rows and of columns of a frame.
const Side = 80

const area = Side * Side

// Frame is a picture without shading, row by row. What is drawn beyond its edges is left out.
type Frame []float32

// Point is a place in pixels from the top left corner.
type Point struct{ X, Y float64 }

// Fill lights the pixels from one corner's to the other's.
func (f Frame) Fill(topLeft, bottomRight Point) {
	for row := max(int(topLeft.Y), 0); row <= min(int(bottomRight.Y), Side-1); row++ {
		f.span(row, math.Trunc(topLeft.X), math.Trunc(bottomRight.X))
	}
}

// span lights the pixels of a row whose columns lie between two numbers.
func (f Frame) span(row int, left, right float64) {
	if left > Side-1 || right < 0 {
		return
	}
	for column := int(math.Ceil(max(left, 0))); column <= int(min(right, Side-1)); column++ {
		f[row*Side+column] = 1
	}
}

// Pole draws a bar at an angle clockwise from upright, and returns its far end. Both ends are cut to whole
// pixels for the drawing, as in the published frames, so a frame tells no more of the state than theirs.
func (f Frame) Pole(from Point, angle, length, width float64) (to Point) {
	sin, cos := exact.SinCos(angle)
	to = Point{from.X + float64(length*sin), from.Y - float64(length*cos)}
	x, y := math.Trunc(from.X), math.Trunc(from.Y)
	right, down := math.Trunc(to.X)-x, math.Trunc(to.Y)-y
	// Distances along and across the bar are in pixels times its length. The bar lies a little
	// to one side, so that of two rows of pixels that are exactly on its edges only one counts.
	square := float64(right*right) + float64(down*down)
	half := float64(width / 2 * math.Sqrt(square))
	for row := max(int(min(y, y+down)-width), 0); row <= min(int(max(y, y+down)+width), Side-1); row++ {
		below := float64(row) - y
		alongLeft, alongRight := between(right, float64(below*down), 0, square)
		acrossLeft, acrossRight := between(down, -float64(below*right), -half, half-0.5)
		f.span(row, x+max(alongLeft, acrossLeft), x+min(alongRight, acrossRight))
	}
	return to
}

// between returns the range of x in which low <= slope x + offset <= high.
func between(slope, offset, low, high float64) (first, last float64) {
	switch {
	case slope != 0:
		a, b := (low-offset)/slope, (high-offset)/slope
		return min(a, b), max(a, b)
	case low <= offset && offset <= high:
		return math.Inf(-1), math.Inf(1)
	}
	return math.Inf(1), math.Inf(-1)
}
