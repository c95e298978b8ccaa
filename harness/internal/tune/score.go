package tune

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/metric"
)

// score adds one task to the means and losses of the first n entrants. So that each task counts alike,
// its values are scaled from 0 for the round's best run to 1 for its worst.
func (s *search) score(n, task int) error {
	// The dropped candidates help to set what a failed run scores. Among the last few, the worst run is still a good one.
	m, samples := s.metric, make([]*metric.Sample, len(s.field))
	for i, e := range s.field {
		samples[i] = e.arms[task].Sample(m)
	}
	values, err := scores(samples)
	if m.Kind == metric.Wait {
		values, err = waits(samples), nil
	}
	if err != nil {
		return err
	}
	all := slices.Concat(values[:n]...)
	best := min(m.Loss(slices.Min(all)), m.Loss(slices.Max(all)))
	width := max(slices.Max(all)-slices.Min(all), math.SmallestNonzeroFloat64)
	for i, e := range s.field[:n] {
		sum := 0.0
		for _, value := range slices.Sorted(slices.Values(values[i])) { // in order, so that equal runs tie exactly
			sum += value
		}
		mean := sum / float64(len(values[i]))
		e.means, e.loss = append(e.means, mean), e.loss+(m.Loss(mean)-best)/width
		for _, run := range e.arms[task].Runs {
			if len(run.Episodes) > 0 {
				e.meanReturn += run.Episodes.MeanReturn()
			}
		}
	}
	return nil
}

// scores returns each sample's values, in which a failed run has the worst of them all.
func scores(samples []*metric.Sample) (values [][]float64, err error) {
	floor := metric.Floor(samples...)
	var first *metric.Sample
	for _, s := range samples {
		if s.AllFailed() {
			values = append(values, slices.Repeat([]float64{floor}, len(s.Arm.Rows)))
			continue
		}
		if first = cmp.Or(first, s); metric.Match(first, s, 0) == nil {
			return nil, fmt.Errorf("%s of %s cannot be tuned for: %s", s.Name, s.Arm.Name(), cmp.Or(s.Unusable, metric.NoWindow))
		}
		values = append(values, s.Scores(floor))
	}
	return values, nil
}

// waits returns each sample's times. A run that fails or never gets there counts as the budget, or,
// if that is in another unit, as more than the longest run of them all.
func waits(samples []*metric.Sample) (values [][]float64) {
	m := samples[0].Metric
	never, _ := samples[0].Arm.Limits(m.Unit)
	if never -= float64(m.Lag); math.IsInf(never, 1) {
		never = 0
		for _, s := range samples {
			for i, at := range s.Arm.Columns[m.Name] {
				if never = max(never, float64(s.Arm.Rows[i].Length(m.Unit)+1)); at > never {
					never = at
				}
			}
		}
	}
	for _, s := range samples {
		times := slices.Clone(s.Arm.Columns[m.Name])
		for i, at := range times {
			if !(at <= never) {
				times[i] = never
			}
		}
		values = append(values, times)
	}
	return values
}
