package acrobot

import (
	"image"
	"math"

	"github.com/ctlbench/ctlbench/internal/sketch"
)

const side, link = 240, 54

// Render draws the links, and the height that the tip must pass. Angles grow anticlockwise, as in Gymnasium.
// With a goal, it also draws the pose that the goal describes.
func (a *acrobot) Render(goal []float32) (image.Image, error) {
	sheet := sketch.New(side, side)
	a.draw(sheet, goal)
	return sheet.RGBA, nil
}

// Sketch draws the present state for pixels:ID.
func (a *acrobot) Sketch(sheet *sketch.Sheet) { a.draw(sheet, nil) }

func (a *acrobot) draw(sheet *sketch.Sheet, goal []float32) {
	pivot := sketch.Point{X: side / 2, Y: side / 2}
	joints := func(first, second float64) (elbow, tip sketch.Point) {
		elbow = pivot.Toward(math.Pi-first, link)
		return elbow, elbow.Toward(math.Pi-first-second, link)
	}
	sheet.Line(sketch.Faint, sketch.Point{Y: pivot.Y - link}, sketch.Point{X: side, Y: pivot.Y - link}, 2)
	if len(goal) >= 4 {
		elbow, tip := joints(math.Atan2(float64(goal[1]), float64(goal[0])), math.Atan2(float64(goal[3]), float64(goal[2])))
		sheet.Line(sketch.Goal, pivot, elbow, 1)
		sheet.Line(sketch.Goal, elbow, tip, 1)
		sheet.Disc(sketch.Goal, tip, 4)
	}
	elbow, tip := joints(a.state[angle1], a.state[angle2])
	sheet.Line(sketch.Body, pivot, elbow, 10)
	sheet.Line(sketch.Body, elbow, tip, 10)
	sheet.Disc(sketch.Body, tip, 5)
	sheet.Disc(sketch.Ink, pivot, 6)
	sheet.Disc(sketch.Ink, elbow, 6)
}
