package view_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature/channels"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view"
)

func TestTheModelViewSays(t *testing.T) {
	for commands, wants := range map[string][]string{
		"data toy-model;symmetric":                {"toy-model (synthetic)", "median▴", "63 of 64", "124×", "4.00 bits a value", "Shoot-out · mlp.down.weight"},
		"data toy-model;filter attn;sort size":    {"/attn", "2 of 9 in all", "before▾"},
		"data toy-model;filter nothing":           {"No name matches"},
		"data toy-model:head.weight;view model":   {"head.weight ●"},
		"view model;judge median":                 {"One tensor", "Median row against size", "nf4"},
		"view model;data [nan]":                   {"No value is finite.", "No choice has an error"},
		"view inspect;data [1.1, -4];format q4_0": {"(10 − 8)·0.5", "0 01110 0000000000", "float16", "Level against v", "16 for a block of 32"},
		"data toy-model;bits 2;judge median":      {"! int2 ", "◆ int2/channel", "wipes rows", "◆median", "best by median row"},
		"data toy-model;bits 2":                   {"! int2 ", "wipes rows", "◆SQNR", "best by SQNR"},
		"view channels;format nf4":                {"int4/channel", "nf4"},
		"data [1, -0.001, 0.001, 6];format mxfp4": {"3 of 15 levels used"},
	} {
		text := view.All.Text(snapshot(t, open(t, commands)), 150, 0, false)
		for _, want := range wants {
			if !strings.Contains(text, want) {
				t.Errorf("%s: no %q in\n%s", commands, want, text)
			}
		}
	}
}

func TestAMessageIsNotBrokenInsideAWord(t *testing.T) {
	s := snapshot(t, open(t, "view channels;data [1, 2]"))
	for width := 8; width < 40; width++ {
		text := draw(&panel.Frame{Views: view.All, Snapshot: s}, width, 20)
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ' ' || r == '\n' || r == '│' }) {
			if message := tensor.ChartsOf[channels.Charts](s).Unavailable; strings.Contains(message, word) && !slices.Contains(strings.Fields(message), word) {
				t.Fatalf("%q is part of a word in\n%s", word, text)
			}
		}
	}
}

func TestClicksInTheModelView(t *testing.T) {
	f := &panel.Frame{Views: view.All, Snapshot: snapshot(t, open(t, "data toy-model;symmetric"))}
	lines := strings.Split(draw(f, 144, 46), "\n")
	for text, want := range map[string]string{
		"  head.weight": "tensor head.weight", "▸ mlp.down.weight": "open mlp.down.weight", "flushed": "sort flushed, reverse false",
		"median▴": "sort median, reverse true", "int3/g64  ": "use int3/g64", "●": "use int4",
	} {
		y := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, text) && !strings.Contains(line, "╭") })
		if y < 0 {
			t.Fatalf("no %q in\n%s", text, strings.Join(lines, "\n"))
		}
		x, got := len([]rune(lines[y][:strings.LastIndex(lines[y], text)])), "nothing"
		for _, h := range f.Hotspots {
			if action, ok := h.Click(x, y); ok && h.Contains(x, y) {
				got = action.String()
				break
			}
		}
		if got != want {
			t.Errorf("a click on %q does %s, want %s", text, got, want)
		}
	}
}
