package sketch

import (
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
	"math"
)

// Grey is a small picture that holds how dark each pixel is, from 0 for white to 1. It has the same bits on every CPU.
//
// A pixel is the mean of its surroundings under a tent that reaches the centres of its neighbours. Unlike a plain
// mean over the pixel, that keeps a shape's centroid, so a movement of a small part of a pixel shows in proportion.
type Grey struct {
	Pixels        []float32
	rows, columns int
	// scale is the size in these pixels of one pixel of the full picture.
	scale Point
	// changes holds how a shape's cover of each pixel differs from that of its left neighbour. It has a margin all round.
	changes []float64
	sheet   Sheet
	full    *image.RGBA
	line    []float32
}

// margin is how many entries a row or a column of changes has beyond the picture at each end.
const margin = 3

// NewGrey returns a white picture that shows a full one of another size.
func NewGrey(rows, columns int, full image.Point) *Grey {
	g := &Grey{Pixels: make([]float32, rows*columns), rows: rows, columns: columns, changes: make([]float64, (rows+2*margin)*(columns+2*margin)),
		scale: Point{float64(columns) / float64(full.X), float64(rows) / float64(full.Y)}}
	g.sheet.grey = g
	return g
}

// Blank clears the picture, and returns a sheet whose shapes are drawn on it. That sheet takes no text.
func (g *Grey) Blank() *Sheet {
	clear(g.Pixels)
	return &g.sheet
}

// darkness takes colours from 0 to 0xffff that are multiplied by their alpha, and lays them on white.
func darkness(red, green, blue, alpha uint32) float32 {
	return float32(1000*alpha-min(299*red+587*green+114*blue, 1000*alpha)) / (1000 * 0xffff)
}

// fill adds up the edges' changes along each row, which gives the polygon's cover, and blends the ink in by that.
func (g *Grey) fill(ink color.Color, corners []Point) {
	// From here on, the centre of a pixel has whole coordinates.
	place := func(p Point) Point { return Point{float64(p.X*g.scale.X) - 0.5, float64(p.Y*g.scale.Y) - 0.5} }
	from := place(corners[len(corners)-1])
	low, high := from, from
	for _, corner := range corners {
		to := place(corner)
		g.edge(from, to)
		from, low, high = to, Point{min(low.X, to.X), min(low.Y, to.Y)}, Point{max(high.X, to.X), max(high.Y, to.Y)}
	}
	shade := darkness(ink.RGBA())
	left, right := int(within(low.X, g.columns)+1)-2, int(within(high.X, g.columns)+1)+1
	for row := int(within(low.Y, g.rows)+1) - 1; row <= int(within(high.Y, g.rows)+1); row++ {
		changes, cover := g.changesAt(row, left)[:right-left+1], 0.0
		for i := 0; i < len(changes) && 0 <= row && row < g.rows; i++ {
			// What the edges leave outside the shape is rounding error.
			if cover += changes[i]; math.Abs(cover) > 1e-9 && uint(left+i) < uint(g.columns) {
				pixel := &g.Pixels[row*g.columns+left+i]
				*pixel += float32(float32(min(math.Abs(cover), 1)) * (shade - *pixel))
			}
		}
		clear(changes)
	}
}

// within brings a coordinate into the range in which it can affect a row or a column of pixels.
func within(x float64, size int) float64 { return min(max(x, -1), float64(size)) }

func (g *Grey) changesAt(row, column int) []float64 {
	return g.changes[(row+margin)*(g.columns+2*margin)+column+margin:]
}

// edge cuts a line at each row, and further into pieces so narrow that each acts as a point.
func (g *Grey) edge(from, to Point) {
	sign := 1.0
	if from.Y > to.Y {
		from, to, sign = to, from, -1
	}
	slope := (to.X - from.X) / (to.Y - from.Y)
	for top, end := within(from.Y, g.rows), within(to.Y, g.rows); top < end; {
		row := math.Floor(top)
		bottom := min(row+1, end)
		pieces := 1 + int(min(math.Abs(slope)*(bottom-top), float64(g.columns))*2)
		height := (bottom - top) / float64(pieces)
		for i := range pieces {
			y := top + float64(height*(float64(i)+0.5))
			x := within(from.X+float64(slope*(y-from.Y)), g.columns)
			g.spread(int(row), x, sign*height*(row+1-y))
			g.spread(int(row)+1, x, sign*height*(y-row))
		}
		top = bottom
	}
}

// spread shares a step in cover at x among three pixels. The shares are the differences of the tent's integral.
func (g *Grey) spread(row int, x, amount float64) {
	column := math.Floor(x)
	past := x - column
	first, last := float64((1-past)*(1-past)/2), float64(past*past/2)
	changes := g.changesAt(row, int(column))
	changes[0] += float64(amount * first)
	changes[1] += float64(amount * (1 - first - last))
	changes[2] += float64(amount * last)
}

// Shrink replaces the picture with a full one of any size.
func (g *Grey) Shrink(picture image.Image) {
	box := picture.Bounds()
	full, is := picture.(*image.RGBA)
	if !is {
		if g.full == nil || g.full.Rect != box {
			g.full = image.NewRGBA(box)
		}
		full = g.full
		draw.Draw(full, box, picture, box.Min, draw.Src)
	}
	if len(g.line) != box.Dx() {
		g.line = make([]float32, box.Dx())
	}
	for row := range g.rows {
		clear(g.line)
		total := tent(row, g.rows, box.Dy(), func(y int, weight float32) {
			const white = 1<<32 - 1
			pixels, line := full.Pix[full.PixOffset(box.Min.X, box.Min.Y+y):], g.line
			for x := range line {
				if p := pixels[4*x : 4*x+4]; binary.LittleEndian.Uint32(p) != white {
					line[x] += float32(weight * darkness(0x101*uint32(p[0]), 0x101*uint32(p[1]), 0x101*uint32(p[2]), 0x101*uint32(p[3])))
				}
			}
		})
		for column := range g.columns {
			var sum float32
			across := tent(column, g.columns, box.Dx(), func(x int, weight float32) { sum += float32(weight * g.line[x]) })
			g.Pixels[row*g.columns+column] = min(sum/(total*across), 1)
		}
	}
}

// tent visits the full picture's pixels that one small pixel is a mean of, along one axis, and returns the sum of their weights.
func tent(pixel, small, full int, visit func(at int, weight float32)) (total float32) {
	reach := max(float64(full)/float64(small), 1)
	centre := (float64(pixel)+0.5)*float64(full)/float64(small) - 0.5
	for at := max(int(math.Ceil(centre-reach)), 0); at <= min(int(centre+reach), full-1); at++ {
		weight := float32(1 - math.Abs(float64(at)-centre)/reach)
		visit(at, weight)
		total += weight
	}
	return total
}
