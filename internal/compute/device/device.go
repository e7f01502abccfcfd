// Package device is the seam between the quant library and the hardware: the
// kernels that a device provides, described in plain types.
//
// The scalar formulas in package formula define every result. A device matches
// them bit for bit in each value, count and parameter. Sums may differ between
// devices by 1e-5 of the sum of their terms' magnitudes, stay right for data
// near 1e20 or 1e-25, and repeat exactly on one device.
//
// Package quant checks all arguments, so kernels do not. A tensor is never
// empty here. A buffer is aligned only to its element size. Calls may come
// from any goroutine and take effect in order. They may return before the work
// is done, unless they fill host memory, which they overwrite.
package device

import "errors"

// ErrOutOfMemory is wrapped by the error of an allocation that does not fit.
var ErrOutOfMemory = errors.New("out of memory")

// Error wraps every failure that is a GPU's own, such as a driver's error or a
// lack of memory. The same work may still succeed on the CPU.
type Error struct{ Err error }

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Info describes a device.
type Info struct {
	Backend string // "cpu" or "cuda"
	Name    string // "avx2", "NVIDIA H100 80GB HBM3"
	Detail  string // threads, or driver, compute capability and binding
	Memory  int64  // bytes in all; 0 if unknown
}

// Memory manages a device's buffers.
type Memory interface {
	// Alloc returns size bytes, size > 0, with undefined contents.
	Alloc(size int) (Buffer, error)
	// Free releases a whole buffer, after the work that uses it.
	Free(b Buffer)
	// Upload has finished with src when it returns.
	Upload(dst Buffer, src []byte) error
	Download(dst []byte, src Buffer) error
	// Copy copies between two buffers of one size that do not overlap.
	Copy(dst, src Buffer) error
	// Zero sets every byte to 0.
	Zero(b Buffer) error
}

// Kernels is everything that quantscope computes on a tensor. Buffers hold
// float32 unless a comment says otherwise.
type Kernels interface {
	Memory
	MatrixKernels
	Info() Info
	// Wait returns when all work so far is done.
	Wait() error
	// Close releases the device and every buffer still on it.
	Close() error

	// Generate fills dst with built-in data, as package synth defines it.
	Generate(dst Buffer, r Recipe) error
	// Shift adds offset to every value, in place.
	Shift(x Buffer, offset float32) error

	// Extremes writes each set's least and greatest finite value, with -0 as
	// +0. A set with no finite value gets lo = +Inf and hi = -Inf.
	Extremes(lo, hi, x Buffer, l Layout) error
	// Track folds a batch's extremes into the running ranges.
	Track(t Tracking) error
	// Choose derives q's scales and zero points from ranges. It leaves alone
	// the sets with lo > hi, which have seen nothing.
	Choose(q Quantizer, lo, hi Buffer, c Choice) error
	// Fused observes, chooses and fake-quantizes with no host wait.
	Fused(f Fused) error
	// BlockScales writes the scales that q's format takes from x. Package kquant does so for the K-quants.
	BlockScales(q Quantizer, x Buffer) error

	FakeQuantize(f Forward) error
	// MaskGradient writes dx = dy * mask, as a product. dx may be dy.
	MaskGradient(dx, dy, mask Buffer) error
	Backward(b Backward) error

	// Quantize writes x's integer codes; Dequantize reads them. q's kind is
	// Affine or FloatZeroPoint.
	Quantize(dst Buffer, t Storage, x Buffer, q Quantizer) error
	Dequantize(y, src Buffer, t Storage, q Quantizer) error

	// Summarize fake-quantizes in one pass and keeps only statistics.
	Summarize(s Summary) (Totals, error)
	// Histogram counts x's finite values into h.Counts.
	Histogram(h Histogram, x Buffer) error
	// LogHistograms counts each set's finite values by LogBin. It sets dst[i]
	// to set i's non-empty bins, in increasing order. If lo and hi are
	// present it does Extremes too, which spares a GPU a pass.
	LogHistograms(dst [][]LogCount, lo, hi, x Buffer, l Layout) error
	// Magnitudes sums |x| over each set's finite values.
	Magnitudes(dst []Magnitude, x Buffer, l Layout) error
}
