// Package story holds the built-in language model, and the passages that any model is measured on by default.
package story

import _ "embed"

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
