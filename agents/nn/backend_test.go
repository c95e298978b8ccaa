package nn

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

func newRand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// sample returns values in ±1, of which about the given share are zeros of either sign.
func sample(r *rand.Rand, n int, zeros float64) []float32 {
	x := make([]float32, n)
	draw(x, r, 1)
	for i := range x {
		if r.Float64() < zeros {
			x[i] *= 0
		}
	}
	return x
}

// sameOnAllBackends compares the bits that run returns without kernels, and with each kind that the CPU has.
func sameOnAllBackends(t *testing.T, name any, run func() []float32) {
	t.Helper()
	if !vectorised {
		t.Skip("no vector kernels")
	}
	defer func(was bool) { vectorised, avx512 = true, was }(avx512)
	vectorised = false
	portable := run()
	vectorised = true
	for _, avx512 = range slices.Compact([]bool{avx512, false}) {
		got := run()
		for i, want := range portable {
			if math.Float32bits(got[i]) != math.Float32bits(want) {
				t.Fatalf("%+v: value %d is %x on %s and %x in portable code", name, i, got[i], Backend(), want)
			}
		}
	}
}

func TestFMARoundsOnce(t *testing.T) {
	cases := [][3]float32{
		{1 + 0x1p-12, 1 + 0x1p-12, 0x1p-60},
		{1 + 0x1p-12, 1 + 0x1p-12, -0x1p-60},
		{1 + 0x1p-12, 1 + 0x1p-12, 0},
		{0x1p-75 + 0x1p-98, 0x1p-75 - 0x1p-98, 0x1p-127 + 0x1p-149}, // just below a tie of denormals
	}
	r := newRand(1)
	for range 20000 {
		short := func() float32 { return float32(r.IntN(1<<14) - 1<<13) } // whose products are often ties
		cases = append(cases, [3]float32{short(), short(), float32(math.Ldexp(r.Float64()-0.5, r.IntN(90)-60))})
	}
	exactly := func(x float32) *big.Float { return big.NewFloat(float64(x)).SetPrec(600) }
	for _, c := range cases {
		sum := exactly(c[0])
		want, _ := sum.Mul(sum, exactly(c[1])).Add(sum, exactly(c[2])).Float32()
		if got := fma(c[0], c[1], c[2]); got != want {
			t.Fatalf("fma(%x) = %x, want %x", c, got, want)
		}
	}
}

type productShape struct {
	seed                          uint64
	rows, depth, cols             int
	zeros, scale                  float64
	transpose, relu, gate, addToC bool
}

func (shape productShape) check(t *testing.T) {
	t.Helper()
	sameOnAllBackends(t, shape, func() []float32 {
		r := newRand(shape.seed)
		random := func(rows, cols int, zeros, scale float64) matrix {
			m, values := matrix{}, sample(r, rows*cols, zeros)
			for i := range values {
				values[i] *= float32(scale)
			}
			m.resize(rows, cols)
			m.load(values)
			return m
		}
		// A row on either side of c shows stray writes.
		guarded := random(shape.rows+2, shape.cols, 0.5, shape.scale*shape.scale)
		c := guarded.slice(1, 1+shape.rows)
		p := product{
			c: c, a: random(shape.rows, shape.depth, shape.zeros, shape.scale), b: random(shape.depth, shape.cols, 0.1, shape.scale),
			start: guarded.data, relu: shape.relu, transposeA: shape.transpose,
		}
		if shape.transpose {
			p.a = random(shape.depth, shape.rows, shape.zeros, shape.scale)
		}
		if shape.addToC {
			p.start, p.startStride = c.data, c.stride
		}
		if shape.gate {
			p.gate = random(shape.rows, shape.cols, 0.5, 1).data
		}
		new(workspace).multiply(&p)
		return guarded.data
	})
}

func TestProductsAgree(t *testing.T) {
	for seed := range uint64(400) {
		r := newRand(seed)
		productShape{
			seed, 1 + r.IntN([]int{1, 9, 30}[seed%3]), 1 + r.IntN(150), 1 + r.IntN([]int{48, 104, 300}[seed/3%3]),
			// Products at the small scale underflow, some to -0.
			[]float64{0, 0.5, 0.95}[r.IntN(3)], []float64{1, 1, 1, 0x1p-75}[r.IntN(4)],
			r.IntN(2) == 0, r.IntN(2) == 0, r.IntN(2) == 0, r.IntN(2) == 0,
		}.check(t)
	}
}

// The kernels have separate code for each width and height. One row takes the sparse kernel, and
// 10 and 15 take every height of the dense one between them.
func TestEveryTileAgrees(t *testing.T) {
	for vectors := 1; vectors <= tiles().sparse; vectors++ {
		for _, rows := range []int{1, 10, 15} {
			for _, relu := range []bool{false, true} {
				productShape{rows: rows, depth: 1 + 4*vectors%maskBits, cols: vectors * lanes, scale: 1, relu: relu, gate: !relu}.check(t)
			}
		}
	}
}

func TestAdamAgrees(t *testing.T) {
	for _, config := range []AdamConfig{
		{LearningRate: 1e-3, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8, MaxNorm: 0.1},
		{LearningRate: 1e-2, Beta1: 0.5, Beta2: 0.9, Epsilon: 1e-8, L2: 1e-3},
		{LearningRate: 1e-2, Beta1: 0.5, Beta2: 0.9, Epsilon: 1e-3, L1: 1e-3},
	} {
		sameOnAllBackends(t, config, func() []float32 {
			r, net := newRand(1), NewMLP(7, 19, 3)
			adam := NewAdam(config, net)
			// Magnitudes lie on both sides of every threshold.
			scatter := func(dst []float32) {
				for i, x := range sample(r, len(dst), 0.2) {
					dst[i] = float32(math.Ldexp(float64(x), -r.IntN(70)))
				}
			}
			scatter(net.params)
			for range 5 {
				scatter(net.grads)
				adam.Step()
			}
			return slices.Concat(net.params, net.grads, adam.m[0], adam.v[0])
		})
	}
}

func TestVectorsAgree(t *testing.T) {
	for n := range 100 {
		sameOnAllBackends(t, n, func() []float32 {
			r := newRand(1)
			dst := sample(r, n+2, 0)
			AddDifference(dst[1:n+1], 0.3, sample(r, n, 0.2), sample(r, n, 0.2))
			return append(dst, float32(SumSquares(dst)))
		})
	}
}

func TestWideLayersAgree(t *testing.T) {
	for seed := range uint64(13) {
		sameOnAllBackends(t, seed, func() []float32 {
			r := newRand(seed)
			sizes := []int{1 + r.IntN(9), []int{1, 8, 11, 48}[seed%4], wideOutputs + []int{0, 5, 43}[seed%3], 3}
			net := NewMLP([][]int{sizes[:3], sizes[1:3], sizes}[r.IntN(3)]...)
			net.InitTorch(r)
			rows := []int{1, 1 + r.IntN(40), chunkRows + 3}[min(2, (seed+9)/10)]
			tape, dx := net.NewTape(), make([]float32, rows*net.Inputs())
			y := tape.Forward(sample(r, len(dx), 0))
			tape.Backward(nil, sample(r, len(y), 0.3))
			tape.Backward(dx, sample(r, len(y), 0.9))
			return slices.Concat(y, dx, net.grads)
		})
	}
}

func TestLongRowsAgree(t *testing.T) {
	for seed := range uint64(20) {
		sameOnAllBackends(t, seed, func() (all []float32) {
			r := newRand(seed)
			net := NewMLP(130+r.IntN(70), 130+r.IntN(70), 130+r.IntN(70))
			net.InitTorch(r)
			tape, dx := net.NewTape(), make([]float32, net.Inputs())
			for _, zeros := range []float64{0, 0.98, 1} {
				first := r.IntN(net.Outputs()) * r.IntN(2)
				all = append(all, tape.ForwardFrom(sample(r, len(dx), zeros), first)[first:]...)
				tape.InputGradient(dx, sample(r, net.Outputs(), zeros))
				all = append(all, dx...)
			}
			return all
		})
	}
}
