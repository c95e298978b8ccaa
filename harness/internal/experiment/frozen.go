package experiment

import (
	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

// AgentStream is the random stream of a run's agent. The training task has the run's seed itself, as in Gymnasium.
// An experiment numbers the further streams that it needs from 2 up, and can never renumber them.
const AgentStream = 1

// Seed returns the seed of one of the run's random streams.
func (s *Session) Seed(path ...uint64) uint64 { return derive(s.Run.Seed, path...) }

// derive returns a seed that fits 32 bits, which is all that NumPy's and PyTorch's global seeding take.
func derive(seed uint64, path ...uint64) uint64 { return uint64(uint32(exact.Derive(seed, path...))) }

// ScoringTask returns a second instance of the task, so that scoring never disturbs training. The first call fixes its step limit.
func (s *Session) ScoringTask(limit int) (_ gym.Env, err error) {
	if s.scoringTask == nil {
		s.scoringTask, err = s.newTask(limit)
	}
	return s.scoringTask, err
}

// WithFrozen lends out an agent's frozen policy and the scoring task, both freshly seeded.
func (s *Session) WithFrozen(agent agents.Agent, limit int, seed uint64, use func(gym.Env, agents.Agent) error) error {
	env, err := s.ScoringTask(limit)
	if err != nil {
		return err
	}
	env.Seed(seed)
	return WithPolicy(agent, derive(seed, AgentStream), func(policy agents.Agent) error {
		if err := s.lendDynamics(policy, env, limit); err != nil {
			return err
		}
		return use(env, policy)
	})
}

// WithPolicy lends out an agent's frozen policy. The error is errors.ErrUnsupported if it has none.
func WithPolicy(agent agents.Agent, seed uint64, use func(agents.Agent) error) (err error) {
	if freezer, is := agent.(agents.Freezer); is {
		var policy agents.Agent
		if policy, err = freezer.Freeze(seed); err == nil {
			defer release(policy)
			return use(policy)
		}
	}
	return Lacks(err, "there is no frozen policy to score (it is not an agents.Freezer)")
}
