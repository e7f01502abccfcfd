package tensorfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFind(t *testing.T) {
	f := mustOpen(t, filepath.Join(recorded, "checkpoint.pth"))
	_, err := f.Find("")
	if wantError(t, err, "checkpoint.pth", "model.weight, model.tied"); !errors.Is(err, ErrSeveralTensors) {
		t.Errorf("%v does not wrap ErrSeveralTensors", err)
	}
	for name, want := range map[string]string{
		"model.wieght": `did you mean "model.weight"?`,
		"avg":          `did you mean "optimizer.state.0.avg"?`,
		"zzz":          "the file holds model.weight",
		"sparse":       "to_dense()",
	} {
		_, err := f.Find(name)
		wantError(t, err, want)
	}
	if info, err := mustOpen(t, filepath.Join(recorded, "plain.npy")).Find(""); err != nil || info.Name != "plain" || info.Bytes != 96 {
		t.Errorf("the only tensor is %v, %v", info, err)
	}
	if _, err := Open("absent.npy"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestNamesThatCollideAreBothKept(t *testing.T) {
	f, err := Decode([]byte(torchFile("}(U\x03a.0"+pickledVector(2, 1)+"U\x01a"+pickledVector(1, 1)+"\x85u")), "m")
	if err != nil {
		t.Fatal(err)
	}
	want := []Info{{Name: "a.0", DType: "float32", Shape: []int{2}, Bytes: 8}, {Name: "a.0#2", DType: "float32", Shape: []int{1}, Bytes: 4}}
	if got := f.Tensors(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestReadReusesRoomAndNoticesAShrunkenFile(t *testing.T) {
	path := writeFile(t, filepath.Join(t.TempDir(), "a.npy"), npyFile("|u1", "3,", "\x01\x02\x03"))
	f := mustOpen(t, path)
	room := make([]float32, 1, 8)
	if values, err := f.Read(room, ""); err != nil || !slices.Equal(values, []float32{1, 2, 3}) || &values[0] != &room[0] {
		t.Errorf("got %v, %v; want 1 2 3 in the given room", values, err)
	}
	if err := os.Truncate(path, 10); err != nil {
		t.Fatal(err)
	}
	_, err := f.Read(nil, "")
	wantError(t, err, "a.npy", "changed after it was opened")
}

// The names are those of PyTorch 2.13's state dicts.
func TestWhatAWeightIsOnlyComputedFromHasANote(t *testing.T) {
	notes := map[string]string{
		"a.weight_orig": "pruned", "a.weight_mask": "", "b.weight_v": "weight normalization", "b.weight_g": "",
		"c.weight_orig": "spectral", "c.weight_u": "", "c.weight_v": "", "e.proj_v": "", "e.proj_g": "",
		"d.parametrizations.weight.original0": "", "d.parametrizations.weight.original1": "parametrized",
	}
	var arrays []Array
	for name := range notes {
		arrays = append(arrays, Array{Name: name, Shape: []int{1}, Data: []float32{1}})
	}
	var data bytes.Buffer
	if err := WriteSafetensors(&data, arrays, nil); err != nil {
		t.Fatal(err)
	}
	for _, info := range mustOpen(t, writeFile(t, filepath.Join(t.TempDir(), "model"), data.String())).Tensors() {
		if want := notes[info.Name]; !strings.Contains(info.Note, want) || want == "" && info.Note != "" {
			t.Errorf("%s has the note %q, want %q", info.Name, info.Note, want)
		}
	}
}

func TestShards(t *testing.T) {
	const index, second = "model.safetensors.index.json", "model-00002-of-00002.safetensors"
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(recorded, "sharded"))); err != nil {
		t.Fatal(err)
	}
	inputs := mustOpen(t, dir).Paths()
	if len(inputs) != 3 {
		t.Errorf("the model reads %v; want the index and two shards", inputs)
	}

	text := `{"weight_map": {"b.weight": "` + second + `", "lost": "` + second + `"}}`
	for _, saved := range []string{text, "\xfe\xff" + strings.ReplaceAll(text, "", "\x00")[:2*len(text)]} { // and as UTF-16
		writeFile(t, filepath.Join(dir, index), saved)
		_, err := mustOpen(t, dir).Find("lost")
		wantError(t, err, "does not hold it")
	}
	for shard, want := range map[string]string{
		"../x.safetensors":   "outside its folder",
		"absent.safetensors": "shard absent.safetensors is missing",
		index:                "only be opened by its own path",
	} {
		writeFile(t, filepath.Join(dir, index), `{"weight_map": {"w": "`+shard+`"}}`)
		_, err := Open(dir)
		wantError(t, err, want)
	}
}

func TestFolderWithoutAnIndex(t *testing.T) {
	const first, second = "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"
	dir := t.TempDir()
	refused := func(want ...string) {
		t.Helper()
		_, err := Open(dir)
		wantError(t, err, want...)
	}
	refused("no model")
	writeFile(t, filepath.Join(dir, first), string(fixture(t, "sharded/"+first)))
	refused(second, "missing")
	writeFile(t, filepath.Join(dir, second), "version https://git-lfs.github.com/spec/v1\n")
	refused(second, "Git LFS")
	writeFile(t, filepath.Join(dir, second), string(fixture(t, "sharded/"+second)))
	if got := mustOpen(t, dir).Tensors(); len(got) != 3 {
		t.Errorf("got %v, want the three tensors of both shards", got)
	}
	writeFile(t, filepath.Join(dir, "other.safetensors"), "")
	refused("several models")
}

func TestSplitSpec(t *testing.T) {
	t.Chdir(t.TempDir())
	cases := map[string][2]string{
		"m.npz":                   {"m.npz", ""},
		"m.npz:":                  {"m.npz", ""},
		"m.npz:dense/kernel:0":    {"m.npz", "dense/kernel:0"},
		"run-12:30/m.PT:w":        {"run-12:30/m.PT", "w"},
		"folder:w:0":              {"folder", "w:0"},
		`C:\models\m.safetensors`: {`C:\models\m.safetensors`, ""},
		"C:/models/llama:w":       {"C:/models/llama", "w"},
		"":                        {"", ""},
	}
	if runtime.GOOS != "windows" {
		writeFile(t, "a.npy", "")
		writeFile(t, "a.npy:1", "")
		cases["a.npy:1"], cases["a.npy:1:w:0"], cases["a.npy:2"] = [2]string{"a.npy:1", ""}, [2]string{"a.npy:1", "w:0"}, [2]string{"a.npy", "2"}
	}
	for spec, want := range cases {
		if path, tensor := SplitSpec(spec); [2]string{path, tensor} != want {
			t.Errorf("%q splits as %q, %q; want %q", spec, path, tensor, want)
		}
	}
}

func TestSaveReadsBack(t *testing.T) {
	arrays := []Array{
		{"a", []int{2, 1}, []float32{1.5, -2}}, {"mask", []int{3}, []bool{true, false, true}}, {"scalar", nil, []float64{0.25}},
		{"codes", []int{1}, []int32{-7}}, {"empty", []int{0, 2}, []int64{}}, {"bytes", []int{1}, []uint8{200}},
	}
	want := map[string]string{
		"a": "float32[2 1] [1.5 -2]", "mask": "bool[3] [1 0 1]", "scalar": "float64[] [0.25]",
		"codes": "int32[1] [-7]", "empty": "int64[0 2] []", "bytes": "uint8[1] [200]",
	}
	for name, count := range map[string]int{"a.npy": 1, "a.NPZ": 6, "a.safetensors": 6} {
		path := filepath.Join(t.TempDir(), name)
		if err := Save(path, arrays); err != nil {
			t.Fatal(err)
		}
		f := mustOpen(t, path)
		if len(f.Tensors()) != count {
			t.Errorf("%s holds %v", name, f.Tensors())
		}
		for _, info := range f.Tensors() {
			values, err := f.Read(nil, info.Name)
			if got := fmt.Sprint(info.DType, info.Shape, values); err != nil || got != want[info.Name] {
				t.Errorf("%s: %s is %s, %v", name, info.Name, got, err)
			}
		}
	}
}

func TestWrittenNPYIsWhatNumPyWrites(t *testing.T) {
	values, err := mustOpen(t, filepath.Join(recorded, "plain.npy")).Read(nil, "")
	if err != nil {
		t.Fatal(err)
	}
	var got bytes.Buffer
	if err := writeFirstNPY(&got, []Array{{"", []int{2, 3, 4}, values}}); err != nil || !bytes.Equal(got.Bytes(), fixture(t, "plain.npy")) {
		t.Errorf("got %q, %v", got.Bytes(), err)
	}
}

func TestSaveRefusesAndLosesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "in.npz", "precious")
	one := Array{"a", []int{1}, []float32{1}}
	outputs := map[string]string{
		"out.txt": "must end in", "no/out.npz": "does not exist",
		"in.npz/out.npz": "not a directory", "folder.npz": "is a directory",
	}
	if err := os.Mkdir("folder.npz", 0o700); err != nil {
		t.Fatal(err)
	}
	for path, want := range outputs {
		wantError(t, Save(path, []Array{one}), want)
	}
	wantError(t, Save("in.npz", []Array{one, one}), "two arrays")
	wantError(t, Save("in.npz", []Array{{"a", []int{2}, []float32{1}}}), "do not fill")
	wantError(t, Save("in.npz", []Array{{"a", []int{1}, []int{1}}}), "unsupported type")
	if content, _ := os.ReadFile("in.npz"); string(content) != "precious" {
		t.Errorf("the input became %q", content)
	}
}
