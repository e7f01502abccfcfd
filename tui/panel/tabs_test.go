package panel

import (
	"strings"
	"testing"
)

func TestNineTabsFitBesideTheStatus(t *testing.T) {
	titles := strings.Fields("Quantize Observe Gradients Inspect Channels Model Train Language Layer")
	header := func(open, width int) (line string) {
		for _, tab := range Tabs(titles, open, width) {
			line += tab.Number + tab.Title
		}
		return line
	}
	if got, want := header(2, 80), " 1Quan 2Obs 3Gradients  4Insp 5Chan 6Model 7Train 8Lang 9Layer"; got != want {
		t.Errorf("at 80 columns the tabs are %q, want %q", got, want)
	}
	for width := 72; width <= 140; width++ {
		for open, title := range titles {
			if line := header(open, width); len(line)+len(" catching up ") > width || !strings.Contains(line, title) || !strings.Contains(line, " 9") {
				t.Errorf("at %d columns with %s open, the tabs are %q", width, title, line)
			}
		}
	}
}
