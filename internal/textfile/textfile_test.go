package textfile

import (
	"strings"
	"testing"
)

func TestEveryWayOfSavingReadsAlike(t *testing.T) {
	for name, saved := range map[string]string{
		"UTF-8":             "1\n–é",
		"UTF-8 with a mark": "\xef\xbb\xbf1\r\n–é",
		"UTF-16 LE":         "\xff\xfe1\x00\r\x00\n\x00\x13\x20\xe9\x00",
		"UTF-16 BE":         "\xfe\xff\x001\x00\r\x20\x13\x00\xe9",
		"Windows-1252":      "1\r\n\x96\xe9",
	} {
		if got := Decode([]byte(saved)); got != "1\n–é" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAnAccentReadsWhereverItStands(t *testing.T) {
	for _, before := range []int{0, 1022, 1023, 1024, 5000} {
		for _, count := range []int{1, 511, 512, 513, 2000} {
			start := strings.Repeat("x", before)
			for _, accent := range []string{"é", "\xe9"} {
				if got := Decode([]byte(start + strings.Repeat(accent, count))); got != start+strings.Repeat("é", count) {
					t.Errorf("%d times %q after %d bytes is misread", count, accent, before)
				}
			}
		}
	}
}
