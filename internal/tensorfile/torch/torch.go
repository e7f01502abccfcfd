// Package torch lists the tensors in what PyTorch saves, and the NumPy arrays in a pickle.
// A pickle is read as data: no name in it is imported or called.
package torch

import (
	"io"

	"github.com/quantscope/quantscope/internal/tensorfile/pickle"
)

// Tensor is a tensor that was found, named by the keys that lead to it.
type Tensor struct {
	Name string
	// Err says why it cannot be read. Nothing else is set then.
	Err error
	// Hidden marks what should open by its name, but is not one of the model's tensors.
	Hidden bool

	DType, Stored string // Stored is empty unless it is quantized
	Shape         []int
	Bytes         int64
	// View is comparable, and equal for tensors that are the very same view of one storage. It may be nil.
	View any
	// Read gives the values, and ReadRaw, if it is set, the stored bytes. Both are in row-major order.
	Read    func(dst []float32) error
	ReadRaw func(dst []byte) error
}

// Lister collects the tensors of one file.
type Lister struct {
	Tensors []Tensor
	// Note is a sentence on the file as a whole, or is empty.
	Note string

	keys         []string
	depth, found int
	// closed marks the containers not to enter: those being visited (a link back up, such as a
	// module's parent, adds nothing), and those known to hold no tensor.
	closed map[any]bool
	arrays map[*pickle.Object]*storage // so that an array under two names is tied
	file   *io.SectionReader           // where the spans of the pickle that is being visited lie
	// layer is how many of the keys name the packed layer that is being visited, or -1.
	layer int
	// Shared references let a tiny pickle describe a huge tree, so the visits that are left
	// follow its length. The other two count towards their limits.
	visits, nameBytes, repeated int
}

// NewLister returns a lister with no tensors.
func NewLister() *Lister {
	return &Lister{closed: map[any]bool{}, arrays: map[*pickle.Object]*storage{}, layer: -1, visits: 100_000}
}
