package record

import "math"

// The windows of an Outcome's returns.
const (
	EarlyEpisodes = 125 // the paper's measure of sensitivity
	FinalEpisodes = 10
)

// Outcome is a run in brief: one row of runs.csv. Comparisons and the gate need nothing more.
type Outcome struct {
	Arm, Env string
	Seed     uint64
	Episodes int
	// FirstSuccess counts from 1; it is 0 if there was none, or the run failed.
	FirstSuccess int
	// Solved is the number of episodes before solve; it is -1 if there was none, or the run failed.
	Solved int
	Status Status
	Budget int
	SHA256 string
	// Steps counts all training steps, and StepsToFirstSuccess those up to the end of that episode (0 if none).
	Steps, StepsToFirstSuccess int
	// MeanReturn is over the first EarlyEpisodes and FinalReturn over the last FinalEpisodes, or
	// as many as there are. EvalReturn is the latest evaluation's mean. Each is NaN without episodes.
	MeanReturn, FinalReturn, EvalReturn float64
	// SolveReturn is the task's threshold, or NaN if it has none.
	SolveReturn float64
}

// Outcome returns a run of this entry in brief.
func (e *Entry) Outcome(run *Run) Outcome {
	episodes := run.Episodes
	o := Outcome{
		Arm: e.Arm, Env: e.Env, Seed: run.Seed, Episodes: len(episodes), Solved: -1,
		Status: run.Status, Budget: run.Budget, SHA256: run.Sum(), Steps: episodes.Steps(),
		MeanReturn:  episodes[:min(len(episodes), EarlyEpisodes)].MeanReturn(),
		FinalReturn: episodes[max(len(episodes)-FinalEpisodes, 0):].MeanReturn(),
		EvalReturn:  math.NaN(), SolveReturn: math.NaN(),
	}
	if run.Status != Failed {
		o.FirstSuccess, o.Solved = episodes.FirstSuccess(e.Spec.Success), episodes.Solved(e.Spec.SolveReturn)
		o.StepsToFirstSuccess = episodes[:o.FirstSuccess].Steps()
	}
	if n := len(run.Evaluations); n > 0 {
		o.EvalReturn = run.Evaluations[n-1].Episodes.MeanReturn()
	}
	if e.Spec.SolveReturn != nil {
		o.SolveReturn = *e.Spec.SolveReturn
	}
	return o
}

// Outcomes returns all runs in brief.
func (s *Series) Outcomes() []Outcome {
	outcomes := make([]Outcome, len(s.Runs))
	for i := range s.Runs {
		outcomes[i] = s.Outcome(&s.Runs[i])
	}
	return outcomes
}
