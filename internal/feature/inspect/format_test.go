package inspect

import (
	"testing"

	"github.com/quantscope/quantscope/quant"
)

func TestEveryFormatHasSteps(t *testing.T) {
	for _, format := range quant.Formats()[1:] {
		if inspectedFormats[format] == nil {
			t.Errorf("%v lacks a row in inspectedFormats", format)
		}
	}
}
