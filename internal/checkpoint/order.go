package checkpoint

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint/role"
)

// Order is a way to sort a survey. Those by a measurement put the worst first.
type Order string

// The orders.
const (
	ByOutput  Order = "output" // and the tensors that have none after them, by median
	ByMedian  Order = "median"
	BySQNR    Order = "sqnr"
	ByFlushed Order = "flushed"
	ByWiped   Order = "wiped"
	ByOutlier Order = "outlier"
	BySize    Order = "size"
	ByName    Order = "name"
	ByFile    Order = "file"
)

// Orders returns every order.
func Orders() []Order {
	return []Order{ByOutput, ByMedian, BySQNR, ByFlushed, ByWiped, ByOutlier, BySize, ByName, ByFile}
}

// Among returns the order as it works out for tensors with these outputs.
func (o Order) Among(outputs Outputs) Order {
	if o == ByOutput && outputs.Known == 0 {
		return ByMedian
	}
	return o
}

// key is less for a tensor that comes earlier, and NaN if it is not known.
func (o Order) key(t *Tensor) float64 {
	switch {
	case o == BySize:
		return -float64(t.Bytes)
	case o == ByName || o == ByFile:
		return 0
	case !t.Measured:
		return math.NaN()
	case o == BySQNR:
		return t.SQNR
	case o == ByFlushed:
		return -t.Flushed
	case o == ByWiped:
		return -float64(t.Wiped)
	case o == ByOutlier:
		return -t.OutlierRatio()
	}
	return t.Median
}

// byMedian breaks ties, as at the 0 dB of a wiped row, by the share flushed.
func byMedian(a, b *Tensor) int {
	return cmp.Or(cmp.Compare(a.Median, b.Median), cmp.Compare(b.Flushed, a.Flushed))
}

// byStanding puts BatchNorm's statistics last. They add to a model's size, but are never its worst layer.
func byStanding(a, b *Tensor) int {
	standing := func(t *Tensor) int {
		if t.InModel && t.Role == role.Buffer {
			return 1
		}
		return 0
	}
	return standing(a) - standing(b)
}

// Sort sorts tensors that are in the file's order. Those with no such number come last.
func (o Order) Sort(tensors []*Tensor, reverse bool) {
	direction := 1
	if reverse {
		direction = -1
		slices.Reverse(tensors)
	}
	slices.SortStableFunc(tensors, func(a, b *Tensor) int {
		switch x, y := o.key(a), o.key(b); {
		case o == ByOutput && a.Output.Known() && b.Output.Known():
			return direction * cmp.Compare(a.Output.SQNR, b.Output.SQNR)
		case o == ByOutput && a.Output.Known():
			return -1
		case o == ByOutput && b.Output.Known():
			return 1
		case o != ByName && o != ByFile && o != BySize && byStanding(a, b) != 0:
			return byStanding(a, b)
		case math.IsNaN(x) || math.IsNaN(y):
			return cmp.Compare(y, x)
		case o == ByName:
			return direction * compareNames(a.Name, b.Name)
		case o == ByMedian || o == ByOutput:
			return direction * byMedian(a, b)
		default:
			return direction * cmp.Compare(x, y)
		}
	})
}

// compareNames puts layers.2 before layers.10.
func compareNames(a, b string) int {
	digits := func(s string) int { return len(s) - len(strings.TrimLeft(s, "0123456789")) }
	for a != "" && b != "" {
		n, m := digits(a), digits(b)
		if n == 0 || m == 0 {
			n, m = 1, 1
		}
		if order := cmp.Or(cmp.Compare(n, m), strings.Compare(a[:n], b[:m])); order != 0 {
			return order
		}
		a, b = a[n:], b[m:]
	}
	return cmp.Compare(len(a), len(b))
}

// RunningOrder returns the indices of some tensors in the order to measure them. With samples from
// a language model that is by name, so that its blocks run one after another.
func RunningOrder(n int, byName bool, name func(i int) string) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	if byName {
		key := func(i int) string { return strings.Replace(name(i), "lm_head", "~", 1) } // the head runs last
		slices.SortStableFunc(order, func(a, b int) int { return compareNames(key(a), key(b)) })
	}
	return order
}

// Matches reports whether a name holds every word of a filter, in any case,
// and none of those written as -word.
func Matches(filter, name string) bool {
	for word := range strings.FieldsSeq(filter) {
		wanted := len(word) == 1 || word[0] != '-'
		if !wanted {
			word = word[1:]
		}
		if strings.Contains(strings.ToLower(name), strings.ToLower(word)) != wanted {
			return false
		}
	}
	return true
}
