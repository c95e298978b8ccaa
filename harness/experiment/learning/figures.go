package learning

import (
	"fmt"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/chart"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/stats"
	"github.com/ctlbench/ctlbench/harness/internal/table"
)

// logFrom is the ratio of an axis's ends from which it is logarithmic, so that an agent that needs 3 episodes and one that needs 300 both show.
const logFrom = 60

// clock is a measure of training that figures are drawn against.
type clock struct {
	// suffix ends the kind of its figures, and one names a single unit.
	suffix, one, label string
	// wait is the first success in its unit, and returns the return that its interval plot shows.
	wait, returns *metric.Metric
}

var (
	inEpisodes = clock{"", "episode", "Episode", firstSuccess, meanReturn}
	inSteps    = clock{"-steps", "step", "Step", stepsToFirstSuccess, finalReturn}
)

func figures(study *present.Study) []*chart.Figure {
	var plan chart.Plan
	for _, t := range study.Tasks() {
		if len(trained(t.Arms)) == 0 {
			continue
		}
		for _, base := range sweeps(t.Arms) {
			plan.Add(func() *chart.Sheet { return sensitivity(t, base) })
		}
		for _, c := range []clock{inSteps, inEpisodes} {
			counts := c == inEpisodes || countsSteps(t.Arms)
			if counts && len(t.Arms) <= chart.MaxCurves {
				plan.Add(func() *chart.Sheet { return c.successCurves(t) }, func() *chart.Sheet { return c.trainingCurves(t) })
			}
			if plan.Add(func() *chart.Sheet { return c.evaluationCurves(t) }); counts && len(t.Arms) > 1 {
				plan.Add(func() *chart.Sheet { return c.byArm(t, horizons(study.Study, c.wait, t.Arms)[t.Name]) })
			}
		}
	}
	return plan.Make()
}

// longest returns the length of the arm's longest run.
func (c clock) longest(a *metric.Arm) (length int) {
	for i := range a.Rows {
		length = max(length, a.Rows[i].Length(c.wait.Unit))
	}
	return length
}

// successCurves is the paper's Fig. 2, bottom, as cumulative shares, which can share a panel and count the runs that never succeed.
func (c clock) successCurves(t chart.Task) *chart.Sheet {
	if t = t.Those(func(a *metric.Arm) bool { return a.Sample(c.wait).Unusable == "" }); len(t.Arms) == 0 {
		return nil
	}
	f, p := t.NewCurves("first-success"+c.suffix, "First success", chart.Axis{Label: c.label}, chart.Axis{Label: "Runs that have succeeded (%)"},
		chart.Numbers(c.one), chart.Estimates("share_succeeded"))
	survival, ends, earliest, cut := make([]stats.Curve, len(t.Arms)), make([]float64, len(t.Arms)), math.Inf(1), false
	for i, a := range t.Arms {
		s := a.Sample(c.wait)
		if _, ends[i] = a.Limits(c.wait.Unit); math.IsInf(ends[i], 1) {
			ends[i] = float64(c.longest(a))
		}
		survival[i], cut = s.Curve(), cut || s.Known < ends[i]
		ends[i] = max(min(ends[i], s.Known, survival[i].Covered), 1)
		if earliest = min(earliest, ends[i]); len(survival[i].Steps) > 0 {
			earliest = min(earliest, survival[i].Steps[0].At)
		}
	}
	start := 1.0
	if c == inSteps {
		start = math.Pow10(int(math.Log10(max(earliest-1, 1))))
	}
	p.X.Log = slices.Max(ends) > logFrom*start
	p.Y.Include(0, 100)
	curves := make([][]chart.Mean, len(t.Arms))
	for i, a := range t.Arms {
		curves[i] = chart.Reached(survival[i], start, ends[i], func(at float64, share stats.Estimate) {
			f.AddRow(a.Label, a.Env, share.N, table.Number(at), share)
		})
	}
	// The intervals of a share are wide: with more arms or fewer runs they would hide the lines.
	bands, intervals := false, "The 95% intervals are in the data."
	if len(t.Arms) <= 3 && !slices.ContainsFunc(t.Arms, func(a *metric.Arm) bool { return len(a.Rows) < 20 }) {
		bands, intervals = true, "Bands are 95% intervals."
	}
	f.Legend = t.Curves(p, curves, bands)
	f.Headline, f.Sentence = 2, fmt.Sprintf("How many %s each agent needs for its first success. The further left a line rises, the sooner its runs succeed.", c.wait.Unit)
	f.Caption = fmt.Sprintf("Share of the runs that have had a successful episode (rule: %s), by Kaplan-Meier. A line ends with its arm's budget, "+
		"and a failed run never succeeds. %s", t.Arms[0].Entry.Spec.Success, intervals)
	if cut {
		f.Caption += fmt.Sprintf(" Where a limit other than one on %s ended a run without a success, the line ends with the first such run.", c.wait.Unit)
	}
	return f
}

// byArm ranks the arms by first success, and shows their returns beside it.
func (c clock) byArm(t chart.Task, horizon float64) *chart.Sheet {
	label, caption := string(c.wait.Unit), "Means with 95% intervals."
	if !math.IsInf(horizon, 1) {
		label += fmt.Sprintf(", cut at %.0f", horizon)
		caption += fmt.Sprintf(" A run with no success by %s %.0f counts as %.0[2]f.", c.one, horizon)
	}
	first := t.Measure("restricted_mean", chart.Axis{Label: "First success (" + label + ")", Whole: true}, metric.Lower, func(a *metric.Arm) stats.Estimate {
		if s := a.Sample(c.wait); s.Unusable == "" {
			return newWait(s, horizon).restrictedMean.Within(1, math.Inf(1))
		}
		return stats.Unknown(len(a.Rows))
	})
	if slices.ContainsFunc(t.Arms, func(a *metric.Arm) bool { return noRule(a) == "" && !first.Of[a].Known() }) {
		caption += fmt.Sprintf(" An arm has no mean first success if a limit other than one on %s ended a run that had none.", c.wait.Unit)
	}
	if first.Axis.Log = first.Range().High > 10*first.Range().Low; c == inEpisodes {
		first.Axis.Include(1)
	}
	measures := []chart.Measure{first}
	add := func(m *metric.Metric, label string) {
		if window := present.CommonWindow(m, t.Arms); window != "" {
			measures = append(measures, chart.Measure{Key: m.Name, Axis: chart.Axis{Label: label + window}, Better: m.Better, Of: metric.Means(m, t.Arms)})
		}
	}
	add(c.returns, map[clock]string{inEpisodes: "Mean return, ", inSteps: "Return "}[c])
	// With so many arms there are no curves of evaluations.
	if len(t.Arms) > chart.MaxCurves {
		add(evalReturn, "Evaluation ")
	}
	return t.ByArm("arms"+c.suffix, "Learning", caption, measures...)
}
