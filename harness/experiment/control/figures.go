package control

import (
	"fmt"

	"github.com/ctlbench/ctlbench/harness/internal/chart"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/scoring"
	"github.com/ctlbench/ctlbench/harness/record"
)

// figures sets scores side by side on one setting of a task, and pictures on all of its settings.
func figures(study *present.Study) []*chart.Figure {
	var plan chart.Plan
	add := func(name func(*metric.Arm) string, makers ...func(scoring.Task) *chart.Sheet) {
		for _, t := range scoring.Tasks(study, name, models, func(a *metric.Arm) bool { return models(a).FarError().Known() }) {
			for _, maker := range makers {
				plan.Add(func() *chart.Sheet { return maker(t) })
			}
		}
	}
	add(present.Setting, byArm)
	add(present.Setting, errorsAhead)
	add(present.Env, latentMaps, frames, paths)
	return plan.Make()
}

// byArm ranks the arms by their share of steps in the goal, and shows their models' error beside it.
func byArm(t scoring.Task) *chart.Sheet {
	if len(t.Arms) < 2 {
		return nil
	}
	caption := fmt.Sprintf("Share of steps in the goal and prediction error, after training on %d transitions: means with 95%% intervals over models. %s",
		t.Arms[0].Entry.Control.Transitions, scoring.MeasuresCaption)
	ceilings := present.Those(t.Arms, isCeiling)
	if len(ceilings) > 0 {
		caption += " The other dotted lines are the ceiling: planning on the true model."
	}
	f := t.ByArm("control", "Control", caption, t.Measures(ceilings)...)
	if f != nil {
		f.Sentence = "How much of the time each arm keeps the system in the goal, and how well its learned model predicts."
	}
	return f
}

// errorsAhead draws the prediction error against the number of steps ahead.
func errorsAhead(t scoring.Task) *chart.Sheet {
	if t.Arms = t.Predictors(); len(t.Arms) == 0 || len(t.Arms) > chart.MaxCurves {
		return nil
	}
	f, p := t.NewCurves("prediction", "Prediction error", chart.Axis{Label: "Steps ahead (0 is the reconstruction)"}, t.ErrorAxis("Squared error"),
		chart.Numbers("ahead"), chart.Numbers("still_error"), chart.Estimates("error"))
	f.Caption = "Error on fresh random trajectories, summed over an observation: means over models. The 95% intervals are in the data."
	curves := make([][]chart.Mean, len(t.Arms))
	var guide []chart.Point
	for i, a := range t.Arms {
		for ahead := range record.PredictionSteps + 1 {
			model, still := models(a).Error(ahead)
			f.AddRow(a.Label, a.Env, model.N, ahead, still.Value, model)
			if curves[i] = append(curves[i], chart.Mean{At: float64(ahead), Estimate: model}); i == 0 {
				guide = append(guide, chart.XY(float64(ahead), still.Value))
			}
		}
	}
	p.Line(chart.GuidePen, guide...)
	f.Legend = append(t.Curves(p, curves, false), chart.LineKey("predicting no movement", chart.GuidePen))
	return f
}
