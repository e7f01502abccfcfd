package prompt

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/tui/canvas"
)

func twoWords(text string) (found []Completion) {
	for _, word := range []string{"bits", "bins"} {
		if strings.HasPrefix(word, text) {
			found = append(found, Completion{Line: word, Label: word})
		}
	}
	return found
}

func TestEditingHistoryAndCompletion(t *testing.T) {
	p, history := New("", twoWords), []string{"older", "newer"}
	for i, step := range []struct {
		do   func()
		want string
	}{
		{func() { p.Edit(tea.KeyPressMsg{Code: 'b', Text: "b"}) }, "b"},
		{func() { p.Recall(history, -1) }, "newer"},
		{func() { p.Recall(history, -1); p.Recall(history, -1) }, "older"},
		{func() { p.Recall(history, 1); p.Recall(history, 1) }, "b"},
		{func() { p.Complete(-1) }, "bins"},
		{func() { p.Complete(1) }, "bits"},
		{func() { p.Set("data é/b.pt:w!"); p.Edit(tea.KeyPressMsg{Code: tea.KeyLeft}); p.EraseWord() }, "data é/b.pt:!"},
		{p.EraseWord, "data é/!"},
		{func() { p.Edit(tea.PasteMsg{Content: "1\n2\t3"}) }, "data é/1 2 3!"},
	} {
		if step.do(); p.Text() != step.want {
			t.Fatalf("step %d: got %q, want %q", i, p.Text(), step.want)
		}
	}
}

func TestALongLineShowsItsCursorAndHiddenCharacters(t *testing.T) {
	p, c := New("", twoWords), canvas.New(12, 1)
	p.Set(strings.Repeat("x", 50) + "\u202eyz")
	p.DrawLine(c, c.Bounds())
	if _, style := c.At(10, 0); c.Plain() != `:x\u202eyz` || style != canvas.Accent.Reverse() {
		t.Errorf("got %q", c.Plain())
	}
}
