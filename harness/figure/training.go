package figure

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/harness/stats"
	"github.com/ctlbench/ctlbench/harness/summary"
	"github.com/ctlbench/ctlbench/harness/table"
)

// maxSingleRuns is the most runs that are drawn behind the curve of a task's only arm.
const maxSingleRuns = 8

// training is the paper's Fig. 2, top.
func (t *task) training() *Figure {
	f, p := t.curveFigure("training", "Training", axis{label: "Episode"}, axis{label: "Mean return"},
		words("seed"), numbers("first_episode"), numbers("last_episode"), estimates("mean_return"))
	p.x.log = slices.ContainsFunc(t.arms, func(a *arm) bool { return a.mostEpisodes() > logFrom })
	floor, samples := summary.MeanReturn.Floor(t.outcomes()...), make([][]sample, len(t.arms))
	var span axis
	for i, a := range t.arms {
		for from, to := range stretches(a.mostEpisodes(), p.x.log) {
			s := a.meanOver(from, to, floor, &span)
			samples[i] = append(samples[i], s)
			f.addSample(a, s, table.Text(""), table.Int(from+1), table.Int(to))
		}
	}
	if !span.used {
		return nil
	}
	cutToSpan(samples, span)
	f.Caption = "Mean return of each training episode over the runs whose budget reaches it, with its 95% interval cut to the returns seen."
	if p.x.log {
		f.Caption += " A point at episode E averages about E/10 neighbouring episodes."
	}
	if len(t.arms) == 1 && len(t.arms[0].runs) > 1 {
		f.singleRuns(p, t.arms[0])
	}
	f.returnCurves(p, t.arms, samples)
	return f
}

// stretches divides the episodes among a curve's points: one each, or on a logarithmic axis ever more.
func stretches(episodes int, log bool) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from, to := 0, 0; from < episodes; from = to {
			if to = from + 1; log {
				to += from / 10
			}
			// A short remainder would be noisier than its neighbours.
			if episodes-to < (to-from)/2 {
				to = episodes
			}
			if !yield(from, to) {
				return
			}
		}
	}
}

// singleRuns draws the first few runs, since a mean hides how suddenly each one learns.
func (f *Figure) singleRuns(p *panel, a *arm) {
	style, runs := solid(faded(a.pen.Color, 0.3), 0.6), a.runs[:min(len(a.runs), maxSingleRuns)]
	for _, run := range runs {
		var line []point
		for from, to := range stretches(len(run.Episodes), len(run.Episodes) > record.EarlyEpisodes) {
			s := sample{at: float64(from+1+to) / 2, Estimate: stats.Mean([]float64{run.Episodes[from:to].MeanReturn()})}
			line = append(line, point{s.at, s.Value})
			f.addSample(a, s, table.Text(fmt.Sprint(run.Seed)), table.Int(from+1), table.Int(to))
		}
		p.line(style, line...)
	}
	f.Caption += fmt.Sprintf(" A single run of up to %d episodes shows every one.", record.EarlyEpisodes)
	f.sheet.legend = append(f.sheet.legend, lineKey(fmt.Sprintf("the first %d runs", len(runs)), style))
}

func (a *arm) mostEpisodes() int {
	return slices.MaxFunc(a.Outcomes, func(x, y record.Outcome) int { return x.Episodes - y.Episodes }).Episodes
}

// meanOver returns the mean return of the episodes from+1 to to, and widens span to the scores.
func (a *arm) meanOver(from, to int, floor float64, span *axis) sample {
	s := sample{at: float64(from+1+to) / 2}
	scores := make([]float64, 0, len(a.runs))
	for i := range a.runs {
		switch run := &a.runs[i]; {
		case from < len(run.Episodes):
			scores = append(scores, run.Episodes[from:min(to, len(run.Episodes))].MeanReturn())
		case run.Status == record.Failed && from < run.Budget:
			scores = append(scores, floor)
		case run.Status == record.Stopped && from < run.Budget:
			s.partial = true
		}
	}
	span.include(scores...)
	s.Estimate = stats.Mean(scores)
	return s
}

// evaluations shows the frozen policy's scores during training.
func (t *task) evaluations() *Figure {
	arms := t.those(func(a *arm) bool {
		return slices.ContainsFunc(a.runs, func(run record.Run) bool { return len(run.Evaluations) > 0 })
	})
	if len(arms) == 0 || len(arms) > maxCurves {
		return nil
	}
	f, p := t.curveFigure("evaluation", "The frozen policy", axis{label: "Training episodes"}, axis{label: "Mean return in evaluation"},
		numbers("after"), estimates("mean_return"))
	floor, samples := summary.EvalReturn.Floor(t.outcomes()...), make([][]sample, len(arms))
	var span axis
	for i, a := range arms {
		scores := map[int][]float64{}
		for j := range a.runs {
			for _, e := range a.runs[j].Evaluations {
				scores[e.After] = append(scores[e.After], e.Episodes.MeanReturn())
			}
		}
		for _, after := range slices.Sorted(maps.Keys(scores)) {
			s, seen := sample{at: float64(after)}, scores[after]
			for j := range a.runs {
				run := &a.runs[j]
				if n := len(run.Evaluations); after <= run.Budget && (n == 0 || run.Evaluations[n-1].After < after) {
					if s.partial = s.partial || run.Status == record.Stopped; run.Status == record.Failed {
						seen = append(seen, floor)
					}
				}
			}
			span.include(seen...)
			s.Estimate = stats.Mean(seen)
			samples[i] = append(samples[i], s)
			f.addSample(a, s, table.Int(after))
		}
	}
	cutToSpan(samples, span)
	f.Caption = "Mean return of the policy while it does not learn, with the 95% interval over runs, cut to the returns seen."
	f.returnCurves(p, arms, samples)
	return f
}
