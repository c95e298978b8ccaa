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

// The most vectors that a kernel keeps in registers, as in nn's tiling.
var (
	widestDense  = map[width]int{ymm: 2, zmm: 8}
	widestSparse = map[width]int{ymm: 12, zmm: 16}
)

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
type tile struct {
	columns []piece
	sums    [][]reg.Register
}

// loadTile starts the sums of the next rows.
func (k cursor) loadTile(rows, vectors int) tile {
	t := tile{cover(vectors), make([][]reg.Register, rows)}
	for r := range t.sums {
		for _, p := range t.columns {
			t.sums[r] = append(t.sums[r], p.loaded(p.in(Mem{Base: k.start})))
		}
		ADDQ(k.field(fieldStartStride), k.start)
	}
	return t
}

// storeTile finishes the sums and writes them.
func (k cursor) storeTile(t tile) {
	zero := zeroVector()
	each := func(op func(sum, zero reg.Register)) {
		for _, row := range t.sums {
			for v, sum := range row {
				op(sum, t.columns[v].of(zero))
			}
		}
	}
	each(func(sum, zero reg.Register) { VADDPS(zero, sum, sum) })

	linear, open := newLabel("linear"), newLabel("open")
	CMPB(k.field(fieldRelu), U8(0))
	JE(linear)
	each(func(sum, zero reg.Register) { VMAXPS(sum, zero, sum) }) // this order keeps NaN
	place(linear)

	gate := copyOf(k.field(fieldGate))
	TESTQ(gate, gate)
	JZ(open)
	ADDQ(k.c, gate)
	SUBQ(k.field(fieldC), gate)
	for _, row := range t.sums {
		for v, p := range t.columns {
			keepWhere(p.of(zero), notEqual, p.in(Mem{Base: gate}), row[v])
		}
		ADDQ(k.field(fieldCStride), gate)
	}
	place(open)

	for _, row := range t.sums {
		for v, p := range t.columns {
			VMOVUPS(row[v], p.in(Mem{Base: k.c}))
		}
		ADDQ(k.field(fieldCStride), k.c)
	}
}

func denseKernel() {
	TEXT("dense", NOSPLIT, "func(k *byte)")
	k := newCursor()
	onBothWidths(func() {
		bisect(copyOf(k.field(fieldVectors)), 1, widestDense[widest], func(vectors int) {
			tallest := 8
			if len(cover(vectors)) == len(cover(widestDense[widest])) {
				tallest = 6 // more would not fit the registers
			}
			k.denseRows(vectors, tallest, 4, 2, 1)
		})
	})
}

// denseRows covers all rows with tiles of the given heights, tallest first.
func (k cursor) denseRows(vectors int, heights ...int) {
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
		k.denseTile(height, vectors)
		SUBQ(U8(height), k.rows)
		JMP(loop)
		place(next)
	}
	finish()
}

func (k cursor) denseTile(height, vectors int) {
	t := k.loadTile(height, vectors)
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
	var weights []reg.Register
	for _, p := range t.columns {
		weights = append(weights, p.loaded(p.in(Mem{Base: b})))
	}
	for r, row := range t.sums {
		at := Mem{Base: bases[r/3]}
		if r%3 > 0 {
			at = at.Idx(aRow, uint8(r%3))
		}
		x := t.columns[0].register()
		VBROADCASTSS(at, x)
		for v, p := range t.columns {
			VFMADD231PS(weights[v], p.of(x), row[v])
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
	onBothWidths(func() {
		bisect(copyOf(k.field(fieldVectors)), 1, widestSparse[widest], func(vectors int) {
			repeat(k.rows, func() { k.sparseRow(vectors, masks, b, bStride) })
			finish()
		})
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
func (k cursor) sparseRow(vectors int, masks, b, bStride reg.Register) {
	t := k.loadTile(1, vectors)
	mask := copyOf(Mem{Base: masks})
	ADDQ(U8(8), masks)
	loop, done := newLabel("bits"), newLabel("done")
	TESTQ(mask, mask)
	JZ(done)
	placeHot(loop)
	i, x := GP64(), t.columns[0].register()
	TZCNTQ(mask, i)
	VBROADCASTSS(Mem{Base: k.a, Index: i, Scale: 4}, x)
	IMULQ(bStride, i)
	ADDQ(b, i)
	for v, p := range t.columns {
		VFMADD231PS(p.in(Mem{Base: i}), p.of(x), t.sums[0][v])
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
	total, vectors := GP64(), GP64()
	XORQ(total, total)
	LEAQ(Mem{Base: depth, Disp: 7}, vectors)
	SHRQ(U8(3), vectors)
	onBothWidths(func() {
		zero := zeroVector()
		bisect(vectors, 1, 8, func(vectors int) {
			repeat(rows, func() {
				mask := rowMask(Mem{Base: a}, vectors, zero)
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
	})
}

// rowMask returns a bit for each element of some vectors that is not zero.
func rowMask(row Mem, vectors int, zero reg.Register) (mask reg.Register) {
	for _, p := range cover(vectors) {
		bits := nonzeroBits(p.in(row), p.of(zero))
		if mask == nil {
			mask = bits
			continue
		}
		SHLQ(U8(p.offset/4), bits)
		ORQ(bits, mask)
	}
	return mask
}
