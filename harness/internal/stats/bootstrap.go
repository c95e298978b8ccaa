package stats

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/exact"
	"gonum.org/v1/gonum/stat"
)

// IQM returns the interquartile mean of all the values, with the interval of a bootstrap
// stratified as given (by task, usually). Both are as rliable defines them.
func IQM(strata ...[]float64) Estimate { return Bootstrap(0, SortedIQM, strata...).Estimate() }

// SortedIQM returns the mean of sorted values without their lowest and highest quarter, each rounded down.
func SortedIQM(sorted []float64) float64 {
	cut, sum := len(sorted)/4, 0.0
	for _, value := range sorted[cut : len(sorted)-cut] {
		sum += value
	}
	return sum / float64(len(sorted)-2*cut)
}

// Replicates is a statistic with its values on bootstrap resamples.
type Replicates struct {
	value     float64
	resampled []float64
	// n is the size of the smallest stratum.
	n int
}

// Bootstrap resamples each stratum on its own, and applies the statistic to the pooled values,
// which it passes sorted. The result depends on the seed and not on the order within a stratum.
// It takes 10,000 resamples, and fewer from 2,000 values up, down to 500.
func Bootstrap(seed uint64, statistic func(sorted []float64) float64, strata ...[]float64) Replicates {
	p := newPool(strata)
	if len(p.sorted) == 0 {
		return Replicates{value: math.NaN()}
	}
	r, resample := Replicates{value: statistic(p.sorted), n: p.smallest}, make([]float64, len(p.sorted)+4)
	for counts := range p.resamples(seed, 10_000) {
		repeat(resample, p.sorted, counts)
		r.resampled = append(r.resampled, statistic(resample[:len(p.sorted)]))
	}
	return r
}

// pool is the values of all strata in order.
type pool struct {
	sorted []float64
	// ranks holds the places in sorted of each stratum's values.
	ranks [][]int32
	// smallest is the size of the smallest stratum.
	smallest int
}

func newPool(strata [][]float64) pool {
	type member struct {
		value   float64
		stratum int
	}
	var members []member
	p := pool{ranks: make([][]int32, len(strata)), smallest: math.MaxInt}
	for i, stratum := range strata {
		p.smallest = min(p.smallest, len(stratum))
		for _, value := range stratum {
			members = append(members, member{value, i})
		}
	}
	slices.SortFunc(members, func(a, b member) int { return cmp.Or(cmp.Compare(a.value, b.value), a.stratum-b.stratum) })
	for rank, m := range members {
		p.sorted, p.ranks[m.stratum] = append(p.sorted, m.value), append(p.ranks[m.stratum], int32(rank))
	}
	return p
}

// resamples yields how often each value is drawn, which gives a sorted resample without sorting.
// A large pool gets fewer than the most, and one with a stratum of one value gets none.
func (p pool) resamples(seed uint64, most int) iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		if p.smallest < 2 {
			return
		}
		random, counts := exact.NewRand(seed), make([]int32, len(p.sorted))
		for range min(max(20_000_000/len(p.sorted), 500), most) {
			clear(counts)
			for _, stratum := range p.ranks {
				for range stratum {
					counts[stratum[random.IntN(len(stratum))]]++
				}
			}
			if !yield(counts) {
				return
			}
		}
	}
}

// repeat writes each value as often as its count says. It always writes four
// copies, to spare a branch that cannot be predicted, so out needs room for four more.
func repeat(out, values []float64, counts []int32) {
	for i, value := range values {
		out[0], out[1], out[2], out[3] = value, value, value, value
		for j := int32(4); j < counts[i]; j++ {
			out[j] = value
		}
		out = out[counts[i]:]
	}
}

// Estimate returns the statistic with its percentile interval.
func (r Replicates) Estimate() Estimate {
	e := point(r.value, r.n)
	if len(r.resampled) > 0 {
		sorted := slices.Clone(r.resampled)
		slices.Sort(sorted)
		e.Low, e.High = stat.Quantile(tail, stat.Empirical, sorted, nil), stat.Quantile(1-tail, stat.Empirical, sorted, nil)
		e.Error = stat.StdDev(sorted, nil)
	}
	return e
}

// Minus returns the replicates of the difference from another sample, which must have had another seed.
func (r Replicates) Minus(other Replicates) Replicates {
	difference := Replicates{value: r.value - other.value, n: min(r.n, other.n)}
	for i := range min(len(r.resampled), len(other.resampled)) {
		difference.resampled = append(difference.resampled, r.resampled[i]-other.resampled[i])
	}
	return difference
}
