package nn

// sumLanes is the number of partial sums of a reduction, on every back end.
const sumLanes = 32

// SumSquares returns the sum of the squares of x.
func SumSquares(x []float32) float64 {
	var sums [sumLanes]float32
	if groups := len(x) / sumLanes; vectorised && groups > 0 {
		squareVectors(&sums, &x[0], groups)
		x = x[groups*sumLanes:]
	}
	squaresPortable(&sums, x)
	total := 0.0
	for _, s := range sums {
		total += float64(s)
	}
	return total
}

// AddDifference adds scale * (a - b) to dst, which is how a squared error adds
// to a gradient. The slices must be equally long.
func AddDifference(dst []float32, scale float32, a, b []float32) {
	sameLength("AddDifference", dst, a, b)
	done := 0
	if vectors := len(dst) / lanes; vectorised && vectors > 0 {
		differenceVectors(&dst[0], &a[0], &b[0], vectors, scale)
		done = vectors * lanes
	}
	differencePortable(dst[done:], scale, a[done:], b[done:])
}

// findNonzeros sets a bit of masks for each value of x that is not zero. The kernel reads x to the end of its last vector.
func findNonzeros(masks []uint64, x []float32) {
	if !vectorised {
		clear(masks)
		for i, value := range x {
			if value != 0 {
				masks[i/maskBits] |= 1 << (i % maskBits)
			}
		}
		return
	}
	for word := range masks {
		nonzeros(&masks[word], &x[word*maskBits], 0, 1, min(maskBits, len(x)-word*maskBits))
	}
}
