package tune_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	_ "github.com/ctlbench/ctlbench/cli" // the built-in tasks and agents
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness"
	"github.com/ctlbench/ctlbench/harness/store"
)

type dialSettings struct {
	X       float64 `doc:"episodes of pushing left are 2|x - 7|, and up to 2 more by chance"`
	Crashes bool    `doc:"fail on every other seed"`
}

// dial lets the pole fall for a number of episodes that its setting decides, and then balances it.
type dial struct {
	episodesLeft float64
	crashes      bool
}

func (d *dial) Act(action, obs []float32) error {
	if action[0] = 0; d.episodesLeft <= 0 && 0.05*obs[0]+0.1*obs[1]+obs[2]+0.3*obs[3] > 0 {
		action[0] = 1
	}
	return nil
}

func (d *dial) Observe(t agents.Transition) error {
	if t.End != gym.Running {
		if d.episodesLeft--; d.crashes {
			return errors.New("crashed")
		}
	}
	return nil
}

func init() {
	agents.Register(agents.Definition[dialSettings]{Name: "dial", Version: 1, Defaults: dialSettings{X: 1},
		New: func(_ gym.Spec, s dialSettings, seed uint64) (agents.Agent, error) {
			return &dial{2*math.Abs(s.X-7) + exact.NewRand(seed).Uniform(0, 2), s.Crashes && seed%2 == 1}, nil
		}})
}

type candidate struct {
	Arm       string
	N, Failed int
}

// tuned runs the command, and returns the rows of its first ranking.
func tuned(t *testing.T, args ...string) []candidate {
	t.Helper()
	var out, messages strings.Builder
	if harness.Execute(append([]string{"tune", "--format", "json"}, args...), &out, &messages) != 0 {
		t.Fatal(messages.String())
	}
	var tables []struct{ Rows []candidate }
	if err := json.Unmarshal([]byte(out.String()), &tables); err != nil {
		t.Fatalf("%v: %.300s", err, out.String())
	}
	return tables[0].Rows
}

func studyFile(t testing.TB, text string) (file, out string) {
	dir := t.TempDir()
	file = filepath.Join(dir, "s.toml")
	if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return file, filepath.Join(dir, "out")
}

func best(t *testing.T, out string) string {
	text, err := os.ReadFile(filepath.Join(out, "best.toml"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

const (
	race  = "episodes = 20\nstop_at = 'first-success'\n"
	arm   = "[[arm]]\nagent = 'dial'\n"
	sweep = "grid = {x = [0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 30, 40, 50, 60, 70]}\n"
)

func TestFindsTheBestSetting(t *testing.T) {
	for name, c := range map[string]struct{ study, winner, outcome string }{
		"grid":                  {race + arm + sweep, "dial x=7", "It beats the defaults in first_success"},
		"range":                 {race + arm + "range.x.integer = [0, 20]\n", "dial x=7", "It beats"},
		"vary":                  {race + arm + "vary = {x = [1, 7, 30]}\n", "dial x=7", "It beats"},
		"steps":                 {"steps = 700\n" + arm + sweep, "dial x=7", "in steps_to_first_success"},
		"steps, in episodes":    {race + "[tune]\nmetric = 'steps_to_first_success'\n" + arm + sweep, "dial x=7", "It beats"},
		"a return":              {"episodes = 6\n[tune]\nmetric = 'final_return'\n" + arm + sweep, "dial x=7", "in final_return"},
		"two tasks":             {"envs = ['CartPole-v0', 'CartPole-v1']\n" + race + arm + sweep, "dial x=7", "It beats"},
		"failed runs count":     {race + arm + "grid = {x = [7], crashes = [true, false]}\n", "dial crashes=false x=7", "It beats"},
		"failed returns count":  {"episodes = 6\n[tune]\nmetric = 'mean_return'\n" + arm + "grid = {x = [7], crashes = [true, false]}\n", "dial crashes=false x=7", "It beats"},
		"the defaults are best": {race + arm + "set = {x = 7}\ngrid = {x = [2, 3]}\n", "dial x=3", "The defaults are kept"},
		"the defaults win":      {race + arm + "set = {x = 7}\nvary = {x = [2, 3]}\n", "dial", "The defaults won"},
	} {
		t.Run(name, func(t *testing.T) {
			file, out := studyFile(t, c.study)
			if got := tuned(t, file, "--out", out)[0].Arm; got != c.winner {
				t.Errorf("the winner is %q", got)
			}
			if text := best(t, out); !strings.Contains(text, c.outcome) || !strings.Contains(text, "\nx = 7.0\n") {
				t.Errorf("best.toml is\n%s", text)
			}
		})
	}
}

func TestTakesAFifthOfTheRunsAndNoPublishedSeed(t *testing.T) {
	file, out := studyFile(t, "seeds = '0-19'\n"+race+arm+sweep)
	tuned(t, file, "--out", out)
	results, err := store.Load(out)
	if err != nil {
		t.Fatal(err)
	}
	searched := 0
	for _, series := range results.Series {
		from := uint64(20_000)
		if !strings.HasSuffix(series.Arm, " (test)") {
			from, searched = 10_000, searched+len(series.Runs)
		}
		if seeds := series.Seeds(); seeds[0] != from || seeds[len(seeds)-1] >= from+20 {
			t.Errorf("%s has the seeds %v", series.Arm, seeds)
		}
	}
	if searched > 80 || searched < 60 {
		t.Errorf("the search took %d runs of 400", searched)
	}
}

// A folder may hold more seeds of some candidates than a search asks for. They must not count.
func TestTheChoiceIgnoresOtherRunsInTheFolder(t *testing.T) {
	file, out := studyFile(t, race+arm+sweep)
	want := fmt.Sprint(tuned(t, file, "--out", out+"-clean"))
	tuned(t, file, "--runs", "200", "--out", out)
	if got := fmt.Sprint(tuned(t, file, "--out", out)); got != want || best(t, out) != best(t, out+"-clean") {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRefusesBeforeAnyRun(t *testing.T) {
	for study, want := range map[string]string{
		arm:                                                      "nothing to search",
		arm + "grid = {env.length = [1, 2]}":                     "easiest task",
		arm + "grid = {y = [1, 2]}":                              `unknown setting "y"`,
		arm + "range = {x = [1, 2]}":                             "s.toml:1: the range of x has no scale",
		arm + "range = {x = 1}":                                  "a range is written as",
		arm + "range = {x = {}}":                                 "a range is written as",
		arm + "range.x.lg = [1, 2]":                              `unknown scale "lg"`,
		arm + "range.x.log = [0, 2]":                             "start above 0",
		arm + "range.x.linear = [2, 1]":                          "below its second",
		arm + "range.x.linear = [nan, 1]":                        "must be numbers",
		arm + "range.x.integer = [0.5, 2]":                       "whole numbers",
		arm + "range.x.linear = [1, 2, 3]":                       "two ends",
		arm + sweep + "range.x.linear = [1, 2]":                  "swept twice",
		arm + sweep + "candidates = 0":                           "candidates",
		arm + "candidates = 3":                                   "needs a range",
		arm + sweep + arm + "grid = {x = [1, 99]}":               "another label",
		"seeds = '9999-10000'\n" + arm + sweep:                   "both sides of 10000",
		"seeds = '18446744073709551615'\n" + arm + sweep:         "no higher ones",
		"[tune]\nruns = 5\n" + arm + sweep:                       "at least 30 runs",
		"[tune]\ntest_seeds = 0\n" + arm + sweep:                 "test_seeds",
		"[tune]\nmetrik = 'x'\n" + arm + sweep:                   `unknown key "metrik"`,
		"[tune]\nmetric = 'hold'\n" + arm + sweep:                `unknown metric "hold"`,
		race + "[tune]\nmetric = 'final_return'\n" + arm + sweep: "unequal training",
		race + "[tune]\nmetric = 'solved'\n" + arm + sweep:       "before they can show it",
	} {
		file, out := studyFile(t, study)
		var messages strings.Builder
		status := harness.Execute([]string{"tune", file, "--out", out}, io.Discard, &messages)
		if _, err := os.Stat(out); status != 2 || !strings.Contains(messages.String(), want) || err == nil {
			t.Errorf("%q: status %d and %q, want %q and no folder", study, status, messages.String(), want)
		}
	}
}
