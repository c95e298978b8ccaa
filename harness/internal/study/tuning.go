package study

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/settings"
	"github.com/pelletier/go-toml/v2"
)

// Tune is the [tune] table of a study file, which only that command reads. The flags of the same names outrank it.
type Tune struct {
	Metric    string `toml:"metric" placeholder:"NAME" help:"What to tune for: one of ${metrics} (default: the study's first)."`
	Runs      *int   `toml:"runs" placeholder:"N" help:"Most runs in the search, for each arm and task (default: a fifth of those of all candidates on all seeds)."`
	TestSeeds *int   `toml:"test_seeds" placeholder:"N" help:"Fresh seeds on which the winner meets the defaults (default 20)."`
}

// Tuning is a resolved study, by its arms.
type Tuning struct {
	Study    record.Study
	Searches []*Search

	study *Study
	flags *Flags
}

// Search is an arm with the points of its sweep. One without a sweep has no candidates.
type Search struct {
	Label      string
	Seeds      record.Seeds
	Budget     record.Budget
	Candidates []*Candidate
	// Defaults is the arm without its sweep.
	Defaults *Candidate

	arm *Arm
	// set and envSet are the keys that the study or a flag assigns, other than the swept ones.
	set, envSet []string
}

// Candidate is one point of a sweep, with a job for each of its arm's tasks.
type Candidate struct {
	Label  string
	Values map[string]any
	Jobs   []*Job
}

// Settings returns the swept keys as the label has them, as in "batch=32 hidden=64".
func (c *Candidate) Settings() string { return strings.TrimSpace(point{values: c.Values}.label("")) }

// Tuning is Resolve for the tune command.
func (s *Study) Tuning(flags *Flags) (*Tuning, error) {
	t := &Tuning{study: s, flags: flags}
	plan, err := s.resolve(flags, t)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(t.Searches, func(s *Search) bool { return len(s.Candidates) > 0 }) {
		return nil, errors.New("there is nothing to search: give an [[arm]] a grid, a range, vary or toggle")
	}
	t.Study, t.Study.Search = plan.Study, true
	return t, nil
}

func (r *resolver) addSearch(arm *Arm, points []point, jobs map[string][]*Job, seeds record.Seeds, budget record.Budget) error {
	s := &Search{Label: arm.Label, Seeds: seeds, Budget: budget, arm: arm}
	seen := map[string]bool{}
	for _, p := range points {
		c := &Candidate{Label: p.label(arm.Label), Values: p.values}
		for key := range p.values {
			if strings.HasPrefix(key, envPrefix) {
				return fmt.Errorf("%s is the task's setting, and tuning it would only choose the easiest task: fix it with env_set", key)
			}
		}
		for _, job := range jobs[c.Label] {
			if !slices.Contains(c.Jobs, job) {
				c.Jobs = append(c.Jobs, job)
			}
		}
		if p.unchanged() {
			s.Defaults = c
		}
		// A varied value that repeats the defaults has no job.
		if !seen[c.Label] && len(c.Jobs) > 0 && (len(arm.Vary) > 0 || !p.unchanged()) {
			s.Candidates = append(s.Candidates, c)
		}
		seen[c.Label] = true
	}
	for _, other := range r.tuning.Searches {
		if len(s.Candidates)+len(other.Candidates) > 0 && slices.ContainsFunc(s.Defaults.Jobs, func(job *Job) bool { return slices.Contains(other.Defaults.Jobs, job) }) {
			return fmt.Errorf("two arms on one task are called %q: give one another label", arm.Label)
		}
	}
	set, envSet := r.changesAt(arm, point{})
	s.set, s.envSet = keysFor(arm.Label, r.studySet, set, r.flagSet), keysFor(arm.Label, r.studyEnvSet, envSet, r.flagEnvSet)
	r.tuning.Searches = append(r.tuning.Searches, s)
	return nil
}

func keysFor(label string, changes ...[]*change) (keys []string) {
	for _, c := range slices.Concat(changes...) {
		if c.arm == "" || c.arm == label {
			keys = append(keys, c.key)
		}
	}
	return keys
}

// File returns the study with each search's arm at one candidate, and on the given seeds. The flags are written into it.
func (t *Tuning) File(chosen func(*Search) (*Candidate, record.Seeds)) ([]byte, error) {
	var file map[string]any
	if err := toml.Unmarshal(t.study.text, &file); err != nil {
		return nil, err
	}
	// Keys are read whatever their case.
	top := map[string]any{}
	for key, value := range file {
		top[strings.ToLower(key)] = value
	}
	for _, key := range []string{"tune", "envs", "seeds", "episodes", "steps", "stop_at", "set", "env_set"} {
		delete(top, key)
	}
	if top["name"] = t.study.Name; t.flags.Success != "" {
		top["success"] = t.flags.Success
	}
	tables, err := t.flags.tables()
	if err != nil {
		return nil, err
	}
	for name, text := range tables {
		table, _ := top[name].(map[string]any)
		if err := toml.Unmarshal([]byte(text), &table); err != nil {
			return nil, err
		}
		top[name] = table
	}
	var arms []writtenArm
	for _, s := range t.Searches {
		arm, err := s.written(chosen(s))
		if err != nil {
			return nil, err
		}
		arms = append(arms, arm)
	}
	top["arm"] = arms
	return toml.Marshal(top)
}

// writtenArm is an Arm that inherits nothing.
type writtenArm struct {
	Agent     string         `toml:"agent"`
	Label     string         `toml:"label,omitempty"`
	Weights   string         `toml:"weights,omitempty"`
	Teraflops float64        `toml:"teraflops,omitempty"`
	Envs      []string       `toml:"envs"`
	Seeds     string         `toml:"seeds"`
	Episodes  *int           `toml:"episodes,omitempty"`
	Steps     *int           `toml:"steps,omitempty"`
	StopAt    string         `toml:"stop_at,omitempty"`
	Set       map[string]any `toml:"set,omitempty"`
	EnvSet    map[string]any `toml:"env_set,omitempty"`
}

func (s *Search) written(c *Candidate, seeds record.Seeds) (w writtenArm, err error) {
	a := s.arm
	w = writtenArm{Agent: a.Agent, Teraflops: a.Teraflops, Envs: a.envs(), Seeds: seeds.String(), Episodes: a.Episodes, Steps: a.Steps, StopAt: a.StopAt,
		Set: map[string]any{}, EnvSet: map[string]any{}}
	if a.Label != a.Agent {
		w.Label = a.Label
	}
	for _, job := range c.Jobs {
		copyValues(w.Set, job.AgentSettings, slices.Concat(s.set, slices.Collect(maps.Keys(c.Values))))
		copyValues(w.EnvSet, job.TaskSettings, s.envSet)
	}
	if a.Weights != "" {
		w.Weights, err = filepath.Abs(a.Weights)
	}
	return w, err
}

// copyValues copies those of the keys that the list has.
func copyValues(to map[string]any, list settings.List, keys []string) {
	values := list.Values()
	for _, key := range keys {
		if value, has := values[spelling(key, list)]; has {
			to[spelling(key, list)] = value
		}
	}
}
