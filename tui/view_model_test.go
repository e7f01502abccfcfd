package tui

import (
	"path/filepath"
	"slices"
	"testing"

	checkpointview "github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/scenarios/record"
)

func TestKeysOfTheModelView(t *testing.T) {
	r := newRig(t, Options{}, lab.Assignment{Name: "data", Value: dataset.ToyModel}, lab.Assignment{Name: "symmetric", Value: "true"})
	r.want("▸ mlp.down.weight", "loses 63 of its 64 rows")
	r.keys("down", "down", "enter") // faster than the lab
	equal(t, "view", r.Snapshot.View, tensor.QuantizeView)
	equal(t, "tensor", r.data().Input().File.Tensor, "mlp.up.weight")
	r.keys("6")
	r.want("▸ mlp.up.weight ●")
	r.keys("w", "}")
	equal(t, "the next choice", r.Snapshot.Describe(), "4-bit symmetric, per channel on axis 0")
	before := r.Snapshot.Charts.(*checkpointview.Charts).Selection()
	r.keys("<")
	if after := r.Snapshot.Charts.(*checkpointview.Charts).Selection(); after.BitsPerValue >= before.BitsPerValue {
		t.Errorf("< went from %v to %v bits", before.BitsPerValue, after.BitsPerValue)
	}
	r.keys("/", "attn -qkv", "enter", "end")
	r.want("▸ attn.out.weight", "1 of 9")
	r.keys("\\", "shift+down", "right")
	equal(t, "format", r.Snapshot.Format.String(), "fp8-e4m3")
	equal(t, "tensors", len(r.Snapshot.Charts.(*checkpointview.Charts).Tensors), 9)
}

func TestAwkwardNamesAreSelectedOpenedAndReplayed(t *testing.T) {
	names := []string{"w", " w", "w ", "auto", `"auto"`, `" w"`} // the smallest first
	var arrays []tensorfile.Array
	for i, name := range names {
		arrays = append(arrays, tensorfile.Array{Name: name, Shape: []int{i + 1}, Data: slices.Repeat([]float32{1}, i+1)})
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "model.safetensors")
	if err := tensorfile.Save(path, arrays); err != nil {
		t.Fatal(err)
	}
	r := newRig(t, Options{}, lab.Assignment{Name: "data", Value: path}, lab.Assignment{Name: "sort", Value: "size"})
	r.keys("end")
	for i, name := range names {
		equal(t, "selected", r.Snapshot.Charts.(*checkpointview.Charts).Selection().Name, name)
		r.keys("enter")
		equal(t, "values of "+name, r.data().Input().Len, i+1)
		equal(t, "values of "+name+" in a replay", tensor.Of(replayedMoment(t, r.worker.Lab)).Input.Len, i+1)
		r.keys("6")
		r.keys("up")
	}
	r.keys(":", "tensor auto", "enter")
	equal(t, "the first row", r.Snapshot.Charts.(*checkpointview.Charts).Selected, 0)
	r.keys(":", `data `+path+`:"w "`, "enter")
	equal(t, "opened by its quoted name", r.data().Input().File.Tensor, "w ")
}

func replayedMoment(t *testing.T, l *lab.Lab) *lab.Snapshot {
	t.Helper()
	path := filepath.Join(t.TempDir(), "moment.yaml")
	if err := record.SaveMoment(l, path); err != nil {
		t.Fatal(err)
	}
	s, err := scenarios.Load(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	player, err := scenarios.NewPlayer(t.Context(), s, lab.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer player.Close()
	if _, err := player.PlayAll(t.Context(), func(*scenarios.Outcome) error { return nil }); err != nil {
		t.Fatal(err)
	}
	snapshot, err := player.Lab().Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}
