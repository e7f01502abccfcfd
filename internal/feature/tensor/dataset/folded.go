package dataset

import (
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/qat"
)

// Folded is [Loader.Dataset] for FILE:WEIGHT#BATCHNORM, a weight as QAT quantizes
// it. It returns nil if the key is not of that form.
func (l *Loader) Folded(key Key, dir string) (*Dataset, error) {
	cut := strings.LastIndex(key.spec, qat.FoldMark)
	if cut < 0 {
		return nil, nil
	}
	d := &Dataset{Info: Info{key: NewKey(key.spec[:cut], 0, 0, key.slices)}}
	if d.open(dir) != nil || d.Listing == nil || d.Kind == WholeCheckpoint {
		return nil, nil
	}
	w := qat.Weight{Name: d.Stored.Name, BatchNorm: key.spec[cut+len(qat.FoldMark):]}
	err := d.Listing.Read(func(source checkpoint.Source) error {
		values, err := qat.NewCheckpoint(d.Listing.Tensors, source).Values(w)
		copy(d.whole.Values, values)
		return err
	})
	if err != nil {
		return nil, err
	}
	d.key, d.File.Tensor, d.byRows = key, w.String(), nil
	l.datasets = append(l.datasets, d)
	return d, nil
}
