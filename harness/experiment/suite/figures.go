package suite

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg/draw"

	"github.com/ctlbench/ctlbench/harness/internal/chart"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/stats"
	"github.com/ctlbench/ctlbench/harness/internal/table"
)

// scoreKinds are the two normalised scores.
var scoreKinds = []struct {
	key, title string
	of         func(*entrant) score
}{
	{"success_score", "Success score", func(e *entrant) score { return e.success }},
	{"return_score", "Return score", func(e *entrant) score { return e.returns }},
}

// drawing is a ranking with the entrants that get a curve, and their pens.
type drawing struct {
	*ranking
	curved []*entrant
	pens   map[string]draw.LineStyle
}

func figures(study *present.Study) []*chart.Figure {
	d := drawing{ranking: newRanking(study)}
	// Where there are too few pens, the worst published arms give way first.
	d.curved = slices.Clone(d.entrants)
	for i, e := range slices.Backward(d.entrants) {
		if e.published && len(d.curved) > chart.MaxCurves {
			d.curved = slices.Delete(d.curved, i, i+1)
		}
	}
	d.curved = d.curved[:min(len(d.curved), chart.MaxCurves)]
	var labels []string
	for _, e := range d.curved {
		labels = append(labels, e.label)
	}
	d.pens = chart.Pens(slices.Sorted(slices.Values(labels)))
	plan := chart.Plan{d.intervals, d.profiles, d.successCurves}
	return plan.Make()
}

// group returns the entrants as arms of one task, each with all its runs.
func (d drawing) group(entrants []*entrant) chart.Task {
	t := chart.Task{Name: d.subject(), Pens: map[*metric.Arm]draw.LineStyle{}, Remarks: map[*metric.Arm]string{}}
	for _, e := range entrants {
		a := e.rows()
		t.Arms, t.Pens[a] = append(t.Arms, a), d.pens[e.label]
	}
	return t
}

// omitted says which entrants have no curve.
func (d drawing) omitted() string {
	if n := len(d.entrants) - len(d.curved); n > 0 {
		return fmt.Sprintf(" The last %d of the ranking are left out.", n)
	}
	return ""
}

func (d drawing) intervals() *chart.Sheet {
	t := d.group(d.entrants)
	var measures []chart.Measure
	for _, kind := range scoreKinds {
		m := t.Measure(kind.key, chart.Axis{Label: kind.title + " (IQM)", Short: true}, metric.Higher, func(a *metric.Arm) stats.Estimate {
			return kind.of(d.entrants[slices.Index(t.Arms, a)]).iqm
		})
		m.Axis.Include(0, 1)
		measures = append(measures, m)
	}
	for i, e := range d.entrants {
		if len(e.arms) < len(d.tasks) {
			t.Remarks[t.Arms[i]] = fmt.Sprintf(", on %d tasks", len(e.arms))
		}
	}
	caption := append([]string{"Interquartile means over the n runs on all tasks, with 95% intervals from a bootstrap stratified by task.", d.successScale(), d.returnScale()}, d.caveats()...)
	s := t.ByArm("ranking", "Ranking", strings.Join(caption, " "), measures...)
	if s != nil {
		s.Headline, s.Sentence = 1, "How the agents rank over all tasks: by how soon they first succeed, and by the return that they reach. Further right is better."
	}
	return s
}

// profiles draws rliable's run-score distributions.
func (d drawing) profiles() *chart.Sheet {
	const points = 50
	t := d.group(d.curved)
	s := t.NewSheet("profiles", "Performance profiles", chart.Words("arm"), chart.Words("score"), chart.Numbers("threshold"), chart.Estimates("share_above"))
	thresholds := make([]float64, points+1)
	for i := range thresholds {
		thresholds[i] = float64(i) / points
	}
	// Among published arms, the bands of the folder's own are the ones to see.
	banded := func(e *entrant) bool {
		return len(d.curved) <= 4 || !e.published && slices.ContainsFunc(d.curved, func(other *entrant) bool { return other.published })
	}
	for _, kind := range scoreKinds {
		p := &chart.Panel{X: chart.Axis{Label: kind.title + " τ"}, Y: chart.Axis{Label: "Runs that score above τ (%)"}}
		p.Y.Include(0, 100)
		curves := make([][]chart.Mean, len(d.curved))
		for i, e := range d.curved {
			if kind.of(e).byTask == nil {
				continue
			}
			for j, share := range kind.of(e).byTask.Profile(thresholds) {
				if s.AddRow(e.label, kind.key, thresholds[j], share); !banded(e) {
					share.Low = math.NaN()
				}
				curves[i] = append(curves[i], chart.Mean{At: thresholds[j], Estimate: chart.Percent(share)})
			}
		}
		if slices.ContainsFunc(curves, func(curve []chart.Mean) bool { return curve != nil }) {
			s.Legend, s.Panels = t.Curves(p, curves, true), append(s.Panels, p)
		}
	}
	s.Columns, s.RowHeight = max(len(s.Panels), 1), 190
	s.Caption = "The share of runs that score above a threshold, with each task weighing the same. A curve that lies above another everywhere is the better at any threshold. " +
		"The data has pointwise 95% intervals from the stratified bootstrap, which any bands show." + d.omitted()
	return s
}

// successCurves has a panel for each task.
func (d drawing) successCurves() *chart.Sheet {
	t := d.group(d.curved)
	s := t.NewSheet("first-success", "First success", chart.Words("arm"), chart.Words("env"), chart.Numbers("step"), chart.Estimates("share_succeeded"))
	s.Columns, s.RowHeight = min(len(d.tasks), 3), 140
	for i, task := range d.tasks {
		p := &chart.Panel{Title: task.name, X: chart.Axis{Label: "Step", Log: true, Short: true}}
		if p.Y.Include(0, 100); i%s.Columns == 0 {
			p.Y.Label = "Succeeded (%)"
		}
		curves := make([][]chart.Mean, len(d.curved))
		for j, e := range d.curved {
			a := e.arms[task.name]
			if a == nil || a.Sample(stepsToFirstSuccess).Unusable != "" {
				continue
			}
			_, budget := a.Limits(metric.Steps)
			curves[j] = chart.Reached(a.Sample(stepsToFirstSuccess).Curve(), task.stepLimit/4, min(budget, d.horizon), func(at float64, share stats.Estimate) {
				s.AddRow(e.label, task.name, table.Number(at), share)
			})
		}
		s.Legend, s.Panels = t.Curves(p, curves, false), append(s.Panels, p)
	}
	s.Caption = "Share of the runs that have had a successful episode, by Kaplan-Meier. A line ends with its arm's budget, and an agent has none on a task that it cannot play. " +
		"The 95% intervals are in the data." + d.omitted()
	return s
}
