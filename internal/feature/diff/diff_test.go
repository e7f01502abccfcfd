package diff_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/diff"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

type rig struct {
	*lab.Lab
	t *testing.T
}

func open(t *testing.T, dir string, commands ...string) rig {
	t.Helper()
	l, err := feature.All.Open(t.Context(), lab.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	r := rig{l, t}
	r.do(commands...)
	return r
}

func (r rig) try(command string) error {
	a, err := feature.All.ParseCommand(command)
	if err == nil {
		_, err = r.Apply(r.t.Context(), a)
	}
	return err
}

// do returns nil if the mode is not open afterwards.
func (r rig) do(commands ...string) *diff.Charts {
	r.t.Helper()
	for _, command := range commands {
		if err := r.try(command); err != nil {
			r.t.Fatalf("%s: %v", command, err)
		}
	}
	s, err := r.Snapshot(r.t.Context())
	if err != nil {
		r.t.Fatal(err)
	}
	charts, _ := s.Charts.(*diff.Charts)
	return charts
}

func (r rig) metric(name string) float64 {
	r.t.Helper()
	m, _ := feature.All.Metric(name)
	s, err := r.SnapshotOf(r.t.Context(), m.View)
	if err != nil {
		r.t.Fatal(err)
	}
	return m.Of(s)
}

// The formats are held to the gguf package by internal/conformance, and the decoders by internal/tensorfile.
func TestTheBuiltInCopyDecodesToWhatTheFormatsGive(t *testing.T) {
	r := open(t, "", "data toy-model", "against toy-model-q4")
	for tensor, format := range map[string]string{"embed.weight": "q4_0", "mlp.down.weight": "q4_0", "head.weight": "q8_0"} {
		r.do("tensor "+tensor, "format "+format)
		for _, name := range []string{"tensor-sqnr-db", "tensor-median-db", "tensor-bits"} {
			if got, want := r.metric("diff-"+name), r.metric(name); !(math.Abs(got-want) < 1e-4) {
				t.Errorf("%s: %s is %v, want %v", tensor, name, got, want)
			}
		}
	}
}

func TestAgainstIsAKnobLikeAnyOther(t *testing.T) {
	r := open(t, "", "data toy-model")
	if !math.IsNaN(r.metric("diff-tensors")) {
		t.Error("something is compared with nothing")
	}
	if c := r.do("turn against +", "histograms"); c == nil || c.Second != "toy-model-q4" || c.Histograms == nil {
		t.Fatalf("%+v", c)
	}
	for _, wrong := range []string{"against missing.gguf", "against gaussian", "tensor missing"} {
		if r.try(wrong) == nil {
			t.Errorf("%s is taken", wrong)
		}
	}
	if r.do("undo") != nil || !r.do("redo").ShowsHistograms || r.do("against none") != nil {
		t.Error("the mode does not follow the setting")
	}
	if c := r.do("turn against +", "data toy-model:conv.weight"); c.Selection().Name != "conv.weight" || len(c.Lines) != 9 {
		t.Errorf("with a tensor open: %+v", c)
	}
	if c := r.do("against toy-model-q4:conv.weight"); len(c.Lines) != 1 {
		t.Errorf("with a tensor of each: %+v", c)
	}
	if c := r.do("data gaussian"); c.Unavailable == "" {
		t.Errorf("against no checkpoint: %+v", c)
	}
}

func TestALineThatTheFirstDoesNotListCanBeSelected(t *testing.T) {
	const stack = "model.layers.0.block_sparse_moe.experts.*.w1.weight"
	if c := open(t, "../../checkpoint/names/testdata", "data mixtral.safetensors", "against mixtral.gguf").do("tensor "+stack, "sort name"); c.Selection().Name != stack {
		t.Errorf("%s is selected", c.Selection().Name)
	}
}

func TestTheSecondFileIsProtectedAndWatched(t *testing.T) {
	dir := t.TempDir()
	save := func(name string, values ...float32) {
		if err := tensorfile.Save(filepath.Join(dir, name), []tensorfile.Array{{Name: "x", Shape: []int{len(values)}, Data: values}}); err != nil {
			t.Fatal(err)
		}
	}
	save("a.npy", 3, 4)
	save("b.npy", 3, 3.5)
	r := open(t, dir, "data a.npy", "against b.npy", "slices", "undo")
	if c := r.do(); c == nil || c.Selection().SQNR != 20 || !slices.Contains(r.State().Files, dir+string(os.PathSeparator)+"b.npy") {
		t.Fatalf("%+v, with the files %q", c, r.State().Files)
	}
	save("b.npy", 3, 4, 5)
	_ = r.try("histograms")
	if _, err := r.Snapshot(t.Context()); err == nil || !strings.Contains(err.Error(), "set against again") {
		t.Errorf("after a change: %v", err)
	}
	if c := r.do("against b.npy"); c.Selection().Skipped == "" {
		t.Errorf("the new file is not read: %+v", c.Selection())
	}
}
