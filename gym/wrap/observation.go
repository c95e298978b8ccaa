// Package wrap changes what any task shows, and keeps its optional interfaces, which gym.As finds.
// Importing it gives every task the settings disturbance and obs_noise, and registers the tasks named pixels:ID.
package wrap

import (
	"errors"
	"image"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

// Observation is a change to a task's observations. It may keep state within an episode, but none from one to the next.
type Observation struct {
	// Space holds the changed observations.
	Space gym.Space
	// Observe writes what is shown in place of the inner task's observation. It is called for all of them: those of
	// episodes, of samples, of SetState and of Probe. First marks one that starts an episode or a trajectory.
	Observe func(obs, inner []float32, first bool)
	// Goal does the same for a goal, and draws nothing from Random. If it is nil, goals stay as they are.
	Goal func(goal, inner []float32)
	// Random, if not nil, is the stream that Observe draws on. It is seeded with the task and saved in its
	// snapshots. Stream, which is any number that no other wrapper has, keeps it apart from theirs.
	Random *exact.Rand
	Stream uint64

	// failure, if not nil, is where Observe and Goal leave an error.
	failure *error
}

// Observations returns the task with its observations changed.
func Observations(env gym.Env, change Observation) gym.Env { return observe(env, env.Spec(), change) }

func observe(env gym.Env, spec gym.Spec, change Observation) gym.Env {
	size := spec.Observation.Size()
	w := &observed{Env: env, change: change, spec: spec, inner: make([]float32, size), innerGoal: make([]float32, size)}
	w.spec.Observation = change.Space
	if spec.Goal != nil {
		w.spec.Goal = make([]float32, change.Space.Size())
		w.showGoal(w.spec.Goal, func(inner []float32) { copy(inner, spec.Goal) })
	}
	return w
}

type observed struct {
	gym.Env
	change Observation
	spec   gym.Spec
	// inner and innerGoal are the latest observation and goal of the inner task.
	inner, innerGoal []float32
}

func (w *observed) Unwrap() gym.Env { return w.Env }

func (w *observed) Spec() gym.Spec { return w.spec }

func (w *observed) Seed(seed uint64) {
	w.Env.Seed(seed)
	if w.change.Random != nil {
		const wrappers = 1 << 32 // apart from the streams that the harness derives from the same seed
		*w.change.Random = *exact.NewRand(exact.Derive(seed, wrappers, w.change.Stream))
	}
}

func (w *observed) Reset(obs []float32) error { return w.show(obs, true, w.Env.Reset(w.inner)) }

func (w *observed) Step(obs, action []float32) (float64, gym.End, error) {
	reward, end, err := w.Env.Step(w.inner, action)
	return reward, end, w.show(obs, false, err)
}

// show takes the error of the call that wrote the inner observation.
func (w *observed) show(obs []float32, first bool, err error) error {
	if err != nil {
		return err
	}
	if w.change.Observe(obs, w.inner, first); w.change.failure != nil {
		err, *w.change.failure = *w.change.failure, nil
	}
	return err
}

func (w *observed) showGoal(goal []float32, write func(inner []float32)) {
	if write(w.innerGoal); w.change.Goal == nil {
		copy(goal, w.innerGoal)
	} else {
		w.change.Goal(goal, w.innerGoal)
	}
}

// As gives gym.As each interface of the inner task that carries observations. It finds the others by Unwrap.
func (w *observed) As(target any) bool {
	return offer(w, target, func(inner gym.Sampler) gym.Sampler { return sampler{inner, w} }) ||
		offer(w, target, func(inner gym.Challenger) gym.Challenger { return challenger{inner, w} }) ||
		offer(w, target, func(inner gym.Stateful) gym.Stateful { return stateful{inner, w} }) ||
		offer(w, target, func(inner gym.Simulator) gym.Simulator { return simulator{inner, w} }) ||
		offer(w, target, func(inner gym.Explorable) gym.Explorable { return explorable{inner, w} }) ||
		offer(w, target, func(inner gym.Targeted) gym.Targeted { return targeted{inner, w} }) ||
		w.change.Goal != nil && offer(w, target, w.dynamics) ||
		w.change.Goal != nil && offer(w, target, func(inner gym.Renderer) gym.Renderer { return renderer{inner, w} }) ||
		w.change.Random != nil && offer(w, target, func(inner gym.Snapshotter) gym.Snapshotter { return snapshotter{inner, w.change.Random} })
}

// offer sets a target of the type *T, if the inner task is a T.
func offer[T any](w *observed, target any, adapt func(T) T) bool {
	to, wanted := target.(*T)
	if !wanted {
		return false
	}
	inner, has := gym.As[T](w.Env)
	if has {
		*to = adapt(inner)
	}
	return has
}

type sampler struct {
	gym.Sampler
	w *observed
}

func (s sampler) SampleStart(obs []float32) error {
	return s.w.show(obs, true, s.Sampler.SampleStart(s.w.inner))
}

func (s sampler) SampleStep(obs, action []float32) error {
	return s.w.show(obs, false, s.Sampler.SampleStep(s.w.inner, action))
}

type challenger struct {
	gym.Challenger
	w *observed
}

func (c challenger) DrawGoal(goal []float32) { c.w.showGoal(goal, c.Challenger.DrawGoal) }

type stateful struct {
	gym.Stateful
	w *observed
}

func (s stateful) SetState(obs []float32, state []float64) error {
	return s.w.show(obs, true, s.Stateful.SetState(s.w.inner, state))
}

type simulator struct {
	gym.Simulator
	w *observed
}

func (s simulator) SetState(obs []float32, state []float64) error {
	return stateful{s.Simulator, s.w}.SetState(obs, state)
}

// dynamics shows an imagined observation as it would a goal, which is to say without noise.
type dynamics struct {
	gym.Dynamics
	show  func(obs, inner []float32)
	inner []float32
}

func (w *observed) dynamics(inner gym.Dynamics) gym.Dynamics {
	return dynamics{inner, w.change.Goal, make([]float32, len(w.inner))}
}

func (d dynamics) Advance(state []float64, obs, action []float32) (reward float64, terminated bool) {
	reward, terminated = d.Dynamics.Advance(state, d.inner, action)
	d.show(obs, d.inner)
	return reward, terminated
}

type explorable struct {
	gym.Explorable
	w *observed
}

func (e explorable) Probe(obs []float32, cell int) ([][]float32, error) {
	actions, err := e.Explorable.Probe(e.w.inner, cell)
	return actions, e.w.show(obs, true, err)
}

type targeted struct {
	gym.Targeted
	w *observed
}

func (t targeted) GoalAt(goal []float32, target float64) {
	t.w.showGoal(goal, func(inner []float32) { t.Targeted.GoalAt(inner, target) })
}

type renderer struct {
	gym.Renderer
	w *observed
}

// Render cannot turn a changed goal back, so it draws the latest that the task has given.
func (r renderer) Render(goal []float32) (image.Image, error) {
	if goal != nil {
		goal = r.w.innerGoal
	}
	return r.Renderer.Render(goal)
}

// snapshotter puts the state of the wrapper's stream before the inner task's snapshot.
type snapshotter struct {
	inner  gym.Snapshotter
	random *exact.Rand
}

func (s snapshotter) Snapshot() ([]byte, error) {
	inner, err := s.inner.Snapshot()
	if err != nil {
		return nil, err
	}
	own, err := s.random.MarshalBinary()
	return append(own, inner...), err
}

func (s snapshotter) Restore(snapshot []byte) error {
	own, err := s.random.MarshalBinary()
	split := min(len(own), len(snapshot))
	if err := errors.Join(err, s.random.UnmarshalBinary(snapshot[:split])); err != nil {
		return err
	}
	return s.inner.Restore(snapshot[split:])
}
