package suite

import (
	"encoding/json"
	"slices"

	_ "github.com/ctlbench/ctlbench/harness/experiment/learning" // which defines first success
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/record"
)

var firstSuccess, stepsToFirstSuccess = borrowed("first_success"), borrowed("steps_to_first_success")

func borrowed(name string) *metric.Metric {
	all := experiment.Metrics()
	return all[slices.IndexFunc(all, func(m *metric.Metric) bool { return m.Name == name })]
}

// returnShare is the part of the steps before return_after whose episodes give the return: a fifth.
const returnShare = 5

// returnAfter is measured on training episodes, which every agent has.
var returnAfter = &metric.Metric{Name: "return_after", Title: "Return after a fixed number of steps", Kind: metric.Return, Better: metric.Higher,
	Of: func(e *record.Entry, run *record.Run) float64 {
		after := returnStep(e)
		cutoff := record.Cutoff{Budget: record.Budget{Episodes: record.MaxEpisodes, Steps: after}}
		cutoff.Reached(run.Episodes)
		first := cutoff.Episodes
		for steps := 0; first > 0 && steps*returnShare < after; first-- {
			steps += int(run.Episodes[first-1].Steps)
		}
		return run.Episodes[first:cutoff.Episodes].MeanReturn()
	},
	Window: func(a *metric.Arm) metric.Window {
		if a.Entry == nil {
			return metric.Window{}
		}
		after := returnStep(a.Entry)
		return metric.Window{Steps: max(a.Shared(func(r *metric.Row) int { return min(r.CountedSteps(), after) }), 0)}
	}}

// returnStep returns an entry's return_after.
func returnStep(e *record.Entry) int {
	var p protocol
	_ = json.Unmarshal(e.Protocol, &p) // a damaged one leaves 0, at which no run has a return
	return p.ReturnAfter
}
