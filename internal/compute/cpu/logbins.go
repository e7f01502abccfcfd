package cpu

import (
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/compute/loghist"
)

type logArgs struct {
	x      []float32
	counts []device.LogCount
}

// countingLogBins counts the top 16 bits of every value, with no test of its sign or size.
var countingLogBins = operator[logArgs, none]{
	visit: func(a *logArgs, w *worker, _ []none) {
		w.countTopBits(w.binCounts.open(0, device.LogBins), tileOf(w, a.x))
	},
	collect: func(a *logArgs, w *worker) {
		if counts := w.binCounts.drain(); counts != nil {
			a.counts = loghist.Merge(a.counts, sparseLogCounts(counts))
		}
	},
}

var logCounters = sync.Pool{New: func() any { return new(device.LogCounter) }}

func (c Device) LogHistograms(dst [][]device.LogCount, lo, hi, x device.Buffer, l device.Layout) error {
	if lo.Present() {
		if err := c.Extremes(lo, hi, x, l); err != nil {
			return err
		}
	}
	if len(dst) == 1 && l.Len() >= 4*device.LogBins {
		dst[0] = countingLogBins.run(c, &device.Quantizer{Layout: l}, logArgs{x: floats(x)}).counts
		return nil
	}
	threads := min(len(dst), runtime.GOMAXPROCS(0))
	ParallelFor(threads, func(thread int) {
		counter := logCounters.Get().(*device.LogCounter)
		defer logCounters.Put(counter)
		var found []device.LogCount
		for set := len(dst) * thread / threads; set < len(dst)*(thread+1)/threads; set++ {
			countSet(counter, floats(x), l, set)
			found = counter.Drain(found[:0])
			dst[set] = append([]device.LogCount(nil), found...)
		}
	})
	return nil
}

// countSet gathers a set whose runs are short, to count many of them at a time.
func countSet(counter *device.LogCounter, x []float32, l device.Layout, set int) {
	var gathered [256]float32
	n, length := 0, l.SetLen(set)/l.Outer
	for start, end := l.IndexOf(set, 0), l.Len(); start < end; start += l.Channels * l.Inner {
		if l.Outer == 1 || length >= 32 {
			counter.Add(x[start:][:length])
			continue
		}
		for _, v := range x[start:][:length] {
			gathered[n] = v
			if n++; n == len(gathered) {
				counter.Add(gathered[:])
				n = 0
			}
		}
	}
	counter.Add(gathered[:n])
}

func sparseLogCounts(byTopBits []uint64) (counts []device.LogCount) {
	// A low bit is set so that the least negative subnormals do not read as -0.
	for top, count := range byTopBits {
		if count == 0 {
			continue
		}
		if x := math.Float32frombits(uint32(top)<<16 | 1); formula.Finite(x) {
			counts = append(counts, device.LogCount{Bin: device.LogBin(x), Count: count})
		}
	}
	slices.SortFunc(counts, func(a, b device.LogCount) int { return int(a.Bin) - int(b.Bin) })
	return counts
}
