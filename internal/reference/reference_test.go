package reference

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/tui/view"
)

var update = flag.Bool("update", false, "rewrite the generated pages")

const root = "../.."

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func pages(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	if err != nil || len(paths) == 0 {
		t.Fatal("no pages", err)
	}
	return append(paths, filepath.Join(root, "README.md"))
}

func TestGeneratedPagesAreCurrent(t *testing.T) {
	files, err := Files(view.All)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		path := filepath.Join(root, "docs", name)
		if *update {
			if err := os.WriteFile(path, want, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if !bytes.Equal([]byte(read(t, path)), want) {
			t.Errorf("docs/%s is stale; run make docs", name)
		}
	}
}

func TestDocumentedScenariosPlay(t *testing.T) {
	played := 0
	for _, path := range pages(t) {
		for _, block := range regexp.MustCompile("(?s)```yaml\n(version:.*?)```").FindAllStringSubmatch(read(t, path), -1) {
			s, err := scenarios.Parse([]byte(block[1]), path, "", view.All.Panels)
			if err != nil {
				t.Fatal(err)
			}
			player, err := scenarios.NewPlayer(t.Context(), s, lab.Options{})
			if err != nil {
				t.Fatal(err)
			}
			failures, err := player.PlayAll(t.Context(), func(*scenarios.Outcome) error { return nil })
			if player.Close(); failures > 0 || err != nil {
				t.Errorf("%s: %d failures, %v, in\n%s", path, failures, err, block[1])
			}
			played++
		}
	}
	if played == 0 {
		t.Error("no scenario was found")
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, path := range pages(t) {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)(?:#([\w-]+))?\)`).FindAllStringSubmatch(read(t, path), -1) {
			target := filepath.Join(filepath.Dir(path), link[1])
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if heading := "# " + strings.ReplaceAll(link[2], "-", " "); link[2] != "" &&
				!strings.Contains(strings.ReplaceAll(strings.ToLower(read(t, target)), "-", " "), heading+"\n") {
				t.Errorf("%s: %s has no heading %s", path, link[1], link[2])
			}
		}
	}
}
