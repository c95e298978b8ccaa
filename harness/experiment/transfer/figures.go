package transfer

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/chart"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/stats"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/record"
)

// The most arms of a task that get their own grid: those that hold longest. With more than
// maxExamples arms, only the one that holds longest gets pictures of single episodes.
const maxGrids, maxExamples = 12, 5

func figures(study *present.Study) []*chart.Figure {
	var plan chart.Plan
	meanHolds := holds(study.Arms)
	for _, t := range study.Tasks() {
		if t = t.Those(func(a *metric.Arm) bool { return meanHolds[a].Known() }); len(t.Arms) > 1 {
			plan.Add(func() *chart.Sheet { return byArm(t) })
		}
		grids, examples := t.Arms, t.Arms
		if len(t.Arms) > maxExamples {
			grids = slices.SortedStableFunc(slices.Values(t.Arms), func(a, b *metric.Arm) int { return cmp.Compare(meanHolds[b].Value, meanHolds[a].Value) })
			grids, examples = grids[:min(len(grids), maxGrids)], grids[:1]
		}
		// The arm that the study names first is taken as its subject, however it did.
		subject := study.First(t.Arms)
		if subject != nil && !slices.Contains(grids, subject) {
			grids = append(slices.Clone(grids), subject)
		}
		for _, a := range grids {
			plan.Add(func() *chart.Sheet { return gridFigure(a, a == subject) })
		}
		for _, a := range examples {
			plan.Add(func() *chart.Sheet { return trajectories(a, t.Pen(a).Color) })
		}
		for _, a := range examples {
			plan.Add(func() *chart.Sheet { return imagination(a) })
		}
	}
	return plan.Make()
}

// byArm ranks the arms by how long they hold, and shows their tracking error beside it.
func byArm(t chart.Task) *chart.Sheet {
	held := chart.Measure{Key: hold.Name, Axis: chart.Axis{Label: "Mean hold (steps)"}, Better: hold.Better, Of: holds(t.Arms)}
	tracking := chart.Measure{Key: trackingError.Name, Axis: chart.Axis{Label: "Tracking error (1 = standing still)"}, Of: metric.Means(trackingError, t.Arms)}
	held.Axis.Include(0)
	tracking.Axis.Include(0, 1)
	return t.ByArm("transfer-arms", "Following a moving target", fmt.Sprintf("Means with 95%% intervals over seeds. Hold is over the whole grid. "+
		"The tracking error is over the cells with a period from %d and an amplitude from %g, or over all if the grid has none. "+
		"In a cell that a run does not hold for a period, it is at least 1.", trackedPeriod, trackedAmplitude), held, tracking)
}

// gridFigure is the paper's Fig. 4, with the tracking error beside it.
func gridFigure(a *metric.Arm, isMain bool) *chart.Sheet {
	grid := a.Entry.Transfer
	axis := func(label string, values []float64) chart.Axis {
		axis := chart.Axis{Label: label}
		for _, v := range values {
			axis.Names = append(axis.Names, chart.TickLabel(v))
		}
		return axis
	}
	x, y := axis("Period (steps)", grid.Periods), axis("Amplitude", grid.Amplitudes)
	f := chart.NewArmSheet(a, "transfer", a.Label+" following a moving target", chart.Words("arm"), chart.Words("env"), chart.Numbers("amplitude"), chart.Numbers("period"),
		chart.Numbers("n"), chart.Estimates(hold.Name), chart.Estimates(trackingError.Name), chart.Words("unreachable"))
	f.RowHeight, f.Columns, f.Panels = 185, 2, []*chart.Panel{
		{Title: "Hold time", X: x, Y: y, Bar: chart.NewScale("Mean hold (steps)", 0, float64(grid.Steps), false)},
		{Title: "Tracking error", X: x, Y: y, Bar: chart.NewScale("Error / that of standing still", 0, 1.2, true)}}
	f.Legend = []chart.Key{chart.LineKey("held a period or more", chart.OutlinePen), chart.PatchKey("no run holds a period", chart.BlankInk), chart.CrossKey("no controller can follow", color.Black)}
	f.Caption = fmt.Sprintf("After %d training episodes the frozen policy follows a sine for at most %d steps (n = %d, trials a cell: %d). "+
		"An agent that ignores the target holds longest, so the tracking error is beside the hold. Both are means over runs. An early fall would flatter the error, "+
		"so that of a run that does not hold for a period is at least 1, and a cell is blank if no run does. Errors from 1.2 up share one colour.", grid.After, grid.Steps, len(a.Runs), grid.Trials)
	if isMain {
		f.Headline, f.Sentence = 3, fmt.Sprintf("Whether %s, trained with its target at rest, survives a change of goal: "+
			"how long it lasts when the target moves, and how closely it follows. Bright is good.", a.Label)
	}

	byRun, inside := make([][]cell, len(a.Runs)), map[chart.Point]bool{}
	for i := range byRun {
		byRun[i] = cells(grid, &a.Runs[i])
	}
	for i, target := range byRun[0] {
		var steps, errors []float64
		for _, run := range byRun {
			steps, errors = append(steps, run[i].hold), append(errors, run[i].tracking)
			target.held, target.unreachable = target.held || run[i].held, target.unreachable || run[i].unreachable
		}
		held, tracking := stats.Mean(steps).Within(0, float64(grid.Steps)), stats.Unknown(len(errors))
		if target.held {
			tracking = trackingError.Within(stats.Mean(errors))
		}
		f.AddRow(a.Label, a.Env, table.Number(target.amplitude), table.Number(target.period), held.N, held, tracking, target.unreachable)
		at := chart.XY(float64(i%len(grid.Periods)), float64(i/len(grid.Periods)))
		inside[at] = held.Value >= target.period
		for j, value := range []float64{held.Value, tracking.Value} {
			p := f.Panels[j]
			if p.Cell(p.Bar.Colour(value), at); chart.Finite(value) {
				p.CellText(p.Bar.Contrast(value), at, fmt.Sprintf([]string{"%.0f", "%.2f"}[j], value))
			}
			if target.unreachable {
				p.Symbol(chart.CrossKey("", p.Bar.Contrast(value)), chart.XY(at.X+0.31, at.Y+0.29))
			}
		}
	}
	f.Panels[0].Outline(inside, len(grid.Periods), len(grid.Amplitudes))
	return f
}

// A trajectory shows at most this many periods, through at most this many points.
const shownPeriods, shownPoints = 6, 160

// exampleTargets picks targets by their place in the grid, never by how they went: slow, wide, middling and fast.
func exampleTargets(grid *record.Transfer) (targets []cell) {
	a, t := len(grid.Amplitudes)-1, len(grid.Periods)-1
	for _, place := range [][2]int{{a / 2, t}, {a, max(t-1, 0)}, {a / 4, t / 2}, {a / 4, 0}} {
		if target := (cell{amplitude: grid.Amplitudes[place[0]], period: grid.Periods[place[1]]}); !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
	}
	return targets
}

// trajectories is the paper's Fig. 5.
func trajectories(a *metric.Arm, ink color.Color) *chart.Sheet {
	targets, limit := exampleTargets(a.Entry.Transfer), a.Entry.Transfer.Steps
	run := chart.RunWith(a, record.TrackArray(targets[0].amplitude, targets[0].period))
	if run == nil {
		return nil
	}
	wanted, actual, ended := chart.Pen(0x888888, 3, 2), chart.Solid(ink, 1.2), chart.CrossKey("the episode ends", color.Black)
	f := chart.NewArmSheet(a, "trajectories", "Trajectories of "+a.Label,
		chart.Numbers("amplitude"), chart.Numbers("period"), chart.Numbers("step"), chart.Numbers("target"), chart.Numbers("position"))
	f.RowHeight, f.Columns, f.Legend = 118, min(len(targets), 2), []chart.Key{chart.LineKey("target", wanted), chart.LineKey("position", actual), ended}
	f.Caption = fmt.Sprintf("The first trial of seed %d, for up to %d periods. The targets are chosen by their place in the grid, not by how they went.", run.Seed, shownPeriods)
	for _, target := range targets {
		track := chart.MatrixOf(run, record.TrackArray(target.amplitude, target.period)).Points(0, 1)
		trial := slices.IndexFunc(run.Trials, func(t record.Trial) bool { return t.Amplitude == target.amplitude && t.Period == target.period })
		if trial < 0 || track == nil {
			continue
		}
		steps, window := run.Trials[trial].Hold, min(shownPeriods*target.period, float64(limit))
		p := &chart.Panel{Title: fmt.Sprintf("amplitude %g, period %g: holds %d steps", target.amplitude, target.period, steps),
			X: chart.Axis{Label: "Step", Whole: true}, Y: chart.Axis{Label: "Position"}}
		p.X.Include(0, min(window, max(1.1*float64(steps), target.period)))
		p.Y.Include(-target.amplitude, target.amplitude)
		var goal, path []chart.Point
		for i, row := range track[:min(len(track), int(window)/record.TrackStride+1)] {
			step := float64(i * record.TrackStride)
			goal, path = append(goal, chart.XY(step, row.X)), append(path, chart.XY(step, row.Y))
		}
		goal, path = chart.Thin(goal, shownPoints), chart.Thin(path, shownPoints)
		for i, at := range goal {
			f.AddRow(table.Number(target.amplitude), table.Number(target.period), table.Number(at.X), at.Y, path[i].Y)
		}
		p.Line(wanted, goal...)
		if p.Line(actual, path...); steps < limit && float64(steps) <= window {
			p.Symbol(ended, path[len(path)-1])
		}
		f.Panels = append(f.Panels, p)
	}
	return f
}
