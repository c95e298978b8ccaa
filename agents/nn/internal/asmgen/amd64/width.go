package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// width is the size of a register in bytes.
type width int

const (
	ymm width = vectorBytes
	zmm width = 2 * vectorBytes
)

// widest is zmm while an AVX-512 body is being written, which may also use masks and 32 registers.
var widest = ymm

// onBothWidths writes a body for AVX2 and one for AVX-512, of which nn's avx512 picks one. A body must return.
func onBothWidths(body func()) {
	wide := newLabel("avx512_")
	CMPB(NewDataAddr(Symbol{Name: "·avx512"}, 0), U8(0))
	JNE(wide)
	body()
	place(wide)
	widest = zmm
	body()
	widest = ymm
}

func (w width) register() reg.Register {
	if w == zmm {
		return ZMM()
	}
	return YMM()
}

func (w width) fourRegisters() []reg.Register {
	return []reg.Register{w.register(), w.register(), w.register(), w.register()}
}

// of returns as much of a register as w holds.
func (w width) of(r reg.Register) reg.Register {
	if w == ymm {
		return r.(reg.Vec).AsY()
	}
	return r
}

func (w width) loaded(at Mem) reg.Register {
	v := w.register()
	VMOVUPS(at, v)
	return v
}

func widthOf(r reg.Register) width { return width(r.Size()) }

// piece is the part of a row that one register holds.
type piece struct {
	width
	offset int
}

func (p piece) in(row Mem) Mem { return row.Offset(p.offset) }

// cover cuts some vectors into pieces. With AVX-512 an odd one is left to a half register, so no load needs a mask.
func cover(vectors int) (pieces []piece) {
	for offset, end := 0, vectors*vectorBytes; offset < end; offset += int(widest) {
		pieces = append(pieces, piece{min(widest, width(end-offset)), offset})
	}
	return pieces
}

// lastVector returns the offset of the last of the kernel's vectors.
func lastVector() reg.Register {
	last := param("vectors")
	DECQ(last)
	SHLQ(U8(5), last)
	return last
}

// sweep runs body on the pieces of a row, a cache line at a time, with offset at the line.
func sweep(offset, last reg.Register, body func(p piece)) {
	lines, test, done := newLabel("lines"), newLabel("test"), newLabel("done")
	XORQ(offset, offset)
	JMP(test)
	placeHot(lines)
	for _, p := range cover(2) {
		body(p)
	}
	ADDQ(U8(2*vectorBytes), offset)
	place(test)
	CMPQ(offset, last)
	JB(lines)
	JA(done)
	body(piece{ymm, 0})
	place(done)
}

// keepWhere zeroes the lanes of x in which a does not stand to b as the predicate says.
func keepWhere(a reg.Register, predicate U8, b Op, x reg.Register) {
	if widest == zmm {
		keep := K()
		VCMPPS(predicate, b, a, keep)
		VMOVAPS_Z(x, keep, x)
		return
	}
	keep := YMM()
	VCMPPS(predicate, b, a, keep)
	VANDPS(keep, x, x)
}

// bySign returns the lanes of negative where x has its sign bit, and elsewhere those of positive.
func bySign(x, negative, positive reg.Register) reg.Register {
	picked := widthOf(x).register()
	if widest == zmm {
		signs := K()
		VPMOVD2M(x, signs)
		VBLENDMPS(negative, positive, signs, picked)
	} else {
		VBLENDVPS(x, negative, positive, picked)
	}
	return picked
}

// nonzeroBits returns a bit for each lane at an address that is not zero.
func nonzeroBits(at Mem, zero reg.Register) reg.GPVirtual {
	bits := GP64()
	if widest == zmm {
		set := K()
		VCMPPS(notEqual, at, zero, set)
		KMOVW(set, bits.As32())
	} else {
		set := YMM()
		VCMPPS(notEqual, at, zero, set)
		VMOVMSKPS(set, bits.As32())
	}
	return bits
}
