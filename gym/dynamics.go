package gym

// Dynamics is a task that lends its equations and its reward to an agent that is given the true
// model. Such an agent can plan for the reward, or for any cost over observations and actions.
type Dynamics interface {
	// TrueState appends the present state to a slice.
	TrueState(to []float64) []float64
	// Advance moves a state on by one step, in place, and writes its observation, both without noise. It leaves the task
	// as it is, and knows no step limit. The action is one of the spec's. Where Step would fail, the reward is NaN.
	Advance(state []float64, obs, action []float32) (reward float64, terminated bool)
}
