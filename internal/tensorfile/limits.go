package tensorfile

import "github.com/quantscope/quantscope/internal/tensorfile/bounds"

// MaxValues is the most values that one tensor may have when it is read: 8 GiB as float32.
const MaxValues = bounds.MaxValues

const (
	maxDepth       = bounds.MaxDepth
	maxTensors     = bounds.MaxTensors
	maxHeaderBytes = bounds.MaxHeaderBytes
	maxListed      = bounds.MaxListed
)

var (
	errTooManyTensors = bounds.ErrTooManyTensors

	count     = bounds.Count
	resize    = bounds.Resize
	size      = bounds.Size
	exactSize = bounds.ExactSize
	truncated = bounds.Truncated

	endedEarly = bounds.EndedEarly
	shorten    = bounds.Shorten
	quote      = bounds.Quote
)
