// Package figure draws a study's records, fit for a paper. Which figures a study
// gets depends on what its records hold, never on an agent's or a task's name.
package figure

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"gonum.org/v1/plot/vg/draw"

	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/harness/stats"
	"github.com/ctlbench/ctlbench/harness/summary"
	"github.com/ctlbench/ctlbench/harness/table"
	"github.com/ctlbench/ctlbench/internal/files"
)

// Figure is one picture with its data.
type Figure struct {
	// Name is unique within a study, and safe as a file's name.
	Name           string
	Title, Caption string
	// Data holds what is plotted.
	Data  table.Table
	sheet sheet
}

// Size returns the width and the height in points.
func (f *Figure) Size() (width, height float64) {
	return f.sheet.width.Points(), f.sheet.height().Points()
}

// newFigure names a figure after its kind and its subject, which is users' text.
func newFigure(kind string, subject []string, title string, layout sheet, columns ...table.Column) *Figure {
	layout.title = title
	return &Figure{Name: kind + "-" + files.Name(subject...), Title: title, sheet: layout, Data: table.Table{Name: kind, Columns: columns}}
}

func words(key string) table.Column     { return table.Column{Key: key} }
func numbers(key string) table.Column   { return table.Column{Key: key, Kind: table.Numbers} }
func estimates(key string) table.Column { return table.Column{Key: key, Kind: table.Estimates} }

// arm is one arm on one task.
type arm struct {
	*summary.Series
	runs []record.Run
	pen  draw.LineStyle
}

// label names the arm in a legend, with its n.
func (a *arm) label() string {
	if failed := a.Outcomes.Failed(); failed > 0 {
		return fmt.Sprintf("%s (n = %d, %d failed)", a.Arm, len(a.runs), failed)
	}
	return fmt.Sprintf("%s (n = %d)", a.Arm, len(a.runs))
}

// task is the arms that played one task.
type task struct {
	name    string
	horizon int
	arms    []*arm
}

func (t *task) outcomes() (all []summary.Runs) {
	for _, a := range t.arms {
		all = append(all, a.Outcomes)
	}
	return all
}

func (t *task) those(has func(*arm) bool) []*arm {
	return slices.DeleteFunc(slices.Clone(t.arms), func(a *arm) bool { return !has(a) })
}

func tasksOf(results *record.Results, study *summary.Study) (tasks []*task) {
	runs, labels := map[*record.Entry][]record.Run{}, []string{}
	for i := range results.Series {
		runs[&results.Series[i].Entry], labels = results.Series[i].Runs, append(labels, results.Series[i].Arm)
	}
	pens, byName := assignPens(slices.Compact(labels)), map[string]*task{}
	for i := range study.Series {
		s := &study.Series[i]
		if byName[s.Env] == nil {
			byName[s.Env] = &task{name: s.Env, horizon: study.Horizon}
			tasks = append(tasks, byName[s.Env])
		}
		pen, has := pens[s.Arm]
		if !has && s.Sweep != nil {
			pen, has = pens[s.Sweep.Base]
		}
		if !has {
			pen = solid(axisInk, 1.3)
		}
		byName[s.Env].arms = append(byName[s.Env].arms, &arm{s, runs[s.Entry], pen})
	}
	// The task with the most arms leads, then the later version.
	slices.SortFunc(tasks, func(a, b *task) int { return cmp.Or(len(b.arms)-len(a.arms), cmp.Compare(b.name, a.name)) })
	return tasks
}

// The most arms of a task that get their own grid: those that hold longest. With more than
// maxExamples arms, only the one that holds longest gets pictures of single episodes.
const maxGrids, maxExamples = 12, 5

// plan lists the task's figures in reading order. Each function returns nil if the records hold nothing for it.
func (t *task) plan() (makers []func() *Figure) {
	for _, base := range t.sweeps() {
		makers = append(makers, func() *Figure { return t.sensitivity(base) })
	}
	each := func(arms []*arm, figure func(*arm) *Figure) {
		for _, a := range arms {
			makers = append(makers, func() *Figure { return figure(a) })
		}
	}
	followers := t.those(func(a *arm) bool { return a.Trials != nil && len(a.Trials.Cells) > 0 })
	makers = append(makers, func() *Figure { return t.transferByArm(followers) })
	grids, examples := followers, followers
	if len(followers) > maxExamples {
		grids = slices.SortedStableFunc(slices.Values(followers), func(a, b *arm) int { return cmp.Compare(b.Trials.Hold.Value, a.Trials.Hold.Value) })
		grids, examples = grids[:min(len(grids), maxGrids)], grids[:1]
	}
	each(grids, transferGrid)
	each(examples, trajectories)
	each(examples, imagination)
	if len(t.those(func(a *arm) bool { return a.Trains() })) == 0 {
		return makers
	}
	if len(t.arms) <= maxCurves {
		makers = append(makers, t.firstSuccess, t.training)
	}
	return append(makers, t.evaluations, t.learningByArm)
}

// runWith returns the first run that has the array, or nil.
func (a *arm) runWith(array string) *record.Run {
	for i := range a.runs {
		if len(a.runs[i].Arrays[array].Data) > 0 {
			return &a.runs[i]
		}
	}
	return nil
}

// All returns the figures of the results in reading order. The study is summary.New of the same results.
func All(results *record.Results, study *summary.Study) []*Figure {
	var makers []func() *Figure
	for _, t := range tasksOf(results, study) {
		makers = append(makers, t.plan()...)
	}
	figures := make([]*Figure, len(makers))
	var group sync.WaitGroup
	for i, maker := range makers {
		group.Go(func() { figures[i] = maker() })
	}
	group.Wait()
	return slices.DeleteFunc(figures, func(f *Figure) bool { return f == nil })
}

// brief rounds to the four digits that a picture can show, which halves the data's file.
func brief(v float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 4, 64), 64)
	return rounded
}

func numberCell(v float64) table.Cell { return table.Number(brief(v)) }

func estimateCell(e stats.Estimate) table.Cell {
	e.Value, e.Low, e.High = brief(e.Value), brief(e.Low), brief(e.High)
	return table.Estimate(e)
}
