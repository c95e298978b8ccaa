package stats_test

import (
	"math"
	"slices"
	"testing"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/harness/internal/stats"
)

func TestTasksWithEqualRunsHaveThePooledIQM(t *testing.T) {
	random := exact.NewRand(1)
	for runs := 2; runs < 8; runs++ {
		tasks := make(stats.Tasks, 3)
		for i := range 3 * runs {
			tasks[i%3] = append(tasks[i%3], float64(i%3)+random.Uniform(-2, 2))
		}
		got, want := tasks.IQM(), stats.IQM(tasks...)
		if math.Abs(got.Value-want.Value)+math.Abs(got.Low-want.Low)+math.Abs(got.High-want.High) > 1e-12 || got.N != runs {
			t.Errorf("%d runs: got %+v, want %+v", runs, got, want)
		}
	}
}

func TestATaskWeighsTheSameWhateverItsNumberOfRuns(t *testing.T) {
	tasks := stats.Tasks{slices.Repeat([]float64{0}, 98), {1, 1}}
	if got := tasks.IQM(); math.Abs(got.Value-0.5) > 1e-12 || math.Abs(got.High-got.Low) > 1e-12 {
		t.Errorf("the IQM is %+v, want 0.5 in every resample", got)
	}
	if got := tasks.Profile([]float64{0.5})[0]; math.Abs(got.Value-0.5) > 1e-12 {
		t.Errorf("%v of the runs score above 0.5, want half", got.Value)
	}
}

func TestAProfileCountsRunsStrictlyAboveAThreshold(t *testing.T) {
	got := stats.Tasks{{0, 0, 0.5, 1}, {1, 1, 1, 1}}.Profile([]float64{-1, 0, 0.5, 1})
	for i, want := range []float64{1, 0.75, 0.625, 0} {
		if math.Abs(got[i].Value-want) > 1e-12 {
			t.Errorf("threshold %d: got %v, want %v", i, got[i].Value, want)
		}
	}
	// The first task's four draws all miss, or all hit, in 1 resample of 16, and the second task never changes.
	if got[1].Low != 0.5 || got[1].High != 1 {
		t.Errorf("the interval is [%v, %v], want [0.5, 1]", got[1].Low, got[1].High)
	}
	if (stats.Tasks{{0, 1}, {1}}).IQM().HasInterval() {
		t.Error("a task with one run gives an interval")
	}
}
