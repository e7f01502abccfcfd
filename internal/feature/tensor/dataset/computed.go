package dataset

import (
	"slices"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// Computed is data that is computed from a checkpoint, such as a layer's inputs.
type Computed struct {
	lab.Batch
	// Tensor is the one of the checkpoint that it belongs to.
	Tensor string
	// Sliced makes each index of the first axis a batch, and ChannelAxis is a batch's.
	Sliced      bool
	ChannelAxis int
}

// On returns the key for data that also depends on basis, which is comparable.
func (k Key) On(basis any) Key {
	k.basis, k.slices = basis, false
	return k
}

// Computed is [Loader.Dataset] for data that compute makes from the checkpoint in file.
func (l *Loader) Computed(key Key, file, dir string, compute func() (Computed, error)) (*Dataset, error) {
	if i := slices.IndexFunc(l.datasets, func(d *Dataset) bool { return d.key == key && d != l.changed }); i >= 0 {
		return l.datasets[i], nil
	}
	d := &Dataset{Info: Info{key: Key{spec: file}}}
	if err := d.open(dir); err != nil {
		return nil, err
	}
	values, err := compute()
	if err != nil {
		return nil, err
	}
	d.key, d.Kind, d.Unnamed, d.whole, d.ChannelAxis = key, WholeFile, nil, values.Batch, values.ChannelAxis
	d.Stored = tensorfile.Info{Name: Label(key.spec), DType: "float32", Shape: values.Shape}
	d.File.Path, d.File.Tensor, d.File.DType = "", values.Tensor, "float32" // no file has these values
	if values.Sliced {
		d.Kind, d.Slices = SlicedFile, values.Shape[0]
	}
	l.datasets = append(l.datasets, d)
	return d, nil
}
