package main

// The registers of the product kernels. R0 points to the block.
const (
	c, start, a, rows    = "R1", "R2", "R3", "R4"
	b, bStride           = "R5", "R6"
	cStride, startStride = "R7", "R8"
	aRow, aStep          = "R9", "R10"
	temp, walker, depth  = "R20", "R21", "R22"
	masks, mask          = "R11", "R12" // sparse only: dense has aPointers there
)

var aPointers = []string{"R11", "R12", "R13", "R14", "R15", "R16", "R17", "R19"}

// The sums lie in V0 to V23. After them come 4 registers of b and 2 of a.
const (
	widestSparse     = 12
	weights      vec = 24
	inputs       vec = 28
)

func loadBlock(kernel string) {
	text(kernel, 8, "k")
	for _, field := range [][2]string{
		{"c", c}, {"start", start}, {"a", a}, {"rows", rows}, {"b", b}, {"bStride", bStride},
		{"cStride", cStride}, {"startStride", startStride}, {"aRow", aRow}, {"aStep", aStep}, {"vectors", temp},
	} {
		emit("MOVD block_%s(R0), %s", field[0], field[1])
	}
	eor.do(zero, zero, zero)
}

// tile is the shape of the sums in registers. Its width is in nn's vectors.
type tile struct{ height, width int }

func (t tile) size() vec { return vec(2 * t.height * t.width) }

// walk visits each pair of sums with its offset in the row that base points to, and moves base down.
func (t tile) walk(base, stride string, visit func(pair vec, offset int)) {
	for r := range t.height {
		for v := range t.width {
			visit(vec(2*(r*t.width+v)), 32*v)
		}
		emit("ADD %s, %s", stride, base)
	}
}

func loadPair(pair vec, offset int, base string) {
	emit("FLDPQ %d(%s), (F%d, F%d)", offset, base, pair, pair+1)
}

func (t tile) load() {
	t.walk(start, startStride, func(pair vec, offset int) { loadPair(pair, offset, start) })
}

// store finishes the sums and writes them.
func (t tile) store() {
	for sum := range t.size() {
		fadd.do(sum, sum, zero)
	}
	linear, open := newLabel("linear"), newLabel("open")
	emit("MOVBU block_relu(R0), %s", temp)
	emit("CBZ %s, %s", temp, linear)
	for sum := range t.size() {
		fmax.do(sum, sum, zero)
	}
	place(linear)

	emit("MOVD block_gate(R0), %s", walker)
	emit("CBZ %s, %s", walker, open)
	emit("MOVD block_c(R0), %s", temp)
	emit("ADD %s, %s", c, walker)
	emit("SUB %s, %s", temp, walker)
	t.walk(walker, cStride, func(pair vec, offset int) {
		loadPair(weights, offset, walker)
		for i := range vec(2) {
			fcmeq.do(weights+i, weights+i, zero)
			bic.do(pair+i, pair+i, weights+i)
		}
	})
	place(open)

	t.walk(c, cStride, func(pair vec, offset int) { emit("FSTPQ (F%d, F%d), %d(%s)", pair, pair+1, offset, c) })
}

func denseKernel() {
	loadBlock("dense")
	cases(temp, 2, func(width int) {
		for _, height := range []int{10 - 2*width, 4, 2, 1} {
			loop, next := newLabel("tiles"), newLabel("lower")
			place(loop)
			emit("CMP $%d, %s", height, rows)
			emit("BLT %s", next)
			tile{height, width}.dense()
			emit("SUB $%d, %s", height, rows)
			emit("B %s", loop)
			place(next)
		}
		emit("RET")
	})
}

func (t tile) dense() {
	t.load()
	for _, pointer := range aPointers[:t.height] {
		emit("MOVD %s, %s", a, pointer)
		emit("ADD %s, %s", aRow, a)
	}
	emit("MOVD %s, %s", b, walker)
	emit("MOVD block_depth(R0), %s", depth)
	repeat(depth, func() {
		emit("VLD1.P (%s)(%s), %s", walker, bStride, weights.list(2*t.width))
		for r, pointer := range aPointers[:t.height] {
			x := inputs + vec(r%2)
			emit("VLD1R.P (%s)(%s), %s", pointer, aStep, x.list(1))
			for i := range vec(2 * t.width) {
				fmla.do(vec(2*r*t.width)+i, weights+i, x)
			}
		}
	})
	t.store()
}

func sparseKernel() {
	loadBlock("sparse")
	emit("MOVD block_masks(R0), %s", masks)
	cases(temp, widestSparse, func(width int) {
		repeat(rows, tile{1, width}.sparse)
		emit("RET")
	})
}

// sparse visits the set bits of one row's mask.
func (t tile) sparse() {
	t.load()
	loop, done := newLabel("bits"), newLabel("done")
	emit("MOVD.P 8(%s), %s", masks, mask)
	emit("CBZ %s, %s", mask, done)
	place(loop)
	emit("RBIT %s, %s", mask, temp)
	emit("CLZ %s, %s", temp, temp)
	emit("MADD %s, %s, %s, %s", bStride, b, temp, walker)
	emit("ADD %s<<2, %s, %s", temp, a, temp)
	emit("VLD1R (%s), %s", temp, inputs.list(1))
	for v := range t.width {
		pair := weights + vec(v%2*2)
		loadPair(pair, 32*v, walker)
		fmla.do(vec(2*v), pair, inputs)
		fmla.do(vec(2*v+1), pair+1, inputs)
	}
	emit("SUB $1, %s, %s", mask, temp)
	emit("AND %s, %s", temp, mask)
	emit("CBNZ %s, %s", mask, loop)
	place(done)
	emit("ADD %s, %s", aRow, a)
	t.store()
}

func nonzerosKernel() {
	const (
		masks, a, stride, rows, depth = "R0", "R1", "R2", "R3", "R4"
		keep, total, mask, high       = "R5", "R6", "R7", "R8"
	)
	// V0 and V1 hold one half of a mask each, spread over their lanes.
	const values, laneBits vec = 2, 4
	text("nonzeros", 48, "masks", "a", "stride", "rows", "depth")
	eor.do(zero, zero, zero)
	for lane := range 8 {
		emit("MOVD $%d, %s", 1<<lane, temp)
		emit("VMOV %s, V%d.S[%d]", temp, laneBits+vec(lane/4), lane%4)
	}
	emit("NEG %s, %s", depth, temp)
	emit("MOVD $-1, %s", keep)
	emit("LSR %s, %s", temp, keep)
	emit("MOVD $0, %s", total)
	emit("ADD $7, %s", depth)
	emit("LSR $3, %s", depth)
	cases(depth, 8, func(width int) {
		repeat(rows, func() {
			eor.do(0, zero, zero)
			eor.do(1, zero, zero)
			for v := width - 1; v >= 0; v-- {
				half := vec(v / 4)
				emit("VSHL $8, %v, %v", half, half)
				loadPair(values, 32*v, a)
				for i := range vec(2) {
					fcmeq.do(values+i, values+i, zero)
					bic.do(values+i, laneBits+i, values+i)
					orr.do(half, half, values+i)
				}
			}
			for half, register := range []string{mask, high} {
				emit("VADDV %v, V%d", vec(half), half)
				emit("VMOV V%d.S[0], %s", half, register)
			}
			emit("ORR %s<<32, %s", high, mask)
			emit("AND %s, %s", keep, mask)
			emit("MOVD.P %s, 8(%s)", mask, masks)
			emit("FMOVD %s, F0", mask)
			emit("VCNT V0.B8, V0.B8")
			emit("VUADDLV V0.B8, V0")
			emit("FMOVD F0, %s", temp)
			emit("ADD %s, %s", temp, total)
			emit("ADD %s, %s", stride, a)
		})
		emit("MOVD %s, ret+40(FP)", total)
		emit("RET")
	})
}
