package hub

import (
	"context"
	"errors"
)

// Download is refused in a browser, which has no cache to download into.
func Download(context.Context, string, Notes) error {
	return errors.New("the browser's lab cannot download from Hugging Face; install quantscope to use " + Scheme)
}
