package summary

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/harness/stats"
	"github.com/ctlbench/ctlbench/harness/table"
)

// learns returns a run that scores 10 in its first episodes, and then 200.
func learns(falls, budget int) record.Run {
	episodes := slices.Repeat(record.Episodes{{Return: 200, Steps: 200, End: gym.Truncated}}, budget)
	for i := range min(falls, budget) {
		episodes[i] = record.Episode{Return: 10, Steps: 10, End: gym.Terminated}
	}
	return record.Run{Status: record.Complete, Budget: budget, Episodes: episodes, Timing: record.Timing{Training: 12.3, ToFirstSuccess: 0.0123}}
}

func as(status record.Status, run record.Run) record.Run {
	run.Status, run.Budget = status, 300
	return run
}

func series(runs ...record.Run) record.Series {
	spec := gym.Spec{StepLimit: 200, Success: gym.Survive(), SolveReturn: new(195.0)}
	return record.Series{Entry: record.Entry{Arm: "generative:compact", Env: "CartPole-v0", Given: "reward, cost weights", Spec: spec}, Runs: runs}
}

func sumUp(horizon int, all ...record.Series) *Study {
	return New(&record.Results{Study: record.Study{Horizon: horizon}, Series: all})
}

func TestCensoring(t *testing.T) {
	s := sumUp(125, series(learns(50, 300), learns(500, 125), as(record.Failed, learns(0, 110)))).Series[0]
	if got, want := s.Outcomes.FirstSuccess(), []stats.Time{{At: 51, Reached: true}, {At: 125}, stats.Never()}; !slices.Equal(got, want) {
		t.Errorf("first success: %v, want %v", got, want)
	}
	if got, want := s.Outcomes.Solved(), []stats.Time{{At: 48, Reached: true}, {At: 25}, stats.Never()}; !slices.Equal(got, want) {
		t.Errorf("solved: %v, want %v", got, want)
	}
	if w := s.FirstSuccess; math.Abs(w.RestrictedMean.Value-301.0/3) > 1e-9 || math.Abs(w.Never.Value-2.0/3) > 1e-9 || w.MeanOfReached.Value != 51 {
		t.Errorf("first success: %+v", w)
	}
	if got, want := s.MeanReturn.Value, (124.0+10+0)/3; math.Abs(got-want) > 1e-9 {
		t.Errorf("mean return with a failed run = %v, want %v", got, want)
	}
}

func TestHorizon(t *testing.T) {
	all := []record.Series{series(learns(500, 60)), series(learns(500, 300))}
	if got := sumUp(0, all...).Horizon; got != 60 {
		t.Errorf("horizon = %d, want the smallest budget", got)
	}
	if s := sumUp(125, all...).Series; s[0].FirstSuccess.RestrictedMean.Known() || s[1].FirstSuccess.RestrictedMean.Value != 125 {
		t.Error("only the run of 300 episodes covers a horizon of 125")
	}
}

func TestSolvedIsNotMeasured(t *testing.T) {
	unbounded := series(learns(0, 300))
	unbounded.Spec.SolveReturn = nil
	for want, s := range map[string]record.Series{
		"no threshold": unbounded,
		"100 episodes": series(learns(0, 99)),
		"stopped":      series(as(record.Stopped, learns(4, 5)), learns(500, 300)),
	} {
		if runs := Runs(s.Outcomes()); runs.Solved() != nil || !strings.Contains(runs.WhyNotSolved(), want) {
			t.Errorf("%s: %q", want, runs.WhyNotSolved())
		}
	}
	if s := series(as(record.Stopped, learns(50, 148))); Runs(s.Outcomes()).Solved() == nil {
		t.Error("a run that was stopped at solve measures it")
	}
}

func TestReturnWindows(t *testing.T) {
	for _, c := range []struct {
		series      record.Series
		mean, final string
	}{
		{series(learns(0, 125), learns(0, 300)), "episodes 1-125", ""},
		{series(learns(0, 30), learns(0, 30)), "episodes 1-30", "after 30 episodes"},
		{series(learns(0, 50), learns(20, 69)), "", "after about 10000 steps"},
		{series(as(record.Stopped, learns(4, 5)), learns(0, 125)), "", ""},
		{series(as(record.Stopped, learns(0, 1))), "", ""},
	} {
		runs := c.series.Outcomes()
		if mean, final := MeanReturn.Window(runs), FinalReturn.Window(runs); mean != c.mean || final != c.final {
			t.Errorf("windows %q and %q, want %q and %q", mean, final, c.mean, c.final)
		}
	}
}

func scored() record.Series {
	run := func(hold int, moving float64, evaluations int) record.Run {
		r := learns(hold/200, 125)
		r.Trials = []record.Trial{
			{Amplitude: 1, Period: 500, Hold: 10, RMSError: 9, StillError: 1}, {Amplitude: 1, Period: 500, Hold: 500, RMSError: 9, StillError: 1},
			{Amplitude: 1, Period: 1000, Hold: hold, RMSError: moving, StillError: 2},
			{Amplitude: 1, Period: 2000, Hold: 1500, StillError: 2},
		}
		for i := range evaluations {
			r.Evaluations = append(r.Evaluations, record.Evaluation{After: 10 * (i + 1), Episodes: record.Episodes{{Return: float64(30 * (i + 1))}}})
		}
		return r
	}
	s := series(run(3000, 0.4, 2), run(5000, 0.6, 3), as(record.Failed, learns(0, 0)))
	s.Transfer = &record.Transfer{After: 125, Amplitudes: []float64{1}, Periods: []float64{500, 1000, 2000}, Steps: 5000}
	return s
}

func TestTransferAndEvaluation(t *testing.T) {
	s := sumUp(0, scored()).Series[0]
	if got := s.Trials.Cells[0].Hold.Value; got != 170 { // 255, 255 and the failed run's 0
		t.Errorf("hold = %v", got)
	}
	if tr := s.Trials; math.Abs(tr.Tracking.Value-0.5) > 1e-9 || tr.Tracked != 1 || tr.Slow != 2 || tr.Hold.N != 3 || math.Abs(tr.Hold.Value-11510.0/9) > 1e-9 {
		t.Errorf("transfer: %+v", tr)
	}
	if s.Evaluation.Value != 40 || s.EvaluatedAfter != 20 {
		t.Errorf("evaluation after %d: %+v", s.EvaluatedAfter, s.Evaluation)
	}
}

func TestAnUntrainedArmIsNotShownAsNeverSucceeding(t *testing.T) {
	loaded := scored()
	loaded.Transfer.After = 0
	if tables := sumUp(0, loaded).Tables(); len(tables) != 1 || tables[0].Name != "transfer" {
		t.Errorf("got %v", tables)
	}
}

func TestTablesFitATerminal(t *testing.T) {
	many := series()
	for i := range 245 {
		many.Runs = append(many.Runs, learns(10+i/2, 300))
	}
	var out strings.Builder
	if err := table.Write(&out, table.Plain, sumUp(125, many, scored(), series(learns(3, 20))).Tables()...); err != nil {
		t.Fatal(err)
	}
	t.Log("\n" + out.String())
	for line := range strings.Lines(out.String()) {
		if len(line) > 121 || strings.Contains(line, "NaN") || strings.Contains(line, "Inf") {
			t.Errorf("bad line: %s", line)
		}
	}
	for _, want := range []string{"no interval with one seed", "not measured", "1 of 2"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the tables lack %q", want)
		}
	}
}
