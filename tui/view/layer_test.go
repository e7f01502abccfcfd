package view_test

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/layer"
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

func TestGPTQsSharesAreNotCutOff(t *testing.T) {
	s := snapshot(t, open(t, "view layer;layer layers.1.self_attn.v_proj;bits 3;axis 0;round-columns 1"))
	text := draw(&panel.Frame{Views: view.All, Snapshot: s, Highlight: "method"}, 129, 40)
	label := regexp.MustCompile(`-(\d+)%┤`).FindStringSubmatch(text)
	if label == nil {
		t.Fatalf("the shares have no axis:\n%s", text)
	}
	reach, _ := strconv.ParseFloat(label[1], 32)
	c := s.Charts.(*layer.Charts)
	first := c.Now.Order[0]
	left := c.Before.Rounded[first] - c.Now.Rounded[first]
	for _, j := range c.Now.Order[1:30] {
		if share := 100 * math.Abs(float64((c.Now.Rounded[j]-c.Before.Rounded[j])/left)); share > reach {
			t.Errorf("column %d takes %.0f %%, and the axis ends at %v", j, share, reach)
		}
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
