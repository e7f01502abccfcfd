// Package inputs gives a checkpoint's weights samples of what their layers read, and
// measures a quantized weight by the error of its layer's output, X·Wᵀ.
//
// The samples come from a file, or from running a language model. Methods are fitted
// to one part of them, and every output is measured on the other, which is held out.
package inputs

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/quantscope/quantscope/internal/checkpoint/names"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// Samples are rows of one layer's input, on the host. They may not be changed.
type Samples struct {
	// Each row has Groups·In values. Fitting is empty for a language model that was opened without it.
	Fitting, HeldOut []float32
	// The weight is [Out, In], with a convolution's later axes flattened. Of a grouped
	// convolution's Groups equal runs of rows, each reads its own run of In values.
	Out, In, Groups int
	// Transposed tells that the checkpoint stores the weight as [In, Out].
	Transposed bool
	// Sources and Unscaled are as in [ptq.Problem].
	Sources  []int
	Unscaled bool
}

// Counts returns the number of samples in each part.
func (s *Samples) Counts() (fitting, heldOut int) {
	return len(s.Fitting) / (s.Groups * s.In), len(s.HeldOut) / (s.Groups * s.In)
}

// Unusable is an error that concerns one weight alone, so that the others can go on.
type Unusable struct {
	Reason string // safe to print
	// Absent tells that nothing is wrong: the weight just has no samples.
	Absent bool
}

func (e *Unusable) Error() string { return e.Reason }

// AsUnusable returns nil for any other error.
func AsUnusable(err error) (reason *Unusable) {
	errors.As(err, &reason)
	return reason
}

func unusable(format string, args ...any) error {
	return &Unusable{Reason: fmt.Sprintf(format, args...)}
}

func absent(format string, args ...any) error {
	return &Unusable{Reason: fmt.Sprintf(format, args...), Absent: true}
}

// Source has the samples of one checkpoint's weights. It is safe for concurrent use.
type Source struct {
	// Label says where they are from, and is safe to print.
	Label string
	// Paths are the files that they are read from.
	Paths []string

	lock    sync.Mutex
	weights map[string]names.Tensor // by either name
	reader  reader
}

type reader interface {
	samples(ctx context.Context, weight names.Tensor) (*Samples, error)
	close()
}

func weightsOf(checkpoint *tensorfile.File) map[string]names.Tensor {
	weights, tensors := map[string]names.Tensor{}, names.Of(checkpoint).Tensors
	for _, t := range tensors {
		weights[t.Name] = t
	}
	for _, t := range tensors {
		weights[t.InFile] = t
	}
	return weights
}

// Of returns a weight's samples. It takes the name in the file, or Hugging Face's.
// A language model runs only once if its blocks are asked for in order.
// The error is [Unusable] if the weight has none, or none that suit it.
func (s *Source) Of(ctx context.Context, name string) (*Samples, error) {
	weight, ok := s.weights[name]
	if !ok || len(weight.Shape) < 2 || weight.Len() == 0 {
		return nil, absent("it is not the weight of a linear layer or a convolution")
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	if err := ctx.Err(); err != nil { // a job that was stopped while it waited may have lost its files
		return nil, err
	}
	samples, err := s.reader.samples(ctx, weight)
	if err != nil {
		return nil, err
	}
	notFinite := func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }
	if slices.ContainsFunc(samples.Fitting, notFinite) || slices.ContainsFunc(samples.HeldOut, notFinite) {
		return nil, unusable("its samples hold NaN or Inf")
	}
	return samples, nil
}

// Close releases the files and the memory.
func (s *Source) Close() {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.reader.close()
}
