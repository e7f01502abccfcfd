package complete

import (
	"net/url"
	"os"
	"runtime"
	"strings"
	"unicode"

	"github.com/quantscope/quantscope/internal/shell"
)

// Path reads a path as it is typed, or dropped on a terminal: in quotes, with
// backslashes before its spaces, as a file:// address, or from ~. A :TENSOR may follow.
func Path(text string) string { return pathOn(runtime.GOOS == "windows", text) }

func pathOn(windows bool, text string) string {
	plain := shell.FromHome(windows, text)
	if exists(plain) {
		return plain
	}
	text = unquoted(windows, text)
	rest, isAddress := strings.CutPrefix(text, "file://")
	if !isAddress {
		return shell.FromHome(windows, text)
	}
	if decoded, err := url.PathUnescape(rest); err == nil {
		rest = decoded
	}
	host, path, _ := strings.Cut(rest, "/")
	switch {
	case windows && len(path) > 1 && path[1] == ':':
		return path
	case windows && host != "" && host != "localhost":
		return "//" + rest
	}
	return "/" + path
}

// exists reports whether a file has this very name, or its part before a colon.
func exists(spec string) bool {
	for {
		if _, err := os.Lstat(spec); err == nil {
			return true
		}
		colon := strings.LastIndexByte(spec, ':')
		if colon < 2 { // not a drive
			return false
		}
		spec = spec[:colon]
	}
}

// unquoted does what a shell would, but keeps the quotes in a path that does
// not start with one, and a backslash that no shell needs.
func unquoted(windows bool, text string) string {
	var out strings.Builder
	var quote rune
	quoting, runes := strings.IndexAny(text, `'"`) == 0, []rune(text)
	for i := 0; i < len(runes); i++ {
		switch r := runes[i]; {
		case r == '\\' && !windows && quote != '\'' && i+1 < len(runes) && !unicode.In(runes[i+1], unicode.Letter, unicode.Digit):
			i++
			out.WriteRune(runes[i])
		case quoting && quote == 0 && r == ':':
			return out.String() + string(runes[i:]) // a tensor's name has quotes of its own
		case quoting && quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case quote != 0 && r == quote:
			quote = 0
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// FromHome expands a leading ~.
func FromHome(path string) string { return shell.FromHome(runtime.GOOS == "windows", path) }
