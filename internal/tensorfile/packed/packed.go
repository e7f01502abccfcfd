// Package packed finds the weights that a checkpoint keeps as codes and scales under several
// names, and decodes them. It knows tensors by name, type and shape, and nothing of file formats.
//
// Every format comes down to (level(code) - zero point) * scale, with one scale for each block of
// a matrix. The product is taken in float32, where a library would round it to its model's type.
// Finding reads no codes: only the few bytes in which a format records a shape or a convention.
package packed

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// Tensor is a tensor as its file holds it. DType is PyTorch's name for its type.
type Tensor struct {
	Name, DType string
	Shape       []int
	Bytes       int64
	// Read gives its values in row-major order. Raw gives its bytes, and may be nil.
	Read func(dst []float32) error
	Raw  func(dst []byte) error
}

// Weight is what some tensors stand for together.
type Weight struct {
	// Name is that of the float original, DType the type of one code, and Stored the whole format.
	Name, DType, Stored string
	Shape               []int
	// Note says what had to be assumed.
	Note string
	// Parts are the tensors that it is made of, its codes first.
	Parts []*Tensor
	// Decode writes its values, and is safe for concurrent use. It is nil if Err says why there
	// are none, and for a tensor that stays as it is and only gains a Note.
	Decode func(dst []float32) error
	Err    error
}

// Source is a checkpoint.
type Source struct {
	Tensors []*Tensor
	// Config is called at most once, and not at all for a checkpoint of plain floats.
	Config func() Config
	// Partial tells that these are the tensors of one shard among several.
	Partial bool
}

// Find returns the quantized weights of a checkpoint, and the codes that cannot be decoded.
// No tensor is a part of two.
func Find(src Source) []Weight {
	src.Config = sync.OnceValue(src.Config)
	f := &finder{Source: src, byName: make(map[string]*Tensor, len(src.Tensors)), taken: map[*Tensor]bool{}}
	for _, t := range src.Tensors {
		f.byName[t.Name] = t
	}
	for _, t := range src.Tensors {
		if read, name := f.formatOf(t); read != nil && !f.taken[t] {
			l := f.newLayer(name, t)
			if l.Err = f.Config().unsupported(); l.Err == nil {
				l.Err = l.describe(read)
			}
		}
	}
	f.setApart()
	weights := make([]Weight, len(f.layers))
	for i, l := range f.layers {
		weights[i] = l.Weight
	}
	return weights
}

type finder struct {
	Source
	byName map[string]*Tensor
	taken  map[*Tensor]bool
	layers []*layer
	// guessedZeros is the convention of a GPTQ file without a config, once it is worked out.
	guessedZeros *zeroConvention
}

// formatOf returns the reader for a tensor of codes, and its weight's name; or nil.
func (f *finder) formatOf(t *Tensor) (read func(*layer) error, name string) {
	prefix, leaf := split(t.Name)
	switch {
	case f.first(t.Name, bnbMarks...) != nil:
		return (*layer).readBNB4, t.Name
	case len(t.Shape) < 2 || !t.couldBeCodes():
		return nil, ""
	case leaf == "qweight":
		return (*layer).readQWeight, prefix + "weight"
	case leaf == "weight_packed":
		return (*layer).readCompressed, prefix + "weight"
	case t.DType == "uint8" && isMXBlocks(t):
		return (*layer).readMXBlocks, t.Name[:len(t.Name)-len("_blocks")]
	case t.DType == "uint8" && f.first(t.Name, "_scale_2") != nil:
		return (*layer).readModelOpt, t.Name
	case t.DType == "int8" && leaf == "weight" && f.first(prefix, "SCB") != nil:
		return (*layer).readBNB8, t.Name
	case f.scaleOf(t) != nil:
		return (*layer).readScaled, t.Name
	}
	return nil, ""
}

// first returns the first tensor named prefix+suffix that no weight has taken, or nil.
func (f *finder) first(prefix string, suffixes ...string) *Tensor {
	for _, suffix := range suffixes {
		if t := f.byName[prefix+suffix]; t != nil && !f.taken[t] {
			return t
		}
	}
	return nil
}

// split cuts a name after its module's last dot. What hangs below a weight, as in
// "proj.weight.absmax", belongs to the weight's module.
func split(name string) (prefix, leaf string) {
	end := strings.LastIndex("."+name, ".weight.")
	if end < 0 {
		end = strings.LastIndexByte(name, '.') + 1
	}
	return name[:end], name[end:]
}

// layer is a weight while its parts are being gathered.
type layer struct {
	*finder
	Weight
	codes  *Tensor
	prefix string
}

func (f *finder) newLayer(name string, codes *Tensor) *layer {
	l := &layer{finder: f, Weight: Weight{Name: name}, codes: codes}
	l.prefix, _ = split(codes.Name)
	l.take(codes)
	f.layers = append(f.layers, l)
	return l
}

// describe lets a format's reader fill in the weight.
func (l *layer) describe(read func(*layer) error) error {
	if l.codes.len() == 0 {
		return errors.New("it holds no codes")
	}
	if err := read(l); err != nil {
		l.Weight = Weight{Name: l.Name, Parts: l.Parts}
		return err
	}
	if l.Config().Err != nil {
		l.note("%v, so the format was told from the shapes", l.Config().Err)
	}
	if l.Config().Rotated {
		l.note("the weights were rotated before they were quantized, and are shown as rotated")
	}
	return nil
}

// take makes t, unless it is nil, a part of the weight.
func (l *layer) take(t *Tensor) *Tensor {
	if t != nil {
		l.taken[t] = true
		l.Parts = append(l.Parts, t)
	}
	return t
}

// part takes the tensor that is named prefix+suffix, if there is one.
func (l *layer) part(prefix string, suffixes ...string) *Tensor {
	return l.take(l.first(prefix, suffixes...))
}

func (l *layer) note(format string, args ...any) {
	if l.Note != "" {
		l.Note += "; "
	}
	l.Note += fmt.Sprintf(format, args...)
}

func (f *finder) missing(what string) error {
	if f.Partial {
		return fmt.Errorf("it is stored as codes, and this shard lacks their %s; open the folder with all of the shards", what)
	}
	return fmt.Errorf("it is stored as codes, and the file lacks their %s", what)
}

// misfit is the error for parts whose types and shapes are not those of the format.
func (l *layer) misfit(format string) error {
	parts := make([]string, len(l.Parts))
	for i, t := range l.Parts {
		parts[i] = fmt.Sprint(strings.TrimPrefix(t.Name, l.prefix), " ", t.DType, " ", t.Shape)
	}
	return fmt.Errorf("its parts do not fit %s: %s", format, strings.Join(parts, ", "))
}

var errNoRaw = errors.New("packed codes are decoded only from safetensors and PyTorch files")

func (t *Tensor) len() int { return device.Product(t.Shape) }

func (t *Tensor) is(dtype string, shape ...int) bool {
	return t.DType == dtype && slices.Equal(t.Shape, shape)
}

func (t *Tensor) isFloat() bool { return strings.Contains(t.DType, "float") }

func (t *Tensor) isMinifloat() bool {
	return strings.HasPrefix(t.DType, "float8") || strings.HasPrefix(t.DType, "float4")
}

// couldBeCodes leaves out int64 and bool, the types of indices and masks.
func (t *Tensor) couldBeCodes() bool {
	return t.isMinifloat() || strings.HasPrefix(strings.TrimPrefix(t.DType, "u"), "int") && !strings.HasSuffix(t.DType, "64")
}

// floats reads a companion. None has more values than the weight, for which there is room.
func (t *Tensor) floats() ([]float32, error) {
	values := make([]float32, t.len())
	return values, t.Read(values)
}

// matrix returns a shape as a stack of matrices.
func matrix(shape []int) (stack, rows, cols int) {
	n := len(shape)
	return device.Product(shape[:n-2]), shape[n-2], shape[n-1]
}

func withLast(shape []int, size int) []int {
	return append(slices.Clone(shape[:len(shape)-1]), size)
}

func ceilDiv(a, b int) int { return (a-1)/b + 1 }
