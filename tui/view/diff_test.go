package view_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view"
)

func TestAComparisonSaysAndStaysInsideAnyRect(t *testing.T) {
	const toy, network = "data toy-model;against toy-model-q4;", "../../internal/checkpoint/diff/testdata/network"
	random := rand.New(rand.NewPCG(1, 2))
	for commands, wants := range map[string][]string{
		toy + "sort size":                     {"size▾", "q4_0", "5.37 bits a value", "GPTQ", "worst rows"},
		toy + "sort outlier":                  {"median▴", "▸ mlp.up.weight"},
		toy + "histograms":                    {"original, float32", "4.5 bits a value", "SQNR 18.6 dB", "worst"},
		toy + "histograms;tensor norm.weight": {"the two are equal"},
		toy + "histograms;filter nothing":     {"No name matches"},
		"data " + network + ".pt;against " + network + "-int8.pt;tensor conv1.weight": {"bn1 folded in", "Only in the second: conv"},
		"data toy-model;against " + network + ".pt":                                   {"no tensor in common", "Only in the first"},
		"data [3e38, -3e38, nan];against [0, 0, 1];histograms":                        {"Fewer than two rows"},
		"data [1, 2];against [1, 2, 3]":                                               {"Not compared: its shape"},
		"against toy-model-q4":                                                        {"needs two checkpoints"},
	} {
		s := snapshot(t, open(t, commands))
		text := view.All.Text(s, 150, 0, false)
		for _, want := range wants {
			if !strings.Contains(text, want) {
				t.Errorf("%s: no %q in\n%s", commands, want, text)
			}
		}
		if ascii := view.All.Text(s, 150, 0, true); strings.Contains(ascii, "?") {
			t.Errorf("%s is not ASCII:\n%s", commands, ascii)
		}
		for range 40 {
			r := canvas.Rect{X: 2, Y: 2, W: random.IntN(110), H: random.IntN(36)}
			f := &panel.Frame{Views: view.All, Snapshot: s, Page: random.IntN(4), Canvas: canvas.New(r.W+4, r.H+4)}
			if problem := misdrawn(f, r); problem != "" {
				t.Fatalf("%s in %v: %s\n%s", commands, r, problem, f.Canvas.Plain())
			}
		}
	}
}

func TestANarrowComparisonKeepsTheWeightBesideTheOutput(t *testing.T) {
	const beside80 = 53 // the columns that the settings leave of 80
	f := &panel.Frame{Views: view.All, Snapshot: snapshot(t, open(t, "data story-model;against story-model")), Canvas: canvas.New(beside80+4, 24)}
	misdrawn(f, canvas.Rect{X: 2, Y: 2, W: beside80, H: 20})
	if text := strings.Join(strings.Fields(f.Canvas.Plain()), " "); !strings.Contains(text, "tensor stored output▴ weight") {
		t.Errorf("a column is missing from\n%s", f.Canvas.Plain())
	}
}
