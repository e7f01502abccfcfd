package quant

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// matches returns the first group of each match in a source file.
func matches(t *testing.T, path, pattern string) (groups []string) {
	t.Helper()
	text, err := os.ReadFile("../" + path)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
		groups = append(groups, match[1])
	}
	return groups
}

// listedIn returns the names in the lists that a pattern finds, which have a comma or a line for each.
func listedIn(t *testing.T, path, pattern string) (names []string) {
	t.Helper()
	for _, list := range matches(t, path, pattern) {
		list = regexp.MustCompile(`//.*`).ReplaceAllString(list, "")
		for _, item := range regexp.MustCompile(`\w[^,\n]*`).FindAllString(list, -1) {
			names = append(names, strings.TrimPrefix(strings.Fields(item)[0], "device."))
		}
	}
	return names
}

func TestEveryMethodHasAWholeRow(t *testing.T) {
	constants := listedIn(t, "quant/methods.go", `(?s)const \(([^)]*Method = iota.*?)\n\)`)
	if len(constants) != len(methodTable) {
		t.Errorf("methodTable, in quant/methods.go, has %d rows for the methods %v", len(methodTable), constants)
	}
	for i, m := range methodTable {
		searches := m.search != nil
		switch {
		case m.name == "":
			t.Errorf("method %d has no name in methodTable", i)
		case searches != (m.bins != noBins) || searches != (m.finds != ""):
			t.Errorf("%s needs bins, search and finds together", m.name)
		case searches && m.averages:
			t.Errorf("%s counts values that an averaged range would not hold", m.name)
		case m.bins == linearBins && !m.perTensorOnly:
			t.Errorf("%s needs perTensorOnly, since an observer has one linear histogram", m.name)
		}
	}
}

// Other tests compare each copy of a formula with the scalar one. This one says where a copy is missing.
func TestEveryKindIsEverywhere(t *testing.T) {
	kinds := listedIn(t, "internal/compute/device/operators.go", `(?s)const \(([^)]*Kind = iota.*?)\n\)`)
	if cuda := listedIn(t, "kernels/quantizer.cuh", `enum Kind \{([^}]*)`); len(kinds) == 0 || !slices.Equal(cuda, kinds) {
		t.Errorf("enum Kind, in kernels/quantizer.cuh, is %v, but the kinds are %v", cuda, kinds)
	}
	assembled := matches(t, "internal/simd/avx2_amd64.s", `\t// (\w+)\r?\n`)
	sampled := listedIn(t, "cudabackend/samples_test.go", `Kinds += \[\]device.Kind\{([^}]*)`)
	for i, kind := range kinds {
		f := Format(i)
		if row := f.facts(); !f.known() || row.name == "" || !f.IsInt() && (row.scale == nil || row.levels == nil) {
			t.Errorf("%s lacks a row with a name, a scale and levels in quant/format_table.go", kind)
		}
		if !slices.Contains(assembled, kind) {
			t.Errorf("%s lacks its AVX2 loops: add it in internal/simd/gen, and run go generate ./internal/simd", kind)
		}
		if !slices.Contains(sampled, kind) {
			t.Errorf("%s is not compared on a GPU: add it to formatKinds, in cudabackend/samples_test.go", kind)
		}
	}
}
