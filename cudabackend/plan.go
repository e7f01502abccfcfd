package cudabackend

import (
	"math/bits"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// The structs here mirror those of kernels/layout.cuh, walk.cuh and reduce.cuh,
// which say what the fields mean.

type divisor struct {
	value   int
	magic   uint64
	magic32 uint32
	shift   int32
}

// newDivisor prepares a division that is exact for every dividend below 2^63.
func newDivisor(value int) divisor {
	shift, magic := bits.Len(uint(value-1)), uint64(1<<63)
	if value > 1 {
		magic, _ = bits.Div64(1<<(shift-1), uint64(value-1), uint64(value))
	}
	return divisor{value, magic, uint32((magic-1)>>32 + 1), int32(shift)}
}

type layout struct {
	count                                  int
	rowLength, runLength, runsPerRow, sets divisor
}

// newLayout finds the plainest form of l, which costs the kernels least.
func newLayout(l device.Layout) layout {
	row, run := l.Inner, l.Inner
	switch {
	case l.Sets() == 1:
		row, run = l.Len(), l.Len()
	case l.Group > 0 && l.Inner%l.Group == 0:
		row, run = l.Group, l.Group
	case l.Group > 0:
		run = min(l.Group, l.Inner)
	}
	return layout{l.Len(), newDivisor(row), newDivisor(run), newDivisor(ceilDiv(row, run)), newDivisor(l.Sets())}
}

func (l *layout) runs() int { return l.count / l.rowLength.value * l.runsPerRow.value }

// rounds is the number of runs in a set.
func (l *layout) rounds() int { return l.runs() / l.sets.value }

func (l *layout) wholeQuads() bool { return l.rowLength.value%4 == 0 && l.runLength.value%4 == 0 }

// batchValues is what a thread of a summary takes at once.
const batchValues = 16

// wholeBatches reports whether the runs are equal, and divide into batches that 32 bits can number.
func (l *layout) wholeBatches() bool {
	return l.runsPerRow.value == 1 && l.runLength.value%batchValues == 0 && l.count/batchValues <= 1<<30
}

// quadsPerRun is the most quads that a run touches.
func (l *layout) quadsPerRun() int {
	if l.runs() == 1 || l.wholeQuads() {
		return ceilDiv(l.runLength.value, 4)
	}
	return ceilDiv(l.runLength.value+3, 4)
}

// warpValues is what a warp loads at once.
const warpValues = 4 * warpSize

// alignment says whether all of a kernel's buffers begin on a quad.
type alignment int

// aligned checks buffers of 4-byte elements.
func aligned(buffers ...device.Buffer) alignment {
	for _, b := range buffers {
		if b.Addr%16 != 0 {
			return 0
		}
	}
	return 1
}

// andBytes adds a buffer of 1-byte elements.
func (a alignment) andBytes(b device.Buffer) alignment {
	if b.Addr%4 != 0 {
		return 0
	}
	return a
}

type flat struct {
	count   int
	stride  divisor
	aligned alignment
	repeats bool
	quads   int32
}

// The quads in a thread's batch, as the kernels have them.
const (
	usualQuads = 2
	longQuads  = 4 // of dequantize and generate
)

// newFlat keeps a thread's quads close, so that their parameters arrive together.
// Better still, quads in one run, or whole rounds of the sets apart, have the same ones.
func newFlat(l device.Layout, a alignment, quads int) flat {
	const leastStride = 8 // 32 bytes of floats, the least that memory moves at full speed
	f := flat{l.Len(), newDivisor(warpValues), a, true, int32(quads)}
	inRun, rounds := lowestBit(l.Inner|l.Group)/quads, multipleOf(l.Channels*l.Inner, warpValues)
	switch {
	case l.Sets() == 1:
	case inRun >= leastStride:
		f.stride = newDivisor(min(inRun, warpValues))
	case 8*quads*rounds <= l.Len():
		f.stride = newDivisor(rounds)
	default:
		f.repeats = false
	}
	return f
}

func (f *flat) shape() shape {
	tiles := ceilDiv(f.count, int(f.quads)*f.stride.value)
	return threadEach(tiles * f.stride.value / 4)
}

type plan struct {
	layout              layout
	aligned             alignment
	team, pieces, width int
	parts               divisor

	partials       uint64
	partialsPerSet int
	partialsInner  divisor
	finishTeam     int

	sharedBytes int
}

// effort says how finely a kernel likes its work divided.
type effort struct {
	quads int // the least that a thread should get: its batch
	// blocks for each multiprocessor. More even out the load; fewer leave fewer
	// partial totals and shared histograms to merge.
	blocks int
}

// plan chooses the walk that leaves fewer partial totals.
func (g *gpu) plan(l device.Layout, a alignment, e effort) plan {
	const longRun = 1024
	flat := newLayout(l)
	if flat.rounds() > flat.runLength.value && flat.runLength.value < longRun {
		return g.planColumns(flat, a, e)
	}
	return g.planRows(flat, a, e)
}

func (g *gpu) planRows(l layout, a alignment, e effort) plan {
	threads := max(l.quadsPerRun()/e.quads, 1)
	team := min(floorPow2(threads), blockSize)
	blocks := g.multiprocessors * e.blocks
	// With runs to spare, smaller teams spend less of their time on starting and merging.
	for team > warpSize && l.runs()*team/2 >= blocks*blockSize {
		team /= 2
	}
	parts := max(min(threads/team, blocks/l.runs()), 1)
	return rowsPlan(l, a, team, parts)
}

func rowsPlan(l layout, a alignment, team, parts int) plan {
	return plan{
		layout: l, aligned: a, team: team, pieces: l.runs() * parts, parts: newDivisor(parts),
		partialsPerSet: l.rounds() * parts, partialsInner: newDivisor(parts),
	}
}

func (g *gpu) planColumns(l layout, a alignment, e effort) plan {
	// The width holds whole quads. A narrow one also fills its last warp.
	const wide, mostBlocks = 8 * warpValues, 24
	width, unit := l.sets.value*l.runLength.value, 4
	if width < wide {
		unit = warpValues
	}
	width = multipleOf(width, unit)
	blocks := g.multiprocessors * min(e.blocks, mostBlocks)
	parts := max(min(l.count/width/(blockSize/warpSize*e.quads), blocks/ceilDiv(width, warpValues)), 1)
	return plan{
		layout: l, aligned: a, width: width, parts: newDivisor(parts),
		partialsPerSet: parts * width / l.sets.value, partialsInner: l.runLength,
	}
}

func (p *plan) byColumns() bool { return p.width > 0 }

func (p *plan) shape() shape {
	if p.byColumns() {
		return shape{p.parts.value * ceilDiv(p.width, warpValues), blockSize, p.sharedBytes}
	}
	s := teamEach(p.pieces, p.team)
	s.sharedBytes = p.sharedBytes
	return s
}

// walker is the kernel of s that follows p.
func (p *plan) walker(s source) kernel {
	if p.byColumns() {
		return kernel{s, "_columns"}
	}
	return kernel{s, "_rows"}
}

// reduce runs the kernels that make a total of totalSize bytes for each set. p
// points into args.
func reduce[A any](g *gpu, s source, totalSize int, p *plan, args *A) {
	needsFinish := p.byColumns() || p.partialsPerSet > 1
	if needsFinish {
		p.partials = g.reserve(&g.partials, p.layout.sets.value*p.partialsPerSet*totalSize)
	}
	launch(g, p.walker(s), p.shape(), args)
	if needsFinish {
		finish(g, s, p, args)
	}
}

func finish[A any](g *gpu, s source, p *plan, args *A) {
	p.finishTeam = min(ceilPow2(ceilDiv(p.partialsPerSet, 2)), maxBlockSize)
	launch(g, kernel{s, "_finish"}, teamEach(p.layout.sets.value, p.finishTeam), args)
}

// multipleOf returns the least multiple of n that a power of two divides.
func multipleOf(n, powerOfTwo int) int {
	for n%powerOfTwo != 0 {
		n *= 2
	}
	return n
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
func lowestBit(n int) int  { return n & -n }
func floorPow2(n int) int  { return 1 << (bits.Len(uint(n)) - 1) }
func ceilPow2(n int) int   { return 1 << bits.Len(uint(n-1)) }
