package summary

import (
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/harness/stats"
)

// The tracking error is summed up over targets at least this slow and this wide:
// those that can be followed, and that standing still does not pass for following.
const (
	TrackedPeriod    = 1000
	TrackedAmplitude = 0.5
)

// Transfer sums up the trials of one series. Intervals are over seeds.
// A failed run holds for 0 steps, and tracks as well as standing still does.
type Transfer struct {
	// Cells are in the order of the grid's amplitudes, then its periods.
	Cells []Cell
	// Hold is the mean over the grid.
	Hold stats.Estimate
	// Tracking is the mean tracking error over Tracked cells: those of the Slow
	// cells, from TrackedPeriod and TrackedAmplitude up, that are held for a period.
	Tracking      stats.Estimate
	Tracked, Slow int
}

// Cell sums up the trials of one target.
type Cell struct {
	Amplitude, Period float64
	Unreachable       bool
	Hold              stats.Estimate
	// Tracking is the error as a share of that of standing still.
	// It is unknown if Hold is less than a period, because an early fall flatters it.
	Tracking stats.Estimate
}

// NewTransfer returns nil if the series has no trials.
func NewTransfer(s *record.Series) *Transfer {
	runs := slices.DeleteFunc(slices.Clone(s.Runs), func(r record.Run) bool { return len(r.Trials) == 0 && r.Status != record.Failed })
	if s.Transfer == nil || len(runs) == 0 {
		return nil
	}
	t, steps := &Transfer{}, float64(s.Transfer.Steps)
	holds, errors := make([]float64, len(runs)), make([]float64, len(runs))
	for _, amplitude := range s.Transfer.Amplitudes {
		for _, period := range s.Transfer.Periods {
			cell := Cell{Amplitude: amplitude, Period: period, Tracking: stats.Unknown(len(runs))}
			hold, tracking := cell.measure(runs)
			cell.Hold = stats.Mean(hold).Within(0, steps)
			add(holds, hold)
			if cell.Hold.Value >= period {
				cell.Tracking = stats.Mean(tracking).Within(0, math.Inf(1))
			}
			if period >= TrackedPeriod && amplitude >= TrackedAmplitude {
				if t.Slow++; cell.Tracking.Known() {
					t.Tracked++
					add(errors, tracking)
				}
			}
			t.Cells = append(t.Cells, cell)
		}
	}
	for i := range runs {
		holds[i] /= float64(len(t.Cells))
		errors[i] /= float64(t.Tracked)
	}
	t.Hold, t.Tracking = stats.Mean(holds).Within(0, steps), stats.Mean(errors).Within(0, math.Inf(1))
	return t
}

// measure returns each run's mean hold and tracking error in the cell, and sets Unreachable.
func (c *Cell) measure(runs []record.Run) (holds, errors []float64) {
	holds, errors = make([]float64, len(runs)), make([]float64, len(runs))
	for i := range runs {
		var trials, hold, moving, still float64
		for _, trial := range runs[i].Trials {
			if trial.Amplitude == c.Amplitude && trial.Period == c.Period {
				trials, hold, moving, still = trials+1, hold+float64(trial.Hold), moving+trial.RMSError, still+trial.StillError
				c.Unreachable = c.Unreachable || trial.Unreachable
			}
		}
		switch {
		case runs[i].Status == record.Failed || trials == 0:
			errors[i] = 1
		case still == 0: // a target that never moves
			holds[i], errors[i] = hold/trials, math.NaN()
		default:
			holds[i], errors[i] = hold/trials, moving/still
		}
	}
	return holds, errors
}

func add(sums, values []float64) {
	for i, value := range values {
		sums[i] += value
	}
}
