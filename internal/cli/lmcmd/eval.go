package lmcmd

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/nn/pretrained"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

// evaluation is a run of eval, and what it finds.
type evaluation struct {
	*run
	json, ascii, byLayer bool
	against              *pretrained.Model // nil if the recipe makes the quantized side

	quantized    []int // the indices of the layers that differ
	bitsPerValue float64
	bytes        int64
	device       *quant.Device
	totals       lm.Totals
	alone        map[int]*lm.Totals // with each of those layers alone
}

// Eval returns the command that scores a model beside its quantized copy.
func Eval(h Host) *cobra.Command {
	e := &evaluation{}
	cmd := &cobra.Command{
		Use:   "eval MODEL [settings]",
		Short: "Score a language model beside its quantized copy",
		Long: "Runs a language model and its quantized copy over a text, and compares their predictions: perplexity, KL divergence and top-1 agreement. " +
			"MODEL is story-model, a Hugging Face folder, a GGUF file or hf://OWNER/NAME. As in llama.cpp's perplexity tool, the text is cut into windows, and the second half of each is scored.",
		Example: `quantscope eval story-model --bits 4 --axis 0
quantscope eval hf://HuggingFaceTB/SmolLM2-135M --bits 4 --group 32 --text book.txt
quantscope eval story-model --bits 3 --group 32 --algorithm gptq --observer mse
quantscope eval model-folder --axis 0 --activation-bits 8 --by-layer --windows 1
quantscope eval model-F16.gguf --against model-Q4_K_M.gguf --json`,
		RunE: func(cmd *cobra.Command, args []string) error { return e.main(h, cmd, args) },
	}
	cmd.Flags().String("against", "", "Takes the quantized side from another `MODEL`, which is quantized already.")
	cmd.Flags().BoolVar(&e.byLayer, "by-layer", false, "Also ranks the layers by the KL that each gives when it alone is quantized. That takes a run for each.")
	cmd.Flags().BoolVar(&e.json, "json", false, "Prints one JSON object.")
	cmd.Flags().BoolVar(&e.ascii, "ascii", false, "Prints ASCII characters only.")
	h.addSettings(cmd)
	return cmd
}

func (e *evaluation) main(h Host, cmd *cobra.Command, args []string) (err error) {
	var more []lab.Assignment
	against, _ := cmd.Flags().GetString("against")
	if against != "" {
		more = append(more, lab.Assignment{Name: "against", Value: against})
	} else if cmd.Flags().Changed("against") {
		return lab.UsageErrorf("--against names no model")
	}
	if e.run, err = h.open(cmd, args, more...); err != nil {
		return err
	}
	defer e.Close()
	if against == "" {
		e.quantized = slices.Sorted(maps.Keys(e.recipe.Weights))
		e.bitsPerValue, e.bytes = e.recipe.Size(e.Outline)
	} else {
		if e.against, err = h.openModel(against); err != nil {
			return err
		}
		defer e.against.Close()
		if err := e.CheckCopy(e.against); err != nil {
			return err
		}
		if e.byLayer {
			err = e.CheckLayersFit(e.against)
		}
		e.quantized = lm.LayersOfCopy(e.Outline, e.against.Outline)
		e.bitsPerValue, e.bytes = lm.SizeOfCopy(e.against.Outline)
	}
	if err == nil {
		err = e.loaded(e.measure)
	}
	switch {
	case err != nil:
		return err
	case !numfmt.Finite(e.totals.FloatPerplexity().Mean):
		return fmt.Errorf("the float model's predictions are not finite, so there is nothing to compare with: %w",
			cmp.Or(checkFinite(e.Model), errors.New("its numbers overflow")))
	case !numfmt.Finite(e.totals.KL().Mean):
		h.Notef("warning: the quantized model's predictions are not finite")
	}
	if e.json {
		return h.PrintJSON(e.asJSON())
	}
	h.PrintText(e.asText(), e.ascii)
	return nil
}

func (e *evaluation) measure(m *transformer.Model) (err error) {
	var side lm.Side
	if e.device = m.Device; e.against == nil {
		q := lm.NewQuantized(m)
		defer q.Free()
		side, err = q.Follow(e.stage(len(e.quantized), "layers quantized"), e.recipe, e.calibration)
	} else if side.Model, err = e.against.LoadCopy(e.stage(m.Parameters, "parameters read"), m.Device); err == nil {
		defer side.Model.Free()
	}
	if err != nil {
		return err
	}
	evaluator, err := lm.NewEvaluator(m, e.text)
	if err != nil {
		return err
	}
	defer evaluator.Free()
	if e.totals, err = evaluator.Evaluate(e.stage(len(e.text.Tokens), "tokens"), side); !e.byLayer {
		return err
	}
	e.alone = map[int]*lm.Totals{}
	ctx := e.stage(len(e.quantized)*evaluator.Batches(), "runs of one layer")
	for batch := 0; err == nil && batch < evaluator.Batches(); batch++ {
		err = evaluator.Sensitivity(job.Part(ctx, batch, evaluator.Batches()), side, batch, e.quantized, func(layer int, scores []device.TokenScore) {
			e.alone[layer] = cmp.Or(e.alone[layer], &lm.Totals{})
			e.alone[layer].Add(scores)
		})
	}
	return err
}
