package matrix

import (
	"runtime"

	"github.com/quantscope/quantscope/internal/compute/cpu/matrix/simd"
	"github.com/quantscope/quantscope/internal/compute/device"
)

const (
	// maxDepth keeps a packed block of W, simd.Wide rows of it, in the second-level cache.
	maxDepth = 768
	// fewRows of X are not worth packing W for.
	fewRows = 3
)

// MatMul gives each thread blocks of Y. No sum depends on how Y is cut, so none depends on the threads.
func (k Kernels) MatMul(l device.Linear) error {
	y, x, w, bias := viewOf(l.Y), viewOf(l.X), viewOf(l.W), floats(l.Bias)
	if x.rows <= fewRows {
		k.matVec(y, x, w, bias, l.Alpha, l.Add)
		return nil
	}
	// Each block packs its own part of W, so blocks are as tall as keeps all threads busy.
	across := ceilDiv(y.cols, simd.Wide)
	height := roundUp(max(ceilDiv(y.rows, ceilDiv(6*runtime.GOMAXPROCS(0), across)), 96), simd.TileRows)
	down, depth := ceilDiv(y.rows, height), roundUp(ceilDiv(x.cols, ceilDiv(x.cols, maxDepth)), simd.Panel)
	k.each(across*down, y.rows*y.cols*x.cols/8, func(part int, s *scratch) {
		row, col := part%down*height, part/down*simd.Wide
		p := product{c: y.window(row, height, col, simd.Wide), alpha: l.Alpha, add: l.Add}
		if bias != nil {
			p.bias = bias[col:]
		}
		for at := 0; at < x.cols; at += depth {
			p.a, p.b = x.window(row, height, at, depth), k.pack(&s.packed, w.window(col, simd.Wide, at, depth))
			k.multiply(&p, s)
			p.bias, p.add = nil, true
		}
	})
	return nil
}

// panels is a matrix as tiles read it: in strips of simd.Panel columns, the last one padded.
type panels struct {
	values              []float32
	stride, panelStride int
}

// pack lays out wᵀ with each panel in one piece.
func (k Kernels) pack(room *buffer, w view) panels {
	size := simd.Panel * w.cols
	packed := room.floats(ceilDiv(w.rows, simd.Panel) * size)
	for row := 0; row < w.rows; row += simd.Panel {
		panel := view{packed[row*w.cols:][:size], w.cols, simd.Panel, simd.Panel}
		if w.rows-row < simd.Panel {
			clear(panel.values) // old values could be subnormal, and slow
		}
		k.transpose(panel, w.window(row, simd.Panel, 0, w.cols))
	}
	return panels{packed, simd.Panel, size}
}

// product is c = alpha * a·b + bias, or with add that plus c.
type product struct {
	c, a  view
	b     panels
	bias  []float32 // optional
	alpha float32
	add   bool
}

var zeros [simd.Wide]float32

// multiply does a product on one thread. A few rows of a stay in the first-level cache while b streams past.
func (k Kernels) multiply(p *product, s *scratch) {
	t := &s.tile
	t.AStride, t.BStride, t.PanelStride, t.Depth, t.Alpha = p.a.stride, p.b.stride, p.b.panelStride, p.a.cols, p.alpha
	for row := 0; row < p.c.rows; row += simd.TileRows {
		t.A, t.Rows = p.a.values[row*p.a.stride:], min(simd.TileRows, p.c.rows-row)
		for col := 0; col < p.c.cols; {
			tile, width := k.loops.Tile, simd.Panel
			if k.loops.WideTile != nil && col+simd.Wide <= p.c.cols {
				tile, width = k.loops.WideTile, simd.Wide
			}
			t.B, t.C, t.CStride = p.b.values[col/simd.Panel*p.b.panelStride:], p.c.values[row*p.c.stride+col:], p.c.stride
			if t.Bias = zeros[:]; p.bias != nil {
				t.Bias = p.bias[col:]
			}
			if cols := p.c.cols - col; cols >= width {
				runTile(tile, t, p.add)
			} else { // the last columns take a detour through a whole tile
				c, edge := view{t.C, t.Rows, cols, t.CStride}, view{s.edge[simd.Panel:], t.Rows, cols, simd.Panel}
				copy(s.edge[:cols], t.Bias)
				edge.copyFrom(c)
				t.Bias, t.C, t.CStride = s.edge[:], edge.values, edge.stride
				runTile(tile, t, p.add)
				c.copyFrom(edge)
			}
			col += width
		}
	}
	*t = simd.Tile{} // a pooled scratch must not keep matrices alive
}

func runTile(tile func(*simd.Tile), t *simd.Tile, add bool) {
	if t.Old, t.OldStride = zeros[:], 0; add {
		t.Old, t.OldStride = t.C, t.CStride
	}
	tile(t)
}

// matVec reads w once, in place, so that memory alone sets its speed.
func (k Kernels) matVec(y, x, w view, bias []float32, alpha float32, add bool) {
	height := roundUp(ceilDiv(1<<15, w.cols), 2*simd.Streams)
	k.each(ceilDiv(w.rows, height), w.rows*w.cols, func(part int, s *scratch) {
		first := part * height
		block := w.window(first, height, 0, w.cols)
		sums := s.scores.floats(block.rows)
		for i := range x.rows {
			k.dots(sums, x.row(i), block)
			out := y.row(i)[first:]
			for j, sum := range sums {
				if sum *= alpha; add {
					sum += out[j]
				}
				if out[j] = sum; bias != nil {
					out[j] += bias[first+j]
				}
			}
		}
	})
}

// dots writes y = w·x.
func (k Kernels) dots(y, x []float32, w view) {
	rows, cols := len(y)/simd.Streams*simd.Streams, wholePanels(len(x))
	if rows == 0 || cols == 0 {
		simd.Portable.Dots(y, x, w.values, w.stride)
		return
	}
	k.loops.Dots(y[:rows], x[:cols], w.values, w.stride)
	for j := cols; j < len(x); j++ {
		for i := range rows {
			y[i] += x[j] * w.values[i*w.stride+j]
		}
	}
	if rows < len(y) {
		simd.Portable.Dots(y[rows:], x, w.values[rows*w.stride:], w.stride)
	}
}

func (k Kernels) Transpose(y, x device.Matrix) error {
	const side = 128 // a square of each stays in the cache
	to, from, across := viewOf(y), viewOf(x), ceilDiv(x.Cols, side)
	k.each(across*ceilDiv(x.Rows, side), x.Rows*x.Cols, func(part int, _ *scratch) {
		row, col := part/across*side, part%across*side
		k.transpose(to.window(col, side, row, side), from.window(row, side, col, side))
	})
	return nil
}

func (k Kernels) transpose(y, x view) {
	for i := range x.rows {
		done := 0
		if i < x.rows/8*8 {
			if done = wholePanels(x.cols); i%8 == 0 && done > 0 {
				k.loops.Transpose(y.values[i:], x.values[i*x.stride:], y.stride, x.stride, done)
			}
		}
		for j, v := range x.row(i)[done:] {
			y.values[(done+j)*y.stride+i] = v
		}
	}
}
