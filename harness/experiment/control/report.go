package control

import (
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/scoring"
	"github.com/ctlbench/ctlbench/harness/internal/stats"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/record"
)

func models(a *metric.Arm) scoring.Models { return scoring.Models{Arm: a} }

// isCeiling reports whether the arm plans on the true model.
func isCeiling(a *metric.Arm) bool { return a.Entry.Given == string(agents.TrueModel) }

func tables(study *present.Study) []table.Table {
	var all []scoring.Models
	for _, a := range study.Arms {
		all = append(all, models(a))
	}
	goals := scoring.GoalTable("Share of steps in the goal (means over models; 95% intervals over models)", all,
		func(m scoring.Models) []table.Cell {
			return []table.Cell{table.Brief(present.Seconds(m.Arm)), table.Text(m.Entry.Given)}
		},
		table.Column{Key: "seconds", Title: "CPU s", Kind: table.Estimates}, table.Column{Key: "given", Title: "given"})
	if slices.ContainsFunc(study.Arms, isCeiling) {
		goals.Note("An arm that is given the true model shows the ceiling for its task.")
	}
	return []table.Table{goals, scoring.PredictionTable(all)}
}

// findings ranks the arms on each challenge, or by their error where there is none.
func findings(study *present.Study) (all []present.Finding) {
	farError := scoring.PredictionError(record.PredictionSteps, 0)
	remark := func(a *metric.Arm) string {
		if e := models(a).FarError(); e.Known() {
			return fmt.Sprintf("%d-step error %s", record.PredictionSteps, table.Brief(e).Text)
		}
		return ""
	}
	for _, task := range present.Grouped(study.Arms, func(a *metric.Arm) string {
		return fmt.Sprintf("%s, from %d transitions", present.Setting(a), a.Entry.Control.Transitions)
	}) {
		goals := task.Arms[0].Entry.Control.Tasks
		for _, goal := range goals {
			where, inGoal := task.Name, scoring.InGoal(goal, 0)
			if len(goals) > 1 {
				where = goal + " on " + where
			}
			all = append(all, present.Rank(inGoal.Title+", "+where, inGoal, task.Arms, metric.Means(inGoal, task.Arms), remark)...)
		}
		if len(goals) == 0 {
			errors := map[*metric.Arm]stats.Estimate{}
			for _, a := range task.Arms {
				errors[a] = models(a).FarError()
			}
			all = append(all, present.Rank(farError.Title+", "+task.Name, farError, task.Arms, errors, nil)...)
		}
	}
	return all
}

var measures = map[string]present.Measure{
	"in_goal": {Label: "share of steps in the goal", Share: true, Of: func(a *metric.Arm, goal string) stats.Estimate {
		if c := a.Entry.Control; c.Transitions != publishedTransitions(a.Env) || c.Trials < scoring.DefaultTrials {
			return stats.Unknown(0)
		}
		return models(a).InGoal(goal)
	}},
	"prediction_error": {Label: "10-step prediction error", Of: func(a *metric.Arm, _ string) stats.Estimate { return models(a).FarError() }},
	"blown_up": {Label: "share of runs that fail, or end with over twice the 10-step error of predicting no movement", Share: true,
		Of: func(a *metric.Arm, _ string) stats.Estimate {
			count := 0
			for _, run := range a.Runs {
				if run.Status == record.Failed || slices.ContainsFunc(run.Predictions, func(p record.Prediction) bool {
					return p.Ahead == record.PredictionSteps && p.Error > 2*p.StillError
				}) {
					count++
				}
			}
			return stats.Share(count, len(a.Runs))
		}},
}
