package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

func addRowsKernel() {
	TEXT("addRowVectors", NOSPLIT,
		"func(dst *float32, dstStep int, src *float32, srcStep, vectors int, index *int32, value *float32, count int)")
	dst, dstStep, src, srcStep := param("dst"), param("dstStep"), param("src"), param("srcStep")
	last, index, value, count := lastVector(), param("index"), param("value"), param("count")
	onBothWidths(func() {
		zero := zeroVector()
		repeat(count, func() {
			offset, x := GP64(), broadcast(Mem{Base: value})
			row := func(base, step reg.Register) Mem {
				at := GP64()
				MOVLQZX(Mem{Base: index}, at)
				IMULQ(step, at)
				ADDQ(base, at)
				return Mem{Base: at, Index: offset, Scale: 1}
			}
			to, from := row(dst, dstStep), row(src, srcStep)
			sweep(offset, last, func(p piece) {
				sum := p.loaded(p.in(to))
				VFMADD231PS(p.in(from), p.of(x), sum)
				VADDPS(p.of(zero), sum, sum)
				VMOVUPS(sum, p.in(to))
			})
			ADDQ(U8(4), index)
			ADDQ(U8(4), value)
		})
		finish()
	})
}

// compressKernel moves each vector's nonzeros to its front, by a table of the set bits of each byte.
func compressKernel() {
	setBits := GLOBL("setBits", RODATA|NOPTR)
	for mask := range 256 {
		var positions uint64
		for bit := 7; bit >= 0; bit-- {
			if mask>>bit&1 == 1 {
				positions = positions<<8 | uint64(bit)
			}
		}
		DATA(8*mask, U64(positions))
	}
	TEXT("compress", NOSPLIT, "func(index *int32, value, a *float32, vectors int) int")
	index, value, a, table, count := param("index"), param("value"), param("a"), GP64(), GP64()
	LEAQ(setBits, table)
	XORQ(count, count)
	zero, first, step := zeroVector(), zeroVector(), filled(8)
	repeat(param("vectors"), func() {
		x, lanes, mask := ymm.loaded(Mem{Base: a}), YMM(), GP64()
		VCMPPS(notEqual, x, zero, lanes)
		VMOVMSKPS(lanes, mask.As32())
		VPMOVZXBD(Mem{Base: table, Index: mask, Scale: 8}, lanes)
		VPERMPS(x, lanes, x)
		VPADDD(first, lanes, lanes)
		VMOVUPS(x, Mem{Base: value, Index: count, Scale: 4})
		VMOVUPS(lanes, Mem{Base: index, Index: count, Scale: 4})
		POPCNTQ(mask, mask)
		ADDQ(mask, count)
		VPADDD(step, first, first)
		ADDQ(U8(vectorBytes), a)
	})
	Store(count, ReturnIndex(0))
	finish()
}

// group is nn's rowGroup.
const group = 4

// sumRowsKernel fetches the rows of the next group while it adds those of this one.
func sumRowsKernel() {
	TEXT("sumRowGroups", NOSPLIT, "func(sums, src *float32, srcStep, vectors int, index *int32, value *float32, groups int)")
	sums, index, value, groups := param("sums"), param("index"), param("value"), param("groups")
	offset, last := GP64(), lastVector()
	rowsAt := func(index reg.Register) (rows []reg.Register) {
		for r := range group {
			at := GP64()
			MOVLQZX(Mem{Base: index, Disp: 4 * r}, at)
			IMULQ(NewParamAddr("srcStep", 16), at)
			ADDQ(NewParamAddr("src", 8), at)
			rows = append(rows, at)
		}
		return rows
	}
	rows := rowsAt(index)
	addGroup := func() {
		LEAQ(Mem{Base: index, Disp: 4 * group}, offset)
		CMPQ(groups, U8(1))
		CMOVQNE(offset, index)
		next, factors := rowsAt(index), [group]reg.Register{}
		for r := range factors {
			factors[r] = broadcast(Mem{Base: value, Disp: 4 * r})
		}
		sweep(offset, last, func(p piece) {
			at := func(base reg.Register) Mem { return p.in(Mem{Base: base, Index: offset, Scale: 1}) }
			sum := p.loaded(at(sums))
			for r, row := range rows {
				VFMADD231PS(at(row), p.of(factors[r]), sum)
				if p.offset == 0 {
					PREFETCHT0(at(next[r]))
				}
			}
			VMOVUPS(sum, at(sums))
		})
		for r, row := range rows {
			MOVQ(next[r], row)
		}
		ADDQ(U8(4*group), value)
	}
	onBothWidths(func() {
		repeat(groups, addGroup)
		finish()
	})
}
