package tui

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/view"
)

// rig is a model whose worker runs only when the test says, and whose timers never do.
type rig struct {
	*model
	t testing.TB
}

func newRig(t testing.TB, o Options, assignments ...lab.Assignment) rig {
	t.Helper()
	opening := []lab.Assignment{{Name: "bits", Value: "4"}, {Name: "size", Value: "1024"}}
	l, err := feature.All.Open(t.Context(), lab.Options{}, append(opening, assignments...)...)
	if err != nil {
		t.Fatal(err)
	}
	return rigOn(t, l, o)
}

func rigOn(t testing.TB, l *lab.Lab, o Options) rig {
	t.Helper()
	t.Cleanup(l.Close)
	if o.Views == nil {
		o.Views = view.All
	}
	m, err := newModel(l, o)
	if err != nil {
		t.Fatal(err)
	}
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	return rig{m, t}
}

var specialKeys = map[string]tea.Key{
	"up": {Code: tea.KeyUp}, "down": {Code: tea.KeyDown}, "left": {Code: tea.KeyLeft}, "right": {Code: tea.KeyRight},
	"enter": {Code: tea.KeyEnter}, "tab": {Code: tea.KeyTab}, "esc": {Code: tea.KeyEscape}, "f1": {Code: tea.KeyF1}, "f5": {Code: tea.KeyF5},
	"pgup": {Code: tea.KeyPgUp}, "pgdown": {Code: tea.KeyPgDown}, "home": {Code: tea.KeyHome}, "end": {Code: tea.KeyEnd},
	"backspace": {Code: tea.KeyBackspace}, "delete": {Code: tea.KeyDelete}, "space": {Code: tea.KeySpace, Text: " "},
}

// keysOf returns the key of that name, or else the keys that type it.
func keysOf(name string) (keys []tea.Key) {
	for prefix, mod := range map[string]tea.KeyMod{"ctrl+": tea.ModCtrl, "shift+": tea.ModShift, "alt+": tea.ModAlt} {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			return []tea.Key{{Code: keysOf(rest)[0].Code, Mod: mod}}
		}
	}
	if k, ok := specialKeys[name]; ok {
		return []tea.Key{k}
	}
	for _, r := range name {
		keys = append(keys, tea.Key{Code: r, Text: string(r)})
	}
	return keys
}

// burst sends keys while the worker stands still.
func (r rig) burst(names ...string) {
	for _, name := range names {
		for _, k := range keysOf(name) {
			r.Update(tea.KeyPressMsg(k))
		}
	}
}

func (r rig) keys(names ...string) {
	r.burst(names...)
	r.work()
}

func (r rig) send(messages ...tea.Msg) {
	for _, msg := range messages {
		r.Update(msg)
	}
	r.work()
}

func (r rig) work() {
	if u, ok := r.worker.CatchUp(); ok {
		r.Update(u)
	}
}

func (r rig) text() string {
	r.View()
	return r.canvas.Plain()
}

// want checks that the screen has each text, however it is spaced or wrapped.
func (r rig) want(texts ...string) {
	r.t.Helper()
	screen := strings.Join(strings.Fields(r.text()), " ")
	for _, text := range texts {
		if !strings.Contains(screen, strings.Join(strings.Fields(text), " ")) {
			r.t.Fatalf("no %q on the screen:\n%s", text, r.text())
		}
	}
}

// at returns the left button at the first cell of a text.
func (r rig) at(text string) tea.Mouse {
	r.t.Helper()
	for y, line := range strings.Split(r.text(), "\n") {
		if before, _, found := strings.Cut(line, text); found {
			return tea.Mouse{X: canvas.Width(before), Y: y, Button: tea.MouseLeft}
		}
	}
	r.t.Fatalf("no %q on the screen:\n%s", text, r.text())
	return tea.Mouse{}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

func (r *rig) data() tensor.State { return tensor.StateOf(r.Snapshot.State) }
