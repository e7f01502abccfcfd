package tensorfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
	"github.com/quantscope/quantscope/internal/tensorfile/gguf"
)

// GGUF returns a GGUF file's metadata with its types and arrays. For another format it is empty.
func (f *File) GGUF() gguf.Metadata {
	all := gguf.Metadata{}
	for _, part := range f.ggufParts {
		maps.Copy(all, part)
	}
	return all
}

func (f *File) parseGGUF(src *io.SectionReader) error {
	header, err := gguf.Parse(src)
	if err != nil {
		return err
	}
	f.format, f.ggufParts = "gguf", append(f.ggufParts, header.Metadata)
	for key, value := range header.Metadata {
		f.metadata[key] = fmt.Sprint(value)
	}
	for _, t := range header.Tensors {
		if t.Err != nil {
			f.skip(t.Name, t.Err)
			continue
		}
		f.addStored(t.Name, t.Type, t.Shape, src, t.Offset)
		if t.Type.BlockLen > 1 {
			f.tensors[len(f.tensors)-1].Stored = t.Type.Name
		}
	}
	return nil
}

// finishGGUF runs once the files that were named are listed.
func (f *File) finishGGUF() error {
	if f.format != "gguf" {
		return nil
	}
	if err := f.joinGGUF(); err != nil {
		return err
	}
	for i := range f.tensors {
		f.scaleGGUF(&f.tensors[i])
	}
	return nil
}

// joinGGUF opens the rest of a split model. If it cannot, the part opens alone and says so.
func (f *File) joinGGUF() error {
	parts := f.ggufParts
	index, _ := parts[0].Int("split.no")
	total, _ := parts[0].Int("split.count")
	if total <= 1 || len(parts) > 1 {
		return nil
	}
	why := fmt.Errorf("the others are found by names that end like -%05d-of-%05d.gguf", index+1, total)
	if len(f.paths) > 0 && shardNumber.MatchString(f.paths[0]) {
		set := newFile(f.path)
		if why = set.openSeries(filepath.Split(f.paths[0])); why == nil && len(set.ggufParts) == total {
			if len(f.tensors) == 1 { // A part of one tensor needs no name for it.
				set.byName[""] = set.byName[f.tensors[0].Name]
			}
			_ = f.Close()
			*f = *set
			return nil
		}
		_ = set.Close()
		why = cmp.Or(why, errors.New("its name gives another number of parts"))
	}
	if len(f.tensors)+len(f.skipped) == 0 {
		return fmt.Errorf("it is part %d of %d of a split model, and holds no tensors itself: %w", index+1, total, why)
	}
	f.note("This is only part %d of %d of a split model: %v.", index+1, total, why)
	return nil
}

// scaleGGUF applies NAME.scale to an NVFP4 or FP8 NAME.weight. llama.cpp keeps
// it apart, as one factor or one for each expert, and multiplies the layer's output by it.
func (f *File) scaleGGUF(t *tensor) {
	layer, isWeight := strings.CutSuffix(t.Name, ".weight")
	i, found := f.byName[layer+".scale"]
	if !isWeight || !found || f.tensors[i].hidden || t.Len() == 0 || t.DType != dtype.NVFP4.Name && t.DType != dtype.Float8E4M3FN.Name {
		return
	}
	scale, codes := &f.tensors[i], t.fill
	if n := scale.Len(); n != 1 && (len(t.Shape) == 0 || n != t.Shape[0]) {
		t.Note = fmt.Sprintf("Its %d scales do not fit its shape, so its values are shown without them.", n)
		return
	}
	factors, readFactors := scale.Len(), scale.fill
	scale.hidden, t.Stored, t.Bytes, t.raw = true, cmp.Or(t.Stored, "fp8 e4m3"), t.Bytes+scale.Bytes, nil
	t.fill = func(dst []float32) error {
		scales := make([]float32, factors)
		if err := cmp.Or(readFactors(scales), codes(dst)); err != nil {
			return err
		}
		for k, factor := range scales {
			slice := dst[k*(len(dst)/factors):][:len(dst)/factors]
			for j := range slice {
				slice[j] *= factor
			}
		}
		return nil
	}
}
