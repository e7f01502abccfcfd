package cpu

import (
	"github.com/quantscope/quantscope/internal/compute/cpu/vector"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
)

type summaryArgs struct {
	device.Summary
	totals device.Totals
	// With one set a code has one output, so the codes' counts give the outputs'.
	outputsFromCodes bool
}

func (a *summaryArgs) binsOutputs() bool { return len(a.Output.Counts) > 0 && !a.outputsFromCodes }

var (
	summarizing = operator[summaryArgs, device.Totals]{
		visit: summarizeTile, collect: collectCounts, merge: (*device.Totals).Add, global: true,
		finish: func(a *summaryArgs, _ int, totals []device.Totals) { a.totals = totals[0] },
	}
	summarizingSets = operator[summaryArgs, device.Totals]{
		visit: summarizeTile, collect: collectCounts, merge: (*device.Totals).Add,
		finish: func(a *summaryArgs, first int, totals []device.Totals) { copy(a.Sets[first:], totals) },
	}
)

func (c Device) Summarize(s device.Summary) (device.Totals, error) {
	clear(s.Codes)
	clear(s.Output.Counts)
	args := summaryArgs{Summary: s, outputsFromCodes: len(s.Output.Counts) > 0 && s.Layout.Sets() == 1}
	if s.Sets == nil {
		return summarizing.run(c, &s.Quantizer, args).totals, nil
	}
	summarizingSets.run(c, &s.Quantizer, args)
	return device.SumTotals(s.Sets[:s.Layout.Sets()]), nil
}

func summarizeTile(a *summaryArgs, w *worker, totals []device.Totals) {
	x := tileOf(w, floats(a.X))
	var codes *counter
	if len(a.Codes) > 0 || a.outputsFromCodes {
		codes = w.codeCounts.open(a.Min, int(a.Max-a.Min+1))
	}
	if len(totals) == 1 {
		w.skipped = w.summarize(w, x, a, codes, &totals[0])
	}
	if w.skipped < len(x) {
		summarizeInSteps(a, w, codes, totals)
	}
	if a.binsOutputs() {
		w.countBins(w.binCounts.open(0, len(a.Output.Counts)), w.terms.Output[:len(x)], &a.Output)
	}
}

func summarizeInSteps(a *summaryArgs, w *worker, codes *counter, totals []device.Totals) {
	x, steps := tileOf(w, floats(a.X)), w.remainingLoops()
	steps.compare(w, x)
	var derivatives *vector.Derivatives
	if a.Rule != device.NoGradient {
		steps.differentiate(w, x, a.Rule)
		derivatives = &w.derivatives
	}
	if a.Sets == nil {
		w.sets, w.run = 1, len(x)
	}
	steps.sumTerms(w, derivatives, totals)
	if codes != nil {
		steps.count(codes, w.terms.Codes[w.skipped:len(x)])
	}
}

func collectCounts(a *summaryArgs, w *worker) {
	addCounts(a.Output.Counts, w.binCounts.drain())
	codes := w.codeCounts.drain()
	if len(a.Codes) > 0 {
		addCounts(a.Codes, codes)
	}
	if a.outputsFromCodes {
		s := w.formulas.Set(w.kind, w.grid, w.scales[0], w.zeroPoints[0], w.tensorScale)
		for i, count := range codes {
			if bin := a.Output.Bin(s.Level(a.Min + int32(i))); bin >= 0 {
				a.Output.Counts[bin] += count
			}
		}
	}
}

type histogramArgs struct {
	device.Histogram
	x []float32
}

var countingBins = operator[histogramArgs, none]{
	visit: func(a *histogramArgs, w *worker, _ []none) {
		w.countBins(w.binCounts.open(0, len(a.Counts)), tileOf(w, a.x), &a.Histogram)
	},
	collect: func(a *histogramArgs, w *worker) { addCounts(a.Counts, w.binCounts.drain()) },
}

func (c Device) Histogram(h device.Histogram, x device.Buffer) error {
	clear(h.Counts)
	countingBins.over(c, device.Whole(x.Size/4), histogramArgs{h, floats(x)})
	return nil
}

type magnitudeArgs struct {
	dst []device.Magnitude
	x   []float32
}

var summingMagnitudes = operator[magnitudeArgs, device.Magnitude]{
	visit: func(a *magnitudeArgs, w *worker, sums []device.Magnitude) {
		x := tileOf(w, a.x)
		for set, span := range w.spans {
			m := sums[set]
			for i := span.from; i < span.to; i += span.step {
				if v := x[i]; formula.Finite(v) {
					m.Sum += float64(formula.Abs(v))
					m.Count++
				}
			}
			sums[set] = m
		}
	},
	merge: func(into, from *device.Magnitude) {
		into.Sum += from.Sum
		into.Count += from.Count
	},
	finish: func(a *magnitudeArgs, first int, sums []device.Magnitude) { copy(a.dst[first:], sums) },
}

func (c Device) Magnitudes(dst []device.Magnitude, x device.Buffer, l device.Layout) error {
	summingMagnitudes.over(c, l, magnitudeArgs{dst, floats(x)})
	return nil
}
