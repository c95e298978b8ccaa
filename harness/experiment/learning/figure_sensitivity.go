package learning

import (
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/chart"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
)

// sweeps returns the bases of the sweeps that vary one setting at a time.
func sweeps(arms []*metric.Arm) []string {
	varied := present.Those(arms, func(a *metric.Arm) bool { return a.Entry.Sweep != nil && a.Entry.Sweep.Varied != "" })
	return present.Names(varied, func(a *metric.Arm) string { return a.Entry.Sweep.Base })
}

// sensitivity is the paper's Fig. 3: a panel for each key of a sweep.
func sensitivity(t chart.Task, base string) *chart.Sheet {
	arms := present.Those(t.Arms, func(a *metric.Arm) bool { return a.Entry.Sweep != nil && a.Entry.Sweep.Base == base })
	window, means, y := present.CommonWindow(meanReturn, arms), metric.Means(meanReturn, t.Arms), chart.Axis{Label: "Mean return"}
	if window == "" {
		return nil
	}
	for _, a := range arms {
		y.Include(0, means[a].Value, means[a].Low, means[a].High)
	}
	varied := func(a *metric.Arm) string { return a.Entry.Sweep.Varied }
	keys, ink := slices.DeleteFunc(present.Names(arms, varied), func(key string) bool { return key == "" }), chart.Plain(t.Pen(arms[0]).Color)
	unchanged, changed := chart.RingKey("unchanged", ink), chart.DotKey("one setting changed", ink)
	f := chart.NewSheet(arms, "sensitivity", []string{base, t.Name}, fmt.Sprintf("Sensitivity of %s on %s", base, t.Name),
		chart.Words("arm"), chart.Words("env"), chart.Words("key"), chart.Words("value"), chart.Numbers("n"), chart.Numbers("failed"), chart.Estimates("mean_return"))
	f.Sentence = fmt.Sprintf("How the return of %s changes with one setting at a time. Where a line is flat, the setting matters little.", base)
	f.Caption = fmt.Sprintf("Mean return over %s with its 95%% interval, as one setting changes at a time (%s). Values are evenly spaced.", window, chart.Seeds(arms))
	switch f.RowHeight, f.Columns, f.Legend = 125, min(len(keys), 4), []chart.Key{unchanged, changed}; len(keys) {
	case 1:
		f.Width, f.RowHeight = chart.Narrow, 170
	case 5, 6, 9:
		f.Columns = 3
	}
	for i, key := range keys {
		p := &chart.Panel{X: chart.Axis{Label: chart.FitLabel(key, 100)}, Y: y}
		if f.Panels = append(f.Panels, p); i%f.Columns > 0 {
			p.Y.Label = " "
		}
		value := func(a *metric.Arm) string { return a.Entry.Sweep.Values[key] }
		along := present.Those(arms, func(a *metric.Arm) bool { return varied(a) == key || varied(a) == "" })
		slices.SortStableFunc(along, func(a, b *metric.Arm) int { return present.CompareValues(value(a), value(b)) })
		var line []chart.Point
		for x, a := range along {
			line, p.X.Names = append(line, chart.XY(float64(x), means[a].Value)), append(p.X.Names, value(a))
			f.AddRow(a.Label, a.Env, key, value(a), len(a.Rows), a.Failed(), means[a])
		}
		p.Line(chart.Solid(chart.Faded(ink, 0.4), 1), line...)
		for x, a := range along {
			symbol := changed
			if varied(a) == "" {
				symbol = unchanged
			}
			p.Interval(symbol, ink, chart.XY(line[x].X, means[a].Low), line[x], chart.XY(line[x].X, means[a].High))
		}
	}
	return f
}
