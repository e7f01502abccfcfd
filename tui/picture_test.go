package tui

import (
	"os"
	"strings"
	"testing"
)

func TestScreenIsSavedInANewFile(t *testing.T) {
	t.Chdir(t.TempDir())
	contents := func(path string) string { text, _ := os.ReadFile(path); return string(text) }
	r := newRig(t, Options{})
	r.keys("ctrl+s", "ctrl+s")
	r.want("Saved the screen to screen-2.svg.")
	first := contents("screen-1.svg")
	equal(t, "the picture has the chart's title", strings.Contains(first, ">Input counts<"), true)
	equal(t, "the second picture", contents("screen-2.svg"), first)

	r.keys("right", ":save-svg screen-1.svg", "enter")
	r.want("screen-1.svg exists already")
	equal(t, "the file that was there", contents("screen-1.svg"), first)
	r.keys(":save-svg mine.svg", "enter")
	equal(t, "the picture shows the prompt", strings.Contains(contents("mine.svg"), "save-svg"), false)
}
