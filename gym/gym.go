// Package gym defines control tasks and keeps their registry.
//
// The caller owns all buffers, a step allocates nothing, and nothing resets by itself.
package gym

import (
	"errors"
	"image"
)

// Env is one instance of a task. It is not safe for concurrent use.
// One that holds resources also implements io.Closer.
type Env interface {
	// Spec describes the task. It never changes.
	Spec() Spec
	// Seed restarts the random stream, as Gymnasium's reset(seed=) does. Resets continue the stream.
	Seed(seed uint64)
	// Reset starts an episode and writes its first observation.
	Reset(obs []float32) error
	// Step applies the action and writes the next observation. A step before
	// Reset or after the episode's end is an error.
	Step(obs, action []float32) (reward float64, end End, err error)
}

// Spec describes a task, and is all that an agent is told about it.
type Spec struct {
	ID          string `json:"id"`
	Observation Space  `json:"observation"`
	Action      Space  `json:"action"`
	// StepLimit is the step at which an episode is truncated.
	StepLimit int `json:"step_limit"`
	// Success says which episodes count as a success. Without it a study must name a rule.
	Success Success `json:"success,omitzero"`
	// SolveReturn is the mean return over 100 episodes that solves the task, or nil if there is none.
	SolveReturn *float64 `json:"solve_return,omitempty"`
	// Goal is the observation that the task wants held, if there is one.
	Goal []float32 `json:"goal,omitempty"`
}

// Targeted is a task with a target position that can move during an episode.
// The target changes the goal, never the physics or the reward.
type Targeted interface {
	// GoalAt writes the observation that is wanted when the target is at a position.
	GoalAt(goal []float32, target float64)
	// Position returns the true position, for scoring and pictures only.
	Position() float64
	// Reachable reports whether any controller could follow the target
	// amplitude * sin(2π step / period) without ending the episode.
	Reachable(amplitude, period float64) bool
}

// Renderer is a task that can draw its present state.
type Renderer interface {
	// Render draws the state, and the goal observation if it is not nil.
	Render(goal []float32) (image.Image, error)
}

// Snapshotter is a task or an agent whose state can be saved between episodes.
// A new instance with the same settings and seed that restores a snapshot goes on
// exactly as the first would have, random stream included.
type Snapshotter interface {
	Snapshot() ([]byte, error)
	Restore(snapshot []byte) error
}

// End says whether, and why, a step ended its episode.
type End uint8

// An episode that fails on its very last step is Terminated.
const (
	Running    End = iota
	Terminated     // the task itself ended, as when the pole falls
	Truncated      // the step limit cut it short
)

func (e End) String() string {
	switch e {
	case Running:
		return "running"
	case Terminated:
		return "terminated"
	case Truncated:
		return "truncated"
	}
	return "invalid"
}

// ErrNotRunning is the error of a step outside an episode.
var ErrNotRunning = errors.New("step outside an episode: call Reset first")

// Clock keeps the step limit for a task. Its zero value is outside an episode.
type Clock struct{ left int }

// Start begins an episode of at most limit steps.
func (c *Clock) Start(limit int) { c.left = limit }

// Running reports whether a step is allowed.
func (c *Clock) Running() bool { return c.left > 0 }

// Tick counts a step, and returns how it ended.
func (c *Clock) Tick(terminated bool) End {
	if terminated {
		c.left = 0
		return Terminated
	}
	if c.left--; c.left == 0 {
		return Truncated
	}
	return Running
}
