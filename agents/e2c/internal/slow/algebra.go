package slow

import (
	"math"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/ridge"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// tiny stands in for a variance of zero.
const tiny = 1e-12

// covariance returns the mean of x xᵀ over the rows x, which are centred.
func covariance(rows exact.Matrix) exact.Matrix {
	// The normal equations of a fit without outputs hold just that.
	return exact.Matrix(ridge.Averaged(rows, make(exact.Matrix, len(rows))))
}

// centre subtracts the mean row from every row, and returns it.
func centre(rows exact.Matrix) []float64 {
	mean := make([]float64, len(rows[0]))
	for _, row := range rows {
		vector.AddScaled(mean, 1/float64(len(rows)), row)
	}
	for _, row := range rows {
		vector.AddScaled(row, -1, mean)
	}
	return mean
}

// sizes returns the root mean square of each column.
func sizes(rows exact.Matrix) []float64 {
	sizes := make([]float64, len(rows[0]))
	for _, row := range rows {
		for i, v := range row {
			sizes[i] += float64(v * v)
		}
	}
	for i, sum := range sizes {
		sizes[i] = math.Sqrt(sum/float64(len(rows)) + tiny)
	}
	return sizes
}

// leastSquares fits y = x w by least squares, leaves the residuals in y, and returns w.
func leastSquares(y, x exact.Matrix) (exact.Matrix, error) {
	w, err := ridge.Averaged(x, y).Penalised(1e-9, tiny).Solve()
	if err != nil {
		return nil, err
	}
	for r, row := range x {
		for i, v := range row {
			vector.AddScaled(y[r], -v, w[i])
		}
	}
	return w, nil
}
