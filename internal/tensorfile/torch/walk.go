package torch

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile/bounds"
	"github.com/quantscope/quantscope/internal/tensorfile/pickle"
)

const (
	maxKeyBytes    = 1024
	maxPickleDepth = 256
	// maxRepeated bounds the values that a file's expanded (stride 0) tensors add to those it stores.
	maxRepeated = 1 << 26
)

var errTooShared = errors.New("its pickle refers to the same containers over and over, and would unfold to more values than it has instructions")

func (l *Lister) visit(value any) error {
	if l.visits--; l.visits < 0 {
		return errTooShared
	}
	object, isObject := value.(*pickle.Object)
	if _, isList := value.(*pickle.List); !isList && !isObject {
		return nil
	}
	if l.closed[value] {
		return nil
	}
	if l.depth >= maxPickleDepth {
		return fmt.Errorf("its pickle is nested past the limit of %d containers", maxPickleDepth)
	}
	foundBefore := l.found
	l.closed[value] = true
	l.depth++
	defer func() {
		l.closed[value] = l.found == foundBefore
		l.depth--
	}()
	switch {
	case !isObject:
		return l.visitItems(itemsOf(value))
	case isTensor(object):
		return l.list(rebuild(object))
	case isArray(object):
		return l.visitArray(object)
	case isPackedLayer(object):
		return l.visitPackedLayer(object)
	}
	return l.visitObject(object)
}

func (l *Lister) visitObject(o *pickle.Object) error {
	if old := itemsOf(arg[any](o.Args, 0)); o.Class == "collections.OrderedDict" && old != nil {
		for _, entry := range old { // Python 2 passes the entries to the constructor.
			if err := l.visitUnder(arg[any](itemsOf(entry), 0), arg[any](itemsOf(entry), 1)); err != nil {
				return err
			}
		}
	} else if err := l.visitItems(o.Args); err != nil {
		return err
	}
	if err := l.visitItems(o.Items); err != nil {
		return err
	}
	for _, pair := range o.Pairs {
		if err := l.visitUnder(pair.Key, pair.Value); err != nil {
			return err
		}
	}
	return l.visit(o.State)
}

func (l *Lister) visitItems(items []any) error {
	for i, item := range items {
		if err := l.visitUnder(i, item); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lister) visitUnder(key, value any) error {
	name := "?"
	switch key := key.(type) {
	case string:
		if key == "_modules" || key == "_parameters" || key == "_buffers" {
			return l.visit(value) // A whole saved model gets the names of its state dict.
		}
		name = key[:min(len(key), maxKeyBytes)]
	case int:
		name = strconv.Itoa(key)
	case float64, bool:
		name = fmt.Sprint(key)
	}
	l.keys = append(l.keys, name)
	defer func() { l.keys = l.keys[:len(l.keys)-1] }()
	if number, ok := quantizerSetting(name, value); ok {
		return l.add(scalar(l.name(), number))
	}
	return l.visit(value)
}

func (l *Lister) name() string { return strings.Join(l.keys, ".") }

// list adds a tensor under the keys that led to it, or the reason that it cannot be read.
func (l *Lister) list(t *tensor, err error) error {
	l.found++
	if err == nil {
		err = l.allowRepeats(t)
	}
	if err != nil {
		return l.add(Tensor{Name: l.name(), Err: err})
	}
	stored := t.describe(l.name())
	if layer, ok := l.packedLayer(); ok {
		return l.addPacked(layer, stored)
	}
	return l.add(stored)
}

func (l *Lister) add(t Tensor) error {
	if l.nameBytes += len(t.Name); l.nameBytes > bounds.MaxHeaderBytes {
		return fmt.Errorf("its tensors' names are past the limit of %s", bounds.Size(bounds.MaxHeaderBytes))
	}
	if len(l.Tensors) >= bounds.MaxTensors {
		return bounds.ErrTooManyTensors
	}
	l.Tensors = append(l.Tensors, t)
	return nil
}

func (l *Lister) allowRepeats(t *tensor) error {
	n, stored := t.len(), t.Span()
	if n-stored > maxRepeated-l.repeated {
		return fmt.Errorf("it repeats %d stored values to fill shape %v; the limit is %d repeated values a file", stored, t.Shape, maxRepeated)
	}
	l.repeated += max(n-stored, 0)
	return nil
}

// arg returns values[i], or the zero value if that is missing or of another type.
func arg[T any](values []any, i int) (value T) {
	if i < len(values) {
		value, _ = values[i].(T)
	}
	return value
}

func itemsOf(value any) []any {
	if list, ok := value.(*pickle.List); ok {
		return list.Items
	}
	return nil
}

func lastName(name pickle.Global) string {
	return string(name[strings.LastIndexByte(string(name), '.')+1:])
}
