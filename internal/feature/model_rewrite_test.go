package feature_test

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

func writeCheckpoint(t *testing.T, path string, first ...float32) {
	t.Helper()
	arrays := []tensorfile.Array{{Name: "a", Shape: []int{len(first)}, Data: first}, {Name: "b", Shape: []int{3}, Data: []float32{1, 2.1, -3}}}
	if err := tensorfile.Save(path, arrays); err != nil {
		t.Fatal(err)
	}
}

func TestARewrittenCheckpointIsNeverMixedWithTheOldOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "last.safetensors")
	writeCheckpoint(t, path, 1, 0.3)
	b := open(t, "tensor=a data="+path)
	b.do("view model")
	writeCheckpoint(t, path, 1, 0.3, 50)
	if err := b.try("bits 3"); err != nil {
		t.Fatal(err)
	}
	if _, err := b.Snapshot(t.Context()); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Fatalf("the new file was measured under the old listing: %v", err)
	}
	if err := b.try("data " + path); err != nil {
		t.Fatal(err)
	}
	if got := b.do("tensor a").Model.Selection(); got.Max != 50 {
		t.Errorf("after reopening, the greatest value is %v", got.Max)
	}
}

func TestNonFiniteWeightsAreNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "diverged.safetensors")
	writeCheckpoint(t, path, 1, 0.3, float32(math.NaN()))
	if insight := open(t, "data="+path).do().Insight; !strings.Contains(insight, "a holds 1 NaN or Inf") {
		t.Error(insight)
	}
}

func TestThereIsNoNextTradeWithoutATensor(t *testing.T) {
	if trade, ok := open(t, "filter=zzz data="+dataset.ToyModel).do().Model.NextTrade(1); ok {
		t.Error(trade)
	}
}

func TestUndoNeverPutsAnOldScaleOnANewFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "last.safetensors")
	writeCheckpoint(t, path, 1, 0.3)
	b := open(t, "data="+path+":b")
	b.do("open a")
	writeCheckpoint(t, path, 1, 0.3, 50)
	if err := b.try("data " + path + ":a"); err != nil || !strings.Contains(b.Notice(), "the new file's") {
		t.Fatalf("reading the file again gives %v, and the notice %q", err, b.Notice())
	}
	writeCheckpoint(t, path, 1, 0.3)
	if err := b.try("open b"); err != nil || !strings.Contains(b.Notice(), "the new file's") {
		t.Fatalf("another tensor gives %v, and the notice %q", err, b.Notice())
	}
	if err := b.try("undo"); err == nil || !strings.Contains(err.Error(), "changed since that step") {
		t.Errorf("undo gives %v", err)
	}
}
