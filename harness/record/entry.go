// Package record defines what a study leaves behind. Statistics and figures read
// these types and nothing else, so imported results get them too.
package record

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/gym"
)

// Results is the content of one result folder.
type Results struct {
	Study Study
	// Series are sorted by arm, then task.
	Series []Series
	// Requests are the runs that commands have asked for. Some may be missing from Series.
	Requests []Request
	// Warnings name what could not be read, such as a damaged record.
	Warnings []string
}

// Find returns the runs of an arm on a task, which may be none.
func (r *Results) Find(arm, env string) *Series {
	i, found := slices.BinarySearchFunc(r.Series, arm, func(s Series, arm string) int {
		return cmp.Or(cmp.Compare(s.Arm, arm), cmp.Compare(s.Env, env))
	})
	if !found {
		return &Series{}
	}
	return &r.Series[i]
}

// Study says which question a folder answers.
type Study struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Profile is quick, full or paper for a built-in study.
	Profile string `json:"profile,omitempty"`
	// Horizon is the episode up to which first successes count. Zero means each task's smallest budget of episodes.
	Horizon int `json:"horizon,omitempty"`
	// AmongPublished says that its arms are ranked among the published arms of the suite.
	AmongPublished bool `json:"among_published,omitempty"`
	// Search says that its arms are the candidates of tune, which were dropped after unequal numbers of seeds.
	Search bool `json:"search,omitempty"`
}

// Series is the runs of one entry, sorted by seed.
type Series struct {
	Entry
	Runs []Run
}

// Seeds returns the seeds of the runs.
func (s *Series) Seeds() (seeds Seeds) {
	for i := range s.Runs {
		seeds = append(seeds, s.Runs[i].Seed)
	}
	return seeds
}

// Seed returns the run of a seed, or nil.
func (s *Series) Seed(seed uint64) *Run {
	i, found := slices.BinarySearchFunc(s.Runs, seed, func(run Run, seed uint64) int { return cmp.Compare(run.Seed, seed) })
	if !found {
		return nil
	}
	return &s.Runs[i]
}

// Entry is one arm on one task: with a seed, it determines a run.
type Entry struct {
	Arm string `json:"arm"`
	Env string `json:"env"`
	// Agent has no Name if the runs were imported.
	Agent Component `json:"agent"`
	Task  Component `json:"task"`
	Given string    `json:"given"`
	// Spec holds the study's success rule.
	Spec gym.Spec `json:"spec"`
	// Weights is where trained weights were loaded from, before the first episode.
	Weights     string       `json:"weights,omitempty"`
	Sweep       *Sweep       `json:"sweep,omitempty"`
	Evaluate    *Evaluate    `json:"evaluate,omitempty"`
	Transfer    *Transfer    `json:"transfer,omitempty"`
	Control     *Control     `json:"control,omitempty"`
	Exploration *Exploration `json:"exploration,omitempty"`
	// Experiment and Protocol are the name and the settings of any experiment that has no field of its own above.
	Experiment string          `json:"experiment,omitempty"`
	Protocol   json.RawMessage `json:"protocol,omitempty"`
	// Code is a hash of the code of the agent and the task. It is empty if both are as ctlbench released them, since their versions then tell.
	Code string `json:"code,omitempty"`
	// State describes the true states in a run's arrays, in a control or exploration study.
	State *gym.Space `json:"state,omitempty"`
}

// Component is an agent or a task with all its settings.
type Component struct {
	// Name is the registered name, or a command such as exec:python agent.py if External.
	Name     string         `json:"name"`
	Version  int            `json:"version"`
	External bool           `json:"external,omitempty"`
	Settings map[string]any `json:"settings,omitempty"`
	// Changed lists the keys whose values are not the preset's.
	Changed []string `json:"changed,omitempty"`
}

// Sweep places an arm within the sweep that made it.
type Sweep struct {
	// Base is the label before the sweep added to it.
	Base string `json:"base"`
	// Values holds this arm's value of every swept key, as typed. Task keys start with "env.".
	Values map[string]string `json:"values"`
	// Varied is, in a sweep of one factor at a time, the key that this arm changes.
	// It is empty for the unchanged arm, and in a grid.
	Varied string `json:"varied,omitempty"`
}

// Evaluate is a schedule for scoring the frozen policy. It has one of Every and EverySteps.
type Evaluate struct {
	// Every is the number of training episodes between evaluations.
	Every int `json:"every" toml:"every"`
	// EverySteps puts evaluation i, from 1, at the end of the episode that reaches i * EverySteps steps.
	EverySteps int `json:"every_steps,omitempty" toml:"every_steps"`
	// Episodes is the number of episodes in an evaluation.
	Episodes int `json:"episodes" toml:"episodes"`
}

// Kind returns the name of the entry's experiment. Those of format 2 are known by the field that holds their protocol.
func (e *Entry) Kind() string {
	switch {
	case e.Transfer != nil:
		return "transfer"
	case e.Control != nil:
		return "control"
	case e.Exploration != nil:
		return "exploration"
	}
	return cmp.Or(e.Experiment, "learning")
}

// Name returns the entry as messages name it.
func (e *Entry) Name() string { return fmt.Sprintf("%q on %s", e.Arm, e.Env) }

// External reports whether code outside the binary takes part in the runs.
func (e *Entry) External() bool { return e.Agent.External || e.Task.External }
