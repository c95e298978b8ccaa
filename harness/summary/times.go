// Package summary turns runs into the benchmark's metrics. It holds the rules for censoring and for
// failed runs, so that tables, figures, comparisons and the gate all count alike.
package summary

import (
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/harness/stats"
)

// Runs are the outcomes of one arm on one task.
type Runs []record.Outcome

// Failed returns the number of failed runs.
func (r Runs) Failed() (n int) {
	for i := range r {
		if r[i].Status == record.Failed {
			n++
		}
	}
	return n
}

// Budgets returns the number of episodes that each run was allowed.
func (r Runs) Budgets() []int {
	budgets := make([]int, len(r))
	for i := range r {
		budgets[i] = r[i].Budget
	}
	return budgets
}

// SmallestBudget returns the least of Budgets. There must be a run.
func (r Runs) SmallestBudget() int { return slices.Min(r.Budgets()) }

// SolveHorizon returns the most episodes before solve that the runs cover, if they measure that.
func (r Runs) SolveHorizon() int {
	return int(min(float64(slices.Max(r.Budgets())-record.SolveWindow), stats.KaplanMeier(r.Solved()).Covered))
}

// times applies the rule that a failed run never gets there.
func (r Runs) times(of func(i int) (at float64, reached bool)) []stats.Time {
	times := make([]stats.Time, len(r))
	for i := range r {
		if times[i].At, times[i].Reached = of(i); r[i].Status == record.Failed {
			times[i] = stats.Never()
		}
	}
	return times
}

// FirstSuccess returns each run's first success, censored at its last episode.
func (r Runs) FirstSuccess() []stats.Time {
	return r.times(func(i int) (float64, bool) {
		if r[i].FirstSuccess > 0 {
			return float64(r[i].FirstSuccess), true
		}
		return float64(r[i].Episodes), false
	})
}

// StepsToFirstSuccess returns each run's environment steps up to the end of its first success, censored at its last step.
func (r Runs) StepsToFirstSuccess() []stats.Time {
	return r.times(func(i int) (float64, bool) {
		if r[i].FirstSuccess > 0 {
			return float64(r[i].StepsToFirstSuccess), true
		}
		return float64(r[i].Steps), false
	})
}

// Solved returns each run's episodes before solve, censored at its episodes less record.SolveWindow.
// It returns nil if the runs do not measure that; see WhyNotSolved.
func (r Runs) Solved() []stats.Time {
	if r.WhyNotSolved() != "" {
		return nil
	}
	return r.times(func(i int) (float64, bool) {
		if r[i].Solved >= 0 {
			return float64(r[i].Solved), true
		}
		return float64(r[i].Episodes - record.SolveWindow), false
	})
}

// WhyNotSolved says why the runs do not measure episodes before solve. It is empty if they do.
func (r Runs) WhyNotSolved() string {
	some := func(holds func(record.Outcome) bool) bool { return slices.ContainsFunc(r, holds) }
	switch {
	case !some(func(o record.Outcome) bool { return !math.IsNaN(o.SolveReturn) || o.Solved >= 0 }):
		return "the task has no threshold"
	case some(func(o record.Outcome) bool { return o.Status == record.Stopped && o.Solved < 0 }):
		// The runs that went on are the worse ones, so no estimate from them is fair.
		return "runs were stopped at first success"
	case !some(func(o record.Outcome) bool { return o.Episodes >= record.SolveWindow }):
		return "no run has 100 episodes"
	}
	return ""
}

// Wait sums up how long runs took to get somewhere.
type Wait struct {
	Curve stats.Curve
	// Median uses every episode that was run.
	Median stats.Estimate
	// The rest count up to the horizon, and are unknown if the runs do not cover it.
	// MeanOfReached leaves out the runs that Never counts, as the paper does.
	RestrictedMean, Never, MeanOfReached stats.Estimate
}

// NewWait sums up the times. Without any, everything is unknown.
func NewWait(times []stats.Time, horizon int) Wait {
	curve, h := stats.KaplanMeier(times), float64(horizon)
	w := Wait{Curve: curve, Median: curve.Median(), RestrictedMean: curve.RestrictedMean(h), Never: curve.Survival(h),
		MeanOfReached: stats.Unknown(curve.N)}
	if w.Never.Known() {
		w.MeanOfReached = stats.MeanOfReached(times, h)
	}
	return w
}
