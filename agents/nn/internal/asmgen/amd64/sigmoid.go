package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// The fields of nn's series, in order. Each number takes 4 bytes.
const (
	seriesFloor = iota
	seriesLog2e
	seriesMinusLn2
	seriesRounder
	seriesOne
	seriesTwo
	seriesExp
	seriesAtanh = seriesExp + 5
	seriesEnd   = seriesAtanh + 6
)

// series holds nn's constants.
type series struct {
	table
	signBit reg.Register
}

func loadSeries(t table) series {
	t.spread(param("c"), seriesEnd)
	return series{t, filled(1 << 31)}
}

// polynomial has the coefficients in [from, to).
func (s series) polynomial(from, to int, x reg.Register) reg.Register {
	sum := widthOf(x).loaded(s.at(from))
	for c := from + 1; c < to; c++ {
		VFMADD213PS(s.at(c), x, sum)
	}
	return sum
}

// decay is nn's decay.
func (s series) decay(w width, logit Mem) reg.Register {
	x, whole, rounded := w.register(), w.register(), w.loaded(s.at(seriesRounder))
	VORPS(logit, w.of(s.signBit), x)
	VMAXPS(x, w.loaded(s.at(seriesFloor)), x) // this order keeps NaN
	VFMADD231PS(s.at(seriesLog2e), x, rounded)
	VSUBPS(s.at(seriesRounder), rounded, whole)
	VFMADD231PS(s.at(seriesMinusLn2), whole, x)
	e := s.polynomial(seriesExp, seriesAtanh, x)
	VFMADD213PS(s.at(seriesOne), x, e)
	VPSLLD(U8(23), rounded, rounded)
	VMULPS(rounded, e, e)
	return e
}

// sigmoidSweeps calls body for each piece of the logits and targets, with the decay of the logits.
// The decays get a sweep of their own, since the CPU overlaps short chains better.
func sigmoidSweeps(s series, offset reg.Register, body func(p piece, e reg.Register, logit, target Mem)) {
	last, logits, targets, decays := lastVector(), array("logits", offset), array("targets", offset), array("scratch", offset)
	sweep(offset, last, func(p piece) { VMOVUPS(s.decay(p.width, p.in(logits)), p.in(decays)) })
	sweep(offset, last, func(p piece) { body(p, p.loaded(p.in(decays)), p.in(logits), p.in(targets)) })
}

func residualsKernel() {
	TEXT("residualVectors", 0, "func(dst, logits, targets, scratch *float32, vectors int, c *byte, scale, tiny float32)")
	t, offset := newTable(seriesEnd), GP64()
	onBothWidths(func() {
		s, dst := loadSeries(t), array("dst", offset)
		scale, tiny, one := broadcast(NewParamAddr("scale", 48)), broadcast(NewParamAddr("tiny", 52)), widest.loaded(s.at(seriesOne))
		sigmoidSweeps(s, offset, func(p piece, e reg.Register, logit, target Mem) {
			y, size := bySign(p.loaded(logit), e, p.of(one)), p.register()
			VADDPS(p.of(one), e, e)
			VDIVPS(e, y, y)
			VSUBPS(target, y, y)
			VANDNPS(y, p.of(s.signBit), size)
			keepWhere(size, notLess, p.of(tiny), y)
			VMOVUPS(times(p.of(scale), y), p.in(dst))
		})
		finish()
	})
}

// lossesKernel keeps to AVX2, as its bits come from 8 partial sums.
func lossesKernel() {
	TEXT("lossVectors", 0, "func(sums, logits, targets, scratch *float32, vectors int, c *byte)")
	s, out := loadSeries(newTable(seriesEnd)), Mem{Base: param("sums")}
	sums, zero := ymm.loaded(out), zeroVector()
	sigmoidSweeps(s, GP64(), func(p piece, e reg.Register, logit, target Mem) {
		x, loss, square := p.loaded(logit), YMM(), YMM()
		VMAXPS(x, zero, loss)
		VFNMADD231PS(target, x, loss)
		VADDPS(s.at(seriesTwo), e, square)
		VDIVPS(square, e, e)
		VMULPS(e, e, square)
		VFMADD231PS(s.polynomial(seriesAtanh, seriesEnd, square), e, loss)
		VADDPS(loss, sums, sums)
	})
	VMOVUPS(sums, out)
	finish()
}
