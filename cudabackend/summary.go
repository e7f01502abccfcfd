package cudabackend

import (
	"unsafe"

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
}

// sharedLevels matches shared_levels in kernels/summary_counts.cuh.
const sharedLevels = 4096

const totalsSize = int(unsafe.Sizeof(device.Totals{}))

// Summarize makes one pass. The totals, the codes and the output come back in one
// download, and several sets' own totals in a second.
func (g *gpu) Summarize(s device.Summary) (totals device.Totals, err error) {
	defer g.enter().leave(&err)
	codesAt := totalsSize / 8
	outputAt := codesAt + len(s.Codes)
	words := outputAt + len(s.Output.Counts)
	ownTotals := 0
	if s.Sets != nil && s.Layout.Sets() > 1 {
		ownTotals = s.Layout.Sets()
	}
	results := g.reserve(&g.results, 8*words+ownTotals*totalsSize)
	g.zero(results, 8*words)

	args := summaryArgs{
		plan: g.plan(s.Layout, aligned(s.X), counting), quantizer: newQuantizer(&s.Quantizer), x: s.X.Addr,
		output: newHistogram(&s.Output, results+uint64(8*outputAt)), levels: s.Max - s.Min + 1,
	}
	if len(s.Codes) > 0 {
		args.codes = results + uint64(8*codesAt)
	}
	// total finishes the whole tensor's results.
	total := func(parts partialTotals) {
		args.plan = plan{
			layout: newLayout(device.Whole(1)), partials: parts.addr, partialsPerSet: parts.count, partialsInner: newDivisor(1),
			finishTeam: parts.team,
		}
		args.totals = results
		finish(g, parts.source, &args.plan, &args)
	}
	if ownTotals > 0 {
		args.totals = results + uint64(8*words)
		g.summarizeSets(&s, &args, total)
	} else {
		total(g.summarizeBlocks(&s, &args))
	}
	result := fetch[uint64](g, results, words)
	totals = *(*device.Totals)(unsafe.Pointer(&result[0]))
	copy(s.Codes, result[codesAt:])
	copy(s.Output.Counts, result[outputAt:])
	if ownTotals == 0 && s.Sets != nil {
		s.Sets[0] = totals
	}
	return totals, nil
}

// partialTotals add up to the whole tensor's, by their source's finishing kernel.
type partialTotals struct {
	source source
	addr   uint64
	count  int
	team   int // that adds them; 0 for the usual one
}

// histogramBytes is the shared memory of Histograms in kernels/summary_counts.cuh.
func histogramBytes(s *device.Summary) int {
	return 4 * (len(s.Output.Counts) + 1 + min(len(s.Codes), sharedLevels))
}

// manySets is how many sets' totals are worth a pipeline, and more than one block to add them.
const manySets = 8192

// summarizeSets fills s.Sets, and gives their totals to total.
func (g *gpu) summarizeSets(s *device.Summary, args *summaryArgs, total func(partialTotals)) {
	file, p, sets, addr := source{"summary_sets", s.Kind, s.Rule}, &args.plan, s.Sets[:s.Layout.Sets()], args.totals
	addUp := func() {
		if len(sets) < manySets {
			total(partialTotals{source: file, addr: addr, count: len(sets)})
			return
		}
		p.partials = g.reserve(&g.partials, maxBlockSize*totalsSize)
		launch(g, kernel{file, "_fold"}, threadEach(maxBlockSize*totalsSize/8), args)
		total(partialTotals{file, p.partials, maxBlockSize, maxBlockSize})
	}
	p.sharedBytes = histogramBytes(s)
	if len(sets) < manySets || p.byColumns() || p.partialsPerSet > 1 {
		reduce(g, file, totalsSize, p, args)
		addUp()
		download(g, sets, addr)
		return
	}
	pipeline(g, sets, addr, func(first, count int) {
		args.firstPiece, p.pieces = first, first+count
		size := teamEach(count, p.team)
		size.sharedBytes = p.sharedBytes
		launch(g, p.walker(file), size, args)
	}, addUp)
}

// summarizeBlocks leaves a total for each block of threads.
func (g *gpu) summarizeBlocks(s *device.Summary, args *summaryArgs) partialTotals {
	p := &args.plan
	walker, size := p.walker(source{"summary", s.Kind, s.Rule}), p.shape()
	size.sharedBytes = histogramBytes(s)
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
	return partialTotals{source: walker.source, addr: p.partials, count: size.blocks}
}
