package learning

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/stats"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/record"
)

// wait sums up how long an arm's runs took to get somewhere.
type wait struct {
	*metric.Sample
	curve stats.Curve
	// The rest count up to the horizon, and are unknown if the runs do not cover it.
	// meanOfReached leaves out the runs that never counts, as the paper does.
	restrictedMean, never, meanOfReached stats.Estimate
}

// newWait takes a horizon of +Inf for none. Then the mean is known only if every run got there.
func newWait(s *metric.Sample, horizon float64) wait {
	unknown := stats.Unknown(len(s.Times))
	w := wait{s, s.Curve(), unknown, unknown, unknown}
	switch {
	case horizon > w.curve.Covered:
	case !math.IsInf(horizon, 1):
		w.restrictedMean, w.never, w.meanOfReached = w.curve.RestrictedMean(horizon), w.curve.Survival(horizon), stats.MeanOfReached(s.Times, horizon)
	default:
		if w.never, w.meanOfReached = w.curve.Survival(horizon), stats.MeanOfReached(s.Times, horizon); w.never.Value == 0 {
			w.restrictedMean = w.meanOfReached
		}
	}
	return w
}

func (w wait) noteShortRuns(t *table.Table) {
	if w.Unusable == "" && !w.never.Known() {
		t.Note(fmt.Sprintf("%s counts only up to %.0f %s, where a run ended that had not got there.", w.Arm.Name(), w.curve.Covered, w.Unit))
	}
}

// trained returns the arms that have played episodes, and did not go straight to being scored.
func trained(arms []*metric.Arm) []*metric.Arm {
	return present.Those(arms, func(a *metric.Arm) bool {
		return slices.ContainsFunc(a.Rows, func(r metric.Row) bool { return r.Budget > 0 })
	})
}

// countsSteps reports whether any arm's budget is in steps.
func countsSteps(arms []*metric.Arm) bool {
	return slices.ContainsFunc(arms, func(a *metric.Arm) bool { return !math.IsInf(a.Rows[0].Limit(metric.Steps), 1) })
}

func tables(study *present.Study) []table.Table {
	arms := trained(study.Arms)
	all := []table.Table{
		waitTable(study.Study, firstSuccess, "First success, in episodes", arms),
		waitTable(study.Study, solved, fmt.Sprintf("Episodes before solve: before %d in a row reach the threshold", record.SolveWindow), arms),
		returnsTable(present.Those(study.Arms, func(a *metric.Arm) bool { return slices.Contains(arms, a) || sharedEvaluations(a) > 0 })), costTable(arms)}
	if countsSteps(arms) {
		return slices.Insert(all, 0, waitTable(study.Study, stepsToFirstSuccess, "First success, in steps", arms))
	}
	return all
}

func waitTable(study record.Study, m *metric.Metric, title string, arms []*metric.Arm) table.Table {
	byTask := horizons(study, m, arms)
	upTo, ofSuccesses := table.Column{Key: "horizon", Kind: table.Numbers}, table.Column{}
	switch distinct := slices.Compact(slices.Sorted(maps.Values(byTask))); {
	case len(distinct) == 1 && math.IsInf(distinct[0], 1):
		title += " (95% intervals)"
	case len(distinct) == 1:
		title += fmt.Sprintf(` (means and "never" up to %.0f; 95%% intervals)`, distinct[0])
	default:
		upTo.Title, title = "up to", title+" (95% intervals)"
	}
	if m != solved {
		ofSuccesses = table.Column{Key: "mean_of_successes", Title: "mean of successes", Kind: table.Estimates}
	}
	t := present.NewTable(m.Name, title, upTo, table.Column{Key: "median", Title: "median", Kind: table.Quantiles},
		table.Column{Key: "restricted_mean", Title: "restricted mean", Kind: table.Estimates}, table.Column{Key: "never", Title: "never", Kind: table.Estimates}, ofSuccesses)
	measured := false
	for _, a := range arms {
		w := newWait(a.Sample(m), byTask[a.Env])
		present.AddRow(&t, a, []*metric.Metric{m}, table.Number(byTask[a.Env]).As(fmt.Sprintf("%.0f", byTask[a.Env])), present.Median(&t, w.Sample),
			table.Estimate(w.restrictedMean), table.Percent(w.never), table.Estimate(w.meanOfReached))
		measured = measured || w.Unusable == ""
		w.noteShortRuns(&t)
	}
	if !measured {
		t.Rows = nil
	}
	return t
}

func returnsTable(arms []*metric.Arm) table.Table {
	evaluation, after := table.Column{Key: "eval_return", Kind: table.Estimates}, table.Column{Key: "eval_window"}
	if slices.ContainsFunc(arms, func(a *metric.Arm) bool { return sharedEvaluations(a) > 0 }) {
		evaluation.Title, after.Title = "frozen policy", "evaluated"
	}
	t := present.NewTable("returns", fmt.Sprintf("Mean return, early in training and over its last %d episodes (95%% intervals)", finalEpisodes),
		table.Column{Key: "mean_return", Title: "early", Kind: table.Estimates}, table.Column{Key: "window", Title: "over"},
		evaluation, table.Column{Key: "eval_after", Kind: table.Numbers}, after,
		table.Column{Key: "final_return", Title: "last", Kind: table.Estimates}, table.Column{Key: "final_window", Title: "taken"})
	early, final, floors := metric.Means(meanReturn, arms), metric.Means(finalReturn, arms), evaluationFloors(arms)
	window := func(s *metric.Sample) table.Cell { return table.Text(cmp.Or(s.Window.String(), "no common window")) }
	measured := false
	for _, a := range arms {
		n := sharedEvaluations(a)
		latest, episodes := a.Sample(evalReturnAt(n)), math.NaN()
		if n > 0 && a.Entry.Evaluate.Every > 0 {
			episodes = float64(n * a.Entry.Evaluate.Every)
		}
		present.AddRow(&t, a, []*metric.Metric{meanReturn}, table.Estimate(early[a]), window(a.Sample(meanReturn)), table.Estimate(latest.Mean(floors[a.Env])),
			table.Number(episodes), table.Text(latest.Window.String()), table.Estimate(final[a]), window(a.Sample(finalReturn)))
		measured = measured || early[a].Known() || final[a].Known() || n > 0
	}
	if !measured {
		t.Rows = nil
	}
	return t
}

// evaluationFloors returns what a failed run scores in an evaluation, on each task.
func evaluationFloors(arms []*metric.Arm) map[string]float64 {
	floors := map[string]float64{}
	for _, a := range arms {
		floors[a.Env] = min(floors[a.Env], metric.Floor(a.Sample(evalReturnAt(sharedEvaluations(a)))))
	}
	return floors
}

var secondsToFirstSuccess = &metric.Metric{Kind: metric.Wait, Unit: "seconds",
	Of: func(e *record.Entry, run *record.Run) float64 {
		if run.Episodes.FirstSuccess(e.Spec.Success) == 0 {
			return math.NaN()
		}
		return run.Timing.ToFirstSuccess
	}}

// costTable shows intervals only for the steps to first success, to fit a terminal. CSV and JSON have them all.
func costTable(arms []*metric.Arm) table.Table {
	t := present.NewTable("cost", "Cost of training (medians up to the first success, means for a whole run)",
		table.Column{Key: stepsToFirstSuccess.Name, Title: "steps to success", Kind: table.Quantiles},
		table.Column{Key: "seconds_to_first_success", Title: "CPU s", Kind: table.Quantiles},
		table.Column{Key: "steps", Title: "steps a run", Kind: table.Estimates},
		table.Column{Key: "seconds", Title: "CPU s", Kind: table.Estimates},
		table.Column{Key: "given", Title: "given"})
	for _, a := range arms {
		steps := make([]float64, len(a.Rows))
		for i := range steps {
			steps[i] = float64(a.Rows[i].Steps)
		}
		seconds, toSuccess := present.Seconds(a), stats.Unknown(len(steps))
		if seconds.Known() && noRule(a) == "" {
			toSuccess = a.SampleOfTimes(secondsToFirstSuccess, func(i int) float64 { return a.Runs[i].Timing.Training }).Curve().Median()
		}
		present.AddRow(&t, a, nil, table.Estimate(a.Sample(stepsToFirstSuccess).Curve().Median()), table.Brief(toSuccess),
			table.Brief(stats.Mean(steps).Within(0, math.Inf(1))), table.Brief(seconds), table.Text(a.Entry.Given))
		if a.Entry.External() {
			t.Note("Where another process takes part, seconds are elapsed time.")
		}
	}
	return t
}

// findings ranks the arms of the task that has the most. It leaves arms of an experiment that extends this one to that.
func findings(study *present.Study) (all []present.Finding) {
	arms := present.Those(study.Arms, func(a *metric.Arm) bool { return a.Experiment == experiment.Default })
	if len(arms) == 0 {
		return nil
	}
	task := present.MainTask(arms)
	m := race(study, task.Arms)
	horizon, means, never := taskHorizon(study, m, task.Arms), map[*metric.Arm]stats.Estimate{}, map[*metric.Arm]stats.Estimate{}
	for _, a := range task.Arms {
		w := newWait(a.Sample(m), horizon)
		means[a], never[a] = w.restrictedMean, w.never
	}
	measure := fmt.Sprintf("Mean %s to first success on %s", m.Unit, task.Name)
	if !math.IsInf(horizon, 1) {
		measure += fmt.Sprintf(", where none by %.0f counts as %.0[1]f", horizon)
	}
	all = present.Rank(measure, m, task.Arms, means, func(a *metric.Arm) string {
		if share := never[a]; share.Value > 0 {
			share.Low = math.NaN()
			return "no success in " + table.Percent(share).Text
		}
		return ""
	})
	// Without a threshold for solving it, the return is what tells whether a task stays learned.
	if task.Arms[0].Entry.Spec.SolveReturn == nil {
		all = append(all, present.MetricFindings([]*metric.Metric{finalReturn}, task.Arms)...)
	}
	return all
}

var measures = map[string]present.Measure{
	"mean_of_successes": {Label: "mean first success of the runs that have one by episode 125", Of: early(func(w wait) stats.Estimate { return w.meanOfReached })},
	"never":             {Label: "share of runs with no success by episode 125", Share: true, Of: early(func(w wait) stats.Estimate { return w.never })},
	"restricted_mean":   {Label: "mean first success, cut at episode 125", Of: early(func(w wait) stats.Estimate { return w.restrictedMean })},
	"median":            {Label: "median first success", Of: early(func(w wait) stats.Estimate { return w.curve.Median() })},
	"median_solved":     {Label: "median episodes before solve", Of: func(a *metric.Arm, _ string) stats.Estimate { return a.Sample(solved).Curve().Median() }},
	"mean_return": {Label: "mean return over episodes 1-125", Of: func(a *metric.Arm, _ string) stats.Estimate {
		if a.Shared(func(r *metric.Row) int { return min(r.Episodes, earlyEpisodes) }) != earlyEpisodes {
			return stats.Unknown(0)
		}
		return metric.Means(meanReturn, []*metric.Arm{a})[a]
	}},
}

func early(pick func(wait) stats.Estimate) func(*metric.Arm, string) stats.Estimate {
	return func(a *metric.Arm, _ string) stats.Estimate {
		return pick(newWait(a.Sample(firstSuccess), earlyEpisodes))
	}
}
