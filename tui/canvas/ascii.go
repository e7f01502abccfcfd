package canvas

import (
	"math/bits"
	"strings"
)

// standIns gives glyphs the ASCII character that takes their cell, and the
// spelling, if they have one, for text that is free to grow.
var standIns = []struct {
	glyphs   string
	cell     byte
	spelling string
}{
	{"×", 'x', "x"}, {"−–", '-', "-"}, {"·", '.', "*"}, {"±", '+', "+-"}, {"²", '2', "^2"}, {"½", 'h', "1/2"},
	{"√", 'v', "sqrt "}, {"∂", 'd', "d"}, {"Σ", 'S', "sum"}, {"≈", '~', "~"}, {"≤", '<', "<="}, {"≥", '>', ">="},
	{"→", '>', "->"}, {"…", '~', "..."}, {"µ", 'u', "u"}, {"’", '\'', "'"}, {"\u00a0", ' ', " "}, {"⠒", '.', "-"},
	{"─━╌╍┄┅┈┉╴╶╸╺—‑⁻", '-', ""}, {"│┃║╵╷╹╻▏▕", '|', ""}, {"┊┋┆┇╎╏░⋮", ':', ""}, {"═≡▬", '=', ""},
	{"■▣", '#', ""}, {"▒‰", '%', ""}, {"▁▂␣", '_', ""}, {"▃▄▅○◦◯°□◇", 'o', ""}, {"▎▍⌊⌈⟦", '[', ""}, {"⌋⌉⟧", ']', ""},
	{"▀▔“”″", '"', ""}, {"‘′", '\'', ""}, {"◀◂◄←⇐‹«⟨", '<', ""}, {"▶▸►⇒›»⟩❯↦⇥", '>', ""}, {"▲▴△↑⇧", '^', ""},
	{"▼▾▽↓✓✔", 'v', ""}, {"●•★☆✱◉", '*', ""}, {"◆♦", '@', ""}, {"✗✘✕╳", 'x', ""}, {"∙⋅", '.', ""}, {"∼≃⋯↔↕", '~', ""},
	{"╱÷⁄", '/', ""}, {"╲", '\\', ""}, {"≠⚠", '!', ""}, {"⁺", '+', ""}, {"\u2009\u202f", ' ', ""},
	{"⁰₀", '0', ""}, {"¹₁", '1', ""}, {"₂", '2', ""}, {"³₃", '3', ""}, {"⁴₄", '4', ""},
	{"⁵₅", '5', ""}, {"⁶₆", '6', ""}, {"⁷₇", '7', ""}, {"⁸₈∞", '8', ""}, {"⁹₉", '9', ""},
	{"α", 'a', ""}, {"β", 'b', ""}, {"δ", 'd', ""}, {"ε∈", 'e', ""}, {"γ", 'g', ""}, {"ᵢ", 'i', ""}, {"λ", 'l', ""},
	{"ηⁿ", 'n', ""}, {"π", 'p', ""}, {"σ", 's', ""}, {"μ", 'u', ""}, {"ŷ", 'y', ""},
	{"Δ∆∇", 'D', ""}, {"ℒ", 'L', ""}, {"⏸‖", 'P', ""}, {"↵⏎↺↻", 'R', ""}, {"∑", 'S', ""},
}

var asciiFor, spellings = func() (map[rune]byte, *strings.Replacer) {
	cells, pairs := map[rune]byte{}, []string{" · ", ", "} // between spaces, a dot parts the items of a list
	for _, row := range standIns {
		for _, glyph := range row.glyphs {
			if cells[glyph] = row.cell; row.spelling != "" {
				pairs = append(pairs, string(glyph), row.spelling)
			}
		}
	}
	return cells, strings.NewReplacer(pairs...)
}()

// Spell writes the mathematical signs and punctuation of text in ASCII.
func Spell(text string) string { return spellings.Replace(text) }

// toASCII is the one character that stands for a glyph.
func toASCII(glyph rune) byte {
	if stand, ok := asciiFor[glyph]; ok {
		return stand
	}
	switch {
	case glyph >= '─' && glyph <= '╿':
		return '+'
	case glyph >= '▀' && glyph <= '▟':
		return '#'
	case glyph >= '⠀' && glyph <= '⣿':
		return " ..::**##"[bits.OnesCount8(uint8(glyph))]
	}
	return '?'
}
