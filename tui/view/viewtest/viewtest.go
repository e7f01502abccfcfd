// Package viewtest lists the views for the tests of the packages beneath the command.
package viewtest

import (
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view/channels"
	"github.com/quantscope/quantscope/tui/view/gradients"
	"github.com/quantscope/quantscope/tui/view/inspect"
	"github.com/quantscope/quantscope/tui/view/model"
	"github.com/quantscope/quantscope/tui/view/observe"
	"github.com/quantscope/quantscope/tui/view/quantize"
	"github.com/quantscope/quantscope/tui/view/train"
)

// All is the views that the command registers.
var All = panel.Views{quantize.View, observe.View, gradients.View, inspect.View, channels.View, model.View, train.View}
