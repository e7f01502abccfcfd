package dataset

import (
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/hostmem"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// holdsBatches reports whether a file is a saved feed: arrays of one shape, one after another.
func holdsBatches(file *tensorfile.File) bool {
	arrays := file.Tensors()
	for i, t := range arrays {
		if t.Name != fmt.Sprint("arr_", i) || t.Len() == 0 || !slices.Equal(t.Shape, arrays[0].Shape) {
			return false
		}
	}
	return file.Format() == "npy"
}

// stack reads a saved feed as one tensor, whose slices are its batches.
func (d *Dataset) stack(file *tensorfile.File) error {
	arrays := file.Tensors()
	n := arrays[0].Len()
	if err := hostmem.Check(4 * int64(n) * int64(len(arrays))); err != nil {
		return err
	}
	d.Stored, d.whole.Shape, d.whole.Values = arrays[0], append([]int{len(arrays)}, arrays[0].Shape...), make([]float32, n*len(arrays))
	d.Listing, d.File.Path = nil, "" // No one tensor of the file has these values.
	for i, t := range arrays {
		if _, err := file.Read(d.whole.Values[i*n:][:n], t.Name); err != nil {
			return err
		}
	}
	return nil
}
