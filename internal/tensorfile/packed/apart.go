package packed

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrNoCodes sets apart a scale or the like, under its own name.
var ErrNoCodes = errors.New("it belongs to quantized codes that are not in this file")

// otherFormats are told by the name of their codes and, where that is an ordinary word, of a companion.
var otherFormats = []struct{ codes, companion, name string }{
	{"B", "s", "Marlin"},
	{"q_weight", "", "EXL2"},
	{"trellis", "", "EXL3 or QTIP"},
	{"W_q", "zero", "HQQ"},
	{"codes", "codebooks", "AQLM"},
	{"indices", "centroids.weight", "VPTQ"},
	{"Qidxs", "", "QuIP#"},
	{"_weight_qdata", "", "torchao"},
	{"weight._data", "", "Quanto"},
	{"weight._data._data", "", "Quanto"},
	{"weight", "biases", "MLX"},
	{"weight", "weight_scales", "EETQ"},
	{"bitmask", "compressed", "compressed-tensors' sparse"},
}

// These tensors mean nothing without their codes. The second list's names have other uses too.
var (
	companions = []string{
		"qzeros", "g_idx", "SCB", "weight_scale_inv", "weight_g_idx", "weight.absmax", "weight.quant_map", "weight.nested_absmax",
		"weight.nested_quant_map", "weight" + bnbMarks[0], "weight" + bnbMarks[1],
	}
	likelyCompanions = []string{"scales", "weight_scale", "weight_scale_2", "weight_global_scale", "weight_zero_point", "weight_shape", "weight_format"}
)

// setApart accounts for the codes that no format has claimed, and for what belongs to them.
func (f *finder) setApart() {
	// With no sign of quantization, a float8 or integer weight may be just what it seems.
	quantized := len(f.layers) > 0 || f.Partial
	refused := map[string]*layer{} // By module.
	remember := func(l *layer) {
		if l != nil && l.Err != nil && l.Name == l.prefix+"weight" {
			refused[l.prefix] = l
		}
	}
	for _, l := range f.layers {
		remember(l)
	}
	for _, t := range f.Tensors {
		if prefix, _ := split(t.Name); !f.taken[t] && t.couldBeCodes() && len(t.Shape) >= 2 && refused[prefix] == nil {
			remember(f.judge(t, quantized))
		}
	}
	for _, t := range f.Tensors {
		prefix, leaf := split(t.Name)
		switch l := refused[prefix]; {
		case f.taken[t] || leaf == "bias" || leaf == "weight":
		case l != nil && (prefix != "" || isCompanion(leaf)):
			l.take(t)
		case f.isOrphan(t):
			f.newLayer(t.Name, t).Err = ErrNoCodes
		}
	}
}

// judge looks at a matrix of small integers or floats that has no scale we know of. It returns
// nil if that is no weight.
func (f *finder) judge(t *Tensor, quantized bool) *layer {
	prefix, leaf := split(t.Name)
	if isCompanion(leaf) || leaf == "bias" || strings.HasSuffix(leaf, "_ids") || strings.HasSuffix(leaf, "_mask") {
		return nil
	}
	refuse := func(name string, err error) *layer {
		if other := f.byName[name]; other != nil && other != t {
			name = t.Name
		}
		l := f.newLayer(name, t)
		l.Err = err
		return l
	}
	for _, other := range otherFormats {
		if leaf == other.codes && (other.companion == "" || f.byName[prefix+other.companion] != nil) {
			return refuse(prefix+"weight", fmt.Errorf("it is stored in the %s format, which is not supported", other.name))
		}
	}
	config := f.Config()
	quantized = quantized || config.Method != ""
	switch isWeight := leaf == "weight"; {
	case config.unsupported() != nil && prefix != "" && len(t.Shape) == 2:
		return refuse(prefix+"weight", config.unsupported())
	case config.unsupported() != nil:
		return refuse(t.Name, config.unsupported())
	case f.first(t.Name, "_scale", "_scale_inv", "_scales") != nil || isWeight && f.first(prefix, "scale", "scales") != nil:
		return refuse(t.Name, fmt.Errorf("it is stored as %s codes with scales, in a layout that is not supported", t.DType))
	case quantized && (isWeight || t.isMinifloat()):
		return refuse(t.Name, f.missing("scales"))
	case isWeight:
		f.newLayer(t.Name, t).note("no scale is stored for it, so its %s values are shown as they are; they may be codes", t.DType)
	}
	return nil
}

func isCompanion(leaf string) bool {
	return slices.Contains(companions, leaf) || slices.Contains(likelyCompanions, leaf)
}

// isOrphan knows the scales of a shard that lacks their codes.
func (f *finder) isOrphan(t *Tensor) bool {
	prefix, leaf := split(t.Name)
	if owner, ok := strings.CutSuffix(t.Name, "_scale_inv"); ok {
		return f.byName[owner] == nil
	}
	if owner, ok := strings.CutSuffix(t.Name, "_scales"); ok && t.DType == "uint8" {
		return f.byName[owner] == nil && f.Partial
	}
	if !isCompanion(leaf) || cmp.Or(f.byName[prefix+"weight"], f.byName[prefix+"qweight"], f.byName[prefix+"weight_packed"]) != nil {
		return false
	}
	return slices.Contains(companions, leaf) || f.Partial || f.Config().Method != ""
}
