package conformance

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// float32Error is a few roundings, relative to the magnitudes that went into a result.
const float32Error = 2e-6

// matrixShapes are rows and columns, around the sizes of vectors, warps and tiles.
var matrixShapes = [][2]int{{1, 1}, {1, 128}, {2, 7}, {3, 576}, {33, 65}, {70, 36}, {5, 1030}, {2, 8200}, {300, 12}}

// unlessShort adds the cases that are too slow under a sanitizer.
func unlessShort[T any](always []T, more ...T) []T {
	if testing.Short() {
		return always
	}
	return slices.Concat(always, more)
}

func TestMatMul(t *testing.T) {
	type size struct{ rows, out, in int }
	sizes := unlessShort([]size{
		{1, 1, 1}, {1, 67, 128}, {1, 9, 1031}, {2, 130, 576}, {3, 5, 7}, {4, 33, 260}, {7, 64, 64}, {9, 17, 33},
		{16, 48, 8}, {33, 65, 100}, {64, 128, 128}, {70, 36, 515}, {129, 131, 36}, {200, 1, 40},
	}, size{1, 4100, 64}, size{2, 40, 8200}, size{24, 20, 4100}, size{256, 192, 288}, size{520, 580, 68}, size{1540, 1412, 20})
	eachMatrixDevice(t, func(check matrixCase) {
		for n, s := range sizes {
			x, w := gaussian(1, s.rows, s.in, 1), gaussian(2, s.out, s.in, 1)
			if n%3 == 2 { // these must stay in their row and their column
				x.row(s.rows - 1)[0], w.row(s.out / 2)[s.in-1] = nan, inf
			}
			products := expect(s.rows, s.out, func(i, j int) (e expected) {
				weights := w.row(j)
				for k, v := range x.row(i) {
					term := float64(v) * float64(weights[k])
					e.value, e.slack = e.value+term, e.slack+float32Error*math.Abs(term)
				}
				return e
			})
			for variant := range 4 {
				if len(products) > 1<<15 && variant != 3*(n%2) {
					continue
				}
				alpha, bias, y := float32(1), matrix{}, poisoned(s.rows, s.out)
				add := variant&1 != 0
				if add {
					y = gaussian(3, s.rows, s.out, 1)
				}
				if variant&2 != 0 {
					alpha, bias = -0.75, gaussian(4, 1, s.out, 1)
				}
				want := expect(s.rows, s.out, func(i, j int) expected {
					e := products[i*s.out+j]
					e.value *= float64(alpha)
					if bias.rows > 0 {
						e = expected{e.value + bias.at(0, j), e.slack + float32Error*math.Abs(bias.at(0, j))}
					}
					if add {
						e = expected{e.value + y.at(i, j), e.slack + float32Error*math.Abs(y.at(i, j))}
					}
					return e
				})
				check(fmt.Sprintf("%+v, variant %d", s, variant), want, func(r *matrixRig) []float64 {
					l := device.Linear{X: r.put(x), W: r.put(w), Y: r.put(y), Alpha: alpha, Bias: r.put(bias).Data, Add: add}
					r.ok(r.MatMul(l))
					return r.result(l.Y)
				})
			}
		}
	})
}

func TestTranspose(t *testing.T) {
	eachMatrixDevice(t, func(check matrixCase) {
		for _, s := range matrixShapes {
			x := gaussian(1, s[0], s[1], 1)
			want := expect(x.cols, x.rows, func(i, j int) expected { return expected{x.at(j, i), 0} })
			check(fmt.Sprint(s), want, func(r *matrixRig) []float64 {
				y := r.put(poisoned(x.cols, x.rows))
				r.ok(r.Transpose(y, r.put(x)))
				return r.result(y)
			})
		}
	})
}

func TestGather(t *testing.T) {
	eachMatrixDevice(t, func(check matrixCase) {
		for _, s := range matrixShapes {
			table, indices := gaussian(1, 11, s[1], 1), make([]int32, s[0])
			for i := range indices {
				indices[i] = int32((10 + 7*i) % table.rows)
			}
			for _, add := range []bool{false, true} {
				start := poisoned(s[0], s[1])
				if add {
					start = gaussian(2, s[0], s[1], 1)
				}
				want := expect(s[0], s[1], func(i, j int) expected {
					value := table.row(int(indices[i]))[j]
					if add {
						value += start.row(i)[j]
					}
					return expected{float64(value), 0}
				})
				check(fmt.Sprint(s, " add ", add), want, func(r *matrixRig) []float64 {
					y := r.put(start)
					r.ok(r.Gather(y, r.put(table), r.putIndices(indices), add))
					return r.result(y)
				})
			}
		}
	})
}

// putOutput returns x itself, or a new matrix of its size.
func (r *matrixRig) putOutput(x device.Matrix, inPlace bool) device.Matrix {
	if inPlace {
		return x
	}
	return r.put(poisoned(x.Rows, x.Cols))
}

func TestScaleColumns(t *testing.T) {
	eachMatrixDevice(t, func(check matrixCase) {
		for _, s := range matrixShapes {
			x, factors := gaussian(1, s[0], s[1], 1), gaussian(2, 1, s[1], 1)
			want := expect(x.rows, x.cols, func(i, j int) expected { return expected{float64(x.row(i)[j] * factors.values[j]), 0} })
			for _, inPlace := range []bool{false, true} {
				check(fmt.Sprint(s, " in place ", inPlace), want, func(r *matrixRig) []float64 {
					from := r.put(x)
					y := r.putOutput(from, inPlace)
					r.ok(r.ScaleColumns(y, from, r.put(factors).Data))
					return r.result(y)
				})
			}
		}
	})
}

func TestHadamard(t *testing.T) {
	eachMatrixDevice(t, func(check matrixCase) {
		for size := 1; size <= 1024; size *= 2 {
			x := gaussian(1, 2+300/size, 3*size, 1)
			want := expect(x.rows, x.cols, func(i, j int) (e expected) {
				for k, v := range x.row(i)[j/size*size:][:size] {
					sign := 1 - 2*(bits.OnesCount(uint(j%size&k))%2)
					term := float64(sign) * float64(v) / math.Sqrt(float64(size))
					e.value, e.slack = e.value+term, e.slack+float32Error*math.Abs(term)
				}
				return e
			})
			check(fmt.Sprint("size ", size), want, func(r *matrixRig) []float64 {
				y := r.put(x)
				r.ok(r.Hadamard(y, size))
				return r.result(y)
			})
		}
	})
}

func TestSumColumns(t *testing.T) {
	eachMatrixDevice(t, func(check matrixCase) {
		for n, s := range unlessShort(matrixShapes, [2]int{20000, 5}, [2]int{1100, 260}) {
			gain := []float64{1, 1e20, 1e-25}[n%3]
			x := gaussian(1, s[0], s[1], gain)
			for _, minus := range []matrix{{}, gaussian(2, s[0], s[1], gain)} {
				var want []expected
				for j := range x.cols {
					var abs, squares, peak float64
					for i := range x.rows {
						v := x.at(i, j)
						if minus.rows > 0 {
							v -= minus.at(i, j)
						}
						abs, squares, peak = abs+math.Abs(v), squares+v*v, max(peak, math.Abs(v))
					}
					want = append(want, expected{abs, 1e-5 * abs}, expected{squares, 1e-5 * squares}, expected{peak, 1e-7 * peak})
				}
				check(fmt.Sprint(s, " minus ", minus.rows > 0), want, func(r *matrixRig) (got []float64) {
					sums := slices.Repeat([]device.ColumnSums{{Abs: 9, Squares: 9, Peak: 9}}, x.cols)
					r.ok(r.SumColumns(sums, r.put(x), r.put(minus)))
					for _, c := range sums {
						got = append(got, c.Abs, c.Squares, c.Peak)
					}
					return append(got, r.result(device.Matrix{})...)
				})
			}
		}
	})
}
