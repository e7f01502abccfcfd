package lmcmd

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
)

type evalJSON struct {
	Model        string `json:"model"`
	Against      string `json:"against,omitempty"`
	Quantization string `json:"quantization,omitempty"`
	Backend      string `json:"backend"`
	Device       string `json:"device"`
	Context      int    `json:"context"`
	Windows      int    `json:"windows"`
	Tokens       int    `json:"tokens"`

	FloatPerplexity      output.Float64 `json:"float_perplexity"`
	FloatPerplexityError output.Float64 `json:"float_perplexity_error"`
	Perplexity           output.Float64 `json:"perplexity"`
	PerplexityError      output.Float64 `json:"perplexity_error"`
	KL                   output.Float64 `json:"kl"`
	KLError              output.Float64 `json:"kl_error"`
	Agreement            output.Float64 `json:"top1_agreement"`
	AgreementError       output.Float64 `json:"top1_agreement_error"`

	BitsPerValue output.Float64 `json:"bits_per_value"`
	Bytes        int64          `json:"bytes"`
	FloatBytes   int64          `json:"float_bytes"`
	Layers       []layerJSON    `json:"layers,omitempty"`
}

type layerJSON struct {
	Name    string         `json:"name"`
	KL      output.Float64 `json:"kl"`
	KLError output.Float64 `json:"kl_error"`
}

func pair(e lm.Estimate) (mean, standardError output.Float64) {
	return output.Float64(e.Mean), output.Float64(e.Error)
}

// ranked returns the layers that were scored alone, the most harmful first.
func (e *evaluation) ranked() []int {
	return slices.SortedFunc(maps.Keys(e.alone), func(a, b int) int {
		return cmp.Or(cmp.Compare(-e.alone[a].KL().Mean, -e.alone[b].KL().Mean), a-b) // NaN sorts first
	})
}

func (e *evaluation) asJSON() evalJSON {
	j := evalJSON{
		Model: e.Name, Backend: e.device.Backend(), Device: e.device.String(), Context: e.text.Context, Windows: e.text.Windows(), Tokens: e.totals.Tokens,
		BitsPerValue: output.Float64(e.bitsPerValue), Bytes: e.bytes, FloatBytes: e.Outline.StoredBytes,
	}
	if e.against != nil {
		j.Against = e.against.Name
	} else {
		j.Quantization = language.Label(e.state, e.recipe)
	}
	j.FloatPerplexity, j.FloatPerplexityError = pair(e.totals.FloatPerplexity())
	j.Perplexity, j.PerplexityError = pair(e.totals.Perplexity())
	j.KL, j.KLError = pair(e.totals.KL())
	j.Agreement, j.AgreementError = pair(e.totals.Agreement())
	for _, i := range e.ranked() {
		layer := layerJSON{Name: e.Outline.Layers[i].Module()}
		layer.KL, layer.KLError = pair(e.alone[i].KL())
		j.Layers = append(j.Layers, layer)
	}
	return j
}

func (e *evaluation) asText() string {
	var b strings.Builder
	how, text := language.Label(e.state, e.recipe), language.SettingsOf(e.state).Text
	if e.against != nil {
		how = "against " + e.against.Name
	}
	if text == language.BuiltIn {
		text = "the built-in text"
	}
	fmt.Fprintln(&b, e.heading(e.device))
	fmt.Fprintf(&b, "%s\n%s scored in %s, from %s\n\n", safetext.Line(how), numfmt.Plural(e.totals.Tokens, "token", "tokens"),
		numfmt.Plural(e.text.Windows(), "window", "windows")+" of "+numfmt.Count(e.text.Context), safetext.Line(text))

	float, quantized, agreement := e.totals.FloatPerplexity(), e.totals.Perplexity(), e.totals.Agreement()
	change, bits := fmt.Sprintf("%+.2f %%", 100*(quantized.Mean/float.Mean-1)), ""
	if !(quantized.Mean < 2*float.Mean) {
		change = numfmt.Brief(quantized.Mean/float.Mean) + " times"
	}
	if e.against != nil {
		bits = fmt.Sprintf("%.2f bits a value in the blocks", e.bitsPerValue)
	} else if len(e.quantized) > 0 {
		bits = fmt.Sprintf("%.2f bits a quantized value", e.bitsPerValue)
	}
	b.WriteString(output.Columns(3, output.Left, output.Right, output.Right, output.Left).Render(
		[]string{"", "float", "quantized", ""},
		[]string{"perplexity", float.String(), quantized.String(), change},
		[]string{"KL divergence", "", e.totals.KL().String(), "nats a token"},
		[]string{"top-1 agreement", "", agreement.Percent().String(), "% of tokens"},
		[]string{"size", numfmt.Bytes(e.Outline.StoredBytes), numfmt.Bytes(e.bytes), bits},
	))
	if len(e.alone) > 0 {
		b.WriteString("\n" + e.layerTable())
	}
	return b.String() + "\n± is the standard error of the mean over the tokens.\n"
}

func (e *evaluation) layerTable() string {
	var sum float64
	for _, i := range e.quantized {
		sum += e.alone[i].KL().Mean
	}
	rows := [][]string{{"layer", "KL alone", "±", "share"}}
	decimals := 6
	if sum > 0 { // the mean layer gets three digits
		decimals = min(max(2-int(math.Floor(math.Log10(sum/float64(len(e.alone))))), 0), 12)
	}
	fixed := func(v float64) string { return fmt.Sprintf("%.*f", decimals, v) }
	for _, i := range e.ranked() {
		kl := e.alone[i].KL()
		rows = append(rows, []string{safetext.Line(e.Outline.Layers[i].Module()), fixed(kl.Mean), fixed(kl.Error), numfmt.Points(kl.Mean/cmp.Or(sum, 1)) + " %"})
	}
	return output.Columns(3, output.Left, output.Right, output.Right, output.Right).Render(rows...) +
		fmt.Sprintf("\nAlone, the layers add up to a KL of %s; the shares are of that.\n", numfmt.Brief(sum))
}
