package summary

import (
	"fmt"
	"math"

	"github.com/ctlbench/ctlbench/harness/record"
)

// Return names one of an outcome's returns, by its column in runs.csv.
type Return string

// The returns.
const (
	MeanReturn  Return = "mean_return"
	FinalReturn Return = "final_return"
	EvalReturn  Return = "eval_return"
)

// Of returns the run's return, or NaN.
func (m Return) Of(o *record.Outcome) float64 {
	switch m {
	case MeanReturn:
		return o.MeanReturn
	case FinalReturn:
		return o.FinalReturn
	}
	return o.EvalReturn
}

// Floor returns what a failed run scores among these runs of one task:
// zero, or the lowest return of any of them if that is less.
func (m Return) Floor(runs ...Runs) (floor float64) {
	for _, r := range runs {
		for i := range r {
			if value := m.Of(&r[i]); value < floor {
				floor = value
			}
		}
	}
	return floor
}

// Window says, as in "episodes 1-125", which part of training the return covers in all of these runs.
// It is empty if a run that did not fail lacks the return, if runs cover different parts, or if all failed.
func (m Return) Window(runs ...Runs) string {
	fewest, most, fewestSteps, mostSteps, stopped := math.MaxInt, 0, math.MaxInt, 0, false
	for _, r := range runs {
		for i := range r {
			o := &r[i]
			if o.Status == record.Failed {
				continue
			}
			if math.IsNaN(m.Of(o)) {
				return ""
			}
			fewest, most = min(fewest, o.Episodes), max(most, o.Episodes)
			fewestSteps, mostSteps = min(fewestSteps, o.Steps), max(mostSteps, o.Steps)
			stopped = stopped || o.Status == record.Stopped
		}
	}
	// Runs on a budget of steps end up to an episode apart.
	const stepTolerance = 0.05
	switch {
	case most == 0:
		return ""
	case m == MeanReturn && (fewest == most && !stopped || fewest >= record.EarlyEpisodes):
		return fmt.Sprintf("episodes 1-%d", min(fewest, record.EarlyEpisodes))
	case m == MeanReturn:
		return ""
	case fewest == most && !stopped:
		return fmt.Sprintf("after %d episodes", most)
	case !stopped && fewestSteps > 0 && float64(mostSteps) <= (1+stepTolerance)*float64(fewestSteps):
		return fmt.Sprintf("after about %d steps", fewestSteps)
	}
	return ""
}

// Scores returns each run's return, with floor for a failed run. It returns nil if the runs have no Window.
func (m Return) Scores(r Runs, floor float64) []float64 {
	if m.Window(r) == "" {
		return nil
	}
	scores := make([]float64, len(r))
	for i := range r {
		if scores[i] = m.Of(&r[i]); r[i].Status == record.Failed {
			scores[i] = floor
		}
	}
	return scores
}
