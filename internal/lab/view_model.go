package lab

import (
	"context"
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

const (
	sparklineBins = 96
	// maxCopied is the largest batch that the view takes a copy of.
	maxCopied = 1 << 27
	// Work on fewer values than this is over before a screen could show its progress.
	briefWork = 1 << 22
)

// ModelCharts is what the Model view draws. Each tensor is calibrated on its
// own values: a stream's history and typed parameters play no part.
type ModelCharts struct {
	// Unavailable says why there is nothing to draw, or is empty.
	Unavailable string
	// Label names the checkpoint. Single tells that there is none, and the one row is the batch.
	Label  string
	Single bool
	// Tensors pass the filter, and are sorted. Total adds them up.
	Tensors []*checkpoint.Tensor
	Total   checkpoint.Total
	// Selected is -1 without tensors. Open names the one that the other views show, if any.
	Selected int
	Open     string
	// Done of the file's Listed tensors are finished, and Progress is their share of the values.
	// It also holds Unreadable ones.
	Done, Listed, Unreadable int
	Progress                 float64
	Shootout                 Shootout
}

// Shootout is the results so far of the selected tensor's Entrants, the cheapest first.
type Shootout struct {
	Trials   []checkpoint.Trial
	Entrants int
	// Best marks the trials that no other beats in both size and score.
	Best []bool
	// Current is the trial that the settings stand for, or -1.
	Current int
}

// Placed reports whether the trials have got as far as the settings, so that their neighbours are known.
func (s *Shootout) Placed() bool {
	return len(s.Trials) > 0 && (s.Current >= 0 || len(s.Trials) == s.Entrants)
}

// Selection returns the selected tensor, or nil.
func (c *ModelCharts) Selection() *checkpoint.Tensor {
	if c.Selected < 0 {
		return nil
	}
	return c.Tensors[c.Selected]
}

// Choice returns how the knobs would quantize any tensor.
func (k *Knobs) Choice() checkpoint.Choice {
	c := checkpoint.Choice{Format: k.Format, ObserverConfig: k.ObserverConfig()}
	if k.Format == quant.Int {
		c.Format = k.intFormat()
	}
	return c
}

// Rules returns what the integer rivals of a shoot-out take from the knobs.
func (k *Knobs) Rules() checkpoint.Choice {
	plain := *k
	plain.Format, plain.Bits, plain.ReduceRange = quant.Int, 8, false
	plain.QMin, plain.QMax, plain.Axis, plain.Group = Optional[int]{}, Optional[int]{}, Optional[int]{}, Optional[int]{}
	return plain.Choice()
}

func (k *Knobs) standsFor(r checkpoint.Candidate) bool {
	ours, theirs := k.Choice(), r.Choice(k.Rules())
	if k.Format == quant.Int {
		return ours == theirs
	}
	return k.Format == r.Format && k.Format.Granularity(ours.Granularity) == k.Format.Granularity(theirs.Granularity)
}

func chartModel(m *measuring) error {
	list, err := m.lab.survey.listingFor(m.state, m.batch)
	if list == nil {
		m.Model = &ModelCharts{Selected: -1, Unavailable: fmt.Sprintf("This view takes a batch of up to %s values.", numfmt.Count(maxCopied))}
		return err
	}
	if m.Model, err = m.lab.surveyed(m.state, list); err != nil {
		return err
	}
	charts := m.Model
	if m.Input.Kind != WholeCheckpoint && !charts.Single {
		charts.Open = m.Input.File.Tensor
	}
	m.Working = m.Survey && charts.Done < charts.Listed
	t := charts.Selection()
	if t != nil && m.lab.polling {
		m.lab.survey.shown = selection{m.Knobs, m.ModelDisplay, TensorWord(t.Name)}
	}
	// While the ranking fills in its first row keeps changing, and is not worth a shoot-out.
	if t == nil || t.Skipped != "" || m.Working && m.Tensor == firstRow {
		m.lab.survey.shootouts.rest()
		return nil
	}
	return m.shootOut(list, t.Info)
}

// patience says how long to stay for work on so many values.
func (l *Lab) patience(s *state, values int) patience {
	quickObserver := !s.Observer.Searches()
	switch {
	case !l.polling:
		return waiting
	case !s.Survey:
		return resting
	case values <= briefWork && quickObserver:
		return lingering
	}
	return glancing
}

// surveyed returns the table of tensors, as far as it is known.
func (l *Lab) surveyed(s *state, list *listing) (*ModelCharts, error) {
	survey := checkpoint.Survey{Device: s.device, Choice: s.Choice(), Bins: sparklineBins}
	lines, _, err := l.survey.surveys.pursue(l.ctx, surveyKey{device: s.device, choice: survey.Choice}, l.patience(s, list.values),
		func(ctx context.Context, from int, emit func(checkpoint.Tensor)) error {
			return list.read(func(source checkpoint.Source) error {
				survey.Source = source
				return survey.Run(ctx, list.tensors[from:], emit)
			})
		})
	if err != nil {
		return nil, err
	}
	charts := &ModelCharts{Label: list.label, Single: list.file == "", Done: len(lines), Listed: len(list.tensors)}
	charts.Unreadable = len(list.blank) - charts.Listed
	for i := range list.blank {
		t := &list.blank[i]
		if i < len(lines) {
			t = &lines[i]
			charts.Progress += float64(t.Len()) / float64(max(list.values, 1))
		}
		if charts.Single || s.Shows(t.Name) {
			charts.Tensors = append(charts.Tensors, t)
		}
	}
	s.Sort.Sort(charts.Tensors, s.Reverse)
	charts.Total = checkpoint.Sum(charts.Tensors)
	charts.Selected = slices.IndexFunc(charts.Tensors, func(t *checkpoint.Tensor) bool { return TensorWord(t.Name) == s.Tensor })
	if charts.Selected < 0 && len(charts.Tensors) > 0 {
		charts.Selected = 0
	}
	return charts, nil
}

func (m *measuring) shootOut(list *listing, t tensorfile.Info) error {
	d, rules := m.state.device, m.Rules()
	rivals := checkpoint.CandidatesFor(t.Shape, rules)
	trials, finished, err := m.lab.survey.shootouts.pursue(m.lab.ctx, surveyKey{d, rules, t.Name}, m.lab.patience(m.state, t.Len()*len(rivals)),
		func(ctx context.Context, from int, emit func(checkpoint.Trial)) error {
			return list.read(func(source checkpoint.Source) error {
				return checkpoint.Shootout(ctx, d, source, t, rules, rivals[from:], emit)
			})
		})
	m.Model.Shootout = Shootout{
		Trials: trials, Entrants: len(rivals), Best: checkpoint.BestTrades(trials, m.JudgesRows()),
		Current: slices.IndexFunc(trials, func(trial checkpoint.Trial) bool { return m.standsFor(trial.Candidate) }),
	}
	m.Working = m.Working || m.Survey && !finished
	return err
}

// NextTrade returns the best trade-off that is next smaller (direction -1) or
// next better (1) than what the settings do to the selected tensor.
func (s *Snapshot) NextTrade(direction int) (trade checkpoint.Trial, ok bool) {
	if s.Model == nil || !s.Model.Shootout.Placed() || !s.Model.Selection().Measured {
		return trade, false
	}
	now, shootout, rows := s.Model.Selection(), s.Model.Shootout, s.JudgesRows()
	for i, trial := range shootout.Trials {
		switch {
		case !shootout.Best[i]:
		case direction < 0 && trial.BitsPerValue < now.BitsPerValue:
			trade, ok = trial, true
		case direction > 0 && trial.BitsPerValue >= now.BitsPerValue && trial.Score(rows) > now.Score(rows):
			return trial, true
		}
	}
	return trade, ok
}

// ShootoutPlace returns the trial that the settings stand for, or else the last that is no larger.
func (s *Snapshot) ShootoutPlace() (place int) {
	shootout := s.Model.Shootout
	if shootout.Placed() && shootout.Current >= 0 {
		return shootout.Current
	}
	for i, trial := range shootout.Trials {
		if trial.BitsPerValue <= s.Model.Selection().BitsPerValue {
			place = i
		}
	}
	return place
}
