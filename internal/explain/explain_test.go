package explain

import (
	"strings"
	"testing"
)

func TestAWordHasEachOfItsMeanings(t *testing.T) {
	for word, want := range map[string]string{
		"sqnr": "Term SQNR", "Zero Point": "Term zero point, Setting zero-point, Metric zero-point", "--bits": "Setting bits",
		"reset_observer": "Command in the lab reset-observer", "codes used": "Metric codes-used", "save": "App save",
		"SQRN": `there is no help on "SQRN"; did you mean SQNR?`, "xyzzy": `there is no help on "xyzzy"; help glossary lists the terms`,
	} {
		var got []string
		found, err := Word(word, Entry{Group: "App", Name: "save"})
		for _, e := range found {
			got = append(got, e.Group+" "+e.Name)
		}
		if err != nil {
			got = append(got, err.Error())
		}
		if got := strings.Join(got, ", "); got != want {
			t.Errorf("%s gives %q, want %q", word, got, want)
		}
	}
}

func TestEveryWordThatIsOfferedIsExplained(t *testing.T) {
	for _, word := range Words() {
		if found, err := Word(word); err != nil || found[0].Text == "" {
			t.Errorf("%s gives %v, %v", word, found, err)
		}
	}
}
