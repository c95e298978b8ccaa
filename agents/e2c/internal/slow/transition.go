package slow

import (
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// errorScale is the error, in a transition's units, at which the robust loss gives a step half its weight.
const errorScale = 0.2

// transition predicts the next state: a linear map of the state and action, plus a net's
// correction. A state is a position and, from stacked frames, a velocity; one correction moves both.
type transition struct {
	// The map and the net see the state and the action as (input - mean) * gain.
	mean, gain []float32
	// base is the next state at the mean input, and linear has a row for each input.
	base, linear []float32
	// unit is the size of a correction of 1: a typical velocity or, from stacked frames, acceleration. In these units
	// weight decay removes corrections that are small beside the motion. They are mostly errors, which a planner would exploit.
	unit []float32
	net  *nn.MLP
	// medianError is the median distance between a predicted position and the true one.
	medianError [1]float32
}

// newTransition returns one of zeros.
func newTransition(order, width, actions int, hidden []int) transition {
	n := order * width
	return transition{
		mean: make([]float32, n+actions), gain: make([]float32, n+actions),
		base: make([]float32, n), linear: make([]float32, (n+actions)*n), unit: make([]float32, width),
		net: nn.NewMLP(slices.Concat([]int{n + actions}, hidden, []int{width})...),
	}
}

// joinState writes the latest position and then, if there are two positions, the velocity.
func joinState(state []float64, positions exact.Matrix) {
	width := copy(state, positions[len(positions)-1])
	if len(positions) > 1 {
		copy(state[width:], positions[1])
		vector.AddScaled(state[width:], -1, positions[0])
	}
}

// pairs returns a row for each track: its state and action, and its next state.
func (t *transition) pairs(tracks []track) (inputs, next exact.Matrix) {
	inputs, next = exact.Zeros(len(tracks), len(t.mean)), exact.Zeros(len(tracks), len(t.base))
	for r, track := range tracks {
		joinState(inputs[r], track.positions[:len(track.positions)-1])
		vector.AddScaled(inputs[r][len(t.base):], 1, track.action)
		joinState(next[r], track.positions[1:])
	}
	return inputs, next
}

// fitLinear sets all but the net, by least squares.
func (t *transition) fitLinear(tracks []track) error {
	inputs, next := t.pairs(tracks)
	t.mean, t.base = vector.Converted[float32](centre(inputs)), vector.Converted[float32](centre(next))
	for i, size := range sizes(inputs) {
		if size > 2*math.Sqrt(tiny) { // an input that never changes is left out
			t.gain[i] = float32(1 / size)
		}
		for _, row := range inputs {
			row[i] *= float64(t.gain[i])
		}
	}
	changes := exact.Zeros(len(tracks), len(t.unit))
	for r, track := range tracks {
		track.change(changes[r])
	}
	linear, err := leastSquares(next, inputs)
	t.linear, t.unit = vector.Converted[float32](slices.Concat(linear...)), vector.Converted[float32](sizes(changes))
	return err
}

// standardize turns a state and an action into what the map and the net see, in place.
func (t *transition) standardize(input []float32) {
	for i, mean := range t.mean {
		input[i] = (input[i] - mean) * t.gain[i]
	}
}

// linearStep writes the linear map's next state.
func (t *transition) linearStep(next, input []float32) {
	next = next[:copy(next, t.base)]
	for i, x := range input {
		for j, w := range t.linear[i*len(next):][:len(next)] {
			next[j] += float32(x * w)
		}
	}
}

// trainingSet holds the net's inputs and targets, a row for each track.
type trainingSet struct{ inputs, targets []float32 }

// newTrainingSet takes the residuals of the linear map as the targets.
func (t *transition) newTrainingSet(tracks []track) (l trainingSet) {
	inputs, next := t.pairs(tracks)
	linear := make([]float32, len(t.base))
	for r, row := range inputs {
		input := vector.Converted[float32](row)
		t.standardize(input)
		t.linearStep(linear, input)
		l.inputs = append(l.inputs, input...)
		for i, unit := range t.unit {
			l.targets = append(l.targets, (float32(next[r][i])-linear[i])/unit)
		}
	}
	return l
}

// learn adds the gradient of half the mean squared error of a random batch, which it draws into batch. The robust loss is Cauchy's,
// with which the net follows the usual outcome of a step and not its mean with the mistaken sightings and the jumps.
// Jitter on the positions keeps the net from mistaking their rounding to pixels for motion.
func (t *transition) learn(tape *nn.Tape, batch, all trainingSet, jitter float64, robust bool, random *exact.Rand) {
	in, out := len(t.mean), len(t.unit)
	rows := len(batch.inputs) / in
	for row := range rows {
		pick := random.IntN(len(all.inputs) / in)
		copy(batch.inputs[row*in:], all.inputs[pick*in:][:in])
		copy(batch.targets[row*out:], all.targets[pick*out:][:out])
		for i := range out { // the position comes first
			batch.inputs[row*in+i] += float32(random.Uniform(-jitter, jitter))
		}
	}
	gradient := tape.Forward(batch.inputs)
	for i, target := range batch.targets {
		gradient[i] = (gradient[i] - target) / float32(rows)
	}
	if robust {
		for row := range slices.Chunk(gradient, out) {
			weight := float32(1 / (1 + nn.SumSquares(row)*float64(rows*rows)/(errorScale*errorScale*float64(out))))
			for i := range row {
				row[i] *= weight
			}
		}
	}
	tape.Backward(nil, gradient)
}

// measureError runs the training set through the tape a few rows at a time, since the net may be wide.
func (t *transition) measureError(tape *nn.Tape, l trainingSet) {
	const rows = 64
	width, at := len(t.unit), 0
	squares := make([]float64, len(l.targets)/width)
	for inputs := range slices.Chunk(l.inputs, rows*len(t.mean)) {
		for _, y := range tape.Forward(inputs) {
			d := float64((y - l.targets[at]) * t.unit[at%width])
			squares[at/width] += float64(d * d)
			at++
		}
	}
	t.medianError[0] = float32(math.Sqrt(vector.UpperMedian(squares)))
}
