package figure

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/internal/chart"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/harness/summary"
	"github.com/ctlbench/ctlbench/internal/synthetic"
)

// bySteps returns a study with a budget of 1,000 steps, and an evaluation every 400. In each arm,
// seed 0 succeeds in both of its 2 episodes, seed 1 has 4 episodes of 250 steps, and seed 2 has 100 of 10.
func bySteps(labels ...string) *record.Results {
	results := synthetic.Results()
	for _, label := range labels {
		s := synthetic.Series(label, 3, 1, 2)
		s.Evaluate = &record.Evaluate{EverySteps: 400, Episodes: 1}
		for i, steps := range []int{500, 250, 10} {
			run := &s.Runs[i]
			if i > 0 {
				run.Episodes = slices.Repeat(record.Episodes{{Return: float64(steps), Steps: int32(steps), End: gym.Terminated}}, 1000/steps)
			}
			run.Budget, run.Evaluations = len(run.Episodes), slices.Repeat([]record.Evaluation{{Episodes: run.Episodes[:1]}}, 2)
		}
		results.Series = append(results.Series, s)
		results.Requests = append(results.Requests, record.Request{Arm: label, Env: s.Env, Seeds: record.Seeds{0, 1, 2},
			Episodes: record.MaxEpisodes, Steps: 1000})
	}
	return results
}

func TestABudgetOfStepsIsDrawnInStepsAndSelectsNoRuns(t *testing.T) {
	_, f := drawnFrom(bySteps("a", "b"))
	for _, c := range [][3]string{
		{"first-success-steps", "step", "1000"}, {"first-success-steps", "share_succeeded", "0.3333"}, {"arms-steps", "restricted_mean", "833.3"},
		{"training-steps", "last_step", "1000"}, {"training-steps", "mean_return", "253.3"}, {"evaluation-steps", "after", "800"},
		{"first-success", "episode", "4"}, {"training", "last_episode", "2"}, {"training", "n", "3"},
	} {
		if f[c[0]] == nil {
			t.Fatalf("there is no %s", c[0])
		}
		if got := column(t, f[c[0]], c[1]); got[len(got)-1] != c[2] || !slices.Contains(texts(t, f[c[0]]), f[c[0]].Title) {
			t.Errorf("%s of %s is %v, and should end with %s", c[1], c[0], got, c[2])
		}
	}
}

func TestALimitOnEpisodesEndsACurveByStep(t *testing.T) {
	results, s := bySteps("a"), synthetic.Series("b", 3, 4, 4)
	results.Series = append(results.Series, s)
	_, f := drawnFrom(results)
	if got := column(t, f["training-steps"], "last_step"); got[len(got)-1] != fmt.Sprint(s.Runs[2].Episodes.Steps()) {
		t.Errorf("the shortest run has %d steps, and the curve has %v", s.Runs[2].Episodes.Steps(), got)
	}
}

func TestArmsWithoutARuleForSuccessGetOnlyReturns(t *testing.T) {
	a, b := synthetic.Series("a", 3, 4, 9), synthetic.Series("b", 3, 4, 9)
	a.Spec.Success, b.Spec.Success = gym.Success{}, gym.Success{}
	if kinds, f := drawn(a, b); strings.Join(kinds, " ") != "training arms" || slices.Contains(f["arms"].Data.Columns, chart.Estimates("restricted_mean")) {
		t.Errorf("the figures are %q, or show a first success", kinds)
	}
}

func TestCaptionsNameChangedTasksAndMissingRuns(t *testing.T) {
	results := bySteps("a", "b")
	results.Series[1].Task.Changed, results.Series[1].Task.Settings = []string{"obs_noise"}, map[string]any{"obs_noise": 0.1}
	results.Requests[0].Seeds = record.Seeds{0, 1, 2, 7}
	_, byKind := drawnFrom(results)
	for _, kind := range []string{"first-success", "training-steps", "arms-steps"} {
		if caption := byKind[kind].Caption; !strings.Contains(caption, `obs_noise=0.1 for "b"`) || !strings.Contains(caption, "missing seeds 7") {
			t.Errorf("%s: %s", kind, caption)
		}
	}
}

func TestMetricsAreDrawnWithoutFiguresOfTheirOwn(t *testing.T) {
	part := summary.New(synthetic.Results(synthetic.Series("a", 5, 4, 9))).Parts()[0]
	figures := metricFigures(part)
	if len(figures) < 2 || !slices.Equal(column(t, figures[0], "first_success"), []string{"4"}) || !strings.Contains(figures[0].Caption, "n = 5") {
		t.Errorf("there are %d figures, and the first should show a median of 4", len(figures))
	}
}
