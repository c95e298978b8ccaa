// Package transfer is the paper's test of a change of goal: the agent trains with the target at rest,
// and then its frozen policy follows targets that move as sine waves.
package transfer

import (
	"cmp"
	"errors"
	"slices"

	_ "github.com/ctlbench/ctlbench/harness/experiment/learning" // which this one extends
	"github.com/ctlbench/ctlbench/harness/internal/csvrows"
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/record"
)

func init() {
	experiment.Register(experiment.Definition{
		Name: "transfer", Extends: experiment.Default, Episodic: true, Final: true,
		NewProtocol: func() experiment.Protocol { return &protocol{} },
		Start:       func(s *experiment.Session) (experiment.Player, error) { return &player{s}, nil },
		Tables:      []experiment.Table{trialsFile},
		Metrics:     []*metric.Metric{hold, trackingError},
		Report:      present.Report{Lead: lead, Tables: tables, Findings: findings, Figures: figures, Measures: measures},
	})
}

// paper is the paper's protocol, and the default.
var paper = record.Transfer{After: experiment.DefaultEpisodes, Amplitudes: []float64{0.25, 0.5, 1, 1.5, 2},
	Periods: []float64{125, 250, 500, 1000, 2000}, Trials: 20, Steps: 5000}

type protocol record.Transfer

func (p *protocol) Complete() error {
	axis := func(given, usual []float64) []float64 {
		if len(given) == 0 {
			return usual
		}
		return slices.Compact(slices.Sorted(slices.Values(given)))
	}
	p.Amplitudes, p.Periods = axis(p.Amplitudes, paper.Amplitudes), axis(p.Periods, paper.Periods)
	p.Trials, p.Steps = cmp.Or(p.Trials, paper.Trials), cmp.Or(p.Steps, paper.Steps)
	if slices.ContainsFunc(slices.Concat(p.Amplitudes, p.Periods), func(v float64) bool { return !(v >= 1e-6 && v <= 1e9) }) {
		return errors.New("transfer amplitudes and periods must be from 1e-6 to 1e9")
	}
	return errors.Join(experiment.Within("transfer.steps", p.Steps, 1, experiment.MaxUnbrokenSteps),
		experiment.Within("transfer.trials", p.Trials, 1, experiment.MaxTrials/(len(p.Amplitudes)*len(p.Periods))))
}

func (p *protocol) Budget(asked experiment.Asked) (record.Budget, error) {
	if asked.Steps != nil || asked.StopAt != "" {
		return record.Budget{}, errors.New("a transfer study trains for a fixed number of episodes, so it takes neither steps nor stop-at")
	}
	return asked.EpisodeBudget(0) // an agent may come trained, or need no training
}

func (p *protocol) Configure(s *experiment.Setup, plan *experiment.Planning) error {
	s.Transfer = new(record.Transfer(*p))
	s.Transfer.After = plan.Budget.Episodes
	return nil
}

var trialsFile = experiment.Table{File: "transfer.csv", Columns: "amplitude,period,trial,hold,rms_error,still_error",
	Rows: func(w *csvrows.Writer, _ *record.Entry, run *record.Run) {
		for _, t := range run.Trials {
			w.Start().Number(t.Amplitude).Number(t.Period).Count(t.Trial).Count(t.Hold).Number(t.RMSError).Number(t.StillError).End()
		}
	}}
