package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// The fields of nn's adamStep, in order. Each takes 4 bytes.
const (
	stepClip = iota
	stepL2
	stepL1
	stepBeta1
	stepRest1
	stepBeta2
	stepRest2
	stepRate
	stepEps
	stepTinyWeight
	stepTinyGradient
	stepTinySquare
	stepEnd
)

// adamLag is how many registers the update of the weights runs behind that of the
// moments. Without a lag, the square root and the division would wait at the
// end of so long a chain that the CPU could not overlap enough of them.
const adamLag = 16

// adam holds the arrays and constants of an update.
type adam struct {
	table
	params, grads, m, v reg.Register
	// The constants that registers have room for.
	zero, magnitude, clip, rate, tinyGradient, beta1, beta2, l2 reg.Register
}

func adamKernel() {
	TEXT("adamVectors", 0, "func(params, grads, m, v *float32, vectors int, s *byte)")
	a := adam{table: newTable(stepEnd), params: param("params"), grads: param("grads"), m: param("m"), v: param("v")}
	last, step := lastVector(), param("s")
	onBothWidths(func() {
		a.spread(step, stepEnd)
		coefficient := func(field int) reg.Register { return widest.loaded(a.at(field)) }
		a.zero, a.magnitude = zeroVector(), filled(math.MaxInt32)
		a.clip, a.rate, a.tinyGradient = coefficient(stepClip), coefficient(stepRate), coefficient(stepTinyGradient)
		a.beta1, a.beta2, a.l2 = coefficient(stepBeta1), coefficient(stepBeta2), coefficient(stepL2)
		plain := newLabel("plain")
		CMPQ(Mem{Base: step, Disp: 4 * stepL2}, U8(0)) // and stepL1
		JE(plain)
		a.update(last, true)
		place(plain)
		a.update(last, false)
	})
}

func (a adam) update(last reg.Register, penalised bool) {
	ahead, behind, lag, rest := GP64(), GP64(), GP64(), newLabel("rest")
	XORQ(behind, behind)
	sweep(ahead, last, func(p piece) {
		a.moments(p, ahead, penalised)
		early := newLabel("early")
		LEAQ(Mem{Base: behind, Disp: adamLag * int(widest)}, lag)
		CMPQ(ahead, lag)
		JB(early)
		a.weights(p.width, behind)
		place(early)
	})
	place(rest)
	a.weights(ymm, behind)
	CMPQ(behind, last)
	JBE(rest)
	finish()
}

func times(x Op, y reg.Register) reg.Register {
	product := widthOf(y).register()
	VMULPS(x, y, product)
	return product
}

func (a adam) flush(x reg.Register, tiny Op) {
	size := widthOf(x).register()
	VANDPS(widthOf(x).of(a.magnitude), x, size)
	keepWhere(size, notLess, tiny, x)
}

func (a adam) moments(p piece, line reg.Register, penalised bool) {
	at := func(array reg.Register) Mem { return p.in(Mem{Base: array, Index: line, Scale: 1}) }
	g := times(at(a.grads), p.of(a.clip))
	VMOVUPS(p.of(a.zero), at(a.grads))
	if penalised {
		w, signed := p.loaded(at(a.params)), p.register()
		VADDPS(times(w, p.of(a.l2)), g, g)
		VANDNPS(w, p.of(a.magnitude), signed)
		VXORPS(a.at(stepL1), signed, signed)
		keepWhere(w, notEqual, p.of(a.zero), signed)
		VADDPS(signed, g, g)
	}
	a.flush(g, p.of(a.tinyGradient))

	m := times(at(a.m), p.of(a.beta1))
	VADDPS(times(a.at(stepRest1), g), m, m)
	a.flush(m, p.of(a.tinyGradient))
	VMOVUPS(m, at(a.m))

	v := times(a.at(stepRest2), times(g, g))
	VADDPS(times(at(a.v), p.of(a.beta2)), v, v)
	a.flush(v, a.at(stepTinySquare))
	VMOVUPS(v, at(a.v))
}

// weights updates a register of them at an offset, and moves that on.
func (a adam) weights(w width, offset reg.Register) {
	at := func(array reg.Register) Mem { return Mem{Base: array, Index: offset, Scale: 1} }
	change := w.register()
	VSQRTPS(at(a.v), change)
	VADDPS(a.at(stepEps), change, change)
	VDIVPS(change, times(at(a.m), w.of(a.rate)), change)
	weights := w.loaded(at(a.params))
	VSUBPS(change, weights, weights)
	a.flush(weights, a.at(stepTinyWeight))
	VMOVUPS(weights, at(a.params))
	ADDQ(U8(w), offset)
}
