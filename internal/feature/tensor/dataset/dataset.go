// Package dataset turns the setting data into batches on a device: built-in
// sources, files, pasted numbers and live feeds.
package dataset

import (
	"errors"
	"fmt"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/role"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// Kind says how data becomes batches.
type Kind int

// The kinds of data.
const (
	Seeded     Kind = iota // every batch is freshly drawn
	WholeFile              // every batch is the whole tensor
	SlicedFile             // a batch is one index of the first axis, going round
	LiveFeed
	WholeCheckpoint // no tensor is named, so there is no batch
)

// Key is the settings that select data.
type Key struct {
	spec       string
	size, seed int
	slices     bool
	basis      any // see [Key.On]
}

// NewKey leaves out the settings that the data has no use for.
func NewKey(spec string, size, seed int, slices bool) Key {
	key := Key{spec: spec, slices: slices && !IsSource(spec)}
	if IsSeeded(spec) {
		key.size, key.seed = size, seed
	}
	return key
}

// Info describes a dataset, without its values.
type Info struct {
	Kind        Kind
	File        FileInfo
	Version     string // of its files, when they were read
	Stored      tensorfile.Info
	Notes       []string // on its file
	Listing     *Listing // nil unless the file holds several tensors
	Slices      int      // the number of batches in a sliced file
	ChannelAxis int

	key    Key
	source Source
}

// Dataset is the data that a [Key] selects.
type Dataset struct {
	Info
	// Unnamed says why none of a whole checkpoint's tensors was read.
	Unnamed error

	whole  lab.Batch // unless it is seeded or fed
	byRows *Dataset  // the same values as one matrix, if they are stacked experts
}

// Under returns the data in the shape that a choice sees.
func (d *Dataset) Under(c checkpoint.Choice) *Dataset {
	if d.byRows != nil && c.SeesRows() {
		return d.byRows
	}
	return d
}

// BatchShape returns the shape of a batch. A live feed's is that of fed.
func (d *Dataset) BatchShape(fed *lab.Batch) []int {
	switch d.Kind {
	case Seeded:
		return seededShape(d.key.size)
	case SlicedFile:
		return d.whole.Shape[1:]
	case LiveFeed:
		return fed.Shape
	}
	return d.whole.Shape
}

// Recipe makes one batch of seeded data.
func (d *Info) Recipe(batch int) device.Recipe {
	if d.Kind != Seeded {
		return device.Recipe{}
	}
	return d.source.recipe(d.key.size, d.key.seed, batch, false)
}

func (d *Dataset) open(dir string) (err error) {
	source, builtIn := findSource(d.key.spec)
	sliced := d.key.slices
	switch {
	case builtIn && source.load == nil:
		d.Kind, d.source = Seeded, source
		return nil
	case builtIn:
		d.whole, sliced, err = source.load()
	default:
		err = d.read(dir)
	}
	switch {
	case d.Unnamed != nil:
		d.Kind = WholeCheckpoint
	case sliced && len(d.whole.Shape) > 0:
		d.Kind, d.Slices = SlicedFile, d.whole.Shape[0]
	default:
		if d.Kind = WholeFile; role.Stacked(d.Stored) {
			matrix := *d
			matrix.whole.Shape, d.byRows = role.MatrixShape(d.Stored), &matrix
		}
	}
	return err
}

func (d *Dataset) read(dir string) error {
	file, name, err := Open(d.key.spec, dir)
	if err != nil {
		return err
	}
	defer file.Close()
	d.Listing = listingOf(file, withoutTensor(d.key.spec, name), dir)
	info, err := file.Find(name)
	d.File = fileInfoOf(d.key.spec, file, info)
	d.Version, d.Notes = versionOf(d.File.Paths), file.Notes()
	switch {
	case errors.Is(err, tensorfile.ErrSeveralTensors) && d.key.slices && holdsBatches(file):
		return d.stack(file)
	case errors.Is(err, tensorfile.ErrSeveralTensors):
		d.Unnamed = err
		return nil
	case err != nil:
		return err
	case info.Len() == 0:
		return fmt.Errorf("the tensor %s is empty: its shape is %v", safetext.Quoted(info.Name), info.Shape)
	}
	d.Stored, d.whole.Shape = info, info.Shape
	d.whole.Values, err = file.Read(nil, info.Name)
	return err
}

// Siblings returns the data setting of each tensor in the same file.
func (d *Info) Siblings() (specs []string) {
	for _, name := range d.Listing.Names(false) {
		specs = append(specs, d.Listing.File+":"+TensorWord(name))
	}
	return specs
}
