package tensorfile

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
)

// Open lists the tensors of a file, or of a sharded model given its folder, its index or any of its shards.
func Open(path string) (*File, error) {
	f := newFile(path)
	var err error
	var only string
	if stat, statErr := os.Stat(path); statErr == nil && stat.IsDir() {
		err = f.openFolder(path)
	} else {
		f.indexDir = filepath.Dir(path)
		if err = f.openFile(); err == nil {
			only = f.joinSet()
		}
	}
	if err == nil {
		err = f.finishGGUF()
	}
	if err != nil {
		_ = f.Close()
		return nil, inFile(path, err)
	}
	f.decodeQuantized()
	f.noteReparametrized()
	if i, ok := f.byName[only]; ok {
		f.byName[""] = i // A shard of one tensor needs no name for it.
	}
	return f, nil
}

// Decode is Open for data in memory, which must not change afterwards. The name is for messages.
func Decode(data []byte, name string) (*File, error) {
	f := newFile(name)
	if err := f.parse(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))); err != nil {
		return nil, inFile(name, err)
	}
	if err := f.finishGGUF(); err != nil {
		return nil, inFile(name, err)
	}
	f.decodeQuantized()
	f.noteReparametrized()
	return f, nil
}

func (f *File) openFile() error {
	stat, err := os.Stat(f.path) // First, since opening a pipe would wait for its writer.
	switch {
	case err != nil:
		return err
	case stat.Mode()&fs.ModeNamedPipe != 0:
		return errors.New("it is a pipe, which can only be read as a live feed; save its content to a file first")
	case !stat.Mode().IsRegular():
		return errors.New("it is not an ordinary file")
	}
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	src, err := f.watch(file)
	if err != nil {
		return err
	}
	return f.parse(src)
}

// addStored lists a tensor whose values lie in row-major order at offset.
func (f *File) addStored(name string, t *dtype.Type, shape []int, src io.ReaderAt, offset int64) {
	info := describe(name, t, shape)
	fill := func(dst []float32) error { return t.Read(dst, io.NewSectionReader(src, offset, info.Bytes)) }
	f.addTensor(tensor{Info: info, fill: fill, raw: rawAt(src, offset)})
}

func describe(name string, t *dtype.Type, shape []int) Info {
	info := Info{Name: name, DType: t.Name, Shape: shape}
	info.Bytes = t.Size(info.Len())
	return info
}

func stem(path string) string {
	base := filepath.Base(path)
	return cmp.Or(strings.TrimSuffix(base, filepath.Ext(base)), "tensor")
}

var inputExtensions = []string{
	".safetensors", ".npy", ".npz", ".pt", ".pth", ".bin", ".ckpt", ".gguf", ".onnx", ".json", ".csv", ".tsv", ".txt",
}

// SplitSpec splits "FILE" or "FILE:TENSOR". Both parts may hold colons, so the longest path that
// exists wins. If none does, the split is the likeliest one, for the sake of the error to come.
func SplitSpec(spec string) (path, tensor string) {
	ends := pathEnds(spec)
	split := func(end int) (string, string) { return spec[:end], spec[min(end+1, len(spec)):] }
	for _, end := range slices.Backward(ends) {
		if _, err := os.Stat(spec[:end]); err == nil {
			return split(end)
		}
	}
	for _, end := range ends {
		if slices.Contains(inputExtensions, extension(spec[:end])) {
			return split(end)
		}
	}
	return split(ends[0])
}

// pathEnds returns every place where the path could end, in order.
func pathEnds(spec string) []int {
	var ends []int
	for i := 1; i < len(spec); i++ {
		if spec[i] == ':' && !endsDrive(spec, i) {
			ends = append(ends, i)
		}
	}
	return append(ends, len(spec))
}

func endsDrive(spec string, colon int) bool {
	beforeSlash := strings.HasPrefix(spec[colon:], `:\`) || strings.HasPrefix(spec[colon:], ":/")
	return colon < len(filepath.VolumeName(spec)) || colon == 1 && beforeSlash
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }
