// Package sight turns images into a small state for a planner: where the thing that the actions move is, and how fast it goes.
// Package vision measures a position. This one chooses the coordinates in which the motion is simplest.
package sight

import (
	"errors"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/internal/sfa"
	"github.com/ctlbench/ctlbench/agents/internal/vision"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// Lens maps an image to a place. It never changes once it is fitted.
type Lens struct {
	actions gym.Space
	encoder *vision.Encoder
	// axes has a row for each number of a place: weights for the encoder's position, and then a constant.
	axes exact.Matrix
	// circular says that a place is the cosine and the sine of one angle.
	circular bool
	// lag has a row for each velocity, with the effect of the last action that no frame shows yet.
	lag exact.Matrix
}

// Space returns that of the states: a place, and then its velocity.
func (l *Lens) Space() gym.Space {
	low, high := make([]float32, len(l.axes)+len(l.lag)), make([]float32, len(l.axes)+len(l.lag))
	for i := range high {
		if high[i] = gym.Unbounded; l.circular && i < len(l.axes) {
			high[i] = 1
		}
		low[i] = -high[i]
	}
	return gym.Box(low, high)
}

func (l *Lens) place(position []float64) []float64 {
	place := sfa.Apply(l.axes, append(slices.Clip(position), 1))
	if l.circular {
		radius := max(math.Sqrt(vector.Dot(place, place)), tiny)
		place[0], place[1] = place[0]/radius, place[1]/radius
	}
	return place
}

// move returns the change from one place to another.
func (l *Lens) move(from, to []float64) []float64 {
	if !l.circular {
		move := slices.Clone(to)
		vector.AddScaled(move, -1, from)
		return move
	}
	// The arc follows from the sine and the cosine of its half, as 3 sin / (2 + cos) is near the angle.
	chord := math.Sqrt(vector.SquaredDistance(from, to))
	arc := 3 * chord / (2 + math.Sqrt(max(1-float64(chord*chord/4), 0)))
	return []float64{math.Copysign(arc, float64(from[0]*to[1])-float64(from[1]*to[0]))}
}

// push returns an action as numbers that are 0 on average over its space.
func push(space *gym.Space, action []float32) []float64 {
	if space.Kind == gym.DiscreteKind {
		shares := slices.Repeat([]float64{-1 / float64(space.N)}, space.N)
		shares[int(action[0])]++
		return shares
	}
	u := make([]float64, len(action))
	for k, v := range action {
		low, high := float64(space.Low[k]), float64(space.High[k])
		u[k] = (float64(2*float64(v)) - low - high) / max(high-low, tiny)
	}
	return u
}

// Tracker follows the state through episodes.
type Tracker struct {
	*Lens
	reader *vision.Reader
	// before is the place one step ago, or nil at the start of an episode, and pushed the action since.
	before, pushed []float64
}

// NewTracker returns a tracker at the start of an episode.
func (l *Lens) NewTracker() *Tracker { return &Tracker{Lens: l, reader: l.encoder.NewReader()} }

// locate takes a thing that is hidden to be where it was.
func (t *Tracker) locate(image []float32) []float64 {
	if sightings := t.reader.Locate(t.encoder.Frame(image, 0)); len(sightings) > 0 {
		return t.place(sightings[0].Position)
	} else if t.before != nil {
		return t.before
	}
	return t.place(make([]float64, t.encoder.Width()))
}

// AtRest returns the state of standing still where an image shows the thing.
func (t *Tracker) AtRest(image []float32) []float32 {
	return append(vector.Converted[float32](t.locate(image)), make([]float32, len(t.lag))...)
}

// State returns that of the present observation. An episode is taken to start at rest.
func (t *Tracker) State(obs []float32) []float32 {
	if t.before == nil {
		return t.AtRest(obs)
	}
	place := t.locate(obs)
	velocity := t.move(t.before, place)
	vector.AddScaled(velocity, 1, sfa.Apply(t.lag, t.pushed))
	return vector.Converted[float32](slices.Concat(place, velocity))
}

// Follow moves on by a step, and returns it as one between states. measured is false if the first velocity is only a guess.
func (t *Tracker) Follow(step agents.Transition) (_ agents.Transition, measured bool) {
	step.Obs, measured = t.State(step.Obs), t.before != nil
	t.before, t.pushed = vector.Converted[float64](step.Obs[:len(t.axes)]), push(&t.actions, step.Action)
	if step.Next = t.State(step.Next); step.End != gym.Running {
		t.before = nil
	}
	return step, measured
}

// Prefix begins the names of a lens's arrays, apart from its encoder's.
const Prefix = "sight."

// Weights returns copies of the lens's arrays.
func (l *Lens) Weights() map[string]agents.Array {
	arrays := l.encoder.Weights()
	for name, m := range map[string]exact.Matrix{"axes": l.axes, "lag": l.lag} {
		arrays[Prefix+name] = agents.Array{Shape: []int{len(m), len(m[0])}, Data: vector.Converted[float32](slices.Concat(m...))}
	}
	return arrays
}

// Load undoes Weights. It ignores other arrays.
func Load(spec gym.Spec, arrays map[string]agents.Array) (*Lens, error) {
	encoder, err := vision.Load(spec.Observation.Shape, arrays)
	if err != nil {
		return nil, err
	}
	matrix := func(name string, columns int) exact.Matrix {
		a := arrays[Prefix+name]
		if !slices.Equal(a.Shape, []int{len(a.Data) / columns, columns}) || len(a.Data)%columns != 0 || !vector.Finite(a.Data) {
			return nil
		}
		return slices.Collect(slices.Chunk(vector.Converted[float64](a.Data), columns))
	}
	width := encoder.Width()
	l := &Lens{actions: spec.Action, encoder: encoder, axes: matrix("axes", width+1), lag: matrix("lag", max(spec.Action.N, spec.Action.Size()))}
	if l.circular = width == 2 && len(l.lag) == 1; len(l.axes) != width || len(l.lag) != width && !l.circular {
		return nil, errors.New("the arrays are not the coordinates of this encoder and these actions")
	}
	return l, nil
}
