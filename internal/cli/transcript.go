package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/feature/layer"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/train"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/scenarios/measure"
	"github.com/quantscope/quantscope/tui/view"
)

// printWidth does not follow the terminal, so that a transcript is the same bytes everywhere.
const printWidth = 100

// playHeadless prints each step, and returns an error if an expectation failed.
func (r *playRun) playHeadless(s *scenarios.Scenario, player *scenarios.Player) error {
	if !r.json && s.Title != "" {
		fmt.Fprintf(r.stdout, "%s\n\n", s.Title)
	}
	progress, played, checked := output.NewProgress(r.stderr), 0, 0
	ctx := job.WithProgress(r.ctx, func(done, total int) {
		progress.Show(float64(done)/float64(max(total, 1)), played, len(s.Steps), "steps")
	})
	failures, err := player.PlayAll(ctx, func(o *scenarios.Outcome) error {
		progress.Clear()
		played = max(played, o.Number)
		if len(o.Verdicts) > 0 {
			checked++
		}
		r.noteFailures(s, o.Verdicts)
		if err := r.printStep(player.Lab(), o); !isClosedPipe(err) {
			return err
		}
		return nil // the exit status must still tell of the expectations
	})
	progress.Clear()
	switch {
	case err != nil:
		return failedRun(err) // the call was right, whatever the scenario did
	case failures > 0:
		return fmt.Errorf("%d of %d expectations failed", failures, checked)
	case !r.json:
		fmt.Fprintf(r.stdout, "\nDone: %d of %[1]d expectations hold.\n", checked)
	}
	return nil
}

func (a *app) noteFailures(s *scenarios.Scenario, verdicts []measure.Verdict) {
	for _, v := range verdicts {
		if !v.Passed() {
			a.notef("%s:%d: %v", s.Name, v.Line, v)
		}
	}
}

func (r *playRun) printStep(l *lab.Lab, o *scenarios.Outcome) error {
	if r.json {
		return r.printStepJSON(l, o)
	}
	line := func(label, text string) {
		fmt.Fprintln(r.stdout, strings.TrimRight(fmt.Sprintf("%-10s %s", label, strings.ReplaceAll(text, "\n", "\n           ")), " "))
	}
	switch o.Step.Kind {
	case scenarios.Act, scenarios.Sweep:
		line(">", o.Text)
	case scenarios.Print:
		fmt.Fprintln(r.stdout, strings.TrimRight(r.drawn(o), "\n"))
	case scenarios.Pause:
		line("pause", "")
	case scenarios.Expect, scenarios.Show:
	case scenarios.Ask:
		printQuestion(line, o)
	default:
		line(o.Step.Key, o.Text)
	}
	if o.Step.Kind == scenarios.Challenge {
		line("solution", o.Solution)
	}
	for _, v := range o.Verdicts {
		if v.Passed() {
			line("ok", v.String())
		} else {
			line("FAILED", v.String())
		}
	}
	if r.notes && o.Notes != "" {
		line("notes", o.Notes)
	}
	return r.stdout.err
}

func printQuestion(line func(label, text string), o *scenarios.Outcome) {
	q := o.Question
	if !o.Settles {
		line("ask", q.Text)
		for i, choice := range q.Choices {
			line("", fmt.Sprintf("%d. %s", i+1, choice))
		}
	}
	if q.Answer != "" {
		line("answer", strings.TrimSpace(q.Answer+"\n"+q.Why))
	}
}

func (r *playRun) drawn(o *scenarios.Outcome) string {
	return view.All.Text(o.Print, cmp.Or(o.Step.Width, printWidth), o.Step.Height, r.look.ASCII)
}

type stepJSON struct {
	Step      int             `json:"step"`
	Line      int             `json:"line"`
	Kind      string          `json:"kind"`
	Text      string          `json:"text,omitempty"`
	Solution  string          `json:"solution,omitempty"`
	Choices   []string        `json:"choices,omitempty"`
	Answer    string          `json:"answer,omitempty"`
	Why       string          `json:"why,omitempty"`
	Notes     string          `json:"notes,omitempty"`
	OK        bool            `json:"ok"`
	Checks    []checkJSON     `json:"checks,omitempty"`
	Batch     int             `json:"batch"`
	Scale     output.Float32s `json:"scale"`
	ZeroPoint output.Float32s `json:"zero_point"`
	MSE       output.Float64  `json:"mse"`
	SQNR      output.Float64  `json:"sqnr_db"`
	Clipped   output.Float64  `json:"clipped"`
	View      string          `json:"view"`
	// Hidden tells that the open view does not show the tensor that the fields above are of.
	Hidden bool `json:"tensor_hidden,omitempty"`
	// Network, Language and Layer hold the Train, Language and Layer views' metrics, and Model the Model view's, whose selected tensor is Selected.
	Network  map[string]output.Float64 `json:"network,omitempty"`
	Model    map[string]output.Float64 `json:"model,omitempty"`
	Language map[string]output.Float64 `json:"language,omitempty"`
	Layer    map[string]output.Float64 `json:"layer,omitempty"`
	Selected string                    `json:"selected,omitempty"`
}

type checkJSON struct {
	Metric string         `json:"metric"`
	Min    output.Float64 `json:"min"`
	Max    output.Float64 `json:"max"`
	Actual output.Float64 `json:"actual"`
	OK     bool           `json:"ok"`
}

func (r *playRun) printStepJSON(l *lab.Lab, o *scenarios.Outcome) error {
	measured, err := l.SnapshotOf(r.ctx, lab.ResultOnly)
	if err != nil {
		return err
	}
	s := tensor.Of(measured)
	out := stepJSON{
		Step: o.Number, Line: o.Step.Line(), Kind: o.Step.Key, Text: o.Text, Solution: o.Solution, OK: measure.AllPassed(o.Verdicts),
		Batch: s.Input.Batch, Scale: s.Params.Scale, ZeroPoint: s.ZeroPoints(),
		MSE: output.Float64(s.Result.MSE), SQNR: output.Float64(s.Result.SQNR), Clipped: output.Float64(s.Result.Clipped), View: s.View,
	}
	if s.View == train.View || o.Step.Key == train.Train || o.Step.Key == train.Restart {
		if out.Network, err = r.viewJSON(l, train.View); err != nil {
			return err
		}
	}
	if s.View == language.View {
		if out.Language, err = r.viewJSON(l, language.View); err != nil {
			return err
		}
	}
	if s.View == layer.View {
		if out.Layer, err = r.viewJSON(l, layer.View); err != nil {
			return err
		}
	}
	out.Hidden = s.View == train.View || s.View == model.View || s.View == language.View || s.View == layer.View
	if s.OpenView().Name == model.View {
		if out.Model, out.Selected, err = r.modelJSON(l); err != nil {
			return err
		}
	}
	if q := o.Question; q != nil {
		out.Choices, out.Answer, out.Why = q.Choices, q.Answer, q.Why
	}
	if out.Notes = o.Notes; o.Settles {
		out.Kind = "answer"
	}
	if o.Print != nil {
		out.Text = r.drawn(o)
	}
	for _, v := range o.Verdicts {
		out.Checks = append(out.Checks, checkJSON{v.Metric.Name, output.Float64(v.Min), output.Float64(v.Max), output.Float64(v.Actual), v.Passed()})
	}
	return r.printJSON(out)
}

func (r *playRun) viewJSON(l *lab.Lab, view string) (map[string]output.Float64, error) {
	s, err := l.SnapshotOf(r.ctx, view)
	if err != nil {
		return nil, err
	}
	return metricsJSON(s), nil
}

func (r *playRun) modelJSON(l *lab.Lab) (metrics map[string]output.Float64, selected string, err error) {
	s, err := l.SnapshotOf(r.ctx, model.View)
	if err != nil {
		return nil, "", err
	}
	if t := s.Charts.(*model.Charts).Selection(); t != nil {
		selected = t.Name
	}
	return metricsJSON(s), selected, nil
}

// metricsJSON has every metric of the snapshot's view.
func metricsJSON(s *lab.Snapshot) map[string]output.Float64 {
	fields := map[string]output.Float64{}
	for _, metric := range feature.All.Metrics {
		if metric.View == s.View {
			fields[strings.ReplaceAll(metric.Name, "-", "_")] = output.Float64(metric.Of(s))
		}
	}
	return fields
}
