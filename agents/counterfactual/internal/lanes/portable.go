package lanes

// These define the kernels: the vector forms round and add in the same order.

func runPortable(columns []Column, instructions []instruction, products []Product) {
	var sum Column
	for _, in := range instructions {
		for i := range sum {
			sum[i] = in.bias
		}
		for _, p := range products[:in.products] {
			a, b := &columns[p.A], &columns[p.B]
			for i := range sum {
				sum[i] += float32(float32(p.Coefficient*a[i]) * b[i])
			}
		}
		products = products[in.products:]
		dst := &columns[in.dst]
		for i, v := range &sum {
			if !(v > in.low) {
				v = in.low
			}
			if !(v < in.high) {
				v = in.high
			}
			dst[i] = v
		}
	}
}

func fillPortable(columns []Column, values []float32) {
	for i, v := range values {
		for lane := range columns[i] {
			columns[i][lane] = v
		}
	}
}

func dotPortable(sums *[4]float64, a, b []float64) {
	var s [Block]float64
	for i, v := range a {
		s[i%Block] += float64(v * b[i])
	}
	for i := range sums {
		sums[i] = (s[i] + s[i+4]) + (s[i+8] + s[i+12])
	}
}

func hingePortable(dst, src, x []float64, slope, offset, floor float64) {
	for i := range dst {
		v := float64(slope*x[i]) + offset
		if !(v > floor) {
			v = floor
		}
		dst[i] = v * src[i]
	}
}

func addScaledPortable(dst, x []float64, scale float64) {
	for i := range dst {
		dst[i] += float64(scale * x[i])
	}
}
