package pendulum

import (
	"image"
	"math"

	"github.com/ctlbench/ctlbench/internal/sketch"
)

const side, rod = 240, 88

var pivot = sketch.Point{X: side / 2, Y: side / 2}

// Render draws the rod, and a pointer at the goal's angle. Angles grow anticlockwise, as in Gymnasium.
func (p *pendulum) Render(goal []float32) (image.Image, error) {
	sheet := sketch.New(side, side)
	if len(goal) >= 2 {
		angle := -math.Atan2(float64(goal[1]), float64(goal[0]))
		sheet.Line(sketch.Goal, pivot, pivot.Toward(angle, rod+12), 1)
		sheet.Polygon(sketch.Goal, pivot.Toward(angle, rod+12), pivot.Toward(angle-0.07, rod+26), pivot.Toward(angle+0.07, rod+26))
	}
	p.Sketch(sheet)
	return sheet.RGBA, nil
}

// Sketch draws the present state, also for pixels:ID.
func (p *pendulum) Sketch(sheet *sketch.Sheet) {
	tip := pivot.Toward(-p.angle, rod)
	sheet.Line(sketch.Body, pivot, tip, 14)
	sheet.Disc(sketch.Body, tip, 7)
	sheet.Disc(sketch.Ink, pivot, 8)
}
