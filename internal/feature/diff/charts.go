package diff

import (
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/diff"
	"github.com/quantscope/quantscope/internal/checkpoint/inputs"
	"github.com/quantscope/quantscope/internal/feature/method"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/internal/safetext"
)

// briefWork is the most values whose work is over before a screen could show its progress.
const briefWork = 1 << 22

// Line is a row of the table.
type Line = diff.Line

// Charts is what the mode draws.
type Charts struct {
	model.Display
	// Unavailable says why there is nothing to draw, or is empty.
	Unavailable string
	// First and Second name the checkpoints.
	First, Second string
	// Matching is nil while the tensors are being paired.
	Matching *diff.Matching
	// Lines pass the filter, and are sorted. Total adds them up. Selected is -1 without any.
	Lines    []*diff.Line
	Total    diff.Total
	Selected int
	// Done of the pairs are measured, and Progress is their share of the values.
	Done     int
	Progress float64
	// Histograms are the selected line's. If ShowsHistograms, they are nil while it is being read or if it is skipped.
	ShowsHistograms bool
	Histograms      *diff.Histograms

	working bool
}

// Finished reports whether every pair has been measured.
func (c *Charts) Finished() bool { return c.Matching != nil && c.Done == len(c.Matching.Pairs) }

// Selection returns the selected line, or nil.
func (c *Charts) Selection() *diff.Line {
	if c.Selected < 0 {
		return nil
	}
	return c.Lines[c.Selected]
}

func measure(env *lab.Env, out *lab.Snapshot) error {
	c := &Charts{Display: model.DisplayOf(out.State), Selected: -1, ShowsHistograms: partOf(out.State).histograms}
	if k, ok := keyOf(out.State); !ok {
		c.Unavailable = "A comparison needs two checkpoints. Set data to the original, and against to its quantized copy."
	} else if err := c.fill(env, k, tensor.StateOf(out.State).Source, method.Request(out.State, env.Dir, ptq.Method{})); err != nil {
		return err
	}
	out.Charts, out.Working, out.Insight = c, c.working, c.insight()
	return nil
}

// mode says whether to wait for work on so many values.
func mode(env *lab.Env, goes bool, values int) job.Mode {
	switch {
	case !env.Polling:
		return job.Wait
	case !goes:
		return job.Pause
	case values <= briefWork:
		return job.WaitIfIdle
	}
	return job.Poll
}

func (c *Charts) fill(env *lab.Env, k key, first dataset.Info, samples inputs.Request) (err error) {
	c.First, c.Second = dataset.Label(k.first.spec), dataset.Label(k.second.spec)
	values := first.Stored.Len()
	if first.Listing != nil {
		values = first.Listing.Values
	}
	if c.Matching, err = k.matching(env, mode(env, true, values)); c.Matching == nil || err != nil {
		c.working = true
		return err
	}
	if samples.Any() {
		values *= model.SampledCost
	}
	lines, err := k.lines(env, mode(env, c.Survey, values), c.Matching.Pairs, samples)
	if err != nil {
		return err
	}
	c.list(lines)
	c.working = c.Survey && !c.Finished()
	// While the ranking fills in, its first row keeps changing.
	l := c.Selection()
	if !c.ShowsHistograms || l == nil || l.Skipped != "" || c.working && c.Tensor == dataset.FirstRow {
		lab.Cache[cache](env).histograms.Pause()
		return nil
	}
	c.Histograms, err = k.histograms(env, mode(env, true, l.Len()), l.Pair)
	c.working = c.working || c.Histograms == nil
	return err
}

func (c *Charts) list(measured []*diff.Line) {
	done, all := 0, 0
	for i := range c.Matching.Pairs {
		l := &diff.Line{Pair: c.Matching.Pairs[i]}
		if all += l.Len(); measured[i] != nil {
			l, done, c.Done = measured[i], done+l.Len(), c.Done+1
		}
		if c.Shows(l.Name) {
			c.Lines = append(c.Lines, l)
		}
	}
	if !diff.SortsBy(c.Sort) { // the setting is the Model view's too
		c.Sort = checkpoint.ByOutput
	}
	diff.Sort(c.Lines, c.Sort, c.Reverse)
	c.Progress, c.Total = float64(done)/float64(max(all, 1)), diff.Sum(c.Lines)
	c.Sort = c.Sort.Among(c.Total.Outputs)
	if len(c.Lines) > 0 {
		c.Selected = max(slices.IndexFunc(c.Lines, func(l *diff.Line) bool { return dataset.TensorWord(l.Name) == c.Tensor }), 0)
	}
}

func hasLine(env *lab.Env, s *lab.State, word string) (bool, error) {
	k, ok := keyOf(s)
	if !ok {
		return false, nil
	}
	m, err := k.matching(env, job.Wait)
	return err == nil && slices.ContainsFunc(m.Pairs, func(p diff.Pair) bool { return dataset.TensorWord(p.Name) == word }), err
}

func (c *Charts) insight() string {
	l := c.Selection()
	switch {
	case c.Unavailable != "":
		return c.Unavailable
	case c.Matching == nil:
		return "The tensors of the two checkpoints are being paired."
	case len(c.Matching.Pairs) == 0:
		return "The two checkpoints have no tensor in common, by name or by value."
	case l == nil:
		return fmt.Sprintf("No tensor's name matches the filter %s.", safetext.Quoted(c.Filter))
	case l.Skipped != "":
		return fmt.Sprintf("%s is not compared: %s.", shortName(l), safetext.Line(l.Skipped))
	case !l.Measured || !c.Finished() && c.Tensor == dataset.FirstRow:
		return fmt.Sprintf("%s of %s compared.", numfmt.Count(c.Done), numfmt.Plural(len(c.Matching.Pairs), "tensor", "tensors"))
	}
	if warning := l.Warning(); warning != "" {
		return fmt.Sprintf("%s has SQNR %s, but mind: %s.", shortName(l), numfmt.Decibels(l.SQNR), warning)
	}
	sentence := l.Insight(shortName(l), l == c.Total.Leader() && c.Total.Weights > 1 && c.Finished())
	if faults, _ := c.Total.Outputs.Sentences(); len(faults)+len(c.Matching.Notes)+len(c.Matching.Unread)+len(diff.Warnings(c.Lines)) > 0 {
		sentence += " Mind the warning under Notes."
	}
	return sentence
}

// shortName keeps the end of a long name, which says the most.
func shortName(l *diff.Line) string {
	const longest = 40
	if name := []rune(l.Name); len(name) > longest {
		return safetext.Line("…" + string(name[len(name)-longest+1:]))
	}
	return safetext.Line(l.Name)
}
