package conformance

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/cpu"
	cpumatrix "github.com/quantscope/quantscope/internal/compute/cpu/matrix"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/quant"
)

// matrix is a dense matrix on the host. The zero matrix is an argument that is left out.
type matrix struct {
	rows, cols int
	values     []float32
}

func (m matrix) row(i int) []float32 { return m.values[i*m.cols:][:m.cols] }
func (m matrix) at(i, j int) float64 { return float64(m.values[i*m.cols+j]) }

func filled(rows, cols int, value func(i, j int) float64) matrix {
	m := matrix{rows, cols, make([]float32, rows*cols)}
	for i := range m.values {
		m.values[i] = float32(value(i/cols, i%cols))
	}
	return m
}

func gaussian(seed uint64, rows, cols int, gain float64) matrix {
	random := rand.New(rand.NewPCG(seed, uint64(rows*cols)))
	return filled(rows, cols, func(int, int) float64 { return gain * random.NormFloat64() })
}

// poison is a NaN that no arithmetic makes. It lies around every window, where it
// spoils a result if it is read, and fills every output before it is written.
var poison = math.Float32frombits(0x7fc5a5a5)

func poisoned(rows, cols int) matrix { return matrix{rows, cols, repeated(poison, rows*cols)} }

// expected is a value in float64, and how far from it a device may be.
type expected struct{ value, slack float64 }

func (e expected) admits(got float64) bool {
	if math.IsNaN(e.value) || math.IsInf(e.value, 0) {
		return got == e.value || math.IsNaN(got) && math.IsNaN(e.value)
	}
	return math.Abs(got-e.value) <= e.slack
}

func expect(rows, cols int, value func(i, j int) expected) []expected {
	all := make([]expected, rows*cols)
	for i := range all {
		all[i] = value(i/cols, i%cols)
	}
	return all
}

// placement gives the values before the nth matrix of a case, and its stride.
type placement struct {
	name  string
	place func(n, cols int) (before, stride int)
}

var placements = []placement{
	{"dense", func(_, cols int) (int, int) { return 0, cols }},
	{"aligned windows", func(n, cols int) (int, int) { return 16, (cols+3)/4*4 + 4*(n+1) }},
	{"odd windows", func(n, cols int) (int, int) { return 17 + n%3, cols + 1 + n }},
	{"first unaligned", func(n, cols int) (int, int) { return 16 + 1/(n+1), cols }},
	{"later unaligned", func(n, cols int) (int, int) { return 16 + n/2*2, cols + n%2*2 }},
}

// matrixRig runs one case once, on one device.
type matrixRig struct {
	bench
	device.MatrixKernels
	memory    device.Memory
	placement placement
	windows   []window
}

// window is a matrix on the device, with its surroundings as they were uploaded.
type window struct {
	device.Matrix
	whole    device.Buffer
	uploaded []float32
	before   int
}

// put uploads m. A dense one ends with its buffer, so that a sanitizer sees a read past it.
func (r *matrixRig) put(m matrix) device.Matrix {
	r.t.Helper()
	if m.rows == 0 {
		return device.Matrix{}
	}
	before, stride := r.placement.place(len(r.windows), m.cols)
	length := (m.rows-1)*stride + m.cols
	content := repeated(poison, before+length+before)
	for i := range m.rows {
		copy(content[before+i*stride:], m.row(i))
	}
	whole, err := r.memory.Alloc(4 * len(content))
	r.ok(err)
	placed := device.Matrix{Data: whole.Slice(4*before, 4*length), Rows: m.rows, Cols: m.cols, Stride: stride}
	r.windows = append(r.windows, window{placed, whole, content, before})
	r.ok(r.memory.Upload(whole, device.Bytes(content)))
	return placed
}

func (r *matrixRig) putIndices(indices []int32) device.Buffer {
	return r.put(matrix{1, len(indices), device.View[float32](device.HostBuffer(indices))}).Data
}

// result downloads y, and checks that nothing else has changed. y may be the zero Matrix.
func (r *matrixRig) result(y device.Matrix) (values []float64) {
	r.t.Helper()
	for n, w := range r.windows {
		content := make([]float32, len(w.uploaded))
		r.ok(r.memory.Download(device.Bytes(content), w.whole))
		if y.Rows > 0 && y.Data.Addr == w.Data.Addr && (y.Data.Host == nil || &y.Data.Host[0] == &w.Data.Host[0]) {
			for i := range w.Rows {
				row := content[w.before+i*w.Stride:][:w.Cols]
				values = append(values, converted[float64](row)...)
				copy(row, w.uploaded[w.before+i*w.Stride:])
			}
		}
		if !slices.Equal(device.Bytes(content), device.Bytes(w.uploaded)) {
			r.errorf("matrix %d was written outside the output", n)
		}
	}
	return values
}

// matrixCase checks what run returns in every placement, and that it repeats exactly.
type matrixCase func(name string, want []expected, run func(r *matrixRig) []float64)

// eachMatrixKernels runs test on every device, and on the CPU with every instruction set that it has.
func eachMatrixKernels(t *testing.T, test func(t *testing.T, dev *quant.Device, kernels device.MatrixKernels)) {
	devicetest.Each(t, func(t *testing.T, dev *quant.Device) {
		if dev != quant.CPU() {
			test(t, dev, compute.KernelsOf(dev))
			return
		}
		for _, kernels := range cpumatrix.All(cpu.ParallelFor) {
			t.Run(kernels.InstructionSet(), func(t *testing.T) { test(t, dev, kernels) })
		}
	})
}

func eachMatrixDevice(t *testing.T, test func(check matrixCase)) {
	eachMatrixKernels(t, func(t *testing.T, dev *quant.Device, kernels device.MatrixKernels) {
		memory := compute.KernelsOf(dev)
		test(func(name string, want []expected, run func(r *matrixRig) []float64) {
			t.Helper()
			for i, p := range placements {
				if i > 2 && (testing.Short() || len(want) > 1<<18) {
					break
				}
				b := bench{t, dev, fmt.Sprintf("%s, %s: ", name, p.name)}
				once := func() []float64 {
					r := &matrixRig{bench: b, MatrixKernels: kernels, memory: memory, placement: p}
					defer func() {
						for _, w := range r.windows {
							memory.Free(w.whole)
						}
					}()
					return run(r)
				}
				got := once()
				b.admitted(got, want)
				if !testing.Short() && !slices.Equal(device.Bytes(got), device.Bytes(once())) {
					b.errorf("a second run gives other bits")
				}
			}
		})
	})
}

func (b bench) admitted(got []float64, want []expected) {
	b.t.Helper()
	if len(got) != len(want) {
		b.t.Fatalf("%s%d values, want %d", b.label, len(got), len(want))
	}
	for i, e := range want {
		if !e.admits(got[i]) {
			b.errorf("value %d of %d is %v, want %v ± %.3g", i, len(want), got[i], e.value, e.slack)
			return
		}
	}
}
