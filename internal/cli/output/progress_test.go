package output

import (
	"strings"
	"testing"
)

func TestProgressLeavesABlankLine(t *testing.T) {
	var out strings.Builder
	p := &Progress{to: &out}
	p.Show(0.5, 1000, 2000, "steps")
	p.Clear()
	const line = "[############            ]  50 %, 1,000 of 2,000 steps"
	if want := "\r" + line + "\r" + strings.Repeat(" ", len(line)) + "\r"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}
