// Package present holds what the experiments' parts of a report are made of: tables of arms, rankings, and measures for claims.
package present

import (
	"maps"
	"slices"
	"strings"

	"github.com/ctlbench/ctlbench/harness/internal/chart"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/stats"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/record"
)

// Report is an experiment's part of the summary and the page. Each function gets the arms of that experiment, of which there is at least one.
type Report struct {
	// Lead is the one short table that run prints, best arm first. If it is nil, that is the first of the Tables.
	Lead     func(*Study) table.Table
	Tables   func(*Study) []table.Table
	Findings func(*Study) []Finding
	Figures  func(*Study) []*chart.Figure
	// Horizon, if not nil, returns the time at which the experiment's rankings cut a Wait to take its mean, for arms on one task. It is +Inf for none.
	Horizon func(*Study, *metric.Metric, []*metric.Arm) float64
	// Measures are the quantities that a claim can be about, by their names in claims.toml.
	Measures map[string]Measure
}

// Study is some arms of a result folder, with their records.
type Study struct {
	record.Study
	Arms []*metric.Arm
	// All are the folder's arms of every experiment, among which a label keeps one colour.
	All []*metric.Arm
	// Published are further arms to rank them among. They have no records.
	Published []*metric.Arm
	// Requests and PublishedRequests are those of the two, which name the tasks that an agent refuses.
	Requests, PublishedRequests []record.Request
}

// First returns the one of the arms that the study names first, or nil if there are none.
func (s *Study) First(arms []*metric.Arm) *metric.Arm {
	for _, request := range s.Requests {
		if i := slices.IndexFunc(arms, func(a *metric.Arm) bool { return a.Label == request.Arm }); i >= 0 {
			return arms[i]
		}
	}
	if len(arms) == 0 {
		return nil
	}
	return arms[0]
}

// Measure is an estimate over an arm's runs that a claim can be about.
type Measure struct {
	Label string
	Share bool
	// Of returns an unknown estimate unless the arm was run by the protocol that the claims assume. Goal is the claim's challenge, if it has one.
	Of func(arm *metric.Arm, goal string) stats.Estimate
}

// Group is the arms that share a name, such as that of their task.
type Group struct {
	Name string
	Arms []*metric.Arm
}

// Grouped returns the arms by a name, in the order of the names.
func Grouped(arms []*metric.Arm, name func(*metric.Arm) string) (groups []Group) {
	byName := map[string][]*metric.Arm{}
	for _, a := range arms {
		byName[name(a)] = append(byName[name(a)], a)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		groups = append(groups, Group{name, byName[name]})
	}
	return groups
}

// Env names an arm's task.
func Env(a *metric.Arm) string { return a.Env }

// Setting names an arm's task with its changed settings, as in "Planar-v0 noise=1".
func Setting(a *metric.Arm) string { return strings.TrimSpace(a.Env + " " + a.TaskChanges()) }

// Family is an arm's label without what a sweep of the task alone added to it.
func Family(a *metric.Arm) string {
	sweep := a.Entry.Sweep
	if sweep == nil {
		return a.Label
	}
	for key := range sweep.Values {
		if !strings.HasPrefix(key, "env.") {
			return a.Label
		}
	}
	return sweep.Base
}

// Those returns the arms for which something holds.
func Those(arms []*metric.Arm, holds func(*metric.Arm) bool) []*metric.Arm {
	return slices.DeleteFunc(slices.Clone(arms), func(a *metric.Arm) bool { return !holds(a) })
}
