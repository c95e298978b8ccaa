package nn

import "fmt"

// Tape runs a net over a batch, and remembers the activations that the
// backward pass needs. It can be reused with any batch size.
type Tape struct {
	net    *MLP
	acts   []matrix // acts[i] is the input of layer i; the last is the output
	deltas []matrix // gradients with respect to acts, before their ReLU
	output []float32
}

// NewTape returns a tape that runs n.
func (n *MLP) NewTape() *Tape {
	return &Tape{net: n, acts: make([]matrix, len(n.sizes)), deltas: make([]matrix, len(n.sizes))}
}

// Forward returns the outputs for the rows of x, and keeps a copy of x. The
// result belongs to the tape until its next Forward; the caller may overwrite it.
func (t *Tape) Forward(x []float32) []float32 {
	n := t.net
	rows := len(x) / n.Inputs()
	if rows == 0 || rows*n.Inputs() != len(x) {
		panic(fmt.Sprintf("nn: %d values are not rows of %d inputs", len(x), n.Inputs()))
	}
	for i, size := range n.sizes {
		t.acts[i].resize(rows, size)
	}
	t.acts[0].load(x)
	for i := range n.layers {
		l := &n.layers[i]
		affine(t.acts[i+1], t.acts[i], l.w, l.b, i < len(n.layers)-1)
	}
	t.output = resized(t.output, rows*n.Outputs())
	t.acts[len(n.layers)].store(t.output)
	return t.output
}

// Backward takes dy, the gradient of a loss with respect to the last Forward's
// outputs, and adds the gradients of the weights to the net's. Unless dx is
// nil, it overwrites dx with the gradient with respect to the inputs.
func (t *Tape) Backward(dx, dy []float32) { t.backward(dx, dy, true) }

// InputGradient is Backward without the gradients of the weights. Zeros in dy
// cost next to nothing.
func (t *Tape) InputGradient(dx, dy []float32) { t.backward(dx, dy, false) }

func (t *Tape) backward(dx, dy []float32, train bool) {
	n, rows := t.net, t.acts[0].rows
	if rows == 0 || len(dy) != rows*n.Outputs() || dx != nil && len(dx) != rows*n.Inputs() {
		panic(fmt.Sprintf("nn: gradients of %d inputs and %d outputs do not fit a forward pass of %d rows through %v",
			len(dx), len(dy), rows, n.sizes))
	}
	for i, size := range n.sizes {
		t.deltas[i].resize(rows, size)
	}
	t.deltas[len(n.layers)].load(dy)
	for i := len(n.layers) - 1; i >= 0; i-- {
		l := &n.layers[i]
		if train {
			accumulate(l.dw, l.db, t.acts[i], t.deltas[i+1])
		}
		if i > 0 {
			propagate(t.deltas[i], t.deltas[i+1], l.backWeights(), t.acts[i].data)
		} else if dx != nil {
			propagate(t.deltas[0], t.deltas[1], l.backWeights(), nil)
			t.deltas[0].store(dx)
		}
	}
}
