package present

import (
	"cmp"
	"slices"
	"strconv"

	"gonum.org/v1/plot/vg/draw"

	"github.com/ctlbench/ctlbench/harness/internal/chart"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
)

// Tasks groups the arms by task, for figures. The task with the most arms leads, then the later version.
// Each label has one pen in the whole folder; where there are too few, the arms of a sweep share that of their base.
func (s *Study) Tasks() (tasks []chart.Task) {
	byLabel, pens := chart.Pens(Names(s.All, func(a *metric.Arm) string { return a.Label })), map[*metric.Arm]draw.LineStyle{}
	for _, a := range s.Arms {
		if pens[a] = byLabel[a.Label]; pens[a].Color == nil && a.Entry.Sweep != nil {
			pens[a] = byLabel[a.Entry.Sweep.Base]
		}
	}
	for _, group := range Grouped(s.Arms, Env) {
		tasks = append(tasks, chart.Task{Name: group.Name, Arms: group.Arms, Pens: pens})
	}
	slices.SortFunc(tasks, func(a, b chart.Task) int { return cmp.Or(len(b.Arms)-len(a.Arms), cmp.Compare(b.Name, a.Name)) })
	return tasks
}

// Names returns the distinct names that the arms have, in order.
func Names(arms []*metric.Arm, name func(*metric.Arm) string) (names []string) {
	for _, group := range Grouped(arms, name) {
		names = append(names, group.Name)
	}
	return names
}

// CompareValues orders the values of a swept setting: numbers by size, and others as text.
func CompareValues(a, b string) int {
	x, _ := strconv.ParseFloat(a, 64)
	y, _ := strconv.ParseFloat(b, 64)
	return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
}

// CommonWindow returns the part of training that a metric covers in all arms that record it, or nothing if they differ.
func CommonWindow(m *metric.Metric, arms []*metric.Arm) string {
	var common metric.Window
	first := true
	for _, a := range arms {
		if s := a.Sample(m); !s.AllFailed() && s.Unusable != metric.NotRecorded {
			if first {
				common, first = s.Window, false
			}
			common = common.Common(s.Window)
		}
	}
	return common.String()
}
