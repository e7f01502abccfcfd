package dataset

import (
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// Position is a place in the stream, and what has been done to the data there.
type Position struct {
	Batch   int
	Offset  float32
	Outlier float32 // 0 for none
	edits   *edit
}

// edit is a list of the values assigned in the current batch, newest first.
type edit struct {
	index   int
	value   float32
	earlier *edit
}

// Assigned returns the position with one value of the batch replaced.
func (p Position) Assigned(index int, value float32) Position {
	p.edits = &edit{index, value, p.edits}
	return p
}

// Replaced returns the outlier and the assigned values, by index.
func (p Position) Replaced(n int) map[int]float32 {
	values := map[int]float32{}
	for e := p.edits; e != nil; e = e.earlier {
		if _, newer := values[e.index]; !newer {
			values[e.index] = e.value
		}
	}
	if _, assigned := values[n/3]; p.Outlier != 0 && !assigned {
		values[n/3] = p.Outlier
	}
	return values
}

// Loader keeps the data that was read, and one batch of it on a device.
type Loader struct {
	datasets []*Dataset // the current one, and during an action the next
	changed  *Dataset   // one of them that this action is to read again
	loaded   *Batch
	loads    uint64
}

// Dataset returns the data that a key selects, and reads it from dir if need be.
func (l *Loader) Dataset(key Key, dir string, live bool) (*Dataset, error) {
	if i := slices.IndexFunc(l.datasets, func(d *Dataset) bool { return d.key == key && d != l.changed }); i >= 0 {
		return l.datasets[i], nil
	}
	d := &Dataset{Info: Info{key: key, Kind: LiveFeed}}
	if !live {
		if err := d.open(dir); err != nil {
			return nil, err
		}
	}
	l.datasets = append(l.datasets, d)
	return d, nil
}

// KeepOnly ends an action, and drops all other data.
func (l *Loader) KeepOnly(key Key, version string) {
	l.datasets = slices.DeleteFunc(l.datasets, func(d *Dataset) bool { return d.key != key || d.Version != version })
	l.changed = nil
}

// ForgetChanged has the data read again if its files have changed. The old values stay if that fails.
func (l *Loader) ForgetChanged(key Key) {
	for _, d := range l.datasets {
		if d.key == key && d.Version != versionOf(d.File.Paths) {
			l.changed = d
		}
	}
}

// Batch returns a batch of the data on a device. It is valid until the next call.
func (l *Loader) Batch(data *Dataset, on *quant.Device, fed *lab.Batch, at Position) (*Batch, error) {
	if data.Kind == WholeCheckpoint {
		return nil, data.Unnamed
	}
	key := batchKey{device: on, data: data, fed: fed, Position: at}
	if data.Kind == WholeFile {
		key.Batch = 0
	}
	if l.loaded != nil && l.loaded.key == key {
		return l.loaded, nil
	}
	shape := data.BatchShape(fed)
	if device.Product(shape) == 0 {
		return nil, fmt.Errorf("batch %d is empty: its shape is %v", at.Batch, shape)
	}
	if b := l.loaded; b == nil || b.key.device != on || !slices.Equal(b.Tensor.Shape(), shape) {
		l.Close()
		tensor, err := on.NewTensor(shape...)
		if err != nil {
			return nil, fmt.Errorf("a batch of %d values does not fit on %v: %w", device.Product(shape), on, err)
		}
		l.loaded = &Batch{Tensor: tensor}
	}
	l.loads++
	*l.loaded = Batch{ID: l.loads, Data: data, key: key, Tensor: l.loaded.Tensor}
	if err := l.loaded.Fill(l.loaded.Tensor, false); err != nil {
		l.Close()
		return nil, err
	}
	return l.loaded, nil
}

// Close frees the batch. The loader stays usable.
func (l *Loader) Close() {
	if l.loaded != nil {
		l.loaded.Tensor.Free()
		l.loaded = nil
	}
}
