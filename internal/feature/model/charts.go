package model

import (
	"context"
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/inputs"
	"github.com/quantscope/quantscope/internal/feature/method"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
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
	// SampledCost is about how many times as long a weight takes with samples.
	SampledCost = 64
)

// Charts is what the Model view draws. Each tensor is calibrated on its
// own values: a stream's history and typed parameters play no part.
type Charts struct {
	Display
	// Unavailable says why there is nothing to draw, or is empty.
	Unavailable string
	// Label names the checkpoint. Single tells that there is none, and the one row is the batch.
	Label  string
	Single bool
	// Tensors pass the filter, have the roles asked for, and are sorted. Total adds them
	// up. The Rest pass the filter alone; one that is selected also ends Tensors.
	Tensors, Rest []*checkpoint.Tensor
	Total         checkpoint.Total
	// Warnings are about the file and the table as a whole, and Remarks about some of its tensors.
	Warnings, Remarks []string
	// Selected is -1 without tensors. Open names the one that the other views show, if any.
	Selected int
	Open     string
	// Done of the Listed tensors to measure are finished, and Progress is their share of the values.
	// The file holds InFile in all.
	Done, Listed, InFile int
	Progress             float64
	Shootout             Shootout
	// Method names what was fitted to the samples, or is empty.
	Method string

	working bool
}

// Shootout is the results so far of the selected tensor's Candidates, the cheapest first.
type Shootout struct {
	Trials     []checkpoint.Trial
	Candidates int
	// Best marks the trials that no other beats in both size and score.
	Best []bool
	// Current is the trial that the settings stand for, or -1.
	Current int
}

// Placed reports whether the trials have got as far as the settings, so that their neighbours are known.
func (s *Shootout) Placed() bool {
	return len(s.Trials) > 0 && (s.Current >= 0 || len(s.Trials) == s.Candidates)
}

// Selection returns the selected tensor, or nil.
func (c *Charts) Selection() *checkpoint.Tensor {
	if c.Selected < 0 {
		return nil
	}
	return c.Tensors[c.Selected]
}

func measure(env *lab.Env, out *lab.Snapshot) error {
	s := stateOf(out.State)
	charts, err := s.chart(env)
	if err == nil {
		out.Charts, out.Pinned, out.Working, out.Insight = charts, s.data.Pin(), charts.working, insight(charts)
	}
	return err
}

func (s state) chart(env *lab.Env) (*Charts, error) {
	jobs := lab.Cache[cache](env)
	list, err := jobs.listingFor(env, s)
	if list == nil {
		return &Charts{Display: s.Display, Selected: -1, Unavailable: fmt.Sprintf("This view takes a batch of up to %s values.", numfmt.Count(maxCopied))}, err
	}
	charts, err := s.surveyed(env, list)
	if err != nil {
		return nil, err
	}
	if s.data.HasBatch() && !charts.Single {
		charts.Open = s.data.Source.File.Tensor
	}
	charts.working = s.Survey && charts.Done < charts.Listed
	t := charts.Selection()
	if t != nil && env.Polling {
		jobs.shown = selection{s.Knobs, method.SettingsOf(s.State), s.Display, dataset.TensorWord(t.Name)}
	}
	// While the ranking fills in its first row keeps changing, and is not worth a shoot-out.
	if t == nil || t.Skipped != "" || charts.working && s.Tensor == dataset.FirstRow {
		jobs.shootouts.Pause()
		return charts, nil
	}
	return charts, s.shootOut(env, charts, list, *t)
}

// mode says whether to wait for work on so many values.
func (s state) mode(env *lab.Env, values int) job.Mode {
	switch {
	case !env.Polling:
		return job.Wait
	case !s.Survey:
		return job.Pause
	case values <= briefWork && !s.Observer.Searches():
		return job.WaitIfIdle
	}
	return job.Poll
}

// split returns the lines that pass the filter: those in the scope, and the rest.
func (s state) split(lines []*checkpoint.Tensor) (in, rest []*checkpoint.Tensor) {
	if len(lines) == 1 {
		return lines, nil
	}
	return s.Roles.Split(those(lines, func(t *checkpoint.Tensor) bool { return s.Shows(t.Name) }))
}

func (s state) selects(t *checkpoint.Tensor) bool { return dataset.TensorWord(t.Name) == s.Tensor }

// fillIn replaces lines by measured ones, as far as the table needs them and they are known.
func (s state) fillIn(env *lab.Env, charts *Charts, list *dataset.Listing, lines []*checkpoint.Tensor) error {
	jobs, values, done := lab.Cache[cache](env), 0, 0
	in, rest := s.split(lines)
	shown := append(those(rest, s.selects), in...)
	for _, g := range []*group{&jobs.model, &jobs.rest} {
		if !slices.ContainsFunc(shown, func(t *checkpoint.Tensor) bool { return t.Role != "" && jobs.groupOf(t) == g }) {
			g.surveys.Pause()
			continue
		}
		work := g.values
		if s.request(env.Dir).Any() {
			work *= SampledCost
		}
		mode := s.mode(env, work)
		if charts.Done < charts.Listed {
			mode = job.Pause // two surveys at once would need twice the memory
		}
		survey, blank := checkpoint.Survey{Device: s.Device, Choice: tensor.ChoiceOf(s.Knobs), Bins: sparklineBins}, g.lines
		key := surveyKey{device: s.Device, choice: survey.Choice}
		if request := s.request(env.Dir); request.Any() && g == &jobs.model {
			key.samples, key.method = request, method.Of(s.State)
		}
		measured, _, err := g.surveys.Run(env.Ctx, key, mode, len(blank),
			func(ctx context.Context, from int, emit func(checkpoint.Tensor)) error {
				return list.Read(func(source checkpoint.Source) error {
					if survey.Source = source; !key.samples.Any() {
						return survey.Run(ctx, blank[from:], emit)
					}
					return jobs.samples.Lend(ctx, key.samples, key.device, source.(*tensorfile.File), func(samples *inputs.Source) error {
						survey.Judge = samples.Judge(key.method, nil)
						return survey.Run(ctx, blank[from:], emit)
					})
				})
			})
		if err != nil {
			return err
		}
		for i := range measured {
			lines[g.places[i]], done = &measured[i], done+measured[i].Len()
		}
		charts.Done, charts.Listed, values = charts.Done+len(measured), charts.Listed+len(blank), values+g.values
	}
	charts.Progress = float64(done) / float64(max(values, 1))
	return nil
}

// surveyed returns the table of tensors, as far as it is known.
func (s state) surveyed(env *lab.Env, list *dataset.Listing) (*Charts, error) {
	charts := &Charts{Display: s.Display, Label: list.Label, Single: list.File == "", InFile: len(list.Blank)}
	lines := make([]*checkpoint.Tensor, len(list.Blank))
	for i := range lines {
		lines[i] = &list.Blank[i]
	}
	if err := s.fillIn(env, charts, list, lines); err != nil {
		return nil, err
	}
	checkpoint.MarkCopies(lines)
	in, rest := s.split(lines)
	charts.Warnings, charts.Remarks = slices.Concat(s.data.Source.Notes, Warnings(s.Roles, in, rest)), Remarks(in)
	s.Sort.Sort(in, s.Reverse)
	charts.Tensors, charts.Rest, charts.Total = append(in, those(rest, s.selects)...), rest, checkpoint.Sum(in)
	charts.noteOutputs(s.request(env.Dir).Any(), method.Describe(method.Of(s.State)))
	charts.Selected = slices.IndexFunc(charts.Tensors, s.selects)
	if charts.Selected < 0 && len(charts.Tensors) > 0 {
		charts.Selected = 0
	}
	return charts, nil
}

// noteOutputs settles the order that is shown, and adds the sentences about samples.
func (c *Charts) noteOutputs(sampled bool, how string) {
	outputs := c.Total.Outputs
	warnings, remarks := outputs.Sentences()
	if outputs.Known > 0 {
		c.Method = how
		remarks = append(remarks, outputs.Least.Basis()+" "+checkpoint.OutputCaveat, "The shoot-out only rounds, and goes by the weight's error.")
	} else if how != "" && !sampled {
		warnings = append(warnings, "Every tensor is only rounded: "+how+" needs the setting inputs, or a language model.")
	}
	c.Sort, c.Warnings, c.Remarks = c.Sort.Among(outputs), append(c.Warnings, warnings...), append(remarks, c.Remarks...)
}

func (s state) shootOut(env *lab.Env, charts *Charts, list *dataset.Listing, t checkpoint.Tensor) error {
	d, base := s.Device, tensor.BaseChoice(s.Knobs)
	candidates, key := checkpoint.CandidatesFor(t.MatrixShape(), base, s.Format.IsKQuant()), surveyKey{device: d, choice: base, tensor: t.Name}
	if s.Format.IsKQuant() {
		key.choice.Format = quant.Q4_K // any one stands for the longer list
	}
	trials, finished, err := lab.Cache[cache](env).shootouts.Run(env.Ctx, key, s.mode(env, t.Len()*len(candidates)), len(candidates),
		func(ctx context.Context, from int, emit func(checkpoint.Trial)) error {
			return list.Read(func(source checkpoint.Source) error {
				return checkpoint.Shootout(ctx, d, source, t, base, candidates[from:], emit)
			})
		})
	charts.Shootout = Shootout{
		Trials: trials, Candidates: len(candidates), Best: checkpoint.BestTrades(trials, s.JudgesRows()),
		Current: slices.IndexFunc(trials, func(trial checkpoint.Trial) bool { return s.standsFor(trial.Candidate) }),
	}
	charts.working = charts.working || s.Survey && !finished
	return err
}

func (s state) standsFor(c checkpoint.Candidate) bool {
	ours, theirs := tensor.ChoiceOf(s.Knobs), c.Choice(tensor.BaseChoice(s.Knobs))
	if s.Format == quant.Int {
		return ours == theirs
	}
	return s.Format == c.Format && s.Format.Granularity(ours.Granularity) == s.Format.Granularity(theirs.Granularity)
}

// NextTrade returns the best trade-off that is next smaller (direction -1) or
// next better (1) than what the settings do to the selected tensor.
func (c *Charts) NextTrade(direction int) (trade checkpoint.Trial, ok bool) {
	if !c.Shootout.Placed() || !c.Selection().Measured {
		return trade, false
	}
	now, shootout, rows := c.Selection(), c.Shootout, c.JudgesRows()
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
func (c *Charts) ShootoutPlace() (place int) {
	shootout := c.Shootout
	if shootout.Placed() && shootout.Current >= 0 {
		return shootout.Current
	}
	for i, trial := range shootout.Trials {
		if trial.BitsPerValue <= c.Selection().BitsPerValue {
			place = i
		}
	}
	return place
}
