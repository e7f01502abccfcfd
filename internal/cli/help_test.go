package cli

import (
	"io"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/quantscope/quantscope/internal/feature"
)

func helpText(t *testing.T, args ...string) string {
	t.Helper()
	t.Setenv("COLUMNS", "80")
	var out strings.Builder
	if status := newApp(nil, &out, &out).run(args); status != exitOK {
		t.Fatalf("%v exits with %d: %s", args, status, &out)
	}
	return out.String()
}

func TestHelpIsOneScreenAndTheHelpCommandHasTheRest(t *testing.T) {
	root := newApp(nil, io.Discard, io.Discard).rootCommand()
	overview := helpText(t, "--help")
	for _, cmd := range append(root.Commands(), root) {
		brief, topic := overview, "lab"
		if cmd != root {
			brief, topic = helpText(t, cmd.Name(), "--help"), cmd.Name()
		}
		rows := 0
		for line := range strings.Lines(brief) {
			rows += 1 + max(len(line)-2, 0)/80
		}
		if rows > 23 || !cmd.Hidden && !strings.Contains(overview, topic) {
			t.Errorf("the help of %s takes %d rows, or the overview leaves it out:\n%s", topic, rows, brief)
		}
		whole := strings.Join(strings.Fields(helpText(t, "help", topic)), " ")
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && !strings.Contains(whole, " --"+flag.Name+" ") {
				t.Errorf("help %s leaves out --%s", topic, flag.Name)
			}
		})
	}
	settings := helpText(t, "help", "settings")
	for _, setting := range feature.All.Settings {
		if !strings.Contains(settings, "\n  --"+setting.Name) {
			t.Errorf("help settings leaves out %s", setting.Name)
		}
	}
}

func TestHelpExplainsWords(t *testing.T) {
	for words, want := range map[string]string{
		"SQNR": "Signal-to-quantization-noise ratio", "zero point": "The code that stands for 0", "bits": "2 to 16; default 8",
		"glossary": "Straight-through estimator", "data": "uneven-channels",
	} {
		if got := helpText(t, strings.Fields("help "+words)...); !strings.Contains(strings.Join(strings.Fields(got), " "), want) {
			t.Errorf("help %s lacks %q:\n%s", words, want, got)
		}
	}
}
