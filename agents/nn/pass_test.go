package nn

import (
	"runtime"
	"slices"
	"testing"

	"github.com/ctlbench/ctlbench/internal/crew"
)

func TestIdleCoresChangeNoBit(t *testing.T) {
	if !vectorised || runtime.GOOS != "linux" {
		t.Skip("too slow without kernels, and only Linux lends cores")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	for _, rows := range []int{2*sharedRows + 13, 3*chunkRows + 9, 5 * chunkRows} {
		shareRows(t, rows)
	}
}

func shareRows(t *testing.T, rows int) {
	t.Helper()
	r, net := newRand(1), NewMLP(30, 72, wideOutputs, 400, 21)
	net.InitTorch(r)
	x, dy, tape := sample(r, rows*net.Inputs(), 0.8), sample(r, rows*net.Outputs(), 0), net.NewTape()
	sparse := sparseRows(x, net.Inputs())
	passes := func() []float32 {
		net.ZeroGradients()
		y, dx := slices.Clone(tape.Forward(x)), make([]float32, len(x))
		tape.Backward(dx, dy)
		y = append(y, tape.ForwardSparse(sparse)...)
		tape.Backward(nil, dy)
		return slices.Concat(y, dx, net.grads)
	}
	want := passes()
	crew.Lend(3)
	defer crew.Lend(-3)
	helped := func() bool {
		return slices.ContainsFunc(net.scratch[1:], func(s *scratch) bool { return s.deltas[0].rows > 0 })
	}
	for try := 0; try < 3 || !helped(); try++ {
		if try == 1000 {
			t.Fatalf("no other core took any of %d rows", rows)
		}
		if !sameBits(passes(), want) {
			t.Fatalf("the bits of %d rows depend on the number of cores", rows)
		}
	}
}

func TestReservedTapesDoNotGrow(t *testing.T) {
	r, net := newRand(1), NewMLP(5, 50, 8)
	x, tape := sample(r, 5*100, 0), net.NewTape()
	tape.Forward(x)
	if tape.Reserve(0); cap(tape.acts[1].data) > 0 {
		t.Error("the tape kept its activations")
	}
	tape.Reserve(100)
	memory := &tape.acts[1].data[0]
	for _, rows := range []int{2, 100, 1} {
		if y := tape.Forward(x[:5*rows]); len(y) != 8*rows || &tape.acts[1].data[0] != memory {
			t.Errorf("%d rows gave %d outputs, or moved the activations", rows, len(y))
		}
	}
}
