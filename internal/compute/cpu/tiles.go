package cpu

import (
	"github.com/quantscope/quantscope/internal/compute/cpu/vector"
	"github.com/quantscope/quantscope/internal/compute/device"
)

// tile is the values from start to end-1. Each of its sets in turn takes run
// of them. Where run is 1 the sets may come round again, like a table's columns.
type tile struct {
	start, end     int
	set, sets, run int
	// opens and closes tell whether the tile holds its runs' first and last values.
	opens, closes bool
	// A vector loop has dealt with the first skipped values of the tile, and with
	// the first covered values of each run, or of each row of columns.
	skipped, covered int
}

func (t *tile) len() int { return t.end - t.start }

// span is some values of a tile: from, from+step and so on, before to.
type span struct{ from, to, step int }

// spans yields what remains to do of each of a tile's sets, which count from 0.
func (t *tile) spans(yield func(set int, s span) bool) {
	if t.run == 1 {
		for set := max(t.covered, t.skipped); set < t.sets; set++ {
			if !yield(set, span{set, t.len(), t.sets}) {
				return
			}
		}
		return
	}
	for set := t.skipped / t.run; set < t.sets; set++ {
		if !yield(set, span{max(set*t.run+t.covered, t.skipped), (set + 1) * t.run, 1}) {
			return
		}
	}
}

// tiling cuts a tensor into parts and tiles. It depends on the layout alone, and
// sums are merged in the parts' order, so no result depends on the threads.
type tiling struct {
	device.Layout
	parts int
	// pieceLen bounds a tile that lies within one run, or is made of columns.
	pieceLen int
	// width, unless 0, sees a tensor whose sets recur quickly as a table. Each
	// column is then a set of its own, with a copy of its channel's parameters.
	width int
	// bySets says that no set is shared between parts.
	bySets bool
}

const (
	minPartLen = 1 << 15
	maxParts   = 64
	// valuesPerSum keeps merging the parts' sums cheap beside making them.
	valuesPerSum = 256
)

func newTiling(l device.Layout, reduces bool, lanes int) tiling {
	if l.Sets() == 1 {
		l = device.Whole(l.Len())
	} else if l.Group > 0 && l.Inner%l.Group == 0 {
		l = device.Layout{Outer: 1, Channels: l.Sets(), Inner: l.Group}
	}
	g := tiling{Layout: l, parts: min(max(l.Len()/minPartLen, 1), maxParts), pieceLen: vector.TileLen}
	if period := l.Channels * l.Inner; l.Outer > 1 && (l.Inner < 16 || period < 128) {
		width := period
		for width%lanes != 0 {
			width += period
		}
		if width <= vector.TileLen {
			g.width = width
		}
	}
	g.bySets = l.Outer == 1 && (l.Sets() >= 4*g.parts || l.Sets()%g.parts == 0)
	if reduces && !g.bySets {
		g.parts = min(g.parts, max(l.Len()/valuesPerSum/g.columns(), 2))
	}
	return g
}

// columns returns the number of sets as tiles count them.
func (g *tiling) columns() int { return max(g.width, g.Sets()) }

// setOfColumn returns the real set behind one that tiles count.
func (g *tiling) setOfColumn(column int) int {
	if g.width > 0 {
		return g.SetOf(column)
	}
	return column
}

func (g *tiling) partStart(part int) int {
	switch {
	case part == g.parts:
		return g.Len()
	case g.bySets:
		return g.IndexOf(g.Sets()*part/g.parts, 0)
	}
	start := g.Len() * part / g.parts
	if g.width > 0 {
		return start - start%g.width
	}
	return start &^ 63 // whole cache lines, even of a mask
}

// tileAt returns the longest tile that begins at start and stays before end.
func (g *tiling) tileAt(start, end int) tile {
	if g.width > 0 {
		limit := min(end-start, g.pieceLen)
		sets := min(limit, g.width)
		return tile{start: start, end: start + limit - limit%sets, sets: sets, run: 1}
	}
	limit := min(end-start, vector.TileLen)
	row, column := start/g.Inner, start%g.Inner
	set, run, offset := row%g.Channels, g.Inner, column
	runsAhead := g.Channels - set
	if g.Group > 0 {
		set, run, offset = g.SetOf(start), g.Group, column%g.Group
		runsAhead = (g.Inner - column) / run
	}
	rest := min(run-offset, g.Inner-column)
	if rest < run || rest > limit {
		n := min(rest, end-start, g.pieceLen)
		return tile{start: start, end: start + n, set: set, sets: 1, run: n, opens: offset == 0, closes: n == rest}
	}
	sets := min(limit/run, runsAhead)
	return tile{start: start, end: start + sets*run, set: set, sets: sets, run: run, opens: true, closes: true}
}
