package view_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view"
)

var update = flag.Bool("update", false, "rewrite the golden screens")

// open returns a small 4-bit lab after commands, which semicolons part.
func open(t testing.TB, commands string) *lab.Lab {
	t.Helper()
	l, err := feature.All.Open(t.Context(), lab.Options{}, lab.Assignment{Name: "bits", Value: "4"}, lab.Assignment{Name: "size", Value: "4096"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	for line := range strings.SplitSeq(commands, ";") {
		action, err := feature.All.ParseCommand(line)
		if err != nil {
			t.Fatal(err)
		}
		apply(t, l, action)
	}
	return l
}

func apply(t testing.TB, l *lab.Lab, action lab.Action) {
	t.Helper()
	if _, err := l.Apply(t.Context(), action); err != nil {
		t.Fatalf("%v: %v", action, err)
	}
}

func snapshot(t testing.TB, l *lab.Lab) *lab.Snapshot {
	t.Helper()
	s, err := l.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func draw(f *panel.Frame, width, height int) string {
	f.Canvas = canvas.New(width, height)
	f.Draw(f.Canvas.Bounds())
	return f.Canvas.Plain()
}

func TestTextSays(t *testing.T) {
	for commands, wants := range map[string][]string{
		"scale 0.25;zero-point 8":   {"grid: -2 to 1.75 in 16 levels", "×××", "step 0.25", "● now 0.25", "clipping", "rounding"},
		"pin;bits 3;log-counts":     {"pinned: 4-bit", "Input log counts"},
		"axis 0;channel 3":          {"grid of channel 3", "Transfer y(x) · channel 3", "Error against scale · channel 3"},
		"group 16;index 40":         {"grid of group 2"},
		"format nf4;index 130":      {"grid of block 2", "Error against x"},
		"fake-quant off":            {"fake-quant is off"},
		"data [nan, inf]":           {"No value is finite."},
		"view observe;averaging .5": {"half-life = ln 0.5/ln(1 − c) = 1 batch", "Scale", "Zero point"},
		"view observe;race minmax,percentile;stream 3;outlier;stream 3":  {"outlier", "minmax", "held-out", "★", "lo + c·(min − lo)"},
		"view observe;stream 20;observe off;stream 20":                   {"not observed", "frozen"},
		"view gradients;symmetric;bits 5;scale 1":                        {"x < -16.5", "x > 15.5"}, // half a step beyond the codes -16 and 15
		"view gradients;gradient ste":                                    {"ste gives the scale no gradient."},
		"view gradients;overlay;scale 0.25;zero-point 8":                 {"learnable-2020", "lsq┤", "they differ", " 7┤", "-8┤"},
		"view gradients;learn 12":                                        {"trail", "step 12", "flips"},
		"view inspect;scale 0.25;zero-point 8;value 1":                   {"round(4) + 8", "0 01111111 00000000000000000000000", "1100"},
		"view inspect;scale 0.25;zero-point 8;value 3":                   {"y − x = -1.25 from clipping"},
		"view inspect;scale 0.5;zero-point 7;value 0.25":                 {"on a tie", "8, not 7"},
		"view inspect;scale 0.1;zero-point 0;value 0.35":                 {"on a near-tie"},
		"view inspect;data [3.3, 448];format fp8-e4m3":                   {"0110011  = 3.3", "0 1000 101  = 3.25"},
		"view inspect;fake-quant off":                                    {"not quantized"},
		"view inspect;data [1, 2, 9];scale 0.25;zero-point 0;assign 0.5": {"*0", "×15"},
		"view channels;data [[1, -2], [30, 0.1]];channel 1":              {"▲ 1: 0.1 to 30", "◆ worst 0", "per tensor", "per channel", "per group"},
		"view observe;race minmax,percentile;stream 3;outlier 400":       {"━▶", "400"},
		"view observe;axis 0;race minmax":                                {"Race · per tensor"},
		"view channels;data [1, 2]":                                      {"single channel"},
	} {
		text := view.All.Text(snapshot(t, open(t, commands)), 130, 0, false)
		for _, want := range wants {
			if !strings.Contains(text, want) {
				t.Errorf("%s: no %q in\n%s", commands, want, text)
			}
		}
		for _, hint := range []string{"tab:", "space streams", "L learns", "= assigns", "w jumps", "R ends", "R races"} {
			if strings.Contains(text, hint) {
				t.Errorf("%s: the hint %q is in\n%s", commands, hint, text)
			}
		}
	}
}

func TestTheSumHasAColourOfItsOwn(t *testing.T) {
	f := &panel.Frame{Views: view.All, Snapshot: snapshot(t, open(t, "view quantize")), Highlight: "error"}
	text, dots := draw(f, 56, 20), 0
	for y := range 20 {
		for x := range 56 {
			if glyph, style := f.Canvas.At(x, y); glyph > '⠀' && glyph <= '⣿' && style.Role() == canvas.Text {
				dots++
			}
		}
	}
	if dots < 40 {
		t.Errorf("the sum has %d cells in\n%s", dots, text)
	}
}

func TestTheWorstChannelDoesNotHideTheSelectedOne(t *testing.T) {
	text := draw(&panel.Frame{Views: view.All, Snapshot: snapshot(t, open(t, "view channels;data uneven-channels;find worst-channel"))}, 56, 20)
	if strings.Count(text, "▲◆") != 2 {
		t.Errorf("want both marks on both axes:\n%s", text)
	}
}

func TestARaceOnAWholeTensorHasNoHeldOutColumn(t *testing.T) {
	text := view.All.Text(snapshot(t, open(t, "view observe;data [1, 2, 9];race minmax,mse")), 130, 0, false)
	if !strings.Contains(text, "★") || strings.Contains(text, "held-out") {
		t.Errorf("want scores on the batch alone:\n%s", text)
	}
}

func TestAChallengeHidesTheHintsOfKeysThatItRefuses(t *testing.T) {
	for name, hint := range map[string]string{"observe": "R races", "gradients;learn 1": "L learns", "inspect": "= assigns"} {
		f := &panel.Frame{Views: view.All, Snapshot: snapshot(t, open(t, "view "+name)), Forbids: func(string) bool { return true }}
		if text := draw(f, 56, 20); strings.Contains(text, hint) {
			t.Errorf("%q is in\n%s", hint, text)
		}
	}
}

func TestValuesOnTheGridHaveEmptyErrorMeters(t *testing.T) {
	s := snapshot(t, open(t, "view inspect;data [0.4, -0.2, 0.1];bits 8;symmetric;scale 0.01"))
	if text := draw(&panel.Frame{Views: view.All, Snapshot: s, Highlight: "table", Alone: true}, 100, 12); !strings.Contains(text, "|error|") || strings.Contains(text, "█") {
		t.Error(text)
	}
}

func TestKeyHintsAreOnTheFirstScreens(t *testing.T) {
	for commands, wants := range map[string][]string{
		"view quantize":          {"tab: transfer, error 1/2"},
		"view observe":           {"space streams", "R races"},
		"view gradients;learn 1": {"L learns"},
		"view inspect":           {"= assigns"},
		"view channels":          {"w jumps to the worst"},
	} {
		text := draw(&panel.Frame{Views: view.All, Snapshot: snapshot(t, open(t, commands))}, 56, 20)
		for _, want := range wants {
			if !strings.Contains(text, want) {
				t.Errorf("%s: no %q in\n%s", commands, want, text)
			}
		}
	}
}

// stressed returns the titles that are drawn as highlighted.
func stressed(c *canvas.Canvas) (titles []string) {
	for y := range c.Bounds().H {
		for x := range c.Bounds().W {
			if glyph, style := c.At(x, y); (glyph == '╭' || glyph == '├') && style.Role() == canvas.Accent {
				titles = append(titles, fmt.Sprint(x, y))
			}
		}
	}
	return titles
}

func TestEveryPanelCanBeHighlightedAtEverySize(t *testing.T) {
	for _, v := range feature.All.Views {
		s := snapshot(t, open(t, "race all;windows 1;context 32;view "+v.Name))
		if len(view.All.Named(v.Name).Panels) == 0 {
			t.Errorf("%s has no panels", v.Name)
		}
		for _, size := range [][2]int{{30, 9}, {56, 14}, {56, 20}, {96, 32}, {170, 46}} {
			for _, name := range view.All.Named(v.Name).Panels {
				f := &panel.Frame{Views: view.All, Snapshot: s, Highlight: name, Page: 1}
				if name == "super-block" {
					f.Snapshot = snapshot(t, open(t, "format q4_k;view "+v.Name))
				}
				if text := draw(f, size[0], size[1]); len(stressed(f.Canvas)) != 1 {
					t.Errorf("%s at %v: %s is not stressed alone:\n%s", v.Name, size, name, text)
				}
				if size[0] == 170 && f.Pages != 1 {
					t.Errorf("%s has %d pages on a large screen", v.Name, f.Pages)
				}
			}
		}
	}
}

func TestPagesWrap(t *testing.T) {
	s := snapshot(t, open(t, "view quantize"))
	page := func(n int) string { return draw(&panel.Frame{Views: view.All, Snapshot: s, Page: n}, 56, 20) }
	if page(0) == page(1) || page(0) != page(2) || page(1) != page(-1) {
		t.Error("two pages do not take turns")
	}
}

func TestAPreviewDrawsNothing(t *testing.T) {
	s := snapshot(t, open(t, "view quantize"))
	for _, v := range feature.All.Views[1:] {
		preview := s.Preview(lab.SetAction("view", v.Name))
		f := &panel.Frame{Views: view.All, Snapshot: preview}
		if text := draw(f, 56, 20) + view.All.Text(preview, 80, 0, false); strings.TrimSpace(text) != "" || f.Pages != 1 {
			t.Errorf("%s draws\n%s", v.Name, text)
		}
	}
}

func TestAxesHoldStillWhileTheScaleTurns(t *testing.T) {
	l, memory := open(t, "scale 0.5"), new(panel.Memory)
	axes := func() (labels []string) {
		for line := range strings.Lines(draw(&panel.Frame{Views: view.All, Snapshot: snapshot(t, l), Memory: memory}, 56, 20)) {
			if label, _, ok := strings.Cut(line, "┤"); ok && strings.HasPrefix(line, "│") {
				labels = append(labels, label)
			}
		}
		return labels
	}
	before := axes()
	apply(t, l, lab.SetAction("scale", "0.25"))
	if after := axes(); len(before) < 4 || !slices.Equal(before, after) {
		t.Errorf("the y labels went from %q to %q", before, after)
	}
}

func TestFormatsOfMuchTheSameErrorShareItsAxis(t *testing.T) {
	l, memory := open(t, "format int"), new(panel.Memory)
	labels := func(format string) []string {
		apply(t, l, lab.SetAction("format", format))
		f := &panel.Frame{Views: view.All, Snapshot: snapshot(t, l), Memory: memory, Highlight: "error", Alone: true}
		return regexp.MustCompile(`(?m)^│.{7}`).FindAllString(regexp.MustCompile(`[⠀-⣿]`).ReplaceAllString(draw(f, 56, 20), " "), -1)
	}
	want := labels("mxfp4")
	if got := labels("q4_0"); len(want) < 10 || !slices.Equal(got, want) {
		t.Errorf("the y labels went from %q to %q", want, got)
	}
	if slices.Equal(labels("q8_0"), want) {
		t.Error("the error of eight bits is drawn flat, on the axis of four")
	}
}

var oddities = []string{
	"data [nan, 1, inf, -2, nan]", "data [nan]", "data [0, 0, 0]", "data [3]", "data [[5, 5], [5, 5]]", "data [[1e20, -1e20], [0, nan]]",
	"data [[3e38, -3e38], [1e-44, 0]]", "data [1e-40, 2e-40]", "data uneven-channels", "data outliers",
	"bits 2", "bits 16", "symmetric", "float-zero-point", "fake-quant off", "observe off", "axis 0", "axis -1", "group 7",
	"format nf4", "format mxfp4", "format fp8-e4m3", "format q4_0", "format q2_k", "format q6_k", "format int", "scale 1e-9", "scale 1e12", "zoom 1e9", "zoom 0.125",
	"log-counts", "pin", "overlay", "race minmax,mse", "stream 3", "outlier", "shift", "reset-observer", "learn 3",
	"gradient ste", "gradient lsq", "value nan", "value 1e30", "value 0.5", "index 1", "assign inf", "averaging 1",
}

func TestAnySnapshotStaysInsideAnyRect(t *testing.T) {
	random, memory := rand.New(rand.NewPCG(1, 2)), new(panel.Memory)
	for round := range 150 {
		l, done := open(t, "size 256;context 8;windows 2;new-tokens 4;layers down, head"), []string{}
		for range random.IntN(7) {
			line := oddities[random.IntN(len(oddities))]
			action, err := feature.All.ParseCommand(line)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := l.Apply(t.Context(), action); err == nil { // some exclude each other
				done = append(done, line)
			}
		}
		for _, v := range feature.All.Views {
			if v.Name == "layer" && round%15 != 0 { // it is slow, and few of the oddities reach it
				continue
			}
			apply(t, l, lab.SetAction("view", v.Name))
			s, most := snapshot(t, l), []int{4, 20, 60, 130}[random.IntN(4)]
			r := canvas.Rect{X: 2, Y: 2, W: random.IntN(most), H: random.IntN(most/3 + 3)}
			f := &panel.Frame{Views: view.All, Snapshot: s, Memory: memory, Page: random.IntN(7), Canvas: canvas.New(r.W+4, r.H+4)}
			f.Canvas.ASCII = random.IntN(2) == 0
			if problem := misdrawn(f, r); problem != "" {
				t.Fatalf("%v, %s in %v: %s\n%s", done, v.Name, r, problem, f.Canvas.Plain())
			}
			if text := view.All.Text(s, r.W, r.H, true); r.H > 0 && strings.Count(text, "\n") >= r.H || strings.Contains(text, "?") && v.Name != "language" { // whose tales ask questions
				t.Fatalf("%v, %s in %v: the text is too tall, or not ASCII:\n%s", done, v.Name, r, text)
			}
		}
	}
}

func misdrawn(f *panel.Frame, r canvas.Rect) string {
	f.Draw(r)
	for y := range r.H + 4 {
		for x := range r.W + 4 {
			if glyph, style := f.Canvas.At(x, y); !r.Contains(x, y) && (glyph != ' ' || style != canvas.Text) {
				return fmt.Sprintf("(%d, %d) is outside", x, y)
			}
		}
	}
	for _, h := range f.Hotspots {
		if h.Intersect(r) != h.Rect {
			return "a hotspot is outside"
		}
		for _, x := range []int{-5, h.X, h.Right() - 1, 999} {
			if action, ok := h.Click(x, h.Y); ok && feature.All.Check(action) != nil {
				return "a click gives " + action.String()
			}
			if h.Wheel == nil {
				continue
			}
			if action, ok := h.Wheel(x, h.Y, 1); ok && feature.All.Check(action) != nil {
				return "the wheel gives " + action.String()
			}
		}
	}
	return ""
}

func TestGoldenScreens(t *testing.T) {
	for name, commands := range map[string]string{
		"quantize":   "scale 0.25",
		"observe":    "view observe;averaging 0.1;race minmax,moving-average,percentile;stream 20;outlier;stream 20",
		"gradients":  "view gradients;scale 0.5;bits 3;overlay",
		"inspect":    "view inspect;scale 0.5;zero-point 7;value 0.25",
		"channels":   "view channels;data uneven-channels;channel 5",
		"model":      "data toy-model;symmetric",
		"diff":       "data toy-model;against toy-model-q4",
		"histograms": "data toy-model;against toy-model-q4;histograms",
		"quantizers": "data ../../internal/checkpoint/qat/testdata/learned.safetensors;quantizer conv.weight_fake_quant",
		"train":      "view train;bits 3;train 10;pin;bits 2;train 20",
	} {
		f := &panel.Frame{Views: view.All, Snapshot: snapshot(t, open(t, commands)), Pages: 1}
		got := ""
		for ; f.Page < f.Pages; f.Page++ {
			got += draw(f, 56, 20) + "\n"
		}
		path := filepath.Join("testdata", name+".txt")
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || strings.ReplaceAll(string(want), "\r\n", "\n") != got {
			t.Errorf("%s differs (%v); look at it, then run with -update:\n%s", path, err, got)
		}
	}
}

func BenchmarkDraw(b *testing.B) {
	for _, commands := range []string{
		"view quantize", "bits 16", "view observe;race all;stream 240", "view gradients;learn 50", "view gradients;overlay",
		"view inspect", "view channels", "view channels;size 65536;axis 1",
	} {
		b.Run(commands, func(b *testing.B) {
			f := &panel.Frame{Views: view.All, Snapshot: snapshot(b, open(b, commands)), Memory: new(panel.Memory), Canvas: canvas.New(200, 50)}
			b.ReportAllocs()
			for b.Loop() {
				f.Draw(f.Canvas.Bounds())
			}
		})
	}
}

func TestSharesAndErrorsOfZeroHaveNoNegativeTick(t *testing.T) {
	const exact = "data [[0, 1], [2, 3]];scale 1;zero-point 0;"
	for name, commands := range map[string]string{
		"oscillating": "view train",
		"error":       exact + "view channels",
		"progress":    exact + "view gradients",
	} {
		s := snapshot(t, open(t, commands))
		for height := 6; height < 30; height++ {
			text := draw(&panel.Frame{Views: view.All, Snapshot: s, Highlight: name, Alone: true}, 56, height)
			if !strings.Contains(text, "┤") || regexp.MustCompile(`-[^│]*┤`).MatchString(text) {
				t.Fatalf("%s: want ticks, and none below zero:\n%s", name, text)
			}
		}
	}
}

func TestEveryViewOfTheLabIsDrawn(t *testing.T) {
	for _, v := range slices.Concat(feature.All.Views, feature.All.Modes) {
		if view.All.Named(v.Name).Name != v.Name {
			t.Errorf("nothing draws the view %s", v.Name)
		}
	}
}
