package view_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view"
)

// A last bit can tip one of GPTQ's roundings and move any bar, so the screens are compared by their words and frames.
var drawn = regexp.MustCompile(`[-\d.▁-▏░▲·⠀-⣿ ─]+`)

func TestGoldenLayerScreens(t *testing.T) {
	l, got := open(t, "view layer;axis 0"), ""
	for _, commands := range []string{"algorithm rtn", "round-columns 30", "algorithm awq", "algorithm rtn;activation-bits 4;smooth 0.5", "smooth none;rotate"} {
		for line := range strings.SplitSeq(commands, ";") {
			action, _ := feature.All.ParseCommand(line)
			apply(t, l, action)
		}
		got += draw(&panel.Frame{Views: view.All, Snapshot: snapshot(t, l)}, 53, 20) + "\n"
	}
	got += draw(&panel.Frame{Views: view.All, Snapshot: snapshot(t, l)}, 129, 40) + "\n"
	path := filepath.Join("testdata", "layer.txt")
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil || drawn.ReplaceAllString(strings.ReplaceAll(string(want), "\r\n", "\n"), "") != drawn.ReplaceAllString(got, "") {
		t.Errorf("the screens differ (%v); look at them, then run with -update:\n%s", err, got)
	}
}

func TestTheLayersAxesHoldStillWhileAlphaTurns(t *testing.T) {
	l := open(t, "view layer;activation-bits 4")
	labels := func(alpha string) []string {
		apply(t, l, lab.SetAction("smooth", alpha))
		return regexp.MustCompile(`\S+┤`).FindAllString(draw(&panel.Frame{Views: view.All, Snapshot: snapshot(t, l)}, 129, 40), -1)
	}
	if before, after := labels("0.1"), labels("1"); len(before) < 10 || !slices.Equal(before, after) {
		t.Errorf("the y labels went from %q to %q", before, after)
	}
}
