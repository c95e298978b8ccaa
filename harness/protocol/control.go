package protocol

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// MaxDatasetValues is the most numbers that the observations of a control study's dataset may hold: 4 GB.
const MaxDatasetValues = 1 << 30

// Fitting reports whether the agent has yet to finish with a control study's dataset.
func (s *Session) Fitting() bool { return s.Control != nil && !s.Run.Fitted }

// fit gives the agent one turn with the dataset.
func (s *Session) fit() (err error) {
	if s.dataset == nil {
		if s.dataset, err = s.sampleDataset(); err != nil {
			return fmt.Errorf("sampling the dataset: %w", err)
		}
	}
	if fitter, is := s.Agent.(agents.Fitter); is {
		s.Run.Fitted, err = fitter.Fit(s.dataset)
	} else {
		err = errors.ErrUnsupported
	}
	if errors.Is(err, errors.ErrUnsupported) {
		s.Run.Fitted, err = true, s.showDataset()
	}
	if err != nil {
		return fmt.Errorf("fitting the dataset: %w", err)
	}
	if s.Run.Fitted {
		s.dataset = nil
	} else if s.Run.FitTrace == 0 {
		s.Run.FitTrace = s.fitTrace() | 1
	}
	return s.beat()
}

func (s *Session) sampleDataset() ([]agents.Trajectory, error) {
	length := s.Control.Trajectory
	if fitter, is := s.Agent.(agents.TrajectoryFitter); is {
		length = max(length, fitter.TrajectoryLength())
	}
	sampler, err := s.sampler(datasetStream)
	if err != nil {
		return nil, err
	}
	var data []agents.Trajectory
	for left := s.Control.Transitions; left > 0; left -= length {
		trajectory := s.newTrajectory(min(length, left))
		if err := s.sample(sampler, trajectory); err != nil {
			return nil, err
		}
		data = append(data, trajectory)
	}
	return data, nil
}

// sampler returns the scoring task, seeded for one of the run's streams.
func (s *Session) sampler(purpose uint64) (gym.Sampler, error) {
	env, err := s.scoringTask()
	if err != nil {
		return nil, err
	}
	sampler, is := env.(gym.Sampler)
	if !is {
		return nil, lacks(nil, "%s has no transitions to sample (it is not a gym.Sampler)", s.Env)
	}
	env.Seed(stream(s.Run.Seed, purpose))
	return sampler, nil
}

func (s *Session) newTrajectory(steps int) agents.Trajectory {
	return agents.Trajectory{Obs: rowsOf(steps+1, s.Spec.Observation.Size()), Actions: rowsOf(steps, s.Spec.Action.Size())}
}

func rowsOf(count, size int) [][]float32 {
	return slices.Collect(slices.Chunk(make([]float32, count*size), size))
}

// sample fills a trajectory.
func (s *Session) sample(sampler gym.Sampler, t agents.Trajectory) error {
	err := sampler.SampleStart(t.Obs[0])
	for i := 0; err == nil && i < len(t.Actions); i++ {
		err = sampler.SampleStep(t.Obs[i+1], t.Actions[i])
	}
	if err == nil && (!allFinite(t.Obs) || !allFinite(t.Actions)) {
		err = errors.New("the task sampled a step that is not finite")
	}
	return errors.Join(err, s.beat())
}

func allFinite(rows [][]float32) bool {
	return !slices.ContainsFunc(rows, func(row []float32) bool { return !vector.Finite(row) })
}

// showDataset serves an agent that is no Fitter.
func (s *Session) showDataset() error {
	for _, t := range s.dataset {
		for i, action := range t.Actions {
			step := agents.Transition{Obs: t.Obs[i], Action: action, Next: t.Obs[i+1]}
			if i == len(t.Actions)-1 {
				step.End = gym.Truncated
			}
			if err := errors.Join(s.Agent.Observe(step), s.beat()); err != nil {
				return err
			}
		}
	}
	return nil
}

// fitTrace is a checksum of how a partly trained agent predicts and acts, so that a rebuilt binary
// can be checked without hours of training. An agent that can do neither yet is not at fault.
func (s *Session) fitTrace() uint32 {
	first, last := s.dataset[0], s.dataset[len(s.dataset)-1]
	trace, scratch := uint32(traceStart), s.newTrajectory(1)
	if model, is := s.Agent.(agents.Predictor); is && model.Predict(scratch.Obs, first.Obs[0], first.Actions[:1]) == nil {
		trace = fold(trace, scratch.Obs[1])
	}
	policy, err := s.freeze(0)
	if err != nil {
		return trace
	}
	defer release(policy)
	if showGoal(policy, last.Obs[1]) == nil && policy.Act(scratch.Actions[0], first.Obs[0]) == nil {
		trace = fold(trace, scratch.Actions[0])
	}
	return trace
}

// tryControl refuses an agent or a task that a control study could not score.
func (s *Session) tryControl() error {
	if _, err := s.sampler(datasetStream); err != nil {
		return err
	}
	if values := 2 * s.Control.Transitions * s.Spec.Observation.Size(); values > MaxDatasetValues {
		return fmt.Errorf("%d transitions hold %d numbers, and the limit is %d", s.Control.Transitions, values, MaxDatasetValues)
	}
	if len(s.Control.Tasks) == 0 {
		if _, is := s.Agent.(agents.Predictor); !is {
			return lacks(nil, "there is nothing to score: %s has no goals (it is not a gym.Challenger), and %s predicts nothing", s.Env, s.AgentFactory.Name)
		}
		return nil
	}
	// Other errors may only mean that the agent has seen no data yet.
	if err := s.withFrozen(0, s.lendTrueModel); errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
