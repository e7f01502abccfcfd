package diff

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/names"
	"github.com/quantscope/quantscope/internal/checkpoint/role"
	"github.com/quantscope/quantscope/internal/compute/cpu"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// worstRows is how many rows a line names.
const worstRows = 5

// Line is what the second checkpoint made of one tensor.
type Line struct {
	Pair
	// Measured is false until the rest is known, and for good if the pair is Skipped.
	Measured bool

	SQNR, MSE float64
	// Median is of the rows' SQNR, and Wiped counts the rows that became all zeros.
	// Neither counts a row that was all zeros; with no other, Median is NaN.
	Median      float64
	Rows, Wiped int
	Worst       []Row // the worst first; none for a single row, and none that is exact
	// NonFinite values, in either, are left out. Broken of them are finite in the first.
	NonFinite, Broken int
	// Unscaled, unless NaN, tells that the second's rows or columns are rescaled, and
	// estimates the SQNR that is left when that is undone.
	Unscaled float64
	Output   *checkpoint.Output // nil unless it is a weight, and there are samples
}

// Row is an output channel, or one expert's.
type Row struct {
	Index int
	SQNR  float64
}

// Measure hands each pair's line to emit, in order. It holds one tensor of each
// file at a time. It stops if the context ends or a file changes; a pair that cannot
// be read is only skipped.
func Measure(ctx context.Context, files Files, pairs []Pair, emit func(Line)) error {
	var room buffers
	for _, p := range pairs {
		if err := ctx.Err(); err != nil {
			return err
		}
		line := Line{Pair: p}
		if p.Skipped == "" {
			if first, second, err := room.read(files, &line.Pair); errors.Is(err, tensorfile.ErrChanged) {
				return err
			} else if err != nil {
				line.Skipped = err.Error()
			} else if line.measure(first, second); line.Measured && line.Role == role.Weight && files.Samples != nil {
				if err := line.judge(ctx, files.Samples, first, second); err != nil {
					return err
				}
			}
		}
		emit(line)
	}
	return nil
}

// buffer grows to the largest tensor that is read into it.
type buffer []float32

func (b *buffer) read(t names.Tensor, file names.Source) ([]float32, error) {
	values, err := t.Read(*b, file)
	if err == nil {
		*b = values
	}
	return values, err
}

type buffers struct{ first, second buffer }

// read returns the values that both tensors have, in one layout. It may find that p must be turned.
func (room *buffers) read(files Files, p *Pair) (first, second []float32, err error) {
	first, second, err = room.readBoth(files, p)
	if err != nil || !p.mayTurn() || len(first) != p.First.Len() || len(first) != p.Second.Len() {
		return first, second, err
	}
	// A square matrix's shape does not say which way round it is stored, so its values must.
	if shape := p.Second.Shape; shape[len(shape)-1] == shape[len(shape)-2] {
		a := sampleOf(first)
		if turned := sumsOf(a, sampleOfTranspose(second, shape)); turned.noise < min(sumsOf(a, sampleOf(second)).noise, turned.signal)/2 {
			p.turn()
			return room.readBoth(files, p)
		}
	}
	return first, second, nil
}

func (room *buffers) readBoth(files Files, p *Pair) (first, second []float32, err error) {
	var reading sync.WaitGroup
	var errSecond error
	reading.Go(func() { second, errSecond = room.second.read(p.Second, files.Second) })
	first, err = room.first.read(p.First, files.First)
	if reading.Wait(); cmp.Or(err, errSecond) != nil {
		return nil, nil, cmp.Or(err, errSecond)
	}
	if p.Fold != nil {
		p.Fold.apply(first)
	}
	return first[:p.Len()], second[:p.Len()], nil
}

// rowLen returns the length of a row: a vector is one, and stacked experts have one for each expert's.
func (p *Pair) rowLen() int {
	if shape := role.MatrixShape(p.First.Info); len(shape) > 1 {
		return p.First.Len() / shape[0]
	}
	return p.Len()
}

func (l *Line) measure(first, second []float32) {
	var whole sums
	var ranked []Row
	rows := rowSums(first, second, l.rowLen())
	for i, row := range rows {
		whole.signal, whole.noise = whole.signal+row.signal, whole.noise+row.noise
		l.NonFinite, l.Broken = l.NonFinite+row.nonFinite, l.Broken+row.broken
		if row.signal > 0 {
			if ranked = append(ranked, Row{i, row.sqnr()}); !row.alive {
				l.Wiped++
			}
		}
	}
	l.Rows, l.SQNR, l.MSE, l.Median = len(rows), whole.sqnr(), whole.noise/float64(len(first)-l.NonFinite), math.NaN()
	switch {
	case l.NonFinite == len(first):
		l.Skipped = "it has no value that is finite in both"
		return
	case l.SQNR < 1 && likeness(signsOf(sampleOf(first)), signsOf(sampleOf(second))) < unlike:
		l.Skipped = "the second's values are unrelated to the first's: another model's, rotated, reordered or damaged"
		return
	}
	slices.SortFunc(ranked, func(a, b Row) int { return cmp.Or(cmp.Compare(a.SQNR, b.SQNR), a.Index-b.Index) })
	if n := len(ranked); n > 0 {
		l.Median = (ranked[(n-1)/2].SQNR + ranked[n/2].SQNR) / 2
	}
	for _, row := range ranked[:min(len(ranked), worstRows)] {
		if l.Rows > 1 && numfmt.Finite(row.SQNR) {
			l.Worst = append(l.Worst, row)
		}
	}
	l.Measured, l.Unscaled = true, unscaledSQNR(first, second, l.rowLen())
}

// sums are over the places where x and y are both finite.
type sums struct {
	signal, noise     float64 // Σ x² and Σ (y − x)²
	alive             bool    // some y is not zero
	nonFinite, broken int
}

func (s sums) sqnr() float64 {
	if s.noise == 0 {
		return math.Inf(1)
	}
	return 10 * math.Log10(s.signal/s.noise)
}

func sumsOf(first, second []float32) (s sums) {
	var signal, noise float64
	for i, y := range second[:len(first)] {
		x := float64(first[i])
		signal, noise = signal+float64(x*x), noise+float64((float64(y)-x)*(float64(y)-x))
	}
	if s.alive = slices.ContainsFunc(second, func(y float32) bool { return y != 0 }); numfmt.Finite(signal + noise) {
		s.signal, s.noise = signal, noise
		return s
	}
	for i := range first {
		switch x, y := float64(first[i]), float64(second[i]); {
		case numfmt.Finite(x + y):
			s.signal, s.noise = s.signal+float64(x*x), s.noise+float64((y-x)*(y-x))
		case numfmt.Finite(x):
			s.nonFinite, s.broken = s.nonFinite+1, s.broken+1
		default:
			s.nonFinite++
		}
	}
	return s
}

func rowSums(first, second []float32, length int) []sums {
	rows, band := make([]sums, len(first)/length), max(1<<16/length, 1)
	cpu.ParallelFor((len(rows)+band-1)/band, func(part int) {
		for row := part * band; row < min((part+1)*band, len(rows)); row++ {
			rows[row] = sumsOf(first[row*length:][:length], second[row*length:][:length])
		}
	})
	return rows
}
