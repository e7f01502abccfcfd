package dataset

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/quantscope/quantscope/internal/hub"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/story"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/shell"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// FileInfo says where a tensor was read from.
type FileInfo struct {
	Path, Format  string
	Tensor, DType string
	Paths         []string // every file read, shards included
	Tensors       []string // all the names in the file
}

// Open opens the file of FILE or FILE:TENSOR, a built-in checkpoint, or the numbers of a literal.
func Open(spec, dir string) (file *tensorfile.File, tensor string, err error) {
	if IsLiteral(spec) {
		file, err = tensorfile.Decode([]byte(spec), "the pasted tensor")
		return file, "", err
	}
	if tensor, ok := builtInTensor(spec); ok {
		file, err = openBuiltIn(spec)
		return file, tensor, err
	}
	path, tensor, err := Locate(spec, dir)
	if err != nil {
		return nil, "", err
	}
	if spec == "-" || tensorfile.IsFeed(path) {
		return nil, "", lab.UsageErrorf("%s is a live feed, which %s", safetext.Quoted(spec), shell.Or("can only be opened from the command line", "a browser cannot open"))
	}
	file, err = tensorfile.Open(path)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(spec, `./\:`) {
		return nil, "", lab.Unknown("file or built-in source", spec, append(SourceNames(), ToyModel, QuantizedToyModel, story.Name))
	}
	if err != nil {
		return nil, "", err
	}
	return file, nameIn(file, tensor), nil
}

// ReadTensor reads the one tensor that spec names, as [Open] takes it.
func ReadTensor(spec string) (lab.Batch, FileInfo, error) {
	file, name, err := Open(spec, "")
	if err != nil {
		return lab.Batch{}, FileInfo{}, err
	}
	defer file.Close()
	info, err := file.Find(name)
	if err != nil {
		return lab.Batch{}, FileInfo{}, err
	}
	values, err := file.Read(nil, info.Name)
	return lab.Batch{Values: values, Shape: info.Shape}, fileInfoOf(spec, file, info), err
}

func fileInfoOf(spec string, file *tensorfile.File, stored tensorfile.Info) FileInfo {
	info := FileInfo{Format: file.Format(), Tensor: stored.Name, DType: stored.DType}
	if !IsLiteral(spec) && !IsBuiltIn(spec) {
		info.Path, info.Paths = file.Path(), file.Paths()
	}
	for _, t := range file.Tensors() {
		info.Tensors = append(info.Tensors, t.Name)
	}
	return info
}

// Locate returns the file that a data setting names, found from dir or in the
// Hugging Face cache, and the tensor. It downloads nothing.
func Locate(spec, dir string) (path, tensor string, err error) {
	if hub.IsAddress(spec) {
		return hub.Locate(spec)
	}
	if err := hub.RefuseWebAddress(spec); err != nil {
		return "", "", err
	}
	path, tensor = tensorfile.SplitSpec(ResolvePath(spec, dir))
	return path, tensor, nil
}

// Split is [Locate], with no path for a model that is not in the cache.
func Split(spec, dir string) (path, tensor string) {
	path, tensor, _ = Locate(spec, dir)
	return path, tensor
}

// ResolvePath finds a path from dir.
func ResolvePath(path, dir string) string {
	if dir == "" || filepath.IsAbs(path) || hub.IsAddress(path) {
		return path
	}
	// Join would also clean the slashes in a tensor's name.
	return dir + string(filepath.Separator) + path
}

// IsLiteral reports whether a data setting holds the numbers themselves, as a
// JSON list or a pasted printout does.
func IsLiteral(spec string) bool {
	spec = strings.TrimSpace(spec)
	if strings.HasPrefix(spec, "[") {
		return strings.HasSuffix(spec, "]")
	}
	return strings.HasSuffix(spec, ")") && (strings.Contains(spec, "tensor(") || strings.Contains(spec, "array("))
}

// Label is short enough for the settings panel.
func Label(spec string) string {
	switch {
	case spec == "-":
		return "standard input"
	case IsLiteral(spec):
		return "pasted tensor"
	}
	spec = strings.TrimPrefix(spec, hub.Scheme)
	if colon := strings.LastIndex(spec, ":"); colon > 1 && colon < len(spec)-1 {
		return safetext.Line(spec[colon+1:])
	}
	return safetext.Line(filepath.Base(spec))
}
