package dataset

import (
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/qat"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// Derived is [Loader.Dataset] for what a QAT checkpoint holds only in effect:
// FILE:WEIGHT#BATCHNORM and FILE:QUANTIZER#ramp. It returns nil if the key is neither.
func (l *Loader) Derived(key Key, dir string) (d *Dataset, err error) {
	if spec, ok := strings.CutSuffix(key.spec, qat.RampMark); ok {
		d, err = ramp(spec, dir)
	} else if cut := strings.LastIndex(key.spec, qat.FoldMark); cut >= 0 {
		d, err = folded(key, cut, dir)
	}
	if d == nil || err != nil {
		return nil, err
	}
	d.key, l.datasets = key, append(l.datasets, d)
	return d, nil
}

func ramp(spec, dir string) (*Dataset, error) {
	_, name := Split(spec, dir)
	d := &Dataset{Info: Info{key: NewKey(withoutTensor(spec, name), 0, 0, false)}}
	if d.open(dir) != nil || d.Listing == nil {
		return nil, nil
	}
	return d, d.Listing.Read(func(source checkpoint.Source) error {
		q, err := qat.NewCheckpoint(d.Listing.Tensors, source).Quantizer(name)
		if err != nil {
			return err
		}
		d.Kind, d.Unnamed, d.whole = WholeFile, nil, lab.Batch{Shape: q.RampShape(), Values: q.Ramp()}
		d.Stored = tensorfile.Info{Name: name + qat.RampMark, DType: "float32", Shape: d.whole.Shape, Note: qat.RampNote}
		d.File.Tensor, d.File.DType = d.Stored.Name, d.Stored.DType
		return nil
	})
}

func folded(key Key, cut int, dir string) (*Dataset, error) {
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
	d.File.Tensor, d.byRows = w.String(), nil
	return d, err
}
