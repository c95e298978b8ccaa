package summary

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/synthetic"
)

// learns returns a run that scores 10 in its first episodes, and then 200.
func learns(falls, budget int) record.Run {
	episodes := slices.Repeat(record.Episodes{{Return: 200, Steps: 200, End: gym.Truncated}}, budget)
	for i := range min(falls, budget) {
		episodes[i] = record.Episode{Return: 10, Steps: 10, End: gym.Terminated}
	}
	return record.Run{Status: record.Complete, Budget: budget, Episodes: episodes, Timing: record.Timing{Training: 12.3, ToFirstSuccess: 0.0123}}
}

func as(status record.Status, run record.Run) record.Run {
	run.Status, run.Budget = status, 300
	return run
}

func series(arm string, runs ...record.Run) record.Series {
	for i := range runs {
		runs[i].Seed = uint64(i)
	}
	spec := gym.Spec{StepLimit: 200, Success: gym.Survive(), SolveReturn: new(195.0)}
	return record.Series{Arm: arm, Env: "CartPole-v0", Given: "reward, cost weights", Spec: spec, Runs: runs}
}

// asked returns results in which each run was asked for with its own budget of episodes.
func asked(horizon int, all ...record.Series) *record.Results {
	results := &record.Results{Study: record.Study{Horizon: horizon}, Series: all}
	for _, s := range all {
		for _, run := range s.Runs {
			budget := record.Budget{Episodes: run.Budget}
			if s.Exploration != nil {
				budget.Steps = run.Budget * record.Stretch
			} else if run.Status == record.Stopped {
				budget.StopAt = record.FirstSuccess
			}
			results.Requests = append(results.Requests, record.Request{Arm: s.Arm, Env: s.Env, Seeds: record.Seeds{run.Seed}, Budget: budget})
		}
	}
	return results
}

// forSteps returns results in which every run was asked for so many steps.
func forSteps(steps int, all ...record.Series) *record.Results {
	results := &record.Results{Series: all}
	for _, s := range all {
		results.Requests = append(results.Requests, record.Request{Arm: s.Arm, Env: s.Env, Seeds: s.Seeds(), Episodes: record.MaxEpisodes, Steps: steps})
	}
	return results
}

type row = map[string]any

// want checks some fields of the rows of a table, as JSON gives them.
func want(t *testing.T, results *record.Results, name string, rows ...row) {
	t.Helper()
	var text strings.Builder
	var tables []struct{ Rows []row }
	err := table.Write(&text, table.JSON, slices.DeleteFunc(Tables(results), func(t table.Table) bool { return t.Name != name })...)
	if err := cmp.Or(err, json.Unmarshal([]byte(text.String()), &tables)); err != nil {
		t.Fatal(err)
	}
	var got []row
	for _, table := range tables {
		got = append(got, table.Rows...)
	}
	if len(got) != len(rows) {
		t.Fatalf("%s has %d rows, want %d: %v", name, len(got), len(rows), got)
	}
	for i := range rows {
		for key, value := range rows[i] {
			number, isNumber := value.(float64)
			if have, has := got[i][key]; !has || have != value && !(isNumber && have != nil && math.Abs(have.(float64)-number) < 1e-9) {
				t.Errorf("%s, row %d: %s = %v, want %v", name, i, key, have, value)
			}
		}
	}
}

func printed(t *testing.T, results *record.Results) string {
	var out strings.Builder
	if err := table.Write(&out, table.Plain, Tables(results)...); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestCensoring(t *testing.T) {
	results := asked(125, series("a", learns(50, 300), learns(500, 125), as(record.Failed, learns(0, 110))))
	want(t, results, "first_success", row{"restricted_mean": 301.0 / 3, "never": 2.0 / 3, "mean_of_successes": 51.0})
	want(t, results, "solved", row{"horizon": 200.0, "median": 48.0})
	want(t, results, "returns", row{"mean_return": (124.0 + 10 + 0) / 3})
}

func TestEachTaskHasItsOwnHorizon(t *testing.T) {
	all := []record.Series{series("a", learns(500, 60)), series("b", learns(500, 300)), series("c", learns(100, 300))}
	all[2].Env = "Other"
	want(t, asked(0, all...), "first_success", row{"horizon": 60.0}, row{"horizon": 60.0}, row{"horizon": 300.0, "restricted_mean": 101.0, "never": 0.0})
	want(t, asked(125, all[:2]...), "first_success", row{"restricted_mean": nil}, row{"restricted_mean": 125.0})
}

func TestAStepBudgetIsMeasuredInSteps(t *testing.T) {
	// The quick arm's ten episodes set no horizon for the slow one.
	results := forSteps(2000, series("quick", learns(0, 10), learns(0, 10)), series("slow", learns(60, 67), learns(100, 105), learns(500, 200)))
	want(t, results, "steps_to_first_success", row{"horizon": 2000.0, "restricted_mean": 200.0}, row{"restricted_mean": 4000.0 / 3, "never": 1.0 / 3})
	want(t, results, "first_success", row{"median": 1.0}, row{"median": 101.0, "never": nil})
	want(t, results, "returns", row{"final_window": "after 10 episodes"}, row{"window": "no common window", "final_window": "after 2000 steps"})
}

func TestAStepBudgetDoesNotSelectRunsByHowTheyWent(t *testing.T) {
	// The two that learn sooner use up their steps before they can solve, and Kaplan-Meier would give their weight to the others.
	s := series("a", learns(20, 119), learns(40, 138), learns(3000, 2000), learns(3000, 2000))
	s.Runs[0].Episodes[60].Return, s.Runs[0].Episodes[61].Return, s.Runs[0].Episodes[62].Return = 0, 0, 0
	imported := &record.Results{Series: []record.Series{s}}
	for _, results := range []*record.Results{forSteps(20000, s), imported} {
		want(t, results, "solved", row{"median": nil, "median_limit": 19.0, "never": nil})
	}
}

func TestSolvedIsNotMeasured(t *testing.T) {
	unbounded := series("a", learns(0, 300))
	unbounded.Env, unbounded.Spec.SolveReturn = "Other", nil
	for reason, s := range map[string]record.Series{
		"no threshold": unbounded,
		"too short":    series("a", learns(0, 99)),
		"stopped":      series("a", as(record.Stopped, learns(4, 5)), learns(500, 300)),
	} {
		results := asked(0, s, series("b", as(record.Stopped, learns(50, 148))))
		want(t, results, "solved", row{"median": nil}, row{"median": 48.0})
		if text := printed(t, results); !strings.Contains(text, reason) {
			t.Errorf("no %q in\n%s", reason, text)
		}
	}
}

func TestReturnWindows(t *testing.T) {
	const none = "no common window"
	for _, c := range []struct {
		series      record.Series
		mean, final string
	}{
		{series("a", learns(0, 125), learns(0, 300)), "episodes 1-125", none},
		{series("a", learns(0, 30), learns(0, 30)), "episodes 1-30", "after 30 episodes"},
		{series("a", learns(0, 50), learns(20, 69)), none, "after about 10000 steps"},
		{series("a", as(record.Stopped, learns(4, 5)), learns(0, 125)), none, none},
		{series("a", as(record.Stopped, learns(0, 1))), none, none},
	} {
		want(t, &record.Results{Series: []record.Series{c.series, series("b", learns(0, 9))}}, "returns", row{"window": c.mean, "final_window": c.final}, row{})
	}
}

func scored() record.Series {
	run := func(hold int, moving float64, evaluations int) record.Run {
		r := learns(hold/200, 10*evaluations)
		r.Trials = []record.Trial{
			{Amplitude: 1, Period: 500, Hold: 10, RMSError: 9, StillError: 1}, {Amplitude: 1, Period: 500, Hold: 500, RMSError: 9, StillError: 1},
			{Amplitude: 1, Period: 1000, Hold: hold, RMSError: moving, StillError: 2},
			{Amplitude: 1, Period: 2000, Hold: 1500, StillError: 2},
		}
		for i := range evaluations {
			r.Evaluations = append(r.Evaluations, record.Evaluation{After: 10 * (i + 1), Episodes: record.Episodes{{Return: float64(30 * (i + 1))}}})
		}
		return r
	}
	s := series("scored", run(3000, 0.4, 2), run(5000, 0.6, 3), as(record.Failed, learns(0, 0)))
	s.Evaluate = &record.Evaluate{Every: 10, Episodes: 1}
	s.Transfer = &record.Transfer{After: 125, Amplitudes: []float64{1}, Periods: []float64{500, 1000, 2000}, Steps: 5000}
	return s
}

func TestTransferAndEvaluation(t *testing.T) {
	// The slowest target is lost within a period, so its error of 0 counts as 1.
	want(t, asked(0, scored()), "transfer", row{"n": 3.0, "hold": 11510.0 / 9, "tracking_error": (0.6 + 0.65 + 1) / 3, "tracked_cells": 2.0 / 3})
	want(t, asked(0, scored()), "returns", row{"eval_return": 40.0, "eval_after": 20.0})
}

func TestAnUntrainedArmIsNotShownAsNeverSucceeding(t *testing.T) {
	loaded := scored()
	loaded.Evaluate = nil
	for i := range loaded.Runs {
		loaded.Runs[i].Budget, loaded.Runs[i].Episodes = 0, nil
	}
	if tables := Tables(asked(0, loaded)); len(tables) != 1 || tables[0].Name != "transfer" {
		t.Errorf("got %v", tables)
	}
}

func TestEveryTableNamesChangedTasksAndMissingRuns(t *testing.T) {
	noisy := series("mine", learns(5, 200))
	noisy.Task = record.Component{Settings: map[string]any{"obs_noise": 0.1}, Changed: []string{"obs_noise"}}
	noisy.Spec.Success = gym.ReturnAtLeast(150)
	results := asked(0, series("a", learns(5, 200)), noisy)
	results.Requests[0].Seeds = record.Seeds{0, 1, 2}
	for _, each := range Tables(results) {
		var out strings.Builder
		if err := table.Write(&out, table.Plain, each); err != nil || !strings.Contains(out.String(), "obs_noise=0.1") ||
			!strings.Contains(out.String(), "rule for success") || !strings.Contains(out.String(), "missing seeds 1-2") {
			t.Errorf("%v\n%s", err, &out)
		}
		want(t, results, each.Name, row{"missing": 2.0, "env_settings": ""}, row{"missing": 0.0, "env_settings": "obs_noise=0.1"})
	}
}

func TestTablesFitATerminal(t *testing.T) {
	var runs []record.Run
	for i := range 245 {
		runs = append(runs, learns(10+i/2, 300))
	}
	text := printed(t, asked(125, series("generative:compact", runs...), series("short", learns(3, 20))))
	for line := range strings.Lines(text) {
		if len(line) > 121 || strings.Contains(line, "NaN") || strings.Contains(line, "Inf") {
			t.Errorf("bad line: %s", line)
		}
	}
	for _, want := range []string{"no interval with one seed", "not measured"} {
		if !strings.Contains(text, want) {
			t.Errorf("the tables lack %q", want)
		}
	}
}

func TestFailedModelsStay(t *testing.T) {
	for far, ifFailed := range map[float64]float64{2: synthetic.StillError, 100: 102} {
		s := synthetic.Control("a", "plane", 6, 0.6, far)
		s.Runs[5].Status = record.Failed
		want(t, asked(0, s), "control", row{"n": 6.0, "in_goal": 0.5})
		want(t, asked(0, s), "prediction", row{"prediction_error": (5*far + ifFailed) / 6})
	}
	s := synthetic.Control("a", "plane", 1, 0.6, 2)
	s.Runs[0].Status = record.Failed
	want(t, asked(0, s), "control", row{"in_goal": 0.0})
}

func TestExplorersWithDifferentBudgets(t *testing.T) {
	failing := synthetic.Exploration("c", "maze", 6, 5000, 0.54)
	failing.Runs[5].Status, failing.Runs[5].Coverage = record.Failed, failing.Runs[5].Coverage[:3]
	results := asked(0, synthetic.Exploration("a", "maze", 5, 20000, 0.31), synthetic.Exploration("b", "maze", 5, 5000, 0.5), failing,
		synthetic.Exploration("a", "other", 5, 5000, 0.5), synthetic.Exploration("b", "other", 5, 1000, 0.25))
	want(t, results, "coverage", row{"arm": "b", "coverage": 0.5}, row{"arm": "c", "coverage": 0.45},
		row{"arm": "a", "coverage": 0.31, "dataset_coverage": 0.155, "final_coverage": 1.0}, row{"shared_steps": 1000.0, "coverage": 0.1}, row{})
	want(t, results, "steps_to_cover", row{"median": 14600.0}, row{"median": nil, "median_limit": 5000.0}, row{}, row{}, row{})
	want(t, results, "first_crossing", row{}, row{}, row{"arm": "c", "never": 1.0 / 6}, row{}, row{})
	want(t, results, "control", row{"arm": "b"}, row{"arm": "c"}, row{"arm": "a", "transitions": 5000.0}, row{"transitions": 20000.0}, row{"env": "other", "arm": "a"})
}

func TestSomeRunsGoOnLonger(t *testing.T) {
	s := synthetic.Exploration("a", "maze", 5, 10000, 0.3)
	s.Runs = append(s.Runs, synthetic.Exploration("a", "maze", 10, 5000, 0.5).Runs[5:]...)
	want(t, asked(0, s), "coverage", row{"coverage": 0.4, "final_coverage": 0.6})
	want(t, asked(0, s), "control", row{"n": 10.0}, row{"n": 5.0})
}

func TestEachExperimentHasItsOwnTables(t *testing.T) {
	arms := map[string][]string{}
	for _, table := range Tables(asked(0, series("learns", learns(5, 200)), synthetic.Control("fits", "plane", 2, 0.5, 1), synthetic.Exploration("walks", "maze", 2, 5000, 0.5))) {
		for _, row := range table.Rows {
			arms[table.Name] = append(arms[table.Name], row[0].Text)
		}
	}
	learner, walker, both := []string{"learns"}, []string{"walks"}, []string{"fits", "walks"}
	if want := (map[string][]string{"first_success": learner, "solved": learner, "returns": learner, "cost": learner,
		"coverage": walker, "steps_to_cover": walker, "first_crossing": walker, "control": both, "prediction": both}); !maps.EqualFunc(arms, want, slices.Equal) {
		t.Errorf("got %v", arms)
	}
}
