// Package shell writes commands that paste into sh, cmd.exe and PowerShell,
// and does for Windows' shells what they leave to the program.
package shell

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/safetext"
)

const onWindows = runtime.GOOS == "windows"

// Or returns advice that needs a shell, or in a browser, which has none, the other.
func Or(withShell, inBrowser string) string {
	if runtime.GOOS == "js" {
		return inBrowser
	}
	return withShell
}

// Word quotes text, if need be, for a command that the user may paste. Double quotes are the only
// ones that all three shells know. A text that they cannot protect is quoted for sh, or on Windows for PowerShell.
func Word(text string) string { return word(onWindows, safetext.Line(text)) }

// PowerShell takes typographic quotes for plain ones.
var powerShellQuotes = strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛")

func word(windows bool, text string) string {
	plain := func(r rune) bool {
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("_-./:+", r) || windows && r == '\\'
	}
	expands := strings.ContainsAny(text, "\"$`“”„")
	switch {
	case text != "" && strings.TrimFunc(text, plain) == "":
		return text
	case windows && expands:
		return "'" + powerShellQuotes.Replace(text) + "'"
	case !windows && (expands || strings.ContainsAny(text, `\!`)):
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	case strings.HasSuffix(text, `\`): // which would escape the closing quote
		return `"` + strings.TrimRight(text, `\`) + `/"`
	}
	return `"` + text + `"`
}

// Arguments returns the program's arguments as sh would pass them: on Windows
// too, ~ is the home folder and a lone # starts a comment.
func Arguments() []string { return arguments(onWindows, os.Args[1:]) }

func arguments(windows bool, given []string) []string {
	if !windows {
		return given
	}
	if comment := slices.Index(given, "#"); comment >= 0 {
		given = given[:comment]
	}
	args := make([]string, len(given))
	for i, arg := range given {
		args[i] = FromHome(windows, arg)
	}
	return args
}

// FromHome expands a leading ~/, and on Windows ~\.
func FromHome(windows bool, path string) string {
	if home, err := os.UserHomeDir(); err == nil && (strings.HasPrefix(path, "~/") || windows && strings.HasPrefix(path, `~\`)) {
		return home + path[1:]
	}
	return path
}
