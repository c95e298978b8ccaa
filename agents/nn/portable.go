package nn

import "math"

// Backend names the kernels in use: "avx2", "neon" or "portable".
func Backend() string { return "portable" }

// fma returns x*y + z, rounded once.
func fma(x, y, z float32) float32 {
	product := float64(float64(x) * float64(y)) // exact
	sum := product + float64(z)
	// Rounding twice goes wrong only from a float32 tie, and every tie, even
	// between denormals, ends in 28 zero bits.
	bits := math.Float64bits(sum)
	if bits&(1<<28-1) == 0 {
		return roundToOdd(product, float64(z), sum)
	}
	return float32(sum)
}

// roundToOdd rounds a + b to float32, given their float64 sum with an even last bit.
func roundToOdd(a, b, sum float64) float32 {
	part := sum - a
	lost := (a - (sum - part)) + (b - part)
	switch {
	case lost > 0:
		sum = math.Nextafter(sum, math.Inf(1))
	case lost < 0:
		sum = math.Nextafter(sum, math.Inf(-1))
	}
	return float32(sum)
}

func axpy(dst []float32, a float32, x []float32) {
	if a == 0 {
		return
	}
	for j, v := range x[:len(dst)] {
		dst[j] = fma(a, v, dst[j])
	}
}

func affine(y, x, w matrix, b []float32, relu bool) {
	for r := range y.rows {
		dst := y.row(r)
		copy(dst, b)
		for i, a := range x.row(r) {
			axpy(dst, a, w.row(i))
		}
		for j, v := range dst {
			if v == 0 || relu && v < 0 {
				dst[j] = 0
			}
		}
	}
}

func propagate(dx, dy, wt matrix, gate []float32) {
	for r := range dx.rows {
		dst := dx.row(r)
		clear(dst)
		for i, a := range dy.row(r) {
			axpy(dst, a, wt.row(i))
		}
		for j, v := range dst {
			if v == 0 || gate != nil && gate[r*dx.stride+j] == 0 {
				dst[j] = 0
			}
		}
	}
}

func accumulate(dw matrix, db []float32, x, dy matrix) {
	for r := range x.rows {
		for i, a := range x.row(r) {
			axpy(dw.row(i), a, dy.row(r))
		}
		axpy(db[:dy.cols], 1, dy.row(r))
	}
	for j, v := range dw.data {
		if v == 0 {
			dw.data[j] = 0
		}
	}
}

func transpose(dst, src matrix) {
	for i := range src.rows {
		for j, v := range src.row(i) {
			dst.data[j*dst.stride+i] = v
		}
	}
}

func flushed(x, tiny float32) float32 {
	if -tiny < x && x < tiny {
		return 0
	}
	return x
}

func adamUpdate(params, grads, m, v []float32, s *adamStep) {
	for i, w := range params {
		g := float32(grads[i]*s.clip) + float32(w*s.l2)
		if w > 0 {
			g += s.l1
		} else if w < 0 {
			g -= s.l1
		}
		g = flushed(g, tinyGradient)
		m[i] = flushed(float32(m[i]*s.beta1)+float32(g*s.rest1), tinyGradient)
		v[i] = flushed(float32(v[i]*s.beta2)+float32(float32(g*g)*s.rest2), tinySquare)
		root := float32(math.Sqrt(float64(v[i])))
		params[i] = flushed(w-m[i]*s.rate/(root+s.eps), tinyWeight)
		grads[i] = 0
	}
}

func addSquaresGo(sums *[sumLanes]float32, x []float32) {
	for i, v := range x {
		sums[i%sumLanes] += float32(v * v)
	}
}

func addDifferenceGo(dst []float32, scale float32, a, b []float32) {
	for i := range dst {
		dst[i] += float32(scale * (a[i] - b[i]))
	}
}

func addSquares(sums *[sumLanes]float32, x []float32) { addSquaresGo(sums, x) }

func addDifference(dst []float32, scale float32, a, b []float32) { addDifferenceGo(dst, scale, a, b) }
