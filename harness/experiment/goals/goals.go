// Package goals tests a change of goal on any task: the agent trains as usual, and then its frozen policy is given
// costs that it never trained on. Each is scored from random actions (0) to planning on the true model (1).
package goals

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/cost"
	"github.com/ctlbench/ctlbench/gym"
	_ "github.com/ctlbench/ctlbench/harness/experiment/learning" // which this one extends
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/choice"
)

func init() {
	experiment.Register(experiment.Definition{
		Name: "goals", Section: "goal", Extends: experiment.Default, Episodic: true, Final: true,
		NewProtocol: func() experiment.Protocol { return &protocol{} },
		Start:       newPlayer,
		Tables:      []experiment.Table{trialsFile},
		Metrics:     []*metric.Metric{goalCost, goalScore},
		Report:      present.Report{Tables: tables, Findings: findings, Figures: figures},
	})
}

const (
	defaultTrials = 5
	maxGoals      = 1000
	// maxValues bounds the numbers in one trial's steps, since a dozen trials are held at once.
	maxValues = 1 << 24
	// oracleName is both the agent that scores 1, and its role in --set ROLE.KEY=VALUE.
	oracleName = "oracle"
)

// goal is one [[goal]] of a study file.
type goal struct {
	Name string `toml:"name" json:"name"`
	Cost string `toml:"cost" json:"cost"`
	// Envs is a list of names or a single one. Without it the goal is for every task.
	Envs   any `toml:"envs" json:"-"`
	Trials int `toml:"trials" json:"trials"`
	// Steps is the length of a trial. It defaults to the task's step limit.
	Steps int `toml:"steps" json:"steps"`
}

func (g *goal) envs() (names []string) {
	list, isList := g.Envs.([]any)
	if !isList && g.Envs != nil {
		list = []any{g.Envs}
	}
	for _, name := range list {
		names = append(names, fmt.Sprint(name))
	}
	return names
}

type protocol []goal

func (p *protocol) Complete() error {
	if err := experiment.Within("the number of goals", len(*p), 1, maxGoals); err != nil {
		return err
	}
	for i := range *p {
		g := &(*p)[i]
		if g.Name == "" {
			return fmt.Errorf("goal %d needs a name", i+1)
		}
		g.Trials = cmp.Or(g.Trials, defaultTrials)
		if err := errors.Join(record.CheckLabel(g.Name), experiment.Within("trials", g.Trials, 1, experiment.MaxTrials/len(*p))); err != nil {
			return fmt.Errorf("goal %q: %w", g.Name, err)
		}
	}
	return nil
}

func (*protocol) Budget(asked experiment.Asked) (record.Budget, error) {
	if asked.Steps != nil || asked.StopAt != "" {
		return record.Budget{}, errors.New("a study with goals trains for a fixed number of episodes, so it takes neither steps nor stop-at")
	}
	return asked.EpisodeBudget(0) // an agent may come trained, or need no training
}

// CheckTasks refuses a goal for a task that the study lacks, which would otherwise be left out in silence.
func (p *protocol) CheckTasks(known []string) error {
	for _, g := range *p {
		for _, name := range g.envs() {
			if !slices.Contains(known, name) {
				return fmt.Errorf("goal %q: %w", g.Name, choice.Unknown("task", name, known))
			}
		}
	}
	return nil
}

// schedule is what an entry records of the protocol: the goals of its own task.
type schedule struct {
	// After is the number of training episodes.
	After int    `json:"after"`
	Goals []goal `json:"goals"`
	// Oracle is nil if the task has no true model.
	Oracle *record.Component `json:"oracle,omitempty"`
}

func (p *protocol) Configure(s *experiment.Setup, plan *experiment.Planning) (err error) {
	own := schedule{After: plan.Budget.Episodes}
	for _, g := range *p {
		if envs := g.envs(); envs != nil && !slices.Contains(envs, s.Env) && !slices.Contains(envs, s.Task.Name) {
			continue
		}
		if slices.ContainsFunc(own.Goals, func(other goal) bool { return other.Name == g.Name }) {
			return fmt.Errorf("%s has two goals named %q", s.Env, g.Name)
		}
		g.Steps = cmp.Or(g.Steps, s.Spec.StepLimit)
		_, err := cost.Parse(g.Cost, s.Spec)
		if err = errors.Join(err, experiment.Within("steps", g.Steps, 1, maxValues/(s.Spec.Observation.Size()+s.Spec.Action.Size()))); err != nil {
			return fmt.Errorf("goal %q on %s: %w", g.Name, s.Env, err)
		}
		own.Goals = append(own.Goals, g)
	}
	switch {
	case len(own.Goals) == 0:
		return fmt.Errorf("no goal is for %s: add it to a goal's envs", s.Env)
	case !s.Spec.Action.Bounded():
		return fmt.Errorf("goals are scored against random actions, and those of %s have no bounds", s.Env)
	}
	// A user's own binary need not have the oracle.
	if _, missing := agents.Registered(oracleName); missing == nil && plan.Task.Dynamics && s.Spec.Observation.Kind != gym.ImageKind {
		oracle, err := plan.Helper(oracleName, oracleName, nil)
		if err != nil {
			return err
		}
		// Only the changes are kept, so that a key that a release adds to the oracle parts no runs.
		for key := range oracle.Settings {
			if !slices.Contains(oracle.Changed, key) {
				delete(oracle.Settings, key)
			}
		}
		own.Oracle = &oracle
	}
	s.Protocol, err = json.Marshal(own)
	return err
}

// scheduleOf returns an entry's schedule, which has no goals if it cannot be read.
func scheduleOf(e *record.Entry) (s schedule) {
	if e == nil || json.Unmarshal(e.Protocol, &s) != nil {
		return schedule{}
	}
	return s
}
