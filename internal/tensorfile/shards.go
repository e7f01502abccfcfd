package tensorfile

import (
	"cmp"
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

	"github.com/quantscope/quantscope/internal/textfile"
)

const maxShards = 4096

// shardNumber matches the end of a name such as model-00001-of-00003.safetensors.
var shardNumber = regexp.MustCompile(`([-_])(\d+)(-of-(\d+)(?:\.[A-Za-z]\w*)+)$`)

// folderChoices says what a folder stands for: the files that match the earliest pattern.
var folderChoices = []string{
	"model.safetensors.index.json", "model.safetensors", "*.safetensors.index.json", "*.safetensors",
	"*.bin.index.json", "*_model*.bin", "*.gguf", "*.pt*", "*.ckpt", "*.np[yz]", "*.onnx",
}

// FolderChoice returns those of a folder's files that it stands for, as far as their names tell.
func FolderChoice(names []string) (chosen []string) {
	for i := 0; i < len(folderChoices) && len(chosen) == 0; i++ {
		chosen = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			matches, _ := filepath.Match(folderChoices[i], strings.ToLower(name))
			return !matches || !slices.Contains(inputExtensions, extension(name))
		})
	}
	return chosen
}

func (f *File) openFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if names := FolderChoice(namesWhere(entries, func(string) bool { return true })); len(names) > 0 {
		return f.openOnlyModel(dir, names)
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return extension(e.Name()) == ".distcp" }) {
		return errDistributed
	}
	// Models come under many more names: .sft, .pth.tar, model.bin, or no extension.
	names := namesWhere(entries[:min(len(entries), maxShards)], func(name string) bool { return holdsTensors(filepath.Join(dir, name)) })
	if len(names) > 0 {
		return f.openOnlyModel(dir, names)
	}
	return errors.New("it is a folder with no model in it (no .safetensors, .gguf, PyTorch or NumPy files)")
}

// namesWhere leaves out hidden files.
func namesWhere(entries []fs.DirEntry, wanted func(name string) bool) (names []string) {
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && wanted(name) {
			names = append(names, name)
		}
	}
	return names
}

// SeriesOf is the same for all the shards of a numbered series. For any other file it is the name.
func SeriesOf(name string) string { return shardNumber.ReplaceAllString(name, "${1}*$3") }

func (f *File) openOnlyModel(dir string, names []string) error {
	var models []string
	for _, name := range names {
		models = append(models, SeriesOf(name))
	}
	slices.Sort(models)
	if models = slices.Compact(models); len(models) > 1 {
		return fmt.Errorf("the folder holds several models (%s); name one of the files", firstFew(models))
	}
	if shardNumber.MatchString(names[0]) {
		return f.openSeries(dir, names[0])
	}
	part := newFile(filepath.Join(dir, names[0]))
	part.indexDir = dir
	if err := part.openFile(); err != nil {
		_ = part.Close()
		return inPart(names[0], inFile(part.path, err))
	}
	return f.merge(part, names[0], nil)
}

// openSeries opens every shard that the name of one of them promises. Of N, they are numbered
// from 1 to N, or from 0 to N-1, or from 0 to N.
func (f *File) openSeries(dir, member string) error {
	match := shardNumber.FindStringSubmatch(member)
	total, err := strconv.Atoi(match[4])
	if err != nil || total > maxShards {
		return fmt.Errorf("%s claims %s shards; the limit is %d", member, match[4], maxShards)
	}
	entries, err := os.ReadDir(filepath.Clean(dir))
	if err != nil {
		return err
	}
	present := map[int]string{}
	for _, entry := range entries {
		if name := entry.Name(); SeriesOf(name) == SeriesOf(member) && shardNumber.MatchString(name) {
			number, _ := strconv.Atoi(shardNumber.FindStringSubmatch(name)[2])
			present[number] = name
		}
	}
	first, last := 1, total
	if present[0] != "" {
		if first = 0; present[total] == "" {
			last--
		}
	}
	var names []string
	for i := first; i <= last; i++ {
		missing := fmt.Sprintf("%s%s%0*d%s", strings.TrimSuffix(member, match[0]), match[1], len(match[2]), i, match[3])
		names = append(names, cmp.Or(present[i], missing))
	}
	if !slices.Contains(names, member) {
		return fmt.Errorf("%s has a number that does not fit a set of %d", member, total)
	}
	return f.openShards(dir, names, nil)
}

// ShardIndex returns the file that holds each tensor, or nil if text is not an index of shards.
func ShardIndex(text []byte) map[string]string {
	var index struct {
		WeightMap map[string]string `json:"weight_map"`
	}
	start := textfile.Decode(text[:min(len(text), 1024)]) // a table is not worth decoding twice
	if !strings.HasPrefix(strings.TrimSpace(start), "{") || json.Unmarshal([]byte(textfile.Decode(text)), &index) != nil {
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
	f.skipped, f.ggufParts = append(f.skipped, part.skipped...), append(f.ggufParts, part.ggufParts...)
	maps.Copy(f.metadata, part.metadata)
	for _, sentence := range part.notes {
		f.note("%s", sentence)
	}
	for _, t := range part.tensors {
		if !belongsIn(name, t.Tied, homes) {
			t.Tied = ""
		}
		if belongsIn(name, t.Name, homes) {
			f.addTensor(t)
		}
	}
	if len(f.tensors) > maxTensors {
		return errTooManyTensors
	}
	return nil
}

func belongsIn(shard, tensor string, homes map[string]string) bool {
	home, listed := homes[tensor]
	return !listed || home == shard
}

// inPart names a file within a folder, in place of its whole path.
func inPart(name string, err error) error {
	return fmt.Errorf("%s: %w", name, errors.Unwrap(err))
}
