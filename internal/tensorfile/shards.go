package tensorfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const maxShards = 4096

// shardNumber matches the end of a name such as model-00001-of-00003.safetensors.
var shardNumber = regexp.MustCompile(`-(\d+)-of-(\d+)(\.\w+)$`)

// folderChoices says what a folder stands for: the files that match the earliest pattern.
var folderChoices = []string{
	"model.safetensors.index.json", "model.safetensors", "*.safetensors.index.json", "*.safetensors",
	"*.bin.index.json", "*_model*.bin", "*.gguf", "*.pt*", "*.ckpt", "*.np[yz]", "*.onnx",
}

func (f *File) openFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, pattern := range folderChoices {
		var models []string // A numbered series counts once.
		var first string
		for _, entry := range slices.Backward(entries) {
			name := entry.Name()
			matches, _ := filepath.Match(pattern, strings.ToLower(name))
			if matches && name[0] != '.' && slices.Contains(inputExtensions, extension(name)) {
				first, models = name, append(models, shardNumber.ReplaceAllString(name, "-*-of-$2$3"))
			}
		}
		slices.Sort(models)
		switch models = slices.Compact(models); {
		case len(models) > 1:
			return fmt.Errorf("the folder holds several models (%s); name one of the files", firstFew(models))
		case len(models) == 0:
		case shardNumber.MatchString(first):
			return f.openSeries(dir, first)
		default:
			part, err := Open(filepath.Join(dir, first))
			if err != nil {
				return inPart(first, err)
			}
			return f.merge(part, first, nil)
		}
	}
	return errors.New("it is a folder with no model in it (no .safetensors, .gguf, PyTorch or NumPy files)")
}

// openSeries opens every shard that the name of one of them promises.
func (f *File) openSeries(dir, member string) error {
	match := shardNumber.FindStringSubmatch(member)
	total, err := strconv.Atoi(match[2])
	if err != nil || total < 1 || total > maxShards {
		return fmt.Errorf("%s claims %s shards; the limit is %d", member, match[2], maxShards)
	}
	names := make([]string, total)
	for i := range names {
		names[i] = fmt.Sprintf("%s-%0*d-of-%s%s", strings.TrimSuffix(member, match[0]), len(match[1]), i+1, match[2], match[3])
	}
	return f.openShards(dir, names, nil)
}

// shardIndex returns the file that holds each tensor, or nil if text is not an index of shards.
func shardIndex(text []byte) map[string]string {
	var index struct {
		WeightMap map[string]string `json:"weight_map"`
	}
	if !hasPrefix(bytes.TrimSpace(text), "{") || json.Unmarshal(text, &index) != nil {
		return nil
	}
	return index.WeightMap
}

func (f *File) openIndexed(homes map[string]string) error {
	if f.indexDir == "" {
		return errors.New("it is an index of shards, which can only be opened by its own path")
	}
	names := slices.Compact(slices.Sorted(maps.Values(homes)))
	if len(names) == 0 || len(names) > maxShards {
		return fmt.Errorf("the index names %d shards; it must name from 1 to %d", len(names), maxShards)
	}
	if err := f.openShards(f.indexDir, names, homes); err != nil {
		return err
	}
	skipped := map[string]bool{}
	for _, s := range f.skipped {
		skipped[s.Name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(homes)) {
		if !f.has(name) && !skipped[name] {
			f.skip(name, fmt.Errorf("the index places it in %s, which does not hold it", homes[name]))
		}
	}
	return nil
}

func (f *File) openShards(dir string, names []string, homes map[string]string) error {
	for _, name := range names {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the index names the shard %s, which is outside its folder", quote(name))
		}
		shard := newFile(filepath.Join(dir, name))
		if err := shard.openFile(); err != nil {
			_ = shard.Close()
			if errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("shard %s is missing (an incomplete download?)", shorten(name))
			}
			return inPart("shard "+name, inFile(shard.path, err))
		}
		if err := f.merge(shard, name, homes); err != nil {
			return err
		}
	}
	return nil
}

// merge takes over a part's tensors, except those that an index places in another file.
func (f *File) merge(part *File, name string, homes map[string]string) error {
	f.format = part.format
	f.paths, f.closers = append(f.paths, part.paths...), append(f.closers, part.closers...)
	f.skipped = append(f.skipped, part.skipped...)
	maps.Copy(f.metadata, part.metadata)
	for _, sentence := range part.notes {
		f.note("%s", sentence)
	}
	for _, t := range part.tensors {
		if home, listed := homes[t.Name]; !listed || home == name {
			f.addTensor(t)
		}
	}
	if len(f.tensors) > maxTensors {
		return errTooManyTensors
	}
	return nil
}

// inPart names a file within a folder, in place of its whole path.
func inPart(name string, err error) error {
	return fmt.Errorf("%s: %w", name, errors.Unwrap(err))
}
