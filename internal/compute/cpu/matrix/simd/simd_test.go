package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// internal/conformance holds every loop to float64. These tests hold the assembly to its formula.

func eachAssembly(t *testing.T, test func(t *testing.T, l *Loops, values func(n int) []float32)) {
	if len(vectorLoops()) == 0 {
		t.Skip("there are only the portable loops")
	}
	for _, l := range vectorLoops() {
		random := rand.New(rand.NewPCG(1, 2))
		t.Run(l.Name, func(t *testing.T) {
			test(t, l, func(n int) []float32 {
				values := make([]float32, 1+n)[1:] // not aligned
				for i := range values {
					values[i] = float32(random.NormFloat64())
				}
				return values
			})
		})
	}
}

// fma rounds twice, which changes one result in 2²⁹.
func fma(a, b, c float32) float32 { return float32(float64(a)*float64(b) + float64(c)) }

func TestTilesAreFusedSumsInOrder(t *testing.T) {
	eachAssembly(t, func(t *testing.T, l *Loops, values func(int) []float32) {
		for width, run := range map[int]func(*Tile){Panel: l.Tile, Wide: l.WideTile} {
			for n := 0; run != nil && n < 40; n++ {
				rows, depth := 1+n%TileRows, 1+n*n/8
				tile := Tile{Rows: rows, Depth: depth, Alpha: -0.3, CStride: width + 3, AStride: depth + 1, BStride: Panel + n%3, OldStride: n % 2 * width}
				tile.PanelStride = depth*tile.BStride + 5
				tile.C, tile.Old, tile.Bias = values((TileRows+1)*tile.CStride), values(rows*width), values(width)
				tile.A, tile.B = values(rows*tile.AStride), values(width/Panel*tile.PanelStride)
				want := slices.Clone(tile.C)
				for i := range rows {
					for j := range width {
						var sum float32
						for k := range depth {
							sum = fma(tile.A[i*tile.AStride+k], tile.B[j/Panel*tile.PanelStride+k*tile.BStride+j%Panel], sum)
						}
						want[i*tile.CStride+j] = fma(tile.Alpha, sum, tile.Old[i*tile.OldStride+j]) + tile.Bias[j]
					}
				}
				if run(&tile); !slices.Equal(tile.C, want) {
					t.Fatalf("%d × %d × %d: got %v, want %v", rows, width, depth, tile.C, want)
				}
			}
		}
	})
}

func TestDotsAreFusedSumsOfLanes(t *testing.T) {
	eachAssembly(t, func(t *testing.T, l *Loops, values func(int) []float32) {
		for rows := Streams; rows < 30; rows += Streams {
			cols := Panel * (rows - 3)
			got, x, w := values(rows+1), values(cols), values(rows*(cols+1))
			want := slices.Clone(got)
			for i := range rows {
				var lanes [Panel]float32
				for k, v := range x {
					lanes[k%Panel] = fma(v, w[i*(cols+1)+k], lanes[k%Panel])
				}
				for half := Panel / 2; half > 0; half /= 2 {
					Portable.Add(lanes[:half], lanes[half:2*half])
				}
				want[i] = lanes[0]
			}
			if l.Dots(got[:rows], x, w, cols+1); !slices.Equal(got, want) {
				t.Fatalf("%d × %d: got %v, want %v", rows, cols, got, want)
			}
		}
	})
}

// The assembly fuses and orders its arithmetic as it likes, so it may differ by a few roundings.
func TestTheOtherLoopsAgreeWithGo(t *testing.T) {
	const n = 5*Panel + 3
	cases := map[string]func(l *Loops, a, b, c []float32){
		"transpose":  func(l *Loops, a, b, _ []float32) { l.Transpose(a, b, 9, 35, 2*Panel) },
		"max":        func(l *Loops, a, b, _ []float32) { a[0], a[1], a[2] = l.Max(b[:n]), l.Max(b[1:Panel+1]), l.Max(b[n:]) },
		"exp":        func(l *Loops, a, b, _ []float32) { a[n] = float32(l.Exp(a, b[:n], 0.5)) },
		"gate":       func(l *Loops, a, _, _ []float32) { l.Gate(a[:n], 1.6, 0.07) },
		"divergence": func(l *Loops, a, b, c []float32) { a[0] = float32(l.Divergence(b[:n], c, 1, 1.1, 0.2, 0.3)) },
		"moments": func(l *Loops, a, b, _ []float32) {
			sum, squares := l.Moments(b[:n], 0.5)
			a[0], a[1] = float32(sum), float32(squares)
		},
		"scale":     func(l *Loops, a, b, c []float32) { l.Scale(a, b[:n], c, 0.5, 3) },
		"add":       func(l *Loops, a, b, _ []float32) { l.Add(a, b[:n]) },
		"butterfly": func(l *Loops, a, _, _ []float32) { l.Butterfly(a[:n], a[2*n:]) },
		"rotate":    func(l *Loops, a, b, c []float32) { l.Rotate(a[:n], a[2*n:], b, c) },
	}
	eachAssembly(t, func(t *testing.T, l *Loops, values func(int) []float32) {
		start, b, c := values(4*n), values(4*n), values(4*n)
		for name, run := range cases {
			got, want := slices.Clone(start), slices.Clone(start)
			run(l, got, b, c)
			run(&Portable, want, b, c)
			for i, v := range want {
				if !(math.Abs(float64(got[i]-v)) <= 5e-7*(1+math.Abs(float64(v)))) {
					t.Errorf("%s: value %d is %v, want %v", name, i, got[i], v)
				}
			}
		}
	})
}

func TestExpIsAccurateOverItsWholeRange(t *testing.T) {
	for _, l := range Available() {
		y := make([]float32, Panel)
		of := func(x float32) float64 { l.Exp(y, slices.Repeat([]float32{x}, Panel), 0); return float64(y[0]) }
		for x := float32(-87); x < 88; x += 0.0137 {
			if got, want := of(x), math.Exp(float64(x)); !(math.Abs(got/want-1) < 3e-7) {
				t.Fatalf("%s: exp(%v) is %v, want %v", l.Name, x, got, want)
			}
		}
		inf := float32(math.Inf(1))
		if of(0) != 1 || of(-inf) != 0 || of(-200) != 0 || !math.IsInf(of(200), 1) || !math.IsInf(of(inf), 1) || !math.IsNaN(of(inf-inf)) {
			t.Errorf("%s: exp of 0, -Inf, -200, 200, +Inf and NaN is %v", l.Name, []float64{of(0), of(-inf), of(-200), of(200), of(inf), of(inf - inf)})
		}
	}
}
