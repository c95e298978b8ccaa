package figure

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/harness/summary"
	"github.com/ctlbench/ctlbench/harness/table"
)

func ascending(values []float64) []float64 {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

func names(values []float64) (labels []string) {
	for _, v := range values {
		labels = append(labels, tickLabel(v))
	}
	return labels
}

// cell fills the unit square around a point.
func (p *panel) cell(ink color.Color, at point) {
	p.area(ink, point{at.x - 0.5, at.y - 0.5}, point{at.x + 0.5, at.y - 0.5}, point{at.x + 0.5, at.y + 0.5}, point{at.x - 0.5, at.y + 0.5})
}

// transferGrid is the paper's Fig. 4, with the tracking error beside it.
func transferGrid(a *arm) *Figure {
	amplitudes, periods := ascending(a.Transfer.Amplitudes), ascending(a.Transfer.Periods)
	grid := func(title string, bar *scale) *panel {
		return &panel{title: title, bar: bar, x: axis{label: "Period (steps)", names: names(periods)}, y: axis{label: "Amplitude", names: names(amplitudes)}}
	}
	hold := grid("Hold time", newScale("Mean hold (steps)", 0, float64(a.Transfer.Steps), false))
	tracking := grid("Tracking error", newScale("Error / that of standing still", 0, 1.2, true))
	contour := solid(rgb(0xe8173d), 1.8)
	f := newFigure("transfer", []string{a.Arm, a.Env}, fmt.Sprintf("%s following a moving target on %s", a.Arm, a.Env),
		sheet{width: wide, rowHeight: 185, columns: 2, panels: []*panel{hold, tracking}, legend: []key{
			lineKey("held a period or more", contour), patchKey("held less than a period", blankInk), crossKey("no controller can follow", color.Black)}},
		words("arm"), words("env"), numbers("amplitude"), numbers("period"), numbers("n"), estimates("hold"), estimates("tracking_error"), words("unreachable"))
	f.Caption = fmt.Sprintf("After %d training episodes the frozen policy follows a sine for at most %d steps (n = %d, trials a cell: %d). "+
		"An agent that ignores the target holds longest, so the tracking error is beside the hold. It is blank where an early fall would flatter it, and errors from 1.2 up share one colour.",
		a.Transfer.After, a.Transfer.Steps, a.Trials.Hold.N, a.Transfer.Trials)

	held := map[point]bool{}
	var unreachable []func()
	for _, c := range a.Trials.Cells {
		at := point{float64(slices.Index(periods, c.Period)), float64(slices.Index(amplitudes, c.Amplitude))}
		held[at] = c.Hold.Value >= c.Period
		for p, value := range map[*panel]float64{hold: c.Hold.Value, tracking: c.Tracking.Value} {
			p.cell(p.bar.colour(value), at)
			if digits := map[*panel]int{tracking: 2}[p]; finite(value) && len(periods) <= 7 && len(amplitudes) <= 12 {
				p.text(p.bar.contrast(value), at, fmt.Sprintf("%.*f", digits, value))
			}
			if c.Unreachable {
				unreachable = append(unreachable, func() { p.symbol(crossKey("", p.bar.contrast(value)), point{at.x + 0.31, at.y + 0.29}) })
			}
		}
		f.Data.Add(table.Text(a.Arm), table.Text(a.Env), table.Number(c.Amplitude), table.Number(c.Period), table.Int(c.Hold.N),
			estimateCell(c.Hold), estimateCell(c.Tracking), table.Text(fmt.Sprint(c.Unreachable)))
	}
	for _, mark := range unreachable {
		mark()
	}
	// The white line under the contour keeps it visible on every colour, to every reader.
	for _, style := range []draw.LineStyle{solid(color.White, 3.2), contour} {
		hold.outline(style, held, len(periods), len(amplitudes))
	}
	return f
}

// outline draws the edges between the cells that are inside and the rest.
func (p *panel) outline(style draw.LineStyle, inside map[point]bool, columns, rows int) {
	edge := func(from, to point) {
		p.add([]point{from, to}, func(c draw.Canvas, at []vg.Point) {
			// Running on by half the width closes the corners.
			along := at[1].Sub(at[0])
			extra := along.Scale(style.Width / 2 / (along.X + along.Y))
			c.StrokeLines(style, []vg.Point{at[0].Sub(extra), at[1].Add(extra)})
		})
	}
	for i := range (columns + 1) * (rows + 1) {
		x, y := float64(i%(columns+1)), float64(i/(columns+1))
		if inside[point{x, y}] != inside[point{x - 1, y}] {
			edge(point{x - 0.5, y - 0.5}, point{x - 0.5, y + 0.5})
		}
		if inside[point{x, y}] != inside[point{x, y - 1}] {
			edge(point{x - 0.5, y - 0.5}, point{x + 0.5, y - 0.5})
		}
	}
}

// A trajectory shows at most this many periods, through at most this many points.
const shownPeriods, shownPoints = 6, 160

// examples picks targets by their place in the grid, never by how they went: slow, wide, middling and fast.
func examples(grid *record.Transfer) (targets []summary.Cell) {
	amplitudes, periods := ascending(grid.Amplitudes), ascending(grid.Periods)
	a, t := len(amplitudes)-1, len(periods)-1
	for _, place := range [][2]int{{a / 2, t}, {a, max(t-1, 0)}, {a / 4, t / 2}, {a / 4, 0}} {
		if target := (summary.Cell{Amplitude: amplitudes[place[0]], Period: periods[place[1]]}); !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
	}
	return targets
}

// trajectories is the paper's Fig. 5.
func trajectories(a *arm) *Figure {
	targets := examples(a.Transfer)
	run := a.runWith(record.TrackArray(targets[0].Amplitude, targets[0].Period))
	if run == nil {
		return nil
	}
	wanted, actual, ended := pen(0x888888, 3, 2), solid(a.pen.Color, 1.2), crossKey("the episode ends", color.Black)
	f := newFigure("trajectories", []string{a.Arm, a.Env}, fmt.Sprintf("Trajectories of %s on %s", a.Arm, a.Env),
		sheet{width: wide, rowHeight: 118, columns: min(len(targets), 2), legend: []key{lineKey("target", wanted), lineKey("position", actual), ended}},
		numbers("amplitude"), numbers("period"), numbers("step"), numbers("target"), numbers("position"))
	f.Caption = fmt.Sprintf("The first trial of seed %d, for up to %d periods. The targets are chosen by their place in the grid, not by how they went.", run.Seed, shownPeriods)
	for _, target := range targets {
		rows := run.Arrays[record.TrackArray(target.Amplitude, target.Period)].Data
		trial := slices.IndexFunc(run.Trials, func(t record.Trial) bool { return t.Amplitude == target.Amplitude && t.Period == target.Period })
		if trial < 0 || len(rows) < 2 {
			continue
		}
		hold, window := run.Trials[trial].Hold, min(shownPeriods*target.Period, float64(a.Transfer.Steps))
		p := &panel{title: fmt.Sprintf("amplitude %g, period %g: holds %d steps", target.Amplitude, target.Period, hold),
			x: axis{label: "Step", whole: true}, y: axis{label: "Position"}}
		p.x.include(0, min(window, max(1.1*float64(hold), target.Period)))
		p.y.include(-target.Amplitude, target.Amplitude)
		var goal, path []point
		for _, i := range thinned(min(len(rows)/2, int(window)/record.TrackStride+1), shownPoints) {
			step := float64(i * record.TrackStride)
			goal, path = append(goal, point{step, float64(rows[2*i])}), append(path, point{step, float64(rows[2*i+1])})
			f.Data.Add(table.Number(target.Amplitude), table.Number(target.Period), table.Number(step), numberCell(float64(rows[2*i])), numberCell(float64(rows[2*i+1])))
		}
		p.line(wanted, goal...)
		p.line(actual, path...)
		if hold < a.Transfer.Steps && float64(hold) <= window {
			p.symbol(ended, path[len(path)-1])
		}
		f.sheet.panels = append(f.sheet.panels, p)
	}
	if f.sheet.panels == nil {
		return nil
	}
	return f
}

// thinned returns about most of the indices below n, evenly spaced, with the first and the last.
func thinned(n, most int) (indices []int) {
	for i := 0; i < n-1; i += (n + most - 2) / most {
		indices = append(indices, i)
	}
	return append(indices, n-1)
}
