package nn

import "fmt"

// sumLanes is the number of partial sums of a reduction, on every back end.
const sumLanes = 32

// SumSquares returns the sum of the squares of x.
func SumSquares(x []float32) float64 {
	var sums [sumLanes]float32
	whole := len(x) &^ (sumLanes - 1)
	addSquares(&sums, x[:whole])
	addSquaresGo(&sums, x[whole:])
	total := 0.0
	for _, s := range sums {
		total += float64(s)
	}
	return total
}

// AddDifference adds scale * (a - b) to dst, which is how a squared error adds
// to a gradient. The slices must be equally long.
func AddDifference(dst []float32, scale float32, a, b []float32) {
	if len(a) != len(dst) || len(b) != len(dst) {
		panic(fmt.Sprintf("nn: AddDifference of lengths %d, %d and %d", len(dst), len(a), len(b)))
	}
	whole := len(dst) &^ (lanes - 1)
	addDifference(dst[:whole], scale, a, b)
	addDifferenceGo(dst[whole:], scale, a[whole:], b[whole:])
}
