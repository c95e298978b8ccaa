// Package learning is the experiment in which an agent learns from a task's ordinary episodes. It counts the
// episodes and steps to the first success and to solving the task, and may score the frozen policy on the way.
package learning

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/internal/csvrows"
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/record"
)

func init() {
	experiment.Register(experiment.Definition{
		Name: experiment.Default, Section: "evaluate", Episodic: true,
		NewProtocol: func() experiment.Protocol { return &protocol{} },
		Start:       func(s *experiment.Session) (experiment.Player, error) { return &player{Session: s}, nil },
		Tables:      []experiment.Table{evaluationsFile},
		Metrics:     metrics,
		Report:      present.Report{Lead: lead, Tables: tables, Findings: findings, Figures: figures, Horizon: taskHorizon, Measures: measures},
	})
}

// protocol is the schedule of evaluations, which is zero if there are none.
type protocol record.Evaluate

func (p *protocol) Complete() error {
	const defaultEpisodes = 10
	switch {
	case *p == protocol{}:
		return nil
	case p.Every != 0 && p.EverySteps != 0:
		return errors.New("evaluations come every so many episodes or every so many steps, not both")
	}
	err := experiment.Within("evaluate.every", p.Every, 1, record.MaxEpisodes)
	if p.EverySteps != 0 {
		err = experiment.Within("evaluate.every_steps", p.EverySteps, 1, math.MaxInt32)
	}
	p.Episodes = cmp.Or(p.Episodes, defaultEpisodes)
	return errors.Join(err, experiment.Within("evaluate.episodes", p.Episodes, 1, experiment.MaxTrials))
}

func (p *protocol) Budget(asked experiment.Asked) (record.Budget, error) {
	return asked.EpisodeBudget(1)
}

func (p *protocol) Configure(s *experiment.Setup, _ *experiment.Planning) error {
	if *p != (protocol{}) {
		s.Evaluate = new(record.Evaluate(*p))
	}
	return nil
}

const evaluationStream = 2

// player trains as the session does, and evaluates between episodes.
type player struct {
	*experiment.Session
	// steps are those of the first counted episodes.
	steps, counted int
}

func (s *player) Check() error {
	if s.Evaluate == nil {
		return nil
	}
	return experiment.WithPolicy(s.Agent, 0, func(agents.Agent) error { return nil })
}

func (s *player) Scoring() func() error {
	if s.Evaluate == nil {
		return nil
	}
	s.steps, s.counted = s.steps+s.Run.Episodes[s.counted:].Steps(), len(s.Run.Episodes)
	if len(s.Run.Evaluations) < evaluationsDue(s.Evaluate, s.counted, s.steps) {
		return s.evaluate
	}
	return nil
}

func evaluationsDue(schedule *record.Evaluate, episodes, steps int) int {
	if schedule.EverySteps > 0 {
		return steps / schedule.EverySteps
	}
	return episodes / max(schedule.Every, 1)
}

// evaluate scores the frozen policy. Its task and random streams are its own, so training never notices.
func (s *player) evaluate() error {
	evaluation := record.Evaluation{After: len(s.Run.Episodes)}
	// One long episode can pass several points of a schedule in steps, and the policy is the same at each.
	if n := len(s.Run.Evaluations); n > 0 && s.Run.Evaluations[n-1].After == evaluation.After {
		evaluation = s.Run.Evaluations[n-1]
	}
	for i := len(evaluation.Episodes); i < s.Evaluate.Episodes; i++ {
		err := s.WithFrozen(s.Agent, s.Spec.StepLimit, s.Seed(evaluationStream, uint64(evaluation.After), uint64(i)), func(env gym.Env, policy agents.Agent) error {
			episode, err := s.Play(env, policy, s.Spec.StepLimit, nil)
			evaluation.Episodes = append(evaluation.Episodes, episode)
			return err
		})
		if err != nil {
			return fmt.Errorf("evaluation after episode %d: %w", evaluation.After, err)
		}
	}
	s.Run.Evaluations = append(s.Run.Evaluations, evaluation)
	return nil
}

var evaluationsFile = experiment.Table{File: "evaluations.csv", Columns: "after_episode,trial,steps,return,end,after_steps",
	Applies: func(e *record.Entry) bool { return e.Evaluate != nil },
	Rows: func(w *csvrows.Writer, e *record.Entry, run *record.Run) {
		steps, counted := 0, 0
		for n, evaluation := range run.Evaluations {
			if e.Evaluate.EverySteps > 0 {
				steps = (n + 1) * e.Evaluate.EverySteps
			} else if after := min(evaluation.After, len(run.Episodes)); after > counted {
				steps, counted = steps+run.Episodes[counted:after].Steps(), after
			}
			for i, episode := range evaluation.Episodes {
				w.Start().Count(evaluation.After).Count(i + 1).Episode(episode).Count(steps).End()
			}
		}
	}}
