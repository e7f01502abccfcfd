//go:build unix

package e2e

import (
	"strings"
	"testing"
)

func TestSlidesOfAFileAndOfALesson(t *testing.T) {
	s := prepare(t, binary).with("demo.yaml", demo)
	s.runPiped("play", "demo.yaml", "--slides", "demo.html")
	page := s.file("demo.html")
	mustContain(t, page, "<title>One more bit</title>", "There are 16 levels.", "Now there are 64.", "3/3")
	if got := strings.Count(page, "<svg"); got != 3 {
		t.Errorf("%d pictures for 3 stops", got)
	}
	s.runPiped("play", "demo.yaml", "--slides", "demo.html")
	if s.file("demo.html") != page {
		t.Error("a second run gave other bytes")
	}
	s.runPiped("play", "clipping", "--slides", "clipping.html")
	mustContain(t, s.file("clipping.html"), "<summary>Solution</summary>")
}
