package language

import (
	"fmt"
	"io/fs"
	"sync/atomic"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/hub"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/pretrained"
	"github.com/quantscope/quantscope/internal/nn/story"
	"github.com/quantscope/quantscope/internal/safetext"
)

// The sides, in every pair.
const (
	floatSide = iota
	quantizedSide
)

// version tells one model's files from any other's, and from their own earlier selves.
type version struct{ name, files string }

// source is an open model, without its weights.
type source struct {
	*pretrained.Model
	version version
}

// cache is the open models, and the work on them.
type cache struct {
	sources          [2]*source
	matched          [2]*source // the last pair that proved to be copies
	unfit            error      // why its layers cannot be tried one at a time
	scored, observed *windows
	engine           engine

	// The jobs take turns with the engine, in this order.
	jobs        job.Queue
	scores      job.Runner[key, []device.TokenScore]
	predictions job.Runner[tokenKey, *Prediction]
	writers     [2]job.Runner[writingKey, int32]
	buildUps    job.Runner[key, []float64]
	trials      job.Runner[key, trial]
	ready       atomic.Pointer[key] // what the engine has followed; nil while it is on its way

	shown *Charts // the last on a live screen, which stays until there is better
}

// OpenModel opens the model that a setting names, from dir.
func OpenModel(name, dir string) (*pretrained.Model, error) {
	path, tensor, err := dataset.Locate(name, dir)
	switch {
	case name == story.Name:
		path = name
	case err != nil:
		return nil, err
	case tensor != "":
		return nil, lab.UsageErrorf("%s is one tensor, not a model", safetext.Quoted(name))
	}
	return pretrained.Open(path)
}

// VersionOf returns what changes when an open model's files do, or when its address gets a newer commit.
// Every poll calls it, so it opens none of them and lists no folder, which may be huge.
func VersionOf(m *pretrained.Model, name, dir string) string {
	path, _ := dataset.Split(name, dir)
	version := path + dataset.VersionOf(m.File)
	for _, file := range hub.ModelFiles {
		if stat, err := fs.Stat(m.Folder, file); err == nil {
			version += fmt.Sprintln(stat.Size(), stat.ModTime())
		}
	}
	return version
}

// open returns a side's model, which is opened again if its files have changed.
func (c *cache) open(side int, name, dir string) (*source, error) {
	if m := c.sources[side]; m != nil && m.version == (version{name, VersionOf(m.Model, name, dir)}) {
		return m, nil
	}
	m, err := OpenModel(name, dir)
	if err != nil {
		return nil, err
	}
	c.close(side)
	c.sources[side] = &source{m, version{name, VersionOf(m, name, dir)}}
	return c.sources[side], nil
}

func (c *cache) checkCopy() (err error) {
	if c.matched != c.sources {
		if err = c.sources[floatSide].CheckCopy(c.sources[quantizedSide].Model); err == nil {
			c.matched, c.unfit = c.sources, c.sources[floatSide].CheckLayersFit(c.sources[quantizedSide].Model)
		}
	}
	return err
}

// close waits for the running job to stop, since it may be reading the file.
func (c *cache) close(side int) {
	if c.sources[side] == nil {
		return
	}
	c.jobs.Pause()
	c.jobs.Lock()
	defer c.jobs.Unlock()
	if c.engine.freeCopy(); side == floatSide {
		c.engine.free()
	}
	_ = c.sources[side].Close() // it was only read
	c.sources[side] = nil
}

func (c *cache) Close() {
	c.close(quantizedSide)
	c.close(floatSide)
}
