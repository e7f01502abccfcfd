package complete

import (
	"os"
	"runtime"
	"testing"
)

func TestPathsAsTerminalsDropThem(t *testing.T) {
	t.Setenv("HOME", "HOME")
	t.Setenv("USERPROFILE", "HOME")
	for windows, cases := range map[bool]map[string]string{
		false: {
			`/my\ data/x\ \(1\).npy`:        "/my data/x (1).npy",
			`my\ data/it\'s.pt:fc.weight`:   "my data/it's.pt:fc.weight",
			`'/my data/it'\''s.npy'`:        "/my data/it's.npy",
			`"/my data/x.pt:w"`:             "/my data/x.pt:w",
			`'/12:30 a/x.pt':" w"`:          `/12:30 a/x.pt:" w"`,
			`'/my data/`:                    "/my data/",
			`it's a\b.pt:"auto"`:            `it's a\b.pt:"auto"`,
			"file:///my%20data/%C3%A9#1.pt": "/my data/é#1.pt",
			"'file://laptop/100%.npy'":      "/100%.npy",
			`~/my\ data`:                    "HOME/my data",
			`~\x`:                           `~\x`,
			"[1, -2]":                       "[1, -2]",
		},
		true: {
			`"C:\my data\_x.npy"`:        `C:\my data\_x.npy`,
			`\\server\.cache\x.pt:w`:     `\\server\.cache\x.pt:w`,
			`~\x.npy`:                    `HOME\x.npy`,
			"file:///C:/my%20data/x.npy": "C:/my data/x.npy",
			"file://server/share/x.npy":  "//server/share/x.npy",
		},
	} {
		for text, want := range cases {
			if got := pathOn(windows, text); got != want {
				t.Errorf("%s is read as %s, not %s", text, got, want)
			}
		}
	}
}

func TestAFileWithTheVeryNameComesFirst(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no name has a backslash")
	}
	t.Chdir(t.TempDir())
	if err := os.WriteFile(`a\ b.pt`, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got := Path(`a\ b.pt:w`); got != `a\ b.pt:w` {
		t.Errorf("got %s", got)
	}
}
