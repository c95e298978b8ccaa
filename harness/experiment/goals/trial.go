package goals

import (
	"cmp"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/csvrows"
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/record"
)

const rowsName = "goals"

// trial is one attempt at a goal. Its costs are means of a step, and all four are from the same start.
type trial struct {
	goal, number, steps int
	// oracle is NaN if the task has no true model.
	cost, unchanged, random, oracle float64
}

// row leaves out a missing oracle, since a record holds finite numbers only.
func (t trial) row() []float64 {
	row := []float64{float64(t.goal), float64(t.number), float64(t.steps), t.cost, t.unchanged, t.random}
	if math.IsNaN(t.oracle) {
		return row
	}
	return append(row, t.oracle)
}

// trialsOf returns a run's trials by goal, and then by number.
func trialsOf(s schedule, run *record.Run) (all []trial) {
	for _, row := range run.Rows[rowsName] {
		if row = append(slices.Clip(row), math.NaN()); len(row) > 6 && row[0] >= 0 && row[0] < float64(len(s.Goals)) {
			all = append(all, trial{int(row[0]), int(row[1]), int(row[2]), row[3], row[4], row[5], row[6]})
		}
	}
	slices.SortStableFunc(all, func(a, b trial) int { return cmp.Compare(a.goal, b.goal) })
	return all
}

var trialsFile = experiment.Table{File: "goals.csv", Columns: "goal,trial,cost,steps,unchanged_cost,random_cost,oracle_cost",
	Rows: func(w *csvrows.Writer, entry *record.Entry, run *record.Run) {
		s := scheduleOf(entry)
		for _, t := range trialsOf(s, run) {
			w.Start().Word(csvrows.Quoted(s.Goals[t.goal].Name)).Count(t.number).Number(t.cost).Count(t.steps).
				Number(t.unchanged).Number(t.random).Number(t.oracle).End()
		}
	}}
