package cudabackend

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// Each struct here mirrors the one of the same name in kernels/.

type normalizeArgs struct {
	y, x         matrix
	weight, bias uint64
	epsilon      float32
	center       bool
}

func (g *gpu) Normalize(n device.Norm) (err error) {
	defer g.enter().leave(&err)
	args := normalizeArgs{g.matrix(n.Y), g.matrix(n.X), n.Weight.Addr, n.Bias.Addr, n.Epsilon, n.Center}
	launch(g, plain("normalize"), rowEach(n.X, 8), &args)
	return nil
}

type activateArgs struct {
	x, times    matrix
	quadsPerRow divisor
	function    device.Function
}

func (g *gpu) Activate(a device.Activation) (err error) {
	defer g.enter().leave(&err)
	s, quadsPerRow := quadEach(a.X)
	launch(g, plain("activate"), s, &activateArgs{g.matrix(a.X), g.matrix(a.Times), quadsPerRow, a.Function})
	return nil
}

type ropeArgs struct {
	x, angles                            matrix
	pairsPerRow, pairsPerHead, positions divisor
}

func (g *gpu) Rope(r device.Rope) (err error) {
	defer g.enter().leave(&err)
	args := ropeArgs{g.matrix(r.X), g.matrix(r.Angles), newDivisor(r.X.Cols / 2), newDivisor(r.Angles.Cols / 2), newDivisor(r.Angles.Rows)}
	launch(g, plain("rope"), threadEach(r.X.Rows*r.X.Cols/2), &args)
	return nil
}

type attentionArgs struct {
	y, q, k, v          matrix
	headSize, sequences int32
	heads, group        int32
	queries, keys       int32
	scale               float32
}

// attender is one of the kernels in kernels/attend.cu, for heads of up to size values.
type attender struct {
	suffix                 string
	size, queries, threads int
}

var attenders = []attender{{"_32", 32, 64, 128}, {"_64", 64, 64, 128}, {"_128", 128, 64, 128}, {"_256", device.MaxHeadSize, 16, 128}}

// rowQueries is the most queries of a sequence that get a block each.
const rowQueries = 8

func (g *gpu) Attend(a device.Attention) (err error) {
	defer g.enter().leave(&err)
	heads, queries := a.Q.Cols/a.HeadSize, a.Q.Rows/a.Sequences
	args := attentionArgs{
		g.matrix(a.Y), g.matrix(a.Q), g.matrix(a.K), g.matrix(a.V), int32(a.HeadSize), int32(a.Sequences),
		int32(heads), int32(a.Q.Cols / a.K.Cols), int32(queries), int32(a.K.Rows / a.Sequences),
		float32(math.Log2E / math.Sqrt(float64(a.HeadSize))),
	}
	if queries <= rowQueries {
		const warps = 16 // as in kernels/attend_row.cu
		launch(g, plain("attend_row"), shape{blocks: a.Q.Rows * heads, threads: warps * warpSize}, &args)
		return nil
	}
	t := attenders[slices.IndexFunc(attenders, func(t attender) bool { return a.HeadSize <= t.size })]
	s := shape{blocks: a.Sequences * heads * ceilDiv(queries, t.queries), threads: t.threads}
	launch(g, kernel{source{file: "attend"}, t.suffix}, s, &args)
	return nil
}

type scoreArgs struct {
	logits          [2]matrix
	targets, scores uint64
}

func (g *gpu) Score(dst []device.TokenScore, reference, logits device.Matrix, targets device.Buffer) (err error) {
	defer g.enter().leave(&err)
	scores := g.reserve(&g.results, logits.Rows*sizeOf[device.TokenScore]())
	launch(g, plain("score"), rowEach(logits, 16), &scoreArgs{[2]matrix{g.matrix(reference), g.matrix(logits)}, targets.Addr, scores})
	download(g, dst[:logits.Rows], scores)
	return nil
}
