// Package agents defines controllers and keeps their registry.
//
// Two methods are enough to enter the benchmark. The other interfaces here are
// optional, and each opens a further feature. An agent that learns only at run
// time that it lacks one, as a child process does, returns errors.ErrUnsupported.
package agents

import "github.com/ctlbench/ctlbench/gym"

// Agent is one learner on one task. The harness calls Act, steps the task, calls
// Observe, and repeats. All randomness must come from the seed that it was made with.
// One that holds resources also implements io.Closer.
type Agent interface {
	// Act writes the action for an observation. Both slices are borrowed.
	Act(action, obs []float32) error
	// Observe reports what the action led to. An End other than Running closes the episode.
	Observe(t Transition) error
}

// Transition is one step. Its slices are borrowed: copy what you keep, and change none.
type Transition struct {
	Obs, Action []float32
	// Next is the observation after the action, also when the episode ended there.
	Next   []float32
	Reward float64
	End    gym.End
}

// Freezer is an agent that can be scored without disturbing its training.
type Freezer interface {
	// Freeze returns the present policy, for one episode, as an agent that does not
	// learn and draws on its own seed. It may share memory with the original, which is
	// idle meanwhile, but never changes it. It is closed afterwards if it is an io.Closer.
	Freeze(seed uint64) (Agent, error)
}

// GoalFollower is a frozen policy whose goal can move. It starts with the spec's Goal.
type GoalFollower interface {
	// SetGoal names the observation to hold from the next Act on. The slice is borrowed.
	SetGoal(goal []float32) error
}

// CostFollower is a frozen policy that can be given another cost.
type CostFollower interface {
	// SetCost makes it minimise the expression (see package cost), in place of what it trained for, from the
	// next Act on. The cost's t is the number of steps that it has observed in the present episode. It should take
	// a terminated episode as worse than any cost. After an error it keeps the objective that it had.
	SetCost(expression string) error
}

// Snapshotter is an agent that can be checkpointed between episodes. See Pack.
type Snapshotter = gym.Snapshotter

// Learner is an agent that says when it has begun to learn. After a rebuild the harness
// checks a saved run by repeating it; for a slow Learner it stops soon after that point.
type Learner interface {
	HasLearned() bool
}

// Model is an agent whose learned parameters can be saved as safetensors.
type Model interface {
	// Weights returns the parameters by name. The caller does not change them.
	Weights() (map[string]Array, error)
	// LoadWeights replaces the parameters, and refuses other names or shapes.
	LoadWeights(weights map[string]Array) error
}

// Imaginer is a frozen policy that can show the plan behind its latest action.
type Imaginer interface {
	Imagine() Imagination
}

// Imagination is one plan of an Imaginer. Its slices are the caller's to keep.
type Imagination struct {
	// Future holds predicted observations, one a row. Ahead says for each how many
	// steps it lies after the observation of the latest Act.
	Future [][]float32
	Ahead  []int
	// Cost is the plan's cost on a square grid over a plane of the search space:
	// Cost[i][j] lies at the j-th x and the i-th y from -Reach to Reach.
	Cost  [][]float32
	Reach float32
	// Path is the search's way over that plane, as x and y.
	Path [][2]float32
}

// Array is a tensor, with the last dimension adjacent in Data.
type Array struct {
	Shape []int
	Data  []float32
}
