package device

import (
	"math"
	"math/bits"
	"slices"
)

// Summary asks for the statistics of a fake quantization. All of them leave
// non-finite inputs out.
type Summary struct {
	Quantizer
	X Buffer
	// Rule, unless NoGradient, adds the gradients of the loss Σ(y-x)², without
	// the gradient factor.
	Rule Rule
	// Codes, if not nil, gets the count of each code from Min to Max.
	Codes []uint64
	// Output, if it has Counts, gets the histogram of y.
	Output Histogram
	// Sets, if not nil, gets each set's own totals.
	Sets []Totals
}

// Totals are the sums and counts of a Summary.
type Totals struct {
	Signal   float64 // Σ x²
	Rounding float64 // Σ (y-x)² over the values that are not clipped
	Clipping float64 // Σ (y-x)² over those that are

	GradInput, GradScale, GradZeroPoint float64

	Finite  uint64
	Clipped uint64 // rounded to beyond an end of the grid
	Zeros   uint64 // x = 0
	Flushed uint64 // x ≠ 0 and y = 0
}

// Add adds o to t.
func (t *Totals) Add(o *Totals) {
	t.Signal += o.Signal
	t.Rounding += o.Rounding
	t.Clipping += o.Clipping
	t.GradInput += o.GradInput
	t.GradScale += o.GradScale
	t.GradZeroPoint += o.GradZeroPoint
	t.Finite += o.Finite
	t.Clipped += o.Clipped
	t.Zeros += o.Zeros
	t.Flushed += o.Flushed
}

// SumTotals adds up parts in their order.
func SumTotals(parts []Totals) (whole Totals) {
	for i := range parts {
		whole.Add(&parts[i])
	}
	return whole
}

// Measurement converts to quant.Measurement, which explains the fields.
type Measurement struct {
	MSE, SQNR, Clipped, Flushed float64
	NonFinite                   int
}

// Measure reads the totals of n values.
func (t *Totals) Measure(n int) Measurement {
	noise, count := t.Rounding+t.Clipping, float64(t.Finite)
	m := Measurement{MSE: noise / count, SQNR: 10 * math.Log10(t.Signal/noise), NonFinite: n - int(t.Finite)}
	if t.Finite == 0 {
		return m
	}
	m.Clipped, m.Flushed = float64(t.Clipped)/count, float64(t.Flushed)/count
	if noise == 0 {
		m.SQNR = math.Inf(1)
	}
	return m
}

// MaxBins is the most bins that a Histogram has: a GPU counts them in shared memory.
const MaxBins = 4096

// Histogram counts values in equal bins from Lo to Hi, both included. Values
// outside are not counted.
type Histogram struct {
	Lo, Hi float32
	// Width is a bin's. It is positive and finite.
	Width  float32
	Counts []uint64
}

// NewHistogram spreads counts over lo … hi. It panics on more than [MaxBins],
// so that a caller's mistake shows on a machine with no GPU.
func NewHistogram(counts []uint64, lo, hi float32) Histogram {
	if len(counts) > MaxBins {
		panic("device: a histogram has more than MaxBins bins")
	}
	width := (float64(hi) - float64(lo)) / float64(max(len(counts), 1))
	width = min(max(width, math.SmallestNonzeroFloat32), math.MaxFloat32)
	return Histogram{Lo: lo, Hi: hi, Width: float32(width), Counts: counts}
}

// Bin returns x's bin, or -1 if x is outside or NaN. It divides, as torch.histc
// does: a reciprocal would move some values to the next bin.
func (h *Histogram) Bin(x float32) int {
	if !(x >= h.Lo && x <= h.Hi) {
		return -1
	}
	last := len(h.Counts) - 1
	if position := (x - h.Lo) / h.Width; position < float32(last) {
		return int(position)
	}
	return last
}

// LogBins is the number of log-spaced bins.
const LogBins = 1 << 16

// LogBin returns the log-spaced bin of a finite x: its sign, its exponent and
// seven bits of its mantissa, arranged to increase with x. -0 goes with +0.
func LogBin(x float32) uint16 {
	bits := math.Float32bits(x + 0) // -0 + 0 is +0
	// A negative's bits are all flipped, without a branch, which would be a coin toss.
	return uint16(bits>>16) ^ (uint16(int32(bits)>>31) | 0x8000)
}

// LogBinEdges returns the least and the greatest float32 of a bin.
func LogBinEdges(bin uint16) (lo, hi float32) {
	if bin < 0x8000 {
		bits := uint32(^bin) << 16
		return math.Float32frombits(bits | 0xffff), math.Float32frombits(bits)
	}
	bits := uint32(bin&0x7fff) << 16
	return math.Float32frombits(bits), math.Float32frombits(bits | 0xffff)
}

// LogCount is a non-empty log-spaced bin.
type LogCount struct {
	Bin   uint16
	Count uint64
}

// Magnitude is the sum of |x| over Count finite values.
type Magnitude struct {
	Sum   float64
	Count uint64
}

// LogCounter builds one sparse log histogram after another on the host. A GPU
// uses it too, for sets so short that their values are smaller than their counts.
type LogCounter struct {
	counts [LogBins]uint64
	used   [LogBins / 64]uint64
	bins   int // that are not empty
}

// Add counts the finite values of x.
func (c *LogCounter) Add(x []float32) {
	for _, v := range x {
		if v >= -math.MaxFloat32 && v <= math.MaxFloat32 {
			bin := LogBin(v)
			if c.counts[bin]++; c.counts[bin] == 1 {
				c.used[bin/64] |= 1 << (bin % 64)
				c.bins++
			}
		}
	}
}

// Drain appends the non-empty bins to dst, in order, and empties the counter.
func (c *LogCounter) Drain(dst []LogCount) []LogCount {
	dst = slices.Grow(dst, c.bins)
	c.bins = 0
	for word, used := range &c.used {
		for ; used != 0; used &= used - 1 {
			bin := word*64 + bits.TrailingZeros64(used)
			dst = append(dst, LogCount{Bin: uint16(bin), Count: c.counts[bin]})
			c.counts[bin] = 0
		}
		c.used[word] = 0
	}
	return dst
}
