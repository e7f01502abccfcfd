package lab

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// The verbs of the Model view.
const (
	OpenTensor = "open"
	Use        = "use"
)

func modelVerbs() []Verb {
	var rivals []string
	for _, r := range checkpoint.Candidates() {
		rivals = append(rivals, r.String())
	}
	return []Verb{
		{Name: OpenTensor, Kind: Text, Arg: "TENSOR", apply: (*Lab).openAction,
			Help: "Opens a tensor of the checkpoint in the Quantize view; the selected one if TENSOR is left out."},
		{Name: Use, Kind: Choice, Arg: "CHOICE", Choices: rivals, Required: true, resolve: resolveUse,
			Help: "Sets the format, the bits and the granularity of an entrant of the shoot-out, such as int4/g32 or nf4."},
	}
}

// listing is a checkpoint's table of contents.
type listing struct {
	// file is the data setting that names it, and version changes when it does.
	file, version, label string
	tensors              []tensorfile.Info
	values               int
	// blank has a line for each tensor before it is measured, and then for those that are skipped.
	blank []checkpoint.Tensor
	// read lends a source of the tensors. It is safe for concurrent use.
	read func(use func(checkpoint.Source) error) error
}

func newListing(label string, tensors []tensorfile.Info, skipped []tensorfile.Skipped) *listing {
	list := &listing{label: label, tensors: tensors}
	for _, t := range tensors {
		list.values, list.blank = list.values+t.Len(), append(list.blank, checkpoint.Tensor{Info: t})
	}
	for _, t := range skipped {
		list.blank = append(list.blank, checkpoint.Tensor{Info: tensorfile.Info{Name: t.Name}, Skipped: t.Reason})
	}
	return list
}

// listingOf returns nil for a file of one tensor.
func listingOf(file *tensorfile.File, spec, dir string) *listing {
	tensors, skipped := file.Tensors(), file.Skipped()
	if len(tensors)+len(skipped) < 2 {
		return nil
	}
	list := newListing(dataLabel(spec), tensors, skipped)
	if list.file = spec; spec == ToyModel {
		list.label += " (synthetic)"
	}
	list.version = versionOf(file.Paths())
	list.read = func(use func(checkpoint.Source) error) error {
		file, _, err := OpenData(spec, dir)
		if err != nil {
			return &dataError{err}
		}
		defer file.Close()
		if versionOf(file.Paths()) != list.version {
			return &dataError{fmt.Errorf("%s has changed since it was opened; set data again, or reset, to read the new one", list.label)}
		}
		return use(file)
	}
	return list
}

func versionOf(paths []string) (version string) {
	for _, path := range paths {
		if stat, err := os.Stat(path); err == nil {
			version += fmt.Sprintln(stat.Size(), stat.ModTime())
		}
	}
	return version
}

// forgetChanged drops the data if its files have changed since they were read,
// and reports whether they have.
func (l *Lab) forgetChanged(s *state) bool {
	held := len(l.datasets)
	l.datasets = slices.DeleteFunc(l.datasets, func(d *dataset) bool {
		return d.key == s.dataKey() && d.version != versionOf(d.file.Paths)
	})
	return len(l.datasets) < held
}

// names returns those of the tensors that can be read, and of the others too if all.
func (list *listing) names(all bool) (names []string) {
	for i := 0; list != nil && i < len(list.blank) && (all || i < len(list.tensors)); i++ {
		names = append(names, list.blank[i].Name)
	}
	return names
}

// lookUpTensor takes a [TensorWord], or else a bare name, which may have lost its outer spaces.
func (s *state) lookUpTensor(name string) (checkpoint.Tensor, error) {
	if s.checkpoint == nil {
		return checkpoint.Tensor{}, usageErrorf("there is no tensor %s: the data is not a checkpoint", quoted(name))
	}
	names := s.checkpoint.names(true)
	for _, written := range []func(string) string{TensorWord, strings.Clone, strings.TrimSpace} {
		if i := slices.IndexFunc(names, func(other string) bool { return written(other) == name }); i >= 0 {
			return s.checkpoint.blank[i], nil
		}
	}
	return checkpoint.Tensor{}, unknown("tensor", name, names)
}

// lacksTensor reports whether the data is a checkpoint with no tensor named.
func (s *state) lacksTensor() bool {
	return s.checkpoint != nil && len(s.checkpoint.tensors) > 1 && strings.TrimSuffix(s.Data, ":") == s.checkpoint.file
}

// keepView stays in a view, unless it has no tensor to show.
func (s *state) keepView(view string) {
	if s.View = view; s.lacksTensor() {
		s.View = ModelView
	}
}

// checkTensorFor refuses a verb that works on the batch while there is none.
func (s *state) checkTensorFor(verb string) error {
	onBatch := []string{Stream, Outlier, Shift, ResetObserver, Learn, InitialStep, Assign, Find, PinResult, Compare, LoadState}
	switch {
	case !slices.Contains(onBatch, verb), verb == PinResult && s.View == TrainView:
	case s.View == TrainView && verb == Compare:
		return usageErrorf("compare times the backends on the other views' tensor; here, p pins a run to compare the next one with")
	case s.View == TrainView:
		return usageErrorf("%s works on the tensor of the other views, not on the network", verb)
	case s.lacksTensor():
		return usageErrorf("%s works on one tensor: open one first", verb)
	}
	return nil
}

// followCheckpoint takes newly assigned settings into a checkpoint. With no
// tensor named it lands in the Model view, and any other view opens the selected one.
func (l *Lab) followCheckpoint(s *state, given names) error {
	data, err := l.dataset(s)
	if err != nil {
		return err
	}
	if !given.any("tensor") && (data.list == nil || s.checkpoint == nil || data.list.file != s.checkpoint.file) {
		s.Tensor = firstRow
	}
	s.checkpoint = data.list
	switch {
	case given.any("tensor") && s.Tensor != firstRow:
		t, err := s.lookUpTensor(s.Tensor)
		if s.Tensor = TensorWord(t.Name); err != nil {
			return err
		}
	case given.any("data") && !given.any("tensor") && data.list != nil && data.kind != WholeCheckpoint:
		s.Tensor = TensorWord(data.file.Tensor)
	}
	switch {
	case data.kind != WholeCheckpoint:
		return nil
	case l.options.OneTensor:
		return &dataError{data.unnamed}
	case s.View != ModelView && (!given.any("data") || given.any("view") && given.any("tensor")):
		return l.nameTensor(s, "")
	case given.any("scale", "zero-point"):
		return usageErrorf("a scale or a zero point belongs to one tensor: open one first, as FILE:TENSOR")
	}
	s.View = ModelView
	return nil
}

// nameTensor makes the data a tensor of the checkpoint; without a name, the selected one.
func (l *Lab) nameTensor(s *state, name string) (err error) {
	if name == "" {
		if name, err = l.selectedTensor(s); err != nil {
			return err
		}
	}
	t, err := s.lookUpTensor(name)
	if err != nil {
		return err
	}
	if _, err := s.Granularity().Sets(t.Shape); err != nil && t.Skipped == "" {
		s.notify("%s has no axis %d, so it is quantized per tensor.", safetext.Line(t.Name), s.Axis.Value)
		s.Axis = Optional[int]{}
	}
	s.Tensor = TensorWord(t.Name)
	s.Data = s.checkpoint.file + ":" + s.Tensor
	return nil
}

// selectedTensor takes a live screen's word for it, so as not to wait for the ranking.
func (l *Lab) selectedTensor(s *state) (string, error) {
	if t, err := s.lookUpTensor(s.Tensor); err == nil && s.Tensor != firstRow && s.Shows(t.Name) {
		return s.Tensor, nil
	}
	list := l.survey.follow(s.checkpoint)
	name := l.survey.shown.tensor
	if l.survey.shown != (selection{s.Knobs, s.ModelDisplay, name}) {
		charts, err := l.surveyed(s, list)
		if err != nil {
			return "", err
		}
		if charts.Selected < 0 {
			return "", usageErrorf("no tensor is selected: none matches the filter %s", quoted(s.Filter))
		}
		name = TensorWord(charts.Selection().Name)
	}
	s.trail = &trailEntry{action: SetAction("tensor", name), was: s.Tensor, earlier: s.trail}
	return name, nil
}

func (l *Lab) openAction(s *state, a Action) error {
	view := Assignment{"view", QuantizeView}
	if s.checkpoint == nil && a.Arg == "" {
		return l.set(s, Action{Verb: Set, Set: []Assignment{view}})
	}
	target := *s
	if err := l.nameTensor(&target, a.Arg); err != nil {
		return err
	}
	settings := []Assignment{view, {"data", target.Data}}
	if target.Axis != s.Axis {
		settings = append(settings, Assignment{"axis", "none"})
	}
	s.trail = target.trail
	err := l.set(s, Action{Verb: Set, Set: settings})
	s.Tensor, s.notice = target.Tensor, target.notice // a new tensor has a new observer, needless to say
	return err
}

func resolveUse(s *state, a Action) (Action, error) {
	r, err := lookUp("choice", a.Arg, checkpoint.Candidates(), checkpoint.Candidate.String)
	axis, group := "none", "none"
	if r.Channel {
		axis = "0"
	} else if r.Group > 0 {
		group = numberText(r.Group)
	}
	settings := []Assignment{{"format", r.Format.String()}, {"axis", axis}, {"group", group}}
	if r.Bits > 0 {
		settings = append(settings, Assignment{"bits", numberText(r.Bits)}, Assignment{"reduce-range", "false"}, Assignment{"observe", "true"})
	}
	if method := r.Choice(s.Rules()).Method; method != s.Observer {
		settings = append(settings, Assignment{"observer", method.String()})
	}
	return Action{Verb: Set, Set: settings, Continues: a.Continues}, err
}
