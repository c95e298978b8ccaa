package experiment

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/record"
)

// Session is one run in progress. One goroutine drives it; Stalled, Episodes and Close are for any.
type Session struct {
	*Setup
	Run   record.Run
	Agent agents.Agent
	// Task is the one that the agent trains on.
	Task gym.Env

	player      Player
	cutoff      record.Cutoff
	spec        gym.Spec // as agents are told it
	scoringTask gym.Env
	buffers     buffers
	watch       func(Step) error
	pulse       atomic.Int32
	clock       func() float64
	lastReading float64

	mu     sync.Mutex // guards Run.Episodes and opened
	opened []io.Closer
}

// NewSession returns a run that is ready to Start. It must be closed.
func (s *Setup) NewSession(seed uint64, budget record.Budget) *Session {
	return &Session{Setup: s, Run: record.Run{Seed: seed}, cutoff: record.Cutoff{Budget: budget, Spec: &s.Spec},
		buffers: s.newBuffers(), clock: func() float64 { return 0 }}
}

// Refusal is the error of an agent that could not be made for a task.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// Start makes the task and the agent.
func (s *Session) Start() (err error) {
	limit := s.Spec.StepLimit
	if s.Definition.Unbroken {
		limit = MaxUnbrokenSteps
	}
	if s.Task, err = s.newTask(limit); err != nil {
		return err
	}
	s.Task.Seed(s.Run.Seed)
	// A study's success rule changes the scoring, not the run, unless the task has none of its own.
	s.spec = s.Task.Spec()
	s.spec.Success = cmp.Or(s.spec.Success, s.Spec.Success)
	if s.Agent, err = s.AgentFactory.New(s.spec, s.AgentSettings, s.Seed(AgentStream)); err != nil {
		return Refusal{err}
	}
	s.closeLater(s.Agent)
	if err := s.lendDynamics(s.Agent, s.Task, limit); err != nil {
		return Refusal{err}
	}
	if s.player, err = s.Definition.Start(s); err != nil {
		return err
	}
	return s.loadWeights()
}

// NewHelper makes a further agent of the run, as Planning.Helper described it.
func (s *Session) NewHelper(c record.Component, seed uint64) (agents.Agent, error) {
	factory, err := agents.Registered(c.Name)
	if err != nil {
		return nil, err
	}
	list, err := recordedSettings(c, factory.Version, factory.Defaults(s.Spec))
	if err != nil {
		return nil, err
	}
	helper, err := factory.New(s.spec, list, seed)
	if err == nil {
		s.closeLater(helper)
	}
	return helper, err
}

// newTask returns an instance of the task whose episodes last at most limit steps.
func (s *Session) newTask(limit int) (_ gym.Env, err error) {
	list := s.TaskSettings
	if limit != s.Spec.StepLimit {
		if list, err = list.With(gym.StepLimitKey, limit); err != nil {
			return nil, fmt.Errorf("%s cannot play episodes of %d steps: %w", s.Env, limit, err)
		}
	}
	env, err := s.TaskFactory.New(list)
	if err != nil {
		return nil, err
	}
	closer, _ := gym.As[io.Closer](env)
	s.closeLater(closer)
	return env, nil
}

// Advance does the scoring that is due, or else a piece of training. Once neither is left, it labels the run and is done.
func (s *Session) Advance() (done bool, err error) {
	if score := s.player.Scoring(); score != nil {
		s.Charge(&s.Run.Timing.Training)
		defer s.Charge(&s.Run.Timing.Scoring)
		return false, score()
	}
	if !s.player.Trained() {
		return false, s.player.Train()
	}
	s.Charge(&s.Run.Timing.Training)
	s.cutoff.Label(&s.Run)
	return true, nil
}

// Finish starts the run and plays it to its budget, with none of the runner's checkpoints and safeguards.
func (s *Session) Finish() error {
	err := s.Start()
	for done := false; err == nil && !done; {
		done, err = s.Advance()
	}
	return err
}

// Trained reports whether the episodes so far use up the budget. With Train, it serves a Player that embeds the session.
func (s *Session) Trained() bool { return s.cutoff.Reached(s.Run.Episodes) }

// Train plays one training episode.
func (s *Session) Train() error {
	episode, err := s.Play(s.Task, s.Agent, s.Spec.StepLimit, nil)
	if err == nil && s.Spec.Success == gym.Survive() && episode.End == gym.Truncated && int(episode.Steps) < s.Spec.StepLimit {
		err = fmt.Errorf("the task cut the episode short after %d steps, but to survive is to last %d: make the two limits agree, or name another --success", episode.Steps, s.Spec.StepLimit)
	}
	if err != nil {
		return fmt.Errorf("episode %d: %w", len(s.Run.Episodes)+1, err)
	}
	if timing := &s.Run.Timing; timing.ToFirstSuccess == 0 && episode.Meets(s.Spec.Success) {
		s.Charge(&timing.Training)
		timing.ToFirstSuccess = timing.Training
	}
	s.AddEpisode(episode)
	return nil
}

// AddEpisode records a piece of training, which counts toward the budget.
func (s *Session) AddEpisode(episode record.Episode) {
	s.mu.Lock()
	s.Run.Episodes = append(s.Run.Episodes, episode)
	s.mu.Unlock()
}

// Record adds a row of finite numbers to one of the run's own tables; see RowsTable.
func (s *Session) Record(table string, row ...float64) error {
	for _, value := range row {
		if value-value != 0 {
			return fmt.Errorf("the row %v of %s is not finite", row, table)
		}
	}
	if s.Run.Rows == nil {
		s.Run.Rows = map[string][][]float64{}
	}
	s.Run.Rows[table] = append(s.Run.Rows[table], row)
	return nil
}

// IsPictured reports whether this is the run of its arm that keeps arrays for figures.
func (s *Session) IsPictured() bool { return s.Pictured != nil && *s.Pictured == s.Run.Seed }

// Keep records an array for a figure. It is outside the run's hash.
func (s *Session) Keep(name string, data []float32, shape ...int) {
	if s.Run.Arrays == nil {
		s.Run.Arrays = map[string]record.Array{}
	}
	s.Run.Arrays[name] = record.Array{Shape: shape, Data: data}
}

// UseClock starts to time the run, in seconds.
func (s *Session) UseClock(clock func() float64) { s.clock, s.lastReading = clock, clock() }

// Charge adds the time since the last charge to an account.
func (s *Session) Charge(account *float64) {
	now := s.clock()
	*account += now - s.lastReading
	s.lastReading = now
}

// ReadProtocol fills in an experiment's Protocol as the study gave it. The entry holds it unless Configure has put it in a field of the entry's own.
func (s *Session) ReadProtocol(protocol any) error { return json.Unmarshal(s.Protocol, protocol) }
