package claims

import (
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/stats"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/harness/summary"
)

// Measurement is one metric of one agent on one task, in one study.
type Measurement struct {
	Agent string `json:"agent"`
	// Changed holds the settings that are not the preset's or the task's. Task keys start with "env.".
	Changed  map[string]string `json:"changed,omitempty"`
	Metric   string            `json:"metric"`
	Estimate Estimate          `json:"estimate"`
	// The rest are set for a claim that names its tasks. Goal is the challenge of the metric, if it has one.
	Task string `json:"task,omitempty"`
	Arm  string `json:"arm,omitempty"`
	Goal string `json:"goal,omitempty"`
	// Builtin is the study's name if it is a built-in one, and Short marks its profile with shortened training.
	Builtin string `json:"builtin,omitempty"`
	Short   bool   `json:"short,omitempty"`
	// Study is set by the caller of Judge, to name where the measurement is from.
	Study string `json:"-"`
}

// Estimate is stored as text, because JSON has neither NaN nor infinities.
type Estimate stats.Estimate

// MarshalText writes the estimate as "32.5 in 30 to 35, n 245, limit 0".
func (e Estimate) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.8g in %.8g to %.8g, n %d, limit %g", e.Value, e.Low, e.High, e.N, e.Limit), nil
}

// UnmarshalText reads what MarshalText wrote.
func (e *Estimate) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "%g in %g to %g, n %d, limit %g", &e.Value, &e.Low, &e.High, &e.N, &e.Limit)
	return err
}

// Measure returns what a study says about any claim. Imported runs, outside programs and loaded weights say nothing about one.
func Measure(study *summary.Study) (found []Measurement) {
	l := paper()
	for _, a := range study.Arms {
		if study.Search || a.Entry.External() || a.Entry.Weights != "" {
			continue
		}
		var taken []Measurement
		for _, c := range l.Claims {
			m, isAbout := l.subjectOf(&c, study.Study, a)
			measure, of := measureNamed(c.Metric)
			if !isAbout || !of.Includes(a.Experiment) || slices.ContainsFunc(taken, func(other Measurement) bool { return other.Metric == m.Metric && other.Goal == m.Goal }) {
				continue
			}
			if e := measure.Of(a, c.Goal); e.Known() {
				m.Estimate = Estimate(e)
				taken = append(taken, m)
			}
		}
		found = append(found, taken...)
	}
	return found
}

// subjectOf describes an arm as a claim sees it, and reports whether the claim is about that arm.
func (l *list) subjectOf(c *claim, study record.Study, a *metric.Arm) (m Measurement, isAbout bool) {
	e := a.Entry
	m = Measurement{Agent: e.Agent.Name, Changed: Changes(e), Metric: c.Metric}
	if !c.hasTasks() {
		return m, e.Task.Name == l.Task && e.Spec.Success.String() == l.Success && l.wants(c, &m)
	}
	m.Task, m.Arm, m.Goal, m.Short = e.Task.Name, a.Label, c.Goal, study.Profile == shortProfile
	if study.Profile != "" {
		m.Builtin = study.Name
	}
	return m, c.isAbout(&c.subject, &m) || c.isAbout(c.Against, &m)
}

// measureNamed returns a measure with its experiment, or a zero one if no experiment has it.
func measureNamed(name string) (present.Measure, *experiment.Definition) {
	for _, d := range experiment.All() {
		if measure, has := d.Report.Measures[name]; has {
			return measure, d
		}
	}
	return present.Measure{}, nil
}

// Changes returns the settings of an entry that are not its preset's or its task's. Task keys start with "env.".
func Changes(e *record.Entry) map[string]string {
	changed := e.Agent.ChangedSettings()
	for key, value := range e.Task.ChangedSettings() {
		changed["env."+key] = value
	}
	return changed
}
