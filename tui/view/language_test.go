package view_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view"
)

// Matrix products differ between instruction sets in their last bits, which can move a last digit or the tip of a bar.
var digits, marks = regexp.MustCompile(`\d`), regexp.MustCompile(`[▁-▏·⠀-⣿]`)

func roughly(screen string) string {
	return marks.ReplaceAllString(digits.ReplaceAllString(strings.ReplaceAll(screen, "\r\n", "\n"), "0"), "*")
}

func TestGoldenLanguageScreens(t *testing.T) {
	s, got := snapshot(t, open(t, "view language;context 64;windows 2;new-tokens 40;axis 0;pin;bits 3")), ""
	for _, size := range [][2]int{{53, 20}, {89, 31}} {
		for f := (&panel.Frame{Views: view.All, Snapshot: s, Pages: 1}); f.Page < f.Pages; f.Page++ {
			got += draw(f, size[0], size[1]) + "\n"
		}
	}
	path := filepath.Join("testdata", "language.txt")
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || roughly(string(want)) != roughly(got) {
		t.Errorf("the screens differ (%v); look at them, then run with -update:\n%s", err, got)
	}
}

func TestTheFloatScoresHaveRoomAt120By36(t *testing.T) {
	for _, bits := range []string{"4", "8"} {
		s := snapshot(t, open(t, "view language;context 64;windows 2;new-tokens 8;bits "+bits))
		if text := draw(&panel.Frame{Views: view.All, Snapshot: s}, 89, 31); !regexp.MustCompile(`size +2.23 MB +\d`).MatchString(text) {
			t.Errorf("at %s bits the float model has no size:\n%s", bits, text)
		}
	}
}

func TestAModelsTextStaysText(t *testing.T) {
	const hostile = "a\x1b]0;x\a\u202e\r量 "
	path := filepath.Join(t.TempDir(), "text.txt")
	if err := os.WriteFile(path, []byte(strings.Repeat(hostile, 20)), 0o600); err != nil {
		t.Fatal(err)
	}
	l := open(t, "view language;context 64;windows 1;new-tokens 8;sensitivity off;text "+path)
	apply(t, l, lab.SetAction("prompt", hostile))
	for token := range 16 {
		apply(t, l, lab.SetAction("token", fmt.Sprint(token)))
		text := view.All.Text(snapshot(t, l), 160, 0, false)
		if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && (unicode.IsControl(r) || r == '\u202e') }) || strings.Count(text, `\x1b]0;x`) < 3 {
			t.Fatalf("want escapes in both prompts and the passage:\n%s", text)
		}
	}
}

func TestAClickSelectsATokenOrALayer(t *testing.T) {
	l := open(t, "view language;context 64;windows 1;new-tokens 8;layers mlp")
	f := &panel.Frame{Views: view.All, Snapshot: snapshot(t, l)}
	draw(f, 120, 40)
	seen := map[string]bool{}
	for _, h := range f.Hotspots {
		for i := range h.W * h.H {
			if a, ok := h.Click(h.X+i%h.W, h.Y+i/h.W); ok {
				seen[a.String()] = true
			}
		}
	}
	if len(seen) != 31+28 || !seen["token 30"] || !seen["layer layers.3.mlp.down_proj"] {
		t.Errorf("the clicks are %v", seen)
	}
}
