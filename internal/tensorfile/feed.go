package tensorfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile/strided"
)

// maxBatchValues bounds a batch, whose claimed size no file length can vouch for: 1 GiB as float32.
const maxBatchValues = 1 << 28

// IsFeed reports whether path names a live feed: "-" for standard input, or a named pipe.
func IsFeed(path string) bool {
	// On Windows, asking about a pipe would use up a connection to it.
	if path == "-" || runtime.GOOS == "windows" && strings.HasPrefix(strings.ToLower(path), `\\.\pipe\`) {
		return true
	}
	stat, err := os.Stat(path)
	return err == nil && stat.Mode()&fs.ModeNamedPipe != 0
}

// Feed reads consecutive .npy arrays, one a batch.
type Feed struct {
	r       io.Reader
	batches int
	err     error
}

// NewFeed returns a feed that reads from r, never past the end of the batch it is asked for.
func NewFeed(r io.Reader) *Feed { return &Feed{r: r} }

// Next waits for the next batch, which the caller then owns. An empty one has nothing to observe, and
// is passed over. It returns io.EOF if the stream ends between batches. An error is final: later
// calls return it again.
func (f *Feed) Next() (values []float32, shape []int, err error) {
	for f.err == nil && len(values) == 0 {
		f.batches++
		values, shape, f.err = f.read()
	}
	return values, shape, f.err
}

func (f *Feed) read() ([]float32, []int, error) {
	h, err := readNPYHeader(f.r)
	if errors.Is(err, io.EOF) {
		return nil, nil, io.EOF
	} else if err = cmp.Or(err, h.unreadable); err != nil {
		return nil, nil, f.explain(err)
	}
	n := Info{Shape: h.shape}.Len()
	if n > maxBatchValues {
		return nil, nil, f.explain(fmt.Errorf("it has %d values; the limit is %d a batch", n, maxBatchValues))
	}
	// Memory follows the data that arrives, not the size that the header claims.
	const step = 1 << 20
	values := make([]float32, 0, min(n, step))
	for len(values) < n {
		have, more := len(values), min(n-len(values), max(len(values), step))
		values = slices.Grow(values, more)[:have+more]
		if err := h.dtype.Read(values[have:], f.r); err != nil {
			return nil, nil, f.explain(err)
		}
	}
	if v := strided.ColumnMajor(h.shape); h.fortran && n > 0 && !v.RowMajor() {
		stored := values
		values = make([]float32, n)
		v.Gather(values, stored)
	}
	return values, h.shape, nil
}

func (f *Feed) explain(err error) error {
	if endedEarly(err) {
		err = errors.New("the stream ended in the middle of the array")
	} else if errors.Is(err, errNotNPY) {
		err = fmt.Errorf("%w; a feed carries only what numpy.save writes, so print anything else to stderr", err)
	}
	return inFile("live feed", fmt.Errorf("batch %d: %w", f.batches-1, err))
}
