package diff

import (
	"cmp"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/names"
	"github.com/quantscope/quantscope/internal/checkpoint/role"
)

// FormatOf names the way that a tensor is stored.
func FormatOf(t names.Tensor) string { return cmp.Or(t.Stored, t.DType) }

// Counts reports whether the line is part of the model's totals, in which what is tied counts once.
func (l *Line) Counts() bool { return l.Measured && l.inModel && l.Second.Tied == "" }

// Exact reports whether the two tensors are equal.
func (l *Line) Exact() bool { return l.Measured && l.MSE == 0 && l.Broken == 0 }

// Total adds up the lines that count.
type Total struct {
	Tensors, Values         int
	FirstBytes, SecondBytes int64
	// The rest is of the weights among them. Worst has the least median row, and Weakest
	// the least SQNR. They are nil if no weight has an error.
	Weights, Wiped int
	Worst, Weakest *Line
	Formats        []Format // the second's, those of the most values first
	Outputs        checkpoint.Outputs
	worstOutput    *Line
}

// Format is the weights that are stored in one way.
type Format struct {
	Name            string
	Tensors, Values int
	Bytes           int64
	Share           float64 // of the weights' values
	Least, Most     float64 // SQNR
}

// Leader returns the worst of the lines: by output if some have one, and else by median row. It may be nil.
func (t *Total) Leader() *Line { return cmp.Or(t.worstOutput, t.Worst) }

// BitsPerValue is the second's, with its scales.
func (t *Total) BitsPerValue() float64 { return 8 * float64(t.SecondBytes) / float64(t.Values) }

// BitsPerValue counts the scales.
func (f *Format) BitsPerValue() float64 { return 8 * float64(f.Bytes) / float64(f.Values) }

// Range writes the least and the most SQNR, or one if they read alike.
func (f *Format) Range(write func(float64) string) string {
	if least, most := write(f.Least), write(f.Most); least != most {
		return least + " to " + most
	}
	return write(f.Least)
}

// Sum adds up lines.
func Sum(lines []*Line) (total Total) {
	inWeights := 0
	for _, l := range lines {
		if !l.Counts() {
			continue
		}
		total.Tensors, total.Values, total.SecondBytes = total.Tensors+1, total.Values+l.Second.Len(), total.SecondBytes+l.Second.Bytes
		if l.First.Tied == "" {
			total.FirstBytes += l.First.Bytes
		}
		if l.Role == role.Weight {
			total.addWeight(l)
			inWeights += l.Second.Len()
		}
	}
	for i, f := range total.Formats {
		total.Formats[i].Share = float64(f.Values) / float64(inWeights)
	}
	slices.SortStableFunc(total.Formats, func(a, b Format) int { return b.Values - a.Values })
	return total
}

func (t *Total) addWeight(l *Line) {
	t.Weights, t.Wiped = t.Weights+1, t.Wiped+l.Wiped
	if t.Outputs.Add(l.Name, l.Output); l.Output.Known() && t.Outputs.Least == l.Output && l.MSE > 0 {
		t.worstOutput = l
	}
	i := slices.IndexFunc(t.Formats, func(f Format) bool { return f.Name == FormatOf(l.Second) })
	if i < 0 {
		i, t.Formats = len(t.Formats), append(t.Formats, Format{Name: FormatOf(l.Second), Least: l.SQNR, Most: l.SQNR})
	}
	f := &t.Formats[i]
	f.Tensors, f.Values, f.Bytes = f.Tensors+1, f.Values+l.Second.Len(), f.Bytes+l.Second.Bytes
	f.Least, f.Most = min(f.Least, l.SQNR), max(f.Most, l.SQNR)
	if l.MSE == 0 || math.IsNaN(l.Median) {
		return
	}
	if t.Worst == nil || l.Median < t.Worst.Median {
		t.Worst = l
	}
	if t.Weakest == nil || l.SQNR < t.Weakest.SQNR {
		t.Weakest = l
	}
}

// SortsBy reports whether lines have what an order goes by.
func SortsBy(order checkpoint.Order) bool {
	return order != checkpoint.ByFlushed && order != checkpoint.ByOutlier
}

// Sort sorts lines that are in the file's order, as a survey's. An order by a
// measurement is a ranking of the weights: broken ones lead it, and the rest follow it.
func Sort(lines []*Line, order checkpoint.Order, reverse bool) {
	tensors, lineOf := make([]*checkpoint.Tensor, len(lines)), map[*checkpoint.Tensor]*Line{}
	for i, l := range lines {
		t := &checkpoint.Tensor{Info: l.Second.Info, Measured: l.Measured, Output: l.Output}
		t.Name, t.SQNR, t.Median, t.Wiped = l.Name, l.SQNR, l.Median, l.Wiped
		tensors[i], lineOf[t] = t, l
	}
	order.Sort(tensors, reverse)
	for i, t := range tensors {
		lines[i] = lineOf[t]
	}
	if order != checkpoint.ByName && order != checkpoint.ByFile && order != checkpoint.BySize {
		slices.SortStableFunc(lines, func(a, b *Line) int { return a.tier() - b.tier() })
	}
}

func (l *Line) tier() int {
	switch {
	case l.Broken > 0:
		return 0
	case l.Role == role.Weight && l.Second.Tied == "":
		return 1
	}
	return 2
}
