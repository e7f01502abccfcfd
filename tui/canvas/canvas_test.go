package canvas

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

func want(t *testing.T, c *Canvas, lines ...string) {
	t.Helper()
	if got := c.Plain(); got != strings.Join(lines, "\n") {
		t.Errorf("got\n%s\nwant\n%s", got, strings.Join(lines, "\n"))
	}
}

func TestLayoutTilesTheRect(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		r, n := Rect{random.IntN(9), random.IntN(9), random.IntN(12), random.IntN(12)}, random.IntN(20)-4
		pair := func(a, b Rect) []Rect { return []Rect{a, b} }
		for _, parts := range [][]Rect{
			pair(r.CutLeft(n)), pair(r.CutRight(n)), pair(r.CutTop(n)), pair(r.CutBottom(n)),
			r.Columns(n, 1, 3), r.Rows(2, n, 0),
		} {
			area := 0
			for i, p := range parts {
				area += p.W * p.H
				if p.W < 0 || p.H < 0 || p.Intersect(r) != p || (i > 0 && !p.Intersect(parts[i-1]).Empty()) {
					t.Fatalf("%v by %d: %v", r, n, parts)
				}
			}
			if inset := r.Inset(n, n); area != r.W*r.H || inset.Intersect(r) != inset {
				t.Fatalf("%v by %d: parts %v, inset %v", r, n, parts, inset)
			}
		}
	}
}

func TestLine(t *testing.T) {
	for _, tc := range []struct {
		text  string
		align Align
		want  string
	}{
		{"abc", Right, "   abc"}, {"ab", Center, "  ab"}, {"abcdef", Left, "abcdef"}, {"abcdefg", Right, "abcde…"},
		{"日本語", Left, "日本語"}, {"日本語x", Left, "日本…"}, {"e\u0301", Right, "     e\u0301"},
		{"\x1b[2J\a", Left, "?[2J?"}, {"a\nb\u009b\u202e\xff", Left, "a b???"},
	} {
		c := New(6, 1)
		c.Line(c.Bounds(), tc.align, Text.Span(tc.text))
		want(t, c, tc.want)
	}
}

func TestANumberKeepsItsExponent(t *testing.T) {
	for text, wanted := range map[string]string{
		"1.192e-7": "1.2e-7", "-1.192e-7": "-1e-7", "9.996e+30": "1e31", "1.192e-7 dB": "1e-7 …",
		"s=1.2e-17": "s=…", "1e-7 is all": "1e-7 …", "scale 1e-7": "scale…", "a1234e56": "a1234…",
	} {
		c := New(6, 1)
		c.Line(c.Bounds(), Left, Text.Span(text))
		want(t, c, wanted)
	}
	c := New(9, 1)
	c.Line(c.Bounds(), Left, Muted.Span("s "), Text.Span("1.192e-7"), Muted.Span(", typed"))
	want(t, c, "s 1.2e-7…")
}

func TestOverwritingHalfAWideCharacter(t *testing.T) {
	c := New(6, 1)
	c.Text(c.Bounds(), "日本語", Text)
	c.Text(Rect{1, 0, 2, 1}, "ab", Text)
	want(t, c, " ab 語")
}

func TestParagraph(t *testing.T) {
	spans := []Span{Text.Span("the grid "), Clipped.Span("clip"), Text.Span("s it\n\nabcdefghijklm")}
	c := New(10, 5)
	c.Paragraph(c.Bounds(), spans...)
	want(t, c, "the grid", "clips it", "", "abcdefghij", "klm")
	if _, style := c.At(3, 1); style != Clipped || len(Wrap(10, spans...)) != 5 {
		t.Errorf("style %d, height %d", style, len(Wrap(10, spans...)))
	}
	c.Reset(10, 2)
	c.Paragraph(c.Bounds(), spans...)
	want(t, c, "the grid", "clips it…")
}

func TestWrapKeepsSignsAndUnitsWithTheirNumbers(t *testing.T) {
	c := New(8, 5)
	c.Paragraph(c.Bounds(), Text.Span("from   -0.5 to "), Good.Span("38"), Muted.Span(" dB, zero-sum 9 %"))
	want(t, c, "from", "-0.5 to", "38 dB,", "zero-sum", "9 %")
}

func TestWrapLosesNothingButSpaces(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pieces := []string{"word", " ", " ", "\n", "-", "日本", "e\u0301", " %", "×", "\u2009", "\u00a0"}
	for range 5000 {
		var spans []Span
		given, kept, width := "", "", 5+random.IntN(12)
		for i := range random.IntN(14) {
			spans = append(spans, Series(i).Span(pieces[random.IntN(len(pieces))]))
			given += spans[i].Text
		}
		for _, line := range Wrap(width, spans...) {
			for _, span := range line {
				kept += span.Text
			}
			if SpansWidth(line...) > width {
				t.Fatalf("%q at %d has the line %v", given, width, line)
			}
		}
		if strings.Join(strings.Fields(kept), "") != strings.Join(strings.Fields(given), "") {
			t.Fatalf("%q at %d became %q", given, width, kept)
		}
	}
}

func TestRolesPassThroughLipGloss(t *testing.T) {
	got := Rendered(Accent.Bold().LipGloss().Render("日本") + " \n\n" + Series(6).LipGloss().Render("e\u0301"))
	if !slices.EqualFunc(got, [][]Span{{Accent.Bold().Span("日本"), {Text: " "}}, nil, {Series(6).Span("e\u0301")}}, slices.Equal) {
		t.Errorf("got %v", got)
	}
	c := New(8, 1)
	c.Progress(c.Bounds(), 0.25, Good)
	want(t, c, "██······")
}

func TestBoxInBothAlphabets(t *testing.T) {
	c := New(18, 4)
	inside := c.Divider(c.Box(c.Bounds(), Box{Title: "Σx²", Note: "µs"}), Box{Title: "Result"})
	c.Meter(inside, 0.25, Good)
	want(t, c, "╭─ Σx² ───── µs ─╮", "├─ Result ───────┤", "│████············│", "╰────────────────╯")
	c.ASCII = true
	want(t, c, "+- Sx2 ----- us -+", "+- Result -------+", "|####............|", "+----------------+")
}

func TestBarsTellLittleFromNothing(t *testing.T) {
	c := New(4, 3)
	c.Meter(c.Bounds().Row(0), 1e-9, Good)
	c.Meter(c.Bounds().Row(1), 1-1e-9, Good)
	c.Sparkline(c.Bounds().Row(2), []float64{1e6, 0, 0, math.NaN(), 0, 1, 0, 0}, Input)
	want(t, c, "▏···", "███▉", "▇ ▁")
}

func TestTableDropsColumnsAndFollowsTheSelection(t *testing.T) {
	c := New(16, 4)
	f := c.Table(c.Bounds(), Table{
		Columns: []Column{{Title: "name", Grow: true}, {Title: "shape", Drop: 1}, {Title: "dB", Align: Right}},
		Rows:    9, Selected: 8,
		Cell: func(row, _ int) Span { return Text.Span(strconv.Itoa(row)) },
	})
	want(t, c, "  name      dB", "  6          6 │", "  7          7 │", "▸ 8          8 ┃")
	if row, ok := f.RowAt(3, 2); row != 7 || !ok || !f.Headers[1].Empty() {
		t.Errorf("row %d, %v in %+v", row, ok, f)
	}
}

func TestDrawingStaysInsideAndRendersSafely(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"word", " ", "\n", "日本", "e\u0301", "\x1b[31m", "\x00", "\u200b", "👩‍🔬", "\xff", "▶"}
	for i := range 2000 {
		c := New(20, 8)
		c.ASCII = i%2 == 0
		r := Rect{random.IntN(24) - 4, random.IntN(10) - 2, random.IntN(20), random.IntN(8)}
		s := ""
		for range random.IntN(9) {
			s += pieces[random.IntN(len(pieces))]
		}
		v := []float64{0, 0.4, -3, math.NaN(), math.Inf(1), math.MaxFloat64}[random.IntN(6)]
		c.Box(r, Box{Title: s, Note: s})
		c.Table(r, Table{Columns: []Column{{Title: s, Grow: true}, {Width: 3}}, Rows: i % 9, Selected: i%11 - 1, Top: i % 5,
			Cell: func(int, int) Span { return Bad.Span(s) }})
		c.Meter(r, v, Good)
		c.Sparkline(r, []float64{v, -v, 1}, Input)
		c.Paragraph(r, Muted.Span(s), Accent.Span(s))
		c.Line(r, Align(i%3), Series(-i).Span(s))
		c.Set(r, r.X, r.Y, []rune("\x1b日\u0301")[i%3], Text)

		for j, at := range c.cells {
			if !r.Contains(j%20, j/20) && at != blank {
				t.Fatalf("case %d: drew outside %v\n%s", i, r, c.Plain())
			}
		}
		plain := strings.Split(c.Plain(), "\n")
		for y, line := range strings.Split(ansi.Strip(c.ANSI([]Theme{dark, light, noColor}[i%3])), "\n") {
			bad := func(r rune) bool { return unicode.IsControl(r) || c.ASCII && r > '~' }
			if ansi.StringWidth(line) != 20 || strings.TrimRight(line, " ") != plain[y] || strings.ContainsFunc(plain[y], bad) {
				t.Fatalf("case %d: line %q, plain %q", i, line, plain[y])
			}
		}
	}
}

func TestColourComesInRuns(t *testing.T) {
	c := New(12, 1)
	c.Line(c.Bounds(), Left, Input.Span("ab"), Text.Span(" "), Input.Span("cd"), Text.On(Selection).Span("e"))
	if got := c.ANSI(dark); strings.Count(got, "\x1b") != 3 || strings.Count(got, ";48;") != 1 {
		t.Errorf("dark: %q", got)
	}
	if got := c.ANSI(noColor); got != "ab cd\x1b[0;7me\x1b[0m      " {
		t.Errorf("no colour: %q", got)
	}
}

// The threshold is WCAG's least contrast for graphics and large text.
func TestRolesContrastWithThePaper(t *testing.T) {
	for theme, paper := range map[Theme]float64{dark: 0.01, light: 1} {
		for role := Muted; role < roles; role++ {
			linear := linearRGB(theme, role)
			luminance := 0.2126*linear[0] + 0.7152*linear[1] + 0.0722*linear[2]
			ratio := (max(luminance, paper) + 0.05) / (min(luminance, paper) + 0.05)
			if ratio < 3 && !slices.Contains([]Style{Border, Selection}, role) {
				t.Errorf("theme %v, role %d: contrast %.1f", theme, role, ratio)
			}
		}
	}
}

// BenchmarkANSI renders a full 200×50 screen whose colour changes every eight cells.
func BenchmarkANSI(b *testing.B) {
	c := New(200, 50)
	for i := range 200 * 50 {
		c.Set(c.Bounds(), i%200, i/200, '█', Series(i/8))
	}
	b.ReportAllocs()
	for b.Loop() {
		c.ANSI(dark)
	}
}

func TestAnUprightBarHasNoSeams(t *testing.T) {
	c := New(1, 3)
	for y, glyph := range []rune("▂█▀") {
		c.Set(c.Bounds(), 0, y, glyph, Input)
	}
	const blue = "8;2;90;162;255"
	want := "\x1b[0;3" + blue + "m▂\x1b[0m\n\x1b[0;3" + blue + ";4" + blue + "m█\x1b[0m\n\x1b[0;7;3" + blue + "m▄\x1b[0m"
	if got := c.ANSI(dark); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := c.ANSI(noColor); got != c.Plain() {
		t.Errorf("without colour it is %q", got)
	}
}
