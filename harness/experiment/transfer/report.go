package transfer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/stats"
	"github.com/ctlbench/ctlbench/harness/internal/table"
)

// holds returns each arm's mean hold, which cannot pass the length of a trial.
func holds(arms []*metric.Arm) map[*metric.Arm]stats.Estimate {
	means := metric.Means(hold, arms)
	for a, e := range means {
		means[a] = e.Within(0, float64(a.Entry.Transfer.Steps))
	}
	return means
}

// heldCells is the number of the tracked cells that a run holds for a period.
var heldCells = ofCells(metric.Metric{Kind: metric.Score, Better: metric.Higher}, func(all []cell) float64 {
	return float64(len(slices.DeleteFunc(tracked(all), func(c cell) bool { return !c.held })))
})

func tables(study *present.Study) []table.Table {
	t := present.NewTable("transfer", "Transfer to a moving target (95% intervals over seeds)",
		table.Column{Key: hold.Name, Title: "mean hold, steps", Kind: table.Estimates},
		table.Column{Key: trackingError.Name, Title: "tracking error", Kind: table.Estimates},
		table.Column{Key: "tracked_cells", Title: "cells held", Kind: table.Numbers})
	t.Note(fmt.Sprintf("The tracking error is 1 for standing still. It is over the cells with a period from %d and an amplitude from %g. "+
		"In one that a run does not hold for a period, it is at least 1.", trackedPeriod, trackedAmplitude))
	meanHolds, errors, held := holds(study.Arms), metric.Means(trackingError, study.Arms), metric.Means(heldCells, study.Arms)
	for _, a := range study.Arms {
		present.AddRow(&t, a, []*metric.Metric{hold, trackingError}, table.Estimate(meanHolds[a]), table.Estimate(errors[a]),
			table.Number(held[a].Value).As(fmt.Sprintf("%.2g of %d", held[a].Value, len(tracked(cells(a.Entry.Transfer, &a.Runs[0]))))))
	}
	return []table.Table{t}
}

// lead is the table with the longest hold first, and of equal holds the smallest error.
func lead(study *present.Study) table.Table {
	ranked, meanHolds, errors := *study, holds(study.Arms), metric.Means(trackingError, study.Arms)
	ranked.Arms = slices.SortedStableFunc(slices.Values(study.Arms), func(a, b *metric.Arm) int {
		return cmp.Or(cmp.Compare(present.Setting(a), present.Setting(b)), cmp.Compare(meanHolds[b].Value, meanHolds[a].Value), cmp.Compare(errors[a].Value, errors[b].Value))
	})
	t := tables(&ranked)[0]
	t.Notes = slices.Insert(t.Notes, 0, "The hold is how long a trial lasts before the task ends. A cell is one amplitude and period of the target's motion, and is held if its trials last a period.")
	return t
}

func findings(study *present.Study) []present.Finding {
	task := present.MainTask(study.Arms)
	return append(present.Rank(hold.Title+" on "+task.Name, hold, task.Arms, holds(task.Arms), nil),
		present.MetricFindings([]*metric.Metric{trackingError}, task.Arms)...)
}

// The figures in the paper's claims.
const (
	usualHold   = 500
	shortPeriod = 250
	// followed is the largest tracking error that counts as following.
	followed = 0.75
)

var measures = map[string]present.Measure{
	"cells_held": measure("share of the grid's cells with a mean hold of 500 steps or more", metric.Share, func(all []cell) float64 {
		return 1 - float64(len(slices.DeleteFunc(slices.Clone(all), func(c cell) bool { return c.hold >= usualHold })))/float64(len(all))
	}),
	"periods_followed": measure("most periods held in a cell with a tracking error of at most 0.75", metric.Score, func(all []cell) (most float64) {
		for _, c := range all {
			if c.tracking <= followed {
				most = max(most, c.hold/c.period)
			}
		}
		return most
	}),
	"short_tracking": measure("tracking error at periods below 250 (1 is standing still)", metric.Score, func(all []cell) float64 {
		return meanOver(withPeriods(all, 0, shortPeriod-1), func(c cell) float64 { return c.tracking })
	}),
	"short_hold": measure("hold at periods below 250, over that at periods from 250 to 500", metric.Score, func(all []cell) float64 {
		// A failed run holds for 0 steps everywhere, which is no rise.
		steps := func(c cell) float64 { return max(c.hold, 1) }
		return meanOver(withPeriods(all, 0, shortPeriod-1), steps) / meanOver(withPeriods(all, shortPeriod, 2*shortPeriod), steps)
	}),
}

func withPeriods(all []cell, low, high float64) []cell {
	return slices.DeleteFunc(slices.Clone(all), func(c cell) bool { return c.period < low || c.period > high })
}

// measure scores each seed's own grid, if it was made by the paper's protocol, and takes the mean.
func measure(label string, kind metric.Kind, score func([]cell) float64) present.Measure {
	m := ofCells(metric.Metric{Kind: kind}, score)
	return present.Measure{Label: label, Share: kind == metric.Share, Of: func(a *metric.Arm, _ string) stats.Estimate {
		if grid := a.Entry.Transfer; !isPapers(grid) || grid.After != paper.After {
			return stats.Unknown(0)
		}
		scores := make([]float64, len(a.Runs))
		for i := range scores {
			scores[i] = m.Of(a.Entry, &a.Runs[i])
		}
		return m.Within(stats.Mean(scores))
	}}
}
