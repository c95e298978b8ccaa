package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// sparseRows returns the nonzeros of the rows of x.
func sparseRows(x []float32, inputs int) (rows []Sparse) {
	for values := range slices.Chunk(x, inputs) {
		var row Sparse
		for i, v := range values {
			if v != 0 {
				row.Index, row.Value = append(row.Index, int32(i)), append(row.Value, v)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func sameBits(a, b []float32) bool {
	return slices.EqualFunc(a, b, func(x, y float32) bool { return math.Float32bits(x) == math.Float32bits(y) })
}

func TestSparseRowsGiveTheBitsOfDenseOnes(t *testing.T) {
	for seed := range uint64(40) {
		r := newRand(seed)
		net := NewMLP([]int{1 + r.IntN(200), 1 + r.IntN(130), 1 + r.IntN(20)}[:2+seed%2]...)
		net.InitTorch(r)
		tape := net.NewTape() // one tape for both, so that neither may leave anything behind
		for _, rows := range []int{1, 1 + r.IntN(20), 1 + 299*int(seed/38), 1} {
			x, dy := sample(r, rows*net.Inputs(), []float64{0.5, 0.99}[r.IntN(2)]), sample(r, rows*net.Outputs(), 0.2)
			pass := func(y, dx []float32) []float32 {
				net.ZeroGradients()
				tape.Backward(nil, dy)
				tape.Backward(dx, dy)
				return slices.Concat(y, net.grads)
			}
			dx := make([]float32, len(x))
			want := pass(tape.Forward(x), dx)
			var wantSlopes []float32
			for i, v := range x {
				if v != 0 {
					wantSlopes = append(wantSlopes, dx[i])
				}
			}
			slopes := make([]float32, len(wantSlopes))
			if got := pass(tape.ForwardSparse(sparseRows(x, net.Inputs())), slopes); !sameBits(got, want) || !sameBits(slopes, wantSlopes) {
				t.Fatalf("%d sparse rows through %v differ from dense ones", rows, net.sizes)
			}
		}
	}
}

func TestBadSparseRowsPanic(t *testing.T) {
	for _, rows := range [][]Sparse{
		nil, {{[]int32{0}, nil}}, {{[]int32{-1}, []float32{1}}}, {{[]int32{5}, []float32{1}}}, {{[]int32{2, 2}, []float32{1, 1}}},
	} {
		func() {
			defer func() {
				if _, ours := recover().(string); !ours {
					t.Errorf("%v was not refused", rows)
				}
			}()
			NewMLP(5, 3).NewTape().ForwardSparse(rows)
		}()
	}
}

// pixels returns logits of all magnitudes, and targets that are mostly 0 or 1.
func pixels(r *rand.Rand, n int) (logits, targets []float32) {
	logits = sample(r, n, 0.02)
	for i := range logits {
		logits[i] *= []float32{1e-30, 1, 8, 8, 40, 40, 1e30}[r.IntN(7)]
		targets = append(targets, []float32{0, 1, r.Float32()}[r.IntN(3)])
	}
	return logits, targets
}

func TestSigmoidAndItsLossAreAccurate(t *testing.T) {
	logits, targets := pixels(newRand(1), 20003)
	sigmoids, grad := make([]float32, len(logits)), slices.Clone(logits)
	Sigmoid(sigmoids, logits)
	CrossEntropyGradient(grad, grad, targets, 0.5)
	total := 0.0
	for i, logit := range logits {
		x, target := float64(logit), float64(targets[i])
		want := 1 / (1 + math.Exp(-x))
		if got := float64(sigmoids[i]); math.Abs(got-want) > 1e-6*want && (got != 0 || want > 1.001*tinySigmoid) {
			t.Fatalf("sigmoid(%g) = %g, want %g", x, got, want)
		}
		slope, slack := want-target, 5e-7
		if got := 2 * float64(grad[i]); got == 0 && math.Abs(slope) > tinyResidual+slack ||
			got != 0 && (math.Abs(got-slope) > slack || math.Abs(got) < tinyResidual) {
			t.Fatalf("the gradient at %g for %g is %g, want %g", x, target, got, slope)
		}
		loss := max(x, 0) - x*target + math.Log1p(math.Exp(-math.Abs(x)))
		if got := CrossEntropy(logits[i:i+1], targets[i:i+1]); math.Abs(got-loss) > 1e-6*loss+1e-13 {
			t.Fatalf("the loss at %g for %g is %g, want %g", x, target, got, loss)
		}
		if math.Abs(x) > 100 {
			logits[i], loss = 0, math.Ln2
		}
		total += loss
	}
	if got := CrossEntropy(logits, targets); math.Abs(got-total) > 1e-6*total {
		t.Errorf("the summed loss is %g, want %g", got, total)
	}
}

func TestSigmoidAndItsLossKeepNaN(t *testing.T) {
	logits, targets, out := make([]float32, 8), make([]float32, 8), make([]float32, 8)
	logits[3] = float32(math.NaN())
	CrossEntropyGradient(out, logits, targets, 1)
	if loss := CrossEntropy(logits, targets); !math.IsNaN(loss) || !math.IsNaN(float64(out[3])) {
		t.Errorf("a NaN logit gave the loss %g and the gradient %g", loss, out[3])
	}
}

func TestSigmoidsAgree(t *testing.T) {
	for _, n := range []int{0, 1, 7, 8, 9, 31, 40, 512, 519, 9001} {
		sameOnAllBackends(t, n, func() []float32 {
			logits, targets := pixels(newRand(1), n)
			out := make([]float32, 2*n+2)
			Sigmoid(out[:n], logits)
			CrossEntropyGradient(out[n+1:][:n], logits, targets, -0.3)
			for i, x := range logits {
				logits[i] = max(-40, min(x, 40)) // a huge term would hide the others
			}
			loss := CrossEntropy(logits, targets)
			return append(out, float32(loss), float32(loss-float64(float32(loss))))
		})
	}
}

func TestInitOrthogonal(t *testing.T) {
	const gain = 1.1
	sameOnAllBackends(t, "orthogonal", func() []float32 {
		net := NewMLP(300, 101, 101, 1, 3, 70)
		net.InitTorch(newRand(1))
		net.InitOrthogonal(newRand(1), gain)
		for _, l := range net.layers {
			q := l.w
			if l.in > l.out {
				q = matrix{}
				q.transpose(l.w)
			}
			for i := range q.rows {
				for j := range i + 1 {
					dot := 0.0
					for k, x := range q.row(i) {
						dot += float64(x) * float64(q.row(j)[k]) / (gain * gain)
					}
					if i == j {
						dot--
					}
					if !(math.Abs(dot) < 1e-5) {
						t.Fatalf("vectors %d and %d of a %d x %d layer are off by %g", i, j, l.in, l.out, dot)
					}
				}
			}
		}
		if SumSquares(net.params[net.weightCount:]) != 0 {
			t.Error("the biases are not zero")
		}
		return net.params
	})
}
