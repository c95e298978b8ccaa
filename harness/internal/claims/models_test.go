package claims

import (
	"slices"
	"strings"
	"testing"

	_ "github.com/ctlbench/ctlbench/agents/e2c"
	_ "github.com/ctlbench/ctlbench/agents/explore"
	_ "github.com/ctlbench/ctlbench/baselines/oracle"
	_ "github.com/ctlbench/ctlbench/baselines/random"
	_ "github.com/ctlbench/ctlbench/gym/line"
	_ "github.com/ctlbench/ctlbench/gym/maze"
	_ "github.com/ctlbench/ctlbench/gym/pixelcartpole"
	_ "github.com/ctlbench/ctlbench/gym/pixelpendulum"
	_ "github.com/ctlbench/ctlbench/gym/planar"
	_ "github.com/ctlbench/ctlbench/gym/threelink"
	"github.com/ctlbench/ctlbench/harness/internal/study"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/harness/summary"
	"github.com/ctlbench/ctlbench/internal/synthetic"
)

// judgedIn returns the claim with the text, from one study of all the series.
func judgedIn(from record.Study, text string, series ...record.Series) Judgement {
	results := synthetic.Results(series...)
	results.Study = from
	all := Judge(Measure(summary.New(results)))
	return all[slices.IndexFunc(all, func(j Judgement) bool { return strings.Contains(j.Claim, text) })]
}

func TestThePolicyMustWinOnBothMazes(t *testing.T) {
	mazes := func(steps int, gains ...float64) (all []record.Series) {
		for i, gain := range gains {
			task := []string{"Obstacles-v0", "Corridor-v0"}[i]
			all = append(all, synthetic.Exploration("explore:adversarial", task, 10, steps, 0.5+gain), synthetic.Exploration("explore:uniform", task, 10, 10000, 0.5))
		}
		return all
	}
	for _, c := range []struct {
		series  []record.Series
		want    Verdict
		answers string
	}{
		{mazes(5000, 0.1, 0.1), Holds, "yes; yes"},
		{mazes(5000, 0.1, -0.1), Fails, "yes; no, it is worse"},
		{mazes(5000, 0.005, 0.1), TooFewSeeds, "no difference seen; yes"},
		{mazes(5000, 0.1), NotMeasured, "yes"},
		{mazes(4000, 0.1, 0.1), NotMeasured, ""},
	} {
		got := judgedIn(record.Study{}, "covers both mazes", c.series...)
		var answers []string
		for _, e := range got.Evidence {
			answers = append(answers, e.Answer)
		}
		if got.Verdict != c.want || strings.Join(answers, "; ") != c.answers {
			t.Errorf("%+v, want %s and %q", got, c.want, c.answers)
		}
	}
	if got := judgedIn(record.Study{}, "covers both mazes", mazes(5000, 0.1)...).Evidence[0].Measured; got != "+10.0 points [8.5, 11.5]" {
		t.Errorf("measured %s", got)
	}
}

func TestLabelsCountOnlyInTheirBuiltinStudy(t *testing.T) {
	for from, want := range map[record.Study]Verdict{
		{Name: "ablation", Profile: "full"}: Holds, {Name: "ablation", Profile: "quick"}: HoldsReduced,
		{Name: "ablation"}: NotMeasured, {Name: "control", Profile: "full"}: NotMeasured,
	} {
		got := judgedIn(from, "residual", synthetic.Control("base", "Planar-v0", 5, 0.5, 4), synthetic.Control("residual", "Planar-v0", 5, 0.5, 2))
		if got.Verdict != want {
			t.Errorf("%+v: %+v, want %s", from, got, want)
		}
	}
}

// A renamed arm or a changed preset would otherwise leave a claim unmeasured, without a word.
func TestTheBuiltinStudiesMeasureEveryClaim(t *testing.T) {
	var measured []Measurement
	for _, name := range []string{"control", "ablation", "exploration", "exploration-variants"} {
		file, err := study.Open(name, "full")
		if err != nil {
			t.Fatal(err)
		}
		plan, err := file.Resolve(&study.Flags{})
		if err != nil {
			t.Fatal(err)
		}
		results := record.Results{Study: plan.Study}
		for _, job := range plan.Jobs {
			s := synthetic.Control("", "", 1, 0.5, 1)
			if job.Exploration != nil {
				s = synthetic.Exploration("", "", 1, 5000, 0.5)
			}
			s.Entry = job.Entry
			var tasks []string
			if job.Control != nil {
				tasks = job.Control.Tasks
			} else {
				tasks = job.Exploration.Tasks
			}
			for i := range s.Runs[0].GoalTrials {
				if len(tasks) > 0 {
					s.Runs[0].GoalTrials[i].Task = tasks[i%len(tasks)]
				}
			}
			results.Series = append(results.Series, s)
		}
		measured = append(measured, Measure(summary.New(&results))...)
	}
	for i, j := range Judge(measured) {
		if c := paper().Claims[i]; c.hasTasks() && len(j.Evidence) != len(c.Tasks) {
			t.Errorf("%q is measured on %d of its %d tasks", j.Claim, len(j.Evidence), len(c.Tasks))
		}
	}
}

func TestBlowingUp(t *testing.T) {
	failed := synthetic.Control("multi-step unclipped", "Planar-v0", 15, 0.5, 1)
	for i := range failed.Runs {
		failed.Runs[i].Status = record.Failed
	}
	for i, s := range []record.Series{failed, synthetic.Control(failed.Arm, failed.Env, 15, 0.5, 3*synthetic.StillError), synthetic.Control(failed.Arm, failed.Env, 5, 0.5, 1)} {
		if got := judgedIn(record.Study{Name: "ablation", Profile: "full"}, "blows up", s); got.Verdict != []Verdict{Holds, Holds, Fails}[i] {
			t.Errorf("%d: %+v", i, got)
		}
	}
}

func TestTheRecordCountsUnderItsProtocolOnly(t *testing.T) {
	for name, c := range map[string]struct {
		alter func(*record.Series)
		want  Verdict
	}{
		"unaltered":    {func(*record.Series) {}, Holds},
		"one fails":    {func(s *record.Series) { s.Runs[0].Status = record.Failed }, TooFewSeeds},
		"more data":    {func(s *record.Series) { s.Control.Transitions *= 2 }, NotMeasured},
		"fewer trials": {func(s *record.Series) { s.Control.Trials = 3 }, NotMeasured},
		"noise":        {func(s *record.Series) { s.Task.Changed = []string{"noise"} }, NotMeasured},
	} {
		s := synthetic.Control("e2c", "Planar-v0", 10, 0.76, 1)
		c.alter(&s)
		if got := judgedIn(record.Study{}, "on the plane", s); got.Verdict != c.want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
