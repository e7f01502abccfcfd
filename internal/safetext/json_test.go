package safetext

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestJSONHidesNothingAndDecodesAlike(t *testing.T) {
	for text, want := range map[string]string{
		"\u009b31m\x7f\x1b": `"\u009b31m\u007f\u001b"`,
		"a\\\u202eb\u2066":  `"a\\\u202eb\u2066"`,
		"\U000e0041":        `"\udb40\udc41"`,
		"<é> 重み 👩\u200d🔬 ~": "\"<é> 重み 👩\u200d🔬 ~\"",
	} {
		var out strings.Builder
		var back string
		if err := WriteJSON(&out, text); err != nil || out.String() != want+"\n" {
			t.Errorf("%+q gives %+q and %v", text, &out, err)
		}
		if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back != text {
			t.Errorf("%+q comes back as %+q, with %v", text, back, err)
		}
	}
}
