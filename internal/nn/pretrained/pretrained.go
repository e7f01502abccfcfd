// Package pretrained opens a language model by name: its configuration, its
// tokenizer and the list of its tensors. The weights are read only by [Model.Load].
package pretrained

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/quantscope/quantscope/internal/hub"
	"github.com/quantscope/quantscope/internal/nn/story"
	"github.com/quantscope/quantscope/internal/nn/tokenizer"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/internal/textfile"
	"github.com/quantscope/quantscope/quant"
)

const maxConfigSize = 16 << 20

// companion is a file in a model's folder that holds no weights. It stands for the folder.
var companion = regexp.MustCompile(`(config|tokenizer|vocab|tokens|tokens_map)\.(json|model)$|^merges\.txt$|^README\.md$`)

// Model is an open model. Its methods are safe for concurrent use.
type Model struct {
	// Name is the one that it was opened by. Pass it through safetext to show it.
	Name string
	transformer.Config
	Tokenizer *tokenizer.Tokenizer
	// Outline has the layers and the sizes, but no weights.
	Outline *transformer.Model
	// File holds the tensors, and Folder the files beside them.
	File   *tensorfile.File
	Folder fs.FS
}

// Open takes story-model, a Hugging Face folder or a file in one, a GGUF file, or an hf:// address that is in the cache.
func Open(name string) (*Model, error) {
	file, folder, err := locate(name)
	if err != nil {
		return nil, err
	}
	m := &Model{Name: name, File: file, Folder: folder}
	if err := m.describe(); err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", safetext.Line(name), err)
	}
	return m, nil
}

// locate opens the tensors, and returns the folder that they are in.
func locate(name string) (*tensorfile.File, fs.FS, error) {
	if name == story.Name {
		file, err := story.Open()
		return file, story.Folder(), err
	}
	if hub.IsAddress(name) {
		path, _, err := hub.Locate(name)
		if name = path; err != nil {
			return nil, nil, err
		}
	}
	folder, weights := name, name
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		folder = filepath.Dir(name)
		if companion.MatchString(filepath.Base(name)) {
			weights = folder
		}
	}
	file, err := tensorfile.Open(weights)
	return file, os.DirFS(folder), err
}

func (m *Model) describe() (err error) {
	if m.File.Format() == "gguf" {
		if m.Config, err = transformer.ConfigOfGGUF(m.File); err == nil {
			m.Tokenizer, err = tokenizer.FromGGUF(m.File.GGUF())
		}
	} else if m.Config, err = readConfig(m.Folder); err == nil {
		m.Tokenizer, err = tokenizer.FromFolder(m.Folder)
	}
	if err != nil {
		return err
	}
	if m.Tokenizer.Len() > m.Vocabulary {
		return fmt.Errorf("the tokenizer has %d tokens, but the model only %d", m.Tokenizer.Len(), m.Vocabulary)
	}
	m.Outline, err = transformer.Describe(m.Config, m.File)
	return err
}

func readConfig(folder fs.FS) (transformer.Config, error) {
	text, err := textfile.Read(folder, "config.json", maxConfigSize)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("there is no config.json with these tensors, so they cannot be run as a language model")
	}
	if err != nil {
		return transformer.Config{}, err
	}
	config, err := transformer.ParseConfig([]byte(text))
	if err != nil {
		return config, fmt.Errorf("config.json: %w", err)
	}
	return config, nil
}

// Close releases the files. What was loaded stays usable.
func (m *Model) Close() error { return m.File.Close() }

// Load reads the weights onto a device, anew at each call. The caller frees them.
// It first refuses a device with no room for them and for a quantized copy.
func (m *Model) Load(ctx context.Context, d *quant.Device) (*transformer.Model, error) {
	return m.load(ctx, d, 2)
}

// LoadCopy is Load for a model that is itself the quantized copy.
func (m *Model) LoadCopy(ctx context.Context, d *quant.Device) (*transformer.Model, error) {
	return m.load(ctx, d, 1)
}

func (m *Model) load(ctx context.Context, d *quant.Device, copies float64) (*transformer.Model, error) {
	loaded, err := transformer.Describe(m.Config, m.File)
	if err := cmp.Or(err, m.Outline.Fits(d, copies)); err != nil {
		return nil, fmt.Errorf("%s: %w", safetext.Line(m.Name), err)
	}
	if err := loaded.Load(ctx, d); err != nil {
		return nil, err
	}
	return loaded, nil
}
