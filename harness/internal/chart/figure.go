// Package chart is the drawing kit behind all figures: panels, axes, curves and interval plots of arms, and picture galleries.
// It knows no kind of study.
package chart

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/plot/vg/draw"

	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/internal/files"
)

// Figure is one picture with its data.
type Figure struct {
	// Name is unique within a study, and safe as a file's name.
	Name           string
	Title, Caption string
	// Sentence says in plain words what the figure shows. The first figure of a study that has one is its main figure, and leads its page.
	Sentence string
	// Headline, if not 0, offers a main figure for that place on the first screen of a page of several studies.
	Headline int
	// Data holds what is plotted.
	Data  table.Table
	sheet *Sheet
}

// Size returns the width and the height in points.
func (f *Figure) Size() (width, height float64) {
	w, h := f.sheet.size()
	return w.Points(), h.Points()
}

// Arms returns the distinct labels of the arms that the figure was made from.
func (f *Figure) Arms() []string {
	labels := make([]string, len(f.sheet.arms))
	for i, a := range f.sheet.arms {
		labels[i] = a.Label
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// ArmsOf returns the arms that a figure was made from.
func ArmsOf(f *Figure) []*metric.Arm { return f.sheet.arms }

// NewSheet starts a wide figure of some arms. Its name is made of its kind and its subject, which may be users' text.
func NewSheet(arms []*metric.Arm, kind string, subject []string, title string, columns ...table.Column) *Sheet {
	s := &Sheet{arms: arms, Width: Wide, Columns: 1}
	s.Figure = Figure{Name: kind + "-" + files.Name(subject...), Title: title, Data: table.Table{Name: kind, Columns: columns}, sheet: s}
	return s
}

// NewArmSheet starts a figure of one arm.
func NewArmSheet(a *metric.Arm, kind, title string, columns ...table.Column) *Sheet {
	return NewSheet([]*metric.Arm{a}, kind, []string{a.Label, a.Env}, title+" on "+a.Env, columns...)
}

// Plan lists figures in reading order. Each function returns nil, or a sheet without panels, if there is nothing to draw.
type Plan []func() *Sheet

// Add appends figures.
func (p *Plan) Add(makers ...func() *Sheet) { *p = append(*p, makers...) }

// Make makes the figures in parallel.
func (p *Plan) Make() []*Figure {
	figures := make([]*Figure, len(*p))
	var group sync.WaitGroup
	for i, maker := range *p {
		group.Go(func() {
			if s := maker(); s != nil && len(s.Panels) > 0 {
				figures[i] = &s.Figure
			}
		})
	}
	group.Wait()
	return slices.DeleteFunc(figures, func(f *Figure) bool { return f == nil })
}

// Task is the arms that are set side by side on one task.
type Task struct {
	Name string
	Arms []*metric.Arm
	Pens map[*metric.Arm]draw.LineStyle
	// Remarks follow the arms' labels in an interval plot.
	Remarks map[*metric.Arm]string
}

// Pen returns an arm's pen, which is grey if it has none of its own.
func (t Task) Pen(a *metric.Arm) draw.LineStyle {
	pen := t.Pens[a]
	if pen.Color == nil {
		pen = Solid(axisInk, 1.3)
	}
	pen.Color = Tie(a, pen.Color)
	return pen
}

// Those returns the task with just the arms for which something holds.
func (t Task) Those(holds func(*metric.Arm) bool) Task {
	t.Arms = slices.DeleteFunc(slices.Clone(t.Arms), func(a *metric.Arm) bool { return !holds(a) })
	return t
}

// NewSheet starts a figure of the task's arms.
func (t Task) NewSheet(kind, title string, columns ...table.Column) *Sheet {
	return NewSheet(t.Arms, kind, []string{t.Name}, title+" on "+t.Name, columns...)
}

// label names an arm in a legend, with its n.
func label(a *metric.Arm) string {
	if a.Failed() > 0 {
		return fmt.Sprintf("%s (n = %d, %d failed)", a.Label, len(a.Rows), a.Failed())
	}
	return fmt.Sprintf("%s (n = %d)", a.Label, len(a.Rows))
}

// Seeds states the arms' n for a caption.
func Seeds(arms []*metric.Arm) string {
	fewest, most := math.MaxInt, 0
	for _, a := range arms {
		fewest, most = min(fewest, len(a.Rows)), max(most, len(a.Rows))
	}
	if fewest == most {
		return fmt.Sprint("n = ", most)
	}
	return fmt.Sprintf("n = %d to %d", fewest, most)
}
