package cudabackend_test

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/cudabackend"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/synth"
	"github.com/quantscope/quantscope/internal/devicetest"
)

func TestProbeAgreesWithOpen(t *testing.T) {
	report, probeErr := cudabackend.Probe()
	dev, err := cudabackend.Open()
	if probeErr != nil {
		if err == nil || err.Error() != probeErr.Error() {
			t.Fatalf("Probe says %q, and Open %v", probeErr, err)
		}
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	info := compute.KernelsOf(dev).Info()
	t.Logf("%+v", info)
	if !slices.ContainsFunc(report.GPUs, func(g cudabackend.GPU) bool { return g.Name == info.Name && g.Memory == info.Memory }) {
		t.Errorf("opened %+v, which is not in %+v", info, report)
	}
}

// everything runs the main kernels on one sample.
func everything(r *rig, s *sample) {
	n, sets := len(s.x), s.Layout.Sets()
	f := device.Fused{Tracking: newTracking(r, sets, 0.1), Switches: input(r, []int32{1, 1})}
	f.Forward = device.Forward{Quantizer: s.quantizer(r), X: input(r, s.x), Y: out[float32](r, "y", n), Mask: out[uint8](r, "mask", n)}
	r.must(r.k.Fused(f))
	runtime.Gosched()
	summary := device.Summary{Quantizer: f.Quantizer, X: f.X, Codes: staleCounts(int(s.Max - s.Min + 1)), Sets: make([]device.Totals, sets)}
	totals, err := r.k.Summarize(summary)
	r.must(err)
	r.keep(append(summary.Sets, totals)...)
	r.counts = append(r.counts, summary.Codes...)

	// With dy = 1, the terms of the zero point's sum have one sign.
	sums := make([]device.GradientSums, sets)
	dy := inOut(r, "dx", slices.Repeat([]float32{1}, n))
	r.must(r.k.Backward(device.Backward{Quantizer: s.quantizer(r), Rule: device.Learnable, X: f.X, DY: dy, DX: dy, Sums: sums}))
	for _, sum := range sums {
		r.sums = append(r.sums, -sum.ZeroPoint)
	}
}

// These are large enough for a thread to loop, and for a plan to reach its most blocks.
func TestManyBlocks(t *testing.T) {
	gpu := compute.KernelsOf(devicetest.CUDA(t))
	if testing.Short() {
		t.Skip("takes a few seconds")
	}
	for i, l := range []device.Layout{
		device.Whole(30_000_001), channels(600_001, 32, 1), channels(1, 3, 5_000_001), channels(3001, 4099, 1),
		channels(64, 48, 3136), groups(1001, 4100, 128),
	} {
		t.Run(fmt.Sprint(l), func(t *testing.T) {
			t.Parallel()
			s := newSample(l, device.Affine, flavors[0], i)
			agree(t, gpu, s.name, true, nil, func(r *rig) { everything(r, s) })
		})
	}
}

func TestGoroutinesShareADevice(t *testing.T) {
	gpu := compute.KernelsOf(devicetest.CUDA(t))
	for i := range 8 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			if i%2 == 0 {
				runtime.LockOSThread() // the thread ends with the test, so later calls meet new ones
			}
			s := newSample(layouts[5*i+1], device.Affine, flavors[0], i)
			agree(t, gpu, s.name, s.aligned, nil, func(r *rig) { everything(r, s) })
		})
	}
}

func TestOutOfMemoryLeavesTheDeviceUsable(t *testing.T) {
	gpu := compute.KernelsOf(devicetest.CUDA(t))
	if _, err := gpu.Alloc(int(2 * gpu.Info().Memory)); !errors.Is(err, device.ErrOutOfMemory) {
		t.Fatalf("allocating twice the memory: %v", err)
	}
	s := newSample(device.Whole(5000), device.Affine, flavors[0], 1)
	agree(t, gpu, s.name, true, nil, func(r *rig) { everything(r, s) })
}

func TestClosingOneDeviceSparesAnother(t *testing.T) {
	shared := &rig{t: t, k: compute.KernelsOf(devicetest.CUDA(t))}
	defer shared.free()
	kept := input(shared, []float32{1, 2})

	dev, err := cudabackend.Open()
	shared.must(err)
	own := &rig{t: t, k: compute.KernelsOf(dev)}
	x := input(own, []float32{3})
	own.must(own.k.Shift(x, 1))
	own.must(dev.Close())
	if err := own.k.Shift(x, 1); err == nil {
		t.Error("a closed device ran a kernel")
	}

	got := make([]float32, 2)
	shared.must(shared.k.Shift(kept, 1))
	shared.must(shared.k.Download(device.Bytes(got), kept))
	if !slices.Equal(got, []float32{2, 3}) {
		t.Errorf("got %v, want [2 3]", got)
	}
}

// The tensor is uniform on -1 … 1 but for its last value, which is 3. Slices are
// checked against the CPU, and totals against mathematics.
func TestMoreThan2To32Values(t *testing.T) {
	const rows, columns = 1<<20 + 3, 4096
	const n = rows * columns
	r := &rig{t: t, k: compute.KernelsOf(devicetest.CUDA(t)), aligned: true}
	if testing.Short() || r.k.Info().Memory < 10*n {
		t.Skip("needs 43 GB on the GPU, and no -short")
	}
	defer r.free()
	x, y, mask := r.alloc(4*n), r.alloc(4*n), r.alloc(n)
	recipe := device.Recipe{Source: device.Uniform, Key: 5, Gain: 1}
	r.must(r.k.Generate(x, recipe))
	r.must(r.k.Upload(x.Slice(4*n-4, 4), device.Bytes([]float32{3})))

	for _, l := range []device.Layout{device.Whole(n), channels(1, rows, columns), channels(n/32, 32, 1), groups(rows, columns, 1000)} {
		sets := l.Sets()
		f := device.Fused{Tracking: newTracking(r, sets, 0.1), Switches: input(r, []int32{1, 1})}
		f.Forward = device.Forward{X: x, Y: y, Mask: mask}
		f.Quantizer = device.Quantizer{Layout: l, Max: 255, Scale: r.alloc(4 * sets), ZeroPoint: r.alloc(4 * sets)}
		r.must(r.k.Zero(y))
		r.must(r.k.Zero(mask))
		r.must(r.k.Fused(f))
		if top := read[float32](r, f.Hi.Slice(4*sets-4, 4))[0]; top != 3 {
			t.Errorf("%v: the last set reaches %v, want 3", l, top)
		}
		for _, first := range []int{0, 1<<31 - 500, 1<<32 - 500, n - 1000} {
			checkSlice(r, &f.Forward, recipe, first)
		}
	}
	checkUniformTotals(r, x, y)
}

func read[T device.Element](r *rig, b device.Buffer) []T {
	host := device.HostBuffer(make([]uint64, (b.Size+7)/8)).Slice(0, b.Size)
	r.must(r.k.Download(host.Host, b))
	return device.View[T](host)
}

func checkSlice(r *rig, f *device.Forward, recipe device.Recipe, first int) {
	const count = 1000
	s := &sample{x: make([]float32, count)}
	synth.Fill(s.x, recipe, first)
	if first+count == f.Layout.Len() {
		s.x[count-1] = 3
	}
	scales, zeroPoints := read[float32](r, f.Scale), read[float32](r, f.ZeroPoint)
	for i := range count {
		set := f.Layout.SetOf(first + i)
		s.scales, s.zeroPoints = append(s.scales, scales[set]), append(s.zeroPoints, zeroPoints[set])
	}
	s.Quantizer = device.Quantizer{Layout: channels(1, count, 1), Max: f.Max}
	y, mask := make([]float32, count), make([]bool, count)
	r.must(cpu.FakeQuantize(device.Forward{Quantizer: s.perValue(), X: device.HostBuffer(s.x), Y: device.HostBuffer(y), Mask: device.HostBuffer(mask)}))
	if !slices.Equal(read[float32](r, f.Y.Slice(4*first, 4*count)), y) || !slices.Equal(read[bool](r, f.Mask.Slice(first, count)), mask) {
		r.t.Errorf("%v: the values from %d on differ from the CPU's", f.Layout, first)
	}
}

func checkUniformTotals(r *rig, x, spare device.Buffer) {
	const step = 1.0 / 64
	n := x.Size / 4
	expect := func(name string, got, want, tolerance float64) {
		if !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
			r.t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
	q := device.Quantizer{Layout: device.Whole(n), Min: -128, Max: 127, Scale: input(r, []float32{step}), ZeroPoint: input(r, []float32{0})}
	for _, q.Kind = range integerKinds[:2] {
		s := device.Summary{Quantizer: q, X: x, Codes: staleCounts(256), Output: device.NewHistogram(staleCounts(1), -2, 2)}
		totals, err := r.k.Summarize(s)
		r.must(err)
		expect("finite", float64(totals.Finite), float64(n), 0)
		expect("clipped", float64(totals.Clipped), 1, 0)
		expect("signal", totals.Signal, float64(n)/3, 1e-4)
		expect("rounding", totals.Rounding, float64(n)*step*step/12, 1e-4)
		expect("the count of code 0", float64(s.Codes[128]), float64(n)*step/2, 1e-3)
		expect("the count of outputs", float64(s.Output.Counts[0]), float64(n), 0)
	}

	h := device.NewHistogram(staleCounts(1), -1, 1)
	r.must(r.k.Histogram(h, x))
	expect("the count within ±1", float64(h.Counts[0]), float64(n-1), 0)

	magnitudes := make([]device.Magnitude, 1)
	r.must(r.k.Magnitudes(magnitudes, x, q.Layout))
	expect("the sum of magnitudes", magnitudes[0].Sum, float64(n)/2, 1e-4)

	logs := make([][]device.LogCount, 1)
	r.must(r.k.LogHistograms(logs, device.Buffer{}, device.Buffer{}, x, q.Layout))
	var counted uint64
	for _, bin := range logs[0] {
		counted += bin.Count
	}
	expect("the log bins' total", float64(counted), float64(n), 0)

	// Only the last value is clipped, and its dy is 3.
	sums := make([]device.GradientSums, 1)
	r.must(r.k.Backward(device.Backward{Quantizer: q, Rule: device.Learnable, X: x, DY: x, DX: spare, Sums: sums}))
	expect("the zero point's gradient", sums[0].ZeroPoint, -3*step, 0)

	r.must(r.k.Quantize(spare.Slice(0, n), device.Int8, x, q))
	expect("the last code", float64(read[int8](r, spare.Slice(n-1, 1))[0]), 127, 0)
}
