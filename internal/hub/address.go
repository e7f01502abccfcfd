// Package hub brings models from the Hugging Face Hub into the cache that huggingface_hub
// keeps, so that each finds the other's downloads. Only [Download] uses the network.
//
//	models--OWNER--NAME/blobs/HASH              a file's content
//	                    snapshots/COMMIT/FILE   a link to its blob
//	                    refs/REVISION           the commit that it stood for
package hub

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/quantscope/quantscope/internal/safetext"
)

// Scheme starts every address.
const Scheme = "hf://"

// IsAddress reports whether a data setting names something on the Hub.
func IsAddress(spec string) bool { return strings.HasPrefix(spec, Scheme) }

var page = regexp.MustCompile(`^https?://(?:huggingface|hf)\.co/([\w.-]+/[\w.-]+)(?:/(?:blob|resolve|tree)/([\w.-]+)(/[\w./-]+)?)?/?(?:[?#].*)?$`)

var otherPage = regexp.MustCompile(`^(?:datasets|spaces|docs|blog|papers|collections)/`)

// RefuseWebAddress returns an error for what was copied from a browser, with its hf:// address if it has one.
func RefuseWebAddress(spec string) error {
	if m := page.FindStringSubmatch(spec); m != nil && !otherPage.MatchString(m[1]) {
		if m[2] != "" && m[2] != "main" {
			m[1] += "@" + m[2]
		}
		return fmt.Errorf("a web address cannot be opened; write it as %s", Scheme+m[1]+m[3])
	}
	if strings.HasPrefix(spec, "https://") || strings.HasPrefix(spec, "http://") {
		return fmt.Errorf("a web address cannot be opened; download the file, or name a model on Hugging Face as %sOWNER/NAME", Scheme)
	}
	return nil
}

// address is hf://OWNER/NAME[@REVISION][/PATH][:TENSOR]. The revision may also follow the path.
type address struct {
	repository, revision string
	path                 string // a file or a folder; "." is the whole repository
	tensor               string
}

var (
	addressForm = regexp.MustCompile(`(?s)^` + Scheme + `(\w[\w.-]{0,95}/\w[\w.-]{0,95})(?:@(refs/pr/\d+|[^/:]+))?(?:/([^:@]*))?(?:@([^:]+))?(?::(.*))?$`)
	commitForm  = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

func parse(spec string) (address, error) {
	if m := addressForm.FindStringSubmatch(spec); m != nil && (m[2] == "" || m[4] == "") {
		revision, _ := url.PathUnescape(cmp.Or(m[2], m[4], "main"))
		a := address{m[1], revision, cmp.Or(strings.TrimSuffix(m[3], "/"), "."), m[5]}
		// Two dashes part the owner from the name in the cache.
		if isInside(a.revision) && (a.path == "." || isInside(a.path)) && !strings.Contains(a.repository, "--") {
			return a, nil
		}
	}
	return address{}, fmt.Errorf("%s is not of the form %sOWNER/NAME, which may go on with /FILE and @REVISION", safetext.Quoted(spec), Scheme)
}

// isInside reports whether a path with slashes stays inside its folder, on any system.
func isInside(path string) bool {
	return path != "." && fs.ValidPath(path) && filepath.IsLocal(path) && !strings.ContainsAny(path, `\:`) && safetext.Line(path) == path
}

// String leaves out the tensor.
func (a address) String() string {
	text := Scheme + a.repository
	if a.revision != "main" {
		text += "@" + url.PathEscape(a.revision)
	}
	if a.path != "." {
		text += "/" + a.path
	}
	return text
}
