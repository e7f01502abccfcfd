package torch

import (
	"regexp"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
	"github.com/quantscope/quantscope/internal/tensorfile/pickle"
)

// A converted layer pickles its weight and its bias at places in tuples, with no names.

// A quantized convolution's state is a tuple of convState items, with its weight at convWeight.
const convState, convWeight = 15, 10

func isPackedLayer(o *pickle.Object) bool {
	state := itemsOf(o.State)
	if weight := arg[*pickle.Object](state, convWeight); len(state) == convState && weight != nil {
		return lastName(weight.Class) == "_rebuild_qtensor"
	}
	// A class of C++ goes by its own name in TorchScript, and is a ScriptObject elsewhere.
	return strings.HasSuffix(string(o.Class), "PackedParamsBase") || strings.HasSuffix(arg[string](state, 1), "PackedParamsBase")
}

func (l *Lister) visitPackedLayer(o *pickle.Object) error {
	outer := l.layer
	l.layer = len(l.keys)
	defer func() { l.layer = outer }()
	if err := l.visitObject(o); err != nil {
		return err
	}
	if state := itemsOf(o.State); len(state) == convState {
		if err := l.visitUnder("scale", state[convWeight+2]); err != nil {
			return err
		}
		return l.visitUnder("zero_point", state[convWeight+3])
	}
	return nil
}

var packedParams = regexp.MustCompile(`(^|\.)_packed_params(\.|$)`)

// packedLayer names the converted layer that the keys lead into, if they do.
func (l *Lister) packedLayer() (name string, ok bool) {
	name = l.name()
	if at := packedParams.FindStringIndex(name); at != nil {
		return name[:at[0]], true
	}
	return strings.Join(l.keys[:max(l.layer, 0)], "."), l.layer >= 0
}

// addPacked gives a converted layer's tensor the name that it had in the float model.
// It still opens by its place in the pickle.
func (l *Lister) addPacked(layer string, t Tensor) error {
	placed := t
	placed.Hidden, placed.View = true, nil
	switch {
	case t.Stored != "" || len(t.Shape) > 1:
		t.Name = strings.TrimPrefix(layer+".weight", ".")
	case t.DType == dtype.Float32.Name && len(t.Shape) == 1:
		t.Name = strings.TrimPrefix(layer+".bias", ".")
	default: // strides and padding, as a tensor
		return l.add(placed)
	}
	if err := l.add(t); err != nil {
		return err
	}
	return l.add(placed)
}

// quantizerSettings are what a quantizer, or a BatchNorm that it folds, keeps as plain numbers.
// A whole saved model has them, and a state dict does not.
var quantizerSettings = []string{
	"quant_min", "quant_max", "qscheme", "ch_axis", "reduce_range", "is_per_channel", "averaging_constant",
	"eps", "scale", "zero_point", "use_grad_scaling", "freeze_bn",
}

// qschemes are in the order of PyTorch's numbers for them, which is how TorchScript stores one.
var qschemes = []pickle.Global{
	"torch.per_tensor_affine", "torch.per_channel_affine", "torch.per_tensor_symmetric", "torch.per_channel_symmetric",
	"torch.per_channel_affine_float_qparams",
}

func quantizerSetting(key string, value any) (number float64, ok bool) {
	if !slices.Contains(quantizerSettings, key) {
		return 0, false
	}
	switch value := value.(type) {
	case int:
		return float64(value), true
	case float64:
		return value, true
	case bool:
		if value {
			return 1, true
		}
		return 0, true
	case pickle.Global:
		i := slices.Index(qschemes, value)
		return float64(i), i >= 0
	}
	return 0, false
}

func scalar(name string, number float64) Tensor {
	return Tensor{Name: name, Hidden: true, DType: dtype.Float64.Name, Shape: []int{}, Bytes: 8, Read: func(dst []float32) error {
		dst[0] = float32(number)
		return nil
	}}
}
