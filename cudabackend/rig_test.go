package cudabackend_test

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

var cpu = compute.KernelsOf(quant.CPU())

const (
	guardBytes = 64
	poison     = 0xa5
)

// rig runs one test case on one device, and keeps what came out.
type rig struct {
	t       testing.TB
	k       device.Kernels
	aligned bool
	owned   []device.Buffer
	outputs []output
	counts  []uint64
	sums    []float64
}

// output is a buffer with its guards.
type output struct {
	name    string
	floats  bool
	buffer  device.Buffer
	content []byte
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) alloc(size int) device.Buffer {
	r.t.Helper()
	b, err := r.k.Alloc(size)
	r.must(err)
	r.owned = append(r.owned, b)
	return b
}

func (r *rig) free() {
	for _, b := range r.owned {
		r.k.Free(b)
	}
	r.owned = nil
}

// place uploads values between two guards. Off alignment, successive buffers lie
// 1, 2, 3 and 0 elements past a quad.
func place[T device.Element](r *rig, values []T, guard int) (whole, inner device.Buffer) {
	content, before := device.Bytes(values), guard
	if !r.aligned {
		before += (len(r.owned) + 1) % 4 * (len(content) / len(values))
	}
	whole = r.alloc(before + len(content) + guard)
	r.must(r.k.Upload(whole, slices.Concat(poisoned(before), content, poisoned(guard))))
	return whole, whole.Slice(before, len(content))
}

func poisoned(size int) []byte { return bytes.Repeat([]byte{poison}, size) }

// input has no guards, so that compute-sanitizer sees a read past its end.
func input[T device.Element](r *rig, values []T) device.Buffer {
	_, inner := place(r, values, 0)
	return inner
}

// inOut is a buffer whose final content is compared.
func inOut[T device.Element](r *rig, name string, values []T) device.Buffer {
	whole, inner := place(r, values, guardBytes)
	_, floats := any(values).([]float32)
	r.outputs = append(r.outputs, output{name: name, floats: floats, buffer: whole})
	return inner
}

// out starts poisoned, so that a value which is never written shows.
func out[T device.Element](r *rig, name string, count int) device.Buffer {
	values := make([]T, count)
	copy(device.Bytes(values), poisoned(len(device.Bytes(values))))
	return inOut(r, name, values)
}

func run(t testing.TB, k device.Kernels, aligned bool, f func(*rig)) *rig {
	t.Helper()
	r := &rig{t: t, k: k, aligned: aligned}
	defer r.free()
	f(r)
	for i := range r.outputs {
		o := &r.outputs[i]
		o.content = make([]byte, o.buffer.Size)
		r.must(k.Download(o.content, o.buffer))
	}
	return r
}

// agree runs f on the CPU once and on the GPU twice. Buffers and counts must be
// the same throughout, and the GPU must repeat its sums exactly. A sum may differ
// from the CPU's by 1e-5 of its magnitude, which is its own unless given.
func agree(t *testing.T, gpu device.Kernels, name string, aligned bool, magnitudes []float64, f func(*rig)) {
	t.Helper()
	want, got, again := run(t, cpu, aligned, f), run(t, gpu, aligned, f), run(t, gpu, aligned, f)
	for _, r := range []*rig{got, again} {
		for i, o := range r.outputs {
			compareOutput(t, name, o, want.outputs[i])
		}
		if i := firstDifference(r.counts, want.counts); i >= 0 {
			t.Errorf("%s: counts from %d on are %v, want %v", name, i, head(r.counts[i:]), head(want.counts[i:]))
		}
	}
	if magnitudes == nil {
		magnitudes = want.sums
	}
	for i, sum := range got.sums {
		if !near(sum, want.sums[i], magnitudes[i]) || !near(again.sums[i], sum, 0) {
			t.Errorf("%s: sum %d is %v, then %v, want %v", name, i, sum, again.sums[i], want.sums[i])
			break
		}
	}
}

func compareOutput(t *testing.T, name string, got, want output) {
	t.Helper()
	if !got.floats {
		if i := firstDifference(got.content, want.content); i >= 0 {
			t.Errorf("%s: %s from byte %d on is %v, want %v", name, got.name, i-guardBytes, head(got.content[i:]), head(want.content[i:]))
		}
		return
	}
	wanted := device.View[float32](device.HostBuffer(want.content))
	for i, v := range device.View[float32](device.HostBuffer(got.content)) {
		if !sameFloat(v, wanted[i]) {
			t.Errorf("%s: %s[%d] is %v, want %v", name, got.name, i-guardBytes/4, v, wanted[i])
			return
		}
	}
}

// sameFloat tells -0 from +0, but not one NaN from another.
func sameFloat(a, b float32) bool {
	return math.Float32bits(a) == math.Float32bits(b) || a != a && b != b
}

func near(got, want, magnitude float64) bool {
	if math.IsNaN(want) || math.IsInf(want, 0) {
		return got == want || math.IsNaN(got) && math.IsNaN(want)
	}
	return got == want || math.Abs(got-want) <= 1e-5*magnitude
}

func firstDifference[T comparable](a, b []T) int {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return i
		}
	}
	if len(a) != len(b) {
		return min(len(a), len(b))
	}
	return -1
}

func head[T any](s []T) []T { return s[:min(len(s), 4)] }
