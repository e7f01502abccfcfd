package lab

import (
	"errors"
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// DataKind says how data becomes batches.
type DataKind int

// The kinds of data.
const (
	Seeded     DataKind = iota // every batch is freshly drawn
	WholeFile                  // every batch is the whole tensor
	SlicedFile                 // a batch is one index of the first axis, going round
	LiveFeed
	WholeCheckpoint // no tensor is named, and the batch is one NaN
)

// dataKey is the settings that select data.
type dataKey struct {
	spec       string
	size, seed int
	slices     bool
}

func (k *Knobs) dataKey() dataKey {
	key := dataKey{spec: k.Data}
	if unlessSeeded(k) == "" {
		key.size, key.seed = k.Size, k.Seed
	}
	key.slices = k.Slices && unlessFile(k) == ""
	return key
}

// dataset is the data that a dataKey selects.
type dataset struct {
	version string // of its files, when they were read
	key     dataKey
	kind    DataKind
	source  Source
	Batch   // the whole tensor, unless it is seeded or fed
	file    FileInfo
	stored  tensorfile.Info
	// list is set for a checkpoint, and unnamed says why none of its tensors was read.
	list    *listing
	unnamed error
}

func (d *dataset) batchShape(s *state) []int {
	switch d.kind {
	case Seeded:
		return seededShape(d.key.size)
	case SlicedFile:
		return d.Shape[1:]
	case LiveFeed:
		return s.fed.Shape
	}
	return d.Shape
}

func (d *dataset) batchLen(s *state) int { return device.Product(d.batchShape(s)) }

// isFeed reports whether the data is the live feed that the lab was opened on.
func (s *state) isFeed() bool {
	return s.fed != nil && slices.Contains(s.initial, Assignment{"data", s.Data})
}

// dataset returns the data that s selects, and reads it if need be.
func (l *Lab) dataset(s *state) (*dataset, error) {
	key := s.dataKey()
	for _, d := range l.datasets {
		if d.key == key {
			return d, nil
		}
	}
	d := &dataset{key: key, kind: LiveFeed}
	if !s.isFeed() {
		if err := d.open(l.options.Dir); err != nil {
			return nil, &dataError{err}
		}
		d.version = versionOf(d.file.Paths)
	}
	l.datasets = append(l.datasets, d)
	return d, nil
}

func (d *dataset) open(dir string) (err error) {
	source, builtIn := findSource(d.key.spec)
	sliced := d.key.slices
	switch {
	case builtIn && source.load == nil:
		d.kind, d.source = Seeded, source
		return nil
	case builtIn:
		d.Batch, sliced, err = source.load()
	default:
		err = d.read(dir)
	}
	switch {
	case d.unnamed != nil:
		d.kind = WholeCheckpoint
	case sliced && len(d.Shape) > 0:
		d.kind = SlicedFile
	default:
		d.kind = WholeFile
	}
	return err
}

func (d *dataset) read(dir string) error {
	file, name, err := OpenData(d.key.spec, dir)
	if err != nil {
		return err
	}
	defer file.Close()
	rank := 0
	for _, t := range file.Tensors() {
		rank = max(rank, len(t.Shape))
	}
	d.list = listingOf(file, withoutTensor(d.key.spec, name), dir)
	info, err := file.Find(name)
	d.file = fileInfoOf(d.key.spec, file, info)
	switch {
	case errors.Is(err, tensorfile.ErrSeveralTensors):
		// The stand-in has every axis that a tensor has, so that the axis knob turns.
		d.unnamed, d.Batch = err, Batch{Values: []float32{float32(notANumber)}, Shape: slices.Repeat([]int{1}, rank)}
		return nil
	case err != nil:
		return err
	case info.Len() == 0:
		return fmt.Errorf("the tensor %s is empty: its shape is %v", quoted(info.Name), info.Shape)
	}
	d.stored, d.Shape = info, info.Shape
	d.Values, err = file.Read(nil, info.Name)
	return err
}

// dataChoices is what the data knob turns through: a checkpoint's tensors, or
// else the built-in sources and what the lab was opened on.
func (s *state) dataChoices() []string {
	if len(s.siblings) > 1 {
		return s.siblings
	}
	choices := SourceNames()
	for _, a := range s.initial {
		if a.Name == "data" && !slices.Contains(choices, a.Value) {
			choices = append(choices, a.Value)
		}
	}
	return choices
}

// siblings returns the data setting of each tensor in the same file.
func (d *dataset) siblings() []string {
	if d.list == nil {
		return nil
	}
	specs := make([]string, len(d.file.Tensors))
	for i, name := range d.file.Tensors {
		specs[i] = d.list.file + ":" + TensorWord(name)
	}
	return specs
}
