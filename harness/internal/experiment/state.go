package experiment

import (
	"errors"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/internal/weights"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/trained"
)

func (s *Session) loadWeights() error {
	if s.Weights == "" {
		return nil
	}
	model, err := s.model()
	if err != nil {
		return err
	}
	path := s.WeightsPath(s.Run.Seed)
	arrays, sum, err := weights.Read(path)
	if err != nil {
		return err
	}
	s.Run.WeightsSum = sum
	if saved := weights.SavedBy(path); saved != nil {
		trained.Annotate(arrays, s.AgentSettings, saved.Agent.Settings)
	}
	return model.LoadWeights(arrays)
}

func (s *Session) model() (agents.Model, error) {
	if model, is := s.Agent.(agents.Model); is {
		return model, nil
	}
	return nil, Lacks(nil, "%s has no weights (it is not an agents.Model)", s.AgentFactory.Name)
}

// Model returns the agent's weights. The error is errors.ErrUnsupported if it has none.
func (s *Session) Model() (map[string]agents.Array, error) {
	model, err := s.model()
	if err != nil {
		return nil, err
	}
	return model.Weights()
}

// Snapshot returns the state of the agent and the task between two pieces of work.
// The error is errors.ErrUnsupported if either has no snapshots.
func (s *Session) Snapshot() (agent, task []byte, err error) {
	agentState, taskState, err := s.snapshotters()
	if err != nil {
		return nil, nil, err
	}
	if task, err = taskState.Snapshot(); err != nil {
		return nil, nil, err
	}
	agent, err = agentState.Snapshot()
	return agent, task, err
}

// Restore moves a started session to where a run was when its snapshots were taken.
func (s *Session) Restore(run *record.Run, agent, task []byte) error {
	agentState, taskState, err := s.snapshotters()
	if err == nil {
		err = errors.Join(agentState.Restore(agent), taskState.Restore(task))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.Run = *run
	}
	return err
}

func (s *Session) snapshotters() (agent, task gym.Snapshotter, err error) {
	agent, agentCan := s.Agent.(gym.Snapshotter)
	task, taskCan := gym.As[gym.Snapshotter](s.Task)
	if !agentCan || !taskCan || s.Definition.Unbroken {
		return nil, nil, errors.ErrUnsupported
	}
	return agent, task, nil
}
