package exploration

import (
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/chart"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/scoring"
	"github.com/ctlbench/ctlbench/harness/internal/stats"
	"github.com/ctlbench/ctlbench/harness/record"
)

// The most tasks whose coverage is drawn, and the most arms whose bands would not hide each other's lines.
const maxCoveragePanels, maxBands = 12, 4

func figures(study *present.Study) []*chart.Figure {
	shared := sharedSteps(study.Arms)
	tasks := scoring.Tasks(study, present.Setting, func(a *metric.Arm) scoring.Models { return modelsBy(a, shared[a.Env]) }, func(*metric.Arm) bool { return true })
	plan := chart.Plan{func() *chart.Sheet { return coverageCurves(tasks) }}
	for _, t := range tasks {
		if len(t.Arms) > chart.MaxCurves || len(t.Arms) > 1 && len(tasks) <= maxRankedTasks {
			plan.Add(func() *chart.Sheet { return byArm(t, shared[t.Arms[0].Env]) })
		}
	}
	for _, t := range tasks {
		steps := shared[t.Arms[0].Env]
		plan.Add(func() *chart.Sheet { return walks(t, steps) }, func() *chart.Sheet { return tableau(t, steps) })
	}
	return plan.Make()
}

// coverageSteps returns where a curve of coverage is taken: at most an eighth further each time, and at the usual budget.
func coverageSteps(last int) []int {
	all := []int{min(usualSteps, last), last}
	for steps := record.Stretch; steps < last; steps += max(steps/8/record.Stretch, 1) * record.Stretch {
		all = append(all, steps)
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// coverageCurves draws the share of cells visited against steps, with a panel for each task.
func coverageCurves(tasks []scoring.Task) *chart.Sheet {
	tasks = slices.DeleteFunc(slices.Clone(tasks), func(t scoring.Task) bool { return len(t.Arms) > chart.MaxCurves })
	var all []*metric.Arm
	for _, t := range tasks {
		all = append(all, t.Arms...)
	}
	f := chart.NewSheet(all, "coverage", []string{"all"}, "Coverage",
		chart.Words("arm"), chart.Words("env"), chart.Numbers("n"), chart.Numbers("steps"), chart.Numbers("dataset_coverage"), chart.Estimates("coverage"))
	if f.RowHeight, f.Columns = 165, 2; len(tasks) == 1 {
		f.Width, f.RowHeight, f.Columns = chart.Narrow, 200, 1
	} else if len(tasks) > 4 {
		f.RowHeight, f.Columns = 135, 3
	}
	listed := map[string]bool{}
	for i, t := range tasks {
		p := &chart.Panel{Title: t.Name, X: chart.Axis{Label: "Steps", Whole: true, Short: true}, Y: scoring.PercentAxis("Cells visited (%)")}
		if p.Y.Short = false; i%f.Columns > 0 {
			p.Y.Label = " "
		}
		curves, end := make([][]chart.Mean, len(t.Arms)), float64(record.Stretch)
		for j, a := range t.Arms {
			for _, steps := range coverageSteps(longest(a)) {
				share := visited(a, steps)
				f.AddRow(a.Label, a.Env, share.N, steps, inDataset(a, steps).Value, share)
				curves[j], end = append(curves[j], chart.Mean{At: float64(steps), Estimate: chart.Percent(share)}), max(end, float64(steps))
			}
			if family, pen := present.Family(a), t.Pen(a); !listed[family] {
				if family != a.Label {
					pen.Color = chart.Plain(pen.Color)
				}
				f.Legend, listed[family] = append(f.Legend, chart.CurveKey(family, pen)), true
			}
		}
		p.X.Log = end > usualSteps
		p.Line(chart.GuidePen, chart.XY(record.Stretch, 100*record.CoveredShare), chart.XY(end, 100*record.CoveredShare))
		if t.Curves(p, curves, len(t.Arms) <= maxBands); i < maxCoveragePanels {
			f.Panels = append(f.Panels, p)
		}
	}
	f.Sentence = "How much of a task each way of exploring has seen after so many steps. The higher a line, the more it has seen."
	f.Caption = fmt.Sprintf("Mean share of the reachable cells visited so far (%s). The 95%% intervals are in the data, and drawn for up to %d arms from %d runs up. "+
		"A line ends with its arm's budget, past the end of some runs it is the mean of the longer ones, and a failed run covers nothing. The dotted line is at %g%%.",
		chart.Seeds(all), maxBands, chart.MinBandRuns, 100*record.CoveredShare)
	if len(tasks) > maxCoveragePanels {
		f.Caption += fmt.Sprintf(" The first %d of %d tasks are drawn; the data holds all.", maxCoveragePanels, len(tasks))
	}
	return f
}

// byArm ranks the arms by their coverage after so many steps, and shows beside it how good a model their data gave.
func byArm(t scoring.Task, steps int) *chart.Sheet {
	share := func(key, label string, of func(*metric.Arm, int) stats.Estimate) chart.Measure {
		return t.Measure(key, scoring.PercentAxis(label), metric.Higher, func(a *metric.Arm) stats.Estimate { return chart.Percent(of(a, steps)) })
	}
	measures := []chart.Measure{share("percent_visited", "Visited (%)", visited), share("percent_in_dataset", "In the dataset (%)", inDataset)}
	caption := fmt.Sprintf("Share of the reachable cells that were visited in %d steps, and that the model's dataset then holds: means with 95%% intervals.", steps)
	// Models are only set side by side if they were scored after the same steps.
	if after := t.Models(t.Arms[0]).After; after > 0 && !slices.ContainsFunc(t.Arms, func(a *metric.Arm) bool { return t.Models(a).After != after }) {
		measures = append(measures, t.Measures(nil)...)
		caption += fmt.Sprintf(" The other panels score the model after %d steps. %s", after, scoring.MeasuresCaption)
	}
	return t.ByArm("explorers", "Exploration", caption, measures...)
}
