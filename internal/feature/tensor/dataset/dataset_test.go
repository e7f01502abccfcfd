package dataset

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

func save(t *testing.T, path string, values []float32, names ...string) string {
	t.Helper()
	var arrays []tensorfile.Array
	for _, name := range names {
		arrays = append(arrays, tensorfile.Array{Name: name, Shape: []int{len(values)}, Data: values})
	}
	if err := tensorfile.Save(path, arrays); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, l *Loader, key Key) *Dataset {
	t.Helper()
	d, err := l.Dataset(key, "", false)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestASavedFeedStreamsAllItsArrays(t *testing.T) {
	path := filepath.Join(t.TempDir(), "feed.npy")
	var content []byte
	for _, batch := range [][]float32{{1, 2}, {3, 4}, {5, 6}} {
		array, _ := os.ReadFile(save(t, path, batch, "x"))
		content = append(content, array...)
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	if d := load(t, &Loader{}, NewKey(path, 0, 0, true)); d.Slices != 3 || !slices.Equal(d.whole.Values, []float32{1, 2, 3, 4, 5, 6}) {
		t.Errorf("got %d batches of %v", d.Slices, d.whole)
	}
	if d := load(t, &Loader{}, NewKey(path, 0, 0, false)); d.Kind != WholeCheckpoint {
		t.Errorf("taken whole it is of kind %v", d.Kind)
	}
}

func TestAReplacedFileIsNeverTakenForTheOldOne(t *testing.T) {
	var l Loader
	path := save(t, filepath.Join(t.TempDir(), "m.safetensors"), []float32{1}, "a", "b")
	key := NewKey(path+":a", 0, 0, false)
	old := load(t, &l, key)
	if err := os.Truncate(path, 20); err != nil {
		t.Fatal(err)
	}
	if err := old.Listing.Read(func(checkpoint.Source) error { return nil }); err == nil || !strings.Contains(err.Error(), "the old file's") {
		t.Errorf("the old listing gives %v", err)
	}
	l.ForgetChanged(key)
	if _, err := l.Dataset(key, "", false); err == nil {
		t.Error("half a file was read")
	}
	if l.KeepOnly(key, old.Version); load(t, &l, key) != old {
		t.Error("the failure cost the old values")
	}

	save(t, path, []float32{2, 3}, "a", "b")
	l.ForgetChanged(key)
	now := load(t, &l, key)
	if got := now.ChangeSince(old.Info); !strings.Contains(got, "the new file's") || len(now.whole.Values) != 2 {
		t.Errorf("the values are %v, and the notice %q", now.whole.Values, got)
	}
	if now.Restores(old.Info) == nil || now.Restores(now.Info) != nil {
		t.Error("only the same file can restore a step")
	}
}
