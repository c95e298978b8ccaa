package learning

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/stats"
	"github.com/ctlbench/ctlbench/harness/internal/table"
)

// leadArms is the most arms of one task that the lead shows.
const leadArms = 15

// race returns the measure of first success that the arms' budgets set a horizon for.
func race(study *present.Study, arms []*metric.Arm) *metric.Metric {
	for _, horizon := range horizons(study.Study, firstSuccess, arms) {
		if math.IsInf(horizon, 1) && countsSteps(arms) {
			return stepsToFirstSuccess
		}
	}
	return firstSuccess
}

// standing is an arm's row in the lead.
type standing struct {
	wait
	final, evaluated stats.Estimate
}

// better orders by first success, and where that ties or is not measured, by return. What is not known comes last.
func better(a, b standing) int {
	losses := func(s standing) []float64 {
		all := []float64{s.restrictedMean.Value, s.curve.Median().Value, -s.evaluated.Value, -s.final.Value}
		for i := range all {
			if math.IsNaN(all[i]) {
				all[i] = math.Inf(1)
			}
		}
		return all
	}
	return slices.Compare(losses(a), losses(b))
}

func lead(study *present.Study) table.Table {
	arms := trained(study.Arms)
	m := race(study, arms)
	t := present.NewTable("lead", fmt.Sprintf("How many %s each arm needs for its first success, best first", m.Unit),
		table.Column{Title: "mean " + string(m.Unit), Kind: table.Estimates}, table.Column{Title: "median " + string(m.Unit), Kind: table.Quantiles},
		table.Column{Title: "never succeeds", Kind: table.Estimates}, table.Column{Title: "final return", Kind: table.Estimates},
		table.Column{Title: "frozen policy's return", Kind: table.Estimates}, table.Column{Title: "agent is given"})
	if !slices.ContainsFunc(arms, func(a *metric.Arm) bool { return noRule(a) == "" }) {
		t.Title = "Each arm's return, best first (there is no rule for success)"
	}
	byTask, finals, floors := horizons(study.Study, m, arms), metric.Means(finalReturn, arms), evaluationFloors(arms)
	var finalWindows, evaluationWindows []string
	for _, task := range present.Grouped(arms, present.Setting) {
		var ranking []standing
		for _, a := range task.Arms {
			ranking = append(ranking, standing{newWait(a.Sample(m), byTask[a.Env]), finals[a], a.Sample(evalReturnAt(sharedEvaluations(a))).Mean(floors[a.Env])})
		}
		if slices.SortStableFunc(ranking, better); len(ranking) > leadArms {
			t.Note(fmt.Sprintf("These are the best %d of the %d arms on %s.", leadArms, len(ranking), task.Name))
			ranking = ranking[:leadArms]
		}
		for _, s := range ranking {
			a, median := s.Arm, table.Text(table.Missing)
			if s.Unusable == "" {
				median = present.Median(&t, s.Sample)
				s.explain(&t, byTask[a.Env])
			}
			present.AddRow(&t, a, []*metric.Metric{m}, table.Estimate(s.restrictedMean), median, table.Percent(s.never),
				table.Estimate(s.final), table.Estimate(s.evaluated), table.Text(cmp.Or(a.Entry.Given, table.Missing)))
			if s.final.Known() {
				finalWindows = append(finalWindows, a.Sample(finalReturn).Window.String())
			}
			if s.evaluated.Known() {
				evaluationWindows = append(evaluationWindows, a.Sample(evalReturnAt(sharedEvaluations(a))).Window.String())
			}
		}
	}
	noteWindow(&t, fmt.Sprintf("The final return is the mean of a run's last %d episodes, taken", finalEpisodes), finalWindows)
	noteWindow(&t, "The frozen policy was last scored", evaluationWindows)
	return t
}

// explain says how the runs without a success count.
func (w wait) explain(t *table.Table, horizon float64) {
	if w.noteShortRuns(t); w.never.Value > 0 && !math.IsInf(horizon, 1) {
		t.Note(fmt.Sprintf(`A run with no success in %.0f %s "never succeeds", and counts as %.0[1]f in the mean.`, horizon, w.Unit))
	}
}

func noteWindow(t *table.Table, subject string, windows []string) {
	switch slices.Sort(windows); len(slices.Compact(windows)) {
	case 0:
	case 1:
		t.Note(fmt.Sprintf("%s %s.", subject, windows[0]))
	default:
		t.Note(subject + " after training that differs from row to row.")
	}
}
