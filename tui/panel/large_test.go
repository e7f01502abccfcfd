package panel

import (
	"strings"
	"testing"

	"github.com/quantscope/quantscope/tui/canvas"
)

func TestLargePagesHoldEveryPanelAtMostTwoAtATime(t *testing.T) {
	chart := func(name string) Block { return Panel{Name: name, Width: 40, Height: 8}.Block() }
	a, b, c, d := chart("a"), chart("b"), chart("c"), chart("d")
	text := Panel{Name: "text", Width: 70, Height: 5, Text: true}.Block()
	layouts := []Layout{{Above(a, b, c, d, text)}, {Joined(a, b), Above(text, c, d), Above(c, d)}}
	for _, test := range []struct {
		main          []string
		width, height int
		want          string
	}{
		{nil, 100, 18, "a/b text/c d"},
		{[]string{"absent", "d", "c", "a"}, 100, 18, "c|d a/b text/c"},
		{[]string{"c", "d"}, 72, 18, "c/d a/b text/c"},
		{[]string{"d"}, 72, 10, "d a b text c"},
	} {
		var got []string
		for _, page := range large(layouts, test.main, canvas.Rect{W: test.width, H: test.height}) {
			var names []string
			for _, p := range page.panels() {
				names = append(names, p.Name)
			}
			got = append(got, strings.Join(names, map[bool]string{false: "/", true: "|"}[page.across]))
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("main %v in %d×%d: pages %v, want %s", test.main, test.width, test.height, got, test.want)
		}
	}
}
