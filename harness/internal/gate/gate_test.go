package gate

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/record"
	_ "github.com/ctlbench/ctlbench/internal/seeded"
	"github.com/ctlbench/ctlbench/internal/synthetic"
	"pgregory.net/rapid"
)

func one(a *metric.Arm) []*metric.Arm { return []*metric.Arm{a} }

func measured(s record.Series) *metric.Arm {
	s.Env = "task"
	return experiment.Arms(&record.Results{Series: []record.Series{s}})[0]
}

// examples has an arm of each experiment, in which every metric has a value.
func examples(seeds int) map[string]*metric.Arm {
	learner := synthetic.Series("a", seeds, 5, 125)
	learner.Evaluate = &record.Evaluate{Every: 125, Episodes: 1}
	for i := range learner.Runs {
		learner.Runs[i].Evaluations = []record.Evaluation{{After: 125, Episodes: record.Episodes{{Return: 400}}}}
		learner.Runs[i].Rows = map[string][][]float64{"goals": {{0, 1, 100, 2, 8, 10, 1}}} // goal, trial, steps and the four costs
	}
	under := func(name, protocol string) *metric.Arm {
		s := learner
		s.Experiment, s.Protocol = name, []byte(protocol)
		return measured(s)
	}
	return map[string]*metric.Arm{
		"learning":    measured(learner),
		"suite":       under("suite", `{"return_after":1000}`),
		"goals":       under("goals", `{"after":125,"goals":[{"name":"near","cost":"x^2"}],"oracle":{"name":"oracle"}}`),
		"transfer":    measured(synthetic.WithTransfer(learner, func(float64) (int, float64) { return 4000, 0.2 })),
		"control":     measured(synthetic.Control("a", "task", seeds, 0.7, 1)),
		"exploration": measured(synthetic.Exploration("a", "task", seeds, 10000, 0.6)),
	}
}

func TestEveryMetricCanFailTheGateAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seeds, referenceSeeds := rapid.IntRange(7, 20).Draw(t, "seeds"), rapid.IntRange(7, 20).Draw(t, "reference seeds")
		d := rapid.SampledFrom(experiment.All()).Draw(t, "experiment")
		candidate, reference := examples(seeds)[d.Name], examples(referenceSeeds)[d.Name]
		for i := range candidate.Rows {
			candidate.Rows[i].SHA256 = "changed"
		}
		for _, m := range slices.DeleteFunc(d.AllMetrics(), func(m *metric.Metric) bool { return m.Kind == metric.Fact }) {
			worse := candidate.Only(func(*metric.Row) bool { return true })
			for i, value := range worse.Columns[m.Name] {
				worse.Columns[m.Name][i] = m.Loss(max(m.Loss(value)*4, m.Loss(value)/4))
				if m.Kind == metric.Wait {
					worse.Columns[m.Name][i] = math.NaN()
				}
			}
			if result := check(t, one(worse), one(reference)); result.Passed() || !slices.Equal(result.regressions(), []string{m.Name}) {
				t.Fatalf("a worse %s fails %q:\n%s", m.Name, result.regressions(), strings.Join(result.Table().Notes, "\n"))
			}
		}
	})
}

func TestAnArmNeverPassesUntested(t *testing.T) {
	control := func(seeds int, inGoal, far float64) *metric.Arm {
		return measured(synthetic.Control("a", "task", seeds, inGoal, far))
	}
	walks := func(steps int, visited float64) *metric.Arm {
		return measured(synthetic.Exploration("a", "task", 10, steps, visited))
	}
	learner := func(seeds, first, budget int) *metric.Arm {
		return measured(synthetic.Series("a", seeds, first, budget))
	}
	follower := func(tracking float64) *metric.Arm {
		return measured(synthetic.WithTransfer(synthetic.Series("a", 10, 5, 125), func(float64) (int, float64) { return 4000, tracking }))
	}
	older := follower(0.2)
	delete(older.Columns, "hold")
	delete(older.Columns, "tracking_error")
	for name, c := range map[string]struct {
		candidate, reference *metric.Arm
		want                 string
	}{
		"identical, however few":          {control(2, 0.7, 1), control(3, 0.7, 1), "PASS"},
		"better":                          {control(10, 0.8, 0.5), control(10, 0.7, 1), "PASS"},
		"less in the goal":                {control(10, 0.6, 1), control(10, 0.7, 1), "steps in the goal: 0.600, was 0.700"},
		"a larger error":                  {control(10, 0.7, 2), control(10, 0.7, 1), "10 steps ahead: 2, was 1"},
		"too few to fail":                 {control(3, 0.1, 9), control(3, 0.7, 1), "takes 5 seeds"},
		"too few learners to fail":        {learner(5, 500, 125), learner(5, 3, 125), "takes 6 seeds"},
		"covers less":                     {walks(5000, 0.4), walks(5000, 0.5), "cells visited: 0.400, was 0.500"},
		"explores for other steps":        {walks(10000, 0.1), walks(5000, 0.5), "the same protocol and budget"},
		"another kind":                    {learner(10, 5, 20), control(10, 0.7, 1), "a study of learning, and the reference one of control"},
		"shorter, with the same results":  {learner(3, 5, 20), learner(10, 5, 125), "PASS"},
		"too short to show anything":      {learner(10, 500, 10), learner(10, 30, 125), "no test of it could have failed"},
		"a reference without the columns": {follower(0.9), older, "a release that did not record it"},
	} {
		result := check(t, one(c.candidate), one(c.reference))
		if notes := strings.Join(result.Table().Notes, "\n"); result.Passed() != (c.want == "PASS") || !strings.Contains(notes, c.want) {
			t.Errorf("%s: want %q in\n%s", name, c.want, notes)
		}
	}
}

func TestMixedBudgetsUseTheHorizonThatTellsMost(t *testing.T) {
	s := synthetic.Series("a", 100, 30, 105)
	copy(s.Runs, synthetic.Series("a", 40, 30, 300).Runs)
	request := func(seeds record.Seeds, episodes int) record.Request {
		return record.Request{Arm: s.Arm, Env: s.Env, Seeds: seeds, Episodes: episodes}
	}
	a := experiment.Arms(&record.Results{Series: []record.Series{s}, Requests: []record.Request{request(s.Seeds(), 105), request(s.Seeds()[:40], 300)}})[0]
	for name, want := range map[string][2]int{"first_success": {105, 100}, "solved": {200, 40}} {
		if p := metric.Match(a.Sample(a.Metric(name)), a.Sample(a.Metric(name)), 0); int(p.Horizon) != want[0] || len(p.A) != want[1] {
			t.Errorf("%s is tested up to %v on %d runs", name, p.Horizon, len(p.A))
		}
	}
}

func TestFailuresInBothSidesAreTested(t *testing.T) {
	failing := func(n int) []*metric.Arm {
		a := shapes[2].simulate(exact.NewRand(uint64(n)), 100, 50, 1)
		for i := range n {
			a.Rows[i].Status = record.Failed
		}
		return one(a)
	}
	if !check(t, failing(3), failing(2)).Passed() || check(t, failing(40), failing(2)).Passed() || check(t, failing(1), failing(0)).Passed() {
		t.Error("want a pass for 3 failed runs against 2, and a failure for 40 against 2 and for 1 against 0")
	}
}

func TestCatchesFallsWithSeeds(t *testing.T) {
	for _, c := range []struct {
		seeds     int
		low, high float64
	}{{3, math.Inf(1), math.Inf(1)}, {20, 2, 3}, {100, 1.25, 1.5}} {
		a := shapes[0].simulate(exact.NewRand(1), c.seeds, 300, 1)
		test := firstSuccessTest(a, a)
		if test.level = falseAlarms; test.catches() < c.low || test.catches() > c.high {
			t.Errorf("%d seeds catch %v", c.seeds, test.catches())
		}
	}
}
