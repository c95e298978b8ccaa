// Package metric defines what is measured of a run, and when two such values may be set side by side.
//
// One Metric gives a column of runs.csv, a line in the summary, and a test in compare and in the gate. The rules
// for censoring, for failed runs and for windows of training are here, so that all of them count alike.
package metric

import (
	"fmt"
	"math"
	"strings"

	"github.com/ctlbench/ctlbench/harness/record"
)

// Metric is one number that is measured of a run.
type Metric struct {
	// Name is its column in runs.csv, and its name after --metric.
	Name  string
	Title string
	Kind  Kind
	// Better is Lower for every Wait.
	Better Direction
	// Of returns NaN if the run has no value, as when it has not got there.
	Of func(*record.Entry, *record.Run) float64
	// IfFailed is what a failed run scores, unless a run on its task scores worse: then it scores that. In a Wait it never gets there.
	IfFailed float64
	// Window says which part of training an arm's values cover. If it is nil, that is all of it; see EndOfTraining.
	Window func(*Arm) Window
	// Unmeasured, if not nil, gives a reason why an arm lacks the metric, or nothing if it has it.
	Unmeasured func(*Arm) string
	// Unit is what a Wait counts, and Lag how many more of them it takes to see that the run has got there.
	Unit Unit
	Lag  int
	// Secondary marks a metric that gets only a small part of the gate's false alarms; see Arm.Leads.
	Secondary bool
}

// Kind says how a metric's values are summed up.
type Kind int

// The kinds of metric.
const (
	Score  Kind = iota // a number from 0 up, such as an error
	Return             // a number of either sign, which compare sums up by its interquartile mean
	Share              // a number from 0 to 1
	Wait               // the time until an event, which a run may end without
	Fact               // a column that describes a run, and is not compared
)

// Direction says which values are better.
type Direction int

// The directions.
const (
	Lower Direction = iota
	Higher
)

// Unit is a measure of training.
type Unit string

// The units.
const (
	Episodes Unit = "episodes"
	Steps    Unit = "steps"
)

// Loss returns a value with the sign at which more is worse. It is its own inverse.
func (m *Metric) Loss(value float64) float64 {
	if m.Better == Higher {
		return -value
	}
	return value
}

// FailedNote says, for a table, how a failed run counts.
func (m *Metric) FailedNote() string {
	switch {
	case m.Kind == Wait:
		return "A failed run counts as one that never gets there."
	case m.Kind == Return && strings.Contains(m.Name, "return"):
		return fmt.Sprintf("A failed run has a return of %g, or the worst on its task if that is worse.", m.IfFailed)
	case m.Kind == Return:
		return fmt.Sprintf("A failed run has a %s of %g, or the worst on its task if that is worse.", m.Name, m.IfFailed)
	case m.Better == Lower && m.IfFailed == 0:
		return fmt.Sprintf("A failed run has the worst %s on its task.", m.Name)
	case m.Better == Lower:
		return fmt.Sprintf("A failed run has a %s of %.3g, or the worst on its task if that is worse.", m.Name, m.IfFailed)
	}
	return fmt.Sprintf("A failed run scores %g in %s.", m.IfFailed, m.Name)
}

// Positive returns a count as a metric's value, which is none if the count is 0.
func Positive(count int) float64 {
	if count <= 0 {
		return math.NaN()
	}
	return float64(count)
}
