package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"

	"github.com/quantscope/quantscope/internal/hub"
	"github.com/quantscope/quantscope/internal/shell"
)

var (
	webAddress = regexp.MustCompile(`^https?://`)
	hubPage    = regexp.MustCompile(`^https?://(?:huggingface|hf)\.co/([\w.-]+/[\w.-]+)(?:/(?:blob|resolve|tree)/([\w.-]+)(/[\w./-]+)?)?/?(?:[?#].*)?$`)
	repository = regexp.MustCompile(`^(\w[\w-]*)/\w[\w.-]*$`)
	extension  = regexp.MustCompile(`\.[a-z]+$`)
)

// mistakenAddress returns an error for a model that is named as a browser or
// from_pretrained names it, with the address that was probably meant.
func mistakenAddress(spec string) error {
	if m := hubPage.FindStringSubmatch(spec); m != nil {
		address := hub.Scheme + m[1]
		if m[2] != "" && m[2] != "main" {
			address += "@" + m[2]
		}
		return fmt.Errorf("a web address cannot be opened; write it as %s", shell.Word(address+m[3]))
	}
	if webAddress.MatchString(spec) {
		return fmt.Errorf("a web address cannot be opened; download the file, or name a model on Hugging Face as %sOWNER/NAME", hub.Scheme)
	}
	if m := repository.FindStringSubmatch(spec); m != nil && !extension.MatchString(spec) {
		if _, err := os.Stat(m[1]); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: no such file or directory; if it is on Hugging Face, write %s", spec, hub.Scheme+spec)
		}
	}
	return nil
}
