package tensorfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// shardOf holds one tensor of the one value, as safetensors.
func shardOf(name string, value byte) string {
	return safetensorsFile(`{"`+name+`":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}`, 0) + string([]byte{value})
}

func folderOf(t *testing.T, namesAndContents ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(namesAndContents); i += 2 {
		writeFile(t, filepath.Join(dir, namesAndContents[i]), namesAndContents[i+1])
	}
	return dir
}

func TestAShardOpensItsSet(t *testing.T) {
	a, b := shardOf("a", 1), shardOf("b", 2)
	pickled := func(name string, length uint64) string {
		return torchFile("}U\x01" + name + pickledVector(length, 1) + "s")
	}
	const index = `{"weight_map": {"a": "first.sft", "b": "second.sft"}}`
	for name, files := range map[string][]string{ // The first file is the one that is named.
		"from 1":      {"m-00002-of-00002.safetensors", b, "m-00001-of-00002.safetensors", a, "other-00001-of-00002.safetensors", a},
		"from 0":      {"m-00001-of-00002.safetensors", b, "m-00000-of-00002.safetensors", a},
		"from 0 to N": {"m-00001-of-00001.safetensors", b, "m-00000-of-00001.safetensors", a},
		"a variant":   {"m_2-of-2.fp16.safetensors", b, "m_1-of-2.fp16.safetensors", a},
		"PyTorch":     {"pytorch_model-00002-of-00002.bin", pickled("b", 2), "pytorch_model-00001-of-00002.bin", pickled("a", 1)},
		"an index":    {"second.sft", b, "first.sft", a, "model.safetensors.index.json", index},
	} {
		t.Run(name, func(t *testing.T) {
			dir := folderOf(t, files...)
			f := mustOpen(t, filepath.Join(dir, files[0]))
			wantNote(t, f, "all its shards are opened")
			if only, err := f.Find(""); listed(f) != "a b" || only.Name != "b" || len(f.Paths()) < 2 {
				t.Errorf("it lists %q from %v; the shard's own tensor is %v, %v", listed(f), f.Paths(), only, err)
			}
			if name != "from 1" && listed(mustOpen(t, dir)) != "a b" {
				t.Errorf("the folder lists %q", listed(mustOpen(t, dir)))
			}
		})
	}
}

func TestASeriesWithoutLeadingZeros(t *testing.T) {
	var files []string
	for i := 1; i <= 10; i++ {
		files = append(files, fmt.Sprintf("m-%d-of-10.safetensors", i), shardOf(fmt.Sprint(i), 0))
	}
	if got := listed(mustOpen(t, filepath.Join(folderOf(t, files...), "m-10-of-10.safetensors"))); got != "1 2 3 4 5 6 7 8 9 10" {
		t.Error(got)
	}
}

func TestAShardThatOpensAloneSaysSo(t *testing.T) {
	const first, second, index = "m-00001-of-00002.safetensors", "m-00002-of-00002.safetensors", "m.safetensors.index.json"
	own, other := shardOf("w", 2), shardOf("w", 1)
	for _, c := range []struct {
		note  string
		files []string
	}{
		{"only one shard of a set: shard " + first + " is missing", []string{second, own}},
		{"Git LFS", []string{second, own, first, "version https://git-lfs.github.com/spec/v1\n"}},
		{"the same tensor names", []string{second, own, first, other}},
		{"the same tensor names", []string{"b", own, "a", other, index, `{"weight_map": {"w": "a", "v": "b"}}`}},
		{"shard a is missing", []string{"b", own, index, `{"weight_map": {"v": "a", "w": "b"}}`}},
		{"one of 2 files saved by different GPUs", []string{"consolidated.01.pth", own, "consolidated.00.pth", other}},
		{"one of 2 files saved by different GPUs", []string{"mp_rank_00_model_states.pt", own, "mp_rank_01_model_states.pt", other}},
		{"", []string{"lora_rank_8.safetensors", own, "lora_rank_16.safetensors", other}},
		{"", []string{"m-00001-of-00001.safetensors", own}},
		{"", []string{"b", own, "a", other, index, `{"weight_map": {"w": "a"}}`}},
	} {
		f := mustOpen(t, filepath.Join(folderOf(t, c.files...), c.files[0]))
		wantNote(t, f, c.note)
		if values, err := f.Read(nil, "w"); listed(f) != "w" || fmt.Sprint(values) != "[2]" {
			t.Errorf("%s lists %q, and w is %v, %v", c.files[0], listed(f), values, err)
		}
	}
}

func TestAFolderFindsItsModelByContent(t *testing.T) {
	spaced := " \n" + `{"w":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}`
	for name, content := range map[string]string{
		"model_best.pth.tar": string(fixture(t, "whole-model.pt")), "model.bin": string(fixture(t, "legacy.bin")),
		"flux.sft": shardOf("w", 1), "weights": safetensorsFile(spaced, 1), "m.pt2": string(fixture(t, "exported.pt2")),
	} {
		dir := folderOf(t, name, content, "config.json", "{}", "log.csv", "1.5,2", "code.zip", zipFile("train.py", ""))
		if got := mustOpen(t, dir).Paths(); len(got) != 1 || filepath.Base(got[0]) != name {
			t.Errorf("the folder of %s reads %v", name, got)
		}
		writeFile(t, filepath.Join(dir, "copy"), content)
		_, err := Open(dir)
		wantError(t, err, "several models", name)
	}
}

func TestAFileThatIsWrittenToIsNotReadOn(t *testing.T) {
	for _, name := range []string{"plain.npy", "dict.npy", "compressed.npz", "types.safetensors", "checkpoint.pth", "repacked.pt", "legacy.bin", "types.gguf"} {
		content := string(fixture(t, name))
		for how, changed := range map[string]string{"overwritten": strings.Repeat("\x01", len(content)), "cut at its end": content[:len(content)-1]} {
			path := filepath.Join(folderOf(t, name, content), name)
			if err := os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
				t.Fatal(err)
			}
			f := mustOpen(t, path)
			writeFile(t, path, changed)
			if _, err := f.Read(nil, f.Tensors()[0].Name); !errors.Is(err, ErrChanged) {
				t.Errorf("%s, %s, gives %v", name, how, err)
			}
		}
	}
}
