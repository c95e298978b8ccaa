package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/stats"
)

// maxRows is the most arms that an interval plot shows. Its data holds them all.
const maxRows = 120

// Measure is one panel of an interval plot.
type Measure struct {
	// Key names its column in the data.
	Key    string
	Axis   Axis
	Better metric.Direction
	Of     map[*metric.Arm]stats.Estimate
	// Guides are reference values, each drawn as a dotted line.
	Guides []float64
}

// Measure returns a measure of the task's arms.
func (t Task) Measure(key string, axis Axis, better metric.Direction, of func(*metric.Arm) stats.Estimate) Measure {
	m := Measure{Key: key, Axis: axis, Better: better, Of: map[*metric.Arm]stats.Estimate{}}
	for _, a := range t.Arms {
		m.Of[a] = of(a)
	}
	return m
}

// Range returns an axis that just holds the measure's values.
func (m Measure) Range() (values Axis) {
	for _, e := range m.Of {
		values.Include(e.Value)
	}
	return values
}

// ByArm draws an interval plot: a row for each arm and a panel for each measure, best first by the first measure.
// It leaves out a measure that no arm has.
func (t Task) ByArm(kind, title, caption string, measures ...Measure) *Sheet {
	measures = slices.DeleteFunc(slices.Clone(measures), func(m Measure) bool {
		return !slices.ContainsFunc(t.Arms, func(a *metric.Arm) bool { return m.Of[a].Known() })
	})
	if len(measures) == 0 {
		return nil
	}
	loss := func(a *metric.Arm) float64 {
		if e := measures[0].Of[a]; e.Known() {
			return (&metric.Metric{Better: measures[0].Better}).Loss(e.Value)
		}
		return math.Inf(1)
	}
	// Labels that all start with a digit have been put in order, as the steps of an ablation are.
	arms := slices.Clone(t.Arms)
	if len(arms) > maxRows || slices.ContainsFunc(arms, func(a *metric.Arm) bool { return strings.IndexAny(a.Label, "0123456789") != 0 }) {
		slices.SortStableFunc(arms, func(a, b *metric.Arm) int { return cmp.Compare(loss(a), loss(b)) })
	}
	shown := arms[:min(len(arms), maxRows)]
	s := NewSheet(arms, kind, []string{t.Name}, title+" on "+t.Name+", by arm", Words("arm"), Words("env"), Numbers("n"), Numbers("failed"))
	if s.Caption, s.RowHeight, s.Columns = caption, 34+12*vg.Length(len(shown)), len(measures); len(shown) < len(arms) {
		s.Caption += fmt.Sprintf(" The first %d of %d arms are drawn; the data holds all.", len(shown), len(arms))
	}
	for _, m := range measures {
		p := &Panel{X: m.Axis, Y: Axis{Names: make([]string, len(shown))}}
		s.Panels, s.Data.Columns = append(s.Panels, p), append(s.Data.Columns, Estimates(m.Key))
		for _, x := range m.Guides {
			p.Line(GuidePen, Point{x, -0.5}, Point{x, float64(len(shown)) - 0.5})
		}
		for i, a := range shown {
			e, y, ink := m.Of[a], float64(len(shown)-1-i), t.Pen(a).Color
			p.Interval(DotKey("", ink), ink, Point{e.Low, y}, Point{e.Value, y}, Point{e.High, y})
		}
	}
	name := label
	if !slices.ContainsFunc(arms, func(a *metric.Arm) bool { return a.Failed() > 0 || len(a.Rows) != len(arms[0].Rows) }) {
		name, s.Caption = func(a *metric.Arm) string { return a.Label }, s.Caption+" Each arm has "+Seeds(arms)+"."
	}
	for i, a := range arms {
		row := []any{a.Label, a.Env, len(a.Rows), a.Failed()}
		for _, m := range measures {
			row = append(row, m.Of[a])
		}
		if s.AddRow(row...); i < len(shown) {
			s.Panels[0].Y.Names[len(shown)-1-i] = name(a) + t.Remarks[a]
		}
	}
	s.rowNames = slices.Clone(s.Panels[0].Y.Names)
	s.indentFor(s.Panels[0].Y.Names)
	return s
}

// indentFor shortens the names of rows to under half the width, and makes room for them.
func (s *Sheet) indentFor(names []string) {
	s.indent = 0
	for i := range names {
		names[i] = fit(names[i], smallSize, max(0.42*s.Width, 135))
		s.indent = max(s.indent, lettering(smallSize).Width(names[i]))
	}
}
