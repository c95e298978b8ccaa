package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	_ "github.com/ctlbench/ctlbench/baselines/ace"
	_ "github.com/ctlbench/ctlbench/baselines/lqr"
	"github.com/ctlbench/ctlbench/exact"
	_ "github.com/ctlbench/ctlbench/gym/cartpole"
	"github.com/ctlbench/ctlbench/harness/internal/compare"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/runner"
	"github.com/ctlbench/ctlbench/harness/internal/store"
	studies "github.com/ctlbench/ctlbench/harness/internal/study"
	"github.com/ctlbench/ctlbench/harness/record"
	"gonum.org/v1/gonum/stat/distuv"
)

type quiet struct{}

func (quiet) Note(string)                         {}
func (quiet) Planned(int, int)                    {}
func (quiet) Finished(*record.Entry, *record.Run) {}

// played returns an agent's real runs under a budget, on tuning seeds.
func played(t *testing.T, agent string, flags studies.Flags) *metric.Arm {
	flags.Agents, flags.Seeds = []string{agent}, new(fmt.Sprint("10000-", 10000+poolSeeds-1))
	dir := t.TempDir()
	plan, err := new(studies.Study).Resolve(&flags)
	if err == nil {
		err = runner.Run(context.Background(), plan, dir, runner.Options{Observer: quiet{}})
	}
	if err == nil {
		_, err = store.Export(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return read(t, dir, agent, "CartPole-v1")
}

func read(t *testing.T, dir, label, task string) *metric.Arm {
	folders, err := compare.Read(dir)
	if err == nil {
		err = compare.Select(folders, []string{label}, []string{task})
	}
	if err != nil {
		t.Fatal(err)
	}
	return folders[0].Arms[0]
}

// drawn returns so many of a pool's runs, drawn with replacement and under seeds of their own.
func drawn(random *exact.Rand, pool *metric.Arm, label string, first, n int) *metric.Arm {
	a := pool.Only(func(*metric.Row) bool { return false })
	for seed := range n {
		i := random.IntN(len(pool.Rows))
		a.Label, a.Rows = label, append(a.Rows, pool.Rows[i])
		a.Rows[seed].Seed = uint64(first + seed)
		for name, column := range pool.Columns {
			a.Columns[name] = append(a.Columns[name], column[i])
		}
	}
	return a
}

// tally counts the false verdicts of one cell: of compare, of each metric were it asked for alone, and of the gate.
func tally(t *testing.T, a, b *metric.Arm, sizes [2]int) map[string]int {
	random, wrong := exact.NewRand(uint64(1000*sizes[0]+sizes[1])), map[string]int{}
	count := func(name string, verdict bool) {
		if wrong[name] += 0; verdict {
			wrong[name]++
		}
	}
	for range draws {
		candidate, reference := drawn(random, a, "a", 0, sizes[0]), drawn(random, b, "b", 1000, sizes[1])
		c, err := compare.New([]compare.Folder{{Arms: []*metric.Arm{candidate, reference}}}, compare.Options{})
		if err != nil {
			t.Fatal(err)
		}
		count("compare", slices.ContainsFunc(c.Findings, (*compare.Finding).Differs))
		for _, f := range c.Findings {
			count(f.Metric(), f.Uncorrected < compare.Level)
		}
		reference.Label = candidate.Label
		count("gate", check(t, one(candidate), one(reference)).regressions() != nil)
	}
	return wrong
}

// TestCalibration sets an agent against itself. With -v it prints the table in docs/compare.md.
func TestCalibration(t *testing.T) {
	const published = "../../../results/"
	long, short := played(t, "ace", studies.Flags{Episodes: new(300)}), played(t, "ace", studies.Flags{Episodes: new(30), Evaluate: new(10)})
	manySteps, fewSteps := played(t, "ace", studies.Flags{Steps: new(50000)}), played(t, "ace", studies.Flags{Steps: new(2000), EvaluateSteps: new(1000)})
	tied := played(t, "lqr", studies.Flags{Episodes: new(5)})
	follower := read(t, published+"transfer", "generative:compact", "CartPole-v1")
	explorer := read(t, published+"exploration-variants", "explore:uniform", "Corridor-v0")
	fitter := read(t, published+"e2c-presets", "e2c:compact", "Planar-v0")
	sizes := [][2]int{{2, 2}, {2, 245}, {245, 2}, {3, 245}, {5, 5}, {5, 245}, {245, 5}, {10, 10}, {30, 30}, {100, 100}, {245, 245}}
	tested := map[string]bool{}
	planner, racer := read(t, published+"goals", "generative", "CartPole-v1"), read(t, published+"suite", "random:search", "CartPole-v1")
	for _, c := range []struct {
		name string
		a, b *metric.Arm
	}{
		{"300 episodes", long, long}, {"30 episodes", short, short}, {"2,000 steps", fewSteps, fewSteps}, {"ties", tied, tied},
		{"30 episodes against 300", short, long}, {"50,000 steps against 300 episodes", manySteps, long}, {"2,000 steps against 50,000", fewSteps, manySteps},
		{"transfer", follower, follower}, {"exploration", explorer, explorer}, {"control", fitter, fitter},
		{"goals", planner, planner}, {"suite", racer, racer},
	} {
		total, worst := map[string]int{}, map[string]int{}
		for _, size := range sizes {
			for name, wrong := range tally(t, c.a, c.b, size) {
				rate, column := compare.Level, name
				if tested[name] = true; name == "gate" {
					rate = falseAlarms
				} else if name != "compare" {
					column = "one metric"
				}
				total[name], worst[column] = total[name]+wrong, max(worst[column], wrong)
				// There are hundreds of cells, so only a large surprise is a fault.
				if (distuv.Binomial{N: draws, P: rate}).Survival(float64(wrong)-0.5) < 1e-4 {
					t.Errorf("%s, %d seeds against %d: %s is wrong %d times in %d", c.name, size[0], size[1], name, wrong, draws)
				}
			}
		}
		var row []string
		for _, name := range []string{"compare", "gate"} {
			row = append(row, fmt.Sprintf("%.1f%% | %.1f%%", 100*float64(total[name])/draws/float64(len(sizes)), 100*float64(worst[name])/draws))
		}
		t.Logf("| %s | %s | %.1f%% |", c.name, strings.Join(row, " | "), 100*float64(worst["one metric"])/draws)
		if refutes(total["compare"], draws*len(sizes), compare.Level) || refutes(total["gate"], draws*len(sizes), falseAlarms) {
			t.Errorf("%s: too many false verdicts over all sizes: %v", c.name, total)
		}
	}
	for _, name := range compare.MetricNames() {
		if !tested[name] {
			t.Errorf("no cell tests %s", name)
		}
	}
}
