package checkpoint

import (
	"context"
	"errors"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/hostmem"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// Source reads a tensor into dst, as [tensorfile.File] does.
type Source interface {
	Read(dst []float32, name string) ([]float32, error)
}

// roomToOverlap is the most values, 256 MiB of them, that are held only so that
// two tensors fit at once.
const roomToOverlap = 1 << 26

var (
	errEmpty   = errors.New("it is empty")
	errChanged = errors.New("it has changed since the file was opened")
)

// arena is the one buffer that every tensor is read into, at its two ends in turn.
type arena []float32

// newArena makes room for the largest of the tensors that fit in memory at all, and for a second if that fits too.
func newArena(tensors []Tensor) arena {
	largest := 0
	for _, t := range tensors {
		if n := t.Len(); n > largest && n <= tensorfile.MaxValues && hostmem.Check(4*int64(n)) == nil {
			largest = n
		}
	}
	if two := min(2*largest, roomToOverlap); len(tensors) > 1 && two > largest && hostmem.Check(4*int64(two)) == nil {
		largest = two
	}
	return make(arena, largest)
}

// place returns the room of the i-th tensor, or nil if it has none.
func (a arena) place(i, n int) []float32 {
	switch {
	case n > len(a):
		return nil
	case i%2 == 0:
		return a[:n:n]
	}
	return a[len(a)-n:]
}

// loaded is a tensor's values, or why there are none.
type loaded struct {
	values []float32
	err    error
}

func (a arena) startReading(source Source, i int, t tensorfile.Info) <-chan loaded {
	result := make(chan loaded, 1)
	go func() {
		if t.Len() == 0 {
			result <- loaded{err: errEmpty}
			return
		}
		values, err := source.Read(a.place(i, t.Len()), t.Name)
		if err == nil && len(values) != t.Len() {
			err = errChanged
		}
		result <- loaded{values, err}
	}()
	return result
}

// eachTensor visits the tensors in order, each on the device or with the reason
// that it cannot be read. Meanwhile it reads the next, where both fit.
func eachTensor(ctx context.Context, d *quant.Device, source Source, tensors []Tensor, visit func(Tensor, *quant.Tensor, error) error) error {
	room := newArena(tensors)
	var next <-chan loaded
	defer func() {
		if next != nil {
			<-next // the caller may close the source
		}
	}()
	for i, t := range tensors {
		if err := ctx.Err(); err != nil {
			return err
		}
		if next == nil {
			next = room.startReading(source, i, t.Info)
		}
		current := <-next
		if next = nil; errors.Is(current.err, tensorfile.ErrChanged) {
			return current.err // The tensors so far are of another file.
		}
		if i+1 < len(tensors) && t.Len()+tensors[i+1].Len() <= len(room) {
			next = room.startReading(source, i+1, tensors[i+1].Info)
		}
		var err error
		if current.err != nil {
			err = visit(t, nil, current.err)
		} else {
			err = onDevice(d, current.values, t.Shape, func(x *quant.Tensor) error { return visit(t, x, nil) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// onDevice lends use the values as a tensor: on the CPU, without a copy.
func onDevice(d *quant.Device, values []float32, shape []int, use func(*quant.Tensor) error) error {
	if d == quant.CPU() {
		return use(borrow(d, device.HostBuffer(values), shape...))
	}
	x, err := d.TensorOf(values, append([]int{}, shape...)...)
	if err != nil {
		return err
	}
	defer x.Free()
	return use(x)
}

// borrow returns b as a tensor, without a copy.
func borrow(d *quant.Device, b device.Buffer, shape ...int) *quant.Tensor {
	return (*quant.Tensor)((*compute.Device)(d).Borrow(b, shape...))
}
