package pager

import (
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/explain"
	"github.com/quantscope/quantscope/tui/canvas"
)

func want(t *testing.T, p *Pager, width, height int, lines ...string) *canvas.Canvas {
	t.Helper()
	c := canvas.New(width, height)
	p.Draw(c, c.Bounds(), func(canvas.Rect, int) {})
	if got := c.Plain(); got != strings.Join(lines, "\n") {
		t.Errorf("got\n%s\nwant\n%s", got, strings.Join(lines, "\n"))
	}
	return c
}

func TestAScriptKeepsItsSpacesScrollsAndFollowsTheScreen(t *testing.T) {
	p := Script("py", "if x:\n    y = 1 +   2\n# done")
	want(t, p, 16, 4, "╭─ py ─────────╮", "│ if x:        ┃", "│     y = 1 +  │", "╰───── ▼ more ─╯")
	p.Scroll(99)
	c := want(t, p, 16, 4, "╭─ py ─────────╮", "│   2          │", "│ # done       ┃", "╰──────────────╯")
	if _, style := c.At(2, 2); style != canvas.Muted {
		t.Errorf("a comment has the style %d", style)
	}
	want(t, p, 19, 5, "╭─ py ────────────╮", "│ if x:           │", "│     y = 1 +   2 │", "│ # done          │", "╰─────────────────╯")
}

func TestHelpWrapsBesideItsKeys(t *testing.T) {
	want(t, Help("Keys", []explain.Entry{{Group: "A", Name: "↑ ↓", Text: "Go up or down."}, {Group: "B", Name: "q", Text: "Quit."}}), 18, 8,
		"╭─ Keys ─────────╮", "│ A              │", "│ ↑ ↓  Go up or  │", "│      down.     │",
		"│                │", "│ B              │", "│ q    Quit.     │", "╰────────────────╯")
}

func TestAnOutlineFollowsItsChoice(t *testing.T) {
	p := Choose("To", []string{"a", "b", "c"}, 0)
	p.Scroll(99)
	want(t, p, 16, 4, "  ╭─ To ─────╮", "  │   2  b   │", "  │▸  3  c   ┃", "  ╰──────────╯")
}

// BenchmarkScroll is a key press in the help on a large screen.
func BenchmarkScroll(b *testing.B) {
	var entries []explain.Entry
	for i := range 300 {
		entries = append(entries, explain.Entry{Group: string(rune('A' + i/20)), Name: "key", Text: "What the key does, in a few words."})
	}
	p, c := Help("Keys", entries), canvas.New(200, 50)
	for direction := 1; b.Loop(); direction = -direction {
		p.Scroll(direction)
		p.Draw(c, c.Bounds(), nil)
	}
}
