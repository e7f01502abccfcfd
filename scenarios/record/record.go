// Package record writes what is done in a lab as a scenario.
package record

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/quantscope/quantscope/internal/atomicfile"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/hub"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/scenarios"
)

// Recorder keeps a scenario file equal to what has been done in a lab. It
// replaces the file whole each time, so a crash leaves a valid recording.
type Recorder struct {
	path    string
	before  []lab.Action     // done before the recording began
	pins    map[int]pinCheck // by the pin's place in the trail
	said    []lab.Remark     // before the recording began
	written []byte
}

// pinCheck is what held after some actions, of which the last is a pin.
type pinCheck struct {
	actions []lab.Action
	expect  *yaml.Node
}

// Start begins a recording in a new file. What has been done so far becomes
// its first step.
func Start(l *lab.Lab, path string) (*Recorder, error) {
	if err := atomicfile.RefuseExisting(path); err != nil {
		return nil, err
	}
	r := &Recorder{path: path, before: l.Trail().Actions, said: l.Trail().Remarks, pins: map[int]pinCheck{}}
	return r, r.Update(l)
}

// Path returns the file's path.
func (r *Recorder) Path() string { return r.path }

// Note keeps the numbers of a pin that has just been set, for the file to
// check. Call it after each action that Update does not follow.
func (r *Recorder) Note(l *lab.Lab) {
	actions := l.Trail().Actions
	if last := len(actions) - 1; last >= 0 && actions[last].Verb == tensor.Pin {
		if w, err := newWriter(l, r.path); err == nil { // Update reports a lab that cannot be read
			r.pins[last] = pinCheck{actions, w.expectation()}
		}
	}
}

// Say adds a narration, which the next Update writes.
func (r *Recorder) Say(l *lab.Lab, text string) error {
	if _, err := (&writer{path: r.path}).encode([]*yaml.Node{sayStep(text)}); err != nil {
		return cmp.Or(errors.Unwrap(err), err)
	}
	l.Remark(text)
	return nil
}

func sayStep(text string) *yaml.Node { return mapping(0, plain("say"), quotedIfNeeded(text)) }

// Update writes the file, if the lab has changed. After an error the file is
// as it was.
func (r *Recorder) Update(l *lab.Lab) error {
	r.Note(l)
	trail := l.Trail()
	earlier := 0
	for earlier < min(len(r.before), len(trail.Actions)) && reflect.DeepEqual(r.before[earlier], trail.Actions[earlier]) {
		earlier++
	}
	w, err := newWriter(l, r.path)
	if err != nil {
		return err
	}
	var steps []*yaml.Node
	if earlier > 0 {
		steps = append(steps, w.doStep(trail.Actions[:earlier]))
	}
	sayAfter := func(actions int) {
		for _, remark := range trail.Remarks {
			if max(remark.After, earlier) == actions && !slices.Contains(r.said, remark) {
				steps = append(steps, sayStep(remark.Text))
			}
		}
	}
	for i := earlier; i < len(trail.Actions); i++ {
		if pin, ok := r.pins[i-1]; ok && reflect.DeepEqual(pin.actions, trail.Actions[:i]) {
			steps = append(steps, pin.expect)
		}
		sayAfter(i)
		steps = append(steps, w.step(trail.Actions[i]))
	}
	sayAfter(len(trail.Actions))
	text, err := w.encode(append(steps, w.expectation()))
	if err != nil || bytes.Equal(text, r.written) {
		return err
	}
	if err = atomicfile.WriteBytes(r.path, text); err == nil {
		r.written = text
	}
	return err
}

// SaveMoment writes a new scenario whose one step arrives at the lab's present
// state, the observer's memory included.
func SaveMoment(l *lab.Lab, path string) error {
	if err := atomicfile.RefuseExisting(path); err != nil {
		return err
	}
	text, err := Moment(l, path)
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, text)
}

// Moment returns what [SaveMoment] would write to path.
func Moment(l *lab.Lab, path string) ([]byte, error) {
	w, err := newWriter(l, path)
	if err != nil {
		return nil, err
	}
	step := w.expectation()
	if len(w.trail.Actions) > 0 {
		step = w.doStep(w.trail.Actions)
	}
	return w.encode([]*yaml.Node{step})
}

// writer puts a lab's trail into YAML, for a file at path.
type writer struct {
	trail lab.Trail
	batch *tensor.Snapshot
	now   *lab.Snapshot
	path  string
}

func newWriter(l *lab.Lab, path string) (*writer, error) {
	w := &writer{trail: l.Trail(), path: path}
	if w.trail.Live {
		return nil, errors.New("a live feed cannot be replayed, so it cannot be recorded")
	}
	var err error
	if w.now, err = l.SnapshotOf(context.Background(), lab.ResultOnly); err != nil {
		return nil, err
	}
	if w.batch = tensor.Of(w.now); w.now.OpenView().Checks != nil {
		w.now, err = l.Snapshot(context.Background())
	}
	return w, err
}

func (w *writer) encode(steps []*yaml.Node) ([]byte, error) {
	title := strings.TrimSuffix(filepath.Base(w.path), filepath.Ext(w.path))
	root := mapping(0, plain("version"), plain(strconv.Itoa(scenarios.Version)), plain("title"), quotedIfNeeded(title))
	if len(w.trail.Settings) > 0 {
		root.Content = append(root.Content, plain("settings"), w.settings(w.trail.Settings))
	}
	if state := w.trail.StateFile; state != "" {
		root.Content = append(root.Content, plain("state"), quotedIfNeeded(w.relocated(state, "")))
	}
	root.Content = append(root.Content, plain("steps"), &yaml.Node{Kind: yaml.SequenceNode, Content: steps})
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(root), encoder.Close()); err != nil {
		return nil, err
	}
	if err := scenarios.Validate(out.Bytes()); err != nil {
		return nil, fmt.Errorf("the recording cannot go on: %w", err)
	}
	return out.Bytes(), nil
}

func (w *writer) step(a lab.Action) *yaml.Node {
	switch {
	case a.Verb == lab.Set && len(a.Set) == 1 && a.Set[0].Name == "view":
		return mapping(0, plain("view"), plain(a.Set[0].Value))
	case a.Verb == lab.Set:
		return mapping(0, plain("set"), w.settings(a.Set))
	case a.Verb == tensor.LoadState:
		return mapping(0, plain(a.Verb), quotedIfNeeded(w.relocated(a.Arg, w.trail.Dir)))
	case a.Arg == "":
		return plain(a.Verb)
	}
	return mapping(0, plain(a.Verb), plain(a.Arg))
}

func (w *writer) doStep(actions []lab.Action) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, a := range actions {
		if a.Verb == tensor.LoadState {
			a.Arg = w.relocated(a.Arg, w.trail.Dir)
		}
		if a.Verb == lab.Set {
			list.Content = append(list.Content, w.settings(a.Set))
		} else {
			list.Content = append(list.Content, quotedIfNeeded(a.String()))
		}
	}
	return mapping(0, plain("do"), list)
}

// settings keeps the last of two values for one name, as the lab does.
func (w *writer) settings(assignments []lab.Assignment) *yaml.Node {
	node := mapping(yaml.FlowStyle)
	for i, a := range assignments {
		if slices.ContainsFunc(assignments[i+1:], func(later lab.Assignment) bool { return later.Name == a.Name }) {
			continue
		}
		value := plain(a.Value)
		if feature.All.NamesData(a) && !dataset.IsBuiltIn(a.Value) {
			if value = quotedIfNeeded(a.Value); !dataset.IsLiteral(a.Value) && !hub.IsAddress(a.Value) {
				value = quotedIfNeeded(w.relocatedData(a))
			}
		}
		node.Content = append(node.Content, plain(a.Name), value)
	}
	return node
}

// expectation follows each pin and ends a recording, so that its replay checks
// itself. The bounds allow for sums and learned parameters, which differ
// slightly between devices.
func (w *writer) expectation() *yaml.Node {
	checks := mapping(yaml.FlowStyle, plain("batch"), plain(strconv.Itoa(w.batch.Input.Batch)))
	if sqnr := w.batch.Result.SQNR; numfmt.Finite(sqnr) {
		within := "0.01"
		if w.batch.Origin() == tensor.Learned {
			within = "0.5"
		}
		checks.Content = append(checks.Content, plain("sqnr-db"), near(fmt.Sprintf("%.2f", sqnr), within))
	}
	return mapping(0, plain("expect"), cmp.Or(viewChecks(w.now), checks))
}

// viewChecks returns nil if the open view asks for none, or has no numbers yet.
func viewChecks(s *lab.Snapshot) *yaml.Node {
	var content []*yaml.Node
	for _, check := range s.OpenView().Checks {
		metric, _ := feature.All.Metric(check.Metric)
		value, text, within := metric.Of(s), lab.NumberText[float64], lab.NumberText(check.Within)
		if metric.Unit.IsShare() {
			text = func(share float64) string { return numfmt.Points(share) + "%" }
			within = numfmt.Brief(100*check.Within) + "%"
		}
		switch {
		case math.IsNaN(value):
			return nil
		case check.Within > 0:
			content = append(content, plain(metric.Name), near(text(value), within))
		case check.Floor == 0:
			content = append(content, plain(metric.Name), plain(text(value)))
		case value >= check.Floor:
			content = append(content, plain(metric.Name), mapping(yaml.FlowStyle, plain("min"), plain(text(value/4))))
		}
	}
	if content == nil {
		return nil
	}
	return mapping(yaml.FlowStyle, content...)
}

func near(value, within string) *yaml.Node {
	return mapping(yaml.FlowStyle, plain("near"), plain(value), plain("within"), plain(within))
}

func (w *writer) relocatedData(a lab.Assignment) string {
	path, tensor := dataset.Split(a.Value, w.trail.Dir)
	moved := w.relocated(path, "")
	if dataset.IsBuiltIn(moved) || !feature.All.NamesData(lab.Assignment{Name: a.Name, Value: moved}) {
		moved = "./" + moved
	}
	if tensor == "" {
		return moved
	}
	return moved + ":" + tensor
}

// relocated returns a path that started from dir as one from the file's folder.
func (w *writer) relocated(path, dir string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	path = filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
	if relative, err := filepath.Rel(realPath(filepath.Dir(w.path)), path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// realPath follows links, through which .. would lead elsewhere.
func realPath(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		return target
	}
	return dir
}

func mapping(style yaml.Style, content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Style: style, Content: content}
}

func plain(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

func quotedIfNeeded(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}
