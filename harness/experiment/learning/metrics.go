package learning

import (
	"fmt"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/record"
)

// The windows of the returns.
const (
	earlyEpisodes = experiment.DefaultEpisodes // the paper's measure of sensitivity
	finalEpisodes = 10
)

var metrics = []*metric.Metric{firstSuccess, solved, stepsToFirstSuccess, meanReturn, finalReturn, evalReturn, solveReturn, evaluationCount}

var firstSuccess = &metric.Metric{Name: "first_success", Title: "First success", Kind: metric.Wait, Unit: metric.Episodes, Unmeasured: noRule,
	Of: func(e *record.Entry, run *record.Run) float64 {
		return metric.Positive(run.Episodes.FirstSuccess(e.Spec.Success))
	}}

var stepsToFirstSuccess = &metric.Metric{Name: "steps_to_first_success", Title: "Steps to first success", Kind: metric.Wait, Unit: metric.Steps,
	Unmeasured: noRule, Secondary: true,
	Of: func(e *record.Entry, run *record.Run) float64 {
		return metric.Positive(run.Episodes[:run.Episodes.FirstSuccess(e.Spec.Success)].Steps())
	}}

func noRule(a *metric.Arm) string {
	if a.Entry != nil && a.Entry.Spec.Success == (gym.Success{}) {
		return "the task has no rule for success, which --success gives"
	}
	return ""
}

var solved = &metric.Metric{Name: "solved", Title: "Episodes before solve", Kind: metric.Wait, Unit: metric.Episodes, Lag: record.SolveWindow,
	Of: func(e *record.Entry, run *record.Run) float64 {
		return metric.Positive(run.Episodes.Solved(e.Spec.SolveReturn)+1) - 1
	},
	Unmeasured: func(a *metric.Arm) string {
		// Where neither the table nor a manifest tells, a threshold is assumed, so that an arm that never solves is not excused.
		if thresholds := a.Columns[solveReturn.Name]; thresholds != nil && math.IsNaN(thresholds[0]) || a.Entry != nil && a.Entry.Spec.SolveReturn == nil {
			return "the task has no threshold"
		}
		return ""
	}}

var solveReturn = &metric.Metric{Name: "solve_return", Kind: metric.Fact, Of: func(e *record.Entry, _ *record.Run) float64 {
	if e.Spec.SolveReturn == nil {
		return math.NaN()
	}
	return *e.Spec.SolveReturn
}}

var meanReturn = &metric.Metric{Name: "mean_return", Title: "Mean return in early training", Kind: metric.Return, Better: metric.Higher, Secondary: true,
	Of: func(_ *record.Entry, run *record.Run) float64 {
		return run.Episodes[:min(len(run.Episodes), earlyEpisodes)].MeanReturn()
	},
	Window: func(a *metric.Arm) metric.Window {
		episodes := a.Shared(func(r *metric.Row) int { return min(r.Episodes, earlyEpisodes) })
		if episodes < 1 || episodes < earlyEpisodes && a.Stopped() > 0 {
			return metric.Window{}
		}
		return metric.Window{Name: fmt.Sprintf("episodes 1-%d", episodes)}
	}}

var finalReturn = &metric.Metric{Name: "final_return", Title: fmt.Sprintf("Mean return of the last %d episodes", finalEpisodes),
	Kind: metric.Return, Better: metric.Higher, Secondary: true,
	Of: func(_ *record.Entry, run *record.Run) float64 {
		return run.Episodes[max(len(run.Episodes)-finalEpisodes, 0):].MeanReturn()
	}}

var evalReturn = &metric.Metric{Name: "eval_return", Title: "Return at the latest evaluation", Kind: metric.Return, Better: metric.Higher, Secondary: true,
	Of: func(_ *record.Entry, run *record.Run) float64 { return evaluated(run, len(run.Evaluations)) },
	Window: func(a *metric.Arm) metric.Window {
		if a.Entry == nil || a.Entry.Evaluate == nil || a.Stopped() > 0 {
			return metric.Window{}
		}
		return evaluationWindow(a.Entry.Evaluate, a.Shared(func(r *metric.Row) int { return evaluationsOf(a, r) }))
	}}

var evaluationCount = &metric.Metric{Name: "evaluations", Kind: metric.Fact,
	Of: func(_ *record.Entry, run *record.Run) float64 { return metric.Positive(len(run.Evaluations)) }}

// evaluationsOf returns how many evaluations a run has within its budget. An imported one may have more than its logged episodes show.
func evaluationsOf(a *metric.Arm, r *metric.Row) int {
	if i, _ := a.Find(r.Seed); a.Entry.Agent.Name == "" && a.Columns[evaluationCount.Name] != nil && a.Columns[evaluationCount.Name][i] > 0 {
		return int(a.Columns[evaluationCount.Name][i])
	}
	return evaluationsDue(a.Entry.Evaluate, r.Episodes, r.CountedSteps())
}

// evalReturnAt is evalReturn at one evaluation, counted from 1.
func evalReturnAt(n int) *metric.Metric {
	m := *evalReturn
	m.Of = func(_ *record.Entry, run *record.Run) float64 { return evaluated(run, n) }
	m.Window = func(a *metric.Arm) metric.Window { return evaluationWindow(a.Entry.Evaluate, n) }
	return &m
}

func evaluated(run *record.Run, n int) float64 {
	if n < 1 || n > len(run.Evaluations) {
		return math.NaN()
	}
	return run.Evaluations[n-1].Episodes.MeanReturn()
}

func evaluationWindow(schedule *record.Evaluate, n int) metric.Window {
	switch {
	case n < 1 || schedule == nil:
		return metric.Window{}
	case schedule.EverySteps > 0:
		return metric.Window{Steps: n * schedule.EverySteps}
	}
	return metric.Window{Name: fmt.Sprintf("after %d episodes", n*schedule.Every)}
}

// sharedEvaluations returns the number of evaluations that all of an arm's finished runs have.
func sharedEvaluations(a *metric.Arm) int {
	var counts []int
	for i := range a.Runs {
		if row := &a.Rows[i]; !row.Failed() && a.Entry.Evaluate != nil {
			counts = append(counts, min(len(a.Runs[i].Evaluations), evaluationsOf(a, row)))
		}
	}
	if counts == nil {
		return 0
	}
	return slices.Min(counts)
}

// horizons returns, for each task, the time up to which a wait counts for all of its arms. Only limits that were set in the
// wait's own unit decide it, never how an arm did. It is +Inf if there are none.
func horizons(study record.Study, m *metric.Metric, arms []*metric.Arm) map[string]float64 {
	byTask := map[string]float64{}
	for _, a := range arms {
		if _, seen := byTask[a.Env]; !seen {
			byTask[a.Env] = math.Inf(1)
		}
		limit, largest := a.Limits(m.Unit)
		// Solving takes long, so a study often gives just some seeds the episodes for it.
		if m == solved {
			limit = largest - float64(m.Lag)
		}
		if a.Sample(m).Unusable == "" {
			byTask[a.Env] = min(byTask[a.Env], limit)
		}
	}
	for task := range byTask {
		if m == firstSuccess && study.Horizon > 0 && !math.IsInf(byTask[task], 1) {
			byTask[task] = float64(study.Horizon)
		}
	}
	return byTask
}

// taskHorizon is horizons for the arms of one task.
func taskHorizon(study *present.Study, m *metric.Metric, arms []*metric.Arm) float64 {
	return horizons(study.Study, m, arms)[arms[0].Env]
}
