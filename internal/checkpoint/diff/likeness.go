package diff

import (
	"context"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint/names"
	"github.com/quantscope/quantscope/internal/checkpoint/role"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

const (
	sampleLen = 1024
	// Rounding keeps a value's sign, and so does a positive scale, so a copy's signs correlate
	// with its original's. Over leastSigns of them, a stranger reaches alike about once in 10⁸.
	leastSigns    = 64
	alike, unlike = 0.7, 0.3
	// mostByValues bounds the weights of one file that are each tried against all of the other's.
	mostByValues = 2048
)

// samplePlace returns the index of the k-th sample of n values. Steps of the golden ratio fall in with no row length.
func samplePlace(k, n int) int {
	if n <= sampleLen {
		return k
	}
	_, fraction := math.Modf(float64(k) * math.Phi)
	return int(fraction * float64(n))
}

func sampleOf(values []float32) []float32 {
	sample := make([]float32, min(len(values), sampleLen))
	for k := range sample {
		sample[k] = values[samplePlace(k, len(values))]
	}
	return sample
}

// sampleOfTranspose is the sample that a tensor would give with its last two axes swapped.
func sampleOfTranspose(values []float32, shape []int) []float32 {
	rows, columns := shape[len(shape)-2], shape[len(shape)-1]
	sample := make([]float32, min(len(values), sampleLen))
	for k := range sample {
		place := samplePlace(k, len(values))
		within := place % (rows * columns)
		sample[k] = values[place-within+within%rows*columns+within/rows]
	}
	return sample
}

// signs has a bit for each value of a sample.
type signs struct{ positive, negative [sampleLen / 64]uint64 }

func signsOf(sample []float32) (s signs) {
	for k, value := range sample {
		if value > 0 {
			s.positive[k/64] |= 1 << (k % 64)
		} else if value < 0 {
			s.negative[k/64] |= 1 << (k % 64)
		}
	}
	return s
}

// likeness is the correlation of two samples' signs, where neither is zero. It is NaN if they say too little.
func likeness(a, b signs) float64 {
	both := func(x, y *[sampleLen / 64]uint64) (n float64) {
		for i := range x {
			n += float64(bits.OnesCount64(x[i] & y[i]))
		}
		return n
	}
	pp, pn, np, nn := both(&a.positive, &b.positive), both(&a.positive, &b.negative), both(&a.negative, &b.positive), both(&a.negative, &b.negative)
	if pp+pn+np+nn < leastSigns || min(pp+pn, np+nn) < leastSigns/4 {
		return math.NaN()
	}
	return (pp*nn - pn*np) / math.Sqrt((pp+pn)*(np+nn)*(pp+np)*(pn+nn))
}

// candidate is a weight that no name has matched, perhaps transposed.
type candidate struct {
	tensor names.Tensor
	signs  signs
}

// matchValues is for exporters that number their weights, as ONNX's do. It takes
// a pair only if neither is like any other tensor.
func (m *matcher) matchValues(ctx context.Context) error {
	first, second := m.first.freeWeights(), m.second.freeWeights()
	if max(len(first), len(second)) > mostByValues {
		return nil
	}
	first, second = withLengthIn(first, second), withLengthIn(second, first)
	ours, err := m.first.candidates(job.Part(ctx, 0, 2), first, false)
	if err != nil {
		return err
	}
	theirs, err := m.second.candidates(job.Part(ctx, 1, 2), second, true)
	if err != nil {
		return err
	}
	var found [][2]names.Tensor
	inFirst, inSecond := map[string]int{}, map[string]int{}
	for _, a := range ours {
		for _, b := range theirs {
			if likeness(a.signs, b.signs) > alike && slices.Equal(squeezed(a.tensor.Shape), squeezed(b.tensor.Shape)) {
				found = append(found, [2]names.Tensor{a.tensor, b.tensor})
				inFirst[a.tensor.InFile]++
				inSecond[b.tensor.InFile]++
			}
		}
	}
	for _, both := range found {
		if inFirst[both[0].InFile] == 1 && inSecond[both[1].InFile] == 1 {
			m.pair(both[0], both[1]).ByValues = true
		}
	}
	return nil
}

func (s *side) freeWeights() []names.Tensor {
	return slices.DeleteFunc(s.free(), func(t names.Tensor) bool {
		return s.label(t).Role != role.Weight || t.Tied != "" || t.Len() < leastSigns
	})
}

func withLengthIn(tensors, others []names.Tensor) []names.Tensor {
	return slices.DeleteFunc(slices.Clone(tensors), func(t names.Tensor) bool {
		return !slices.ContainsFunc(others, func(other names.Tensor) bool { return other.Len() == t.Len() })
	})
}

// candidates leaves out what cannot be read, which then stays unmatched.
func (s *side) candidates(ctx context.Context, tensors []names.Tensor, bothWays bool) (all []candidate, err error) {
	var room buffer
	for i, t := range tensors {
		if err := job.Step(ctx, i, len(tensors)); err != nil {
			return nil, err
		}
		values, err := room.read(t, s.file)
		if errors.Is(err, tensorfile.ErrChanged) {
			return nil, err
		} else if err != nil {
			continue
		}
		all = append(all, candidate{t, signsOf(sampleOf(values))})
		if bothWays && len(t.Shape) == 2 && min(t.Shape[0], t.Shape[1]) > 1 {
			all = append(all, candidate{t.Transpose(), signsOf(sampleOfTranspose(values, t.Shape))})
		}
	}
	return all, nil
}
