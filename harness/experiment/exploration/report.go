package exploration

import (
	"fmt"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/scoring"
	"github.com/ctlbench/ctlbench/harness/internal/stats"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/record"
)

// visited returns the mean share of the cells visited in so many steps, over the runs that have as many.
func visited(a *metric.Arm, steps int) stats.Estimate {
	return lasting(a, steps).Sample(visitedAt(steps)).Mean(0)
}

// inDataset is visited for the cells that the model's dataset holds.
func inDataset(a *metric.Arm, steps int) stats.Estimate {
	return lasting(a, steps).Sample(inDatasetAt(steps)).Mean(0)
}

// modelsBy returns the arm's models at their latest scoring within so many steps. Their After is 0 if there is none.
func modelsBy(a *metric.Arm, steps int) scoring.Models {
	every := scoring.ScheduleOf(a.Entry).Every
	return scoring.Models{Arm: lasting(a, steps/every*every), After: steps / every * every}
}

func tables(study *present.Study) []table.Table {
	shared := sharedSteps(study.Arms)
	var models []scoring.Models
	for _, a := range study.Arms {
		both := []scoring.Models{modelsBy(a, shared[a.Env]), modelsBy(a, longest(a))}
		for _, m := range slices.CompactFunc(both, func(a, b scoring.Models) bool { return a.After == b.After }) {
			if m.After > 0 {
				models = append(models, m)
			}
		}
	}
	return []table.Table{coverageTable(study.Arms, shared), waitTable(stepsToCover, study.Arms), waitTable(stepsToCross, study.Arms),
		scoring.GoalTable("Share of steps in the goal, for the model that an exploration leaves (95% intervals over models)", models, nil),
		scoring.PredictionTable(models)}
}

func coverageTable(arms []*metric.Arm, shared map[string]int) table.Table {
	finalSteps, final := table.Column{Key: "explored_steps", Kind: table.Numbers}, table.Column{Key: "final_coverage", Kind: table.Estimates}
	goesOn := slices.ContainsFunc(arms, func(a *metric.Arm) bool { return longest(a) > shared[a.Env] })
	if goesOn {
		finalSteps.Title, final.Title = "steps in all", "visited in all"
	}
	t := present.NewTable("coverage", "Share of the reachable cells visited, and held in the model's dataset (means; 95% intervals)",
		table.Column{Key: "shared_steps", Title: "steps", Kind: table.Numbers},
		table.Column{Key: "coverage", Title: "cells visited", Kind: table.Estimates},
		table.Column{Key: "dataset_coverage", Title: "cells in dataset", Kind: table.Estimates},
		finalSteps, final, table.Column{Key: "final_dataset_coverage", Kind: table.Estimates},
		table.Column{Key: "seconds", Title: "CPU s", Kind: table.Estimates}, table.Column{Key: "given", Title: "given"})
	if goesOn {
		t.Note("CPU seconds are those of a whole run, to its end.")
	}
	var rows []present.Row
	for _, a := range arms {
		steps, end := shared[a.Env], longest(a)
		early, late := visited(a, steps), visited(a, end)
		rows = append(rows, present.Row{Arm: a, Rank: -early.Value, Cells: []table.Cell{
			table.Int(steps), table.FinePercent(early), table.FinePercent(inDataset(a, steps)),
			table.Int(end), table.FinePercent(late), table.FinePercent(inDataset(a, end)), table.Brief(present.Seconds(a)), table.Text(a.Entry.Given)}})
		if late.N < early.N {
			t.Note(fmt.Sprintf("Only %d runs of %s go on to the end.", late.N, a.Name()))
		}
	}
	present.AddRanked(&t, metrics[:1], rows)
	return t
}

func waitTable(m *metric.Metric, arms []*metric.Arm) table.Table {
	t := present.NewTable(m.Name, m.Title+" (Kaplan-Meier medians; 95% intervals)",
		table.Column{Key: "median", Title: "median", Kind: table.Quantiles},
		table.Column{Key: "never", Title: "not by", Kind: table.Estimates}, table.Column{Key: "horizon", Title: "step", Kind: table.Numbers})
	var rows []present.Row
	for _, a := range arms {
		if s := a.Sample(m); s.Unusable == "" {
			curve := s.Curve()
			rows = append(rows, present.Row{Arm: a, Rank: curve.Median().Value,
				Cells: []table.Cell{present.Median(&t, s), table.Percent(curve.Survival(float64(longest(a)))), table.Int(longest(a))}})
		}
	}
	present.AddRanked(&t, []*metric.Metric{m}, rows)
	return t
}

// maxRankedTasks is the most tasks that are ranked one by one.
const maxRankedTasks = 4

// findings ranks the arms by coverage on each task, or over all of many.
func findings(study *present.Study) (all []present.Finding) {
	tasks, shared := present.Grouped(study.Arms, present.Setting), sharedSteps(study.Arms)
	if len(tasks) > maxRankedTasks {
		if all = overTasks(study.Arms, len(tasks), shared); all != nil {
			return all
		}
	}
	covered := func(a *metric.Arm) string {
		median := a.Sample(stepsToCover).Curve().Median()
		if math.IsInf(median.Value, 1) {
			median.Limit = float64(longest(a))
		}
		return fmt.Sprintf("%g%% in %s steps", 100*record.CoveredShare, table.Brief(median).Text)
	}
	for _, task := range tasks {
		steps := shared[task.Arms[0].Env]
		m := visitedAt(steps)
		all = append(all, present.Rank(fmt.Sprintf("Share of the cells of %s visited in %d steps", task.Name, steps), m, task.Arms, metric.Means(m, task.Arms), covered)...)
	}
	return all
}

// overTasks ranks the families of arms by their mean over the tasks, if each explored every task for the same steps.
func overTasks(arms []*metric.Arm, tasks int, shared map[string]int) []present.Finding {
	steps, means := shared[arms[0].Env], map[*metric.Arm]stats.Estimate{}
	var families []*metric.Arm
	for _, family := range present.Grouped(arms, present.Family) {
		var shares []float64
		for _, a := range family.Arms {
			if shared[a.Env] == steps {
				shares = append(shares, visited(a, steps).Value)
			}
		}
		if len(shares) != tasks {
			return nil
		}
		whole := &metric.Arm{Label: family.Name, Entry: &record.Entry{}}
		families, means[whole] = append(families, whole), stats.Mean(shares).Within(0, 1)
	}
	return present.Rank(fmt.Sprintf("Share of the cells visited in %d steps, as a mean over %d tasks", steps, tasks), visitedAt(steps), families, means,
		func(*metric.Arm) string { return "n counts tasks" })
}

var measures = map[string]present.Measure{
	"coverage": {Label: "share of the cells visited in 5,000 steps", Share: true,
		Of: func(a *metric.Arm, _ string) stats.Estimate { return visited(a, usualSteps) }},
	"dataset_coverage": {Label: "share of the cells in the dataset after 5,000 steps", Share: true,
		Of: func(a *metric.Arm, _ string) stats.Estimate { return inDataset(a, usualSteps) }},
	"explored_error": {Label: "model's 1-step error after 5,000 steps", Of: func(a *metric.Arm, _ string) stats.Estimate {
		model, _ := scoring.Models{Arm: lasting(a, usualSteps), After: usualSteps}.Error(1)
		return model
	}},
}
