package panel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/tui/canvas"
)

// Panel is one titled box of a view.
type Panel struct {
	Name  string
	Title string
	// Notes are the choices for the right of the top edge, the longest first.
	Notes []string
	Hints []Hint
	// Width and Height are the least at which it reads well, border included.
	// They do not depend on the numbers shown, so that no panel moves as those change.
	Width, Height int
	// Text panels are complete at their least height; charts are better taller.
	Text bool
	// Twin names a panel that this one is read against, which stays beside it in a spotlight.
	Twin string
	Draw func(inside canvas.Rect)
}

// Hint is a key and what it does.
type Hint struct{ Key, Does string }

// Block is a panel, or blocks beside or above each other.
type Block struct {
	panel  *Panel
	parts  []Block
	across bool
	joined bool // the parts share their borders and their x axis
	weight int  // its share of the spare room
}

// Layout is the pages that a view's panels are dealt onto.
type Layout []Block

// Block returns the panel as a block of its own.
func (p Panel) Block() Block {
	if p.Text {
		return Block{panel: &p}
	}
	return Block{panel: &p, weight: 1}
}

// Beside puts blocks side by side.
func Beside(parts ...Block) Block { return group(parts, true) }

// Above stacks blocks.
func Above(parts ...Block) Block { return group(parts, false) }

// Joined stacks panels that have the same x axis.
func Joined(parts ...Block) Block {
	b := Above(parts...)
	b.joined = true
	return b
}

// group leaves out zero blocks, which stand for panels that the snapshot has no use for.
func group(parts []Block, across bool) Block {
	b := Block{parts: slices.DeleteFunc(slices.Clone(parts), Block.Absent), across: across}
	for _, part := range b.parts {
		b.weight = max(b.weight, min(part.weight, 1))
	}
	return b
}

// Pages makes a layout with a page for each block.
func Pages(blocks ...Block) Layout { return slices.DeleteFunc(blocks, Block.Absent) }

// Absent is true of the zero block.
func (b Block) Absent() bool { return b.panel == nil && len(b.parts) == 0 }

// Times sets the block's share of the spare room.
func (b Block) Times(weight int) Block {
	b.weight = weight
	return b
}

// measure adds up a size along the block's direction, and takes the greatest across it.
func (b Block) measure(across bool, of func(*Panel) int) (size int) {
	if b.panel != nil {
		return of(b.panel)
	}
	for _, part := range b.parts {
		if n := part.measure(across, of); b.across == across {
			size += n
		} else {
			size = max(size, n)
		}
	}
	if b.joined && !across {
		size -= sharedRows * (len(b.parts) - 1)
	}
	return size
}

// sharedRows is what a join saves: a border, and the numbers of the upper x axis.
const sharedRows = 2

func (b Block) leastWidth() int  { return b.measure(true, func(p *Panel) int { return p.Width }) }
func (b Block) leastHeight() int { return b.measure(false, func(p *Panel) int { return p.Height }) }

// easyHeight is the height to take where there is no limit.
func (b Block) easyHeight() int {
	return b.measure(false, func(p *Panel) int {
		if p.Text {
			return p.Height
		}
		return max(p.Height+3, 12)
	})
}

func (b Block) panels() []*Panel {
	if b.panel != nil {
		return []*Panel{b.panel}
	}
	var all []*Panel
	for _, part := range b.parts {
		all = append(all, part.panels()...)
	}
	return all
}

// place divides r among the block's panels. A joined one lies over the foot of the one before.
func (b Block) place(r canvas.Rect, joined bool, visit func(p *Panel, at canvas.Rect, joined bool)) {
	if b.panel != nil {
		visit(b.panel, r, joined)
		return
	}
	for i, size := range b.share(r) {
		var at canvas.Rect
		switch {
		case b.across:
			at, r = r.CutLeft(size)
		case b.joined:
			at, _ = r.CutTop(size)
			_, r = r.CutTop(size - sharedRows)
		default:
			at, r = r.CutTop(size)
		}
		b.parts[i].place(at, b.joined && i > 0, visit)
	}
}

// share returns the width or the height of each part.
func (b Block) share(r canvas.Rect) []int {
	least, room := Block.leastHeight, r.H
	if b.across {
		least, room = Block.leastWidth, r.W
	}
	sizes, weights := make([]int, len(b.parts)), make([]int, len(b.parts))
	for i, part := range b.parts {
		sizes[i], weights[i] = least(part), part.weight
		if b.across {
			weights[i] = max(part.weight, 1)
		}
	}
	spare := room - least(b)
	if spare < 0 || slices.Max(weights) == 0 {
		weights = slices.Clone(sizes)
	}
	total := 0
	for _, weight := range weights {
		total += weight
	}
	for i, weight := range weights {
		share := spare * weight / max(total, 1)
		sizes[i], spare, total = sizes[i]+share, spare-share, total-weight
	}
	return sizes
}

// fitting returns the first layout that r has room for, or else one with a page for each panel.
func fitting(layouts []Layout, r canvas.Rect) Layout {
	for _, l := range layouts {
		if !slices.ContainsFunc(l, func(b Block) bool { return !b.fitsWidth(r.W) || b.leastHeight() > r.H && len(b.panels()) > 1 }) {
			return l
		}
	}
	var single Layout
	for _, p := range Above(layouts[len(layouts)-1]...).panels() {
		single = append(single, p.Block())
	}
	return single
}

// fitsWidth is true of a single column at any width, since nothing is narrower.
func (b Block) fitsWidth(width int) bool {
	return b.leastWidth() <= width || b.measure(true, func(*Panel) int { return 1 }) == 1
}

// stacked puts the pages of a layout above each other: the first that fits, or
// else the shortest. A height of 0 has room for any.
func stacked(layouts []Layout, width, height int) (best Block) {
	for _, l := range layouts {
		whole := Above(l...)
		switch {
		case !whole.fitsWidth(width):
		case height <= 0 || whole.leastHeight() <= height:
			return whole
		case best.Absent() || whole.leastHeight() < best.leastHeight():
			best = whole
		}
	}
	return best
}

// holding returns the page with the named panel, or -1.
func (l Layout) holding(name string) int {
	return slices.IndexFunc(l, func(b Block) bool {
		return slices.ContainsFunc(b.panels(), func(p *Panel) bool { return p.Name == name })
	})
}

// spotlit returns one of a page's panels, with its twin if there is room.
func (b Block) spotlit(name string, width int) Block {
	panels := b.panels()
	chosen := panels[slices.IndexFunc(panels, func(p *Panel) bool { return p.Name == name })]
	var pair []Block
	for _, p := range panels {
		if p == chosen || p.Name == chosen.Twin {
			pair = append(pair, p.Block())
		}
	}
	if both := Beside(pair...); len(pair) > 1 && both.fitsWidth(width) {
		return both
	}
	return chosen.Block()
}

// card returns the middle of r for a few lines of text, which would be lost in all of it.
func (b Block) card(r canvas.Rect) canvas.Rect {
	const measure = 72
	if b.weight > 0 || b.leastHeight() > r.H/3 {
		return r
	}
	return r.Center(min(max(b.leastWidth(), measure), r.W), b.leastHeight())
}

// signpost says what the next page holds.
func (l Layout) signpost(page, width int) []canvas.Span {
	if len(l) == 1 {
		return nil
	}
	var names []string
	for _, p := range l[(page+1)%len(l)].panels() {
		if !slices.ContainsFunc(l[page].panels(), func(shown *Panel) bool { return shown.Name == p.Name }) {
			names = append(names, p.Name)
		}
	}
	next := strings.Join(names, ", ")
	if len(next) > width*2/5 && len(names) > 1 {
		next = names[0] + ", more"
	}
	return []canvas.Span{canvas.Accent.Span("tab"), canvas.Muted.Span(fmt.Sprintf(": %s %d/%d", next, page+1, len(l)))}
}
