package slow

import (
	"fmt"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/ilqr"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// Distances are in typical steps.
const (
	// softness makes the distance differentiable at the goal.
	softness = 0.3
	// An agent is stuck if it moves less than minMove while it is farther than 1 from the goal.
	minMove = 0.25
	// A barrier has a radius of at most barrierRadius, and a height of barrierSlope times its radius. The latest maxBarriers are kept.
	barrierRadius, barrierSlope, maxBarriers = 3, 2, 32
)

// cost is the distance from the goal, plus barriers where the agent has been stuck. Unlike the
// squared distance, it still rewards moving fast when the goal is near.
type cost struct {
	goal     []float32
	barriers []barrier
}

// barrier is a repulsive potential, which makes a plan go round an obstacle that the model does not know.
type barrier struct {
	centre []float32
	radius float64
}

// depth is 1 at the barrier's centre and 0 outside it.
func (b *barrier) depth(state []float32) float64 {
	return max(1-vector.SquaredDistance(b.centre, state)/(b.radius*b.radius), 0)
}

func (c *cost) distance(state []float32) float64 {
	return math.Sqrt(vector.SquaredDistance(c.goal, state) + softness*softness)
}

func (c *cost) Value(state []float32) float64 {
	value := c.distance(state)
	for _, b := range c.barriers {
		depth := b.depth(state)
		value += float64(barrierSlope * b.radius * depth * depth)
	}
	return value
}

// Expand gives the curvature of the parabola that touches the distance from above.
func (c *cost) Expand(gradient, hessian []float64, state []float32) {
	clear(hessian)
	curvature := 1 / c.distance(state)
	for i, goal := range c.goal {
		gradient[i], hessian[i*len(c.goal)+i] = curvature*float64(state[i]-goal), curvature
	}
	for _, b := range c.barriers {
		slope := 4 * barrierSlope * b.depth(state) / b.radius
		vector.AddScaled(gradient, -slope, state)
		vector.AddScaled(gradient, slope, b.centre)
	}
}

// avoid adds a barrier at a state, small enough to leave the goal outside it.
func (c *cost) avoid(state []float32) {
	if len(c.barriers) == maxBarriers {
		c.barriers = slices.Delete(c.barriers, 0, 1)
	}
	c.barriers = append(c.barriers, barrier{slices.Clone(state), min(barrierRadius, c.distance(state))})
}

// policy is model-predictive control with a receding horizon, toward the encoded goal.
// It is an agents.GoalFollower and an agents.Planner.
type policy struct {
	*ilqr.Planner
	model    *Model
	observer observer
	dynamics *dynamics
	cost     cost

	state, last, expected []float32
	hasGoal, acted        bool
}

// Freeze returns a policy that holds its first observation until it has a goal.
func (m *Model) Freeze(seed uint64) (agents.Agent, error) {
	if !m.HasLearned() {
		return nil, errUntrained
	}
	n, actions, search := len(m.base), m.spec.Action, m.settings.search()
	p := &policy{
		model: m, observer: m.newObserver(), dynamics: m.newDynamics(actions), cost: cost{goal: make([]float32, n)},
		state: make([]float32, n), last: make([]float32, n), expected: make([]float32, n),
	}
	// The scale of the actions is the task's, so the effort and the regularizer follow it.
	scale := max(vector.SquaredDistance(actions.Low, actions.High)/4, tiny)
	search.Effort, search.Regularizer = search.Effort/scale, search.Regularizer/scale
	var err error
	p.Planner, err = ilqr.New(search, ilqr.Problem{Dynamics: p.dynamics, Cost: &p.cost, States: n, Low: actions.Low, High: actions.High}, seed)
	if err == nil && m.spec.Goal != nil {
		err = p.SetGoal(m.spec.Goal)
	}
	return p, err
}

func (p *policy) SetGoal(goal []float32) error {
	if space := &p.model.spec.Observation; len(goal) != space.Size() {
		return fmt.Errorf("the goal has %d values, and an observation %d", len(goal), space.Size())
	}
	p.observer.encode(p.cost.goal, goal)
	p.cost.barriers, p.hasGoal = nil, true
	return nil
}

func (p *policy) Act(action, obs []float32) error {
	p.state, p.last = p.last, p.state
	switch {
	case !p.acted:
		p.observer.encode(p.state, obs)
	case !p.observer.follow(p.state, obs, p.expected): // something hides the agent, so the prediction stands in for it
		copy(p.state, p.expected)
	case p.stuck():
		p.cost.avoid(p.expected)
	}
	if !p.hasGoal {
		p.hasGoal = true
		copy(p.cost.goal, p.state)
	}
	p.Planner.Act(action, p.state)
	p.dynamics.Step(p.expected, p.state, action)
	p.acted = true
	return nil
}

// stuck is never true of a state with a velocity, since a pendulum also stands still at the end of each swing.
func (p *policy) stuck() bool {
	return p.model.settings.Detours && p.model.order() == 1 &&
		vector.SquaredDistance(p.state, p.last) < minMove*minMove && vector.SquaredDistance(p.state, p.cost.goal) > 1
}

func (p *policy) Observe(agents.Transition) error { return nil }
