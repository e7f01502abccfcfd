// Package tensorfile reads tensors from the files people have, and writes results.
//
// A file's format is told from its content. Opening reads only headers; values are read on
// demand, as row-major float32. Errors name the file and are safe to print on a terminal. Tensor
// names and metadata are returned as the file has them: pass them through safetext to show them.
package tensorfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile/gguf"
)

// ErrSeveralTensors means that a tensor must be named, because the file holds more than one.
var ErrSeveralTensors = errors.New("name one as FILE:TENSOR")

// Info describes a tensor. A scalar has an empty, non-nil shape. Bytes is the size as stored,
// before any compression.
type Info struct {
	Name, DType string
	Shape       []int
	Bytes       int64
	// Stored names the quantized format that the values are decoded from, such as
	// "gptq int4/g128", and is empty for plain numbers. Bytes then includes its scales.
	Stored string
	// Note is a sentence on anything that the reader had to assume.
	Note string
	// Tied names an earlier tensor that has the very same storage.
	Tied string
}

// StoredBits returns what a value takes in the file.
func (i Info) StoredBits() float64 { return 8 * float64(i.Bytes) / float64(max(i.Len(), 1)) }

// Len returns the number of values.
func (i Info) Len() int { return device.Product(i.Shape) }

// Skipped is a tensor that is in the file but cannot be read.
type Skipped struct{ Name, Reason string }

// File is an open collection of tensors. Its methods are safe for concurrent use.
type File struct {
	path, format string
	indexDir     string // Where an index's shards are; empty for a shard, and for data in memory.
	paths        []string
	tensors      []tensor
	byName       map[string]int
	renamed      int
	skipped      []Skipped
	notes        []string
	metadata     map[string]string
	ggufParts    []gguf.Metadata // One for each file.
	closers      []io.Closer
}

type tensor struct {
	Info
	fill func(dst []float32) error
	// raw reads the stored bytes, row-major and little-endian, since float32 cannot hold
	// a word of packed codes. It is nil where a format has no use for it.
	raw    func(dst []byte) error
	hidden bool // it is not listed, but opens by its name
}

func newFile(path string) *File {
	return &File{path: path, byName: map[string]int{}, metadata: map[string]string{}}
}

func (f *File) add(info Info, fill func(dst []float32) error) {
	f.addTensor(tensor{Info: info, fill: fill})
}

// addTensor lists a tensor. A name that is taken gains a number, so that nothing is lost.
func (f *File) addTensor(t tensor) {
	t.Name = cmp.Or(t.Name, stem(f.path))
	for name := t.Name; f.has(t.Name); f.renamed++ {
		t.Name = fmt.Sprintf("%s#%d", name, f.renamed+2)
	}
	f.byName[t.Name] = len(f.tensors)
	f.tensors = append(f.tensors, t)
}

func (f *File) has(name string) bool {
	_, ok := f.byName[name]
	return ok
}

func (f *File) skip(name string, reason error) {
	f.skipped = append(f.skipped, Skipped{cmp.Or(name, stem(f.path)), safetext.Line(reason.Error())})
}

// Path returns the path that was opened, or the name given to Decode.
func (f *File) Path() string { return f.path }

// Paths returns every file on disk that f reads, shards included.
func (f *File) Paths() []string { return slices.Clone(f.paths) }

// Format returns "safetensors", "npy", "npz", "pytorch", "gguf", "onnx" or "text".
func (f *File) Format() string { return f.format }

// Tensors lists the readable tensors in the file's order, without the codes and
// scales that a decoded weight is made from.
func (f *File) Tensors() []Info {
	infos := make([]Info, 0, len(f.tensors))
	for _, t := range f.tensors {
		if !t.hidden {
			infos = append(infos, t.info())
		}
	}
	return infos
}

func (t tensor) info() Info {
	t.Shape = append([]int{}, t.Shape...)
	return t.Info
}

// Skipped lists the tensors that cannot be read, each with its reason.
func (f *File) Skipped() []Skipped { return slices.Clone(f.skipped) }

// Metadata returns the notes stored beside the tensors.
func (f *File) Metadata() map[string]string { return maps.Clone(f.metadata) }

// Close releases the files on disk.
func (f *File) Close() error {
	var errs []error
	for _, closer := range f.closers {
		errs = append(errs, closer.Close())
	}
	return errors.Join(errs...)
}

// Find describes the named tensor. The empty name means the only tensor; if there are several,
// the error wraps ErrSeveralTensors.
func (f *File) Find(name string) (Info, error) {
	t, err := f.find(name)
	if err != nil {
		return Info{}, inFile(f.path, err)
	}
	return t.info(), nil
}

func (f *File) find(name string) (tensor, error) {
	if i, ok := f.byName[name]; ok {
		return f.tensors[i], nil
	}
	var names []string
	for _, t := range f.tensors {
		if !t.hidden {
			names = append(names, t.Name)
		}
	}
	if name == "" && len(names) == 1 {
		return f.find(names[0])
	}
	for _, s := range f.skipped {
		if s.Name == name || name == "" && len(names) == 0 {
			return tensor{}, fmt.Errorf("tensor %s cannot be read: %s", quote(s.Name), s.Reason)
		}
	}
	if len(names) == 0 {
		return tensor{}, errors.New("the file holds no tensors that can be read")
	}
	if name == "" {
		return tensor{}, fmt.Errorf("the file holds %d tensors (%s); %w", len(names), firstFew(names), ErrSeveralTensors)
	}
	if near := safetext.Suggest(name, names); near != "" {
		return tensor{}, fmt.Errorf("no tensor named %s; did you mean %s?", quote(name), quote(near))
	}
	return tensor{}, fmt.Errorf("no tensor named %s; the file holds %s", quote(name), firstFew(names))
}

func firstFew(names []string) string {
	shown := make([]string, min(len(names), 6))
	for i := range shown {
		shown[i] = shorten(names[i])
	}
	list := strings.Join(shown, ", ")
	if more := len(names) - len(shown); more > 0 {
		return fmt.Sprintf("%s and %d more", list, more)
	}
	return list
}

// Read returns the named tensor's values in row-major order, in dst if its capacity allows.
// A tensor of more than MaxValues values, or larger than the free memory, is refused.
func (f *File) Read(dst []float32, name string) ([]float32, error) {
	t, err := f.find(name)
	if err != nil {
		return nil, inFile(f.path, err)
	}
	if dst, err = resize(dst, t.Len()); err == nil {
		err = t.fill(dst)
	}
	if endedEarly(err) {
		err = errors.New("its data ends early: the file is truncated, or changed after it was opened")
	}
	if err != nil {
		return nil, inFile(f.path, fmt.Errorf("tensor %s: %w", quote(t.Name), err))
	}
	return dst, nil
}
