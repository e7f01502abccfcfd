package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/role"
	"github.com/quantscope/quantscope/internal/feature/method"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/shell"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// lookUpTensor takes a [dataset.TensorWord], or else a bare name, which may have lost its outer spaces.
func (s state) lookUpTensor(name string) (checkpoint.Tensor, error) {
	if s.listing == nil {
		return checkpoint.Tensor{}, lab.UsageErrorf("there is no tensor %s: the data is not a checkpoint", safetext.Quoted(name))
	}
	names := s.listing.Names(true)
	for _, written := range []func(string) string{dataset.TensorWord, strings.Clone, strings.TrimSpace} {
		if i := slices.IndexFunc(names, func(other string) bool { return written(other) == name }); i >= 0 {
			return s.listing.Blank[i], nil
		}
	}
	return checkpoint.Tensor{}, lab.Unknown("tensor", name, names)
}

// followCheckpoint takes newly assigned settings into a checkpoint. With no
// tensor named it lands in the Model view, and any other view opens the selected one.
func (s state) followCheckpoint(env *lab.Env, given lab.Names) error {
	data, err := s.data.Dataset(env)
	if err != nil {
		return err
	}
	if !given.Any("tensor") && (data.Listing == nil || s.listing == nil || data.Listing.File != s.listing.File) {
		s.Tensor = dataset.FirstRow
	}
	s.listing = data.Listing
	switch {
	case given.Any("tensor") && s.Tensor != dataset.FirstRow:
		t, err := s.lookUpTensor(s.Tensor)
		if s.Tensor = dataset.TensorWord(t.Name); err != nil {
			return err
		}
	case given.Any("data") && !given.Any("tensor") && data.Listing != nil && data.Kind != dataset.WholeCheckpoint:
		s.Tensor = dataset.TensorWord(data.File.Tensor)
	}
	switch {
	case data.Kind != dataset.WholeCheckpoint:
		if given.Any("data") {
			s.notifyOf(&data.Info)
		}
		return nil
	case env.OneTensor && env.StateFile != "": // its quantizer may name a weight
		return nil
	case env.OneTensor:
		return data.Unnamed
	case s.OpenView().Standalone && !given.Any("scale", "zero-point"):
		return nil
	case s.View != View && (!given.Any("data") || given.Any("view") && given.Any("tensor")):
		return s.nameTensor(env, "")
	case given.Any("scale", "zero-point"):
		return lab.UsageErrorf("a scale or a zero point belongs to one tensor: open one first, as FILE:TENSOR")
	}
	s.View = View
	return nil
}

// nameTensor makes the data a tensor of the checkpoint; without a name, the selected one.
func (s state) nameTensor(env *lab.Env, name string) (err error) {
	if name == "" {
		if name, err = s.selectedTensor(env); err != nil {
			return err
		}
	}
	t, err := s.lookUpTensor(name)
	if err != nil {
		return err
	}
	if _, err := s.Granularity().Sets(t.Shape); err != nil && t.Skipped == "" {
		s.Notify("%s has no axis %d, so it is quantized per tensor.", safetext.Line(t.Name), s.Axis.Value)
		s.Axis = lab.Optional[int]{}
	}
	s.Tensor = dataset.TensorWord(t.Name)
	s.data.Data = s.listing.File + ":" + s.Tensor
	return nil
}

// selectedTensor takes a live screen's word for it, so as not to wait for the ranking.
func (s state) selectedTensor(env *lab.Env) (string, error) {
	if t, err := s.lookUpTensor(s.Tensor); err == nil && s.Tensor != dataset.FirstRow && s.Shows(t.Name) {
		return s.Tensor, nil
	}
	surveys := lab.Cache[cache](env)
	list := surveys.follow(s.listing, s.request(env.Dir).Model != "")
	name := surveys.shown.tensor
	if surveys.shown != (selection{s.Knobs, method.SettingsOf(s.State), s.Display, name}) {
		charts, err := s.surveyed(env, list)
		if err != nil {
			return "", err
		}
		if charts.Selected < 0 {
			return "", lab.UsageErrorf("no tensor is selected: none matches %s", s.Narrowing())
		}
		name = dataset.TensorWord(charts.Selection().Name)
	}
	s.Imply("tensor", name)
	return name, nil
}

func open(env *lab.Env, shared *lab.State, a lab.Action) (err error) {
	s, view := stateOf(shared), lab.Assignment{Name: "view", Value: tensor.QuantizeView}
	if s.listing == nil && a.Arg == "" {
		return env.Set(shared, view)
	}
	if a.Arg == "" {
		if a.Arg, err = s.selectedTensor(env); err != nil {
			return err
		}
	}
	target := stateOf(s.Clone())
	if err := target.nameTensor(env, a.Arg); err != nil {
		return err
	}
	settings := []lab.Assignment{view, {Name: "data", Value: target.data.Data}}
	if target.Axis != s.Axis {
		settings = append(settings, lab.Assignment{Name: "axis", Value: "none"})
	}
	from := s.data.Source
	err = env.Set(shared, settings...)
	s.Tensor, s.Notice = target.Tensor, target.Notice // a new tensor has a new observer, needless to say
	s.Notify("%s", s.data.Source.ChangeSince(from))
	s.notifyOf(&s.data.Source)
	return err
}

// notifyOf tells what the other views cannot show of a tensor that has just been opened.
func (s state) notifyOf(data *dataset.Info) {
	t, sentences := data.Stored, slices.Clone(data.Notes)
	if t.Note != "" {
		sentences = append(sentences, safetext.Line(t.Name+": "+strings.TrimSuffix(t.Note, ".")+"."))
	}
	if t.Stored != "" {
		sentences = append(sentences, fmt.Sprintf("It is stored as %s, so the figures are of quantizing it again; see %s.", safetext.Line(t.Stored), shell.Or("quantscope diff", ":help against")))
	} else if t.Note == "" && role.Assign([]tensorfile.Info{t})[0].Role == role.Codes {
		sentences = append(sentences, "It holds "+rawIntegers+".")
	}
	if data.Kind == dataset.WholeFile && role.Stacked(t) {
		sentences = append(sentences, fmt.Sprintf("It holds %d stacked experts: axis 0 counts all their rows.", t.Shape[0]))
	}
	for _, sentence := range sentences {
		s.Notify("%s", sentence)
	}
}

func resolveUse(s *lab.State, a lab.Action) (lab.Action, error) {
	r, err := lab.LookUp("choice", a.Arg, checkpoint.Candidates(), checkpoint.Candidate.String)
	axis, group := "none", "none"
	if r.Channel {
		axis = "0"
	} else if r.Group > 0 {
		group = lab.NumberText(r.Group)
	}
	settings := []lab.Assignment{{Name: "format", Value: r.Format.String()}, {Name: "axis", Value: axis}, {Name: "group", Value: group}}
	if r.Bits > 0 {
		settings = append(settings, lab.Assignment{Name: "bits", Value: lab.NumberText(r.Bits)}, lab.Assignment{Name: "reduce-range", Value: "false"}, lab.Assignment{Name: "observe", Value: "true"})
	}
	if method := r.Choice(tensor.BaseChoice(s.Knobs)).Method; method != s.Observer {
		settings = append(settings, lab.Assignment{Name: "observer", Value: method.String()})
	}
	return lab.Action{Verb: lab.Set, Set: settings, Continues: a.Continues}, err
}
