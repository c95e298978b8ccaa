package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// The fields of nn's block, in order. Each takes 8 bytes.
const (
	fieldC = 8 * iota
	fieldStart
	fieldGate
	fieldA
	fieldB
	fieldMasks
	fieldCStride
	fieldStartStride
	fieldARow
	fieldAStep
	fieldBStride
	fieldRows
	fieldDepth
	fieldVectors
	fieldRelu
)

// widestSparse is the most vectors that the sparse kernel keeps in registers.
const widestSparse = 12

// cursor walks down the rows of a block.
type cursor struct {
	block             reg.Register
	c, start, a, rows reg.Register
}

func newCursor() cursor {
	k := cursor{block: param("k")}
	k.c, k.start = copyOf(k.field(fieldC)), copyOf(k.field(fieldStart))
	k.a, k.rows = copyOf(k.field(fieldA)), copyOf(k.field(fieldRows))
	return k
}

func (k cursor) field(offset int) Mem { return Mem{Base: k.block, Disp: offset} }

// tile holds the sums of some rows of a block.
type tile [][]reg.VecVirtual

// loadTile starts the sums of the next rows.
func (k cursor) loadTile(rows, width int) tile {
	t := make(tile, rows)
	for r := range t {
		t[r] = vectors(width)
		for v, sum := range t[r] {
			VMOVUPS(vectorAt(k.start, v), sum)
		}
		ADDQ(k.field(fieldStartStride), k.start)
	}
	return t
}

// storeTile finishes the sums and writes them.
func (k cursor) storeTile(t tile) {
	zero := zeroVector()
	each := func(op func(sum reg.VecVirtual)) {
		for _, row := range t {
			for _, sum := range row {
				op(sum)
			}
		}
	}
	each(func(sum reg.VecVirtual) { VADDPS(zero, sum, sum) })

	linear, open := newLabel("linear"), newLabel("open")
	CMPB(k.field(fieldRelu), U8(0))
	JE(linear)
	each(func(sum reg.VecVirtual) { VMAXPS(sum, zero, sum) }) // this order keeps NaN
	place(linear)

	gate := copyOf(k.field(fieldGate))
	TESTQ(gate, gate)
	JZ(open)
	ADDQ(k.c, gate)
	SUBQ(k.field(fieldC), gate)
	for _, row := range t {
		for v, sum := range row {
			active := YMM()
			VCMPPS(notEqual, vectorAt(gate, v), zero, active)
			VANDPS(active, sum, sum)
		}
		ADDQ(k.field(fieldCStride), gate)
	}
	place(open)

	for _, row := range t {
		for v, sum := range row {
			VMOVUPS(sum, vectorAt(k.c, v))
		}
		ADDQ(k.field(fieldCStride), k.c)
	}
}

func denseKernel() {
	TEXT("dense", NOSPLIT, "func(k *byte)")
	k := newCursor()
	narrow := newLabel("narrow")
	CMPQ(k.field(fieldVectors), U8(1))
	JE(narrow)
	k.denseRows(2, 6, 4, 2, 1)
	place(narrow)
	k.denseRows(1, 8, 4, 2, 1)
}

// denseRows covers all rows with tiles of the given heights, tallest first.
func (k cursor) denseRows(width int, heights ...int) {
	for _, height := range heights {
		loop, next := newLabel("tiles"), newLabel("lower")
		place(loop)
		CMPQ(k.rows, U8(height))
		JL(next)
		if height == 6 {
			// Two tiles of 4 fill the pipelines; one of 2 would not.
			CMPQ(k.rows, U8(8))
			JE(next)
		}
		k.denseTile(height, width)
		SUBQ(U8(height), k.rows)
		JMP(loop)
		place(next)
	}
	finish()
}

func (k cursor) denseTile(height, width int) {
	t := k.loadTile(height, width)
	aRow, aStep := copyOf(k.field(fieldARow)), copyOf(k.field(fieldAStep))
	b, depth := copyOf(k.field(fieldB)), copyOf(k.field(fieldDepth))
	bStride := copyOf(k.field(fieldBStride))
	// One base register reaches three rows of a.
	var bases []reg.Register
	for r := range height {
		if r%3 == 0 {
			bases = append(bases, copyOf(k.a))
		}
		ADDQ(aRow, k.a)
	}
	loop := newLabel("depth")
	placeHot(loop)
	weights := vectors(width)
	for v, w := range weights {
		VMOVUPS(vectorAt(b, v), w)
	}
	for r, row := range t {
		at := Mem{Base: bases[r/3]}
		if r%3 > 0 {
			at = at.Idx(aRow, uint8(r%3))
		}
		x := YMM()
		VBROADCASTSS(at, x)
		for v, sum := range row {
			VFMADD231PS(weights[v], x, sum)
		}
	}
	for _, base := range bases {
		ADDQ(aStep, base)
	}
	ADDQ(bStride, b)
	DECQ(depth)
	JNZ(loop)
	k.storeTile(t)
}

func sparseKernel() {
	TEXT("sparse", NOSPLIT, "func(k *byte)")
	k := newCursor()
	masks, b, bStride := copyOf(k.field(fieldMasks)), copyOf(k.field(fieldB)), copyOf(k.field(fieldBStride))
	width := copyOf(k.field(fieldVectors))
	bisect(width, 1, widestSparse, func(width int) {
		repeat(k.rows, func() { k.sparseRow(width, masks, b, bStride) })
		finish()
	})
}

// bisect branches to the body for the value of r, from lo to hi.
func bisect(r reg.Register, lo, hi int, body func(value int)) {
	if lo == hi {
		body(lo)
		return
	}
	middle, above := (lo+hi)/2, newLabel("above")
	CMPQ(r, U8(middle))
	JG(above)
	bisect(r, lo, middle, body)
	place(above)
	bisect(r, middle+1, hi, body)
}

// sparseRow visits the set bits of one row's mask. That integer work runs ahead
// of the arithmetic, which hides most of the cost of the unpredictable exit.
func (k cursor) sparseRow(width int, masks, b, bStride reg.Register) {
	t := k.loadTile(1, width)
	mask := copyOf(Mem{Base: masks})
	ADDQ(U8(8), masks)
	loop, done := newLabel("bits"), newLabel("done")
	TESTQ(mask, mask)
	JZ(done)
	placeHot(loop)
	i, x := GP64(), YMM()
	TZCNTQ(mask, i)
	VBROADCASTSS(Mem{Base: k.a, Index: i, Scale: 4}, x)
	IMULQ(bStride, i)
	ADDQ(b, i)
	for v, sum := range t[0] {
		VFMADD231PS(vectorAt(i, v), x, sum)
	}
	BLSRQ(mask, mask)
	JNZ(loop)
	place(done)
	ADDQ(k.field(fieldARow), k.a)
	k.storeTile(t)
}

func nonzerosKernel() {
	TEXT("nonzeros", NOSPLIT, "func(masks *uint64, a *float32, stride, rows, depth int) int")
	masks, a, stride, rows, depth := param("masks"), param("a"), param("stride"), param("rows"), param("depth")
	zero, total, width := zeroVector(), GP64(), GP64()
	XORQ(total, total)
	LEAQ(Mem{Base: depth, Disp: 7}, width)
	SHRQ(U8(3), width)
	bisect(width, 1, 8, func(width int) {
		repeat(rows, func() {
			mask := GP64()
			for v := range width {
				set, bits := YMM(), GP64()
				if v == 0 {
					bits = mask
				}
				VCMPPS(notEqual, vectorAt(a, v), zero, set)
				VMOVMSKPS(set, bits.As32())
				if v > 0 {
					SHLQ(U8(8*v), bits)
					ORQ(bits, mask)
				}
			}
			BZHIQ(depth, mask, mask)
			MOVQ(mask, Mem{Base: masks})
			POPCNTQ(mask, mask)
			ADDQ(mask, total)
			ADDQ(U8(8), masks)
			ADDQ(stride, a)
		})
		Store(total, ReturnIndex(0))
		finish()
	})
}
