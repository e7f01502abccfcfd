package checkpoint

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

// Trial is one candidate's result on one tensor.
type Trial struct {
	Candidate
	Quality
	// Impossible tells that the format does not fit the tensor's shape: see [Fits].
	Impossible bool
}

// Score is the SQNR of the whole, or of the median row. A tensor of zeros has
// no such row, and is judged as a whole.
func (q *Quality) Score(medianRow bool) float64 {
	if medianRow && !math.IsNaN(q.Median) {
		return q.Median
	}
	return q.SQNR
}

// Shootout reads one tensor, and hands each candidate's result to emit, in order.
// It does nothing if the tensor cannot be read: a survey says why.
func Shootout(ctx context.Context, d *quant.Device, source Source, t Tensor, base Choice, candidates []Candidate, emit func(Trial)) error {
	return eachTensor(ctx, d, source, []Tensor{t}, func(_ Tensor, x *quant.Tensor, _ error) error {
		for i := 0; x != nil && i < len(candidates); i++ {
			if err := ctx.Err(); err != nil {
				return err
			}
			c, matrix := candidates[i].Choice(base), t.byRows(x)
			whole, rows, err := choiceTotals(matrix, c)
			if err != nil {
				return err
			}
			emit(Trial{candidates[i], qualityOf(matrix, c, whole, rows), !Fits(c.Format, t.Shape)})
		}
		return nil
	})
}

// BestTrades tells, for each trial, whether it is possible and no other is both as
// small and as good, and better in one of the two. Sizes count to a hundredth of a bit.
func BestTrades(trials []Trial, medianRow bool) []bool {
	best := make([]bool, len(trials))
	for i, t := range trials {
		size, score := math.Round(100*t.BitsPerValue), t.Score(medianRow)
		best[i] = !t.Impossible && !math.IsNaN(score) && !slices.ContainsFunc(trials, func(other Trial) bool {
			theirSize, theirScore := math.Round(100*other.BitsPerValue), other.Score(medianRow)
			return !other.Impossible && theirSize <= size && theirScore >= score && (theirSize < size || theirScore > score)
		})
	}
	return best
}

// Target is an SQNR to reach, and the candidates' base configuration.
type Target struct {
	SQNR    float64
	Base    Choice
	KQuants bool // they are candidates too
}

// Cheapest is the smallest way to reach a target: over the whole tensor, and at its median row.
type Cheapest struct{ Overall, MedianRow Pick }

func asStored(bytes int64) *Cheapest { return &Cheapest{Pick{Bytes: bytes}, Pick{Bytes: bytes}} }

// Pick is a choice for one tensor. Its Trial is nil if the tensor had better
// stay as it is stored: nothing smaller reaches the target.
type Pick struct {
	*Trial
	Bytes int64
}

// threshold returns the SQNR below which a candidate of a size cannot become the pick.
func (p *Pick) threshold(target float64, size int64, medianRow bool) float64 {
	switch {
	case p.Trial == nil:
		return target
	case size == p.Bytes:
		return p.Score(medianRow)
	}
	return math.Inf(1)
}

// cheapest tries the candidates from the smallest up, until both picks are certain.
// rows are x's totals under any choice.
func (target *Target) cheapest(ctx context.Context, x *quant.Tensor, rows []device.Totals, stored int64) (*Cheapest, error) {
	found, pruner := asStored(stored), newPruner(x, rows)
	for _, r := range CandidatesFor(x.Shape(), target.Base, target.KQuants) {
		if !Fits(r.Format, x.Shape()) {
			continue
		}
		c := r.Choice(target.Base)
		size := bytesOf(c.BitsPerValue(x.Shape()), x.Len())
		if size >= stored || size > max(found.Overall.Bytes, found.MedianRow.Bytes) {
			break
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		quality, err := pruner.measure(c, thresholds{found.Overall.threshold(target.SQNR, size, false), found.MedianRow.threshold(target.SQNR, size, true)})
		if errors.Is(err, errFallsShort) {
			continue
		} else if err != nil {
			return nil, err
		}
		trial := Trial{Candidate: r, Quality: quality}
		for i, pick := range []*Pick{&found.Overall, &found.MedianRow} {
			medianRow := i == 1
			if score := trial.Score(medianRow); score >= target.SQNR && (pick.Trial == nil || size == pick.Bytes && score > pick.Score(medianRow)) {
				*pick = Pick{&trial, size}
			}
		}
	}
	return found, nil
}
