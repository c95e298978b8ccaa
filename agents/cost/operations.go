package cost

import (
	"math"

	"github.com/ctlbench/ctlbench/exact"
)

type operation uint8

const (
	add operation = iota
	subtract
	multiply
	divide
	power
	less
	atMost
	equal
	choose // b where a is not 0, and otherwise c
	minimum
	maximum
	abs
	sqrt
	exp
	log
	sin
	cos
	tanh
)

// instruction applies an operation to whole columns. Each stores its result, so the compiler cannot fuse two of them.
type instruction struct {
	operation    operation
	out, a, b, c *column
}

// runOnce serves operands that are the same in every row.
func (in *instruction) runOnce() {
	in.run(1)
	in.out.fill(in.out[0])
}

func (in *instruction) run(rows int) {
	out, a, b, c := in.out[:rows], in.a[:rows], in.b[:rows], in.c[:rows]
	switch in.operation {
	case add:
		for i := range out {
			out[i] = a[i] + b[i]
		}
	case subtract:
		for i := range out {
			out[i] = a[i] - b[i]
		}
	case multiply:
		for i := range out {
			out[i] = a[i] * b[i]
		}
	case divide:
		for i := range out {
			out[i] = a[i] / b[i]
		}
	case power:
		for i := range out {
			out[i] = pow(a[i], b[i])
		}
	case less:
		for i := range out {
			out[i] = truth(a[i] < b[i])
		}
	case atMost:
		for i := range out {
			out[i] = truth(a[i] <= b[i])
		}
	case equal:
		for i := range out {
			out[i] = truth(a[i] == b[i])
		}
	case choose:
		for i := range out {
			if out[i] = c[i]; a[i] != 0 {
				out[i] = b[i]
			}
		}
	case minimum:
		for i := range out {
			out[i] = min(a[i], b[i])
		}
	case maximum:
		for i := range out {
			out[i] = max(a[i], b[i])
		}
	case abs:
		for i := range out {
			out[i] = math.Abs(a[i])
		}
	case sqrt:
		for i := range out {
			out[i] = math.Sqrt(a[i])
		}
	default:
		function := transcendental[in.operation]
		for i := range out {
			out[i] = function(a[i])
		}
	}
}

var transcendental = [...]func(float64) float64{
	exp: exact.Exp, log: exact.Log, tanh: exact.Tanh,
	sin: func(x float64) float64 { s, _ := sinCos(x); return s },
	cos: func(x float64) float64 { _, c := sinCos(x); return c },
}

// sinCos gives no value for an angle so large that CPUs would disagree on it.
func sinCos(x float64) (sin, cos float64) {
	if !(math.Abs(x) < 1e15) {
		return math.NaN(), math.NaN()
	}
	return exact.SinCos(x)
}

func truth(holds bool) float64 {
	bit := 0 // an integer, so that the compiler needs no branch
	if holds {
		bit = 1
	}
	return float64(bit)
}

func pow(base, exponent float64) float64 {
	if exponent == 0 {
		return 1
	}
	if base < 0 && exponent == math.Trunc(exponent) {
		size := pow(-base, exponent)
		if half := exponent / 2; half != math.Trunc(half) {
			return -size
		}
		return size
	}
	return exact.Exp(float64(exponent * exact.Log(base)))
}
