package tui

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/feature/layer"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/screen"
	"github.com/quantscope/quantscope/tui/terminal"
)

var events = flag.Int("events", 500, "random events for each of the six seeds of TestRandomUse")

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (r rig) doSomething(random *rand.Rand) {
	at := tea.Mouse{X: random.IntN(r.width+2) - 1, Y: random.IntN(r.height+2) - 1, Button: tea.MouseLeft}
	switch random.IntN(16) {
	case 0:
		r.Update(pick(random, tea.WindowSizeMsg{Width: 80, Height: 24}, tea.WindowSizeMsg{Width: 180, Height: 42},
			tea.WindowSizeMsg{Width: screen.MinWidth, Height: screen.MinHeight}, tea.WindowSizeMsg{Width: random.IntN(130), Height: random.IntN(45)}))
	case 1, 2:
		r.Update(tea.MouseClickMsg(at))
	case 3:
		r.Update(pick[tea.Msg](random, tea.MouseMotionMsg(at), tea.MouseReleaseMsg(at)))
	case 4:
		at.Button = pick(random, tea.MouseWheelUp, tea.MouseWheelDown)
		r.Update(tea.MouseWheelMsg(at))
	case 5:
		r.Update(tea.PasteMsg{Content: pick(random, "tensor([1., nan, -inf])", "[5, 5]", "[[1,2],[3,4]]", "[]", "laplace",
			"量子化\x1b]0;x\a\xff", strings.Repeat("é長", 90))})
	case 6:
		if setting := pick(random, screen.Settings...); setting.Name != "size" {
			r.burst("esc", ":"+setting.Name+" "+pick(random, append([]string{"0", "3", "-1", "1e30"}, setting.Choices...)...), "enter")
		}
	case 7:
		r.Update(tick{r.playback.id, r.playback.last.Add(frameTime)})
		if r.Stage != nil {
			r.Update(cue{r.pacing.id})
		}
	default:
		if name := pick(random, pick(random, r.KeyTable...).Keys()...); name != "N" {
			r.burst(name)
		}
	}
}

// checkUndo makes a change with the keys, and takes it back.
func (r rig) checkUndo(t *testing.T) {
	t.Helper()
	numbers := func() string {
		r.work()
		s, err := r.worker.Lab.SnapshotOf(t.Context(), lab.ResultOnly)
		if err != nil {
			t.Fatal(err)
		}
		own := tensor.Of(s)
		return fmt.Sprint(s.Knobs, own.Data, own.Size, own.Race, own.Input.Batch, own.Origin(), own.Params, own.Result)
	}
	r.Pause()
	r.burst("esc")
	before := numbers()
	r.burst(":fake-quant", "enter")
	if numbers() == before {
		t.Fatalf("the command had no effect: %s", r.Message.Text)
	}
	r.burst("u")
	if after := numbers(); after != before {
		t.Fatalf("undo led to\n%s\nnot\n%s", after, before)
	}
}

func TestRandomUse(t *testing.T) {
	t.Chdir(t.TempDir())
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random, ascii := rand.New(rand.NewPCG(seed, 1)), seed%2 == 1
			r := newRig(t, Options{Look: terminal.Look{ASCII: ascii}}, briefLanguage...)
			if seed >= 4 {
				r = newStage(t, talk, Show{})
				r.canvas.ASCII, r.drawn = ascii, false
			}
			for step := range *events {
				if r.doSomething(random); step%250 == 100 && r.Stage == nil {
					r.Open(language.View) // chance alone seldom leads there
				} else if step%250 == 200 && r.Stage == nil {
					r.Open(layer.View)
				}
				if tensor.StateOf(r.Preview.State).Size > 4096 {
					r.Do(lab.SetAction("size", "256"))
				}
				if random.IntN(3) == 0 {
					r.work()
				}
				if step%50 == 0 && r.Stage == nil {
					r.checkUndo(t)
				}
				screen := ansi.Strip(r.View().Content)
				lines := strings.Split(screen, "\n")
				for _, line := range lines {
					odd := strings.ContainsFunc(line, func(c rune) bool { return unicode.IsControl(c) || ascii && c > unicode.MaxASCII })
					if odd || ansi.StringWidth(line) > r.width || len(lines) > max(r.height, 1) {
						t.Fatalf("step %d, at %d×%d: the line %q does not belong in\n%s", step, r.width, r.height, line, screen)
					}
				}
			}
		})
	}
}

func BenchmarkView(b *testing.B) {
	for _, view := range feature.All.Views {
		b.Run(view.Name, func(b *testing.B) {
			r := newRig(b, Options{}, lab.Assignment{Name: "size", Value: "65536"})
			r.keys("N", ":view "+view.Name, "enter")
			r.Update(tea.WindowSizeMsg{Width: 200, Height: 50})
			b.ReportAllocs()
			for b.Loop() {
				r.drawn = false
				r.View()
			}
		})
	}
}
