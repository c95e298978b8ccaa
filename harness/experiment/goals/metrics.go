package goals

import (
	"encoding/json"
	"fmt"
	"math"

	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/record"
)

// outcome is the mean costs of a run's trials of one goal.
type outcome struct{ cost, unchanged, random, oracle float64 }

// score puts a cost on the scale from random actions to the oracle. It is NaN unless the oracle does better than those.
func (o outcome) score(cost float64) float64 {
	const roundingError = 1e-9
	if !(o.random-o.oracle > roundingError*math.Abs(o.random)) {
		return math.NaN()
	}
	return (o.random - cost) / (o.random - o.oracle)
}

func ownCost(o outcome) float64        { return o.cost }
func ownScore(o outcome) float64       { return o.score(o.cost) }
func unchangedScore(o outcome) float64 { return o.score(o.unchanged) }

// outcomes returns one for each goal. That of a goal without trials is NaN.
func outcomes(e *record.Entry, run *record.Run) []outcome {
	s := scheduleOf(e)
	all, counts := make([]outcome, len(s.Goals)), make([]float64, len(s.Goals))
	for _, t := range trialsOf(s, run) {
		o := all[t.goal]
		all[t.goal] = outcome{o.cost + t.cost, o.unchanged + t.unchanged, o.random + t.random, o.oracle + t.oracle}
		counts[t.goal]++
	}
	for i, o := range all {
		n := counts[i]
		all[i] = outcome{o.cost / n, o.unchanged / n, o.random / n, o.oracle / n}
	}
	return all
}

// overGoals returns a metric that is the mean of a value over those of a run's goals that have it.
func overGoals(m metric.Metric, value func(outcome) float64) *metric.Metric {
	m.Kind, m.Window = metric.Return, window
	m.Of = func(e *record.Entry, run *record.Run) float64 {
		sum, n := 0.0, 0.0
		for _, o := range outcomes(e, run) {
			if v := value(o); !math.IsNaN(v) {
				sum, n = sum+v, n+1
			}
		}
		return sum / n
	}
	return &m
}

// window keeps apart the values of different goals, as well as those after different training.
func window(a *metric.Arm) metric.Window {
	s := scheduleOf(a.Entry)
	if len(s.Goals) == 0 {
		return metric.Window{}
	}
	var letters []float32
	for _, g := range s.Goals {
		text, _ := json.Marshal([]any{g.Cost, g.Steps}) // it fails only on other types
		for _, letter := range text {
			letters = append(letters, float32(letter))
		}
	}
	return metric.Window{Name: fmt.Sprintf("after %d episodes, on the goals %08x", s.After, experiment.Checksum(letters))}
}

var goalCost = overGoals(metric.Metric{Name: "goal_cost", Title: "Mean cost of a step under new goals"}, ownCost)

var goalScore = overGoals(metric.Metric{Name: "goal_score", Title: "Score under new goals, from random actions (0) to the true model (1)",
	Better: metric.Higher, Secondary: true,
	Unmeasured: func(a *metric.Arm) string {
		if a.Entry != nil && scheduleOf(a.Entry).Oracle == nil {
			return "the task has no true model"
		}
		return ""
	}}, ownScore)
