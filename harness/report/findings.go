package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ctlbench/ctlbench/harness/stats"
	"github.com/ctlbench/ctlbench/harness/summary"
	"github.com/ctlbench/ctlbench/harness/table"
)

// findings sums up, in a sentence or two, the task that has the most arms. They quote figures and draw no conclusion.
func findings(study *summary.Study) []string {
	byTask := map[string][]summary.Series{}
	for _, s := range study.Series {
		byTask[s.Env] = append(byTask[s.Env], s)
	}
	if len(byTask) == 0 {
		return []string{"No run has finished."}
	}
	task := slices.MaxFunc(slices.Collect(maps.Keys(byTask)), func(a, b string) int { return cmp.Or(len(byTask[a])-len(byTask[b]), cmp.Compare(a, b)) })
	var sentences []string
	rank := func(what string, sign float64, of func(summary.Series) stats.Estimate) {
		if list := ranking(byTask[task], sign, of); list != "" {
			sentences = append(sentences, what+": "+list+".")
		}
	}
	transfer := func(of func(*summary.Transfer) stats.Estimate) func(summary.Series) stats.Estimate {
		return func(s summary.Series) stats.Estimate {
			if s.Trials == nil {
				return stats.Unknown(0)
			}
			return of(s.Trials)
		}
	}
	rank("Steps held with a moving target on "+task, -1, transfer(func(t *summary.Transfer) stats.Estimate { return t.Hold }))
	rank("Error in following slow targets, where standing still scores 1", 1, transfer(func(t *summary.Transfer) stats.Estimate { return t.Tracking }))
	if sentences == nil {
		rank(fmt.Sprintf("Episodes to first success on %s (mean, cut at %d)", task, study.Horizon), 1,
			func(s summary.Series) stats.Estimate { return s.FirstSuccess.RestrictedMean })
	}
	return sentences
}

// ranking lists the best arms and the worst, by sign times their estimate.
func ranking(series []summary.Series, sign float64, of func(summary.Series) stats.Estimate) string {
	const best = 3
	series = slices.DeleteFunc(slices.Clone(series), func(s summary.Series) bool { return !of(s).Known() })
	slices.SortStableFunc(series, func(a, b summary.Series) int { return cmp.Compare(sign*of(a).Value, sign*of(b).Value) })
	var items []string
	for i, s := range series {
		item := fmt.Sprintf("%s %s (n = %d)", s.Arm, table.Estimate(of(s)).Text, of(s).N)
		switch {
		case i < best || len(series) <= best+2:
			items = append(items, item)
		case i == len(series)-1:
			items = append(items, fmt.Sprintf("and last of %d, %s", len(series), item))
		}
	}
	return strings.Join(items, "; ")
}
