// Package synthetic makes up records with known properties, for the tests of figures, claims and reports.
package synthetic

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/record"
)

// Task is the task of every series.
const Task = "CartPole-v1"

// Run returns a run whose returns rise until the episode first, and are 500 from there on.
func Run(seed, first, budget int) record.Run {
	run := record.Run{Seed: uint64(seed), Status: record.Complete, Budget: budget, Episodes: make(record.Episodes, budget)}
	for i := range run.Episodes {
		run.Episodes[i] = record.Episode{Return: 500, Steps: 500, End: gym.Truncated}
		if steps := 10 + 100*i/first; i+1 < first {
			run.Episodes[i] = record.Episode{Return: float64(steps), Steps: int32(steps), End: gym.Terminated}
		}
	}
	return run
}

// Series returns an unaltered agent, whose seeds first succeed 2 episodes before first, then 1, and so on to 2 after it, in turn.
func Series(agent string, seeds, first, budget int) record.Series {
	s := record.Series{Arm: agent, Env: Task, Agent: record.Component{Name: agent}, Task: record.Component{Name: Task},
		Spec: gym.Spec{ID: Task, StepLimit: 500, Success: gym.Survive(), SolveReturn: new(475.0)}}
	for seed := range seeds {
		s.Runs = append(s.Runs, Run(seed, max(first+seed%5-2, 1), budget))
	}
	return s
}

// Varied returns the series as an arm of a sweep of one factor at a time. An empty key gives the unchanged arm.
func Varied(s record.Series, values map[string]string, key, value string) record.Series {
	s.Sweep = &record.Sweep{Base: s.Arm, Values: maps.Clone(values), Varied: key}
	if key != "" {
		s.Arm, s.Sweep.Values[key] = s.Arm+" "+key+"="+value, value
		s.Agent.Changed, s.Agent.Settings = []string{key}, map[string]any{key: value}
	}
	return s
}

// WithTransfer adds the paper's grid of trials, with tracks. The outcome gives each period's hold and tracking error.
func WithTransfer(s record.Series, outcome func(period float64) (hold int, tracking float64)) record.Series {
	s.Transfer = &record.Transfer{After: 125, Amplitudes: []float64{0.25, 0.5, 1, 1.5, 2}, Periods: []float64{125, 250, 500, 1000, 2000}, Trials: 1, Steps: 5000}
	for i := range s.Runs {
		run := &s.Runs[i]
		run.Arrays = map[string]record.Array{}
		for _, amplitude := range s.Transfer.Amplitudes {
			for _, period := range s.Transfer.Periods {
				hold, tracking := outcome(period)
				run.Trials = append(run.Trials, record.Trial{Amplitude: amplitude, Period: period, Trial: 1, Hold: hold,
					RMSError: tracking * amplitude, StillError: amplitude, Unreachable: amplitude > period/250})
				var track record.Floats
				for step := 0; step <= hold; step += record.TrackStride {
					target := amplitude * math.Sin(2*math.Pi*float64(step)/period)
					track = append(track, float32(target), float32((1-tracking)*target))
				}
				run.Arrays[record.TrackArray(amplitude, period)] = record.Array{Shape: []int{len(track) / 2, 2}, Data: track}
			}
		}
	}
	return s
}

// Results returns a study of the series, with the paper's horizon.
func Results(series ...record.Series) *record.Results {
	slices.SortStableFunc(series, func(a, b record.Series) int { return cmp.Or(cmp.Compare(a.Arm, b.Arm), cmp.Compare(a.Env, b.Env)) })
	return &record.Results{Study: record.Study{Name: "made-up", Horizon: 125}, Series: series}
}
