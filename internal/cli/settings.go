package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quantscope/quantscope/internal/cli/completion"
	"github.com/quantscope/quantscope/internal/cli/help"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/hub"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
)

// settingFlags are a command's flags for the lab's settings.
type settingFlags struct {
	// given holds only the settings on the command line, each once, in order.
	given []lab.Assignment
}

// addSettingFlags gives cmd a flag for each setting that keep accepts; for all if it is nil.
func addSettingFlags(cmd *cobra.Command, keep func(lab.Setting) bool) *settingFlags {
	flags := &settingFlags{}
	for _, setting := range feature.All.Settings {
		if keep != nil && !keep(setting) {
			continue
		}
		flag := cmd.Flags().VarPF(&settingValue{setting, flags}, setting.Name, "", setting.Help)
		_ = cmd.RegisterFlagCompletionFunc(setting.Name, completion.Setting(setting))
		if setting.Kind == lab.Switch {
			flag.NoOptDefVal = "true"
		}
	}
	cmd.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
	})
	return flags
}

func (f *settingFlags) lookUp(name string) (value string, given bool) {
	for _, a := range f.given {
		if a.Name == name {
			return a.Value, true
		}
	}
	return "", false
}

// has reports whether any of the named settings was given.
func (f *settingFlags) has(names ...string) bool {
	return slices.ContainsFunc(f.given, func(a lab.Assignment) bool { return slices.Contains(names, a.Name) })
}

// data returns the values that name files or other data.
func (f *settingFlags) data() (specs []string) {
	for _, a := range f.given {
		if feature.All.NamesData(a) {
			specs = append(specs, a.Value)
		}
	}
	return specs
}

func (f *settingFlags) set(name, value string) {
	f.given = slices.DeleteFunc(f.given, func(a lab.Assignment) bool { return a.Name == name })
	f.given = append(f.given, lab.Assignment{Name: name, Value: value})
}

func (f *settingFlags) setUnlessGiven(name, value string) {
	if !f.has(name) {
		f.set(name, value)
	}
}

// takeData makes the DATA argument, if there is one, the setting data.
func (f *settingFlags) takeData(args []string) error {
	switch {
	case len(args) > 1:
		return usageErrorf("there can be only one DATA, but %q follows %q; %s", args[1], args[0], adviceOnSeveral(args))
	case len(args) == 1 && f.has("data"):
		return usageErrorf("the data is given twice, as %q and with --data", args[0])
	case len(args) == 1:
		f.set("data", args[0])
	}
	return nil
}

// adviceOnSeveral guesses why there are several arguments.
func adviceOnSeveral(args []string) string {
	exists := func(path string) bool { _, err := os.Stat(path); return err == nil }
	switch {
	case exists(strings.Join(args, " ")):
		return "put a path with spaces in quotes"
	case exists(args[1]) || dataset.IsBuiltIn(args[1]) || hub.IsAddress(args[1]):
		return "a model's shards open by their folder, and quantscope diff compares two checkpoints"
	}
	return "settings are written as --bits 4"
}

// requireData is takeData for a command that has no default.
func (f *settingFlags) requireData(cmd *cobra.Command, args []string) error {
	if len(args) == 0 && !f.has("data") {
		return usageErrorf("%s needs DATA: FILE, FILE:TENSOR or a built-in source, as in: %s gaussian", cmd.Name(), cmd.CommandPath())
	}
	return f.takeData(args)
}

// settingValue is one setting as a flag.
type settingValue struct {
	setting lab.Setting
	flags   *settingFlags
}

// Setting makes it a [help.SettingFlag].
func (v *settingValue) Setting() lab.Setting { return v.setting }

func (v *settingValue) Set(text string) error {
	if err := v.setting.Check(text); err != nil {
		return err
	}
	v.flags.set(v.setting.Name, text)
	return nil
}

func (v *settingValue) String() string {
	if value, given := v.flags.lookUp(v.setting.Name); given {
		return value
	}
	return v.setting.Default
}

// Type is the value's placeholder in the help.
func (v *settingValue) Type() string {
	if v.setting.IsPath && v.setting.Name != "data" {
		return "FILE"
	}
	switch v.setting.Kind {
	case lab.Switch:
		return ""
	case lab.Integer:
		return "N"
	case lab.Number:
		return "X"
	case lab.Numbers:
		return "X[,X...]"
	}
	return "NAME"
}

// joinSwitchValues reads "--signed false" as "--signed=false", which is what it
// means far more often than a file named false.
func joinSwitchValues(args []string) []string {
	joined := make([]string, 0, len(args))
	for i, arg := range args {
		if i > 0 && slices.Contains([]string{"true", "false", "on", "off", "auto"}, strings.ToLower(arg)) && isSwitch(args[i-1]) {
			joined[len(joined)-1] += "=" + arg
		} else {
			joined = append(joined, arg)
		}
	}
	return joined
}

func isSwitch(arg string) bool {
	name, isFlag := strings.CutPrefix(arg, "--")
	setting, err := feature.All.Setting(strings.ReplaceAll(name, "_", "-"))
	return isFlag && err == nil && setting.Kind == lab.Switch
}

// explainFlagError words a parsing error for the user, and marks it as a wrong call.
func explainFlagError(cmd *cobra.Command, err error) error {
	var refused *lab.UsageError
	var missing *pflag.ValueRequiredError
	var unknown *pflag.NotExistError
	switch {
	case errors.As(err, &refused):
		return refused
	case errors.As(err, &missing):
		if value, ok := missing.GetFlag().Value.(*settingValue); ok && value.setting.Values() != "" {
			return usageErrorf("--%s needs a value: %s", value.setting.Name, value.setting.Values())
		}
		return usageErrorf("--%s needs a value", missing.GetFlag().Name)
	case errors.As(err, &unknown):
		return unknownFlag(cmd, unknown)
	}
	return usageError{err}
}

func unknownFlag(cmd *cobra.Command, err *pflag.NotExistError) error {
	if mistyped := mistypedCommand(cmd, cmd.Flags().Args()); mistyped != nil {
		return mistyped
	}
	name, dashes := err.GetSpecifiedName(), "--"
	if short := err.GetSpecifiedShortnames(); short != "" {
		name, dashes = short, "-"
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	for _, other := range cmd.Commands() {
		if other.Flags().Lookup(name) != nil && !slices.Contains(names, name) {
			return usageErrorf("the lab has no flag --%s; did you mean %s --%s?", name, other.CommandPath(), name)
		}
	}
	start := "" // the longest flag that the name starts with, as in --output or --group-size
	for _, flag := range names {
		if strings.HasPrefix(name, flag) && len(flag) > len(start) {
			start = flag
		}
	}
	if near := cmp.Or(safetext.Suggest(name, names), start); near != "" && len(name) > 1 {
		return usageErrorf("there is no flag %s%s; did you mean --%s?", dashes, name, near)
	}
	return usageErrorf("there is no flag %s%s; see quantscope help %s", dashes, name, help.TopicOf(cmd))
}
