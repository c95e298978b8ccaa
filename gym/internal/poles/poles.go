// Package poles holds what PixelCartPole-v0 and ThreeLink-v0 share: PC3's protocol for a
// mechanism that is seen as two frames of 80x80 pixels, the older first.
package poles

import (
	"image"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/gym/internal/scene"
	"github.com/ctlbench/ctlbench/internal/sketch"
)

// Mechanism is what differs between the tasks. Its state lists each coordinate followed by its rate, and is all zeros in the goal's centre.
type Mechanism interface {
	StateSpace() gym.Space
	// Simulate and GoalDistance are those of a gym.Simulator. The next state may overwrite the present one.
	Simulate(next, state []float64, action []float32)
	GoalDistance(state []float64) float64
	// Duration returns the seconds that a step from the state takes.
	Duration(state []float64) float64
	// TrialState and SampleState write the state in which a trial, or a trajectory of a dataset, starts.
	TrialState(state []float64, random *exact.Rand)
	SampleState(state []float64, random *exact.Rand)
	// Draw lights the mechanism's pixels.
	Draw(frame Frame, state []float64)
}

// New returns the task of a mechanism, which has one challenge.
func New(m Mechanism, id, challenge string, action gym.Space, stepLimit int) gym.Env {
	size := len(m.StateSpace().Low)
	return &task{Mechanism: m, Stream: scene.NewStream(nil), challenge: challenge,
		spec:  gym.Spec{ID: id, Observation: gym.Image(2, Side, Side), Action: action, StepLimit: stepLimit, Success: scene.HalfInGoal(stepLimit)},
		state: make([]float64, size), before: make([]float64, size), goal: make([]float64, size), firstAction: make([]float32, action.Size())}
}

type task struct {
	Mechanism
	scene.Stream
	spec      gym.Spec
	challenge string
	// before is the state in the older frame.
	state, before, goal []float64
	firstAction         []float32
	clock               gym.Clock
}

func (t *task) Spec() gym.Spec { return t.spec }

func (t *task) Reset(obs []float32) error {
	t.TrialState(t.state, t.Random)
	t.start(obs)
	return nil
}

// start shows the rates by drawing the older frame where they would have put it.
func (t *task) start(obs []float32) {
	for i := 0; i < len(t.state); i += 2 {
		t.before[i] = t.state[i] - float64(t.state[i+1]*t.Duration(t.state))
	}
	t.clock.Start(t.spec.StepLimit)
	t.drawFrames(obs, t.before, t.state)
}

func (t *task) drawFrames(obs []float32, before, now []float64) {
	clear(obs)
	t.Draw(obs[:area], before)
	t.Draw(obs[area:], now)
}

func (t *task) Step(obs, action []float32) (float64, gym.End, error) {
	if err := scene.CheckStep(&t.clock, action, t.spec.Action.Size()); err != nil {
		return 0, gym.Running, err
	}
	t.move(obs, action)
	return scene.Reward(t.InGoal()), t.clock.Tick(false), nil
}

func (t *task) move(obs, action []float32) {
	copy(t.before, t.state)
	t.Simulate(t.state, t.state, action)
	t.drawFrames(obs, t.before, t.state)
}

// SampleStart takes one random step from a sampled state, so that both frames are real.
func (t *task) SampleStart(obs []float32) error {
	t.SampleState(t.state, t.Random)
	t.clock = gym.Clock{}
	return t.SampleStep(obs, t.firstAction)
}

func (t *task) SampleStep(obs, action []float32) error {
	t.spec.Action.Sample(action, t.Random)
	t.move(obs, action)
	return nil
}

func (t *task) Challenges() []string { return []string{t.challenge} }

func (t *task) Choose(int) {}

func (t *task) DrawGoal(goal []float32) { t.drawFrames(goal, t.goal, t.goal) }

func (t *task) InGoal() bool { return t.GoalDistance(t.state) <= 1 }

func (t *task) State() []float64 { return t.state }

func (t *task) SetState(obs []float32, state []float64) error {
	err := scene.CheckState(t.StateSpace(), state)
	if err == nil {
		copy(t.state, state)
		t.start(obs)
	}
	return err
}

// Render draws the newer frame over the older, and both over the goal's.
func (t *task) Render([]float32) (image.Image, error) {
	frames := make([]float32, 3*area)
	t.drawFrames(frames[:2*area], t.goal, t.before)
	t.Draw(frames[2*area:], t.state)
	picture := scene.NewPicture(Side)
	layers := slices.Collect(slices.Chunk(frames, area))
	picture.Paint(sketch.Goal, layers[0])
	picture.Paint(sketch.Faint, layers[1])
	picture.Paint(sketch.Body, layers[2])
	return picture.RGBA, nil
}

// Wrap returns the angle within ±limit that differs by a multiple of twice the limit.
func Wrap(angle, limit float64) float64 {
	if math.Abs(angle) > limit {
		return math.Remainder(angle, 2*limit)
	}
	return angle
}
