package generative

import "math"

// aim is the goal as the cost sees it, in scaled units. It can follow the goal with a
// bounded acceleration, so that a goal that jumps or races asks for no more than a gentle
// move. It depends on the goals alone, never on the state.
type aim struct {
	goal, point []float32
	// motion holds the point's velocity and then its acceleration, which the cost expects to go on.
	motion []float32
	bound  float64 // on the acceleration; with 0 the point is the goal, and has no motion
}

func newAim(m *model) *aim {
	return &aim{goal: m.goal(), point: m.goal(), motion: make([]float32, 2*m.states), bound: m.settings.GoalAcceleration}
}

// advance moves the aim on by one step.
func (a *aim) advance() {
	if a.bound == 0 {
		copy(a.point, a.goal)
		return
	}
	velocity, acceleration := a.motion[:len(a.goal)], a.motion[len(a.goal):]
	for i, goal := range a.goal {
		gap := float64(goal - a.point[i])
		// From this speed the point can just stop at the goal, so it stays within the range of the goals.
		speed := math.Sqrt(float64(a.bound*a.bound)+float64(2*a.bound*math.Abs(gap))) - a.bound
		acceleration[i] = float32(min(max(math.Copysign(speed, gap)-float64(velocity[i]), -a.bound), a.bound))
		velocity[i] += acceleration[i]
		a.point[i] += velocity[i]
	}
}

// at returns where one value of the aim is expected at a row of the plan.
func (a *aim) at(row, i int) float32 { return a.point[i] + float32(float32(row+1)*a.motion[i]) }
