package e2c

import (
	"math"
	"slices"
	"testing"

	"github.com/ctlbench/ctlbench/exact"
)

func TestReplacement(t *testing.T) {
	for _, replacement := range []bool{true, false} {
		r, random := replay{Replacement: replacement}, exact.NewRand(testSeed)
		var drawn []int
		for range 30 {
			drawn = append(drawn, r.draw(4, 30, 1, random)...)
		}
		for epoch := range slices.Chunk(drawn, 30) {
			slices.Sort(epoch)
			if distinct := len(slices.Compact(epoch)); (distinct < 30) != replacement {
				t.Errorf("replacement %v: 30 draws gave %d of 30 windows", replacement, distinct)
			}
		}
	}
}

func TestPrioritiesFollowLosses(t *testing.T) {
	losses := []float64{1, 4, 9, 16, 100}
	r := replay{Replacement: true, Prioritised: true, PriorityPower: 0.5, PriorityCorrection: 1}
	random := exact.NewRand(testSeed)
	const rounds, count = 100, 200
	var shares, weighted [5]float64
	b := batch{weights: make([]float32, count), reconstruction: make([]float64, count), prediction: make([]float64, count)}
	for range rounds {
		drawn := r.draw(count, len(losses), 1, random)
		r.weigh(b.weights)
		for k, i := range drawn {
			b.prediction[k] = losses[i]
			shares[i] += 1.0 / (rounds * count)
			weighted[i] += float64(b.weights[k]) / (rounds * count)
		}
		r.score(&b)
	}
	for i, loss := range losses {
		if want := math.Sqrt(loss) / 20; math.Abs(shares[i]-want) > 0.015 || math.Abs(weighted[i]-0.2) > 0.015 {
			t.Errorf("a loss of %v has %.3f of the draws and %.3f of the weight, want %.3f and 0.2", loss, shares[i], weighted[i], want)
		}
	}
	r.renew(0)
	if got := r.priorities.get(0); math.Abs(got-10) > 1e-9 {
		t.Errorf("a new step has the priority %v, want the highest", got)
	}
	r.Replacement = false
	if got := slices.Sorted(slices.Values(r.draw(9, 5, 1, random))); !slices.Equal(got, []int{0, 1, 2, 3, 4}) {
		t.Errorf("a batch without replacement is %v", got)
	}
}

func TestWindowsStayInTrajectories(t *testing.T) {
	spec, data := blobs(1, 2, 4)
	a := build(t, "e2c:compact", spec, tiny)
	check(t, a.remember(data))
	if got := a.memory.windows(3); !slices.Equal(got, []int{0, 1, 4, 5}) {
		t.Errorf("windows begin at %v", got)
	}
	a.batch.fill(a.memory, []int{1, 4}, 3)
	obs := make([]float32, spec.Observation.Size())
	for time := range 3 {
		a.compressor.decompress(obs, a.batch.frames[2*(time+1)])
		if squaredDistance(obs, data[0].Obs[time+2], slices.Clone(obs), 0) > 1e-12 || !slices.Equal(a.batch.actions.row(2*time), data[0].Actions[time+1]) {
			t.Errorf("step %d of a window has another step's action or image", time)
		}
	}
	a.memory.Set(0, data[1].Obs[0], data[1].Actions[0], data[1].Obs[1])
	if got := a.memory.windows(3); !slices.Equal(got, []int{1, 4, 5}) {
		t.Errorf("after a slot was overwritten, windows begin at %v", got)
	}
}
