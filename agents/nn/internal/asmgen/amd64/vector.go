package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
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
	onBothWidths(func() {
		for _, w := range slices.Compact([]width{widest, ymm}) {
			loop, next, step := newLabel("tiles"), newLabel("narrower"), U8(w/ymm)
			place(loop)
			CMPQ(tiles, step)
			JL(next)
			w.transpose(dst, dstStride, rows, srcStride)
			SUBQ(step, tiles)
			JMP(loop)
			place(next)
		}
		finish()
	})
}

// transpose writes a register to each of 8 rows of dst, and moves dst and the four rows on.
// Each 16 bytes of a register transpose 4 x 4, from four rows further down than the last.
func (w width) transpose(dst, dstStride reg.Register, rows []reg.Register, srcStride reg.Register) {
	out, left, right := copyOf(dst), w.fourRegisters(), w.fourRegisters()
	for r, row := range rows {
		for block := range int(w) / 16 {
			for half, in := range []reg.Register{left[r], right[r]} {
				switch at := (Mem{Base: row, Disp: 16 * half}); {
				case block == 0:
					VMOVUPS(at, in.(reg.Vec).AsX())
				case widest == zmm:
					VINSERTF32X4(U8(block), at, in, in)
				default:
					VINSERTF128(U8(block), at, in, in)
				}
			}
			LEAQ(Mem{Base: row, Index: srcStride, Scale: 4}, row)
		}
	}
	for _, in := range [][]reg.Register{left, right} {
		pairs := w.fourRegisters()
		VUNPCKLPS(in[1], in[0], pairs[0])
		VUNPCKLPS(in[3], in[2], pairs[1])
		VUNPCKHPS(in[1], in[0], pairs[2])
		VUNPCKHPS(in[3], in[2], pairs[3])
		for c := range 4 {
			column := w.register()
			VSHUFPS([]U8{0x44, 0xee}[c%2], pairs[c/2*2+1], pairs[c/2*2], column)
			VMOVUPS(column, Mem{Base: out})
			ADDQ(dstStride, out)
		}
	}
	ADDQ(U8(w), dst)
}

func squaresKernel() {
	TEXT("squareVectors", NOSPLIT, "func(sums *[32]float32, x *float32, groups int)")
	out, x, groups := Mem{Base: param("sums")}, param("x"), param("groups")
	group := cover(4)
	var sums []reg.Register
	for _, p := range group {
		sums = append(sums, p.loaded(p.in(out)))
	}
	repeat(groups, func() {
		for v, p := range group {
			value := p.loaded(p.in(Mem{Base: x}))
			VADDPS(times(value, value), sums[v], sums[v])
		}
		ADDQ(U32(4*vectorBytes), x)
	})
	for v, p := range group {
		VMOVUPS(sums[v], p.in(out))
	}
	finish()
}

func differenceKernel() {
	TEXT("differenceVectors", NOSPLIT, "func(dst, a, b *float32, vectors int, scale float32)")
	offset, last := GP64(), lastVector()
	dst, a, b := array("dst", offset), array("a", offset), array("b", offset)
	scale := broadcast(NewParamAddr("scale", 32))
	sweep(offset, last, func(p piece) {
		x := p.loaded(p.in(a))
		VSUBPS(p.in(b), x, x)
		VMULPS(scale, x, x)
		VADDPS(p.in(dst), x, x)
		VMOVUPS(x, p.in(dst))
	})
	finish()
}
