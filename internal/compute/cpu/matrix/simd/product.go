package simd

// tile keeps eight sums at a time, which the registers of any processor can hold.
func tile(t *Tile) {
	for i := range t.Rows {
		a := t.A[i*t.AStride:][:t.Depth]
		for j := 0; j < Panel; j += 8 {
			var s0, s1, s2, s3, s4, s5, s6, s7 float32
			panel, stride := t.B[j:], t.BStride
			for k, v := range a {
				b := (*[8]float32)(panel[k*stride : k*stride+8])
				s0, s1, s2, s3 = s0+v*b[0], s1+v*b[1], s2+v*b[2], s3+v*b[3]
				s4, s5, s6, s7 = s4+v*b[4], s5+v*b[5], s6+v*b[6], s7+v*b[7]
			}
			c, old := t.C[i*t.CStride+j:], t.Old[i*t.OldStride+j:]
			for n, sum := range [...]float32{s0, s1, s2, s3, s4, s5, s6, s7} {
				c[n] = t.Alpha*sum + old[n] + t.Bias[j+n]
			}
		}
	}
}

func dots(y, x, w []float32, stride int) {
	for i := range y {
		var s0, s1, s2, s3 float32
		a, b := x, w[i*stride:]
		for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
			s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
		}
		for k, v := range a {
			s0 += v * b[k]
		}
		y[i] = (s0 + s1) + (s2 + s3)
	}
}

func transpose(y, x []float32, yStride, xStride, cols int) {
	for i := range 8 {
		for j, v := range x[i*xStride:][:cols] {
			y[j*yStride+i] = v
		}
	}
}
