package svg

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/tui/canvas"
)

type document struct {
	Groups []struct {
		Paths []struct {
			D string `xml:"d,attr"`
		} `xml:"path"`
		Texts []struct {
			X    int    `xml:"x,attr"`
			Text string `xml:",chardata"`
		} `xml:"text"`
	} `xml:"g"`
}

// read draws lines, and returns what an XML parser finds: the paths, and each text after its x.
func read(t *testing.T, lines ...string) (paths string, texts []string) {
	c := canvas.New(40, len(lines))
	for y, line := range lines {
		c.Text(c.Bounds().Row(y), line, canvas.Input)
	}
	var doc document
	if err := xml.Unmarshal([]byte(Encode(c, canvas.Theme{})), &doc); err != nil {
		t.Fatalf("%q: %v", lines, err)
	}
	for _, g := range doc.Groups {
		for _, p := range g.Paths {
			paths += p.D
		}
		for _, text := range g.Texts {
			texts = append(texts, fmt.Sprint(text.X, " ", text.Text))
		}
	}
	return paths, texts
}

func TestTextStaysTextInItsColumns(t *testing.T) {
	_, texts := read(t, `<script a="b">&amp;  x│y 重e`+"\u0301\x1b")
	want := []string{`0 <script a="b">&amp;`, "252 x y", "312 重", "330 e\u0301", "336 ?"}
	if !slices.Equal(texts, want) {
		t.Errorf("got %q, want %q", texts, want)
	}
}

func TestEveryCharacterIsWellFormed(t *testing.T) {
	lines := []string{"a\uffff\ufffe\xff\x00]]>"}
	for r := rune(0); r < 0x10000; r += 16 {
		line := make([]rune, 16)
		for i := range line {
			line[i] = r + rune(i)
		}
		lines = append(lines, string(line))
	}
	if _, texts := read(t, lines...); len(texts) == 0 {
		t.Error("no text is left")
	}
}

// A cell is 12 by 24, so a dot's place is 6 by 6, and an eighth is 1.5 across or 3 down.
func TestShapesAreWhereUnicodePutsThem(t *testing.T) {
	for glyphs, want := range map[string]string{
		"⠁": "M3 3l0 0", "⢀": "M9 21l0 0", "⠒⠒": "M3 9l18 0", "⡇\n⡇": "M3 3l0 42", "⡠⠊": "M21 3l-18 18", "⠅": "M3 3l0 0M3 15l0 0",
		"▁": "M0 21h12v3h-12z", "███": "M0 0h36v24h-36z", " ▏": "M12 0h1.5v24h-1.5z", "▐▐": "M6 0h6v24h-6zM18 0h6v24h-6z",
		"▉": "M0 0h10.5v24h-10.5z", "───": "M0 12h36",
	} {
		if paths, _ := read(t, strings.Split(glyphs, "\n")...); paths != want {
			t.Errorf("%s is %s, want %s", glyphs, paths, want)
		}
	}
}

func TestNoBlockOrBrailleIsLeftToAFont(t *testing.T) {
	for glyph := '▀'; glyph <= '⣿'; glyph++ {
		if glyph == '▟'+1 {
			glyph = '⠁'
		}
		if paths, texts := read(t, string(glyph)); paths == "" || texts != nil {
			t.Errorf("%c is the path %q and the text %q", glyph, paths, texts)
		}
	}
}

func TestReverseVideoAndWashesHaveABackground(t *testing.T) {
	c := canvas.New(3, 1)
	c.Line(c.Bounds(), canvas.Left, canvas.Text.Reverse().Span("a"), canvas.Text.On(canvas.Selection).Span(" "))
	picture := Encode(c, canvas.Theme{Light: true})
	for _, want := range []string{`<rect .*fill="#ffffff"`, `d="M0 0h12v24h-12z"`, `d="M12 0h12v24h-12z"`, `fill="#ffffff">a<`} {
		if !regexp.MustCompile(want).MatchString(picture) {
			t.Errorf("no %s in\n%s", want, picture)
		}
	}
}
