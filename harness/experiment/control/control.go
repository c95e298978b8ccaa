// Package control is the experiment of Embed to Control: the agent fits a dataset of random transitions,
// and then its frozen policy steers toward goals that it is shown as observations.
package control

import (
	"cmp"
	"errors"

	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/scoring"
	"github.com/ctlbench/ctlbench/harness/record"
)

func init() {
	experiment.Register(experiment.Definition{
		Name: "control", Final: true,
		NewProtocol: func() experiment.Protocol { return &protocol{} },
		Start:       start,
		Tables:      scoring.Files,
		Metrics:     scoring.Metrics,
		Report:      present.Report{Tables: tables, Findings: findings, Figures: figures, Measures: measures},
	})
}

// publishedTransitions returns the size of a task's dataset in the published protocol, which is the default.
func publishedTransitions(env string) int {
	if env == "PixelCartPole-v0" || env == "ThreeLink-v0" {
		return 15000
	}
	return 5000
}

type protocol record.Control

func (p *protocol) Complete() error {
	p.Trajectory, p.Trials = cmp.Or(p.Trajectory, 1), cmp.Or(p.Trials, scoring.DefaultTrials)
	transitions := cmp.Or(p.Transitions, publishedTransitions(""))
	return errors.Join(experiment.Within("control.transitions", transitions, 1, record.MaxEpisodes),
		experiment.Within("control.trajectory", p.Trajectory, 1, max(transitions, 1)), experiment.Within("control.trials", p.Trials, 1, experiment.MaxTrials))
}

func (p *protocol) Budget(asked experiment.Asked) (record.Budget, error) {
	if asked != (experiment.Asked{}) {
		return record.Budget{}, errors.New("a control study fits a dataset, so it takes no episodes, steps or stop-at: see control.transitions, and the agent's settings")
	}
	return record.Budget{}, nil
}

func (p *protocol) Configure(s *experiment.Setup, plan *experiment.Planning) error {
	s.Control, s.State = new(record.Control(*p)), plan.Task.State
	s.Control.Tasks, s.Control.Transitions = plan.Task.Challenges, cmp.Or(p.Transitions, publishedTransitions(s.Env))
	return nil
}
