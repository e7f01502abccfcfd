package tensor

import (
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
)

// Deriver lets another feature give the setting data a form of its own. It returns nil for any other data.
type Deriver func(*lab.State) *Derivation

// Derivation says how data is computed from a checkpoint.
type Derivation struct {
	File string
	// Basis is whatever else the values depend on. It must be comparable.
	Basis any
	Make  func(*lab.Env) (dataset.Computed, error)
}

// ChannelAxis is the axis setting, or else the one along which the data has its channels.
func (s State) ChannelAxis() int { return s.Axis.Or(s.Source.ChannelAxis) }
