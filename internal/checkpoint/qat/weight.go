package qat

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/quant"
)

// FoldMark joins a weight's name to that of the BatchNorm that is folded into it.
const FoldMark = "#"

var infinity = float32(math.Inf(1))

// Weight is what a quantizer is applied to. The zero value stands for activations.
type Weight struct {
	Name string
	// BatchNorm names the module that PyTorch folds into it, if any.
	BatchNorm string
	Shape     []int
	// Matched tells that no name joins the two, and that the stored range does.
	Matched bool
}

// String is the weight's name, or WEIGHT#BATCHNORM.
func (w Weight) String() string {
	if w.BatchNorm == "" {
		return w.Name
	}
	return w.Name + FoldMark + w.BatchNorm
}

// Values reads a weight. Folding multiplies each row by γ/√(running_var + eps).
func (c *Checkpoint) Values(w Weight) ([]float32, error) {
	if w.BatchNorm != "" && !c.folds(w.Name, w.BatchNorm) {
		return nil, fmt.Errorf("%s is no BatchNorm with a weight and a running_var for each row of %s", safetext.Quoted(w.BatchNorm), safetext.Quoted(w.Name))
	}
	values, err := c.tensor(w.Name)
	if err != nil || w.BatchNorm == "" {
		return values, err
	}
	f := fields{Checkpoint: c}
	gammas, variances := f.values(join(w.BatchNorm, "weight")), f.values(join(w.BatchNorm, "running_var"))
	eps, _ := c.batchNormEps(w.BatchNorm)
	for row, variance := range variances {
		factor, n := gammas[row]/float32(math.Sqrt(float64(variance+eps))), len(values)/len(variances)
		for i := row * n; i < (row+1)*n; i++ {
			values[i] *= factor
		}
	}
	return values, f.err
}

func (c *Checkpoint) folds(weight, batchNorm string) bool {
	shape := c.info(weight).Shape
	return len(shape) > 1 && slices.Equal(c.info(join(batchNorm, "weight")).Shape, shape[:1]) &&
		slices.Equal(c.info(join(batchNorm, "running_var")).Shape, shape[:1])
}

// namedWeight is for eager and FX models, where the quantizer and any fused
// BatchNorm are children of the layer.
func (c *Checkpoint) namedWeight(quantizer string) (w Weight) {
	layer, last := split(quantizer)
	if t := c.info(join(layer, "weight")); last == weightName && t.Name != "" && t.Len() > 0 {
		if w.Name, w.Shape = t.Name, t.Shape; c.folds(w.Name, join(layer, "bn")) {
			w.BatchNorm = join(layer, "bn")
		}
	}
	return w
}

// isNumbered reports whether a quantizer is a node of a graph. PT2E names those
// of weights and of activations alike.
func isNumbered(name string) bool {
	_, last := split(name)
	return strings.HasPrefix(last, observerName+"_")
}

func (c *Checkpoint) weightOf(ctx context.Context, quantizer string) (_ Weight, err error) {
	if isNumbered(quantizer) && c.matched == nil {
		c.matched, err = c.match(ctx)
	}
	return c.knownWeight(quantizer), err
}

func (c *Checkpoint) knownWeight(quantizer string) Weight {
	if isNumbered(quantizer) {
		return c.matched[quantizer]
	}
	return c.namedWeight(quantizer)
}

// A match is the nearest weight if that is within the limit, and the next is twice
// as far. A single range needs a close match, since an activation's may be like it by chance.
const (
	channelsLimit, tensorLimit = 0.25, 0.02
	clearLead                  = 2
)

// contest is the two weights whose extremes are nearest to one quantizer's range.
type contest struct {
	*Quantizer
	weight         Weight
	best, runnerUp float64
}

// match finds the weights of the numbered quantizers.
func (c *Checkpoint) match(ctx context.Context) (map[string]Weight, error) {
	var contests []*contest
	for _, name := range c.names {
		if !isNumbered(name) {
			continue
		}
		if q := c.read(name); q.Observed() {
			contests = append(contests, &contest{Quantizer: q, best: math.Inf(1), runnerUp: math.Inf(1)})
		}
	}
	for _, t := range c.tensors {
		if layer, _ := split(t.Name); len(t.Shape) < 2 || t.Len() == 0 || t.Tied != "" || c.has(join(layer, weightName+".scale")) {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		c.enter(Weight{Name: t.Name, Shape: t.Shape, Matched: true}, contests)
	}
	matched := map[string]Weight{}
	for _, each := range contests {
		limit := tensorLimit
		if each.PerChannel {
			limit = channelsLimit
		}
		if each.best < limit && each.runnerUp > clearLead*each.best {
			matched[each.Name] = each.weight
		}
	}
	return matched, nil
}

// enter compares one weight, as it is and folded, with the quantizers of its model.
func (c *Checkpoint) enter(plain Weight, contests []*contest) {
	contests = slices.DeleteFunc(slices.Clone(contests), func(each *contest) bool {
		model, _ := split(each.Name)
		return !strings.HasPrefix(plain.Name, join(model, "")) || each.PerChannel && len(each.Min) != plain.Shape[0]
	})
	if len(contests) == 0 {
		return
	}
	folded := plain
	folded.BatchNorm = c.batchNormAfter(plain)
	plainLo, plainHi := c.rowExtremes(plain)
	var foldedLo, foldedHi []float32
	if folded.BatchNorm != "" {
		foldedLo, foldedHi = c.rowExtremes(folded)
	}
	for _, each := range contests {
		w, d := plain, each.distance(plainLo, plainHi)
		// PT2E folds every BatchNorm that follows a convolution, though a slow
		// average may still be nearer to the weight as it was.
		if other := each.distance(foldedLo, foldedHi); other < 4*d {
			w, d = folded, other
		}
		if d < each.best {
			each.weight, each.best, d = w, d, each.best
		}
		each.runnerUp = min(each.runnerUp, d)
	}
}

var lastNumber = regexp.MustCompile(`\d+$`)

// batchNormAfter goes by the usual names, conv1 and bn1 or 3 and 4, and else by the file's order.
func (c *Checkpoint) batchNormAfter(w Weight) string {
	layer, _ := split(w.Name)
	parent, last := split(layer)
	guesses := []string{join(parent, strings.Replace(last, "conv", "bn", 1)), lastNumber.ReplaceAllStringFunc(layer, func(digits string) string {
		n, _ := strconv.Atoi(digits)
		return strconv.Itoa(n + 1)
	})}
	for _, t := range c.tensors[c.index[w.Name]:] {
		if next, _ := split(t.Name); next != layer {
			guesses = append(guesses, next)
			break
		}
	}
	if i := slices.IndexFunc(guesses, func(guess string) bool { return c.folds(w.Name, guess) }); i >= 0 && len(w.Shape) > 2 {
		return guesses[i]
	}
	return ""
}

// rowExtremes returns nil for a weight that cannot be read, which then matches nothing.
func (c *Checkpoint) rowExtremes(w Weight) (lo, hi []float32) {
	if values, err := c.Values(w); err == nil {
		lo, hi, _ = extremes(borrow(values, w.Shape), quant.PerChannel(0))
	}
	return lo, hi
}

// distance is the sine of the angle between the stored range and the rows'
// extremes, plus the logarithm of their ratio. Across channels the ratio counts
// for little, since a moving average lags in all of them alike.
func (q *Quantizer) distance(lo, hi []float32) float64 {
	ratioWeight := 1.0 / 8
	if lo != nil && !q.PerChannel {
		lo, hi, ratioWeight = []float32{slices.Min(lo)}, []float32{slices.Max(hi)}, 1
	}
	var stored, actual, both float64
	for set := range lo {
		a, b, c, d := float64(q.Min[set]), float64(q.Max[set]), float64(lo[set]), float64(hi[set])
		stored, actual, both = stored+a*a+b*b, actual+c*c+d*d, both+a*c+b*d
	}
	d := math.Sqrt(max(1-both*both/(stored*actual), 0)) + ratioWeight*math.Abs(math.Log(stored/actual))/2
	if math.IsNaN(d) {
		return math.Inf(1)
	}
	return d
}

// borrow returns values as a tensor on the CPU, without a copy.
func borrow(values []float32, shape []int) *quant.Tensor {
	return (*quant.Tensor)((*compute.Device)(quant.CPU()).Borrow(device.HostBuffer(values), shape...))
}

// extremes returns each set's least and greatest finite value.
func extremes(x *quant.Tensor, g quant.Granularity) (lo, hi []float32, err error) {
	o, err := x.Device().NewObserver(quant.ObserverConfig{Method: quant.MinMax, Grid: quant.Signed(8), Granularity: g})
	if err != nil {
		return nil, nil, err
	}
	defer o.Free()
	if err := o.Observe(x); err != nil {
		return nil, nil, err
	}
	return o.Range()
}

// span is one value a set for the two ends of a range.
type span struct{ lo, hi []float32 }

// reach returns a set's largest magnitude, or 0 if it has no finite range.
func (s span) reach(set int) float32 {
	if set >= len(s.lo) || !formula.Finite(s.lo[set]) || !formula.Finite(s.hi[set]) {
		return 0
	}
	return max(-s.lo[set], s.hi[set], 0)
}
