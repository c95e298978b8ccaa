package goals

import (
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents/cost"
)

// path is the steps of an episode: each one's action, and the observation after it.
type path struct{ obs, actions [][]float32 }

// bill charges the trials of one goal from one start.
//
// A trial that ends early is charged for each step that it lacks, and at least as much as any step of the references
// or of its own has cost. So to end is never cheaper than to go on as anyone has, however small the cost is near the start.
type bill struct {
	function *cost.Function
	// lacking holds, for each step of a trial, the least that it costs to have ended before it.
	lacking []float64
}

// mostSamples is the number of the references' steps at which a cost that depends on t is tried, for each t.
const mostSamples = 1024

func newBill(function *cost.Function, steps int, references []path) *bill {
	b := &bill{function: function, lacking: make([]float64, steps)}
	var paid []float64
	var all path
	for _, p := range references {
		costs := b.costs(p)
		paid, all = append(paid, costs...), path{append(all.obs, p.obs[:len(costs)]...), append(all.actions, p.actions[:len(costs)]...)}
	}
	highest := slices.Max(paid)
	// A cost that has never varied, such as that of a zone that no one entered, would make it free to end.
	if highest == slices.Min(paid) {
		highest += max(1, math.Abs(highest))
	}
	var obs, actions, costs []float32
	for i := 0; function.UsesStep() && i < len(paid); i += 1 + len(paid)/mostSamples {
		obs, actions, costs = append(obs, all.obs[i]...), append(actions, all.actions[i]...), append(costs, 0)
	}
	for step := range b.lacking {
		if b.lacking[step] = highest; len(costs) > 0 {
			function.Evaluate(costs, obs, actions, step)
			b.lacking[step] = max(highest, float64(slices.Max(costs)))
		}
	}
	return b
}

// costs returns those of a path's steps, as far as a trial goes.
func (b *bill) costs(p path) []float64 {
	costs, one := make([]float64, min(len(p.obs), len(b.lacking))), []float32{0}
	for step := range costs {
		b.function.Evaluate(one, p.obs[step], p.actions[step], step)
		costs[step] = float64(one[0])
	}
	return costs
}

// mean returns the mean cost of a step over the whole length of the trials.
func (b *bill) mean(paths ...path) float64 {
	sum := 0.0
	for _, p := range paths {
		costs := b.costs(p)
		for _, paid := range costs {
			sum += paid
		}
		highest := slices.Max(costs)
		for _, least := range b.lacking[len(costs):] {
			sum += max(least, highest)
		}
	}
	return sum / float64(len(paths)*len(b.lacking))
}
