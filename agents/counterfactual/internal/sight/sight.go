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
	law
	// bounds holds the largest size of each number of a place.
	bounds []float64
}

// Space returns that of the states: a place, and then its velocity.
func (l *Lens) Space() gym.Space {
	high := append(vector.Converted[float32](l.bounds), slices.Repeat([]float32{gym.Unbounded}, len(l.weights))...)
	low := make([]float32, len(high))
	vector.AddScaled(low, -1, high)
	return gym.Box(low, high)
}

func (l *Lens) place(position []float64) []float64 {
	place := sfa.Apply(l.axes, append(slices.Clip(position), 1))
	if l.circular {
		return direction(place[0], place[1])
	}
	return place
}

func direction(x, y float64) []float64 {
	radius := max(math.Sqrt(float64(x*x)+float64(y*y)), tiny)
	return []float64{x / radius, y / radius}
}

// moved returns a place after a small move.
func (l *Lens) moved(place, move []float64) []float64 {
	if l.circular {
		return direction(place[0]-float64(move[0]*place[1]), place[1]+float64(move[0]*place[0]))
	}
	place = slices.Clone(place)
	vector.AddScaled(place, 1, move)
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

func pushSize(space *gym.Space) int { return max(space.N, space.Size()) }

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

// prefix begins the names of a lens's arrays, apart from its encoder's.
const prefix = "sight."

// Weights returns copies of the lens's arrays.
func (l *Lens) Weights() map[string]agents.Array {
	arrays := l.encoder.Weights()
	for name, m := range map[string]exact.Matrix{"axes": l.axes, "law": l.weights, "memory": {{l.memory}}, "bounds": {l.bounds}} {
		arrays[prefix+name] = agents.Array{Shape: []int{len(m), len(m[0])}, Data: vector.Converted[float32](slices.Concat(m...))}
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
		a := arrays[prefix+name]
		if !slices.Equal(a.Shape, []int{len(a.Data) / columns, columns}) || len(a.Data)%columns != 0 || !vector.Finite(a.Data) {
			return nil
		}
		return slices.Collect(slices.Chunk(vector.Converted[float64](a.Data), columns))
	}
	width := encoder.Width()
	l := &Lens{actions: spec.Action, encoder: encoder, axes: matrix("axes", width+1), bounds: slices.Concat(matrix("bounds", width)...)}
	l.weights = matrix("law", 1+width+2*pushSize(&spec.Action))
	memory := matrix("memory", 1)
	if l.memory = -1; len(memory) == 1 {
		l.memory = memory[0][0]
	}
	l.circular = width == 2 && len(l.weights) == 1
	if len(l.axes) != width || len(l.weights) != width && !l.circular || len(l.bounds) != width || slices.Min(l.bounds) <= 0 || !slices.Contains(memories, l.memory) {
		return nil, errors.New("the arrays are not the coordinates of this encoder and these actions")
	}
	return l, nil
}
