package generative

import (
	"math"

	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// layout says how steps become the model's numbers. A row is a scaled state, then
// the code of the action that led to it. A future is the rows after a context state,
// and a window is a future as the nets see it.
type layout struct {
	spec           gym.Spec
	actions        actionCode
	states, width  int // values in a state and in a row
	horizon        int
	scale          []float32
	relative, tied bool
	gain, ungained []float32 // a factor on each value of a window, and its inverse
}

func newLayout(spec gym.Spec, s config) (*layout, error) {
	actions, err := newActionCode(spec.Action, s.ActionNoise)
	if err != nil {
		return nil, err
	}
	states := spec.Observation.Size()
	l := &layout{spec: spec, actions: actions, states: states, width: states + actions.columns(),
		horizon: s.Horizon, scale: vector.Converted[float32](s.Scale), relative: s.Relative, tied: s.Tied}
	for i := range l.windowSize() {
		weight := 1.0
		if i < l.width {
			weight = s.FirstRowWeight
		}
		if i%l.width >= states {
			weight *= s.ActionWeight
		}
		// Stretching a value by the root of a weight gives it that weight in a plain squared error.
		gain := math.Sqrt(weight)
		l.gain, l.ungained = append(l.gain, float32(gain)), append(l.ungained, float32(1/gain))
	}
	return l, nil
}

func (l *layout) windowSize() int { return l.horizon * l.width }

func (l *layout) contextSize() int {
	if l.tied {
		return 2 * l.states
	}
	return l.states
}

// appendContext adds what the decoder is told besides the free latent: the present
// state and, in a tied model, the state that the future ends in.
func (l *layout) appendContext(contexts, present, outcome []float32) []float32 {
	contexts = append(contexts, present...)
	if l.tied {
		contexts = append(contexts, outcome...)
		l.shift(contexts[len(contexts)-l.states:], present, -1)
	}
	return contexts
}

// state returns the state in one of the rows.
func (l *layout) state(rows []float32, row int) []float32 { return rows[row*l.width:][:l.states] }

// code returns the action's code in one of the rows.
func (l *layout) code(rows []float32, row int) []float32 {
	return rows[row*l.width+l.states : (row+1)*l.width]
}

// toState scales an observation.
func (l *layout) toState(state, obs []float32) { multiply(state, obs, l.scale) }

// toWindow writes the window of a future, with zeros after the end of a short one.
func (l *layout) toWindow(window, future, context []float32) {
	n := copy(window, future)
	l.shift(window[:n], context, -1)
	multiply(window[:n], window, l.gain)
	clear(window[n:])
}

// toFuture undoes toWindow, for a whole window or its last rows.
func (l *layout) toFuture(future, window, context []float32) {
	multiply(future, window, l.ungained[len(l.ungained)-len(future):])
	l.shift(future, context, 1)
}

// toWindowGradient turns a gradient with respect to a future into one with respect to its window, likewise.
func (l *layout) toWindowGradient(gradient []float32) {
	multiply(gradient, gradient, l.ungained[len(l.ungained)-len(gradient):])
}

func (l *layout) shift(rows, context []float32, sign float32) {
	if !l.relative {
		return
	}
	width := l.width
	for i, value := range context[:l.states] {
		for offset := float32(sign * value); i < len(rows); i += width {
			rows[i] += offset
		}
	}
}

func multiply(product, a, b []float32) {
	a, b = a[:len(product)], b[:len(product)]
	for i := range product {
		product[i] = float32(a[i] * b[i])
	}
}
