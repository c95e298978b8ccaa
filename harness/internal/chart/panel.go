package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Panel is one pair of axes with its marks. Unlike gonum's plotters, its marks skip
// values that are missing, as the interval of a single seed is.
type Panel struct {
	Title string
	X, Y  Axis
	marks []func(f frame)
	// Bar, if set, is drawn to the right.
	Bar *Scale
}

// Point is a place in a panel, in the units of its axes.
type Point struct{ X, Y float64 }

// XY returns a Point.
func XY(x, y float64) Point { return Point{x, y} }

// frame is a panel's data area while it is drawn.
type frame struct {
	draw.Canvas
	place func(Point) vg.Point
}

// room is the width of the labels of vertical ticks, and the height of those of horizontal ones. Panels share it, and so line up.
type room struct{ left, below vg.Length }

// axes returns the axes, the part of the canvas that they fill, and the room that their ticks need.
func (p *Panel) axes(c draw.Canvas) (*plot.Plot, draw.Canvas, room) {
	if p.Bar != nil {
		c.Max.X -= barSpace
	}
	if p.Title != "" {
		c.Max.Y -= labelRoom
	}
	// gonum shrinks a logarithmic axis to make way for its label, so the horizontal label is written by draw instead.
	if p.X.Label != "" {
		c.Min.Y += labelRoom
	}
	axes := plot.New()
	axes.BackgroundColor, axes.Y.Label.Text = nil, p.Y.Label
	p.X.apply(&axes.X)
	p.Y.apply(&axes.Y)
	p.X.slantIfCrowded(&axes.X, axes.DataCanvas(c).Rectangle.Size().X)
	return axes, c, room{p.Y.labelWidth(), axes.DataCanvas(c).Min.Y - c.Min.Y}
}

func (p *Panel) draw(tile draw.Canvas, shared room) {
	axes, c, own := p.axes(tile)
	axes.Y.Label.Padding += max(shared.left-own.left, 0)
	c.Min.Y += max(shared.below-own.below, 0)
	area := axes.DataCanvas(c)
	if p.X.Label != "" {
		write(c, vg.Point{X: area.Center().X, Y: c.Min.Y - labelSize + 1}, fit(p.X.Label, labelSize, 2*(tile.Max.X+margin-area.Center().X)), lettering(labelSize), draw.XCenter)
	}
	x, y := axes.Transforms(&area)
	f := frame{area, func(at Point) vg.Point { return rounded(x(at.X), y(at.Y)) }}
	if p.Title != "" {
		write(c, vg.Point{X: area.Center().X, Y: area.Max.Y + labelSize}, fit(p.Title, labelSize, area.Rectangle.Size().X+gutter), lettering(labelSize), draw.XCenter)
	}
	if p.Bar != nil {
		p.Bar.draw(area)
	} else {
		p.grid(f, axes)
	}
	for _, mark := range p.marks {
		mark(f)
	}
	axes.Draw(c)
}

// rounded drops what is less than a tenth of a point: it cannot be seen, and every digit adds to the SVG.
func rounded(x, y vg.Length) vg.Point {
	round := func(v vg.Length) vg.Length { return vg.Length(math.Round(10*v.Points()) / 10) }
	return vg.Point{X: round(x), Y: round(y)}
}

// grid draws horizontal grid lines, and vertical ones where values are read along that axis.
func (p *Panel) grid(f frame, axes *plot.Plot) {
	style := draw.LineStyle{Color: gridInk, Width: 0.5}
	for _, tick := range p.Y.Ticks(axes.Y.Min, axes.Y.Max) {
		y := f.place(Point{axes.X.Min, tick.Value}).Y
		f.StrokeLine2(style, f.Min.X, y, f.Max.X, y)
	}
	for _, tick := range p.X.Ticks(axes.X.Min, axes.X.Max) {
		if p.X.Log || p.Y.Names != nil {
			x := f.place(Point{tick.Value, axes.Y.Min}).X
			f.StrokeLine2(style, x, f.Min.Y, x, f.Max.Y)
		}
	}
}

// held returns those of the points that have a place.
func (p *Panel) held(points []Point) []Point {
	return slices.DeleteFunc(slices.Clone(points), func(at Point) bool { return !p.X.holds(at.X) || !p.Y.holds(at.Y) })
}

func (f frame) placeAll(points []Point) []vg.Point {
	placed := make([]vg.Point, len(points))
	for i, at := range points {
		placed[i] = f.place(at)
	}
	return placed
}

// add appends a mark through those of the points that have a place, and widens the axes for them.
func (p *Panel) add(points []Point, mark func(c draw.Canvas, at []vg.Point)) {
	held := p.held(points)
	for _, at := range held {
		p.X.Include(at.X)
		p.Y.Include(at.Y)
	}
	if len(held) > 0 {
		p.marks = append(p.marks, func(f frame) { mark(f.Canvas, f.placeAll(held)) })
	}
}

// Line joins the points, and shows a lone one as a dot.
func (p *Panel) Line(style draw.LineStyle, points ...Point) {
	p.add(points, func(c draw.Canvas, at []vg.Point) {
		if len(points) == 1 {
			disc(c, at[0], style.Color, 1.4*style.Width)
		}
		c.StrokeLines(style, at)
	})
}

// area fills a polygon.
func (p *Panel) area(ink color.Color, corners ...Point) {
	p.add(corners, func(c draw.Canvas, at []vg.Point) { c.FillPolygon(ink, at) })
}

// Symbol draws a legend's picture at a point.
func (p *Panel) Symbol(k Key, at Point) {
	p.add([]Point{at}, func(c draw.Canvas, at []vg.Point) { k.picture(c, at[0]) })
}

// Text centres a small label on a point.
func (p *Panel) Text(ink color.Color, at Point, label string) {
	style := lettering(smallSize - 0.5)
	style.Color = ink
	p.add([]Point{at}, func(c draw.Canvas, at []vg.Point) { write(c, at[0], label, style, draw.XCenter) })
}

func disc(c draw.Canvas, centre vg.Point, ink color.Color, radius vg.Length) {
	c.DrawGlyphNoClip(draw.GlyphStyle{Color: ink, Radius: radius, Shape: draw.CircleGlyph{}}, centre)
}

// LineKey returns the legend entry of a line.
func LineKey(label string, style draw.LineStyle) Key {
	return Key{label, style.Color, func(c draw.Canvas, at vg.Point) {
		c.StrokeLine2(style, at.X-keyPicture/2, at.Y, at.X+keyPicture/2, at.Y)
	}}
}

// DotKey returns that of a dot.
func DotKey(label string, ink color.Color) Key {
	return Key{label, ink, func(c draw.Canvas, at vg.Point) { disc(c, at, ink, 2.6) }}
}

// RingKey returns that of a ring.
func RingKey(label string, ink color.Color) Key {
	return Key{label, ink, func(c draw.Canvas, at vg.Point) {
		disc(c, at, ink, 3.4)
		disc(c, at, tied(color.White, ink), 2.1)
	}}
}

// CrossKey returns that of a cross.
func CrossKey(label string, ink color.Color) Key {
	return Key{label, ink, func(c draw.Canvas, at vg.Point) {
		const r = 2.6
		style := draw.LineStyle{Color: ink, Width: 1.2}
		c.StrokeLine2(style, at.X-r, at.Y-r, at.X+r, at.Y+r)
		c.StrokeLine2(style, at.X-r, at.Y+r, at.X+r, at.Y-r)
	}}
}

// PatchKey returns that of a filled area.
func PatchKey(label string, ink color.Color) Key {
	return Key{label, ink, func(c draw.Canvas, at vg.Point) {
		fill(c, ink, vg.Rectangle{Min: at.Sub(vg.Point{X: 7, Y: 4}), Max: at.Add(vg.Point{X: 7, Y: 4})})
	}}
}

func fill(c draw.Canvas, ink color.Color, box vg.Rectangle) {
	c.SetColor(ink)
	c.Fill(box.Path())
}

// Cell fills the unit square around a point.
func (p *Panel) Cell(ink color.Color, at Point) {
	p.area(ink, Point{at.X - 0.5, at.Y - 0.5}, Point{at.X + 0.5, at.Y - 0.5}, Point{at.X + 0.5, at.Y + 0.5}, Point{at.X - 0.5, at.Y + 0.5})
}

// CellText is Text for a cell, and is left out if the cell is too small for it.
func (p *Panel) CellText(ink color.Color, at Point, label string) {
	style := lettering(smallSize - 0.5)
	style.Color = ink
	p.add([]Point{at, {at.X + 0.5, at.Y + 0.5}}, func(c draw.Canvas, at []vg.Point) {
		if half := at[1].Sub(at[0]); style.Width(label)+1 < 2*half.X && style.Font.Size < 2*half.Y {
			write(c, at[0], label, style, draw.XCenter)
		}
	})
}

// OutlinePen is the pen of Outline.
var OutlinePen = Solid(RGB(0xe8173d), 1.8)

// Outline draws the edges between the cells that are inside and the rest. A white line under them keeps them visible on every colour.
func (p *Panel) Outline(inside map[Point]bool, columns, rows int) {
	p.outline(Solid(color.White, 3.2), inside, columns, rows)
	p.outline(OutlinePen, inside, columns, rows)
}

func (p *Panel) outline(style draw.LineStyle, inside map[Point]bool, columns, rows int) {
	edge := func(from, to Point) {
		p.add([]Point{from, to}, func(c draw.Canvas, at []vg.Point) {
			// Running on by half the width closes the corners.
			along := at[1].Sub(at[0])
			extra := along.Scale(style.Width / 2 / (along.X + along.Y))
			c.StrokeLines(style, []vg.Point{at[0].Sub(extra), at[1].Add(extra)})
		})
	}
	for i := range (columns + 1) * (rows + 1) {
		x, y := float64(i%(columns+1)), float64(i/(columns+1))
		if inside[Point{x, y}] != inside[Point{x - 1, y}] {
			edge(Point{x - 0.5, y - 0.5}, Point{x - 0.5, y + 0.5})
		}
		if inside[Point{x, y}] != inside[Point{x, y - 1}] {
			edge(Point{x - 0.5, y - 0.5}, Point{x + 0.5, y - 0.5})
		}
	}
}

// Interval draws a value on its interval, if it has one.
func (p *Panel) Interval(symbol Key, ink color.Color, low, value, high Point) {
	if Finite(low.X, low.Y, high.X, high.Y) {
		if !p.X.holds(low.X) { // an interval that reaches 0 runs to the end of a logarithmic axis
			low.X = min(p.X.Low, value.X) / 2
		}
		p.Line(Solid(ink, 1.1), low, high)
	}
	p.Symbol(symbol, value)
}
