package sight

import (
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/internal/sfa"
	"github.com/ctlbench/ctlbench/agents/internal/vision"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// Tracker follows the state through episodes.
type Tracker struct {
	*Lens
	reader *vision.Reader
	// past is the estimate one step ago, or nil at the start of an episode, and pushed the action since.
	past   *estimate
	pushed []float64
}

type estimate struct {
	filter
	// measured is the place that the frame shows, and pushed the action that led to it.
	measured, pushed []float64
}

// NewTracker returns a tracker at the start of an episode.
func (l *Lens) NewTracker() *Tracker { return &Tracker{Lens: l, reader: l.encoder.NewReader()} }

// locate returns the place that an image shows. If the thing is hidden, that is the last one or else the usual one.
func (t *Tracker) locate(image []float32, last []float64) []float64 {
	if sightings := t.reader.Locate(t.encoder.Frame(image, 0)); len(sightings) > 0 {
		return t.place(sightings[0].Position)
	}
	if last != nil {
		return last
	}
	return t.place(make([]float64, t.encoder.Width()))
}

func (t *Tracker) atRest(image []float32) *estimate {
	still := make([]float64, len(t.weights))
	return &estimate{filter{still, still, 1}, t.locate(image, nil), make([]float64, pushSize(&t.actions))}
}

// see takes an episode to start at rest.
func (t *Tracker) see(obs []float32) *estimate {
	if t.past == nil {
		return t.atRest(obs)
	}
	e := &estimate{measured: t.locate(obs, t.past.measured), pushed: t.pushed}
	acceleration := sfa.Apply(t.weights, slices.Concat([]float64{1}, t.past.measured, t.past.pushed, t.pushed))
	e.filter, _ = t.past.next(t.memory, t.move(t.past.measured, e.measured), acceleration)
	return e
}

// state adds to the velocity what the last action has done that no frame shows yet.
func (t *Tracker) state(e *estimate) []float32 {
	velocity := sfa.Apply(t.columns(1+len(t.axes), len(e.pushed)), e.pushed)
	vector.AddScaled(velocity, 1, e.velocity)
	return vector.Converted[float32](slices.Concat(t.moved(e.measured, e.offset), velocity))
}

// State returns that of the present observation.
func (t *Tracker) State(obs []float32) []float32 { return t.state(t.see(obs)) }

// Goal returns the state of standing still where an image shows the thing. A mode that falls
// can stand only at its rest, so a small offset there is an error of measurement.
func (t *Tracker) Goal(image []float32) []float32 {
	goal := t.state(t.atRest(image))
	if bound := float32(t.bounds[0]); !t.circular && bound < gym.Unbounded && max(goal[0], -goal[0]) < bound/10 {
		goal[0] = 0
	}
	return goal
}

// Follow moves on by a step, and returns it as one between states. measured is false if the first velocity is only a guess.
func (t *Tracker) Follow(step agents.Transition) (_ agents.Transition, measured bool) {
	measured = t.past != nil
	t.past, t.pushed = t.see(step.Obs), push(&t.actions, step.Action)
	if step.Obs, step.Next = t.state(t.past), t.State(step.Next); step.End != gym.Running {
		t.past = nil
	}
	return step, measured
}
