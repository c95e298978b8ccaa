package agents

import "github.com/ctlbench/ctlbench/gym"

// Trajectory is steps in a row: Actions[i] leads from Obs[i] to Obs[i+1].
type Trajectory struct {
	Obs, Actions [][]float32
}

// Fitter is an agent that learns from a dataset, as a control study asks. Any other agent
// is shown the data through Observe alone, with each trajectory as an episode without reward.
type Fitter interface {
	// Fit trains on the data, which it may keep but does not change. It is called with the same
	// data until it is done. Return after a fixed amount of work, about a second's: snapshots and
	// interrupts wait for that. The agent may be frozen or asked to predict between calls.
	Fit(data []Trajectory) (done bool, err error)
}

// TrajectoryFitter is a Fitter that needs steps in a row. The number of steps in all stays the study's.
type TrajectoryFitter interface {
	Fitter
	// TrajectoryLength returns the fewest steps that a trajectory should have.
	TrajectoryLength() int
}

// Collector is a Fitter that keeps the data in a form of its own, such as bytes, so that the study need not hold it too.
type Collector interface {
	Fitter
	// Collect is lent each trajectory in turn before the first call of Fit, which then gets no data. After a Restore it is lent
	// them all again. If it returns errors.ErrUnsupported for the first, Fit gets the data as usual.
	Collect(Trajectory) error
}

// Predictor is an agent with a model of its observations. Asking never changes what it learns or does.
type Predictor interface {
	// Predict writes its reconstruction of obs to futures[0], and to futures[k] the
	// observation that it expects after the first k actions.
	Predict(futures [][]float32, obs []float32, actions [][]float32) error
}

// Encoder is an agent with a latent space. Asking never changes what it learns or does.
type Encoder interface {
	// Encode returns an observation's latent state. The slice is the caller's to keep.
	Encode(obs []float32) []float32
}

// Planner is the frozen policy of an Encoder that can show the plan behind its latest action.
type Planner interface {
	// Plan returns the latent states that it expects, from the present one on. They are the caller's to keep.
	Plan() [][]float32
}

// Insider is a frozen policy that plans on the true model. It is lent the task before
// its episode's reset, and only if its definition declares that it is given TrueModel.
type Insider interface {
	UseTrueModel(task gym.Simulator)
}

// DynamicsUser is an agent, or a frozen policy, that plans for a reward or a cost on the true model. It is
// lent the task that it will play, if that is a gym.Dynamics and its definition declares that it is given TrueModel.
type DynamicsUser interface {
	// UseDynamics also gives the step at which its episodes are truncated, which for a trial need not be the spec's.
	UseDynamics(task gym.Dynamics, stepLimit int)
}

// WorldModel is the agent that an exploration study trains alike for every explorer. It
// observes each step before the explorer does, and is never asked to act. It is scored as a
// Predictor, and through its frozen policy if it is a Freezer and the task has challenges.
type WorldModel interface {
	Agent
	Predictor
	// Cycles returns the number of training cycles that it has finished.
	Cycles() int
	// Remembered returns the steps, counted from 0, that its dataset holds. The slice is borrowed.
	Remembered() []int
	// Losses returns the two parts of its loss, each as a mean over the steps of the
	// trajectories. Asking never changes what it learns.
	Losses(data []Trajectory) (reconstruction, prediction float64)
}

// Guided is an explorer that consults the study's model. Every agent can explore; only this one sees the model.
type Guided interface {
	// Guide is called once, before the first step.
	Guide(model WorldModel) error
}
