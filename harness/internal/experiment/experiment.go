// Package experiment defines a kind of study, keeps their registry, and plays one run of any of them.
// The kinds themselves are in harness/experiment.
package experiment

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/record"
)

// Default is the experiment of a study file that has no table of another's.
const Default = "learning"

// Definition is a kind of study.
type Definition struct {
	Name string
	// Section is the name of its table in a study file. If it is empty, that is Name.
	Section string
	// Extends, if not empty, names an experiment whose tables, metrics and report this one has as well.
	Extends string
	// NewProtocol returns a pointer to the struct that its table in a study file is read into.
	NewProtocol func() Protocol
	// Start is called once a run's agent and task are made.
	Start func(*Session) (Player, error)
	// Episodic says that its agents learn from the task's ordinary episodes.
	Episodic bool
	// Refusable says that an agent may refuse some of the tasks, which is then a result and no error.
	Refusable bool
	// Unbroken says that a run is one episode of up to MaxUnbrokenSteps, so that it has no checkpoints.
	Unbroken bool
	// Final says that a finished run cannot be made longer, so that its last state is not worth keeping.
	Final   bool
	Tables  []Table
	Metrics []*metric.Metric
	// Report is its part of the summary and the page. What it leaves out is made from its Metrics.
	Report present.Report
}

// Protocol is an experiment's table in a study file. Its fields have toml tags.
type Protocol interface {
	// Complete fills in the defaults, and refuses wrong values.
	Complete() error
	// Budget returns the part of its runs that an arm asks for, or says why this experiment takes no such budget.
	Budget(Asked) (record.Budget, error)
	// Configure writes the protocol into the setup's entry. If it writes none, the entry gets the whole of it.
	Configure(*Setup, *Planning) error
}

// TaskNamer is a Protocol that names tasks.
type TaskNamer interface {
	// CheckTasks refuses a name that is not among those of the study's tasks.
	CheckTasks(known []string) error
}

// Player plays one run.
type Player interface {
	// Check refuses an unfit agent or task. It is called before any run starts, on a session of its own.
	Check() error
	// Trained reports whether training is over.
	Trained() bool
	// Train does one piece of training. A checkpoint may be taken after any piece.
	Train() error
	// Scoring returns the next piece of scoring that is due before training may go on, or nil.
	Scoring() func() error
}

var definitions = map[string]*Definition{}

// Register adds an experiment, usually from an init function. It panics if the name is taken.
func Register(d Definition) {
	if definitions[d.Name] != nil {
		panic("the experiment " + d.Name + " is registered twice")
	}
	d.Section = cmp.Or(d.Section, d.Name)
	definitions[d.Name] = &d
}

// All returns the registered experiments by name, but each after those that extend it.
func All() []*Definition {
	return slices.SortedFunc(maps.Values(definitions), func(a, b *Definition) int {
		return cmp.Or(len(b.Lineage())-len(a.Lineage()), cmp.Compare(a.Name, b.Name))
	})
}

// Named returns a registered experiment.
func Named(name string) (*Definition, error) {
	if d := definitions[name]; d != nil {
		return d, nil
	}
	return nil, fmt.Errorf("the runs are of the experiment %q, which this binary lacks: use the one that made them", name)
}

// Lineage returns the experiments that this one extends, and then itself.
func (d *Definition) Lineage() []*Definition {
	if base := definitions[d.Extends]; base != nil {
		return append(base.Lineage(), d)
	}
	return []*Definition{d}
}

// Includes reports whether the named experiment is this one, or extends it.
func (d *Definition) Includes(name string) bool {
	other := definitions[name]
	return other != nil && slices.Contains(other.Lineage(), d)
}

// AllMetrics returns its metrics, after those of the experiments that it extends.
func (d *Definition) AllMetrics() (all []*metric.Metric) {
	for _, ancestor := range d.Lineage() {
		all = append(all, ancestor.Metrics...)
	}
	return all
}

// Metrics returns one metric for each name that any experiment has, those of the default experiment first.
func Metrics() (all []*metric.Metric) {
	for _, d := range append([]*Definition{definitions[Default]}, All()...) {
		for _, m := range d.Metrics {
			if !slices.ContainsFunc(all, func(other *metric.Metric) bool { return other.Name == m.Name }) {
				all = append(all, m)
			}
		}
	}
	return all
}

// Arms measures each series that has runs. One of an experiment that this binary lacks has no metrics.
func Arms(results *record.Results) (arms []*metric.Arm) {
	requests := record.ByArm(results.Requests)
	for i := range results.Series {
		series := &results.Series[i]
		var metrics []*metric.Metric
		if d := definitions[series.Kind()]; d != nil {
			metrics = d.AllMetrics()
		}
		if len(series.Runs) > 0 {
			arms = append(arms, metric.NewArm(series, metrics, requests[[2]string{series.Arm, series.Env}]))
		}
	}
	return arms
}
