package lmcmd

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/export"
	"github.com/quantscope/quantscope/internal/nn/plan"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/shell"
)

// planJSON has the figures of the plan that is returned at its top level, as eval has them.
type planJSON struct {
	Model           string         `json:"model"`
	Target          string         `json:"target"`
	Backend         string         `json:"backend"`
	Tokens          int            `json:"tokens"`
	FloatPerplexity output.Float64 `json:"float_perplexity"`
	Returned        string         `json:"returned"`
	measuredJSON
	Mixed     measuredJSON  `json:"mixed"`
	Uniform   *measuredJSON `json:"uniform"`
	Probe     string        `json:"probe"`
	Layers    []plannedJSON `json:"layers"`
	PlanFile  string        `json:"plan_file,omitempty"`
	TypesFile string        `json:"tensor_type_file,omitempty"`
	Commands  []string      `json:"commands,omitempty"`
}

type measuredJSON struct {
	Format          string         `json:"format,omitempty"` // of a uniform choice
	Perplexity      output.Float64 `json:"perplexity"`
	PerplexityError output.Float64 `json:"perplexity_error"`
	KL              output.Float64 `json:"kl"`
	KLError         output.Float64 `json:"kl_error"`
	Agreement       output.Float64 `json:"top1_agreement"`
	BitsPerValue    output.Float64 `json:"bits_per_value"`
	Bytes           int64          `json:"bytes"`
}

type plannedJSON struct {
	Name    string         `json:"name"`
	Format  string         `json:"format"`
	ProbeKL output.Float64 `json:"probe_kl"` // with this layer alone in the probe's format
}

func measured(m plan.Measured) measuredJSON {
	j := measuredJSON{Agreement: output.Float64(m.Agreement().Mean), BitsPerValue: output.Float64(m.BitsPerValue), Bytes: m.Bytes}
	j.Perplexity, j.PerplexityError = pair(m.Perplexity())
	j.KL, j.KLError = pair(m.KL())
	return j
}

func (p *planning) asJSON() planJSON {
	r := p.result
	j := planJSON{
		Model: p.Name, Target: p.target, Backend: p.device.Backend(), Tokens: r.Mixed.Tokens, FloatPerplexity: output.Float64(r.Mixed.FloatPerplexity().Mean),
		Returned: "mixed", measuredJSON: measured(r.Mixed), Mixed: measured(r.Mixed), Probe: r.Probe.String(),
		PlanFile: p.planFile, TypesFile: p.typesFile, Commands: p.commands(),
	}
	if r.Uniform != nil {
		j.Uniform = new(measured(*r.Uniform))
		if j.Uniform.Format = r.Uniform.Layers[0].String(); r.UniformWins() {
			j.Returned, j.measuredJSON = "uniform", *j.Uniform
		}
	}
	formats := formatsOf(r.Best().Plan)
	for _, l := range p.Outline.Layers {
		if formats[l.Name] != "" {
			j.Layers = append(j.Layers, plannedJSON{l.Name, formats[l.Name], output.Float64(r.Sensitivity[l.Index])})
		}
	}
	return j
}

func formatsOf(p plan.Plan) map[string]string {
	formats := map[string]string{}
	for _, l := range p.Layers {
		formats[l.Name] = l.String()
	}
	return formats
}

func (p *planning) asText() string {
	var b strings.Builder
	budget := numfmt.Bytes(p.request.Bytes) + " in all"
	if p.request.Bytes == 0 {
		budget = fmt.Sprint(p.request.BitsPerValue, " bits a quantized value")
	}
	fmt.Fprintf(&b, "%s\nThe mixed plan for %s, from %s:\n\n%s\n%s\n%s\n", p.heading(p.device), budget,
		numfmt.Plural(len(p.request.Candidates), "format", "formats"), p.formatTable(), p.figureTable(), paragraph(p.verdict()))
	b.WriteString(paragraph(fmt.Sprintf("Chosen on the calibration text, and scored on %s of the other text. ± is the standard error of the mean over them.",
		numfmt.Plural(p.result.Mixed.Tokens, "token", "tokens"))))
	if _, embedding := p.recipe.Weights[p.Outline.Embedding().Index]; embedding && p.target == forExport {
		b.WriteString(paragraph("An export can be larger: it takes a byte for each of the embedding's codes, and stores a tied head apart."))
	}
	if p.planFile == "" {
		return b.String() + "\nNothing was saved; --out FILE saves the plan.\n"
	}
	commands := p.commands()
	fmt.Fprintf(&b, "\nSaved as %s. To repeat its figures:\n  %s\n", safetext.Line(p.planFile), commands[0])
	if len(commands) > 1 {
		fmt.Fprintf(&b, "To write the model:\n  %s\n", commands[1])
	}
	if p.typesFile != "" && p.File.Format() != "gguf" {
		b.WriteString("MODEL.gguf is the float model, from llama.cpp's convert_hf_to_gguf.py.\n")
	}
	return b.String()
}

// formatTable has a row for each block, and a column for each kind of layer. Its names are short, to fit 80 columns.
func (p *planning) formatTable() string {
	formats, short := formatsOf(p.result.Mixed.Plan), strings.NewReplacer("/channel", "/ch", "fp8-e", "e")
	rows := [][]string{{""}}
	for _, l := range p.Outline.Layers {
		if l.Block < 0 {
			continue
		}
		if l.Block == 0 {
			rows[0] = append(rows[0], l.Kind)
		}
		if l.Block+1 == len(rows) {
			rows = append(rows, []string{fmt.Sprint(l.Block)})
		}
		rows[l.Block+1] = append(rows[l.Block+1], short.Replace(cmp.Or(formats[l.Name], "float")))
	}
	rows = slices.DeleteFunc(rows, func(row []string) bool { // the blocks that stay float
		return !slices.ContainsFunc(row[1:], func(cell string) bool { return cell != "float" })
	})
	table, blocks := "", "The blocks are float."
	if len(rows) > 1 {
		table, blocks = output.Columns(2, slices.Repeat([]int{output.Left}, len(rows[0]))...).Render(rows...), "A row is a block."
	}
	return table + paragraph(fmt.Sprintf("%s The embedding is %s, and the head %s.", blocks,
		cmp.Or(formats[p.Outline.Embedding().Name], "float"), cmp.Or(formats[p.Outline.Head().Name], "float")))
}

func (p *planning) figureTable() string {
	r := p.result
	rows := [][]string{
		{"", "bits", "size", "perplexity", "KL divergence", "top-1 %"},
		{"float", "", numfmt.Bytes(p.Outline.StoredBytes), r.Mixed.FloatPerplexity().String(), "", ""},
	}
	add := func(name string, m plan.Measured) {
		rows = append(rows, []string{name, fmt.Sprintf("%.3f", m.BitsPerValue), numfmt.Bytes(m.Bytes), m.Perplexity().String(), m.KL().String(), m.Agreement().Percent().String()})
	}
	if add("mixed", r.Mixed); r.Uniform != nil {
		add("all "+r.Uniform.Layers[0].String(), *r.Uniform)
	}
	return output.Columns(2, output.Left, output.Right, output.Right, output.Right, output.Right, output.Right).Render(rows...)
}

func (p *planning) verdict() string {
	r := p.result
	if r.Uniform == nil {
		return "No single format fits every layer within the budget, so the mixed plan is returned."
	}
	mixed, uniform, name := r.Mixed.KL(), r.Uniform.KL(), r.Uniform.Layers[0].String()
	text := fmt.Sprintf("The mixed plan is returned: its KL is %.0f %% below that of %s in every layer, at %.2f bits against %.2f.",
		100*(1-mixed.Mean/uniform.Mean), name, r.Mixed.BitsPerValue, r.Uniform.BitsPerValue)
	if r.UniformWins() {
		text = "Mixing gained nothing, so the plan that is returned has " + name + " in every layer."
	}
	if gap := math.Abs(mixed.Mean - uniform.Mean); gap > 0 && gap < mixed.Error+uniform.Error {
		text += " The gap is less than their two errors together."
	}
	return text
}

// commands returns the call that repeats the figures, and the one that writes the model if there is one.
func (p *planning) commands() []string {
	if p.planFile == "" {
		return nil
	}
	if p.typesFile != "" {
		float := "MODEL.gguf"
		if p.File.Format() == "gguf" {
			float = shell.Word(p.File.Path())
		}
		// It heeds the file only under a quantized type, which is then left with no tensor.
		return []string{p.command("eval"), "llama-quantize --tensor-type-file " + shell.Word(p.typesFile) + " " + float + " planned.gguf Q8_0"}
	}
	recipe := p.recipe
	recipe.Weights, _ = p.result.Best().Choices(p.Outline, p.request.Base)
	if _, err := export.New(p.Model, recipe); err != nil {
		return []string{p.command("eval")}
	}
	return []string{p.command("eval"), p.command("export", "text", "windows") + " --out DIR"}
}

// command takes the plan, and those of the given settings that still count beside it.
func (p *planning) command(name string, without ...string) string {
	words := []string{"quantscope", name, shell.Word(p.Name), "--plan", shell.Word(p.planFile)}
	planned, err := feature.All.Resolve(append(p.Given(), lab.Assignment{Name: "model", Value: p.Name}, lab.Assignment{Name: "plan", Value: p.planFile})...)
	for _, a := range p.Given() {
		setting, _ := feature.All.Setting(a.Name)
		if (err != nil || planned.Unused(setting) == "") && !slices.Contains(without, a.Name) {
			words = append(words, "--"+a.Name+"="+shell.Word(a.Value))
		}
	}
	return strings.Join(words, " ")
}
