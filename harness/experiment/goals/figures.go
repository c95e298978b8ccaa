package goals

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/ctlbench/ctlbench/harness/internal/chart"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
)

// The figure of scores shows at most so many goals and labels. Its data holds all.
const mostGoals, mostLabels = 40, 8

// Scores beyond these are drawn at them, so that they do not squeeze the others.
const lowestShown, highestShown = -0.5, 1.5

func figures(study *present.Study) []*chart.Figure {
	var plan chart.Plan
	plan.Add(func() *chart.Sheet { return scoreFigure(study) })
	for _, t := range study.Tasks() {
		if t = t.Those(func(a *metric.Arm) bool { return scheduleOf(a.Entry).Oracle == nil }); len(t.Arms) > 0 {
			plan.Add(func() *chart.Sheet {
				return t.ByArm("goal-cost", "Cost under new goals", "The mean cost of a step over the goals, with 95% intervals over seeds. The task has no true model to score it by.",
					chart.Measure{Key: goalCost.Name, Axis: chart.Axis{Label: "Mean cost of a step"}, Of: metric.Means(goalCost, t.Arms)})
			})
		}
	}
	return plan.Make()
}

// scoreFigure has a row for each goal, and in it a line for each label.
func scoreFigure(study *present.Study) *chart.Sheet {
	all := slices.DeleteFunc(results(study.Arms), func(r *result) bool { return len(r.scores) == 0 })
	if len(all) == 0 {
		return nil
	}
	inks := map[*metric.Arm]color.Color{}
	for _, t := range study.Tasks() {
		for _, a := range t.Arms {
			inks[a] = t.Pen(a).Color
		}
	}
	f := chart.NewSheet(study.Arms, "goals", []string{"scores"}, "A change of goal",
		chart.Words("arm"), chart.Words("env"), chart.Words("goal"), chart.Numbers("n"), chart.Estimates(goalScore.Name), chart.Estimates("unchanged_score"))
	var labels, rows []string
	for _, t := range totals(all) {
		if len(labels) < mostLabels {
			labels, f.Legend = append(labels, t.arm.Label), append(f.Legend, chart.DotKey(t.arm.Label, inks[t.arm]))
		}
	}
	rowOf := func(r *result) string { return present.Setting(r.arm) + ": " + r.Name }
	for _, r := range all {
		if len(rows) < mostGoals && !slices.Contains(rows, rowOf(r)) {
			rows = append(rows, rowOf(r))
		}
	}
	slices.Reverse(rows)
	p := &chart.Panel{X: chart.Axis{Label: "Score (0 = random actions, 1 = planning on the true model)"}}
	for _, row := range rows {
		p.Y.Names = append(p.Y.Names, chart.FitLabel(row, 0.42*f.Width))
	}
	for _, x := range []float64{0, 1} {
		p.Line(chart.GuidePen, chart.XY(x, -0.5), chart.XY(x, float64(len(rows))-0.5))
	}
	for _, r := range all {
		score, unchanged := meanOf(r.scores), meanOf(r.unchanged)
		f.AddRow(r.arm.Label, r.arm.Env, r.Name, score.N, score, unchanged)
		row, line := slices.Index(rows, rowOf(r)), slices.Index(labels, r.arm.Label)
		if row < 0 || line < 0 {
			continue
		}
		y := float64(row) + 0.7*(0.5-(float64(line)+0.5)/float64(len(labels)))
		at := func(x float64) chart.Point { return chart.XY(min(max(x, lowestShown), highestShown), y) }
		p.Symbol(chart.RingKey("", inks[r.arm]), at(unchanged.Value))
		p.Interval(chart.DotKey("", inks[r.arm]), inks[r.arm], at(score.Low), at(score.Value), at(score.High))
	}
	f.Legend = append(f.Legend, chart.RingKey("its unchanged policy", color.Black))
	f.Panels, f.RowHeight = []*chart.Panel{p}, 34+vg.Length(len(rows)*(6+7*len(labels)))
	f.Caption = "Each frozen policy is given a cost that it never trained on, and no further experience. Means with 95% intervals over seeds (" +
		chart.Seeds(study.Arms) + "). What lies beyond -0.5 or 1.5 is drawn there. The oracle's search is not exhaustive, so a score can pass 1."
	f.Headline, f.Sentence = 2, "How well each trained agent meets goals that it never trained on. A dot at 1 is as good as planning on the true model; a ring is the same policy left as it was."
	return f
}
