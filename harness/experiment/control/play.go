package control

import (
	"errors"
	"fmt"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/scoring"
)

// maxDatasetValues is the most numbers that the observations of a dataset may hold: 4 GB.
const maxDatasetValues = 1 << 30

type player struct {
	*scoring.Scorer
	dataset *dataset // while it is being fitted
}

// dataset keeps every trajectory, unless the agent has collected them.
type dataset struct {
	kept        []agents.Trajectory
	first, last agents.Trajectory
}

func start(s *experiment.Session) (experiment.Player, error) {
	p := &player{Scorer: &scoring.Scorer{Session: s, Model: s.Agent, Tasks: s.Control.Tasks, Trials: s.Control.Trials}}
	p.KeepGround()
	return p, nil
}

func (s *player) Check() error {
	values := 2 * s.Control.Transitions * s.Spec.Observation.Size()
	if values > maxDatasetValues {
		return fmt.Errorf("%d transitions hold %d numbers, and the limit is %d", s.Control.Transitions, values, maxDatasetValues)
	}
	_, fits := s.Agent.(agents.Fitter)
	if _, collects := s.Agent.(agents.Collector); fits && !collects {
		// A trajectory's inner observations are held once.
		s.DatasetBytes = 4 * float64(values) / 2 * (1 + 1/float64(s.trajectoryLength()))
	}
	if err := s.Scorer.Check(); err != nil {
		return err
	}
	if _, predicts := s.Agent.(agents.Predictor); !predicts && len(s.Tasks) == 0 {
		return experiment.Lacks(nil, "there is nothing to score: %s has no goals (it is not a gym.Challenger), and %s predicts nothing", s.Env, s.AgentFactory.Name)
	}
	return nil
}

func (s *player) Trained() bool { return s.Run.Fitted }

func (s *player) Scoring() func() error {
	if s.Run.Fitted && s.Run.Scorings == 0 {
		return s.Score
	}
	return nil
}

// Train gives the agent one turn with the dataset.
func (s *player) Train() (err error) {
	fitter, fits := s.Agent.(agents.Fitter)
	if fits && s.dataset == nil {
		if s.dataset, err = s.sampleDataset(); err != nil {
			return fmt.Errorf("sampling the dataset: %w", err)
		}
	}
	if fits {
		s.Run.Fitted, err = fitter.Fit(s.dataset.kept)
	}
	if !fits || errors.Is(err, errors.ErrUnsupported) {
		s.Run.Fitted, err = true, s.sample(s.show)
	}
	if err != nil {
		return fmt.Errorf("fitting the dataset: %w", err)
	}
	if s.Run.Fitted {
		s.dataset = nil
	} else if s.Run.FitTrace == 0 {
		s.Run.FitTrace = s.fitTrace() | 1
	}
	return s.Beat()
}

func (s *player) trajectoryLength() int {
	if fitter, is := s.Agent.(agents.TrajectoryFitter); is {
		return max(s.Control.Trajectory, fitter.TrajectoryLength())
	}
	return s.Control.Trajectory
}

// sample passes each trajectory of the seed's dataset to take.
func (s *player) sample(take func(agents.Trajectory) error) error {
	length := s.trajectoryLength()
	sampler, err := s.Sampler(scoring.DatasetStream)
	for left := s.Control.Transitions; left > 0 && err == nil; left -= length {
		trajectory := s.NewTrajectory(min(length, left))
		if err = s.Sample(sampler, trajectory); err == nil {
			err = take(trajectory)
		}
	}
	return err
}

func (s *player) sampleDataset() (*dataset, error) {
	d := &dataset{}
	collector, collects := s.Agent.(agents.Collector)
	return d, s.sample(func(t agents.Trajectory) error {
		isFirst := d.first.Obs == nil
		if d.last = t; isFirst {
			d.first = t
		}
		if collects {
			if err := collector.Collect(t); !isFirst || !errors.Is(err, errors.ErrUnsupported) {
				return err
			}
		}
		d.kept, collects = append(d.kept, t), false
		return nil
	})
}

// show serves an agent that is no Fitter.
func (s *player) show(t agents.Trajectory) error {
	for i, action := range t.Actions {
		step := agents.Transition{Obs: t.Obs[i], Action: action, Next: t.Obs[i+1]}
		if i == len(t.Actions)-1 {
			step.End = gym.Truncated
		}
		if err := errors.Join(s.Agent.Observe(step), s.Beat()); err != nil {
			return err
		}
	}
	return nil
}

// fitTrace is a checksum of how a partly trained agent predicts and acts, so that a rebuilt binary
// can be checked without hours of training. An agent that can do neither yet is not at fault.
func (s *player) fitTrace() uint32 {
	first, last, scratch := s.dataset.first, s.dataset.last, s.NewTrajectory(1)
	var seen []float32
	if model, is := s.Agent.(agents.Predictor); is && model.Predict(scratch.Obs, first.Obs[0], first.Actions[:1]) == nil {
		seen = append(seen, scratch.Obs[1]...)
	}
	act := func(policy agents.Agent) error {
		if err := scoring.ShowGoal(policy, last.Obs[1]); err != nil {
			return err
		}
		return policy.Act(scratch.Actions[0], first.Obs[0])
	}
	if experiment.WithPolicy(s.Agent, 0, act) == nil {
		seen = append(seen, scratch.Actions[0]...)
	}
	return experiment.Checksum(seen)
}
