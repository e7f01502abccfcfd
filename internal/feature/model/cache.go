package model

import (
	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/inputs"
	"github.com/quantscope/quantscope/internal/feature/method"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// cache is the Model view's work on one checkpoint, or on one batch.
type cache struct {
	list        *dataset.Listing
	batch       uint64 // the ID of the one that list is a copy of, if it is no checkpoint
	model, rest group
	shootouts   job.Runner[surveyKey, checkpoint.Trial]
	shown       selection
	samples     inputs.Keeper
	runs        bool // the lines are in the order for running the model
}

// group is tensors that are surveyed together. What is not the model's can be
// several times its size, and is measured only when it is shown.
type group struct {
	lines   []checkpoint.Tensor // before they are measured
	places  []int               // in the listing
	values  int
	surveys job.Runner[surveyKey, checkpoint.Tensor]
}

func (c *cache) groupOf(t *checkpoint.Tensor) *group {
	if t.InModel {
		return &c.model
	}
	return &c.rest
}

// selection is the tensor that a live screen showed as selected, under some settings.
type selection struct {
	knobs   lab.Knobs
	method  method.Settings
	display Display
	tensor  string
}

// surveyKey is all else that results depend on. Only a shoot-out has a tensor.
type surveyKey struct {
	device  *quant.Device
	choice  checkpoint.Choice
	tensor  string
	samples inputs.Request
	method  ptq.Method
}

// pause stops the work, and keeps its results.
func (c *cache) pause() {
	c.model.surveys.Pause()
	c.rest.surveys.Pause()
	c.shootouts.Pause()
}

func (c *cache) Close() {
	for _, g := range []*group{&c.model, &c.rest} {
		g.surveys.Forget()
		g.lines, g.places, g.values = nil, nil, 0
	}
	c.shootouts.Forget()
	c.samples.Close()
	c.list, c.batch, c.shown = nil, 0, selection{}
}

// follow drops what is known of any other checkpoint.
func (c *cache) follow(list *dataset.Listing, runs bool) *dataset.Listing {
	if c.list == nil || c.list.File != list.File || c.list.Version != list.Version || c.runs != runs {
		c.Close()
		c.runs = runs
		c.take(list)
	}
	return c.list
}

func (c *cache) take(list *dataset.Listing) {
	c.list = list
	for _, i := range checkpoint.RunningOrder(len(list.Tensors), c.runs, func(i int) string { return list.Blank[i].Name }) {
		t := list.Blank[i]
		g := c.groupOf(&t)
		g.lines, g.places, g.values = append(g.lines, t), append(g.places, i), g.values+t.Len()
	}
}

// listingFor returns the checkpoint, or else a copy of the batch as a checkpoint
// of one tensor. It is nil if the batch is too large for that.
func (c *cache) listingFor(env *lab.Env, s state) (*dataset.Listing, error) {
	if s.listing != nil {
		return c.follow(s.listing, s.request(env.Dir).Model != ""), nil
	}
	b, err := s.data.Batch(env)
	if err != nil {
		return nil, err
	} else if c.batch == b.ID {
		return c.list, nil
	}
	if c.Close(); s.data.Len() > maxCopied {
		return nil, nil
	}
	values, err := b.Tensor.Values()
	if err != nil {
		return nil, err
	}
	info := b.Data.Stored
	if info.Len() != len(values) || info.DType == "" {
		info.DType, info.Bytes = "float32", 4*int64(len(values))
	}
	info.Shape = b.Tensor.Shape()
	if b.Data.Kind == dataset.WholeFile {
		info.Shape = s.data.OuterShape()
	} else {
		info.Name = "" // a slice is not what the name of its tensor says
	}
	list := dataset.NewListing(dataset.Label(s.data.Data), []tensorfile.Info{info}, nil)
	list.Blank[0].Name = list.Label
	list.Read = func(use func(checkpoint.Source) error) error { return use(copied(values)) }
	c.take(list)
	c.batch = b.ID
	return c.list, nil
}

// copied is a source of one tensor.
type copied []float32

func (values copied) Read([]float32, string) ([]float32, error) { return values, nil }
