package tensorfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile/onnx"
)

func (f *File) parseONNX(src *io.SectionReader) error {
	model, err := onnx.Parse(src, f.openExternal)
	if err != nil {
		return err
	}
	f.format = "onnx"
	maps.Copy(f.metadata, model.Metadata)
	for _, t := range model.Tensors {
		if t.Err != nil {
			f.skip(t.Name, t.Err)
		}
		if t.Read != nil {
			info := Info{Name: t.Name, DType: t.DType, Shape: t.Shape, Bytes: t.Bytes, Stored: t.Stored, Note: t.Note, Tied: t.Tied}
			f.addTensor(tensor{Info: info, fill: t.Read, hidden: t.Hidden})
		}
	}
	if model.InputMajor {
		f.note("ONNX keeps a MatMul's weight as [in, out], so its output channels lie along axis 1, and a row is an input channel.")
	}
	return nil
}

// openExternal opens a file of an ONNX model's data.
func (f *File) openExternal(location string) (*io.SectionReader, error) {
	src, err := f.openBeside(location)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("its weights are in %s, which is missing from its folder (an incomplete download?)", quote(location))
	} else if err != nil {
		return nil, fmt.Errorf("its external data %s: %w", quote(location), err)
	}
	return src, nil
}

func (f *File) openBeside(location string) (*io.SectionReader, error) {
	location = filepath.FromSlash(strings.ReplaceAll(location, `\`, "/"))
	switch {
	case len(f.paths) == 0:
		return nil, errors.New("it can only be read if the model is opened by its path")
	case len(f.paths) > maxShards:
		return nil, fmt.Errorf("the model names more than the limit of %d files", maxShards)
	case !filepath.IsLocal(location):
		return nil, errOutsideFolder
	}
	path := filepath.Join(filepath.Dir(f.path), location)
	if err := checkLinks(path, f.path); err != nil {
		return nil, err
	}
	if stat, err := os.Stat(path); err == nil && !stat.Mode().IsRegular() {
		return nil, errors.New("it is not an ordinary file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return f.watch(file)
}

var errOutsideFolder = errors.New("it is outside the model's folder")

// checkLinks lets links lead only into the model's folder, or into the
// one that the model itself is a link into, as in Hugging Face's cache.
func checkLinks(data, model string) error {
	var targets [3]string
	for i, path := range [3]string{data, filepath.Dir(model), model} {
		resolved, err := filepath.EvalSymlinks(path)
		if err != nil {
			return err
		}
		if targets[i], err = filepath.Abs(resolved); err != nil {
			return err
		}
	}
	for _, dir := range []string{targets[1], filepath.Dir(targets[2])} {
		if within, err := filepath.Rel(dir, targets[0]); err == nil && filepath.IsLocal(within) {
			return nil
		}
	}
	return errOutsideFolder
}
