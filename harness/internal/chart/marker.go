package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// markerRoom is the least distance between the centres of two markers.
const markerRoom vg.Length = 6.5

// shapes are the corners of the markers that are no disc: a square, two triangles and a diamond.
var shapes = [...][]vg.Point{
	nil,
	{{X: -2.1, Y: -2.1}, {X: 2.1, Y: -2.1}, {X: 2.1, Y: 2.1}, {X: -2.1, Y: 2.1}},
	{{X: -2.9, Y: -2}, {X: 2.9, Y: -2}, {Y: 3.1}},
	{{X: -3}, {Y: -3}, {X: 3}, {Y: 3}},
	{{X: -2.9, Y: 2}, {X: 2.9, Y: 2}, {Y: -3.1}},
}

// marker draws the shape that goes with a pen's colour.
func marker(c draw.Canvas, at vg.Point, ink color.Color) {
	pen := slices.IndexFunc(pens[:], func(pen draw.LineStyle) bool { return pen.Color == color.NRGBAModel.Convert(Plain(ink)) })
	corners := slices.Clone(shapes[max(pen, 0)%len(shapes)])
	if corners == nil {
		disc(c, at, ink, 2.4)
	}
	for i, corner := range corners {
		corners[i] = rounded(at.X+corner.X, at.Y+corner.Y)
	}
	c.FillPolygon(ink, corners)
}

// CurveKey returns the legend entry of a curve that Task.Curves has drawn.
func CurveKey(label string, style draw.LineStyle) Key {
	line := LineKey(label, style)
	return Key{label, style.Color, func(c draw.Canvas, at vg.Point) {
		line.picture(c, at)
		marker(c, at, style.Color)
	}}
}

// markCurves puts a few markers on each curve, none on top of another, so that every curve shows where several coincide.
func (p *Panel) markCurves(curves [][]Point, inks []color.Color) {
	p.marks = append(p.marks, func(f frame) {
		var taken []vg.Point
		isFree := func(at vg.Point) bool {
			return !slices.ContainsFunc(taken, func(other vg.Point) bool { return distance(at, other) < markerRoom })
		}
		each := min(max(int(f.Rectangle.Size().X/markerRoom)/max(len(curves), 1), 2), 4)
		for i, curve := range curves {
			spots, before := spotsAlong(f.placeAll(p.held(curve))), len(taken)
			for n := range each {
				// Each curve starts at its own phase, and moves on from there to the first free spot.
				from := len(spots) * (2*(n*len(curves)+i) + 1) / (2 * each * len(curves))
				if free := slices.IndexFunc(spots[from:], isFree); free >= 0 {
					taken = append(taken, spots[from+free])
				}
			}
			// A curve too short for that, such as one point, gets a marker beside its end.
			if len(taken) == before && spots != nil {
				at := spots[len(spots)-1]
				for step := markerRoom * vg.Length(math.Copysign(1.01, float64(f.Center().X-at.X))); !isFree(at); {
					at.X += step
				}
				taken = append(taken, at)
			}
			for _, at := range taken[before:] {
				marker(f.Canvas, rounded(at.X, at.Y), inks[i])
			}
		}
	})
}

// spotsAlong returns places on a line, about a point apart.
func spotsAlong(line []vg.Point) (spots []vg.Point) {
	for i, to := range line {
		from := line[max(i-1, 0)]
		steps := int(distance(from, to)) + 1
		for step := range steps {
			spots = append(spots, from.Add(to.Sub(from).Scale(vg.Length(step+1)/vg.Length(steps))))
		}
	}
	return spots
}

func distance(a, b vg.Point) vg.Length {
	return vg.Length(math.Hypot(float64(a.X-b.X), float64(a.Y-b.Y)))
}
