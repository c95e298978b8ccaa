package counterfactual

import (
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/world"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// goal is an observation to hold, which may move.
type goal struct {
	asked, last []float32
	// low and high are the extremes that it has asked for.
	low, high []float32
	// moves holds the last three differences, the latest first.
	moves [3][]float32
	// moved marks the values that the goal has asked to change. The others only damp the motion.
	moved   []bool
	targets []lanes.Register
	course  []float32 // see chart
}

// SetGoal makes it hold an observation, in place of its reward or cost.
func (p *policy) SetGoal(observation []float32) error {
	n := len(p.centre)
	if len(observation) != n || !vector.Finite(observation) {
		return fmt.Errorf("a goal is %d finite values, not %v", n, observation)
	}
	if p.goal == nil && (p.cost == nil || p.costIsTask) && slices.Equal(observation, p.spec.Goal) {
		return nil // what it trained for
	}
	if p.goal == nil {
		p.goal = &goal{asked: make([]float32, n), last: slices.Clone(observation), low: slices.Clone(observation), high: slices.Clone(observation), moved: make([]bool, n)}
		for k := range p.goal.moves {
			p.goal.moves[k] = make([]float32, n)
		}
		p.cost, p.costIsTask, p.unsettled = nil, false, true
	}
	g := p.goal
	copy(g.asked, observation)
	for i, v := range observation {
		if !g.moved[i] && (v != g.last[i] || p.spec.Goal == nil || v != p.spec.Goal[i]) {
			g.moved[i], p.unsettled = true, true
		}
	}
	return nil
}

// advance notes how the goal has moved since the last step.
func (g *goal) advance() {
	g.moves[0], g.moves[1], g.moves[2] = g.moves[2], g.moves[0], g.moves[1]
	for i, v := range g.asked {
		g.moves[0][i], g.last[i] = v-g.last[i], v
		g.low[i], g.high[i] = min(g.low[i], v), max(g.high[i], v)
	}
}

// ahead extrapolates one value. A jump is not a motion, so only what two steps agree on is carried on, and it fades.
func (g *goal) ahead(i, steps int) float32 {
	a, b, c := g.moves[0][i], g.moves[1][i], g.moves[2][i]
	t := float32(steps)
	lead, bend := t/(1+t/1000), t/(1+t/200)
	low, high := g.extent(i)
	return min(max(g.last[i]+float32(agreed(a, b)*lead)+float32(agreed(a-b, b-c)*bend*bend/2), low), high)
}

// extent returns the range that a value is expected to stay in: where it has been, and a little further if it is on its way out.
func (g *goal) extent(i int) (low, high float32) {
	soon := g.last[i] + float32(30*agreed(g.moves[0][i], g.moves[1][i]))
	return min(g.low[i], soon), max(g.high[i], soon)
}

// agreed returns the one of two numbers that is nearer to zero, or zero if their signs differ.
func agreed(a, b float32) float32 { return min(max(a, min(b, 0)), max(b, 0)) }

// compileGoal appends the distance to the goal, and returns what it takes from the step's value.
func (p *policy) compileGoal(step *world.Step) (gain []lanes.Product) {
	g, program := p.goal, &p.rollout.step
	g.targets = program.Several(len(g.moved))
	// The weights are small beside those of a border, since a goal may move faster than is safe to follow.
	reach := 5 * p.goalReach()
	for _, i := range p.model.Controlled {
		gap := program.Sum(0, lanes.Times(1, step.Next[i]), lanes.Times(-1, g.targets[i]))
		if !g.moved[i] && slices.Contains(g.moved, true) {
			gain = append(gain, lanes.Mul(-0.05/reach, gap, gap))
			continue
		}
		// Nothing is known of what lies beyond the goals, so an overshoot costs more than a lag.
		low, high := g.extent(i)
		over := program.Clamp(0, lanes.Huge, -1-(high-p.centre[i])/p.scale[i], lanes.Times(1, step.Next[i]))
		under := program.Clamp(0, lanes.Huge, (low-p.centre[i])/p.scale[i]-1, lanes.Times(-1, step.Next[i]))
		gain = append(gain, lanes.Times(-3/reach, over), lanes.Times(-3/reach, under))
		// Beyond the model's scale the cost grows only linearly, so a far goal is not worth a fall.
		gain = append(gain, lanes.Mul(-0.3/reach, gap, program.Clamp(-1, 1, 0, lanes.Times(1, gap))))
	}
	return gain
}

// goalReach returns the largest scaled distance from the state to the goal, now or at the end of the plan.
func (p *policy) goalReach() (reach float32) {
	for _, i := range p.model.Controlled {
		for _, steps := range []int{0, p.planner.Horizon} {
			gap := (p.goal.ahead(i, steps)-p.centre[i])/p.scale[i] - p.rollout.start[i]
			reach = max(reach, gap, -gap)
		}
	}
	return max(reach, 1)
}

// chart writes where the goal will be after each step of a plan, scaled.
func (p *policy) chart() {
	g := p.goal
	g.course = g.course[:0]
	for t := range p.planner.Horizon + lanes.Width {
		for i := range g.moved {
			g.course = append(g.course, (g.ahead(i, t+1)-p.centre[i])/p.scale[i])
		}
	}
}

// aim sets the goal for imagined step t.
func (p *policy) aim(t int) {
	n := len(p.goal.targets)
	lanes.Fill(p.rollout.machine.Columns(p.goal.targets), p.goal.course[t*n:][:n])
}

// aimEach sets each lane's goal to that of imagined step first + lane.
func (p *policy) aimEach(first int) {
	for i, target := range p.goal.targets {
		for lane := range lanes.Width {
			p.rollout.machine.At(target)[lane] = p.goal.course[(first+lane)*len(p.goal.targets)+i]
		}
	}
}
