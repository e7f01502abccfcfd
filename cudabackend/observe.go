package cudabackend

import "github.com/quantscope/quantscope/internal/compute/device"

// Each struct here mirrors the one of the same name in kernels/.

// reading is the effort of a kernel that does little but read.
var reading = effort{quads: 4, blocks: 48}

// The sizes of the totals Range and Peak.
const rangeSize, peakSize = 8, 8

type extremesArgs struct {
	plan      plan
	x, lo, hi uint64
}

func (g *gpu) Extremes(lo, hi, x device.Buffer, l device.Layout) (err error) {
	defer g.enter().leave(&err)
	g.extremes(lo, hi, x, l)
	return nil
}

func (g *gpu) extremes(lo, hi, x device.Buffer, l device.Layout) {
	args := extremesArgs{g.plan(l, aligned(x), reading), x.Addr, lo.Addr, hi.Addr}
	reduce(g, source{file: "extremes"}, rangeSize, &args.plan, &args)
}

type tracking struct {
	lo, hi, batchLo, batchHi uint64
	averaging                float32
}

func newTracking(t *device.Tracking) tracking {
	return tracking{t.Lo.Addr, t.Hi.Addr, t.BatchLo.Addr, t.BatchHi.Addr, t.Averaging}
}

type trackArgs struct {
	tracking tracking
	sets     int
}

func (g *gpu) Track(t device.Tracking) (err error) {
	defer g.enter().leave(&err)
	args := trackArgs{newTracking(&t), t.Lo.Size / 4}
	launch(g, plain("track"), threadEach(args.sets), &args)
	return nil
}

type chooseArgs struct {
	quantizer        quantizer
	lo, hi           uint64
	sets             int
	fused, symmetric bool
}

func (g *gpu) Choose(q device.Quantizer, lo, hi device.Buffer, c device.Choice) (err error) {
	defer g.enter().leave(&err)
	args := chooseArgs{newQuantizer(&q), lo.Addr, hi.Addr, lo.Size / 4, c.Fused, c.Symmetric}
	launch(g, kernel{source: source{file: "choose", kind: q.Kind}}, threadEach(args.sets), &args)
	return nil
}

type fusedArgs struct {
	plan                 plan
	quantizer            quantizer
	tracking             tracking
	x, y, mask, switches uint64
	symmetric            bool
}

// oneBlockValues is how many values one block reads in less time than a second launch takes.
const oneBlockValues = 1 << 16

func (g *gpu) Fused(f device.Fused) (err error) {
	defer g.enter().leave(&err)
	args := fusedArgs{
		quantizer: newQuantizer(&f.Quantizer), tracking: newTracking(&f.Tracking),
		x: f.X.Addr, y: f.Y.Addr, mask: f.Mask.Addr, switches: f.Switches.Addr, symmetric: f.Symmetric,
	}
	fused, l := source{file: "fused"}, newLayout(f.Layout)
	if team := residentTeam(&l); team > 0 && aligned(f.X, f.Y).andBytes(f.Mask) == 1 {
		args.plan = rowsPlan(l, 1, team, 1)
		launch(g, kernel{fused, "_resident"}, args.plan.shape(), &args)
		return nil
	}
	args.plan = g.plan(f.Layout, aligned(f.X), reading)
	if l.runs() == 1 && l.count <= oneBlockValues && args.plan.partialsPerSet > 1 {
		args.plan = rowsPlan(l, aligned(f.X), maxBlockSize, 1)
	}
	reduce(g, fused, rangeSize, &args.plan, &args)
	g.fakeQuantize(&device.Forward{Quantizer: f.Quantizer, X: f.X, Y: f.Y, Mask: f.Mask}, f.Switches.Addr+4)
	return nil
}

// residentTeam returns the threads whose registers hold a set, so that it needs one
// trip to memory, or 0 if the layout does not allow that. A lone thread would
// write in pieces below the 32 bytes that memory takes at full speed.
func residentTeam(l *layout) int {
	const quads, leastTeam = 4, 2
	team := ceilPow2(ceilDiv(l.quadsPerRun(), quads))
	if l.rounds() > 1 || !l.wholeQuads() || team < leastTeam || team > maxBlockSize {
		return 0
	}
	return team
}

type blockScalesArgs struct {
	plan        plan
	quantizer   quantizer
	x           uint64
	tensorScale bool
}

func (g *gpu) BlockScales(q device.Quantizer, x device.Buffer) (err error) {
	defer g.enter().leave(&err)
	blockScales := source{file: "block_scales", kind: q.Kind}
	if q.Kind == device.NVFP4 {
		args := blockScalesArgs{g.plan(device.Whole(q.Layout.Len()), aligned(x), reading), newQuantizer(&q), x.Addr, true}
		reduce(g, blockScales, peakSize, &args.plan, &args)
	}
	args := blockScalesArgs{g.plan(q.Layout, aligned(x), reading), newQuantizer(&q), x.Addr, false}
	reduce(g, blockScales, peakSize, &args.plan, &args)
	return nil
}
