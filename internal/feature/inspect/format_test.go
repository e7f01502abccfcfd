package inspect

import (
	"testing"

	"github.com/quantscope/quantscope/quant"
)

func TestEveryFormatHasSteps(t *testing.T) {
	for _, format := range quant.Formats()[1:] {
		if inspectedFormats[format].rewrite == nil {
			t.Errorf("%v lacks a row in inspectedFormats, in internal/lab/view_inspect_format.go", format)
		}
	}
}
