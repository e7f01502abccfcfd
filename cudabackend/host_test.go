package cudabackend

import (
	"encoding/binary"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/kernels"
)

func TestOpenSaysWhatIsWrong(t *testing.T) {
	for _, c := range []struct {
		name   string
		change func(d *fakeDriver)
		want   error
		says   string
	}{
		{"old driver", func(d *fakeDriver) { d.cudaVersion = 11080 }, ErrDriverTooOld, "supports CUDA 11.8"},
		{"no device", func(d *fakeDriver) { d.failures["count"] = statusNoDevice }, ErrNoGPU, "nvidia-smi"},
		{"empty list", func(d *fakeDriver) { d.cards = nil }, ErrNoGPU, "nvidia-smi"},
		{"old card", func(d *fakeDriver) { d.cards = []GPU{{"K80", 1, 3, 7}} }, ErrNoGPU, "K80 has compute capability 3.7"},
		{"stub", func(d *fakeDriver) { d.failures["version"] = statusStubLibrary }, ErrNoDriver, "stub"},
		{"half updated", func(d *fakeDriver) { d.failures["count"] = statusDriverMismatch }, ErrNoDriver, "reboot"},
		{"suspended", func(d *fakeDriver) { d.failures["count"] = status(999) }, ErrNoDriver, "reboot"},
		{"NVSwitch", func(d *fakeDriver) { d.failures["count"] = status(802) }, ErrNoDriver, "nvidia-fabricmanager"},
		{"container", func(d *fakeDriver) { d.failures["count"] = status(804) }, ErrNoDriver, "cuda-compat"},
		{"full card", func(d *fakeDriver) { d.failures["retain"] = statusOutOfMemory }, device.ErrOutOfMemory, "cannot open Fake"},
	} {
		d := newFakeDriver(t)
		c.change(d)
		if _, err := open(d); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.says) || d.retained != 0 {
			t.Errorf("%s: got %v with %d contexts, want %v saying %q", c.name, err, d.retained, c.want, c.says)
		} else if strings.Contains(err.Error(), "install") {
			t.Errorf("%s: a driver is installed, yet: %v", c.name, err)
		}
	}
}

func TestProbeOpensNothing(t *testing.T) {
	d := newFakeDriver(t)
	d.cudaVersion = 11080
	report, _, err := probe(d)
	if !errors.Is(err, ErrDriverTooOld) || report.Driver != "11.8" || len(report.GPUs) != 1 || d.retained != 0 {
		t.Errorf("got %+v and %v with %d contexts", report, err, d.retained)
	}
}

func TestOpenTakesTheFirstUsableCardAndLoadsNothing(t *testing.T) {
	d := newFakeDriver(t)
	d.cudaVersion, d.cards = minDriverVersion, []GPU{{"K80", 1, 3, 7}, {"P100", 2, 6, 0}, {"H100", 3, 9, 0}}
	if info := d.open().Info(); info.Name != "P100" || info.Memory != 2 || d.ordinal != 1 || len(d.modules) != 0 {
		t.Errorf("opened %+v as ordinal %d, with %d modules", info, d.ordinal, len(d.modules))
	}
}

// calls returns every operation on a layout. The fake driver follows no address.
func calls(g *gpu, l device.Layout) []func() error {
	x, perSet := device.Buffer{Addr: 256, Size: 4 * l.Len()}, device.Buffer{Addr: 256, Size: 4 * l.Sets()}
	q, format := device.Quantizer{Layout: l, Max: 255}, device.Quantizer{Kind: device.NVFP4, Layout: l, Max: 15}
	h, codes, host := device.NewHistogram(make([]uint64, device.MaxBins), 0, 1), make([]uint64, 256), make([]byte, 4)
	sums, totals := make([]device.GradientSums, l.Sets()), make([]device.Totals, l.Sets())
	magnitudes, logs := make([]device.Magnitude, l.Sets()), make([][]device.LogCount, l.Sets())
	summarize := func(s device.Summary) error { _, err := g.Summarize(s); return err }
	return []func() error{
		g.Wait,
		func() error { return g.Upload(x, host) },
		func() error { return g.Download(host, x) },
		func() error { return g.Copy(x, x) },
		func() error { return g.Zero(x) },
		func() error { return g.Generate(x, device.Recipe{}) },
		func() error { return g.Shift(x, 1) },
		func() error { return g.Extremes(perSet, perSet, x, l) },
		func() error { return g.Track(device.Tracking{Lo: perSet}) },
		func() error { return g.Choose(q, perSet, perSet, device.Choice{}) },
		func() error { return g.Fused(device.Fused{Forward: device.Forward{Quantizer: q}}) },
		func() error { return g.BlockScales(format, x) },
		func() error { return g.FakeQuantize(device.Forward{Quantizer: q}) },
		func() error { return g.MaskGradient(x, x, x) },
		func() error { return g.Backward(device.Backward{Quantizer: q, Rule: device.Learnable, Sums: sums}) },
		func() error { return g.Quantize(x, device.Uint8, x, q) },
		func() error { return g.Quantize(x, device.Int32, x, q) },
		func() error { return g.Dequantize(x, x, device.Uint8, q) },
		func() error { return g.Dequantize(x, x, device.Int8, q) },
		func() error { return g.Dequantize(x, x, device.Int32, q) },
		func() error { return summarize(device.Summary{Quantizer: q, Codes: codes, Output: h, Sets: totals}) },
		func() error { return summarize(device.Summary{Quantizer: format, X: x, Codes: codes, Output: h}) },
		func() error { return summarize(device.Summary{Quantizer: format, X: x.Slice(4, 0)}) },
		func() error { return g.Histogram(h, x) },
		func() error { return g.Magnitudes(magnitudes, x, l) },
		func() error { return g.LogHistograms(logs, perSet, perSet, x, l) },
	}
}

// matrixCalls returns every matrix operation on square matrices, with heads of the given size.
func matrixCalls(g *gpu, side, headSize int) []func() error {
	m := device.NewMatrix(device.Buffer{Addr: 256}, side, side)
	short, narrow := m.Window(0, 1, 0, side), m.Window(0, side, 0, 1)
	sums, scores := make([]device.ColumnSums, side), make([]device.TokenScore, side)
	attend := func(q device.Matrix) error {
		return g.Attend(device.Attention{Y: q, Q: q, K: m, V: m, HeadSize: headSize, Sequences: 1})
	}
	return []func() error{
		func() error { return g.MatMul(device.Linear{Y: m, X: m, W: m}) },
		func() error { return g.MatMul(device.Linear{Y: short, X: short, W: m}) },
		func() error { return g.MatMul(device.Linear{Y: narrow, X: m, W: short}) },
		func() error { return g.MatMul(device.Linear{Y: m, X: narrow, W: narrow}) },
		func() error { return g.Transpose(m, m) },
		func() error { return g.Gather(m, m, m.Data, true) },
		func() error { return g.ScaleColumns(m, m, m.Data) },
		func() error { return g.Hadamard(m, 2) },
		func() error { return g.Normalize(device.Norm{Y: m, X: m}) },
		func() error { return g.Activate(device.Activation{X: m}) },
		func() error { return g.Rope(device.Rope{X: m, Angles: m}) },
		func() error { return attend(m) },
		func() error { return attend(short) },
		func() error { return g.SumColumns(sums, m, m) },
		func() error { return g.Score(scores, m, m, m.Data) },
	}
}

// everyCall reaches every kernel.
func everyCall(g *gpu) (all []func() error) {
	for size := 32; size <= device.MaxHeadSize; size *= 2 {
		all = append(all, matrixCalls(g, size*size/8, size)...)
	}
	for _, l := range []device.Layout{
		device.Whole(1 << 20), {Outer: 1, Channels: 2, Inner: 4096}, {Outer: 999, Channels: 3, Inner: 1}, {Outer: 2, Channels: manySets, Inner: 1},
	} {
		all = append(all, calls(g, l)...)
	}
	return all
}

func callAll(t *testing.T, all []func() error) {
	t.Helper()
	for i, call := range all {
		if err := call(); err != nil {
			t.Errorf("call %d: %v", i, err)
		}
	}
}

func TestArgumentsMirrorTheKernels(t *testing.T) {
	sizes := map[string]int{
		"backward": sizeOf[backwardArgs](), "block_scales": sizeOf[blockScalesArgs](), "choose": sizeOf[chooseArgs](),
		"dequantize": sizeOf[storedArgs](), "extremes": sizeOf[extremesArgs](), "fake_quantize": sizeOf[fakeQuantizeArgs](),
		"fused": sizeOf[fusedArgs](), "generate": sizeOf[generateArgs](), "histogram": sizeOf[histogramArgs](),
		"log_histogram": sizeOf[logHistogramArgs](), "magnitudes": sizeOf[magnitudesArgs](), "mask_gradient": sizeOf[maskGradientArgs](),
		"quantize": sizeOf[storedArgs](), "shift": sizeOf[shiftArgs](), "summary": sizeOf[summaryArgs](),
		"summary_batches": sizeOf[summaryArgs](),
		"summary_sets":    sizeOf[summaryArgs](), "summary_tensor": sizeOf[summaryArgs](), "track": sizeOf[trackArgs](),

		"activate": sizeOf[activateArgs](), "attend": sizeOf[attentionArgs](), "attend_row": sizeOf[attentionArgs](),
		"gather": sizeOf[gatherArgs](), "hadamard": sizeOf[hadamardArgs](), "matmul": sizeOf[linearArgs](),
		"matvec": sizeOf[linearArgs](), "normalize": sizeOf[normalizeArgs](), "rope": sizeOf[ropeArgs](),
		"scale_columns": sizeOf[scaleColumnsArgs](), "score": sizeOf[scoreArgs](), "sum_columns": sizeOf[sumColumnsArgs](),
		"transpose": sizeOf[transposeArgs](),
	}
	d := newFakeDriver(t)
	callAll(t, everyCall(d.open()))
	launched := map[string]bool{}
	for f := range d.launched {
		launched[f.name] = true
	}
	files, err := os.ReadDir("../kernels/ptx")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		name := strings.TrimSuffix(file.Name(), ".ptx")
		ptx, err := kernels.PTX(name, 0, 0)
		if err != nil || len(entries(ptx)) == 0 {
			t.Errorf("%s has no kernels: %v", name, err)
		}
		for _, f := range entries(ptx) {
			if f.parameterSize != sizes[name] || !launched[f.name] {
				t.Errorf("%s takes %d bytes, and gets %d; launched: %t", f.name, f.parameterSize, sizes[name], launched[f.name])
			}
		}
	}
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	d := newFakeDriver(t)
	all := everyCall(d.open())
	callAll(t, all)
	onDevice, modules := d.allocCalls, len(d.modules)
	onHost := testing.AllocsPerRun(3, func() {
		for _, call := range all {
			_ = call()
		}
	})
	if onHost != 0 || d.allocCalls != onDevice || len(d.modules) != modules {
		t.Errorf("%v allocations on the host, %d on the device, and %d modules", onHost, d.allocCalls-onDevice, len(d.modules)-modules)
	}
}

func TestOutOfMemoryIsNotFinal(t *testing.T) {
	d := newFakeDriver(t)
	g := d.open()
	all, err := g.Alloc(d.room)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := g.Alloc(1); !errors.Is(err, device.ErrOutOfMemory) || !errors.As(err, new(*device.Error)) {
		t.Errorf("Alloc on a full device: %v", err)
	}
	// Without room for its scratch, an operator must not start and leave half a result.
	err = g.Fused(device.Fused{Forward: device.Forward{Quantizer: device.Quantizer{Layout: device.Whole(1 << 20)}}})
	if !errors.Is(err, device.ErrOutOfMemory) || len(d.launched) != 0 {
		t.Errorf("Fused on a full device: %v, after %d launches", err, len(d.launched))
	}
	g.Free(all)
	callAll(t, everyCall(g))
}

func TestSmallBuffersAreReusedOnce(t *testing.T) {
	d := newFakeDriver(t)
	g := d.open()
	first, _ := g.Alloc(12)
	g.Free(first)
	g.Free(first)
	again, _ := g.Alloc(12)
	other, _ := g.Alloc(12)
	if again.Addr != first.Addr || other.Addr == first.Addr {
		t.Errorf("after %+v was freed came %+v and %+v", first, again, other)
	}
	for size := 1; size < 1000; size++ {
		b, _ := g.Alloc(size)
		g.Free(b)
	}
	if len(d.allocations) != 2+spareBuffers || d.allocations[again.Addr] == 0 {
		t.Errorf("%d buffers are held", len(d.allocations))
	}
}

// Here the work for a piece is done at once, so a piece that starts too early overwrites another.
func TestPipelineBringsEveryResult(t *testing.T) {
	const n = (pipelineDepth+2)*pieceBytes/8 + 5
	d := newFakeDriver(t)
	g := d.open()
	run := func() (got []uint64, err error) {
		defer g.enter().leave(&err)
		pipeline(g, n, func(first, count int, addr uint64) {
			if g.stream == nil {
				t.Errorf("the piece from %d has no stream of its own", first)
			}
			piece := g.pinned[addr-uint64(uintptr(unsafe.Pointer(&g.pinned[0]))):]
			for i := range count {
				binary.NativeEndian.PutUint64(piece[8*i:], uint64(first+i))
			}
		}, func(first int, piece []uint64) { got = append(got[:first], piece...) })
		return got, nil
	}
	for _, method := range []string{"newStream", "await"} {
		d.failures[method] = statusTimeout
		if got, err := run(); !errors.Is(err, statusTimeout) || len(got) > 0 || g.stream != nil {
			t.Errorf("with %s failing: %d results, %v", method, len(got), err)
		}
		clear(d.failures)
	}
	got, err := run()
	if err != nil || len(got) != n {
		t.Errorf("%d results of %d: %v", len(got), n, err)
	}
	for i, result := range got {
		if result != uint64(i) {
			t.Fatalf("result %d is %d", i, result)
		}
	}
}

func TestFailuresComeBackAndPass(t *testing.T) {
	for _, method := range []string{"load", "launch", "download"} {
		d := newFakeDriver(t)
		g := d.open()
		h, x := device.NewHistogram(make([]uint64, 4), 0, 1), device.Buffer{Addr: 256, Size: 400}
		d.failures[method] = statusTimeout
		if err := g.Histogram(h, x); !errors.Is(err, statusTimeout) || !errors.As(err, new(*device.Error)) {
			t.Errorf("with %s failing: %v", method, err)
		}
		clear(d.failures)
		if err := g.Histogram(h, x); err != nil {
			t.Errorf("after %s failed: %v", method, err)
		}
	}
}

func TestCloseReleasesEverything(t *testing.T) {
	for _, fault := range []error{nil, statusIllegalAddress} {
		d := newFakeDriver(t)
		g := d.open()
		all := everyCall(g)
		callAll(t, all)
		callAll(t, calls(g, device.Layout{Outer: 1, Channels: manySets, Inner: 8}))
		freed, _ := g.Alloc(8)
		kept, _ := g.Alloc(8)
		g.Free(freed)
		g.Free(freed)

		d.failures["synchronize"] = fault
		if err := g.Close(); !errors.Is(err, fault) {
			t.Errorf("Close: %v, want %v", err, fault)
		}
		g.Free(kept)
		if err := g.Close(); err != nil {
			t.Errorf("the second Close: %v", err)
		}
		for i, call := range append(all, func() error { _, err := g.Alloc(8); return err }) {
			if err := call(); !errors.Is(err, errClosed) {
				t.Errorf("call %d after Close: %v", i, err)
			}
		}
		if len(d.allocations) != 0 || len(d.modules) != 0 || d.streams != 0 || d.pinned != 0 || d.retained != 0 {
			t.Errorf("left %d+%d buffers, %d modules, %d streams and %d contexts", len(d.allocations), d.pinned, len(d.modules), d.streams, d.retained)
		}
	}
}

// The fake driver has no lock, so the race detector sees any overlap.
func TestCallsTakeTurns(t *testing.T) {
	g := newFakeDriver(t).open()
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() { callAll(t, calls(g, device.Whole(5000))) })
	}
	group.Wait()
}

func TestLaunchLimit(t *testing.T) {
	g := newFakeDriver(t).open()
	if err := g.Shift(device.Buffer{Addr: 256, Size: 4 << 36}, 1); err != nil {
		t.Errorf("2^36 values: %v", err)
	}
	if err := g.Shift(device.Buffer{Addr: 256, Size: 4 << 44}, 1); err == nil || !strings.Contains(err.Error(), "blocks") {
		t.Errorf("2^44 values: %v", err)
	}
	long := device.NewMatrix(device.Buffer{Addr: 256}, 1<<32, 4)
	if err := g.MatMul(device.Linear{Y: long, X: long, W: long.Window(0, 4, 0, 4)}); err == nil || !strings.Contains(err.Error(), "rows") {
		t.Errorf("2^32 rows: %v", err)
	}
}
