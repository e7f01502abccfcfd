package feature_test

import (
	"fmt"
	"testing"

	"github.com/quantscope/quantscope/internal/feature/channels"
	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/tensor"
)

// cachedParts is all of a view that rests on what a batch remembers.
func cachedParts(t *testing.T, b bench, view string) string {
	t.Helper()
	s, err := b.viewOf(view)
	if err != nil {
		t.Fatal(err)
	}
	switch view {
	case tensor.QuantizeView:
		return fmt.Sprint(s.Quantize.Error, s.Quantize.Output)
	case model.View:
		return fmt.Sprint(s.Params, s.Result)
	case gradients.View:
		return fmt.Sprint(s.Gradients.Error)
	}
	return fmt.Sprint(s.Channels)
}

func TestACachedSnapshotEqualsAFreshOne(t *testing.T) {
	const start = "data=uneven-channels size=512 bits=4"
	commands := []string{
		"observer mse", "observer percentile", "percentile 90", "observer minmax", "symmetric", "undo", "turn scale +", "scale 1e-4", "scale 300",
		"zero-point 3", "bits 3", "signed", "assign 50", "undo", "redo", "stream", "outlier", "shift", "learn 2", "observe on",
		"axis 0", "channel 3", "axis 1", "channel 5", "axis none", "group 4", "index 9", "group none", "float-zero-point", "undo",
		"format nf4", "format fp8-e4m3", "format int", "seed 2", "data laplace", "reset",
	}
	used := open(t, start)
	for i, command := range commands {
		used.do(command)
		for _, view := range []string{model.View, tensor.QuantizeView, gradients.View, channels.View} {
			fresh := open(t, start) // which has drawn nothing yet
			for _, command := range commands[:i+1] {
				if err := fresh.try(command); err != nil {
					t.Fatal(err)
				}
			}
			if got, want := cachedParts(t, used, view), cachedParts(t, fresh, view); got != want {
				t.Fatalf("after %q, %s has\n%s\nwant\n%s", commands[:i+1], view, got, want)
			}
		}
	}
}
