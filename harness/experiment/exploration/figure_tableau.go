package exploration

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/chart"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/scoring"
	"github.com/ctlbench/ctlbench/harness/record"
)

// The most arms of a tableau, and the most pictures of one cycle that fit in a row.
const maxTableauArms, maxAcross = 4, 6

// stage is what a record holds of an exploration after one of the model's cycles.
type stage struct {
	ground, reconstruction, prediction, policy chart.Matrix
	// old and fresh count the dataset's points in each cell: those of earlier cycles, and those new in this one.
	old, fresh []float64
}

// stageOf returns nil if the record lacks the cycle.
func stageOf(a *metric.Arm, run *record.Run, cycle int) *stage {
	part := func(name string) chart.Matrix { return chart.MatrixOf(run, record.TableauArray(cycle, name)) }
	s := &stage{ground: chart.MatrixOf(run, record.GroundArray), reconstruction: part(record.ReconstructionPart),
		prediction: part(record.PredictionPart), policy: part(record.PolicyPart)}
	fits := func(m chart.Matrix) bool { return m.Rows == s.ground.Rows && m.Columns == s.ground.Columns }
	walk, area := walkOf(a, run)
	if walk == nil || s.ground.Rows == 0 || !fits(s.reconstruction) || !fits(s.prediction) {
		return nil
	}
	if !fits(s.policy) {
		s.policy = chart.Matrix{}
	}
	s.old, s.fresh = make([]float64, len(s.ground.Data)), make([]float64, len(s.ground.Data))
	index := func(share float64, n int) int { return min(max(int(share*float64(n)), 0), n-1) }
	for _, entry := range part(record.DatasetPart).Points(0, 1) {
		if step, counts := entry.X, s.old; step >= 0 && step < float64(len(walk)) {
			at := area.Share(walk[int(step)])
			if !overActions(a) {
				at.Y = 1 - at.Y
			}
			if entry.Y != 0 {
				counts = s.fresh
			}
			counts[index(at.Y, s.ground.Rows)*s.ground.Columns+index(at.X, s.ground.Columns)]++
		}
	}
	return s
}

// heatMap is a part of a tableau that gives each cell a value.
type heatMap struct {
	name string
	bar  *chart.Scale
	// of returns NaN where there is none.
	of func(s *stage, cell int) float64
}

// heatMaps returns the parts that follow the dataset. Losses share one logarithmic scale over all arms and cycles.
func heatMaps(stages []*stage, byAction bool) []heatMap {
	loss := func(name string, of func(s *stage, cell int) float64) heatMap {
		var values []float64
		for _, s := range stages {
			for cell := range s.ground.Data {
				if v := of(s, cell); v > 0 && chart.Finite(v) {
					values = append(values, v)
				}
			}
		}
		bar := &chart.Scale{Label: name + " loss", Log: true, Tight: true, Short: true}
		// A few cells with almost no loss, or one cycle with a vast one, would use up the scale.
		if slices.Sort(values); values != nil {
			bar.Include(values[len(values)/50], values[len(values)*9/10])
		}
		return heatMap{name, bar, of}
	}
	if !byAction {
		return []heatMap{loss("marginal", func(s *stage, cell int) float64 {
			return float64(s.reconstruction.Data[cell] + s.prediction.Data[cell])
		})}
	}
	policy := heatMap{"P(u|x)", chart.NewScale("P(u|x)", 0, 0.3, false), func(s *stage, cell int) float64 {
		if s.policy.Rows == 0 {
			return math.NaN()
		}
		return float64(s.policy.Data[cell])
	}}
	return []heatMap{policy,
		loss("reconstruction", func(s *stage, cell int) float64 { return float64(s.reconstruction.Data[cell]) }),
		loss("prediction", func(s *stage, cell int) float64 { return float64(s.prediction.Data[cell]) })}
}

// tableauArms returns the arms that have a tableau, from the one that covers least in so many steps.
func tableauArms(t scoring.Task, steps int) []*metric.Arm {
	first := record.TableauArray(1, record.DatasetPart)
	arms := present.Those(t.Arms, func(a *metric.Arm) bool { return chart.RunWith(a, first) != nil })
	slices.SortStableFunc(arms, func(a, b *metric.Arm) int { return cmp.Compare(visited(a, steps).Value, visited(b, steps).Value) })
	return arms[:min(len(arms), maxTableauArms)]
}

// tableau shows, cycle by cycle, each arm's dataset beside where the model's loss is.
func tableau(t scoring.Task, steps int) *chart.Sheet {
	arms := tableauArms(t, steps)
	stages, all := make([][]*stage, len(arms)), []*stage(nil)
	cycles := 0
	for i, a := range arms {
		for cycle := 1; cycle <= record.TableauCycles; cycle++ {
			s := stageOf(a, chart.RunWith(a, record.TableauArray(1, record.DatasetPart)), cycle)
			if s == nil || all != nil && len(s.ground.Data) != len(all[0].ground.Data) {
				break
			}
			stages[i], all, cycles = append(stages[i], s), append(all, s), max(cycles, cycle)
		}
	}
	if all == nil {
		return nil
	}
	f := t.NewSheet("tableau", "Datasets and losses")
	byAction, ground := overActions(arms[0]), all[0].ground
	parts := heatMaps(all, byAction)
	var reachable []int
	for cell, loss := range all[0].prediction.Data {
		if !math.IsNaN(float64(loss)) {
			reachable = append(reachable, cell)
		}
	}
	f.AddCells(reachable, ground.Columns)
	grid := func(colour func(cell int) color.Color) image.Image {
		return chart.CellImage(ground.Rows, ground.Columns, func(row, column int) color.Color {
			if byAction {
				row = ground.Rows - 1 - row
			}
			return colour(row*ground.Columns + column)
		})
	}

	// Each strip is one part of one arm, through the cycles.
	var g chart.Gallery
	var strips [][]*chart.Panel
	strip := func(i int, part string, picture func(name string, s *stage) image.Image) {
		panels := make([]*chart.Panel, cycles)
		for cycle, s := range stages[i] {
			panels[cycle] = chart.PicturePanel("")
			panels[cycle].Image(chart.UnitBox, picture(fmt.Sprintf("%s, cycle %d: ", arms[i].Label, cycle+1), s))
		}
		strips, g.Heads = append(strips, panels), append(g.Heads, []string{arms[i].Label, part})
	}
	for i := range arms {
		strip(i, "dataset", func(name string, s *stage) image.Image {
			f.AddColumn(name+"old", 4, len(reachable), func(j int) float64 { return s.old[reachable[j]] })
			f.AddColumn(name+"new", 4, len(reachable), func(j int) float64 { return s.fresh[reachable[j]] })
			return grid(func(cell int) color.Color {
				switch {
				case s.fresh[cell] > 0:
					return chart.Orange
				case s.old[cell] > 0:
					return chart.Blue
				case byAction:
					return color.White
				}
				return chart.Grey(scoring.WallDarkness * float64(s.ground.Data[cell]))
			})
		})
		for _, part := range parts {
			strip(i, part.bar.Label, func(name string, s *stage) image.Image {
				f.AddColumn(name+part.name, 2, len(reachable), func(j int) float64 { return part.of(s, reachable[j]) })
				return grid(func(cell int) color.Color { return part.bar.Colour(part.of(s, cell)) })
			})
		}
	}
	for _, part := range parts {
		g.Bars = append(g.Bars, part.bar)
	}
	layOutStrips(f, g, strips)
	f.Caption = "The cells that the model's dataset holds after each of its first training cycles, and its loss there, reconstruction plus prediction, " +
		"as a mean over a grid of actions."
	if byAction {
		f.Caption = "The state runs across each picture and the action up. After each of the model's first training cycles: the cells that its dataset holds, " +
			"the explorer's chance of each action (grey if it cannot be asked; from 0.3 up one colour), and the model's two losses."
	}
	f.Caption += " Losses are on a logarithmic scale, whose lowest 2% and highest 10% each share one colour. The data counts the points in each cell." + scoring.FirstSeed(nil, nil)
	return f
}

// layOutStrips gives each cycle a row, or a column if there are too many strips for a row.
func layOutStrips(f *chart.Sheet, g chart.Gallery, strips [][]*chart.Panel) {
	for cycle := range strips[0] {
		g.Sides = append(g.Sides, []string{fmt.Sprint("cycle ", cycle+1)})
		for _, strip := range strips {
			f.Panels = append(f.Panels, strip[cycle])
		}
	}
	if len(strips) > maxAcross {
		g.Heads, g.Sides, f.Panels = g.Sides, g.Heads, slices.Concat(strips...)
	}
	f.Legend = []chart.Key{chart.PatchKey("older points", chart.Blue), chart.PatchKey("points new in this cycle", chart.Orange)}
	f.LayOutGallery(g, len(g.Heads))
}
