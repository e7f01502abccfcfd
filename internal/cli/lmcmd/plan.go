package lmcmd

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/atomicfile"
	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/export"
	"github.com/quantscope/quantscope/internal/nn/plan"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/textfile"
	"github.com/quantscope/quantscope/quant"
)

// The targets.
const (
	forExport   = "export"
	forLlamaCpp = "llama.cpp"
)

// planning is a run of plan, and what it finds.
type planning struct {
	*run
	budget, target, out string
	json, ascii         bool

	planFile, typesFile string // empty if there is none to write
	request             plan.Request
	result              plan.Result
	device              *quant.Device
}

// Plan returns the command that chooses a format for each layer.
func Plan(h Host) *cobra.Command {
	p := &planning{}
	cmd := &cobra.Command{
		Use:   "plan MODEL --budget B [settings]",
		Short: "Choose each layer's format for a size, and measure the result",
		Long: "Measures how much each layer of a language model matters on the calibration text, and spends a budget where it helps most. " +
			"It then scores that plan on the other text, beside the best single format of that size, and returns the better one. " +
			"--format, --bits, --group and --axis narrow the formats that it chooses from.",
		Example: `quantscope plan story-model --budget 4.25 --out plan.yaml
quantscope plan hf://HuggingFaceTB/SmolLM2-135M --budget 120MB --symmetric --algorithm gptq
quantscope plan model-F16.gguf --budget 5 --target llama.cpp --out types.txt`,
		RunE: func(cmd *cobra.Command, args []string) error { return p.main(h, cmd, args) },
	}
	cmd.Flags().StringVar(&p.budget, "budget", "", "`B` bits a value over the quantized layers, such as 4.25; or a size for the whole model, such as 80MB.")
	cmd.Flags().StringVar(&p.out, "out", "", "Saves the plan in `FILE`. For llama.cpp that is the file for --tensor-type-file, and the plan is FILE.yaml.")
	cmd.Flags().StringVar(&p.target, "target", forExport, "Takes only formats that `PROGRAM` can write: export, or llama.cpp.")
	cmd.Flags().BoolVar(&p.json, "json", false, "Prints one JSON object.")
	cmd.Flags().BoolVar(&p.ascii, "ascii", false, "Prints ASCII characters only.")
	_ = cmd.RegisterFlagCompletionFunc("target", cobra.FixedCompletions([]cobra.Completion{forExport, forLlamaCpp}, cobra.ShellCompDirectiveNoFileComp))
	h.addSettings(cmd, "plan", "qmin", "qmax", "reduce-range", "float-zero-point", "preset") // a plan's file has no word for these
	return cmd
}

func (p *planning) main(h Host, cmd *cobra.Command, args []string) (err error) {
	if p.target != forExport && p.target != forLlamaCpp {
		return lab.UsageErrorf("--target is %s or %s, not %s", forExport, forLlamaCpp, safetext.Quoted(p.target))
	}
	if err := cmp.Or(p.parseBudget(), p.nameFiles()); err != nil {
		return err
	}
	h.calibrates = true
	if p.run, err = h.open(cmd, args); err != nil {
		return err
	}
	defer p.Close()
	r := &p.request
	r.Recipe, r.Base, r.Calibration, r.Text = p.recipe, tensor.BaseChoice(p.state.Knobs), p.calibration, p.text
	if err := cmp.Or(p.checkTarget(), p.chooseCandidates()); err != nil {
		return err
	}
	if err := r.Check(p.Outline); err != nil {
		return lab.AsUsage(err)
	}
	if err := checkFinite(p.Model); err != nil { // the search would take long to find that out
		return err
	}
	err = p.loaded(func(m *transformer.Model) (err error) {
		p.device = m.Device
		p.result, err = plan.Search(p.stage(0, "trying layers and plans"), m, *r)
		return err
	})
	if err != nil {
		return err
	}
	if !numfmt.Finite(p.result.Best().KL().Mean) {
		return errors.New("the predictions are not finite, so no plan can be measured")
	}
	failure := p.save() // the search was long, so its result is printed in any case
	if failure != nil {
		p.planFile, p.typesFile = "", ""
	}
	if p.json {
		return cmp.Or(h.PrintJSON(p.asJSON()), failure)
	}
	h.PrintText(p.asText(), p.ascii)
	return failure
}

var (
	budgetWords = regexp.MustCompile(`^(\d*\.?\d+) *([a-z]*)$`)
	byteUnits   = map[string]float64{"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30}
)

func (p *planning) parseBudget() error {
	if p.budget == "" {
		return lab.UsageErrorf("plan needs a budget: bits a value, as in --budget 4.25, or the model's size, as in --budget 80MB")
	}
	if words := budgetWords.FindStringSubmatch(strings.ToLower(strings.TrimSpace(p.budget))); words != nil {
		n, _ := strconv.ParseFloat(words[1], 64)
		if words[2] == "" && n > 0 && n <= 32 {
			p.request.BitsPerValue = n
			return nil
		} else if bytes := n * byteUnits[words[2]]; bytes >= 1 && bytes < 1<<50 {
			p.request.Bytes = int64(bytes + 0.5)
			return nil
		}
	}
	return lab.UsageErrorf("--budget takes up to 32 bits a value, such as 4.25, or a size with its unit, such as 80MB; not %s", safetext.Quoted(p.budget))
}

// nameFiles refuses, before the search, a file that cannot be written or that is no earlier result.
func (p *planning) nameFiles() error {
	switch extension := strings.ToLower(filepath.Ext(p.out)); {
	case p.out == "":
		return nil
	case p.target == forExport:
		p.planFile = p.out
	case extension == ".yaml" || extension == ".yml":
		p.planFile, p.typesFile = p.out, p.out+".txt"
	default:
		p.planFile, p.typesFile = p.out+".yaml", p.out
	}
	if info, err := os.Stat(filepath.Dir(p.out)); err != nil || !info.IsDir() {
		return lab.UsageErrorf("the directory %s does not exist", safetext.Line(filepath.Dir(p.out)))
	}
	for _, path := range []string{p.planFile, p.typesFile} {
		refusal := atomicfile.RefuseExisting(path)
		if info, err := os.Stat(path); refusal == nil || err != nil || !info.IsDir() && !info.Mode().IsRegular() {
			continue
		}
		text, _ := textfile.ReadPath(path, 1<<20)
		if _, err := plan.Parse(text); err != nil && !strings.HasPrefix(text, `^token_embd\.weight$=`) {
			return refusal
		}
	}
	return nil
}

// checkTarget refuses what llama-quantize would not do, since the figures would then be of another model.
func (p *planning) checkTarget() error {
	r := p.recipe
	_, embedding := r.Weights[p.Outline.Embedding().Index]
	_, head := r.Weights[p.Outline.Head().Index]
	switch {
	case p.target != forLlamaCpp:
	case r.Method != ptq.Method{} || language.SettingsOf(p.state).Imatrix || len(r.Inputs) > 0 || r.KV != quant.ObserverConfig{}:
		return lab.UsageErrorf("llama-quantize only rounds weights, so a plan for it takes no --algorithm, --smooth, --rotate, --imatrix, --activation-bits or --kv-bits")
	case p.Outline.Head().Tied != "" && embedding != head:
		return lab.UsageErrorf("in GGUF this model's embedding and head are one tensor, so --layers must name both or neither")
	}
	return nil
}

func (p *planning) chooseCandidates() error {
	knobs := tensor.ChoiceOf(p.state.Knobs)
	p.request.Candidates = slices.DeleteFunc(checkpoint.Candidates(), func(c checkpoint.Candidate) bool {
		own := c.Choice(p.request.Base)
		bits := cmp.Or(c.Bits, c.Format.Codes().Bits())
		return p.target == forLlamaCpp && !plan.InGGUF(c.Format) ||
			p.target == forExport && !p.Has("format") && !export.Exact(c.Format) ||
			p.Has("format") && c.Format != p.state.Format ||
			p.Has("bits") && bits != p.state.Bits ||
			p.Has("axis", "group") && c.Format.Granularity(own.Granularity) != knobs.Granularity
	})
	switch {
	case len(p.request.Candidates) > 0:
		return nil
	case p.target == forLlamaCpp:
		return lab.UsageErrorf("the settings leave none of the formats that llama-quantize writes")
	}
	return lab.UsageErrorf("the settings leave no format to choose from; a plan has 2 to 8 bits, and a scale for the tensor, for axis 0, or for groups of 32, 64 or 128")
}

func (p *planning) save() error {
	if p.planFile == "" {
		return nil
	}
	best := p.result.Best()
	text, err := best.Marshal("For " + p.Name + ": " + numfmt.Sig(best.BitsPerValue, 4) + " bits a value, KL " + best.KL().String() + "\n" + p.command("eval"))
	if err == nil {
		err = atomicfile.WriteBytes(p.planFile, text)
	}
	if err == nil && p.typesFile != "" {
		err = atomicfile.WriteBytes(p.typesFile, []byte(best.TensorTypes(p.Outline)))
	}
	return err
}
