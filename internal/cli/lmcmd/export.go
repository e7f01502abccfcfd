package lmcmd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/atomicfile"
	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/export"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/quant"
	"github.com/quantscope/quantscope/tui/canvas"
)

// exporting is a run of export.
type exporting struct {
	*run
	out         string
	json, ascii bool
	device      *quant.Device
}

type exportJSON struct {
	Model        string           `json:"model"`
	Out          string           `json:"out"`
	Quantization string           `json:"quantization"`
	Backend      string           `json:"backend"`
	Layers       int              `json:"quantized_layers"`
	BitsPerValue output.Float64   `json:"bits_per_value"`
	Bytes        int64            `json:"bytes"` // of the safetensors files
	FloatBytes   int64            `json:"float_bytes"`
	Files        map[string]int64 `json:"files"`
	Notes        []string         `json:"notes"`
}

// Export returns the command that writes a quantized model.
func Export(h Host) *cobra.Command {
	e := &exporting{}
	cmd := &cobra.Command{
		Use:   "export MODEL --out DIR [settings]",
		Short: "Write a quantized language model that transformers loads",
		Long: "Quantizes a language model as eval does with the same settings, and writes it as a compressed-tensors folder, whole or not at all. " +
			"MODEL is story-model, a Hugging Face folder or hf://OWNER/NAME. What the format cannot express is refused before any work.",
		Example: `quantscope export story-model --bits 4 --group 32 --out story-int4
quantscope export model-folder --axis 0 --activation-bits 8 --out model-w8a8`,
		RunE: func(cmd *cobra.Command, args []string) error { return e.main(h, cmd, args) },
	}
	cmd.Flags().StringVar(&e.out, "out", "", "The new folder `DIR`.")
	cmd.Flags().BoolVar(&e.json, "json", false, "Prints one JSON object.")
	cmd.Flags().BoolVar(&e.ascii, "ascii", false, "Prints ASCII characters only.")
	h.addSettings(cmd)
	return cmd
}

func (e *exporting) main(h Host, cmd *cobra.Command, args []string) (err error) {
	if e.out == "" {
		return lab.UsageErrorf("export needs a new folder to write, as in: %s story-model --bits 4 --out story-int4", cmd.CommandPath())
	}
	if err := atomicfile.RefuseFolder(e.out); err != nil {
		return err
	}
	h.unscored = true
	if e.run, err = h.open(cmd, args); err != nil {
		return err
	}
	defer e.Close()
	writer, err := export.New(e.Model, e.recipe)
	if err != nil {
		return lab.AsUsage(err)
	}
	bits, _ := e.recipe.Size(e.Outline)
	j := exportJSON{
		Model: e.Name, Out: e.out, Quantization: language.Label(e.state, e.recipe), Layers: len(e.recipe.Weights), BitsPerValue: output.Float64(bits),
		FloatBytes: e.Outline.StoredBytes, Files: map[string]int64{}, Notes: append([]string{}, writer.Notes...),
	}
	err = e.loaded(func(m *transformer.Model) error {
		q := lm.NewQuantized(m)
		defer q.Free()
		e.device, j.Backend = m.Device, m.Device.Backend()
		return atomicfile.WriteFolder(e.out, func(folder string) error {
			side, err := q.Follow(e.stage(j.Layers, "layers quantized"), e.recipe, e.calibration)
			if err != nil {
				return err
			}
			return writer.Write(e.stage(len(m.Tensors()), "tensors written"), folder, q, side)
		})
	})
	if err != nil {
		return err
	}
	entries, _ := os.ReadDir(e.out)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			if j.Files[entry.Name()] = info.Size(); filepath.Ext(entry.Name()) == ".safetensors" {
				j.Bytes += info.Size()
			}
		}
	}
	if e.json {
		return h.PrintJSON(j)
	}
	h.PrintText(e.asText(j), e.ascii)
	return nil
}

func (e *exporting) asText(j exportJSON) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n%s\n\n", e.heading(e.device), safetext.Line(j.Quantization))
	b.WriteString(output.Columns(3, output.Left, output.Left).Render(
		[]string{"wrote", fmt.Sprintf("%s, %d files", safetext.Line(e.out), len(j.Files))},
		[]string{"quantized", fmt.Sprintf("%s, %.2f bits a value", numfmt.Plural(j.Layers, "layer", "layers"), j.BitsPerValue)},
		[]string{"weights", numfmt.Bytes(j.Bytes) + ", from " + numfmt.Bytes(j.FloatBytes)},
	))
	for _, note := range j.Notes {
		b.WriteString("\n" + paragraph(note))
	}
	fmt.Fprintf(&b, "\nLoad it, with compressed-tensors installed:\n  transformers.AutoModelForCausalLM.from_pretrained(%+q)\n", e.out)
	return b.String()
}

func paragraph(text string) string { return canvas.WrapText(80, text) + "\n" }
