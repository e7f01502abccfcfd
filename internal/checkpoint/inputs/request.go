package inputs

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/quantscope/quantscope/internal/checkpoint/names"
	"github.com/quantscope/quantscope/internal/nn/pretrained"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// MaxUnasked is the most values of a language model that is run without being asked for: a few seconds on a CPU.
const MaxUnasked = 200_000_000

// Request says where a checkpoint's samples are to come from. The zero value asks for none.
type Request struct {
	// File holds them. Version changes when it does.
	File, Version string
	// Model is the checkpoint as [pretrained.Open] takes it, if it is to be run on the Texts.
	Model string
	Texts Texts
	// Unasked tells that nobody insists: a model that is large or cannot be run just has no samples.
	Unasked bool
}

// Any reports whether r asks for samples.
func (r Request) Any() bool { return r.File != "" || r.Model != "" }

// Open returns the source for one pass over a checkpoint, if [Request.Any].
func (r Request) Open(d *quant.Device, checkpoint *tensorfile.File) (*Source, error) {
	return r.open(d, checkpoint, 0)
}

// open leaves room for so many of a model's samples to stay.
func (r Request) open(d *quant.Device, checkpoint *tensorfile.File, room int) (*Source, error) {
	if r.File != "" {
		return OpenFile(r.File, checkpoint)
	}
	s, err := r.openModel(d, checkpoint)
	if err == nil {
		s.reader.(*model).room = room
	} else if r.Unasked {
		return refusing(checkpoint, absent("the model is not run: %v", err)), nil
	}
	return s, err
}

func (r Request) openModel(d *quant.Device, checkpoint *tensorfile.File) (s *Source, err error) {
	values := 0
	for _, t := range checkpoint.Tensors() {
		values += t.Len()
	}
	if r.Unasked && values > MaxUnasked {
		return nil, fmt.Errorf("it has over %d million values; with inputs set to text it would be", MaxUnasked/1_000_000)
	}
	m, err := pretrained.Open(r.Model)
	if err != nil {
		return nil, err
	}
	if s, err = OpenModel(m, d, r.Texts); err != nil {
		_ = m.Close() // it was only read
	}
	return s, err
}

// refusal has one reason why no weight has samples.
type refusal struct{ reason error }

func refusing(checkpoint *tensorfile.File, reason error) *Source {
	return &Source{weights: weightsOf(checkpoint), reader: refusal{reason}}
}

func (r refusal) samples(context.Context, names.Tensor) (*Samples, error) { return nil, r.reason }
func (refusal) close()                                                    {}

// Keeper keeps a language model's samples from one job to the next. It is safe for concurrent use.
type Keeper struct {
	lock    sync.Mutex
	request Request
	device  *quant.Device
	source  *Source
}

// Lend is for a screen, where a source that cannot be opened is no failure: it gives each weight the reason.
// The source is nil if r asks for none. The checkpoint must be the same until [Keeper.Close].
func (k *Keeper) Lend(ctx context.Context, r Request, d *quant.Device, checkpoint *tensorfile.File, use func(*Source) error) (err error) {
	k.lock.Lock()
	defer k.lock.Unlock()
	if ctx.Err() != nil { // it may have been closed meanwhile
		return ctx.Err()
	}
	if k.request != r || k.device != d {
		k.forget()
	}
	if k.source == nil && r.Any() {
		if k.source, err = r.open(d, checkpoint, keptValues); err != nil {
			k.source = refusing(checkpoint, unusable("%v", err))
		}
	}
	k.request, k.device = r, d
	if err = use(k.source); r.File != "" || errors.Is(err, tensorfile.ErrChanged) { // a file is quick to open again
		k.forget()
	}
	return err
}

func (k *Keeper) forget() {
	if k.source != nil {
		k.source.Close()
	}
	k.source = nil
}

// Close waits for the job that has the source. The keeper can be used again.
func (k *Keeper) Close() {
	k.lock.Lock()
	defer k.lock.Unlock()
	k.forget()
}
