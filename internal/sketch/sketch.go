// Package sketch draws the few smooth shapes that a picture of a task needs.
package sketch

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"github.com/ctlbench/ctlbench/exact"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

// The colours are web-safe, so a GIF keeps them, and colour-blind readers can tell them apart.
var (
	Ink   color.Color = color.RGBA{0x33, 0x33, 0x33, 0xff}
	Faint color.Color = color.RGBA{0xcc, 0xcc, 0xcc, 0xff}
	Body  color.Color = color.RGBA{0x00, 0x66, 0xcc, 0xff}
	Goal  color.Color = color.RGBA{0xcc, 0x66, 0x00, 0xff}
)

// Point is a place in pixels from the top left corner.
type Point struct{ X, Y float64 }

// Toward returns the point at a distance, in the direction of an angle clockwise from straight up.
func (p Point) Toward(angle, distance float64) Point {
	sin, cos := exact.SinCos(angle)
	return p.Plus(distance, Point{sin, -cos})
}

// Plus returns the point that is so many steps away.
func (p Point) Plus(times float64, step Point) Point {
	return Point{p.X + float64(times*step.X), p.Y + float64(times*step.Y)}
}

// Unit returns the step of length 1 in the same direction.
func (p Point) Unit() Point {
	length := math.Sqrt(float64(p.X*p.X) + float64(p.Y*p.Y))
	return Point{p.X / length, p.Y / length}
}

// Sheet is a picture being drawn.
type Sheet struct {
	*image.RGBA
	raster vector.Rasterizer
	// grey, if not nil, takes the shapes in place of the RGBA.
	grey *Grey
}

// New returns a white sheet.
func New(width, height int) *Sheet {
	s := &Sheet{RGBA: image.NewRGBA(image.Rect(0, 0, width, height))}
	draw.Draw(s.RGBA, s.Rect, image.White, image.Point{}, draw.Src)
	return s
}

// Polygon fills the shape with these corners. One with a corner that is NaN or far off the sheet is left out.
func (s *Sheet) Polygon(ink color.Color, corners ...Point) {
	const far = 1 << 14
	var box image.Rectangle
	for _, p := range corners {
		if !(math.Abs(p.X) < far && math.Abs(p.Y) < far) {
			return
		}
		box = box.Union(image.Rect(int(p.X)-1, int(p.Y)-1, int(p.X)+1, int(p.Y)+1))
	}
	if s.grey != nil {
		s.grey.fill(ink, corners)
		return
	}
	if box = box.Intersect(s.Rect); box.Empty() {
		return
	}
	s.raster.Reset(box.Dx(), box.Dy())
	to := s.raster.MoveTo
	for _, p := range corners {
		to(float32(p.X)-float32(box.Min.X), float32(p.Y)-float32(box.Min.Y))
		to = s.raster.LineTo
	}
	s.raster.ClosePath()
	s.raster.Draw(s.RGBA, box, image.NewUniform(ink), image.Point{})
}

// Line draws a bar with square ends.
func (s *Sheet) Line(ink color.Color, from, to Point, width float64) {
	across := Point{to.Y - from.Y, from.X - to.X}.Unit()
	s.Polygon(ink, from.Plus(width/2, across), to.Plus(width/2, across), to.Plus(-width/2, across), from.Plus(-width/2, across))
}

// Disc fills a circle.
func (s *Sheet) Disc(ink color.Color, centre Point, radius float64) {
	corners := circle
	for i, step := range circle {
		corners[i] = centre.Plus(radius, step)
	}
	s.Polygon(ink, corners[:]...)
}

var circle = func() (corners [24]Point) {
	for i := range corners {
		corners[i] = Point{}.Toward(2*math.Pi*float64(i)/float64(len(corners)), 1)
	}
	return corners
}()

// Text writes a line 13 pixels high, from the left end of its baseline.
func (s *Sheet) Text(ink color.Color, at Point, text string) {
	pen := font.Drawer{Dst: s.RGBA, Src: image.NewUniform(ink), Face: basicfont.Face7x13, Dot: fixed.P(int(at.X), int(at.Y))}
	pen.DrawString(text)
}
