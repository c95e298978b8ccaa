package world

import (
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"
	"github.com/ctlbench/ctlbench/exact"
)

// Rewards describes the rewards seen so far, in the model's units.
type Rewards struct {
	// Low, High and Spread are the extremes and the standard deviation over steps that did not terminate.
	Low, High, Spread float32
	// Rate is what such a step can be counted on to earn or to cost: of the usual rewards, the nearest to zero.
	Rate float32
	// OfState reports whether the reward is known to depend on the state.
	OfState bool
	// Final holds the mean reward of each kind of termination, and Seen whether there was one.
	Final [2]float32
	Seen  [2]bool
	// Lately holds the share of recent episodes that ended in each kind.
	Lately [2]float32

	logarithmic bool
}

// rescaleRewards takes the largest reward as the unit.
func (m *Model) rescaleRewards() {
	var largest float32
	for row := range m.Samples() {
		largest = max(largest, *m.sample(row).reward, -*m.sample(row).reward)
	}
	if largest > 0 {
		*m.rewardScale = largest
	}
}

// hasLogReward reports whether the rewards vary and none is negative.
func (m *Model) hasLogReward() bool {
	low, high := math.Inf(1), 0.0
	for row, r := range m.table.targets[m.size][:m.Samples()] {
		if m.table.ongoing[row] != 0 {
			low, high = min(low, r), max(high, r)
		}
	}
	return 0 <= low && low < high
}

// Rewards sums up the remembered rewards.
func (m *Model) Rewards() (r Rewards) {
	rows, t := m.table.padded(m.Samples()), &m.table
	var count, sum, squares, below, above float64
	var ended [2]float32
	r.Lately = m.lately
	r.Low, r.High = lanes.Huge, -lanes.Huge
	for row, reward := range t.targets[m.size][:m.Samples()] {
		if t.ongoing[row] == 0 {
			kind := int(*m.sample(row).outcome) - endedUnpaid
			ended[kind]++
			r.Final[kind], r.Seen[kind] = r.Final[kind]+(float32(reward)-r.Final[kind])/ended[kind], true
			continue
		}
		count, sum, squares = count+1, sum+reward, squares+float64(reward*reward)
		below, above = below+indicator(reward < 0), above+indicator(reward > 0)
		r.Low, r.High = min(r.Low, float32(reward)), max(r.High, float32(reward))
	}
	if count == 0 {
		r.Low, r.High = 0, 0
		return r
	}
	mean := sum / count
	if r.Low < r.High {
		r.Spread = float32(math.Sqrt(max(squares/count-float64(mean*mean), 0)))
	}
	switch {
	case above > 0.9*count:
		r.Rate = max(float32(mean)-float32(2*r.Spread), r.Low, 0)
	case below > 0.9*count:
		r.Rate = min(float32(mean)+float32(2*r.Spread), r.High, 0)
	}
	// A reward that peaks, as exp(-d²) does, is a simple function only as its logarithm. The likelier of the two fits is used.
	k := m.size
	if positive := lanes.Dot(t.positive[:rows], t.positive[:rows]); len(m.functions[k+1]) > 0 && positive > count/10 {
		jacobian := lanes.Dot(t.targets[k+1][:rows], t.positive[:rows]) / positive
		// Rewards that are mostly just zero are no peak, unless the others come close to that.
		faint := positive > count/2 || jacobian < -5
		if r.logarithmic = faint && exact.Log(float64(m.deviations[k+1])+1e-9)+float64(0.75*jacobian) < exact.Log(float64(m.deviations[k])+1e-9); r.logarithmic {
			k++
		}
	}
	r.OfState = r.Spread > 0 && m.functions[k].Reads(func(input int) bool {
		i, isState := m.valueOf(input)
		return isState && slices.Contains(m.Controlled, i)
	})
	return r
}
