package cudabackend

import (
	"math"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// linearArgs mirrors the struct in kernels/linear.cuh.
type linearArgs struct {
	y, x, w             matrix
	bias                uint64
	alpha               float32
	add                 bool
	splits, splitLength int32
	quadsPerRow         divisor
}

func (g *gpu) linearArgs(l *device.Linear) linearArgs {
	return linearArgs{y: g.matrix(l.Y), x: g.matrix(l.X), w: g.matrix(l.W), bias: l.Bias.Addr, alpha: l.Alpha, add: l.Add}
}

// tiling is one of the kernels in kernels/matmul.cu.
type tiling struct {
	suffix                        string
	height, width, depth, threads int
	aligned                       bool    // it needs X and W to be
	speed                         float64 // its share of a full multiprocessor's peak
}

var tilings = []tiling{
	{"_large", 128, 128, 8, 128, true, 0.72},
	{"_small", 32, 64, 32, 128, true, 0.52},
	{"_unaligned", 64, 64, 16, 128, false, 0.4},
}

// matvecRows is the most rows of X for which reading W takes longer than multiplying by it.
const matvecRows = 8

func (g *gpu) MatMul(l device.Linear) (err error) {
	defer g.enter().leave(&err)
	args := g.linearArgs(&l)
	switch {
	case g.err != nil:
	case l.Y.Rows <= matvecRows:
		const warps = 4 // few, so that a short W still reaches every multiprocessor
		launch(g, plain("matvec"), shape{blocks: ceilDiv(l.Y.Rows, 2) * ceilDiv(l.Y.Cols, warps), threads: warps * warpSize}, &args)
	default:
		t, splits := g.planProduct(&args)
		g.multiply(t, splits, args)
	}
	return nil
}

func (t *tiling) tiles(y matrix) int {
	return ceilDiv(int(y.rows), t.height) * ceilDiv(int(y.cols), t.width)
}

// splitLength is a whole number of panels.
func (t *tiling) splitLength(x matrix, splits int) int {
	return ceilDiv(int(x.cols), splits*t.depth) * t.depth
}

// planProduct estimates the cycles of each tiling, with X's columns split among more and
// more blocks, and takes the fewest. It times nothing, so a product repeats exactly.
func (g *gpu) planProduct(a *linearArgs) (best *tiling, bestSplits int) {
	const (
		lanes        = 128  // multiply-adds that a multiprocessor can start in a cycle
		idleBlocks   = 0.3  // lost while it has too few blocks to hide their waits
		edgeColumns  = 32   // that would take as long as a block's start and end
		finishCycles = 5000 // for a second launch
		partialRate  = 2.5  // partial sums that it writes and reads in a cycle
		mostBlocks   = 8    // for each, beyond which splitting only takes memory
	)
	least := math.Inf(1)
	for i := range tilings {
		t := &tilings[i]
		if t.aligned && (!a.x.aligned() || !a.w.aligned()) {
			continue
		}
		tiles := t.tiles(a.y)
		for splits := 1; splits == 1 || tiles*splits <= mostBlocks*g.multiprocessors; splits += 1 + splits/8 {
			blocks := float64(ceilDiv(tiles*splits, g.multiprocessors)) + idleBlocks
			cycles := blocks * float64(t.height*t.width*(t.splitLength(a.x, splits)+edgeColumns)) / (lanes * t.speed)
			if splits > 1 {
				cycles += finishCycles + float64(splits*int(a.y.rows)*int(a.y.cols))/(partialRate*float64(g.multiprocessors))
			}
			if cycles < least {
				least, best, bestSplits = cycles, t, splits
			}
		}
	}
	return best, bestSplits
}

func (g *gpu) multiply(t *tiling, splits int, args linearArgs) {
	matmul, length := source{file: "matmul"}, t.splitLength(args.x, splits)
	splits = ceilDiv(int(args.x.cols), length) // none is empty
	args.splits, args.splitLength = int32(splits), int32(length)
	s := shape{blocks: t.tiles(args.y) * splits, threads: t.threads}
	if splits == 1 {
		launch(g, kernel{matmul, t.suffix}, s, &args)
		return
	}
	rows, quads := int(args.y.rows), ceilDiv(int(args.y.cols), 4)
	partials := matrix{g.reserve(&g.partials, 16*splits*rows*quads), 4 * quads, args.y.rows, int32(4 * quads)}
	launch(g, kernel{matmul, t.suffix}, s, &linearArgs{y: partials, x: args.x, w: args.w, alpha: 1, splitLength: args.splitLength})
	args.x, args.quadsPerRow = partials, newDivisor(quads)
	launch(g, kernel{matmul, "_finish"}, threadEach(rows*quads), &args)
}
