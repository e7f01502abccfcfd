package tensorfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile/packed"
)

// codesSuffix renames the codes that are stored under their weight's own name.
const codesSuffix = ".codes"

var oneOfSeveral = regexp.MustCompile(`-of-0*([2-9]|[1-9]\d+)\.\w+$`)

// decodeQuantized puts each quantized weight in the place of its codes, and hides what it is made
// of. It runs once every shard is listed, since codes and their scales may lie apart.
func (f *File) decodeQuantized() {
	if !slices.Contains([]string{"safetensors", "pytorch", "npz"}, f.format) {
		return
	}
	weights := packed.Find(f.packedSource())
	if len(weights) == 0 {
		return
	}
	decoded := map[int]tensor{}     // By the place of the codes.
	weightOf := map[string]string{} // By the name of the codes.
	for _, w := range weights {
		at := f.byName[w.Parts[0].Name]
		codes := &f.tensors[at]
		if w.Decode == nil && w.Err == nil {
			codes.Note = safetext.Line(w.Note)
			continue
		}
		info := Info{Name: w.Name, DType: w.DType, Shape: w.Shape, Stored: w.Stored, Note: safetext.Line(w.Note), Tied: weightOf[codes.Tied]}
		for _, part := range w.Parts {
			t := &f.tensors[f.byName[part.Name]]
			if t.Tied == "" {
				info.Tied = "" // With scales of its own, it is another weight.
			}
			t.hidden, t.Tied, t.Note = true, "", "these are the raw codes or parameters of a quantized weight, not its values"
			info.Bytes += t.Bytes
		}
		if w.Err != nil {
			f.skip(w.Name, w.Err)
		} else {
			decoded[at], weightOf[codes.Name] = tensor{Info: info, fill: w.Decode}, w.Name
		}
		if codes.Name == w.Name && !errors.Is(w.Err, packed.ErrNoCodes) {
			codes.Name += codesSuffix
		}
	}
	stored := f.tensors
	f.tensors, f.byName = nil, make(map[string]int, len(stored)+len(decoded))
	for i, t := range stored {
		if weight, ok := decoded[i]; ok {
			f.addTensor(weight)
		}
		f.addTensor(t)
	}
}

func (f *File) packedSource() packed.Source {
	src := packed.Source{Config: func() packed.Config { return packed.Config{} }}
	if len(f.paths) > 0 {
		src.Config = func() packed.Config { return packed.ReadConfig(os.DirFS(filepath.Dir(f.paths[0]))) }
		src.Partial = len(f.paths) == 1 && oneOfSeveral.MatchString(f.paths[0])
	}
	for _, t := range f.tensors {
		if !t.hidden && t.Stored == "" {
			src.Tensors = append(src.Tensors, &packed.Tensor{Name: t.Name, DType: t.DType, Shape: t.Shape, Bytes: t.Bytes, Read: t.fill, Raw: t.raw})
		}
	}
	return src
}

func rawAt(src io.ReaderAt, offset int64) func([]byte) error {
	return func(dst []byte) error {
		_, err := io.ReadFull(io.NewSectionReader(src, offset, int64(len(dst))), dst)
		return err
	}
}
