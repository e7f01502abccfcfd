package layer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint/inputs"
	"github.com/quantscope/quantscope/internal/checkpoint/names"
	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/feature/method"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/pretrained"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// origin is what a source's weights and samples depend on.
type origin struct {
	checkpoint, inputs string // the second is empty for a language model
	texts              inputs.Texts
}

// source is an open checkpoint, with samples for its weights.
type source struct {
	origin
	device  *quant.Device
	version string
	file    *tensorfile.File
	samples *inputs.Source
	model   *pretrained.Model // nil unless the samples come from running it
	weights []weight
}

// weight is one that has samples.
type weight struct {
	name, inFile string // the first as the setting layer takes it
	out, in      int
	layer        *transformer.Layer // nil without a model
}

// offer is the weights to choose from.
type offer struct {
	weights       []weight
	auto, inBlock int
}

func (o offer) find(name string) int {
	return slices.IndexFunc(o.weights, func(w weight) bool {
		return name == w.name || name == w.name+".weight" || name == w.inFile || name+".weight" == w.inFile
	})
}

func (s state) selected() (weight, bool) {
	if len(s.offered.weights) == 0 {
		return weight{}, false
	} else if i := s.offered.find(language.DisplayOf(s.State).Layer); i >= 0 {
		return s.offered.weights[i], true
	}
	return s.offered.weights[s.offered.auto], true
}

// readsFile reports whether the weights are the data's, with a file of samples.
func (s state) readsFile() bool {
	data := tensor.StateOf(s.State).Source
	return method.InputsFile(s.State, "") != "" && (data.Listing != nil || data.File.Format != "")
}

func (s state) origin(dir string) origin {
	data := tensor.StateOf(s.State)
	switch {
	case !s.readsFile():
		return origin{checkpoint: language.Subject(s.State), texts: language.SampleTexts(s.State)}
	case data.Source.Listing != nil:
		return origin{checkpoint: data.Source.Listing.File, inputs: method.InputsFile(s.State, dir)}
	}
	return origin{checkpoint: data.Data, inputs: method.InputsFile(s.State, dir)}
}

// open returns the source that the settings name. It reads no weight and runs nothing.
func (c *cache) open(env *lab.Env, s state) (_ *source, err error) {
	from := &source{origin: s.origin(env.Dir), device: s.Device}
	if was := c.source; was != nil && was.origin == from.origin && was.device == s.Device && was.version == was.versionNow(env.Dir) {
		return was, nil
	}
	if c.Close(); from.inputs == "" {
		err = from.openModel(env.Dir)
	} else {
		err = from.openFile(env.Dir)
	}
	if err != nil {
		return nil, err
	}
	from.version, c.source = from.versionNow(env.Dir), from
	return from, nil
}

func (from *source) versionNow(dir string) string {
	if from.model != nil {
		return language.VersionOf(from.model, from.checkpoint, dir)
	}
	path, _ := dataset.Split(from.checkpoint, dir)
	return path + dataset.VersionOf(from.file)
}

func (from *source) openModel(dir string) error {
	m, err := language.OpenModel(from.checkpoint, dir)
	if err != nil {
		return err
	}
	if from.samples, err = inputs.OpenModel(m, from.device, from.texts); err != nil {
		_ = m.Close() // it was only read
		return err
	}
	from.file, from.model = m.File, m
	for _, l := range m.Outline.Layers {
		if l.Block >= 0 {
			from.weights = append(from.weights, weight{l.Module(), l.InFile, l.Shape[0], l.Shape[1], l})
		}
	}
	return nil
}

func (from *source) openFile(dir string) (err error) {
	if from.file, _, err = dataset.Open(from.checkpoint, dir); err != nil {
		return err
	}
	if from.samples, err = inputs.OpenFile(from.inputs, from.file); err != nil {
		_ = from.file.Close() // it was only read
		return err
	}
	for _, t := range names.Of(from.file).Tensors {
		if out, in, ok := from.samples.Shape(t.InFile); ok {
			from.weights = append(from.weights, weight{name: cmp.Or(strings.TrimSuffix(t.Name, ".weight"), "weight"), inFile: t.InFile, out: out, in: in})
		}
	}
	return nil
}

func (from *source) close() {
	if from.samples.Close(); from.model == nil { // a model's file closes with its samples
		_ = from.file.Close()
	}
}

// offer takes for auto the weight that is open. Otherwise it takes the second block's values:
// their inputs come soon, and the first block has left outlier channels in them.
func (from *source) offer(s state) offer {
	o := offer{weights: from.weights, inBlock: 10}
	if from.model != nil {
		o.inBlock = len(from.weights) / from.model.Blocks
		first := min(from.model.Blocks-1, 1) * o.inBlock
		o.auto = first + max(slices.IndexFunc(from.weights[first:], func(w weight) bool { return w.layer.Kind == "v" }), 0)
	}
	if data := tensor.StateOf(s.State).Source; data.Listing != nil && data.Listing.File == from.checkpoint {
		if i := o.find(data.File.Tensor); i >= 0 {
			o.auto = i
		}
	}
	return o
}

// refuse says why a name is not on offer.
func (from *source) refuse(name string) error {
	var known []string
	for _, w := range from.weights {
		known = append(known, w.name)
	}
	if m := from.model; m != nil && m.Outline.Find(name) != nil {
		return lab.UsageErrorf("the methods are for the layers inside the blocks, and %s is only rounded", safetext.Quoted(name))
	}
	return lab.Unknown("layer with inputs", name, known)
}
