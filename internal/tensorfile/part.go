package tensorfile

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// joinSet opens the whole model in place of one of its shards. If it cannot, the shard stays open
// alone, and says what it is. If the shard has only one tensor, joinSet returns its name.
func (f *File) joinSet() (only string) {
	if f.format != "safetensors" && f.format != "pytorch" || len(f.paths) != 1 {
		return ""
	}
	dir, name := filepath.Dir(f.path), filepath.Base(f.path)
	entries, _ := os.ReadDir(dir)
	set := newFile(f.path)
	var err error
	switch index, homes := indexNaming(dir, name, entries); {
	case homes != nil:
		set.indexDir, set.paths = dir, []string{index}
		err = set.openIndexed(homes)
		if err == nil && slices.ContainsFunc(f.tensors, func(t tensor) bool { return !belongsIn(name, t.Name, homes) }) {
			err = errRepeatedNames
		}
	case shardNumber.MatchString(name):
		err = set.openSeries(dir, name)
	default:
		f.noteRank(name, entries)
		return ""
	}
	if err == nil && set.renamed > 0 {
		err = errRepeatedNames
	}
	if err != nil {
		_ = set.Close()
		f.note("This is only one shard of a set: %v.", err)
		return ""
	}
	if own := f.Tensors(); len(own) == 1 {
		only = own[0].Name
	}
	if len(set.tensors)+len(set.skipped) > len(f.tensors)+len(f.skipped) {
		set.note("This file is one shard of a model, so all its shards are opened.")
	}
	_ = f.Close()
	*f = *set
	return only
}

var errRepeatedNames = errors.New("the same tensor names are in several shards")

// indexNaming returns the index in dir that places tensors in the shard, if there is one.
func indexNaming(dir, shard string, entries []fs.DirEntry) (path string, homes map[string]string) {
	isIndex := func(name string) bool { return strings.Contains(name, ".index.") && extension(name) == ".json" }
	for _, name := range namesWhere(entries, isIndex) {
		path = filepath.Join(dir, name)
		if stat, err := os.Stat(path); err != nil || !stat.Mode().IsRegular() || stat.Size() > maxTextBytes {
			continue
		}
		text, _ := os.ReadFile(path)
		if homes = ShardIndex(text); slices.Contains(slices.Collect(maps.Values(homes)), shard) {
			return path, homes
		}
	}
	return "", nil
}

// rankNumber matches the names of what each GPU saves, such as consolidated.01.pth and mp_rank_01_model_states.pt.
var rankNumber = regexp.MustCompile(`(^consolidated\.|(?:^|[-_.])rank_?)\d+`)

// noteRank says if a file is one GPU's share. Such files do not say along which axes they were cut.
func (f *File) noteRank(name string, entries []fs.DirEntry) {
	unnumbered := func(name string) string { return rankNumber.ReplaceAllString(name, "${1}*") }
	if !rankNumber.MatchString(name) {
		return
	}
	ranks := namesWhere(entries, func(other string) bool { return unnumbered(other) == unnumbered(name) })
	if len(ranks) > 1 && slices.ContainsFunc(ranks, rankZero.MatchString) {
		f.note("This is one of %d files saved by different GPUs, so its tensors may be slices of the model's.", len(ranks))
	}
}

// rankZero tells ranks of GPUs from those of adapters, such as lora_rank_8.
var rankZero = regexp.MustCompile(`(consolidated\.|rank_?)0+\D`)
