package compat

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/quant"
)

func TestLessonsKeepTheirNamesAndProgress(t *testing.T) {
	lesson := regexp.MustCompile(`(?m)^\W*\d+\W+?(-|started|done)\W+([\w-]+)`)
	marks := func(list string) map[string]string {
		marks := map[string]string{}
		for _, match := range lesson.FindAllStringSubmatch(list, -1) {
			marks[match[2]] = match[1]
		}
		return marks
	}
	eachRelease(t, func(t *testing.T, dir string) {
		list := quantscope(t, dir, "learn", "--list")
		got, want := marks(list), marks(readFile(t, filepath.Join(dir, "lessons.txt")))
		if len(want) == 0 {
			t.Fatal("lessons.txt lists no lesson")
		}
		for name, mark := range want {
			if got[name] != mark {
				t.Errorf("the lesson %s is marked %q, want %q, in\n%s", name, got[name], mark, list)
			}
		}
	})
}

// A state file gives the library the parameters that it gave the released command.
func TestTheLibraryLoadsStateFiles(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		for _, preset := range []string{"activation", "weight", "per-channel-weight", "histogram"} {
			var want struct {
				Scale     []float32 `json:"scale"`
				ZeroPoint []float32 `json:"zero_point"`
			}
			check(t, json.Unmarshal([]byte(readFile(t, filepath.Join(dir, "results", "state-"+preset+".json"))), &want))
			config, err := quant.Preset(preset)
			check(t, err)
			module, err := quant.CPU().NewFakeQuantize(config)
			check(t, err)
			t.Cleanup(module.Free)
			check(t, module.LoadState(strings.NewReader(readFile(t, filepath.Join(dir, "states", preset+".safetensors")))))
			got, err := module.Params()
			check(t, err)
			if !slices.Equal(got.Scale, want.Scale) || !slices.Equal(got.ZeroPoint, want.ZeroPoint) {
				t.Errorf("%s: got %v and %v, want %v", preset, got.Scale, got.ZeroPoint, want)
			}
		}
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
