// Package story holds the built-in language model, and the passages that any model is measured on by default.
package story

import (
	"embed"
	"io/fs"

	"github.com/quantscope/quantscope/internal/tensorfile"
)

// Name opens the built-in model.
const Name = "story-model"

// Prompt is what a model continues until the user types another.
const Prompt = "Once upon a time there lived a king who"

// Text is the passage that is scored.
//
//go:embed text.txt
var Text string

// Calibration is the passage that ranges and algorithms are fitted to. It shares no tale with Text.
//
//go:embed calibration.txt
var Calibration string

//go:embed model/config.json model/model.safetensors model/tokenizer.json
var files embed.FS

// Folder returns the model as a Hugging Face folder.
func Folder() fs.FS {
	folder, _ := fs.Sub(files, "model") // it fails only for a malformed name
	return folder
}

// Open lists the model's tensors.
func Open() (*tensorfile.File, error) {
	data, err := fs.ReadFile(Folder(), "model.safetensors")
	if err != nil {
		return nil, err
	}
	return tensorfile.Decode(data, Name)
}
