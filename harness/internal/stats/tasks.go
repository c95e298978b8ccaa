package stats

import (
	"slices"
	"sort"
)

// Tasks holds normalised scores, with one slice of runs for each task. None is empty.
//
// Its statistics are those of rliable (Agarwal et al., 2021), which needs the same number of runs on every task.
// Here the numbers may differ, and each task still weighs the same.
type Tasks [][]float64

// IQM returns the interquartile mean of all runs, with the percentile interval of a bootstrap stratified by task.
func (t Tasks) IQM() Estimate {
	return t.bootstrap(10_000, 1, func(values, sorted, below []float64) {
		// SciPy's trimmed mean, which rliable calls, rounds the quarter down to whole runs.
		cut := float64(len(sorted)/4) / float64(len(sorted))
		sum, weight := 0.0, 0.0
		for i, score := range sorted {
			kept := max(min(below[i+1], 1-cut)-max(below[i], cut), 0)
			sum, weight = sum+float64(kept*score), weight+kept
		}
		values[0] = sum / weight
	})[0]
}

// Profile returns the performance profile: for each threshold, the share of runs that score more. Its intervals are pointwise.
func (t Tasks) Profile(thresholds []float64) []Estimate {
	var firstAbove []int
	return t.bootstrap(2000, len(thresholds), func(values, sorted, below []float64) {
		for _, threshold := range thresholds[len(firstAbove):] {
			firstAbove = append(firstAbove, sort.Search(len(sorted), func(i int) bool { return sorted[i] > threshold }))
		}
		for i, first := range firstAbove {
			values[i] = 1 - below[first]/below[len(sorted)]
		}
	})
}

// bootstrap estimates n values. The statistic gets all scores in order, and the weight of those before each place, up to 1.
func (t Tasks) bootstrap(resamples, n int, statistic func(values, sorted, below []float64)) []Estimate {
	p := newPool(t)
	weights, below, values := make([]float64, len(p.sorted)), make([]float64, len(p.sorted)+1), make([]float64, n)
	for _, ranks := range p.ranks {
		for _, rank := range ranks {
			weights[rank] = 1 / float64(len(t)*len(ranks))
		}
	}
	apply := func(counts []int32) []float64 {
		for i, count := range counts {
			below[i+1] = below[i] + float64(float64(count)*weights[i])
		}
		statistic(values, p.sorted, below)
		return values
	}
	replicates := make([]Replicates, n)
	for i, value := range apply(slices.Repeat([]int32{1}, len(weights))) {
		replicates[i] = Replicates{value: value, n: p.smallest}
	}
	for counts := range p.resamples(0, resamples) {
		for i, value := range apply(counts) {
			replicates[i].resampled = append(replicates[i].resampled, value)
		}
	}
	estimates := make([]Estimate, n)
	for i, r := range replicates {
		estimates[i] = r.Estimate()
	}
	return estimates
}
