package goals

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/stats"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/record"
)

// result is how one arm did at one goal.
type result struct {
	arm *metric.Arm
	goal
	// scores and unchanged have a value for each run, or none if the goal has no score.
	scores, unchanged []float64
	costs             [4]stats.Estimate // in the order of an outcome
}

func meanOf(values []float64) stats.Estimate {
	if len(values) == 0 {
		return stats.Unknown(0)
	}
	return stats.Mean(values)
}

// results returns them by task and goal, in the study's order, and then best first.
func results(arms []*metric.Arm) (all []*result) {
	for _, task := range present.Grouped(arms, present.Setting) {
		var goals []goal
		rivals := map[goal][]*metric.Arm{}
		for _, a := range task.Arms {
			for _, g := range scheduleOf(a.Entry).Goals {
				if g.Trials = 0; rivals[g] == nil {
					goals = append(goals, g)
				}
				rivals[g] = append(rivals[g], a)
			}
		}
		for _, g := range goals {
			all = append(all, resultsAt(g, rivals[g])...)
		}
	}
	return all
}

func resultsAt(g goal, arms []*metric.Arm) (all []*result) {
	measure := func(better metric.Direction, value func(outcome) float64) *metric.Metric {
		return &metric.Metric{Kind: metric.Return, Better: better, Window: window, Of: func(e *record.Entry, run *record.Run) float64 {
			return value(outcomes(e, run)[slices.IndexFunc(scheduleOf(e).Goals, func(other goal) bool { return other.Name == g.Name })])
		}}
	}
	scores := func(value func(outcome) float64) (byArm [][]float64) {
		m := measure(metric.Higher, value)
		var samples []*metric.Sample
		for _, a := range arms {
			samples = append(samples, a.Sample(m))
		}
		for _, s := range samples {
			if scheduleOf(s.Arm.Entry).Oracle == nil {
				s.Values = nil
			}
			byArm = append(byArm, s.Scores(metric.Floor(samples...)))
		}
		return byArm
	}
	own, unchanged := scores(ownScore), scores(unchangedScore)
	costs := metric.Means(measure(metric.Lower, ownCost), arms)
	for i, a := range arms {
		r := &result{arm: a, goal: g, scores: own[i], unchanged: unchanged[i]}
		r.costs[0] = costs[a]
		finished := a.Only(func(row *metric.Row) bool { return !row.Failed() })
		for j, value := range []func(outcome) float64{func(o outcome) float64 { return o.unchanged }, func(o outcome) float64 { return o.random }, func(o outcome) float64 { return o.oracle }} {
			r.costs[j+1] = meanOf(finished.Sample(measure(metric.Lower, value)).Values)
		}
		all = append(all, r)
	}
	slices.SortStableFunc(all, func(a, b *result) int {
		return cmp.Compare(-b.costs[0].Value, -a.costs[0].Value) // an unknown cost comes last
	})
	return all
}

// total is how one label did over all its goals that have a score.
type total struct {
	arm              *metric.Arm // any of them
	tasks            map[string]bool
	failed           int
	results          []*result
	score, unchanged stats.Estimate
	lowest           *result
}

func totals(all []*result) (totals []*total) {
	byLabel := map[string]*total{}
	for _, r := range all {
		if len(r.scores) == 0 {
			continue
		}
		t := byLabel[r.arm.Label]
		if t == nil {
			t = &total{arm: r.arm, tasks: map[string]bool{}, lowest: r}
			byLabel[r.arm.Label], totals = t, append(totals, t)
		}
		if !t.tasks[r.arm.Env] {
			t.tasks[r.arm.Env], t.failed = true, t.failed+r.arm.Failed()
		}
		if t.results = append(t.results, r); meanOf(r.scores).Value < meanOf(t.lowest.scores).Value {
			t.lowest = r
		}
	}
	for _, t := range totals {
		t.score, t.unchanged = t.mean(func(r *result) []float64 { return r.scores }), t.mean(func(r *result) []float64 { return r.unchanged })
	}
	slices.SortStableFunc(totals, func(a, b *total) int { return cmp.Compare(b.score.Value, a.score.Value) })
	return totals
}

// mean weighs the goals alike. It has an interval only if they all have the same seeds.
func (t *total) mean(values func(*result) []float64) stats.Estimate {
	bySeed, sum, n := make([]float64, len(t.arm.Rows)), 0.0, float64(len(t.results))
	for _, r := range t.results {
		sum += meanOf(values(r)).Value
		if !slices.EqualFunc(r.arm.Rows, t.arm.Rows, func(a, b metric.Row) bool { return a.Seed == b.Seed }) {
			bySeed = nil
		}
		for i := range min(len(bySeed), len(values(r))) {
			bySeed[i] += values(r)[i] / n
		}
	}
	if bySeed == nil {
		return stats.Estimate{Value: sum / n, Low: math.NaN(), High: math.NaN(), N: len(t.arm.Rows)}
	}
	return stats.Mean(bySeed)
}

const (
	scaleNote  = "A score is 0 for random actions and 1 for the oracle, which plans on the true model from the same starts. Unchanged is the frozen policy without the new cost."
	failedNote = "A failed run scores 0 and has a cost of 0, or the worst at its goal if that is worse."
)

func tables(study *present.Study) []table.Table {
	all := results(study.Arms)
	overview := present.NewTable("goal-scores", "A change of goal: mean score over the goals (95% intervals over seeds)",
		table.Column{Key: "goals", Title: "goals", Kind: table.Numbers}, table.Column{Key: goalScore.Name, Title: "score", Kind: table.Estimates},
		table.Column{Key: "lowest_score", Title: "lowest score", Kind: table.Numbers}, table.Column{Key: "lowest_goal", Title: "at goal"},
		table.Column{Key: "unchanged_score", Title: "unchanged", Kind: table.Estimates}, table.Column{Key: "given", Title: "given"})
	overview.Note(scaleNote)
	for _, t := range totals(all) {
		tasks := t.arm.Env
		if len(t.tasks) > 1 {
			tasks = fmt.Sprint(len(t.tasks), " tasks")
		}
		overview.Add(table.Text(t.arm.Label), table.Text(tasks), table.Int(t.score.N), table.Int(t.failed), table.Int(len(t.results)), table.Estimate(t.score),
			table.Number(meanOf(t.lowest.scores).Value), table.Text(t.lowest.Name), table.Estimate(t.unchanged), table.Text(t.arm.Entry.Given))
		if t.failed > 0 {
			overview.Note(failedNote)
		}
	}
	return []table.Table{overview, goalsTable(all)}
}

func goalsTable(all []*result) table.Table {
	t := present.NewTable("goals", "Each goal: the score, and the mean cost of a step (95% intervals over seeds)",
		table.Column{Key: "goal", Title: "goal"}, table.Column{Key: "expression"},
		table.Column{Key: goalScore.Name, Title: "score", Kind: table.Estimates}, table.Column{Key: "unchanged_score", Title: "unchanged", Kind: table.Estimates},
		table.Column{Key: goalCost.Name, Title: "cost", Kind: table.Estimates}, table.Column{Key: "unchanged_cost", Title: "unchanged cost", Kind: table.Estimates},
		table.Column{Key: "random_cost", Title: "random", Kind: table.Estimates}, table.Column{Key: "oracle_cost", Title: "oracle", Kind: table.Estimates})
	t.Note("A trial that ends early pays, for each step that it lacks, the highest cost of any step from its start.")
	for _, r := range all {
		present.AddRow(&t, r.arm, nil, table.Text(r.Name), table.Text(r.Cost), table.Estimate(meanOf(r.scores)), table.Brief(meanOf(r.unchanged)),
			table.Estimate(r.costs[0]), table.Brief(r.costs[1]), table.Brief(r.costs[2]), table.Brief(r.costs[3]))
		switch {
		case scheduleOf(r.arm.Entry).Oracle == nil:
			t.Note("A task without a true model has no score: set its cost beside those of the unchanged policy and of random actions.")
		case len(r.scores) == 0:
			t.Note("A goal has no score if, in some run, the oracle does no better than random actions.")
		}
		if r.arm.Failed() > 0 {
			t.Note(failedNote)
		}
	}
	return t
}

func findings(study *present.Study) []present.Finding {
	var arms []*metric.Arm
	byArm, scores := map[*metric.Arm]*total{}, map[*metric.Arm]stats.Estimate{}
	for _, t := range totals(results(study.Arms)) {
		arms, byArm[t.arm], scores[t.arm] = append(arms, t.arm), t, t.score
	}
	if arms == nil {
		return present.MetricFindings([]*metric.Metric{goalCost}, study.Arms)
	}
	return present.Rank(goalScore.Title, goalScore, arms, scores, func(a *metric.Arm) string {
		return fmt.Sprintf("goals: %d; unchanged %.2f", len(byArm[a].results), byArm[a].unchanged.Value)
	})
}
