package method

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint/inputs"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/story"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// subject is a checkpoint that might be run.
type subject struct {
	name   string // as pretrained.Open takes it; empty if the data is in no file
	likely bool   // to be a language model
}

func subjectOf(spec, dir, format string, paths []string) subject {
	if name, _, _ := strings.Cut(spec, ":"); name == story.Name {
		return subject{name, true}
	} else if len(paths) == 0 {
		return subject{}
	}
	path, _ := dataset.Split(spec, dir)
	_, err := os.Stat(filepath.Join(filepath.Dir(paths[0]), "config.json"))
	return subject{path, format == "gguf" || err == nil}
}

// followData notes whether the lab's data might be run.
func followData(env *lab.Env, s *lab.State) {
	own, data := lab.Part[part](s), tensor.StateOf(s).Source
	if own.subject = (subject{}); data.Listing != nil {
		own.subject = subjectOf(data.Listing.File, env.Dir, data.File.Format, data.File.Paths)
	}
}

// Request says where the samples for the lab's checkpoint come from, to fit a method to.
func Request(s *lab.State, dir string, m ptq.Method) inputs.Request {
	return request(s, dir, m, lab.Part[part](s).subject)
}

// RequestFor is for a command, which has opened the checkpoint that spec names.
func RequestFor(s *lab.State, spec string, file *tensorfile.File) inputs.Request {
	return request(s, "", Of(s), subjectOf(spec, "", file.Format(), file.Paths()))
}

func request(s *lab.State, dir string, m ptq.Method, checkpoint subject) inputs.Request {
	own := lab.Part[part](s)
	switch {
	case InputsFile(s, dir) != "":
		return inputs.Request{File: InputsFile(s, dir), Version: own.version}
	case own.Inputs == None, own.Inputs == Auto && !checkpoint.likely, checkpoint.name == "":
		return inputs.Request{}
	}
	r := inputs.Request{Model: checkpoint.name, Texts: own.texts(s), Unasked: own.Inputs == Auto && m == ptq.Method{}}
	if !m.NeedsInputs() {
		r.Texts.Fitting = ""
	}
	return r
}
