package cudabackend

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// Each struct here mirrors the one of the same name in kernels/.

// counting is the effort of a kernel that keeps a histogram in each block.
var counting = effort{quads: 4, blocks: 12}

type histogram struct {
	counts                       uint64
	lo, hi, gain, width, inverse float32
	bins                         int32
}

func newHistogram(h *device.Histogram, counts uint64) histogram {
	_, exponent := math.Frexp(float64(h.Width))
	gain := float32(math.Ldexp(1, min(max(-exponent, -126), 126)))
	width := h.Width * gain
	return histogram{counts, h.Lo, h.Hi, gain, width, 1 / width, int32(len(h.Counts))}
}

type histogramArgs struct {
	plan      plan
	x         uint64
	histogram histogram
}

func (g *gpu) Histogram(h device.Histogram, x device.Buffer) (err error) {
	defer g.enter().leave(&err)
	counts := g.reserve(&g.results, 8*len(h.Counts))
	g.zero(counts, 8*len(h.Counts))
	args := histogramArgs{g.plan(device.Whole(x.Size/4), aligned(x), counting), x.Addr, newHistogram(&h, counts)}
	s := args.plan.shape()
	s.sharedBytes = 4 * len(h.Counts)
	launch(g, plain("histogram"), s, &args)
	download(g, h.Counts, counts)
	return nil
}

type magnitudesArgs struct {
	plan      plan
	x, totals uint64
}

func (g *gpu) Magnitudes(dst []device.Magnitude, x device.Buffer, l device.Layout) (err error) {
	defer g.enter().leave(&err)
	size := sizeOf[device.Magnitude]()
	args := magnitudesArgs{g.plan(l, aligned(x), reading), x.Addr, g.reserve(&g.results, l.Sets()*size)}
	reduce(g, source{file: "magnitudes"}, size, &args.plan, &args)
	download(g, dst[:l.Sets()], args.totals)
	return nil
}

type logHistogramArgs struct {
	layout               layout
	x                    uint64
	aligned              alignment
	firstSet, sets       int
	setLength            divisor
	out, blockRanges     uint64
	list, places, lo, hi uint64
	parts                int
}

// LogHistograms takes as many sets at a time as fill logBatchBytes, with their values or with their counts.
const logBatchBytes, logCountsBytes = 16 << 20, 8 * device.LogBins

// logPlaces is where log_histogram_list put a batch's bins.
type logPlaces [1 + 2*logBatchBytes/8/maxBlockSize]uint32

// LogHistograms counts a set on the host if its values are smaller than its counts.
func (g *gpu) LogHistograms(dst [][]device.LogCount, lo, hi, x device.Buffer, l device.Layout) (err error) {
	defer g.enter().leave(&err)
	args := logHistogramArgs{layout: newLayout(l), x: x.Addr, aligned: aligned(x), setLength: newDivisor(l.SetLen(0)), lo: lo.Addr, hi: hi.Addr}
	setBytes := min(4*l.SetLen(0), logCountsBytes)
	onHost := setBytes < logCountsBytes
	if onHost && lo.Present() {
		g.extremes(lo, hi, x, l)
	}
	for ; args.firstSet < l.Sets() && g.err == nil; args.firstSet += args.sets {
		args.sets = min(logBatchBytes/setBytes, l.Sets()-args.firstSet)
		args.out = g.reserve(&g.results, args.sets*setBytes+sizeOf[logPlaces]())
		if batch := dst[args.firstSet:][:args.sets]; onHost {
			g.countOnHost(batch, &args)
		} else {
			g.countOnDevice(batch, &args)
		}
	}
	return nil
}

func (g *gpu) countOnHost(dst [][]device.LogCount, args *logHistogramArgs) {
	length := args.setLength.value
	launch(g, kernel{source{file: "log_histogram"}, "_gather"}, threadEach(len(dst)*length), args)
	values := fetch[float32](g, args.out, len(dst)*length)
	if g.logCounter == nil {
		g.logCounter = new(device.LogCounter)
	}
	for set := range dst {
		g.logCounter.Add(values[set*length:][:length])
		dst[set] = g.logCounter.Drain(dst[set][:0])
	}
}

func (g *gpu) countOnDevice(dst [][]device.LogCount, args *logHistogramArgs) {
	const valuesPerBlock, blocksPerMultiprocessor = 64 * blockSize, 5
	args.parts = min(args.setLength.value/valuesPerBlock, ceilDiv(g.multiprocessors*blocksPerMultiprocessor, len(dst)))
	const blocksPerSet = device.LogBins / maxBlockSize
	bins, blocks := len(dst)*device.LogBins, len(dst)*blocksPerSet
	listBytes := bins * sizeOf[device.LogCount]()
	args.list = g.reserve(&g.partials, listBytes+args.parts*len(dst)*rangeSize)
	args.places, args.blockRanges = args.out+uint64(8*bins), args.list+uint64(listBytes)
	g.zero(args.out, 8*bins+4)
	file := plain("log_histogram")
	launch(g, file, shape{blocks: args.parts * len(dst), threads: blockSize}, args)
	launch(g, kernel{file.source, "_list"}, shape{blocks: blocks, threads: maxBlockSize}, args)

	if g.logPlaces == nil {
		g.logPlaces = new(logPlaces)
	}
	places := g.logPlaces[:1+2*blocks]
	if download(g, places, args.places); g.err != nil {
		return
	}
	list := fetch[device.LogCount](g, args.list, int(places[0]))
	for set := range dst {
		dst[set] = slices.Grow(dst[set][:0], len(list)/len(dst))
		for i := set * blocksPerSet; i < (set+1)*blocksPerSet; i++ {
			dst[set] = append(dst[set], list[places[1+2*i]:places[2+2*i]]...)
		}
	}
}
