package cartpole

import (
	"image"

	"github.com/ctlbench/ctlbench/internal/sketch"
)

const width, height, rail, margin = 480, 180, 140, 40

// Render draws the cart between the ends of its track, and a pointer under the goal's position.
func (c *cartPole) Render(goal []float32) (image.Image, error) {
	sheet := sketch.New(width, height)
	c.draw(sheet, c.x, c.angle, goal)
	return sheet.RGBA, nil
}

// Sketch draws the present state for pixels:ID.
func (c *cartPole) Sketch(sheet *sketch.Sheet) { c.draw(sheet, c.x, c.angle, nil) }

// SketchGoal draws the cart and the pole where a goal wants them.
func (c *cartPole) SketchGoal(sheet *sketch.Sheet, goal []float32) {
	c.draw(sheet, float64(goal[0]), float64(goal[2]), nil)
}

func (c *cartPole) draw(sheet *sketch.Sheet, x, angle float64, goal []float32) {
	scale := (width/2 - margin) / c.TrackLimit
	at := func(x, above float64) sketch.Point {
		return sketch.Point{X: width/2 + float64(x*scale), Y: rail - above}
	}

	sheet.Line(sketch.Faint, at(-c.TrackLimit, 0), at(c.TrackLimit, 0), 2)
	for _, end := range []float64{-c.TrackLimit, c.TrackLimit} {
		sheet.Line(sketch.Ink, at(end, -8), at(end, 8), 2)
	}
	if len(goal) > 0 {
		target := float64(goal[0])
		sheet.Line(sketch.Goal, at(target, -14), at(target, rail-10), 1)
		sheet.Polygon(sketch.Goal, at(target, -14), at(target+8/scale, -28), at(target-8/scale, -28))
	}
	sheet.Line(sketch.Ink, at(x, -10), at(x, 10), 44)
	// The pole is to scale, as far as it then fits and can be seen.
	hinge := at(x, 8)
	sheet.Line(sketch.Body, hinge, hinge.Toward(angle, min(max(2*c.Length*scale, 20), rail-12)), 6)
	sheet.Disc(sketch.Faint, hinge, 4)
}
