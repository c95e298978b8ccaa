// Package study reads a study from TOML, applies the command line's changes, and
// resolves it into a plan of runs. Whatever is wrong is refused here, before anything runs.
package study

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"

	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/settings"
)

// Study is a study file. docs/studies.md describes each key.
type Study struct {
	Name        string `toml:"name"`
	Description string `toml:"description"`
	Horizon     int    `toml:"horizon"`
	// Teraflops is the arithmetic expected of a run, in studies so long that their cost is announced.
	Teraflops float64 `toml:"teraflops"`
	Shared
	Success string `toml:"success"`
	Tune    *Tune  `toml:"tune"`
	Arms    []Arm  `toml:"arm"`

	// protocols holds the experiments' tables that the file has, by their names in it.
	protocols map[string]experiment.Protocol
	profile   string
	source    source
	text      []byte
}

// Shared are the keys that an arm inherits from its study unless it has its own.
type Shared struct {
	// Envs is a list of names or a single one. Seeds is text like "0-99", or a list.
	Envs     any            `toml:"envs"`
	Seeds    any            `toml:"seeds"`
	Episodes *int           `toml:"episodes"`
	Steps    *int           `toml:"steps"`
	StopAt   string         `toml:"stop_at"`
	Set      map[string]any `toml:"set"`
	EnvSet   map[string]any `toml:"env_set"`
}

// Arm is an agent with its settings, or a sweep of them.
type Arm struct {
	Agent   string `toml:"agent"`
	Label   string `toml:"label"`
	Weights string `toml:"weights"`
	// Teraflops, if not zero, replaces the study's.
	Teraflops float64 `toml:"teraflops"`
	Shared
	Grid   map[string]any `toml:"grid"`
	Vary   map[string]any `toml:"vary"`
	Toggle []string       `toml:"toggle"`
	Range  map[string]any `toml:"range"`
	// Candidates, if not nil, is the number of points to draw from the ranges and the grid.
	Candidates *int `toml:"candidates"`

	number int // its place in the file, from 1; 0 if it came from a flag
}

// Flags are the command line's changes to a study. They outrank the study and its arms.
type Flags struct {
	Agents        []string `name:"agent" placeholder:"NAME[:PRESET]" sep:"none" help:"Agent to run; repeatable. Replaces the study's arms."`
	Only          []string `placeholder:"ARM" sep:"none" help:"Run only this arm of the study; repeatable."`
	Envs          []string `name:"env" placeholder:"ID" sep:"none" help:"Task to play; repeatable. Replaces the study's tasks."`
	Seeds         *string  `placeholder:"0-99" help:"Seeds and ranges, separated by commas (default 0-9)."`
	Episodes      *int     `placeholder:"N" help:"Episodes in a run (default 125)."`
	Steps         *int     `placeholder:"N" help:"End a run with the episode that reaches this many steps; the length of an exploration."`
	StopAt        string   `placeholder:"first-success|solved" help:"End a run at this event."`
	Success       string   `placeholder:"survive|return>=X" help:"What makes an episode a success (default: the task's rule)."`
	Set           []string `placeholder:"[ARM.]KEY=VALUE" sep:"none" help:"Change a setting of the arms that have it; repeatable."`
	EnvSet        []string `placeholder:"KEY=VALUE" sep:"none" help:"Change a setting of the tasks that have it; repeatable."`
	Label         string   `placeholder:"NAME" help:"Label of the only arm."`
	Evaluate      *int     `name:"evaluate-every" placeholder:"N" help:"Score the frozen policy every N episodes."`
	EvaluateSteps *int     `name:"evaluate-every-steps" placeholder:"N" help:"Score the frozen policy after the episode that passes each multiple of N steps."`
	Weights       string   `placeholder:"PATH" help:"Start from a safetensors file, or from the models that a result folder saved."`
}

// defaults are what a study means where it is silent.
var defaults = Shared{Envs: "CartPole-v1", Seeds: "0-9"}

// arms returns the arms that the flags select, each with every shared key but the settings filled in.
func (s *Study) arms(flags *Flags) ([]Arm, error) {
	arms := append([]Arm(nil), s.Arms...)
	if len(flags.Agents) > 0 {
		arms = nil
		for _, agent := range flags.Agents {
			arms = append(arms, Arm{Agent: agent})
		}
	}
	switch {
	case len(arms) == 0:
		return nil, errors.New("there is nothing to run: name an agent with --agent, or a study with an [[arm]]; `ctlbench list` shows both")
	case len(arms) > 1 && flags.Label != "":
		return nil, fmt.Errorf("--label names one arm, and there are %d", len(arms))
	}
	flagged := Shared{Episodes: flags.Episodes, Steps: flags.Steps, StopAt: flags.StopAt}
	if flags.Seeds != nil {
		flagged.Seeds = *flags.Seeds
	}
	if len(flags.Envs) > 0 {
		flagged.Envs = flags.Envs
	}
	for i := range arms {
		arm := &arms[i]
		if arm.Agent == "" {
			return nil, s.source.at(arm.number, "", errors.New("an arm needs an agent"))
		}
		arm.Label, arm.Weights = cmp.Or(flags.Label, arm.Label, arm.Agent), cmp.Or(flags.Weights, arm.Weights)
		arm.inherit(flagged, arm.Shared, s.Shared, defaults)
	}
	return arms, nil
}

// inherit takes each key from the first level that has it. Episodes and steps go together, as one budget.
func (s *Shared) inherit(levels ...Shared) {
	s.Envs, s.Seeds, s.Episodes, s.Steps, s.StopAt = nil, nil, nil, nil, ""
	for _, level := range levels {
		if s.Envs == nil {
			s.Envs = level.Envs
		}
		if s.Seeds == nil {
			s.Seeds = level.Seeds
		}
		if s.Episodes == nil && s.Steps == nil {
			s.Episodes, s.Steps = level.Episodes, level.Steps
		}
		s.StopAt = cmp.Or(s.StopAt, level.StopAt)
	}
}

var assignmentForm = regexp.MustCompile(`(?s)^(?:(.+)\.)?\s*([A-Za-z_][\w-]*)\s*=(.*)$`)

func parseAssignments(flag string, texts []string) (changes []*change, err error) {
	for _, text := range texts {
		parts := assignmentForm.FindStringSubmatch(text)
		if parts == nil {
			return nil, fmt.Errorf("%s %q is not KEY=VALUE", flag, text)
		}
		changes = append(changes, &change{arm: parts[1], key: parts[2], value: parts[3], origin: flag + " " + text})
	}
	return changes, nil
}

func (s *Shared) seeds() (seeds record.Seeds, err error) {
	if count, is := s.Seeds.(int64); is {
		return nil, fmt.Errorf(`seeds = %d could be one seed or a number of them: write "%[1]d" or "0-%d"`, count, max(count-1, 0))
	}
	return seeds, seeds.UnmarshalText([]byte(settings.Format(s.Seeds)))
}

func (s *Shared) envs() (names []string) {
	switch envs := s.Envs.(type) {
	case []string:
		return envs
	case []any:
		for _, name := range envs {
			names = append(names, fmt.Sprint(name))
		}
		return names
	}
	return []string{fmt.Sprint(s.Envs)}
}

func (s *Shared) asked() experiment.Asked {
	asked := experiment.Asked{Episodes: s.Episodes, Steps: s.Steps, StopAt: record.StopAt(s.StopAt)}
	if asked.StopAt == record.Never {
		asked.StopAt = ""
	}
	return asked
}
