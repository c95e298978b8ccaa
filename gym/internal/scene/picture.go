package scene

import (
	"image"
	"image/color"
	"image/draw"

	"github.com/ctlbench/ctlbench/internal/sketch"
)

// Side is the number of rows and of columns of a plane.
const Side = 40

// Plane is a grey picture of a plane, row by row.
type Plane [Side * Side]float32

// Fill lights the square of a size whose top left pixel is at a row and a column.
func Fill(pixels []float32, top, left, size int) {
	for row := top; row < top+size; row++ {
		for column := left; column < left+size; column++ {
			pixels[row*Side+column] = 1
		}
	}
}

// Picture is a square image of a task, enlarged for people.
type Picture struct {
	*sketch.Sheet
	side, zoom int
}

// NewPicture returns a white picture for an image with this many pixels a side.
func NewPicture(side int) Picture {
	const width = 240
	return Picture{sketch.New(width, width), side, width / side}
}

// Middle returns the middle of a pixel.
func (p Picture) Middle(row, column float64) sketch.Point {
	return sketch.Point{X: float64((column + 0.5) * float64(p.zoom)), Y: float64((row + 0.5) * float64(p.zoom))}
}

// Paint lays ink on the picture, as thickly as each pixel is lit.
func (p Picture) Paint(ink color.Color, pixels []float32) {
	for i, lit := range pixels {
		if lit > 0 {
			corner := image.Pt(i%p.side, i/p.side).Mul(p.zoom)
			square := image.Rectangle{corner, corner.Add(image.Pt(p.zoom, p.zoom))}
			draw.DrawMask(p.RGBA, square, image.NewUniform(ink), image.Point{}, image.NewUniform(color.Alpha{uint8(255 * lit)}), image.Point{}, draw.Over)
		}
	}
}

// RenderPlane draws the ground, the agent's pixels, and a ring round the goal's row and column unless its radius is 0.
func RenderPlane(ground, agent *Plane, goalRow, goalColumn, radius float64) image.Image {
	p := NewPicture(Side)
	if centre, reach := p.Middle(goalRow, goalColumn), float64(radius*float64(p.zoom)); reach > 0 {
		p.Disc(sketch.Goal, centre, reach+3)
		p.Disc(color.White, centre, reach+1)
	}
	p.Paint(sketch.Ink, ground[:])
	p.Paint(sketch.Body, agent[:])
	return p.RGBA
}
