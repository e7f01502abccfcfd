package shell

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// With this variable set, the test binary prints its arguments.
const echo = "QUANTSCOPE_TEST_ECHO"

func TestMain(m *testing.M) {
	if os.Getenv(echo) == "" {
		os.Exit(m.Run())
	}
	_ = json.NewEncoder(os.Stdout).Encode(os.Args[1:])
}

var (
	common   = []string{"a.npy:w", "my model.pt", "[0.5, -1.25]", "2^22", "a,b", "it's", "a&b|c;d", "(x86)", "<*?>", "f:w#bn", "@a", "{a}", "10%", "-0.5"}
	paths    = []string{`C:\models\a.gguf`, `C:\My Models\a.gguf:w`, `\\server\share\a`, "a!b"}
	expanded = []string{"$HOME", "a`b", "it's $5"}
)

// Each shell that is installed reads the words back.
func TestShellsReadWhatIsQuoted(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	all := slices.Concat(common, paths, expanded)
	for _, c := range []struct {
		shell, call string
		flags       []string
		windows     bool
		texts       []string
	}{
		{"sh", `"$SELF"`, nil, false, append(all, `say "x"`, "", `a\`)},
		{"pwsh", "& $env:SELF", []string{"-NoProfile", "-Command", "-"}, true, all},
		{"cmd", `"%SELF%"`, []string{"/q", "/d"}, true, slices.Concat(common, paths)},
	} {
		t.Run(c.shell, func(t *testing.T) {
			if _, err := exec.LookPath(c.shell); err != nil || onWindows && !c.windows {
				t.Skip("this system has no such shell")
			}
			line, want := c.call, []string{}
			for _, text := range c.texts {
				line += " " + word(c.windows, text) + " --flag=" + word(c.windows, text)
				want = append(want, text, "--flag="+text)
			}
			cmd := exec.Command(c.shell, c.flags...)
			cmd.Env, cmd.Stdin = append(os.Environ(), echo+"=1", "SELF="+self, "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off"), strings.NewReader(line+"\nexit\n")
			out, err := cmd.CombinedOutput()
			if printed, _ := json.Marshal(want); !strings.Contains(string(out), string(printed)) {
				t.Errorf("%s\ngave %s (%v)\nwant %s", line, out, err, printed)
			}
		})
	}
}

func TestCommonWordsAreTheSameOnEverySystem(t *testing.T) {
	for _, text := range common {
		if word(true, text) != word(false, text) {
			t.Errorf("%s on Windows, and %s elsewhere", word(true, text), word(false, text))
		}
	}
	if got := word(true, `C:\My Models\`); got != `"C:\My Models/"` {
		t.Errorf("a folder is %s", got)
	}
}

func TestWindowsGetsItsHomeAndItsComments(t *testing.T) {
	t.Setenv("HOME", "HOME")
	t.Setenv("USERPROFILE", "HOME")
	given := []string{`~\a.pt`, "~/b.pt", "~c", "w#bn", "#", "a", "comment"}
	if got := arguments(true, given); !slices.Equal(got, []string{`HOME\a.pt`, "HOME/b.pt", "~c", "w#bn"}) {
		t.Errorf("on Windows: %q", got)
	}
	if got := arguments(false, given); !slices.Equal(got, given) {
		t.Errorf("elsewhere: %q", got)
	}
}
