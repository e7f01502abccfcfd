package tui

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/scenarios"
)

func TestKeysOfTheModelView(t *testing.T) {
	r := newRig(t, Options{}, lab.Assignment{Name: "data", Value: lab.ToyModel}, lab.Assignment{Name: "symmetric", Value: "true"})
	r.want("▸ mlp.down.weight", "loses 63 of its 64 rows")
	r.keys("down", "down", "enter") // faster than the lab
	equal(t, "view", r.snapshot.View, lab.QuantizeView)
	equal(t, "tensor", r.snapshot.Input.File.Tensor, "mlp.up.weight")
	r.keys("6")
	r.want("▸ mlp.up.weight ●")
	r.keys("w", "}")
	equal(t, "the next choice", r.snapshot.Describe(), "4-bit symmetric, per channel on axis 0")
	before := r.snapshot.Model.Selection()
	r.keys("<")
	if after := r.snapshot.Model.Selection(); after.BitsPerValue >= before.BitsPerValue {
		t.Errorf("< went from %v to %v bits", before.BitsPerValue, after.BitsPerValue)
	}
	r.keys("/", "attn -qkv", "enter", "end")
	r.want("▸ attn.out.weight", "1 of 9")
	r.keys("\\", "shift+down", "right")
	equal(t, "format", r.snapshot.Format.String(), "fp8-e4m3")
	equal(t, "tensors", len(r.snapshot.Model.Tensors), 9)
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
		equal(t, "selected", r.snapshot.Model.Selection().Name, name)
		r.keys("enter")
		equal(t, "values of "+name, r.snapshot.Input.Len, i+1)
		equal(t, "values of "+name+" in a replay", replayedMoment(t, r.worker.lab).Input.Len, i+1)
		r.keys("6")
		r.keys("up")
	}
	r.keys(":", "tensor auto", "enter")
	equal(t, "the first row", r.snapshot.Model.Selected, 0)
	r.keys(":", `data `+path+`:"w "`, "enter")
	equal(t, "opened by its quoted name", r.snapshot.Input.File.Tensor, "w ")
}

func replayedMoment(t *testing.T, l *lab.Lab) *lab.Snapshot {
	t.Helper()
	path := filepath.Join(t.TempDir(), "moment.yaml")
	if err := scenarios.SaveMoment(l, path); err != nil {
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
	if _, err := player.PlayAll(t.Context(), func(*scenarios.Outcome, *scenarios.ChallengeOutcome) error { return nil }); err != nil {
		t.Fatal(err)
	}
	snapshot, err := player.Lab().Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}
