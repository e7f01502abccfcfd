package kernels

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	names, err := filepath.Glob(pattern)
	if err != nil || len(names) == 0 {
		t.Fatalf("no files match %s: %v", pattern, err)
	}
	return names
}

// sourceHash is the Makefile's: a module's source, then every header by name.
func sourceHash(t *testing.T, source string) string {
	t.Helper()
	hash := sha256.New()
	for _, name := range append([]string{source}, glob(t, "*.cuh")...) {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		// A Windows checkout may have changed the line endings.
		hash.Write([]byte(strings.ReplaceAll(string(text), "\r", "")))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func TestPTXIsCurrent(t *testing.T) {
	sources := glob(t, "*.cu")
	if built := glob(t, "ptx/*.ptx"); len(built) != len(sources) {
		t.Errorf("%d PTX files for %d sources; run make kernels", len(built), len(sources))
	}
	for _, source := range sources {
		ptx, err := PTX(strings.TrimSuffix(source, ".cu"), 0, 0)
		if err != nil || !strings.HasPrefix(ptx, "// sources sha256 "+sourceHash(t, source)) {
			t.Errorf("the PTX of %s is not built from today's sources; run make kernels", source)
		}
	}
}

func TestPTXKeepsItsPromises(t *testing.T) {
	for _, source := range glob(t, "*.cu") {
		ptx, err := PTX(strings.TrimSuffix(source, ".cu"), 0, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{".version 8.0", ".target sm_60"} {
			if !strings.Contains(ptx, want) {
				t.Errorf("%s lacks %q, so it needs another driver or GPU than documented", source, want)
			}
		}
		// The exponential and the logarithm of a transformer's layers need not match the CPU's bit for bit.
		if slices.Contains([]string{"activate.cu", "attend.cu", "attend_row.cu", "score.cu"}, source) {
			ptx = regexp.MustCompile(`(ex2|rcp)\.approx(\.ftz)?`).ReplaceAllString(ptx, "")
		}
		for instruction, fault := range map[string]string{
			".ftz":              "flushes subnormals",
			".approx":           "approximates",
			"div.full":          "approximates",
			"mul.f32":           "lets the driver fuse a multiply-add",
			"atom.global.add.f": "sums in no fixed order",
			"atom.shared.add.f": "sums in no fixed order",
			"__local_depot":     "keeps an array out of registers",
			".extern .func":     "calls a library",
		} {
			if strings.Contains(ptx, instruction) {
				t.Errorf("%s %s (%s)", source, fault, instruction)
			}
		}
	}
}

func TestPTXTakesItsConstants(t *testing.T) {
	ptx, err := PTX("backward", 2, 4)
	if err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{"kind": "2", "rule": "4"} {
		mark := "; // constant " + name
		if all, set := strings.Count(ptx, mark), strings.Count(ptx, " "+value+mark); all == 0 || set != all {
			t.Errorf("%d of %d uses of %s are %s", set, all, name, value)
		}
	}
}
