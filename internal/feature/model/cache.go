package model

import (
	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// cache is the Model view's work on one checkpoint, or on one batch.
type cache struct {
	list      *dataset.Listing
	batch     uint64 // the ID of the one that list is a copy of, if it is no checkpoint
	surveys   job.Runner[surveyKey, checkpoint.Tensor]
	shootouts job.Runner[surveyKey, checkpoint.Trial]
	shown     selection
}

// selection is the tensor that a live screen showed as selected, under some settings.
type selection struct {
	knobs   lab.Knobs
	display Display
	tensor  string
}

// surveyKey is all else that results depend on. Only a shoot-out has a tensor.
type surveyKey struct {
	device *quant.Device
	choice checkpoint.Choice
	tensor string
}

// pause stops the work, and keeps its results.
func (c *cache) pause() {
	c.surveys.Pause()
	c.shootouts.Pause()
}

func (c *cache) Close() {
	c.surveys.Forget()
	c.shootouts.Forget()
	c.list, c.batch, c.shown = nil, 0, selection{}
}

// follow drops what is known of any other checkpoint.
func (c *cache) follow(list *dataset.Listing) *dataset.Listing {
	if c.list == nil || c.list.File != list.File || c.list.Version != list.Version {
		c.Close()
		c.list = list
	}
	return c.list
}

// listingFor returns the checkpoint, or else a copy of the batch as a checkpoint
// of one tensor. It is nil if the batch is too large for that.
func (c *cache) listingFor(env *lab.Env, s state) (*dataset.Listing, error) {
	if s.listing != nil {
		return c.follow(s.listing), nil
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
	info.Name, info.Shape = dataset.Label(s.data.Data), b.Tensor.Shape()
	c.list, c.batch = dataset.NewListing(info.Name, []tensorfile.Info{info}, nil), b.ID
	c.list.Read = func(use func(checkpoint.Source) error) error { return use(copied(values)) }
	return c.list, nil
}

// copied is a source of one tensor.
type copied []float32

func (values copied) Read([]float32, string) ([]float32, error) { return values, nil }
