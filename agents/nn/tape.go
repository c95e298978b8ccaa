package nn

import "fmt"

// chunkRows is how many rows go through all layers together, so that they stay in cache.
const chunkRows = 256

// Tape runs a net over a batch, and remembers the activations that the
// backward pass needs. It can be reused with any batch size.
type Tape struct {
	net    *MLP
	acts   []matrix // acts[i] is the input of layer i; the last is the output
	output []float32
}

// NewTape returns a tape that runs n.
func (n *MLP) NewTape() *Tape { return &Tape{net: n, acts: make([]matrix, len(n.sizes))} }

// Forward returns the outputs for the rows of x, and keeps a copy of x. The
// result belongs to the tape until its next Forward; the caller may overwrite it.
func (t *Tape) Forward(x []float32) []float32 {
	n := t.net
	if len(x) == 0 || len(x) != t.acts[0].rows*n.Inputs() {
		t.resize(len(x))
	}
	t.acts[0].load(x)
	rows := t.acts[0].rows
	for from := 0; from < rows; from += chunkRows {
		to := min(from+chunkRows, rows)
		for i := range n.layers {
			l, in, out := &n.layers[i], t.acts[i].slice(from, to), t.acts[i+1].slice(from, to)
			n.work.multiply(&product{c: out, a: in, b: l.w, start: l.b, relu: i < len(n.layers)-1})
		}
	}
	last := &t.acts[len(n.layers)]
	if last.cols == last.stride {
		return last.data
	}
	t.output = resized(t.output, rows*last.cols)
	last.store(t.output)
	return t.output
}

func (t *Tape) resize(values int) {
	inputs := t.net.Inputs()
	if values == 0 || values%inputs != 0 {
		panic(fmt.Sprintf("nn: %d values are not rows of %d inputs", values, inputs))
	}
	for i, size := range t.net.sizes {
		t.acts[i].resize(values/inputs, size)
	}
}

// Backward takes dy, the gradient of a loss with respect to the last Forward's
// outputs, and adds the gradients of the weights to the net's. Unless dx is
// nil, it overwrites dx with the gradient with respect to the inputs. The two
// must not overlap.
func (t *Tape) Backward(dx, dy []float32) { t.backward(dx, dy, true) }

// InputGradient is Backward without the gradients of the weights. With one
// row, zeros in dy cost nothing.
func (t *Tape) InputGradient(dx, dy []float32) { t.backward(dx, dy, false) }

func (t *Tape) backward(dx, dy []float32, train bool) {
	n, rows := t.net, t.acts[0].rows
	inputs, outputs := n.Inputs(), n.Outputs()
	if rows == 0 || len(dy) != rows*outputs || dx != nil && len(dx) != rows*inputs {
		panic(fmt.Sprintf("nn: gradients of %d inputs and %d outputs do not fit a forward pass of %d rows through %v",
			len(dx), len(dy), rows, n.sizes))
	}
	for from := 0; from < rows; from += chunkRows {
		to := min(from+chunkRows, rows)
		after, before := &n.deltas[0], &n.deltas[1]
		after.resize(to-from, outputs)
		after.load(dy[from*outputs:])
		for i := len(n.layers) - 1; i >= 0; i-- {
			l, in := &n.layers[i], t.acts[i].slice(from, to)
			if train {
				n.addGradients(l, in, *after)
			}
			if i == 0 && dx == nil {
				break
			}
			before.resize(to-from, l.in)
			back := product{c: *before, a: *after, b: l.backWeights(), start: n.zeros}
			if i > 0 {
				back.gate = in.data
			}
			n.work.multiply(&back)
			after, before = before, after
		}
		if dx != nil {
			after.store(dx[from*inputs:])
		}
	}
}

// addGradients adds to the gradients of a layer, given its inputs and the gradient after it.
func (n *MLP) addGradients(l *layer, in, after matrix) {
	n.work.multiply(&product{c: l.dw, a: in, transposeA: true, b: after, start: l.dw.data, startStride: l.dw.stride})
	// A bias is the weight of an input that is always 1.
	db, ones := matrix{l.db, 1, l.out, len(l.db)}, matrix{n.ones, 1, in.rows, chunkRows}
	n.work.multiply(&product{c: db, a: ones, b: after, start: l.db})
}
