//go:build !purego

package lanes

import "golang.org/x/sys/cpu"

func run(columns []Column, instructions []instruction, products []Product) {
	switch {
	case !cpu.X86.HasAVX2:
		runPortable(columns, instructions, products)
	case cpu.X86.HasAVX512F:
		runAVX512(columns, instructions, products)
	default:
		runAVX2(columns, instructions, products)
	}
}

func fill(columns []Column, values []float32) {
	if cpu.X86.HasAVX2 {
		fillAVX2(columns, values)
	} else {
		fillPortable(columns, values)
	}
}

func dot(sums *[4]float64, a, b []float64) {
	if cpu.X86.HasAVX2 {
		dotAVX2(sums, a, b)
	} else {
		dotPortable(sums, a, b)
	}
}

func hinge(dst, src, x []float64, slope, offset, floor float64) {
	if cpu.X86.HasAVX2 {
		hingeAVX2(dst, src, x, slope, offset, floor)
	} else {
		hingePortable(dst, src, x, slope, offset, floor)
	}
}

func addScaled(dst, x []float64, scale float64) {
	if cpu.X86.HasAVX2 {
		addScaledAVX2(dst, x, scale)
	} else {
		addScaledPortable(dst, x, scale)
	}
}

//go:noescape
func runAVX512(columns []Column, instructions []instruction, products []Product)

//go:noescape
func runAVX2(columns []Column, instructions []instruction, products []Product)

//go:noescape
func fillAVX2(columns []Column, values []float32)

//go:noescape
func dotAVX2(sums *[4]float64, a, b []float64)

//go:noescape
func hingeAVX2(dst, src, x []float64, slope, offset, floor float64)

//go:noescape
func addScaledAVX2(dst, x []float64, scale float64)
