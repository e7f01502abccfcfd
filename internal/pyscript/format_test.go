package pyscript

import (
	"testing"

	"github.com/quantscope/quantscope/quant"
)

func TestEveryFormatHasAFormula(t *testing.T) {
	for _, format := range quant.Formats()[1:] {
		if f := formulas[format]; !format.IsKQuant() && (f.scale == "" || f.output == "") {
			t.Errorf("%v lacks a row in formulas, in internal/pyscript/format.go", format)
		}
	}
}
