package experiment

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/internal/weights"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/settings"
)

// Setup is an entry with the code that runs it.
type Setup struct {
	record.Entry
	Definition                  *Definition
	AgentFactory                agents.Factory
	TaskFactory                 gym.Factory
	AgentSettings, TaskSettings settings.List
	// Pictured, if not nil, is the seed that keeps arrays for figures, and Detailed adds the costly ones. Neither changes a score.
	Pictured *uint64
	Detailed bool
	// HasModel says whether the agent has weights to save. Try finds out.
	HasModel bool
	// DatasetBytes is the size of the data that the harness holds for a run, where that is large. A Player's Check sets it.
	DatasetBytes float64
}

// Recorded returns the setup that made an entry. Code outside the binary is started only
// if the caller supplies its command, as agent or task; the entry's own is never used.
func Recorded(entry *record.Entry, agent, task string) (s *Setup, err error) {
	if entry.Agent.Name == "" {
		return nil, fmt.Errorf("%s was imported, so there is nothing to run again", entry.Name())
	}
	s = &Setup{Entry: *entry}
	if s.Definition, err = Named(entry.Kind()); err != nil {
		return nil, err
	}
	if s.AgentFactory, err = reopen(entry.Agent, agent, "--agent", agents.Registered, agents.Open); err != nil {
		return nil, err
	}
	if s.TaskFactory, err = reopen(entry.Task, task, "--env", gym.Registered, gym.Open); err != nil {
		return nil, err
	}
	if s.AgentSettings, err = recordedSettings(entry.Agent, s.AgentFactory.Version, s.AgentFactory.Defaults(entry.Spec)); err != nil {
		return nil, err
	}
	s.TaskSettings, err = recordedSettings(entry.Task, s.TaskFactory.Version, s.TaskFactory.Defaults)
	return s, err
}

func reopen[F any](c record.Component, typed, flag string, registered, open func(string) (F, error)) (factory F, err error) {
	switch {
	case !c.External:
		return registered(c.Name)
	case typed == "":
		return factory, fmt.Errorf("the run used the command %q, and a folder's commands are never started: give it again with %s", c.Name, flag)
	}
	return open(typed)
}

func recordedSettings(c record.Component, version int, list settings.List) (_ settings.List, err error) {
	if version != c.Version {
		return nil, fmt.Errorf("the run used version %d of %s, and this binary has version %d", c.Version, c.Name, version)
	}
	keys := list.Keys()
	for _, key := range slices.Sorted(maps.Keys(c.Settings)) {
		// A key that a release drops without raising the version had no effect.
		if !slices.Contains(keys, key) {
			continue
		}
		if list, err = list.With(key, c.Settings[key]); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// WeightsPath returns the file that a seed's weights are loaded from: the entry's
// Weights, or the model of the same arm, task and seed if that is a result folder.
func (s *Setup) WeightsPath(seed uint64) string {
	if info, err := os.Stat(s.Weights); err == nil && info.IsDir() {
		return weights.Path(s.Weights, &s.Entry, seed)
	}
	return s.Weights
}

// Try reports why the agent cannot take part in the entry's runs, before any starts.
func (s *Setup) Try(seed uint64) (err error) {
	session := s.NewSession(seed, record.Budget{})
	defer func() {
		// A panic is a fault, not a refusal: the runs will meet it too, and record it.
		if recover() != nil {
			err = nil
		}
		session.Close()
	}()
	if err := session.Start(); err != nil {
		return err
	}
	if _, judges := gym.As[gym.Judge](session.Task); s.Spec.Success == gym.ByTask() && !judges {
		return Lacks(nil, "%s does not judge its own episodes (it is not a gym.Judge): name another --success", s.Env)
	}
	_, err = session.Model()
	s.HasModel = !errors.Is(err, errors.ErrUnsupported)
	return session.player.Check()
}

// Lacks words the error for an optional interface that is missing, or whose err says that it is unsupported. It leaves any other err as it is.
func Lacks(err error, format string, args ...any) error {
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return unsupported(fmt.Sprintf(format, args...))
}

type unsupported string

func (u unsupported) Error() string { return string(u) }

func (unsupported) Is(target error) bool { return target == errors.ErrUnsupported }

// Description is what can be known of a task before it is played.
type Description struct {
	Spec gym.Spec
	// State is nil unless the task is a gym.Stateful.
	State      *gym.Space
	Challenges []string
	Passage    bool
	// Dynamics says that the task is a gym.Dynamics.
	Dynamics bool
}

// Describe returns what a task is like with some settings.
func Describe(task gym.Factory, list settings.List) (d Description, err error) {
	env, err := task.New(list)
	if err != nil {
		return d, err
	}
	defer release(env)
	if d.Spec = env.Spec(); strings.TrimSpace(d.Spec.ID) == "" {
		d.Spec.ID = task.Name
	}
	if stateful, is := gym.As[gym.Stateful](env); is {
		d.State = new(stateful.StateSpace())
	}
	if challenger, is := gym.As[gym.Challenger](env); is {
		d.Challenges = append(d.Challenges, challenger.Challenges()...)
	}
	if crosser, is := gym.As[gym.Crosser](env); is {
		_, d.Passage = crosser.Crossed()
	}
	_, d.Dynamics = gym.As[gym.Dynamics](env)
	return d, d.Spec.Validate()
}
