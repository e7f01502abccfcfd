package glossary

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEachSpellingLeadsToItsOwnShortEntry(t *testing.T) {
	sentenceEnd := regexp.MustCompile(`\.( |$)`)
	for _, topic := range Topics() {
		for _, term := range topic.Terms {
			if n := len(sentenceEnd.FindAllString(term.Means, -1)); n < 1 || n > 2 || len(term.Means) > 180 {
				t.Errorf("%s needs one or two short sentences, not %q", term.Name, term.Means)
			}
			for _, spelling := range append([]string{term.Name}, term.Also...) {
				if found := In("(" + spelling + ")"); len(found) != 1 || found[0] != term || Lookup(spelling) != term {
					t.Errorf("%q does not lead to %s alone", spelling, term.Name)
				}
			}
		}
	}
}

func TestMentions(t *testing.T) {
	for text, want := range map[string][]string{
		"The Zero-Point and two zero points":   {"Zero-Point=zero point", "zero points=zero point"},
		"a log scale, and a scale":             {"log scale=log scale", "scale=scale"},
		"rescale the encoder, at zero. Point":  nil,
		"zero   point":                         nil,
		"23.5 dB by learnable-2020, in q4_0.":  {"dB=dB", "learnable-2020=learnable-2020", "q4_0=q4_0"},
		"√α is no fake\nquantization of codes": {"α=migration strength", "fake\nquantization=fake quantization", "codes=code"},
	} {
		var got []string
		for _, m := range Mentions(text) {
			got = append(got, text[m.Start:m.End]+"="+m.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q has %q, want %q", text, got, want)
		}
	}
	if term := Lookup(" sqnr "); term == nil || !strings.HasPrefix(term.Means, "Signal-to-quantization-noise ratio") {
		t.Errorf("sqnr is %v", term)
	}
}
