package torch

import (
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"

	"github.com/quantscope/quantscope/internal/tensorfile/bounds"
	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
	"github.com/quantscope/quantscope/internal/tensorfile/pickle"
	"github.com/quantscope/quantscope/internal/tensorfile/strided"
)

// Pickle lists the arrays of the pickle that src starts with, under a name that may be empty.
// It returns the pickle's length. Large arrays stay in src until they are read.
func (l *Lister) Pickle(name string, src *io.SectionReader) (length int64, err error) {
	pickles := pickle.NewFileReader(src, storages{}.resolve)
	root, err := pickles.Load()
	if bounds.EndedEarly(err) {
		return 0, errors.New("its pickle is truncated (an incomplete download?)")
	} else if err != nil {
		return 0, err
	}
	l.file, l.visits = src, l.visits+pickles.Steps()
	if name == "" {
		return pickles.Offset(), l.visit(root)
	}
	return pickles.Offset(), l.visitUnder(name, root)
}

func isArray(o *pickle.Object) bool {
	name := lastName(o.Class)
	return strings.HasPrefix(string(o.Class), "numpy.") && (name == "_reconstruct" || name == "_frombuffer")
}

// visitArray takes the state (version, shape, type, Fortran order, data), or under protocol 5
// the arguments (data, type, shape, order).
func (l *Lister) visitArray(o *pickle.Object) error {
	state := itemsOf(o.State)
	shape, elements, fortran, data := arg[any](state, 1), arg[*pickle.Object](state, 2), arg[bool](state, 3), arg[any](state, 4)
	if order := arg[string](o.Args, 3); lastName(o.Class) == "_frombuffer" {
		data, elements, shape, fortran = arg[any](o.Args, 0), arg[*pickle.Object](o.Args, 1), arg[any](o.Args, 2), order == "F"
		if order != "F" && order != "C" {
			return l.list(nil, errors.New("its axes are stored in an order of their own; save it with numpy.ascontiguousarray"))
		}
	}
	if objects := itemsOf(data); len(objects) == 1 && len(itemsOf(shape)) == 0 {
		return l.visit(objects[0]) // numpy.save wraps a dict in a scalar
	} else if objects != nil {
		return l.visit(data)
	}
	t := &tensor{View: strided.RowMajor(naturals(shape))}
	if fortran {
		t.View = strided.ColumnMajor(t.Shape)
	}
	var err error
	if t.dtype, err = arrayType(elements); err != nil {
		return l.list(nil, err)
	}
	if l.arrays[o] == nil {
		l.arrays[o] = l.arrayStorage(data)
	}
	t.storage = l.arrays[o]
	return l.list(t.checked())
}

// arrayType reads numpy.dtype(code), whose state has the byte order. A type of ml_dtypes is a class instead.
func arrayType(o *pickle.Object) (*dtype.Type, error) {
	if o == nil {
		return nil, errMalformedTensor
	}
	class := lastName(arg[pickle.Global](o.Args, 0))
	if t := dtype.Named(class); t != nil {
		return t, nil
	} else if class != "" {
		return nil, errors.New("type " + bounds.Quote(class) + " is not supported")
	}
	return dtype.NumPy(arg[string](itemsOf(o.State), 1) + arg[string](o.Args, 0))
}

// arrayStorage returns nil if data is not bytes.
func (l *Lister) arrayStorage(data any) *storage {
	switch data := data.(type) {
	case pickle.Span:
		return &storage{bytes: data.Len, open: sectionOpener(l.file, data.Offset, data.Len)}
	case string:
		return &storage{bytes: int64(len(data)), open: sectionOpener(strings.NewReader(data), 0, int64(len(data)))}
	case *pickle.Object: // Protocol 2 has no bytes, so Python 3 spells each as a character, and none as bytes().
		if text := arg[string](data.Args, 0); data.Class == "_codecs.encode" || lastName(data.Class) == "bytes" {
			return &storage{bytes: int64(len(text)), open: func(offset int64) (io.ReadCloser, error) {
				bytes := transform.NewReader(strings.NewReader(text), charmap.ISO8859_1.NewEncoder())
				_, err := io.CopyN(io.Discard, bytes, offset)
				return io.NopCloser(bytes), err
			}}
		}
	}
	return nil
}
