// Package suite is the experiment that ranks agents across several tasks, by how soon they first succeed and by their
// return after a fixed number of steps. A run stops as soon as both are known.
package suite

import (
	"cmp"
	"errors"
	"math"

	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/record"
)

func init() {
	experiment.Register(experiment.Definition{
		Name: "suite", Episodic: true, Refusable: true,
		NewProtocol: func() experiment.Protocol { return &protocol{} },
		Start:       func(s *experiment.Session) (experiment.Player, error) { return player{s}, nil },
		Metrics:     []*metric.Metric{firstSuccess, stepsToFirstSuccess, returnAfter},
		Report:      present.Report{Tables: tables, Findings: findings, Figures: figures},
	})
}

// The defaults of a study, in steps.
const (
	defaultBudget      = 100_000
	defaultReturnAfter = 10_000
)

// protocol is the table [suite].
type protocol struct {
	// ReturnAfter is the step at which the return is taken.
	ReturnAfter int `toml:"return_after" json:"return_after"`
}

func (p *protocol) Complete() error {
	p.ReturnAfter = cmp.Or(p.ReturnAfter, defaultReturnAfter)
	return experiment.Within("suite.return_after", p.ReturnAfter, 1, math.MaxInt32)
}

func (p *protocol) Budget(asked experiment.Asked) (record.Budget, error) {
	if asked.Episodes != nil || asked.StopAt != "" && asked.StopAt != record.FirstSuccess {
		return record.Budget{}, errors.New("a suite's runs stop once they have a success and a return, so it takes steps and no episodes, and its only stop-at is first-success")
	}
	budget, err := experiment.Asked{Steps: cmp.Or(asked.Steps, new(defaultBudget)), StopAt: record.FirstSuccess}.EpisodeBudget(1)
	if asked.StopAt == "" { // otherwise a costly agent does without the return
		budget.MinSteps = min(p.ReturnAfter, budget.Steps)
	}
	return budget, err
}

func (*protocol) Configure(*experiment.Setup, *experiment.Planning) error { return nil }

// player only trains, so that any agent can take part, with or without a frozen policy.
type player struct{ *experiment.Session }

func (player) Check() error { return nil }

func (player) Scoring() func() error { return nil }
