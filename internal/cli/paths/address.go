package paths

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"

	"github.com/quantscope/quantscope/internal/hub"
)

var (
	repository = regexp.MustCompile(`^(\w[\w-]*)/\w[\w.-]*$`)
	extension  = regexp.MustCompile(`\.[A-Za-z]\w*$`)
)

// MistakenAddress returns an error for a model that is named as a browser or
// from_pretrained names it, with the address that was probably meant.
func MistakenAddress(spec string) error {
	if err := hub.RefuseWebAddress(spec); err != nil {
		return err
	}
	if m := repository.FindStringSubmatch(spec); m != nil && !extension.MatchString(spec) {
		if _, err := os.Stat(m[1]); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: no such file or directory; if it is on Hugging Face, write %s", spec, hub.Scheme+spec)
		}
	}
	return nil
}
