package cudabackend

import (
	"unsafe"

	"github.com/quantscope/quantscope/internal/compute/cpu"
	"github.com/quantscope/quantscope/internal/compute/device"
)

// summaryArgs mirrors the struct in kernels/summary.cuh.
type summaryArgs struct {
	plan             plan
	quantizer        quantizer
	x, totals, codes uint64
	output           histogram
	levels           int32
	firstPiece       int
	pinned           uint64
}

// sharedLevels matches shared_levels in kernels/summary_counts.cuh.
const sharedLevels = 4096

const totalsSize = int(unsafe.Sizeof(device.Totals{}))

// Summarize makes one pass. The totals, the codes and the output come back in one
// download. Several sets' own totals come apart from those, and the host adds them up.
func (g *gpu) Summarize(s device.Summary) (totals device.Totals, err error) {
	defer g.enter().leave(&err)
	codesAt := totalsSize / 8
	outputAt := codesAt + len(s.Codes)
	words := outputAt + len(s.Output.Counts)
	var sets []device.Totals
	if s.Sets != nil && s.Layout.Sets() > 1 {
		sets = s.Sets[:s.Layout.Sets()]
	}
	results := g.reserve(&g.results, 8*words+len(sets)*totalsSize)
	if words > codesAt {
		g.zero(results, 8*words)
	}

	args := summaryArgs{
		plan: g.plan(s.Layout, aligned(s.X), counting), quantizer: newQuantizer(&s.Quantizer), x: s.X.Addr, totals: results,
		output: newHistogram(&s.Output, results+uint64(8*outputAt)), levels: s.Max - s.Min + 1,
	}
	args.plan.sharedBytes = histogramBytes(&s)
	if len(s.Codes) > 0 {
		args.codes = results + uint64(8*codesAt)
	}
	if sets == nil {
		g.summarizeWhole(&s, &args)
	} else {
		args.totals += uint64(8 * words)
		if totals = g.summarizeSets(sets, source{"summary_sets", s.Kind, s.Rule}, &args); words == codesAt {
			return totals, nil
		}
	}
	result := fetch[uint64](g, results, words)
	copy(s.Codes, result[codesAt:])
	copy(s.Output.Counts, result[outputAt:])
	if sets == nil {
		totals = *(*device.Totals)(unsafe.Pointer(&result[0]))
		copy(s.Sets, []device.Totals{totals})
	}
	return totals, nil
}

// histogramBytes is the shared memory of Histograms in kernels/summary_counts.cuh.
func histogramBytes(s *device.Summary) int {
	return 4 * (len(s.Output.Counts) + 1 + min(len(s.Codes), sharedLevels))
}

// manySets is how many sets' totals are worth a pipeline.
const manySets = 8192

// summarizeSets fills sets, and returns their sum.
func (g *gpu) summarizeSets(sets []device.Totals, file source, args *summaryArgs) (total device.Totals) {
	p := &args.plan
	if len(sets) < manySets || p.byColumns() || p.partialsPerSet > 1 {
		reduce(g, file, totalsSize, p, args)
		download(g, sets, args.totals)
		return device.SumTotals(sets)
	}
	pipeline(g, len(sets), func(first, count int, addr uint64) {
		args.firstPiece, p.pieces, args.pinned = first, first+count, addr
		size := teamEach(count, p.team)
		size.sharedBytes = p.sharedBytes
		launch(g, p.walker(file), size, args)
	}, func(first int, piece []device.Totals) {
		added := copyAndSum(sets[first:], piece)
		total.Add(&added)
	})
	return total
}

// copyAndSum uses several cores, since one copies more slowly than the GPU delivers.
// The parts are fixed, so the sum does not depend on how many cores there are.
func copyAndSum(dst, src []device.Totals) device.Totals {
	var parts [16]device.Totals
	cpu.ParallelFor(len(parts), func(i int) {
		from, to := i*len(src)/len(parts), (i+1)*len(src)/len(parts)
		copy(dst[from:], src[from:to])
		parts[i] = device.SumTotals(src[from:to])
	})
	return device.SumTotals(parts[:])
}

// summarizeWhole makes a total for each block of threads, and then adds those up.
func (g *gpu) summarizeWhole(s *device.Summary, args *summaryArgs) {
	p := &args.plan
	walker, size := p.walker(source{"summary", s.Kind, s.Rule}), p.shape()
	switch {
	case s.Kind == device.Affine && s.Layout.Sets() == 1 && args.levels <= sharedLevels:
		walker.file, size.sharedBytes = "summary_tensor", 4*int(args.levels)
	case !p.byColumns() && p.aligned == 1 && p.layout.wholeBatches():
		perRun := p.layout.runLength.value / batchValues
		p.team, p.pieces, p.parts = min(lowestBit(perRun), warpSize), p.layout.count/batchValues, newDivisor(perRun)
		walker.file, size.blocks = "summary_batches", ceilDiv(p.pieces, blockSize)
	}
	if !p.byColumns() {
		size.blocks = min(size.blocks, g.multiprocessors*counting.blocks)
	}
	p.partials = g.reserve(&g.partials, size.blocks*totalsSize)
	launch(g, walker, size, args)
	*p = plan{layout: newLayout(device.Whole(1)), partials: p.partials, partialsPerSet: size.blocks, partialsInner: newDivisor(1)}
	finish(g, walker.source, p, args)
}
