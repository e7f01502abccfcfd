// Package view lists the views. Each is drawn by a package beneath this one.
package view

import (
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view/channels"
	"github.com/quantscope/quantscope/tui/view/diff"
	"github.com/quantscope/quantscope/tui/view/gradients"
	"github.com/quantscope/quantscope/tui/view/inspect"
	"github.com/quantscope/quantscope/tui/view/language"
	"github.com/quantscope/quantscope/tui/view/layer"
	"github.com/quantscope/quantscope/tui/view/model"
	"github.com/quantscope/quantscope/tui/view/observe"
	"github.com/quantscope/quantscope/tui/view/quantize"
	"github.com/quantscope/quantscope/tui/view/quantizers"
	"github.com/quantscope/quantscope/tui/view/train"
)

// All draws the views of the features. The help lists their keys in this order.
var All = panel.Views{
	quantize.View,
	observe.View,
	gradients.View,
	inspect.View,
	channels.View,
	model.View,
	diff.View,
	quantizers.View,
	train.View,
	language.View,
	layer.View,
}
