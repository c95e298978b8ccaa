package pets

import (
	"math"

	"github.com/ctlbench/ctlbench/agents/cost"
)

// SetCost makes the planner minimise a cost of the particles' observations, in place of maximising the learned reward.
func (p *policy) SetCost(expression string) error {
	function, err := cost.Parse(expression, p.spec)
	if err == nil {
		p.cost = function
	}
	return err
}

// imagineCosts is imagine for a cost. Each step after a termination costs more than any that was imagined.
func (p *policy) imagineCosts(returns []float32, actions [][]float32) {
	size := p.spec.Observation.Size()
	costs, lacking := make([]float32, len(returns)), make([]float32, len(returns))
	lowest, highest := float32(math.MaxFloat32), float32(-math.MaxFloat32)
	p.begin(returns)
	for ahead, step := range actions {
		p.particles.Step(step, p.random)
		for first := 0; first < len(p.alive); first += len(returns) {
			p.cost.Evaluate(costs, p.particles.Obs[first*size:], step, p.steps+ahead)
			for i, paid := range costs {
				alive := p.alive[first+i]
				returns[i], lacking[i] = returns[i]-float32(alive*paid), lacking[i]+(1-alive)
				lowest, highest = min(lowest, paid), max(highest, paid)
			}
		}
		p.thinOut()
	}
	margin := max(highest-lowest, highest, -highest)
	if margin == 0 {
		margin = 1
	}
	for i, steps := range lacking {
		returns[i] -= float32(steps * (highest + margin))
	}
}
