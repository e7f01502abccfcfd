package inputs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/names"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// MinSamples is the fewest that can be split into two parts.
const MinSamples = 16

// A file's metadata may hold its version, and for each NAME.input these keys after that name.
const (
	versionKey, version = "quantscope.inputs", "1"

	groupsKey     = ".groups"     // of a convolution
	transposedKey = ".transposed" // "true" if the weight is stored as [in, out]
	heldOutKey    = ".held_out"   // the first row of the examples to hold out
)

// file reads NAME.input for each NAME.weight.
type file struct {
	*tensorfile.File
	bare       map[string]string // the names without their wrappers, where those are unique
	transposed map[string]bool   // the weights whose bias shows them to be
	lone       bool              // the checkpoint is one tensor
}

// OpenFile takes the samples from a file. It fails if they are for none of the
// checkpoint's weights. The checkpoint may be closed afterwards.
func OpenFile(path string, of *tensorfile.File) (*Source, error) {
	samples, err := tensorfile.Open(path)
	if err != nil {
		return nil, err
	}
	f := &file{samples, map[string]string{}, map[string]bool{}, len(of.Tensors()) == 1}
	for _, t := range checkpoint.List(samples.Tensors(), samples.Skipped()) {
		if _, taken := f.bare[names.Bare(t.Name)]; taken {
			f.bare[names.Bare(t.Name)] = ""
		} else {
			f.bare[names.Bare(t.Name)] = t.Name
		}
	}
	for _, t := range checkpoint.List(of.Tensors(), nil) {
		f.transposed[t.Name] = t.Transposed
	}
	s := &Source{Label: safetext.Line(path), Paths: samples.Paths(), weights: weightsOf(of), reader: f}
	if err := f.check(names.Of(of).Tensors); err != nil {
		f.close()
		return nil, fmt.Errorf("%s: %w", s.Label, err)
	}
	return s, nil
}

func (f *file) check(tensors []names.Tensor) error {
	if v := cmp.Or(f.Metadata()[versionKey], version); v != version {
		return fmt.Errorf("its samples are of version %s, which needs a newer quantscope", safetext.Quoted(v))
	}
	example := ""
	for _, t := range tensors {
		if len(t.Shape) < 2 {
			continue
		} else if _, ok := f.nameFor(t); ok {
			return nil
		}
		example = fmt.Sprintf(", such as %s for %s", safetext.Quoted(inputName(t.InFile)), safetext.Quoted(t.InFile))
	}
	return fmt.Errorf("it has no samples for any weight of this model%s", example)
}

func inputName(weight string) string {
	if layer, ok := strings.CutSuffix(weight, "weight"); ok {
		return layer + "input"
	}
	return weight + ".input"
}

func (f *file) nameFor(weight names.Tensor) (string, bool) {
	exact := inputName(weight.InFile)
	if _, err := f.Find(exact); err == nil {
		return exact, true
	}
	if all := f.Tensors(); f.lone && len(all) == 1 && (!strings.HasSuffix(weight.InFile, ".weight") || !strings.HasSuffix(all[0].Name, ".input")) {
		return all[0].Name, true // an array without a layer's name can only mean the one there is
	}
	name := cmp.Or(f.bare[names.Bare(exact)], f.bare[inputName(weight.Name)])
	return name, name != ""
}

// outline returns a weight's samples without their values.
func (f *file) outline(weight names.Tensor, name string) *Samples {
	s := &Samples{Out: weight.Shape[0], In: weight.Len() / weight.Shape[0], Groups: 1, Transposed: weight.Transposed}
	if len(weight.Shape) == 2 && !s.Transposed && (f.transposed[weight.InFile] || f.Metadata()[name+transposedKey] == "true") {
		s.Out, s.In, s.Transposed = s.In, s.Out, true
	}
	return s
}

// Shape returns [Samples.Out] and [Samples.In] of a weight that a file has samples for, and reads none of them.
func (s *Source) Shape(name string) (out, in int, ok bool) {
	f, isFile := s.reader.(*file)
	if weight := s.weights[name]; isFile && len(weight.Shape) >= 2 && weight.Len() > 0 {
		if name, ok := f.nameFor(weight); ok {
			outline := f.outline(weight, name)
			return outline.Out, outline.In, true
		}
	}
	return 0, 0, false
}

func (f *file) samples(_ context.Context, weight names.Tensor) (*Samples, error) {
	name, ok := f.nameFor(weight)
	if !ok {
		return nil, absent("the file of inputs has no samples for it")
	}
	info, err := f.Find(name)
	if err != nil {
		return nil, unusable("%v", err)
	}
	s := f.outline(weight, name)
	if groups, given := f.Metadata()[name+groupsKey]; given {
		if s.Groups, _ = strconv.Atoi(groups); s.Groups < 1 || s.Out%s.Groups != 0 {
			return nil, unusable("its %d outputs cannot be in %s groups", s.Out, safetext.Quoted(groups))
		}
	}
	width, axes := s.Groups*s.In, len(info.Shape)
	if axes < 2 || info.Shape[axes-1] != width || axes > 2 && len(weight.Shape) > 2 {
		hint := ""
		if len(weight.Shape) > 2 {
			hint = "; a convolution's samples are its unfolded patches, and a grouped one's need their number of groups, as quantscope hook writes them"
		}
		return nil, unusable("%s is %v, but the weight needs [samples %d]%s", safetext.Quoted(name), info.Shape, width, hint)
	}
	rows := info.Len() / width
	if rows < MinSamples {
		return nil, unusable("it has %s, and needs at least %d", numfmt.Plural(rows, "sample", "samples"), MinSamples)
	}
	values, err := f.Read(nil, name)
	if errors.Is(err, tensorfile.ErrChanged) {
		return nil, err
	} else if err != nil {
		return nil, unusable("%v", err)
	}
	boundary, _ := strconv.Atoi(f.Metadata()[name+heldOutKey])
	if axes > 2 { // the first axis counts examples
		boundary = 3 * info.Shape[0] / 4 * (rows / info.Shape[0])
	}
	fitting, heldOut := Split(rows, boundary)
	s.Fitting, s.HeldOut = values[:fitting*width], values[heldOut*width:]
	return s, nil
}

// Split returns the end of the fitting rows, and the first that is held out. Neighbouring rows, such as
// a sentence's tokens or an image's patches, are alike, so each part is one run. They meet at boundary, if
// that is known to lie between two examples. Otherwise the last quarter is held out, after a gap of a sixteenth.
func Split(rows, boundary int) (fitting, heldOut int) {
	if least := max(MinSamples/4, rows/16); boundary >= least && boundary <= rows-least {
		return boundary, boundary
	}
	return rows - rows/4 - rows/16, rows - rows/4
}

func (f *file) close() { _ = f.Close() } // it was only read
