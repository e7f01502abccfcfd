package tui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/train"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/screen"
)

func trainRig(t *testing.T) rig {
	return newRig(t, Options{}, lab.Assignment{Name: "view", Value: train.View}, lab.Assignment{Name: "bits", Value: "2"})
}

func TestASmallScreenShowsThePinnedRun(t *testing.T) {
	r := trainRig(t)
	r.keys("n", "p", "right", "n")
	r.want("pinned 2 bits", "2.06 kB", "2.87 kB", "⠒pinned", " pt ▼")
	r.keys(":layer-3-bits 4", "enter", "p")
	r.want("pinned 3/3/4")
	r.keys("c")
	r.want("p pins a run")
}

func TestAPinCutsNoMetricsName(t *testing.T) {
	for _, view := range []string{tensor.QuantizeView, train.View} {
		r := trainRig(t)
		r.keys(":view "+view, "enter", "p", "right", "n", "left", "n")
		for _, size := range [][2]int{{80, 24}, {80, 40}, {120, 40}} {
			r.send(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
			_, result, _ := strings.Cut(r.text(), " Result ")
			for _, line := range strings.Split(result, "\n")[1 : screen.BriefMetrics+1] {
				if side := string([]rune(line)[:screen.SideWidth(r.canvas.Bounds())]); strings.Contains(side, "…") {
					t.Errorf("%s at %v: %s", view, size, side)
				}
			}
		}
	}
}

func TestARecordingChecksAPinAmidQuickKeysAndTellsOfAnUndo(t *testing.T) {
	r, path := trainRig(t), filepath.Join(t.TempDir(), "demo.yaml")
	r.record(path)
	r.keys("n", "p", "right", "n", "u")
	r.send(r.worker.Recorder.Flush(r.worker.Lab))
	r.want("Undone. Now the network is at step 0. The recording drops what was undone", "REC")
	if text, _ := os.ReadFile(path); !strings.Contains(string(text), "- pin\n  - expect: {train-steps: 1,") {
		t.Errorf("no check of the pin in\n%s", text)
	}
}
