package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func transposeKernel() {
	TEXT("transposeStrip", NOSPLIT, "func(dst *float32, dstStride int, src *float32, srcStride, tiles int)")
	dst, dstStride, src, srcStride, tiles := param("dst"), param("dstStride"), param("src"), param("srcStride"), param("tiles")
	rows := []reg.Register{src}
	for r := 1; r < 4; r++ {
		rows = append(rows, GP64())
		LEAQ(Mem{Base: rows[r-1], Index: srcStride, Scale: 1}, rows[r])
	}
	repeat(tiles, func() {
		// Each half of a register transposes 4 x 4: the upper one from four rows down.
		for half := range 2 {
			in, pairs := vectors(4), vectors(4)
			for r, row := range rows {
				at := Mem{Base: row, Disp: 16 * half}
				VMOVUPS(at, in[r].AsX())
				VINSERTF128(U8(1), at.Idx(srcStride, 4), in[r], in[r])
			}
			VUNPCKLPS(in[1], in[0], pairs[0])
			VUNPCKLPS(in[3], in[2], pairs[1])
			VUNPCKHPS(in[1], in[0], pairs[2])
			VUNPCKHPS(in[3], in[2], pairs[3])
			for c := range 4 {
				column := YMM()
				VSHUFPS([]U8{0x44, 0xee}[c%2], pairs[c/2*2+1], pairs[c/2*2], column)
				VMOVUPS(column, Mem{Base: dst})
				ADDQ(dstStride, dst)
			}
		}
		for _, row := range rows {
			ADDQ(U8(vectorBytes), row)
		}
	})
	finish()
}

// The fields of nn's adamStep, in order. Each takes 4 bytes.
const (
	stepClip = 4 * iota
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
)

func adamKernel() {
	TEXT("adamVectors", NOSPLIT, "func(params, grads, m, v *float32, vectors int, s *byte)")
	arrays := []reg.Register{param("params"), param("grads"), param("m"), param("v")}
	params, grads, ms, vs := Mem{Base: arrays[0]}, Mem{Base: arrays[1]}, Mem{Base: arrays[2]}, Mem{Base: arrays[3]}
	count, step := param("vectors"), param("s")
	// There are more coefficients than spare registers, and loads are idle here.
	coefficient := func(offset int) reg.VecVirtual {
		c := YMM()
		VBROADCASTSS(Mem{Base: step, Disp: offset}, c)
		return c
	}
	times := func(x Op, offset int) reg.VecVirtual {
		c := coefficient(offset)
		VMULPS(x, c, c)
		return c
	}
	zero, magnitude, bits := zeroVector(), YMM(), GP32()
	MOVL(U32(math.MaxInt32), bits)
	VMOVD(bits, magnitude.AsX())
	VPBROADCASTD(magnitude.AsX(), magnitude)
	flush := func(x reg.VecVirtual, tiny int) {
		keep := YMM()
		VANDPS(magnitude, x, keep)
		VCMPPS(notLess, coefficient(tiny), keep, keep)
		VANDPS(keep, x, x)
	}
	repeat(count, func() {
		w, signed, nonzero := YMM(), YMM(), YMM()
		VMOVUPS(params, w)
		g := times(grads, stepClip)
		VADDPS(times(w, stepL2), g, g)
		VANDNPS(w, magnitude, signed)
		VXORPS(coefficient(stepL1), signed, signed)
		VCMPPS(notEqual, zero, w, nonzero)
		VANDPS(nonzero, signed, signed)
		VADDPS(signed, g, g)
		flush(g, stepTinyGradient)
		VMOVUPS(zero, grads)

		m := times(ms, stepBeta1)
		VADDPS(times(g, stepRest1), m, m)
		flush(m, stepTinyGradient)
		VMOVUPS(m, ms)

		v := times(vs, stepBeta2)
		VMULPS(g, g, g)
		VADDPS(times(g, stepRest2), v, v)
		flush(v, stepTinySquare)
		VMOVUPS(v, vs)

		VSQRTPS(v, v)
		VADDPS(coefficient(stepEps), v, v)
		VDIVPS(v, times(m, stepRate), m)
		VSUBPS(m, w, w)
		flush(w, stepTinyWeight)
		VMOVUPS(w, params)
		for _, array := range arrays {
			ADDQ(U8(vectorBytes), array)
		}
	})
	finish()
}

func squaresKernel() {
	TEXT("squareVectors", NOSPLIT, "func(sums *[32]float32, x *float32, groups int)")
	out, x, groups := param("sums"), param("x"), param("groups")
	sums := vectors(4)
	for v, sum := range sums {
		VMOVUPS(vectorAt(out, v), sum)
	}
	repeat(groups, func() {
		for v, sum := range sums {
			square := YMM()
			VMOVUPS(vectorAt(x, v), square)
			VMULPS(square, square, square)
			VADDPS(square, sum, sum)
		}
		ADDQ(U32(len(sums)*vectorBytes), x)
	})
	for v, sum := range sums {
		VMOVUPS(sum, vectorAt(out, v))
	}
	finish()
}

func differenceKernel() {
	TEXT("differenceVectors", NOSPLIT, "func(dst, a, b *float32, vectors int, scale float32)")
	dst, a, b, count := param("dst"), param("a"), param("b"), param("vectors")
	scale := YMM()
	VBROADCASTSS(NewParamAddr("scale", 32), scale)
	repeat(count, func() {
		x := YMM()
		VMOVUPS(Mem{Base: a}, x)
		VSUBPS(Mem{Base: b}, x, x)
		VMULPS(scale, x, x)
		VADDPS(Mem{Base: dst}, x, x)
		VMOVUPS(x, Mem{Base: dst})
		for _, array := range []reg.Register{dst, a, b} {
			ADDQ(U8(vectorBytes), array)
		}
	})
	finish()
}
