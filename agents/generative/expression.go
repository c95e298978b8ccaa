package generative

import (
	"slices"

	"github.com/ctlbench/ctlbench/agents/cost"
)

// SetCost gives later plans another cost, and changes nothing in the model. A model with a terminal cost, or a tied one,
// can only steer to a goal, so it steers to where the cost is lowest. Any other descends the cost itself.
// The model knows nothing of terminations.
func (p *policy) SetCost(text string) error {
	function, err := cost.Parse(text, p.spec)
	if err != nil {
		return err
	}
	p.expression = &expression{policy: p, function: function, obs: make([]float32, p.states), action: make([]float32, p.spec.Action.Size()), row: make([]float32, p.width)}
	if p.costToGo == nil && !p.tied {
		p.objective.terms = []term{p.expression}
	}
	p.used = min(p.used, 1) * p.horizon // the next Act plans anew
	return nil
}

// expression is a user's cost as a term.
type expression struct {
	*policy
	function         *cost.Function
	obs, action, row []float32
}

// of returns the cost of a row, which lies so many steps ahead.
func (e *expression) of(row []float32, ahead int) float32 {
	for i, scale := range e.scale {
		e.obs[i] = row[i] / scale
	}
	e.actions.likeliest(e.action, row[e.states:])
	var costs [1]float32
	e.function.Evaluate(costs[:], e.obs, e.action, e.steps+ahead)
	return costs[0]
}

// add takes the gradient by central differences.
func (e *expression) add(gradient, future []float32) (sum float64) {
	const nudge = 1.0 / 64 // in scaled units
	for ahead := e.firstCostedRow(); ahead < e.horizon; ahead++ {
		copy(e.row, future[ahead*e.width:])
		sum += float64(e.of(e.row, ahead))
		for i, value := range e.row {
			e.row[i] = value + nudge
			above := e.of(e.row, ahead)
			e.row[i] = value - nudge
			gradient[ahead*e.width+i] += float32((above - e.of(e.row, ahead)) / (2 * nudge))
			e.row[i] = value
		}
	}
	return sum
}

// moveGoal takes the reference's goal downhill, by a compass search within the task's bounds.
func (e *expression) moveGoal() {
	const longest, shortest = 1.0, 1.0 / 256 // steps, in scaled units
	goal, space := e.reference.Goal, &e.spec.Observation
	clear(e.row[copy(e.row, goal):])
	lowest := e.of(e.row, 0)
	for step := float32(longest); step >= shortest; step /= 2 {
		for i := range goal {
			for _, moved := range [...]float32{goal[i] + step, goal[i] - step} {
				e.row[i] = min(max(moved, space.Low[i]*e.scale[i]), space.High[i]*e.scale[i])
				if tried := e.of(e.row, 0); tried < lowest {
					lowest, goal[i] = tried, e.row[i]
				}
			}
			e.row[i] = goal[i]
		}
	}
}

// steersToGoal reports whether the expression serves through the goal, and not as a term.
func (e *expression) steersToGoal() bool { return !slices.Contains(e.objective.terms, term(e)) }
