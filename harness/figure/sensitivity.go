package figure

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/harness/summary"
	"github.com/ctlbench/ctlbench/harness/table"
)

// sweeps returns the bases of the task's sweeps of one factor at a time.
func (t *task) sweeps() (bases []string) {
	for _, a := range t.arms {
		if a.Sweep != nil && a.Sweep.Varied != "" && !slices.Contains(bases, a.Sweep.Base) {
			bases = append(bases, a.Sweep.Base)
		}
	}
	return bases
}

// sensitivity is the paper's Fig. 3: a panel for each key of a sweep.
func (t *task) sensitivity(base string) *Figure {
	arms := t.those(func(a *arm) bool { return a.Sweep != nil && a.Sweep.Base == base })
	y := axis{label: "Mean return"}
	y.include(0)
	var keys []string
	var outcomes []summary.Runs
	for _, a := range arms {
		keys, outcomes = append(keys, a.Sweep.Varied), append(outcomes, a.Outcomes)
		y.include(a.MeanReturn.Value, a.MeanReturn.Low, a.MeanReturn.High)
	}
	window := summary.MeanReturn.Window(outcomes...)
	stopped := func(runs summary.Runs) bool {
		return slices.ContainsFunc(runs, func(o record.Outcome) bool { return o.Status == record.Stopped && o.Episodes < record.EarlyEpisodes })
	}
	if window == "" || slices.ContainsFunc(outcomes, stopped) {
		return nil
	}
	slices.Sort(keys)
	keys = slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return key == "" })
	ink := assignPens([]string{base})[base].Color
	unchanged, changed := ringKey("unchanged", ink), dotKey("one setting changed", ink)
	layout := sheet{width: wide, rowHeight: 125, columns: min(len(keys), 4), legend: []key{unchanged, changed}}
	if len(keys) == 1 {
		layout.width, layout.rowHeight = narrow, 170
	} else if len(keys) == 5 || len(keys) == 6 || len(keys) == 9 {
		layout.columns = 3
	}
	f := newFigure("sensitivity", []string{base, t.name}, fmt.Sprintf("Sensitivity of %s on %s", base, t.name), layout,
		words("arm"), words("env"), words("key"), words("value"), numbers("n"), numbers("failed"), estimates("mean_return"))
	f.Caption = fmt.Sprintf("Mean return over %s with its 95%% interval, as one setting changes at a time (%s). Values are evenly spaced.", window, seeds(arms))
	for i, name := range keys {
		p := &panel{x: axis{label: fit(name, labelSize, 100)}, y: y}
		if i%layout.columns > 0 {
			p.y.label = " "
		}
		along := slices.DeleteFunc(slices.Clone(arms), func(a *arm) bool { return a.Sweep.Varied != name && a.Sweep.Varied != "" })
		slices.SortStableFunc(along, func(a, b *arm) int { return compareValues(a.Sweep.Values[name], b.Sweep.Values[name]) })
		var line []point
		for x, a := range along {
			line = append(line, point{float64(x), a.MeanReturn.Value})
		}
		p.line(solid(faded(ink, 0.4), 1), line...)
		for j, a := range along {
			e, x, symbol := a.MeanReturn, float64(j), changed
			if a.Sweep.Varied == "" {
				symbol = unchanged
			}
			p.interval(symbol, ink, point{x, e.Low}, point{x, e.Value}, point{x, e.High})
			p.x.names = append(p.x.names, a.Sweep.Values[name])
			f.Data.Add(table.Text(a.Arm), table.Text(a.Env), table.Text(name), table.Text(a.Sweep.Values[name]),
				table.Int(len(a.runs)), table.Int(a.Outcomes.Failed()), estimateCell(e))
		}
		f.sheet.panels = append(f.sheet.panels, p)
	}
	return f
}

// compareValues orders numbers by size, and other values as text.
func compareValues(a, b string) int {
	x, _ := strconv.ParseFloat(a, 64)
	y, _ := strconv.ParseFloat(b, 64)
	return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
}

// seeds states the arms' n.
func seeds(arms []*arm) string {
	fewest, most := math.MaxInt, 0
	for _, a := range arms {
		fewest, most = min(fewest, len(a.runs)), max(most, len(a.runs))
	}
	if fewest == most {
		return fmt.Sprint("n = ", most)
	}
	return fmt.Sprintf("n = %d to %d", fewest, most)
}
