package chart

import (
	"image/color"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/stats"
	"github.com/ctlbench/ctlbench/harness/internal/table"
)

// MinBandRuns is the fewest runs whose interval is drawn. With fewer it fills the panel.
const MinBandRuns = 5

// Mean is one point of a curve: a mean over runs, with its interval.
type Mean struct {
	At float64
	stats.Estimate
	// Partial marks a mean that lacks runs which were stopped early.
	Partial bool
}

// Percent returns a share as a number from 0 to 100.
func Percent(e stats.Estimate) stats.Estimate {
	e.Value, e.Low, e.High = 100*e.Value, 100*e.Low, 100*e.High
	return e
}

// Reached returns the staircase of the percentage of runs that have got there, from start to end. It passes the share at each corner to row.
func Reached(curve stats.Curve, start, end float64, row func(at float64, share stats.Estimate)) (stairs []Mean) {
	corners := []float64{start, end}
	for _, step := range curve.Steps {
		corners = append(corners, min(step.At, end))
	}
	for _, at := range slices.Compact(slices.Sorted(slices.Values(corners))) {
		share := curve.Survival(at)
		share.Value, share.Low, share.High = 1-share.Value, 1-share.High, 1-share.Low
		row(at, share)
		if n := len(stairs); n > 0 {
			stairs = append(stairs, Mean{At: at, Estimate: stairs[n-1].Estimate})
		}
		stairs = append(stairs, Mean{At: at, Estimate: Percent(share)})
	}
	return stairs
}

// NewCurves starts a narrow figure of one panel. Its data has the columns arm, env and n before the given ones.
func (t Task) NewCurves(kind, title string, x, y Axis, columns ...table.Column) (*Sheet, *Panel) {
	s, p := t.NewSheet(kind, title, append([]table.Column{Words("arm"), Words("env"), Numbers("n")}, columns...)...), &Panel{X: x, Y: y}
	s.Width, s.RowHeight, s.Panels, p.X.Whole = Narrow, 190, []*Panel{p}, true
	return s, p
}

// Curves draws a curve with markers for each arm, dotted from its first partial mean, and returns their legend.
// Without bands, the intervals are left out. All bands go first, so that none tints another arm's line.
func (t Task) Curves(p *Panel, curves [][]Mean, bands bool) (legend []Key) {
	for i, a := range t.Arms {
		var lower, upper []Point
		for _, m := range curves[i] {
			if bands && !m.Partial && m.N >= MinBandRuns && Finite(m.Low, m.High) {
				lower, upper = append(lower, Point{m.At, m.Low}), append(upper, Point{m.At, m.High})
			}
		}
		slices.Reverse(upper)
		p.area(Faded(t.Pen(a).Color, 0.14), append(lower, upper...)...)
	}
	lines, inks := make([][]Point, len(t.Arms)), make([]color.Color, len(t.Arms))
	for i, a := range t.Arms {
		var line []Point
		whole := 0
		for j, m := range curves[i] {
			if line = append(line, Point{m.At, m.Value}); !m.Partial && whole == j {
				whole++
			}
		}
		if p.Line(t.Pen(a), line[:whole]...); whole < len(line) {
			p.Line(dotted(t.Pen(a).Color), line[max(whole-1, 0):]...)
		}
		lines[i], inks[i], legend = line, t.Pen(a).Color, append(legend, CurveKey(label(a), t.Pen(a)))
	}
	p.markCurves(lines, inks)
	return legend
}
