package nn

import "math"

// This file defines the arithmetic. Every kernel must give the same bits.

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

func multiplyPortable(p *product) {
	rowStep, step := p.a.stride, 1
	if p.transposeA {
		rowStep, step = step, rowStep
	}
	for r := range p.c.rows {
		copy(p.c.data[r*p.c.stride:][:p.c.stride], p.start[r*p.startStride:])
		sums := p.c.row(r)
		for i := range p.b.rows {
			if a := p.a.data[r*rowStep+i*step]; a != 0 {
				for j, b := range p.b.row(i)[:len(sums)] {
					sums[j] = fma(a, b, sums[j])
				}
			}
		}
		for j, sum := range sums {
			if sum == 0 || p.relu && sum < 0 || p.gate != nil && p.gate[r*p.c.stride+j] == 0 {
				sums[j] = 0
			}
		}
	}
}

func flushed(x, tiny float32) float32 {
	if -tiny < x && x < tiny {
		return 0
	}
	return x
}

func adamPortable(params, grads, m, v []float32, s *adamStep) {
	for i, w := range params {
		g := float32(grads[i]*s.clip) + float32(w*s.l2)
		if w > 0 {
			g += s.l1
		} else if w < 0 {
			g -= s.l1
		}
		g = flushed(g, s.tinyGradient)
		m[i] = flushed(float32(m[i]*s.beta1)+float32(g*s.rest1), s.tinyGradient)
		v[i] = flushed(float32(v[i]*s.beta2)+float32(float32(g*g)*s.rest2), s.tinySquare)
		root := float32(math.Sqrt(float64(v[i])))
		params[i] = flushed(w-m[i]*s.rate/(root+s.eps), s.tinyWeight)
		grads[i] = 0
	}
}

func squaresPortable(sums *[sumLanes]float32, x []float32) {
	for i, v := range x {
		sums[i%sumLanes] += float32(v * v)
	}
}

func differencePortable(dst []float32, scale float32, a, b []float32) {
	for i := range dst {
		dst[i] += float32(scale * (a[i] - b[i]))
	}
}
