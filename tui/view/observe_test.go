package view_test

import (
	"strings"
	"testing"

	"github.com/quantscope/quantscope/tui/view"
)

func TestARaceSaysIfItStartedLate(t *testing.T) {
	for commands, want := range map[string]string{
		"race all;stream 5":               " Race ─",
		"stream 5;race all;stream 2":      " Race from batch 5 ─",
		"stream 5;race all;data drifting": " Race ─",
	} {
		if text := view.All.Text(snapshot(t, open(t, "view observe;"+commands)), 80, 0, false); !strings.Contains(text, want) {
			t.Errorf("%s: no %q in\n%s", commands, want, text)
		}
	}
}
