package cpu

import (
	"slices"
	"sync"

	"github.com/quantscope/quantscope/internal/compute/cpu/vector"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
)

// operator is one pass over a tensor, with arguments A and a sum S for each
// set. It keeps its working memory between calls, and so allocates nothing.
type operator[A, S any] struct {
	// visit does one tile, and adds to the sums of the tile's sets.
	visit func(a *A, w *worker, sums []S)
	// long lets a tile of one run, or of columns, outgrow the scratch memory, which visit then leaves alone.
	long bool

	// A reduction starts each sum as empty, and hands finish the complete ones
	// of the sets from first on. A global one has one sum for all sets.
	empty  S
	merge  func(into, from *S)
	finish func(a *A, first int, sums []S)
	global bool

	// collect, if any, empties a worker's counters when all tiles are done.
	collect func(a *A, w *worker)

	idle sync.Pool
}

// none is the sum of an operator that is no reduction.
type none struct{}

// worker is one thread's present tile and its scratch memory.
type worker struct {
	terms                 vector.Terms
	derivatives           vector.Derivatives
	laneScales, laneZeros vector.Floats // the parameters of short runs, value by value
	unwantedY             vector.Floats
	unwantedMask          [vector.TileLen]byte
	codeCounts, binCounts counter
	formulas              formula.Scalar

	loops
	tile
	*quantizerView
}

// quantizerView is a quantizer as tiles see it.
type quantizerView struct {
	tiling
	kind               device.Kind
	grid               formula.Grid
	scales, zeroPoints []float32
	tensorScale        float32
}

// scalar returns the formulas for one of the tile's sets, until the next call.
func (w *worker) scalar(set int) *formula.Scalar {
	return w.formulas.Set(w.kind, w.grid, w.scales[w.set+set], w.zeroPoints[w.set+set], w.tensorScale)
}

// remainingLoops returns the loops for what a short cut has left of the tile.
func (w *worker) remainingLoops() loops {
	if w.skipped > 0 {
		return portable{}
	}
	return w.loops
}

// tileOf returns the tile's share of a tensor, or nil for none.
func tileOf[T any](w *worker, tensor []T) []T {
	if tensor == nil {
		return nil
	}
	return tensor[w.start:w.end]
}

// pass is one call of an operator.
type pass[A, S any] struct {
	*operator[A, S]
	quantizerView
	loops loops
	args  A

	columnScales, columnZeros []float32
	sums                      []S // one for each part and column
	sumsPerPart               int

	mutex   sync.Mutex
	workers []*worker // those that are not at work
	own     map[*worker][]S
}

// over runs an operator that needs no parameters.
func (o *operator[A, S]) over(c Device, l device.Layout, args A) {
	o.run(c, &device.Quantizer{Layout: l}, args)
}

// run returns the arguments as finish and collect leave them.
func (o *operator[A, S]) run(c Device, q *device.Quantizer, args A) A {
	p, ok := o.idle.Get().(*pass[A, S])
	if !ok {
		p = &pass[A, S]{operator: o, own: map[*worker][]S{}}
	}
	p.loops, p.args = c.loops, args
	p.lay(q)
	runJob(p, p.parts, p.Len() >= minSharedLen)
	if p.sumsPerPart > 0 {
		p.finish(&p.args, 0, p.merged())
	}
	if p.collect != nil {
		for _, w := range p.workers {
			p.collect(&p.args, w)
		}
	}
	// An idle pass must not keep tensors alive.
	args, p.args, p.quantizerView = p.args, *new(A), quantizerView{}
	o.idle.Put(p)
	return args
}

func (p *pass[A, S]) lay(q *device.Quantizer) {
	p.quantizerView = quantizerView{
		tiling: newTiling(q.Layout, p.merge != nil && !p.global, p.loops.lanes()), kind: q.Kind,
		grid: formula.Grid{Min: int(q.Min), Max: int(q.Max)}, scales: floats(q.Scale), zeroPoints: floats(q.ZeroPoint),
	}
	if !p.kind.IsInt() && !p.kind.IsKQuant() {
		p.zeroPoints = p.scales // a format has none, and ignores what it is given
	}
	if formula.CodecOf(p.kind).HasTensorScale {
		p.tensorScale = floats(q.TensorScale)[0]
	}
	// A reduction goes down the columns, which must stay in the cache meanwhile.
	if p.long && (p.width == 0 || p.merge == nil) {
		p.pieceLen = minPartLen
	}
	if p.width > 0 && p.scales != nil {
		p.columnScales, p.columnZeros = p.byColumn(p.columnScales, p.scales), p.byColumn(p.columnZeros, p.zeroPoints)
		p.scales, p.zeroPoints = p.columnScales, p.columnZeros
	}
	switch {
	case p.global:
		p.sumsPerPart = 1
	case p.merge != nil && !p.bySets:
		p.sumsPerPart = p.columns()
	default:
		p.sumsPerPart = 0
	}
	p.sums = resized(p.sums, p.parts*p.sumsPerPart)
}

func (g *tiling) byColumn(dst, bySet []float32) []float32 {
	dst = resized(dst, g.width)
	for column := range dst {
		dst[column] = bySet[g.setOfColumn(column)]
	}
	return dst
}

func (p *pass[A, S]) do(part int) {
	w, own := p.borrow()
	sums := p.sums[part*p.sumsPerPart:][:p.sumsPerPart]
	fill(sums, p.empty)
	for start, end := p.partStart(part), p.partStart(part+1); start < end; start = w.end {
		w.tile = p.tileAt(start, end)
		switch {
		case p.merge == nil || p.global:
			p.visit(&p.args, w, sums)
		case !p.bySets:
			p.visit(&p.args, w, sums[w.set:][:w.sets])
		default:
			own = resized(own, w.sets)
			p.visitWholeSets(w, own)
		}
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.workers, p.own[w] = append(p.workers, w), own
}

// visitWholeSets finishes each set as soon as it ends, since no other part has it.
func (p *pass[A, S]) visitWholeSets(w *worker, sums []S) {
	if w.opens {
		fill(sums, p.empty)
	}
	p.visit(&p.args, w, sums)
	if w.closes {
		p.finish(&p.args, w.set, sums)
	}
}

func (p *pass[A, S]) borrow() (w *worker, sums []S) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if last := len(p.workers) - 1; last >= 0 {
		w, p.workers = p.workers[last], p.workers[:last]
	} else {
		w = &worker{quantizerView: &p.quantizerView}
	}
	w.loops = p.loops
	return w, p.own[w]
}

// merged adds the other parts' sums to the first's, and then each column's to its set's.
func (p *pass[A, S]) merged() []S {
	total := p.sums[:p.sumsPerPart]
	for sums := range slices.Chunk(p.sums[len(total):], len(total)) {
		for i := range sums {
			p.merge(&total[i], &sums[i])
		}
	}
	if p.width == 0 || p.global {
		return total
	}
	// A set's place is at or before its first column, and so is free by then.
	for column := range total {
		if set := p.SetOf(column); column == set*p.Inner {
			total[set] = total[column]
		} else {
			p.merge(&total[set], &total[column])
		}
	}
	return total[:p.Sets()]
}

func resized[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n)
	}
	return s[:n]
}

func fill[T any](s []T, value T) {
	for i := range s {
		s[i] = value
	}
}
