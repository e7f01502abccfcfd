package matrix

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/cpu/matrix/simd"
	"github.com/quantscope/quantscope/internal/compute/device"
)

// internal/conformance checks the values, for every instruction set.

func inOrder(n int, work func(i int)) {
	for i := range n {
		work(i)
	}
}

func atOnce(n int, work func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { work(i) })
	}
	all.Wait()
}

func gaussian(rows, cols int) device.Matrix {
	random, values := rand.New(rand.NewPCG(uint64(rows), uint64(cols))), make([]float32, rows*cols)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return device.NewMatrix(device.HostBuffer(values), rows, cols)
}

// results runs the kernels that multiply, on sizes that leave every kind of edge.
func results(k Kernels) (all []byte) {
	for _, rows := range []int{2, 301} {
		y, attended := gaussian(rows, 150), gaussian(rows, 160)
		_ = k.MatMul(device.Linear{Y: y, X: gaussian(rows, 801), W: gaussian(150, 801), Alpha: 0.3, Bias: gaussian(1, 150).Data, Add: true})
		_ = k.Attend(device.Attention{Y: attended, Q: gaussian(rows, 160), K: gaussian(310, 80), V: gaussian(310, 80), HeadSize: 80, Sequences: 1})
		all = slices.Concat(all, y.Data.Host, attended.Data.Host)
	}
	return all
}

func TestResultsDoNotDependOnTheThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for i, alone := range All(inOrder) {
		runtime.GOMAXPROCS(1)
		want := results(alone)
		runtime.GOMAXPROCS(8)
		if !slices.Equal(results(All(atOnce)[i]), want) {
			t.Errorf("%s: 8 threads give other bits than 1", alone.InstructionSet())
		}
	}
}

// Where there is no wide tile, four narrow ones stand in, so that the code around it is tested everywhere.
func TestWideTilesChangeNoBit(t *testing.T) {
	narrow, wide := *New(inOrder).loops, *New(inOrder).loops
	if narrow.WideTile = nil; wide.WideTile == nil {
		wide.WideTile = func(whole *simd.Tile) {
			for col := 0; col < simd.Wide; col += simd.Panel {
				t := *whole
				t.C, t.Old, t.Bias, t.B = t.C[col:], t.Old[col:], t.Bias[col:], t.B[col/simd.Panel*t.PanelStride:]
				narrow.Tile(&t)
			}
		}
	}
	if !slices.Equal(results(Kernels{&wide, inOrder}), results(Kernels{&narrow, inOrder})) {
		t.Error("wide tiles give other bits")
	}
}

// BenchmarkMatMul times one thread.
func BenchmarkMatMul(b *testing.B) {
	for _, k := range All(inOrder) {
		for _, s := range [][3]int{{512, 1536, 576}, {512, 576, 1536}, {512, 2048, 2048}, {256, 512, 128}, {8, 1536, 576}, {1, 49152, 576}} {
			b.Run(fmt.Sprintf("%s/%dx%dx%d", k.InstructionSet(), s[0], s[1], s[2]), func(b *testing.B) {
				l := device.Linear{Y: gaussian(s[0], s[1]), X: gaussian(s[0], s[2]), W: gaussian(s[1], s[2]), Alpha: 1}
				for b.Loop() {
					_ = k.MatMul(l)
				}
				b.ReportMetric(2e-9*float64(b.N)*float64(s[0]*s[1]*s[2])/b.Elapsed().Seconds(), "GFLOP/s")
			})
		}
	}
}
