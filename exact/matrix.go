package exact

import (
	"errors"
	"math"
	"slices"
)

// Matrix is a small dense matrix, as a list of rows. Operations return a new
// matrix, and add in index order.
type Matrix [][]float64

// ErrSingular reports a linear system without a single solution.
var ErrSingular = errors.New("singular matrix")

// Zeros returns a matrix of zeros.
func Zeros(rows, columns int) Matrix {
	m, data := make(Matrix, rows), make([]float64, rows*columns)
	for i := range m {
		m[i] = data[i*columns : (i+1)*columns : (i+1)*columns]
	}
	return m
}

// Diagonal returns the square matrix with the values on its diagonal.
func Diagonal(values []float64) Matrix {
	m := Zeros(len(values), len(values))
	for i, v := range values {
		m[i][i] = v
	}
	return m
}

// Identity returns scale times the n by n identity.
func Identity(n int, scale float64) Matrix { return Diagonal(slices.Repeat([]float64{scale}, n)) }

// T returns the transpose.
func (m Matrix) T() Matrix {
	t := Zeros(len(m[0]), len(m))
	for i, row := range m {
		for j, v := range row {
			t[j][i] = v
		}
	}
	return t
}

// Plus returns m + scale * other.
func (m Matrix) Plus(scale float64, other Matrix) Matrix {
	sum := Zeros(len(m), len(m[0]))
	for i := range m {
		copy(sum[i], m[i])
		addScaled(sum[i], scale, other[i])
	}
	return sum
}

// Times returns the product of m and other.
func (m Matrix) Times(other Matrix) Matrix {
	product := Zeros(len(m), len(other[0]))
	for i, row := range m {
		for k, v := range row {
			addScaled(product[i], v, other[k])
		}
	}
	return product
}

func addScaled(sum []float64, scale float64, row []float64) {
	for j, v := range row {
		sum[j] += float64(scale * v)
	}
}

// Solve returns the x with a x = b, by Gauss-Jordan elimination with partial pivoting.
func Solve(a, b Matrix) (Matrix, error) {
	n := len(a)
	rows := make(Matrix, n)
	for i := range rows {
		rows[i] = slices.Concat(a[i], b[i])
	}
	for column := range n {
		for i := column + 1; i < n; i++ {
			if math.Abs(rows[i][column]) > math.Abs(rows[column][column]) {
				rows[i], rows[column] = rows[column], rows[i]
			}
		}
		pivot := rows[column][column]
		if pivot == 0 || math.IsNaN(pivot) || math.IsInf(pivot, 0) {
			return nil, ErrSingular
		}
		for j := range rows[column] {
			rows[column][j] /= pivot
		}
		for i := range n {
			if i != column {
				addScaled(rows[i], -rows[i][column], rows[column])
			}
		}
	}
	for i := range rows {
		rows[i] = rows[i][n:]
	}
	return rows, nil
}

// Regulate returns the gain K of the linear-quadratic regulator u = -K s for
// s' = a s + b u at the cost sᵀq s + uᵀr u a step, and the matrix P of the cost to
// go, sᵀP s. It looks at most `steps` ahead, and stops early once P has settled.
func Regulate(a, b, q, r Matrix, steps int) (gain, costToGo Matrix, err error) {
	costToGo = q
	for range steps {
		bp := b.T().Times(costToGo)
		if gain, err = Solve(r.Plus(1, bp.Times(b)), bp.Times(a)); err != nil {
			return nil, nil, err
		}
		// Joseph's form keeps P symmetric and positive, where the shorter form drifts.
		closed := a.Plus(-1, b.Times(gain))
		previous := costToGo
		costToGo = q.Plus(1, gain.T().Times(r).Times(gain)).Plus(1, closed.T().Times(previous).Times(closed))
		if costToGo.Plus(-1, previous).largest() <= 1e-9*costToGo.largest() {
			break
		}
	}
	return gain, costToGo, nil
}

func (m Matrix) largest() (size float64) {
	for _, row := range m {
		for _, v := range row {
			size = max(size, math.Abs(v))
		}
	}
	return size
}
