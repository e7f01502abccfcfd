// Package feature lists what the lab can do. Each folder beneath it holds the
// state, settings, verbs, metrics and sentences of one view.
package feature

import (
	"github.com/quantscope/quantscope/internal/feature/channels"
	"github.com/quantscope/quantscope/internal/feature/diff"
	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/feature/inspect"
	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/feature/layer"
	"github.com/quantscope/quantscope/internal/feature/method"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/observe"
	"github.com/quantscope/quantscope/internal/feature/quantizers"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/train"
	"github.com/quantscope/quantscope/internal/lab"
)

// All is the lab's features, in the order of their tabs.
var All = lab.NewCatalog(
	tensor.Feature(language.LayerData),
	observe.Feature(),
	gradients.Feature(),
	inspect.Feature(),
	channels.Feature(),
	model.Feature(),
	diff.Feature(),
	quantizers.Feature(),
	train.Feature(),
	language.Feature(),
	method.Feature(language.SampleTexts),
	layer.Feature(),
)
