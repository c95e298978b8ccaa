package mountaincar

import (
	"image"
	"math"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/sketch"
)

const width, height, scale = 400, 240, 200 // scale is pixels for a unit of position

// road returns the point of the road at a position. Its height is Gymnasium's.
func road(position float64) sketch.Point {
	return sketch.Point{X: width/2 + float64((position-(leftEnd+rightEnd)/2)*scale), Y: height - float64((0.55+float64(0.45*exact.Sin(float64(3*position))))*scale)}
}

// ground is the outline of the hills.
var ground = func() []sketch.Point {
	const pieces = 60
	ground := []sketch.Point{{X: road(rightEnd).X, Y: height}, {X: road(leftEnd).X, Y: height}}
	for i := range pieces + 1 {
		ground = append(ground, road(leftEnd+(rightEnd-leftEnd)*float64(i)/pieces))
	}
	return ground
}()

// Render draws the car on its road, and the flag at the goal's position, or else at the task's own.
func (c *car) Render(goal []float32) (image.Image, error) {
	sheet := sketch.New(width, height)
	c.draw(sheet, goal)
	return sheet.RGBA, nil
}

// Sketch draws the present state for pixels:ID.
func (c *car) Sketch(sheet *sketch.Sheet) { c.draw(sheet, nil) }

func (c *car) draw(sheet *sketch.Sheet, goal []float32) {
	sheet.Polygon(sketch.Faint, ground...)

	foot := road(c.GoalPosition)
	if len(goal) > 0 {
		foot = road(float64(goal[0]))
	}
	top := foot.Toward(0, 36)
	sheet.Line(sketch.Goal, foot, top, 2)
	sheet.Polygon(sketch.Goal, top, top.Toward(0.6*math.Pi, 20), foot.Toward(0, 23))

	_, cos := exact.SinCos(float64(3 * c.position))
	forward := sketch.Point{X: 1, Y: -1.35 * cos}.Unit()
	at := func(ahead, above float64) sketch.Point {
		return road(c.position).Plus(above, sketch.Point{X: forward.Y, Y: -forward.X}).Plus(ahead, forward)
	}
	sheet.Line(sketch.Body, at(-17, 14), at(17, 14), 14)
	sheet.Disc(sketch.Ink, at(-10, 5), 5)
	sheet.Disc(sketch.Ink, at(10, 5), 5)
}
