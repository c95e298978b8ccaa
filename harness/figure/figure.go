// Package figure draws a study's records, fit for a paper. Which figures a study
// gets depends on what its records hold, never on an agent's or a task's name.
package figure

import (
	"slices"
	"strings"

	"github.com/ctlbench/ctlbench/harness/internal/chart"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/harness/summary"
)

// Figure is one picture with its data.
type Figure = chart.Figure

// All returns the figures of the results in reading order. The study is summary.New of the same results.
func All(_ *record.Results, study *summary.Study) (all []*Figure) {
	for _, part := range study.Parts() {
		leading, others := gridFigures(part)
		if all = append(all, leading...); part.Report.Figures == nil {
			all = append(all, metricFigures(part)...)
		} else {
			all = append(all, part.Report.Figures(part.Study)...)
		}
		all = append(all, others...)
	}
	for _, f := range all {
		f.Caption = strings.Join(slices.Concat([]string{f.Caption}, metric.TaskNotes(chart.ArmsOf(f)), study.Caveats()), " ")
	}
	return all
}

// metricFigures returns an interval plot of each compared metric on each task.
func metricFigures(part summary.Part) []*Figure {
	var plan chart.Plan
	for _, t := range part.Tasks() {
		for _, m := range part.Compared() {
			plan.Add(func() *chart.Sheet {
				label, caption := describe(m, t.Arms)
				if m.Kind == metric.Wait {
					caption += " A median that lies past the end of the runs is left to the data."
				}
				return t.ByArm(part.Name+"-"+m.Name, m.Title, caption,
					chart.Measure{Key: m.Name, Axis: chart.Axis{Label: label}, Better: m.Better, Of: present.Estimates(m, t.Arms)})
			})
		}
	}
	return plan.Make()
}

// describe returns the label of an axis for present.Estimates, and how they were made.
func describe(m *metric.Metric, arms []*metric.Arm) (label, caption string) {
	switch window := present.CommonWindow(m, arms); {
	case m.Kind == metric.Wait:
		return string(m.Unit), "Kaplan-Meier medians with 95% intervals. " + m.FailedNote()
	case window == "":
		return m.Name, "Means with 95% intervals. The arms' values do not all cover the same part of training. " + m.FailedNote()
	default:
		return m.Name, "Means (" + window + ") with 95% intervals. " + m.FailedNote()
	}
}
