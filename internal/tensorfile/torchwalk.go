package tensorfile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile/pickle"
)

const (
	maxKeyBytes    = 1024
	maxPickleDepth = 256
	// maxRepeated bounds the values that a file's expanded (stride 0) tensors add to those it stores.
	maxRepeated = 1 << 26
)

var errTooShared = errors.New("its pickle refers to the same containers over and over, and would unfold to more values than it has instructions")

// torchWalker finds the tensors in a pickled value, and names each by the keys that lead to it.
type torchWalker struct {
	file  *File
	keys  []string
	depth int
	// closed marks the containers not to enter: those being visited (a link back up, such as a
	// module's parent, adds nothing), and those known to hold no tensor.
	closed map[any]bool
	// first names the first tensor of each view, to which the later ones are tied.
	first map[viewKey]string
	// What is left to spend. Shared references let a tiny pickle describe a huge tree.
	visits, nameBytes, repeated int
}

func (f *File) addTorch(root any, steps int) error {
	f.format = "pytorch"
	w := torchWalker{file: f, closed: map[any]bool{}, first: map[viewKey]string{}, visits: steps + 100_000, nameBytes: maxHeaderBytes, repeated: maxRepeated}
	return w.visit(root)
}

func (w *torchWalker) visit(value any) error {
	if w.visits--; w.visits < 0 {
		return errTooShared
	}
	object, isObject := value.(*pickle.Object)
	if _, isList := value.(*pickle.List); !isList && !isObject {
		return nil
	}
	if w.closed[value] {
		return nil
	}
	if w.depth >= maxPickleDepth {
		return fmt.Errorf("its pickle is nested past the limit of %d containers", maxPickleDepth)
	}
	foundBefore := w.found()
	w.closed[value] = true
	w.depth++
	defer func() {
		w.closed[value] = w.found() == foundBefore
		w.depth--
	}()
	switch {
	case !isObject:
		return w.visitItems(itemsOf(value))
	case isTensor(object):
		return w.list(object)
	}
	return w.visitObject(object)
}

func (w *torchWalker) found() int { return len(w.file.tensors) + len(w.file.skipped) }

func (w *torchWalker) visitObject(o *pickle.Object) error {
	if old := itemsOf(arg[any](o.Args, 0)); o.Class == "collections.OrderedDict" && old != nil {
		for _, entry := range old { // Python 2 passes the entries to the constructor.
			if err := w.visitUnder(arg[any](itemsOf(entry), 0), arg[any](itemsOf(entry), 1)); err != nil {
				return err
			}
		}
	} else if err := w.visitItems(o.Args); err != nil {
		return err
	}
	if err := w.visitItems(o.Items); err != nil {
		return err
	}
	for _, pair := range o.Pairs {
		if err := w.visitUnder(pair.Key, pair.Value); err != nil {
			return err
		}
	}
	return w.visit(o.State)
}

func (w *torchWalker) visitItems(items []any) error {
	for i, item := range items {
		if err := w.visitUnder(i, item); err != nil {
			return err
		}
	}
	return nil
}

func (w *torchWalker) visitUnder(key, value any) error {
	name := "?"
	switch key := key.(type) {
	case string:
		if key == "_modules" || key == "_parameters" || key == "_buffers" {
			return w.visit(value) // A whole saved model gets the names of its state dict.
		}
		name = key[:min(len(key), maxKeyBytes)]
	case int:
		name = strconv.Itoa(key)
	case float64, bool:
		name = fmt.Sprint(key)
	}
	w.keys = append(w.keys, name)
	defer func() { w.keys = w.keys[:len(w.keys)-1] }()
	return w.visit(value)
}

func (w *torchWalker) list(o *pickle.Object) error {
	name := strings.Join(w.keys, ".")
	if w.nameBytes -= len(name); w.nameBytes < 0 {
		return fmt.Errorf("its tensors' names are past the limit of %s", size(maxHeaderBytes))
	}
	if w.found() >= maxTensors {
		return errTooManyTensors
	}
	t, err := rebuild(o)
	if err == nil {
		err = w.allowRepeats(t)
	}
	if err != nil {
		w.file.skip(name, err)
		return nil
	}
	info, key := t.describe(name), viewKey{t.storage, fmt.Sprint(t.dtype.Name, t.offset, t.view)}
	info.Tied = w.first[key]
	w.file.addTensor(tensor{Info: info, fill: t.read, raw: t.readRaw})
	if info.Tied == "" && info.Len() > 0 {
		w.first[key] = w.file.tensors[len(w.file.tensors)-1].Name
	}
	return nil
}

// viewKey is equal for tensors that are the very same view of one storage.
type viewKey struct {
	storage *storage
	layout  string
}

func (w *torchWalker) allowRepeats(t *torchTensor) error {
	n, stored := Info{Shape: t.shape}.Len(), t.span()
	if n-stored > w.repeated {
		return fmt.Errorf("it repeats %d stored values to fill shape %v; the limit is %d repeated values a file", stored, t.shape, maxRepeated)
	}
	w.repeated -= max(n-stored, 0)
	return nil
}
