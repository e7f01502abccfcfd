package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/tui/canvas"
)

func TestPrintedTablesFitAndExplainOnlyTheirColumns(t *testing.T) {
	exported := filepath.Join(t.TempDir(), "w4")
	succeed(t, nil, "export", "story-model", "--bits", "4", "--group", "32", "--out", exported)
	t.Setenv("COLUMNS", "80")
	diff := []string{"diff", "story-model", exported}
	for _, call := range [][]string{diff, strings.Fields("report story-model --bits 3 --group 32 --filter layers.0 --rotate")} {
		text := string(succeed(t, nil, call...))
		for line := range strings.SplitSeq(text, "\n") {
			if canvas.Width(line) > 80 && !strings.Contains(line, exported) {
				t.Errorf("%v: too wide: %s", call, line)
			}
		}
	}
	for columns, want := range map[string]string{
		"72":  "of the layer's output and of the whole weight tensor stored bits output SQNR model.",
		"80":  "of the whole weight and of the median row tensor stored bits output SQNR median model.",
		"120": "of the median row and of the worst row tensor shape stored bits output SQNR median worst at row model.",
	} {
		t.Setenv("COLUMNS", columns)
		if text := succeed(t, nil, diff...); !strings.Contains(strings.Join(strings.Fields(string(text)), " "), want) {
			t.Errorf("%s columns: no %q in\n%s", columns, want, text)
		}
	}
}
