//go:build !js

package hub

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"
)

// blob is one file's content, on the server and in the cache.
type blob struct {
	url, etag  string
	size       int64
	path, lock string
	progress   func(bytes int64)
}

var errCorrupt = errors.New("what arrived does not have the size and the hash that the server announced")

func (b blob) partial() string { return b.path + ".incomplete" }

// missing returns the bytes that are still to come; less than none, if the partial file is too long.
func (b blob) missing() int64 {
	for _, path := range []string{b.path, b.partial()} {
		if stat, err := os.Stat(path); err == nil {
			return b.size - stat.Size()
		}
	}
	return b.size
}

// install makes link lead to the blob, under the lock that huggingface_hub also takes.
func (b blob) install(ctx context.Context, c *client, link string) error {
	for _, path := range []string{b.path, b.lock, link} {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
	}
	lock := flock.New(b.lock, flock.SetPermissions(0o664))
	// A file system may have no locks. The hash still guards the blob.
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil && ctx.Err() != nil {
		return err
	}
	defer lock.Close()
	if isFile(link) {
		return nil // another process has been quicker
	}
	if !isFile(b.path) {
		if err := b.download(ctx, c); err != nil {
			return err
		}
	}
	_ = os.Remove(link) // one whose blob was deleted
	target, err := filepath.Rel(filepath.Dir(link), b.path)
	if err != nil || os.Symlink(target, link) == nil && isFile(link) { // Wine only claims to make one
		return err
	}
	if os.Link(b.path, link) == nil { // Windows allows symbolic links only to developers
		return nil
	}
	return robustio.Rename(b.path, link)
}

// download resumes for as long as each try gets further than the last. A corrupt file
// is thrown away, and fetched once more if the fault may lie in where its parts were joined.
func (b blob) download(ctx context.Context, c *client) error {
	for again := true; ; {
		before := b.missing()
		switch err := b.try(ctx, c); {
		case err == nil:
			return robustio.Rename(b.partial(), b.path)
		case errors.Is(err, errCorrupt):
			if os.Remove(b.partial()) != nil || before == b.size || !again {
				return err
			}
			again = false
		case ctx.Err() != nil || b.missing() == b.size:
			return err
		case b.missing() >= before:
			return fmt.Errorf("%w; another try will resume it", err)
		}
	}
}

// try adds the rest of the blob to the partial file, and checks the whole.
func (b blob) try(ctx context.Context, c *client) error {
	file, err := os.OpenFile(b.partial(), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	sum := &digest{ctx: ctx, blob: b}
	sum.restart()
	if _, err := io.Copy(sum, file); err != nil {
		return err
	}
	if sum.seen < b.size {
		response, err := c.do(ctx, http.MethodGet, b.url, sum.seen)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusPartialContent { // the server ignores Range
			sum.restart()
		}
		if _, err := io.Copy(io.MultiWriter(sum, io.NewOffsetWriter(file, sum.seen)), response.Body); err != nil {
			return err
		}
	}
	switch {
	case sum.seen < b.size:
		return errCut
	case !sum.matches():
		return errCorrupt
	}
	return cmp.Or(file.Sync(), file.Close())
}

// digest counts and hashes a blob as it goes by.
type digest struct {
	blob
	ctx  context.Context
	hash hash.Hash
	seen int64
}

// restart chooses by the ETag: a large file's is its SHA-256, and a small one's its name in Git.
func (d *digest) restart() {
	if d.seen, d.hash = 0, sha256.New(); len(d.etag) == 2*sha1.Size {
		d.hash = sha1.New()
		fmt.Fprintf(d.hash, "blob %d\x00", d.size)
	}
}

func (d *digest) Write(p []byte) (int, error) {
	if d.seen += int64(len(p)); d.seen > d.size {
		return 0, errCorrupt
	}
	d.hash.Write(p)
	d.progress(d.seen)
	return len(p), d.ctx.Err()
}

// matches passes a mirror's ETag that is no such hash, which leaves only the size to check.
func (d *digest) matches() bool {
	want, err := hex.DecodeString(d.etag)
	return err != nil || len(want) != d.hash.Size() || string(want) == string(d.hash.Sum(nil))
}
