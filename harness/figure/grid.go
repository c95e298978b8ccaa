package figure

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/ctlbench/ctlbench/harness/internal/chart"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/stats"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/summary"
)

// The most metrics that a grid is drawn for, the most panels of a heat map, and the most values along a side of one.
const maxGridMetrics, maxGridPanels, maxGridSide = 2, 12, 40

// grid is the arms on one task that a sweep's grid and toggles made.
type grid struct {
	chart.Task
	part summary.Part
	// rivals are all the arms on the task, which set a failed run's score and the horizon.
	rivals []*metric.Arm
	base   string
	// keys are the settings that differ between the arms, those with the most values first.
	keys   []string
	values map[string][]string
}

func grids(part summary.Part, t chart.Task) (all []grid) {
	swept := t.Those(func(a *metric.Arm) bool { return a.Entry.Sweep != nil && a.Entry.Sweep.Varied == "" })
	for _, group := range present.Grouped(swept.Arms, func(a *metric.Arm) string { return a.Entry.Sweep.Base }) {
		g, cells := grid{Task: swept, part: part, rivals: t.Arms, base: group.Name, values: map[string][]string{}}, 1.0
		g.Arms = group.Arms
		for _, key := range slices.Sorted(maps.Keys(g.Arms[0].Entry.Sweep.Values)) {
			if values := present.Names(g.Arms, func(a *metric.Arm) string { return a.Entry.Sweep.Values[key] }); len(values) > 1 {
				slices.SortFunc(values, present.CompareValues)
				g.keys, g.values[key], cells = append(g.keys, key), values, cells*float64(len(values))
			}
		}
		slices.SortStableFunc(g.keys, func(a, b string) int { return len(g.values[b]) - len(g.values[a]) })
		// A random search leaves nearly all cells empty, and two arms are better read from their rows.
		if len(g.Arms) > 2 && g.keys != nil && cells <= 4*float64(len(g.Arms)) && len(g.values[g.keys[0]]) <= maxGridSide {
			all = append(all, g)
		}
	}
	return all
}

// gridFigures draws each grid for the first metrics that tell its arms apart. A grid leads if the study is mostly a sweep of an agent's settings.
func gridFigures(part summary.Part) (leading, others []*Figure) {
	var first, last chart.Plan
	for _, t := range part.Tasks() {
		all := grids(part, t)
		swept := 0
		for _, g := range all {
			swept += len(g.Arms)
		}
		for _, g := range all {
			leads := 2*swept > len(t.Arms) && slices.ContainsFunc(g.keys, func(key string) bool { return !strings.HasPrefix(key, "env.") })
			plan := map[bool]*chart.Plan{true: &first, false: &last}[leads]
			for _, m := range g.metrics(part.Compared()) {
				plan.Add(func() *chart.Sheet { return g.draw(m, leads) })
			}
		}
	}
	return first.Make(), last.Make()
}

// metrics returns the first few in which the arms differ, each of another kind.
func (g grid) metrics(among []*metric.Metric) (chosen []*metric.Metric) {
	among = slices.Clone(among)
	slices.SortStableFunc(among, func(a, b *metric.Metric) int {
		rank := map[bool]int{false: 1}
		return rank[g.Arms[0].Leads(a)] - rank[g.Arms[0].Leads(b)]
	})
	for _, m := range among {
		if len(chosen) == maxGridMetrics || slices.ContainsFunc(chosen, func(other *metric.Metric) bool { return other.Kind == m.Kind }) ||
			m.Kind != metric.Wait && present.CommonWindow(m, g.Arms) == "" {
			continue
		}
		distinct := map[float64]bool{}
		of, _, _ := g.estimates(m)
		for _, a := range g.Arms {
			if e := of[a]; e.Known() && a.Sample(m).Unusable == "" {
				distinct[e.Value] = true
			}
		}
		if len(distinct) > 1 {
			chosen = append(chosen, m)
		}
	}
	return chosen
}

// estimates returns the cells' values, with their label and how they were made. A Wait has the mean that
// the ranking beside the map has, where all arms reach its horizon, so that the two name the same best arm.
func (g grid) estimates(m *metric.Metric) (of map[*metric.Arm]stats.Estimate, label, method string) {
	label, method = describe(m, g.Arms)
	horizon := math.Inf(1)
	if m.Kind == metric.Wait && g.part.Report.Horizon != nil {
		horizon = g.part.Report.Horizon(g.part.Study, m, g.rivals)
	}
	means := map[*metric.Arm]stats.Estimate{}
	for _, a := range g.Arms {
		if s := a.Sample(m); math.IsInf(horizon, 1) || s.Unusable != "" || s.Curve().Covered < horizon {
			return present.Estimates(m, g.rivals), label, method
		}
		means[a] = a.Sample(m).Curve().RestrictedMean(horizon)
	}
	return means, "mean " + label, fmt.Sprintf("Means, in which a run that fails or does not get there in %.0f %s counts as %.0[1]f.", horizon, m.Unit)
}

// place returns the position of an arm's value of the nth key.
func (g grid) place(a *metric.Arm, n int) float64 {
	if n >= len(g.keys) {
		return 0
	}
	return float64(slices.Index(g.values[g.keys[n]], a.Entry.Sweep.Values[g.keys[n]]))
}

func (g grid) axis(n int) chart.Axis {
	if n >= len(g.keys) {
		return chart.Axis{Names: []string{""}}
	}
	axis := chart.Axis{Label: chart.FitLabel(g.keys[n], 120)}
	for _, value := range g.values[g.keys[n]] {
		axis.Names = append(axis.Names, chart.FitLabel(value, 60))
	}
	return axis
}

// panels groups the arms by the settings beyond the two on the axes, in the order of their values.
func (g grid) panels() []present.Group {
	rest := g.keys[min(len(g.keys), 2):]
	groups := present.Grouped(g.Arms, func(a *metric.Arm) string {
		settings := make([]string, len(rest))
		for i, key := range rest {
			settings[i] = key + "=" + a.Entry.Sweep.Values[key]
		}
		return strings.Join(settings, " ")
	})
	slices.SortFunc(groups, func(a, b present.Group) (order int) {
		for n := 2; n < len(g.keys) && order == 0; n++ {
			order = cmp.Compare(g.place(a.Arms[0], n), g.place(b.Arms[0], n))
		}
		return order
	})
	return groups
}

// draw makes a heat map of the first two keys, with a panel for each combination of the others.
func (g grid) draw(m *metric.Metric, leads bool) *chart.Sheet {
	of, label, method := g.estimates(m)
	columns := []table.Column{chart.Words("arm"), chart.Words("env"), chart.Numbers("n"), chart.Numbers("failed"), {Key: m.Name, Kind: table.Quantiles}}
	for _, key := range g.keys {
		columns = append(columns, chart.Words("set_"+key))
	}
	f := chart.NewSheet(g.Arms, "grid", []string{m.Name, g.base, g.Name}, fmt.Sprintf("%s: %s on %s", m.Title, g.base, g.Name), columns...)
	var span chart.Axis
	for _, a := range g.Arms {
		row := []any{a.Label, a.Env, len(a.Rows), a.Failed(), of[a]}
		for _, key := range g.keys {
			row = append(row, a.Entry.Sweep.Values[key])
		}
		if f.AddRow(row...); math.IsInf(of[a].Value, 1) {
			span.Include(of[a].Limit)
		}
		span.Include(of[a].Value)
	}
	loss := func(a *metric.Arm) float64 {
		if !of[a].Known() {
			return math.Inf(1)
		}
		return m.Loss(of[a].Value)
	}
	best := slices.MinFunc(g.Arms, func(a, b *metric.Arm) int { return cmp.Compare(loss(a), loss(b)) })
	// Differences that lie within the noise must not span all the colours.
	if of[best].N >= chart.MinBandRuns {
		span.Include(of[best].Low, of[best].High)
	}
	scale := chart.NewScale(label, span.Low, span.High, m.Better == metric.Lower)
	scale.Log, scale.Short = span.Low > 0 && span.High > 30*span.Low, true
	f.Caption = fmt.Sprintf("%s The intervals are in the data (%s).", method, chart.Seeds(g.Arms))
	verdict := ""
	// A search has made its own choice, among the candidates that it kept.
	if !g.part.Search {
		f.Caption += fmt.Sprintf(" The best value is outlined; as the best of %d, it is likely to be worse on fresh seeds.", len(g.Arms))
		verdict = fmt.Sprintf(", and the best is %s, at %s", best.Label, present.Cell(m, of[best]).Text)
	}
	if leads {
		f.Sentence = fmt.Sprintf("%s, for each setting of %s. Bright is good%s.", m.Title, strings.Join(g.keys, " × "), verdict)
	}
	groups := g.panels()
	if n := len(groups); n > maxGridPanels {
		at := slices.IndexFunc(groups, func(group present.Group) bool { return slices.Contains(group.Arms, best) })
		groups = groups[min(at/maxGridPanels*maxGridPanels, n-maxGridPanels):][:maxGridPanels]
		f.Caption += fmt.Sprintf(" These are %d of %d panels; the data holds all.", maxGridPanels, n)
	}

	x, y := g.axis(0), g.axis(1)
	across := len(x.Names)
	if f.RowHeight = 62 + vg.Length(max(min(20*len(y.Names), 240), 10*len(y.Names))); len(groups) > 1 {
		f.RowHeight += 14
	}
	switch {
	case across > 6:
	case len(groups) == 1:
		f.Width = chart.Narrow
	case across < 6:
		f.Columns = 2
	}
	for _, group := range groups {
		p := &chart.Panel{Title: group.Name, X: x, Y: y, Bar: scale}
		f.Panels = append(f.Panels, p)
		bests := map[chart.Point]bool{}
		for _, a := range group.Arms {
			at, e := chart.XY(g.place(a, 0), g.place(a, 1)), of[a]
			shade := e.Value
			if math.IsInf(shade, 1) {
				shade = span.High
			}
			p.Cell(chart.Tie(a, scale.Colour(shade)), at)
			e.Low, e.High = math.NaN(), math.NaN()
			p.CellText(chart.Tie(a, scale.Contrast(shade)), at, present.Cell(m, e).Text)
			bests[at] = !g.part.Search && loss(a) == loss(best)
		}
		p.Outline(bests, across, len(y.Names))
	}
	return f
}
