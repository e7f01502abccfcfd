package panel

import (
	"slices"

	"github.com/quantscope/quantscope/tui/canvas"
)

// large returns pages of one or two panels, for a projector. The main panels
// come first, and the others keep the company that they have on a small screen.
func large(layouts []Layout, main []string, r canvas.Rect) (pages Layout) {
	tightest := layouts[len(layouts)-1]
	add := func(from Block, names []string) {
		for _, page := range from.only(names).enlarged(r) {
			if slices.ContainsFunc(page.panels(), func(p *Panel) bool { return pages.holding(p.Name) < 0 }) {
				pages = append(pages, page)
			}
		}
	}
	main = slices.DeleteFunc(slices.Clone(main), func(name string) bool { return tightest.holding(name) < 0 })
	add(Above(tightest...), main[:min(len(main), 2)])
	for _, page := range tightest {
		var names []string
		for _, p := range page.panels() {
			names = append(names, p.Name)
		}
		for pair := range slices.Chunk(names, 2) {
			add(page, pair)
		}
	}
	return pages
}

// only returns what is left of the block with the first panel of each name.
func (b Block) only(names []string) Block {
	names = slices.Clone(names)
	var prune func(Block) Block
	prune = func(b Block) Block {
		if b.panel != nil {
			if i := slices.Index(names, b.panel.Name); i >= 0 {
				names = slices.Delete(names, i, i+1)
				return b
			}
			return Block{}
		}
		var parts []Block
		for _, part := range b.parts {
			parts = append(parts, prune(part))
		}
		kept := group(parts, b.across)
		if kept.joined = b.joined; len(kept.parts) == 1 {
			return kept.parts[0]
		}
		return kept
	}
	return prune(b)
}

// enlarged arranges up to two panels in r, which is wider than it is tall, or
// gives each a page if they do not fit together.
func (b Block) enlarged(r canvas.Rect) Layout {
	panels := b.panels()
	if len(panels) < 2 {
		return Pages(b)
	}
	first, second := panels[0].Block(), panels[1].Block()
	choices := []Layout{{b}, {Above(first, second)}, {Beside(first, second)}}
	if !b.joined && !panels[0].Text && !panels[1].Text {
		slices.Reverse(choices)
	}
	return fitting(append(choices, Layout{first, second}), r)
}
