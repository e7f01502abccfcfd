package matrix

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/cpu/matrix/simd"
	"github.com/quantscope/quantscope/internal/compute/device"
)

// Attend gives each thread a run of queries, with all the heads that share one head of keys.
// It keeps only a tile's rows of scores at a time, so its memory is linear in the context.
func (k Kernels) Attend(a device.Attention) error {
	const height = 16 * simd.TileRows
	y, q, keys, values := viewOf(a.Y), viewOf(a.Q), viewOf(a.K), viewOf(a.V)
	size, queries, length := a.HeadSize, q.rows/a.Sequences, keys.rows/a.Sequences
	heads, runs := keys.cols/size, ceilDiv(queries, height)
	width := q.cols / heads
	k.each(a.Sequences*heads*runs, q.rows*q.cols*length/2, func(part int, s *scratch) {
		first, head, sequence := part%runs*height, part/runs%heads, part/runs/heads
		rows := min(height, queries-first)
		visible := length - queries + first + rows
		g := group{
			y: y.window(sequence*queries+first, rows, head*width, width), k: keys.window(sequence*length, visible, head*size, size),
			q: q.window(sequence*queries+first, rows, head*width, width), v: values.window(sequence*length, visible, head*size, size),
		}
		if rows <= fewRows && size%simd.Panel == 0 {
			k.attendInPlace(g, s)
		} else {
			k.attendPacked(g, s)
		}
	})
	return nil
}

var ones = slices.Repeat([]float32{1}, device.MaxHeadSize)

// group is the queries of one or more heads, at the last positions of one head's keys and values.
type group struct{ y, q, k, v view }

// visible returns how many keys a query sees.
func (g *group) visible(query int) int { return g.k.rows - g.q.rows + query + 1 }

func (k Kernels) attendPacked(g group, s *scratch) {
	size := g.k.cols
	keys, values := k.pack(&s.packed, g.k), packRows(&s.values, g.v)
	for row := 0; row < g.q.rows; row += simd.TileRows {
		rows := min(simd.TileRows, g.q.rows-row)
		seen := g.visible(row + rows - 1)
		padded := roundUp(seen, simd.Panel)
		scores := view{s.scores.floats(rows * padded), rows, padded, padded}
		for col := 0; col < g.q.cols; col += size {
			k.multiply(&product{c: scores, a: g.q.window(row, rows, col, size), b: keys, alpha: float32(1 / math.Sqrt(float64(size)))}, s)
			k.average(g.y.window(row, rows, col, size), scores.window(0, rows, 0, seen), values, 1, s)
		}
	}
}

// attendInPlace serves generating. It reads the cache where it is, and makes a query's heads the rows of a tile.
func (k Kernels) attendInPlace(g group, s *scratch) {
	size, heads := g.k.cols, g.q.cols/g.k.cols
	for row := range g.q.rows {
		seen := g.visible(row)
		padded := roundUp(seen, simd.Panel)
		scores, query := view{s.scores.floats(heads * padded), heads, seen, padded}, s.packed.floats(size)
		for head := range heads {
			k.loops.Scale(query, g.q.row(row)[head*size:][:size], ones, 0, float32(1/math.Sqrt(float64(size))))
			k.dots(scores.row(head), query, g.k)
		}
		k.average(view{g.y.row(row), heads, size, size}, scores, panels{g.v.values, g.v.stride, simd.Panel}, 0, s)
	}
}

// average writes y = softmax(scores)·values. Each row sees step fewer keys than the next.
// The rows of scores have room for whole panels.
func (k Kernels) average(y, scores view, values panels, step int, s *scratch) {
	sums := s.sums.floats(y.rows)
	for i := range y.rows {
		row := scores.values[i*scores.stride:][:scores.stride]
		for j := scores.cols - step*(y.rows-1-i); j < len(row); j++ {
			row[j] = float32(math.Inf(-1))
		}
		sums[i] = float32(k.loops.Exp(row, row, k.loops.Max(row)))
	}
	k.multiply(&product{c: y, a: scores, b: values, alpha: 1}, s)
	for i, sum := range sums {
		k.loops.Scale(y.row(i), y.row(i), ones, 0, 1/sum)
	}
}

// packRows lays out v with no gaps, since a window's stride may crowd it into a few sets of the cache.
func packRows(room *buffer, v view) panels {
	stride := roundUp(v.cols, simd.Panel)
	packed := view{room.floats(v.rows * stride), v.rows, v.cols, stride}
	if stride > v.cols {
		clear(packed.values)
	}
	packed.copyFrom(v)
	return panels{packed.values, stride, simd.Panel}
}
