package docs_test

import (
	"bytes"
	"encoding/csv"
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

type row = map[string]string

func rows(t *testing.T, text []byte) (all []row) {
	t.Helper()
	lines, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range lines[1:] {
		r := row{}
		for i, key := range lines[0] {
			r[key] = line[i]
		}
		all = append(all, r)
	}
	return all
}

// published returns the first row of a study's summary.csv that has all the wanted cells, which are given as KEY=VALUE.
func published(t *testing.T, study string, wanted ...string) row {
	t.Helper()
	all := rows(t, []byte(read(t, filepath.Join("../results", study, "summary.csv"))))
	i := slices.IndexFunc(all, func(r row) bool {
		return !slices.ContainsFunc(wanted, func(cell string) bool {
			key, value, _ := strings.Cut(cell, "=")
			return r[key] != value
		})
	})
	if i < 0 {
		t.Fatalf("%s has no row with %q", study, wanted)
	}
	return all[i]
}

// number finds a figure, but not the digits in a name such as CartPole-v1 or e2c.
var number = regexp.MustCompile(`(?:^|[^\pL\d.,-])(\d+(?:,\d{3})*(?:\.\d+)?)(%?)`)

// agree wants the numbers of a text to be the sources, in order, each rounded to the digits shown.
func agree(t *testing.T, text string, sources ...string) {
	t.Helper()
	shown := number.FindAllStringSubmatch(regexp.MustCompile(`\]\([^)]*\)`).ReplaceAllString(text, "]"), -1)
	if len(shown) != len(sources) {
		t.Fatalf("%d numbers have %d sources in: %s", len(shown), len(sources), text)
	}
	for i, match := range shown {
		digits := strings.ReplaceAll(match[1], ",", "")
		_, decimals, _ := strings.Cut(digits, ".")
		value, _ := strconv.ParseFloat(digits, 64)
		source, err := strconv.ParseFloat(sources[i], 64)
		if match[2] == "%" {
			source *= 100
		}
		if err != nil || math.Abs(value-source) > 0.5001*math.Pow(10, -float64(len(decimals))) {
			t.Errorf("%s%s should be %s in: %s", match[1], match[2], sources[i], text)
		}
	}
}

// estimate returns a value and, if the text shows one, its interval.
func estimate(r row, key, text string) []string {
	if strings.Contains(text, "[") {
		return []string{r[key], r[key+"_low"], r[key+"_high"]}
	}
	return []string{r[key]}
}

func TestTheREADMEsTableIsThatOfResults(t *testing.T) {
	lines := found(t, "../README.md", "(?m)^\\| `(.*\\|.*\\|.*\\|.*\\|.*) \\|$")
	if len(lines) == 0 {
		t.Fatal("the README has no table of agents")
	}
	for _, line := range lines {
		cells := strings.Split(line, "|")
		arm := "arm=" + strings.Trim(cells[0], "` ")
		for i, source := range [][3]string{{"first-success", "first_success", "restricted_mean"}, {"transfer", "transfer", "hold"}, {"transfer", "transfer", "tracking_error"}} {
			if cell := strings.TrimSpace(cells[i+2]); cell != "" {
				agree(t, cell, estimate(published(t, source[0], "table="+source[1], arm, "env=CartPole-v1"), source[2], cell)...)
				if given := published(t, source[0], "table=cost", arm)["given"]; given != strings.TrimSpace(cells[1]) {
					t.Errorf("%s is given %q in %s", arm, given, source[0])
				}
			}
		}
	}
}

func TestTheREADMEsSentencesAreThoseOfResults(t *testing.T) {
	paragraph := func(start string) string {
		return found(t, "../README.md", "(?ms)^("+regexp.QuoteMeta(start)+".*?)\n\n")[0]
	}
	const interval = "["
	first := published(t, "paper", "table=first_success")
	short, long := published(t, "paper-transfer", "table=transfer"), published(t, "paper-long-training", "table=transfer")
	agree(t, paragraph("**The paper's controller"), slices.Concat(estimate(first, "mean_of_successes", interval), []string{"32", first["never"], first["n"]},
		estimate(short, "hold", interval), []string{"5000", "500"}, estimate(long, "hold", interval), []string{"3000"}, estimate(long, "tracking_error", interval))...)

	inGoal := func(env, goal string) string {
		return published(t, "control", "table=control", "arm=e2c", "env="+env, "goal="+goal, "env_settings=")["in_goal"]
	}
	steps := func(arm string) string {
		return published(t, "exploration", "table=steps_to_cover", "arm="+arm, "env=Corridor-v0")["median"]
	}
	agree(t, paragraph("**From pixels"), inGoal("Planar-v0", "planar"), inGoal("PixelPendulum-v0", "balance"), inGoal("PixelPendulum-v0", "swing-up"),
		"0.9", steps("explore"), steps("explore:sticky"))
}

// TestEachPublishedSummaryIsThatOfItsRuns takes the figures again from runs.csv, with today's metrics.
func TestEachPublishedSummaryIsThatOfItsRuns(t *testing.T) {
	output, err := exec.Command("ctlbench", "compare", "../results", "--metric", "hold", "--format", "csv").Output()
	if err != nil {
		t.Fatal(err)
	}
	summaries, checked := map[string][]row{}, 0
	for _, arm := range rows(t, output) {
		if !strings.HasSuffix(arm["table"], "arms") {
			continue
		}
		if summaries[arm["study"]] == nil {
			summaries[arm["study"]] = rows(t, []byte(read(t, filepath.Join("../results", arm["study"], "summary.csv"))))
		}
		for _, r := range summaries[arm["study"]] {
			// These are the tables' columns that hold a metric of runs.csv, summed up as compare does.
			for key, metric := range map[string]map[string]string{"first_success": {"median": "first_success"}, "solved": {"median": "solved"},
				"transfer": {"hold": "hold", "tracking_error": "tracking_error"}, "coverage": {"final_coverage": "coverage"}, "steps_to_cover": {"median": "steps_to_cover"}}[r["table"]] {
				if r["arm"] == arm["arm"] && r["env"] == arm["env"] && arm[metric] != "" {
					if checked++; r[key] != arm[metric] || r["n"] != arm["n"] {
						t.Errorf("%s, %s on %s: %s is %s in the summary, and %s by runs.csv", arm["study"], r["arm"], r["env"], metric, r[key], arm[metric])
					}
				}
			}
		}
	}
	if checked < 100 {
		t.Errorf("only %d figures were checked", checked)
	}
}

func TestTheGoalsTableIsThatOfResults(t *testing.T) {
	lines := found(t, "goals.md", "(?m)^\\| `(.*\\|.*\\|.*\\|.*\\|.*) \\|$")
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Count(line, " | ") != 4 })
	if len(lines) == 0 {
		t.Fatal("goals.md has no table of agents")
	}
	for _, line := range lines {
		cells := strings.Split(line, " | ")
		r := published(t, "goals", "table=goal-scores", "arm="+strings.Trim(cells[0], "`"), "given="+cells[1], "n="+cells[2])
		agree(t, cells[3], estimate(r, "goal_score", cells[3])...)
		lowest, negative := strings.CutPrefix(cells[4], "-")
		source, isNegative := strings.CutPrefix(r["lowest_score"], "-")
		if agree(t, lowest, source); negative != isNegative {
			t.Errorf("%s should be %s", cells[4], r["lowest_score"])
		}
	}
}

func TestTheControlTablesAreThoseOfResults(t *testing.T) {
	// Each column is a goal, and the task's changes.
	columns := map[int][][2]string{
		4: {{"planar", ""}, {"planar", "noise=1"}, {"balance", ""}, {"swing-up", ""}},
		2: {{"cart-pole", ""}, {"three-link", ""}},
	}
	lines := found(t, "results.md", "(?m)^\\| `((?:e2c|oracle|random)[a-z:]*` \\| [a-z ]+ \\| \\d+ \\| .*)\\|$")
	if len(lines) == 0 {
		t.Fatal("results.md has no table of control")
	}
	for _, line := range lines {
		cells := strings.Split(line, "|")
		agent, scores, study := strings.Trim(cells[0], "` "), cells[3:], "control"
		if agent == "e2c:paper" {
			study = "e2c-paper"
		} else if strings.Contains(agent, ":") && len(scores) == 4 {
			study = "e2c-presets"
		}
		for i, column := range columns[len(scores)] {
			if strings.TrimSpace(scores[i]) == "" {
				continue
			}
			arm := agent
			if column[1] != "" {
				arm += " env." + column[1]
			}
			r := published(t, study, "table=control", "arm="+arm, "goal="+column[0], "given="+strings.TrimSpace(cells[1]), "n="+strings.TrimSpace(cells[2]))
			agreeInPercent(t, scores[i], r)
		}
	}
}

func TestTheDisturbancesTableIsThatOfResults(t *testing.T) {
	lines := found(t, "results.md", "(?m)^\\| `(e2c[a-z:]*` \\| `.*)\\|$")
	if len(lines) == 0 {
		t.Fatal("results.md has no table of disturbances")
	}
	for _, line := range lines {
		cells := strings.Split(strings.NewReplacer("`", "", " | ", "|").Replace(line), "|")
		arm := strings.TrimSuffix(cells[0]+" env.disturbance="+cells[1], " env.disturbance=none")
		for i, goal := range []string{"planar", "balance", "swing-up"} {
			if cell := strings.TrimSpace(cells[3+i]); cell != "" {
				agreeInPercent(t, cell, published(t, "disturbances", "table=control", "arm="+arm, "goal="+goal, "n="+cells[2]))
			}
		}
	}
}

// agreeInPercent wants a share of steps in the goal, whose interval has no percent signs.
func agreeInPercent(t *testing.T, cell string, r row) {
	t.Helper()
	agree(t, strings.NewReplacer(",", "%,", "]", "%]").Replace(cell), estimate(r, "in_goal", cell)...)
}
