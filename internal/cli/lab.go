package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/cli/completion"
	"github.com/quantscope/quantscope/internal/cli/host"
	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/cli/paths"
	"github.com/quantscope/quantscope/internal/feature/observe"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/shell"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/tui"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/course"
	"github.com/quantscope/quantscope/tui/terminal"
	"github.com/quantscope/quantscope/tui/view"
)

type labRun struct {
	*app
	settings  *settingFlags
	look      terminal.Look
	loadState string
	record    string
}

// labCommand is the bare command, and the root of the others.
func (a *app) labCommand() *cobra.Command {
	r := &labRun{app: a}
	cmd := &cobra.Command{
		Use:         "quantscope [DATA] [settings]",
		Annotations: map[string]string{takesData: "true"},
		Short:       "An oscilloscope for neural-network quantization",
		Long: "An oscilloscope for neural-network quantization. Without a command it opens the lab, " +
			"where you turn the knobs on a tensor and watch what happens.",
		Example: `quantscope                                 # built-in data at 4 bits
quantscope model.safetensors --bits 4      # a checkpoint, worst tensor first
quantscope model.safetensors:conv1.weight  # one of its tensors
quantscope outliers --bits 4 --observer mse
quantscope quantize weights.npy --bits 4   # the numbers alone`,
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: completion.DataArgument,
		RunE:              r.run,
	}
	paths.AddFlag(cmd, &r.loadState, "load-state", loadStateHelp)
	paths.AddFlag(cmd, &r.record, "record", "Records what you do as a scenario, in a new file.")
	addLookFlags(cmd, &r.look)
	r.settings = addSettingFlags(cmd, nil)
	return cmd
}

const (
	loadStateHelp = "Starts from the state_dict of a FakeQuantize module. FILE:MODULE takes one from a checkpoint."
)

func (r *labRun) run(cmd *cobra.Command, args []string) error {
	if err := mistypedCommand(cmd, args); err != nil {
		return err
	}
	if err := r.settings.takeData(args); err != nil {
		return err
	}
	data, named := r.settings.lookUp("data")
	if !r.hasScreen() {
		if !named {
			data = "gaussian"
		}
		if err := r.download(data); err != nil {
			return err
		}
		if listed, err := r.listIfSeveral(data); listed || err != nil {
			return err
		}
		return usageErrorf("the lab needs a terminal; for plain text, run: quantscope quantize %s --plot", shell.Word(data))
	}
	newcomer, bare := course.IsNewcomer(), r.isBare()
	if bare {
		r.settings.set("bits", "4")
	}
	if tensorfile.IsFeed(data) {
		if r.record != "" {
			return usageErrorf("a live feed cannot be replayed, so it cannot be recorded")
		}
		r.settings.setUnlessGiven("view", observe.View)
		r.settings.setUnlessGiven("speed", "1000") // the job waits for each batch to be taken
	}
	s, err := r.openLab(r.settings, lab.Options{DeferGPU: true, StateFile: r.loadState})
	if err != nil {
		return err
	}
	return tui.Run(s.Lab, r.screenOptions(tui.Options{
		Look: r.look, Feed: s.feed, Close: s.Close, Record: r.record,
		Newcomer: newcomer, Welcome: newcomer && bare, Course: r.course,
	}))
}

// course runs quantscope learn from inside the lab.
func (a *app) course(look terminal.Look, backend string) error {
	learn := a.learnCommand()
	learn.SilenceErrors, learn.SilenceUsage = true, true
	learn.SetArgs([]string{fmt.Sprint("--ascii=", look.ASCII), "--theme=" + string(look.Theme), "--backend=" + backend})
	return cmp.Or(learn.Execute(), a.ctx.Err())
}

// isBare reports whether the lab may open at 4 bits, where the steps show. Named
// data gets the numbers of quantize, and given parameters the grid they are for.
func (r *labRun) isBare() bool {
	return r.loadState == "" && !r.settings.has("data", "bits", "preset", "qmin", "qmax", "format", "scale", "zero-point")
}

// mistypedCommand returns an error if the lab's first argument is no data, but nearly a command.
func mistypedCommand(cmd *cobra.Command, args []string) error {
	if cmd.HasParent() || len(args) == 0 || len(args[0]) < 2 || strings.ContainsAny(args[0], `./\:[(`) {
		return nil
	}
	word := args[0]
	if _, err := os.Stat(word); err == nil || dataset.IsBuiltIn(word) {
		return nil
	}
	if near := safetext.Suggest(word, slices.Concat(commandNames(cmd), dataset.SourceNames())); near != "" {
		return usageErrorf("%q is not a command, a file or a built-in source; did you mean %s?", word, near)
	}
	return usageErrorf("%q is not a command, a file or a built-in source; see quantscope --help", word)
}

// listIfSeveral prints the tensors of a checkpoint that was given without one's name.
func (a *app) listIfSeveral(data string) (listed bool, err error) {
	if slices.Contains(dataset.SourceNames(), data) || tensorfile.IsFeed(data) {
		return false, nil
	}
	file, name, err := dataset.Open(data, "")
	if err != nil {
		return false, err
	}
	defer file.Close()
	if _, err := file.Find(name); !errors.Is(err, tensorfile.ErrSeveralTensors) {
		return false, err
	}
	var rows [][]string
	tensors := file.Tensors()
	for _, t := range tensors {
		rows = append(rows, []string{safetext.Line(t.Name), t.DType, canvas.Spell(numfmt.Shape(t.Shape))})
	}
	if _, err := fmt.Fprint(a.stdout, output.Columns(3, output.Left, output.Left, output.Left).Render(rows...)); err != nil {
		return true, err
	}
	largest := slices.MaxFunc(tensors, func(a, b tensorfile.Info) int { return a.Len() - b.Len() })
	a.notef("the file holds %d tensors; open one, as in: quantscope %s", len(tensors), shell.Word(file.Path()+":"+largest.Name))
	return true, nil
}

var themes = []string{"auto", "dark", "light"}

func (a *app) hasScreen() bool { return output.IsTerminal(a.stdout.to) && os.Getenv("TERM") != "dumb" }

// screenOptions fills in what every screen shares.
func (a *app) screenOptions(o tui.Options) tui.Options {
	a.finishing.Store(true)
	o.Views = view.All
	o.OpenGPU, o.Note = a.openGPU, a.notef
	return o
}

func addLookFlags(cmd *cobra.Command, look *terminal.Look) {
	theme := themeValue{&look.Theme}
	_ = theme.Set(os.Getenv("QUANTSCOPE_THEME")) // anything else is auto
	cmd.Flags().BoolVar(&look.ASCII, "ascii", false, host.ASCIIHelp)
	cmd.Flags().Var(theme, "theme", "Colours for a dark or a light background; auto asks the terminal. QUANTSCOPE_THEME sets the default.")
	_ = cmd.RegisterFlagCompletionFunc("theme", cobra.FixedCompletions(themes, cobra.ShellCompDirectiveNoFileComp))
}

type themeValue struct{ theme *terminal.Theme }

func (v themeValue) String() string { return string(*v.theme) }
func (themeValue) Type() string     { return "NAME" }

func (v themeValue) Set(name string) error {
	if name = strings.ToLower(name); !slices.Contains(themes, name) {
		return usageErrorf("choose auto, dark or light")
	}
	*v.theme = terminal.Theme(name)
	return nil
}
