package swingup

import (
	"image"
	"math"

	"github.com/ctlbench/ctlbench/internal/sketch"
)

const width, height, pole = 480, 180, 70

// Render draws the cart on its endless rail, with a mark for every pole's length, and the goal's place for the tip.
// The view follows a cart that would leave it.
func (c *swingUp) Render(goal []float32) (image.Image, error) {
	sheet := sketch.New(width, height)
	c.draw(sheet, goal)
	return sheet.RGBA, nil
}

// Sketch draws the present state for pixels:ID.
func (c *swingUp) Sketch(sheet *sketch.Sheet) { c.draw(sheet, nil) }

func (c *swingUp) draw(sheet *sketch.Sheet, goal []float32) {
	const view = float64(width/2-pole-10) / pole // how many lengths the cart can stray from the middle
	cart := c.state[position] / c.Length
	middle := min(max(0, cart-view), cart+view)
	at := func(lengths, above float64) sketch.Point {
		return sketch.Point{X: width/2 + float64((lengths-middle)*pole), Y: height/2 - above}
	}

	sheet.Line(sketch.Faint, at(middle-4, 0), at(middle+4, 0), 2)
	for i := -4; i <= 4; i++ {
		mark := math.Round(middle) + float64(i)
		sheet.Line(sketch.Faint, at(mark, -6), at(mark, 6), 2)
	}
	if len(goal) >= 4 {
		hinge := at(float64(goal[0])/c.Length, 0)
		tip := hinge.Toward(math.Pi-math.Atan2(float64(goal[3]), float64(goal[2])), pole)
		sheet.Line(sketch.Goal, hinge, tip, 1)
		sheet.Disc(sketch.Goal, tip, min(holdRadius/c.Length*pole, 18))
	}
	hinge := at(cart, 0)
	sheet.Line(sketch.Ink, at(cart, -10), at(cart, 10), 44)
	sheet.Line(sketch.Body, hinge, hinge.Toward(math.Pi-c.state[angle], pole), 6)
	sheet.Disc(sketch.Faint, hinge, 4)
}
