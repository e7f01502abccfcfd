package qat

import "github.com/quantscope/quantscope/quant"

// A model that was saved whole keeps as plain numbers what its state dict leaves out.
// The file does not list them, but gives them by name.

// attribute returns one of a module's plain numbers, if the file has it.
func (c *Checkpoint) attribute(module, name string) (value float32, ok bool) {
	read := func(name string) (float32, bool) {
		values, err := c.tensor(name)
		return append(values, 0)[0], err == nil && len(values) == 1
	}
	if !c.whole.Set && len(c.names) > 0 { // asked once, since a miss searches every name
		_, c.whole.Value = read(join(c.names[0], "quant_max"))
		c.whole.Set = true
	}
	if !c.whole.Value {
		return 0, false
	}
	return read(join(module, name))
}

// readScheme fills in what the file says of q's grid and axis.
func (c *Checkpoint) readScheme(q *Quantizer) {
	const tensorSymmetric, channelSymmetric, floatZeroPoint = 2, 3, 4 // torch.qscheme's numbers
	lo, hasLo := c.attribute(q.Name, "quant_min")
	hi, hasHi := c.attribute(q.Name, "quant_max")
	kind, hasKind := c.attribute(q.Name, "qscheme")
	s := Scheme{quant.Grid{Min: int(lo), Max: int(hi)}, kind == tensorSymmetric || kind == channelSymmetric, kind == floatZeroPoint, Stored}
	if !hasLo || !hasHi || !hasKind || s.config(quant.MinMax).Validate() != nil {
		return
	}
	if q.stored = s; q.PerChannel {
		axis, ok := c.attribute(q.Name, "ch_axis")
		q.axis = Option[int]{int(axis), ok}
	}
}

// batchNormEps is PyTorch's default, unless the file has the module's own.
func (c *Checkpoint) batchNormEps(module string) (eps float32, assumed bool) {
	if eps, ok := c.attribute(module, "eps"); ok {
		return eps, false
	}
	return 1e-5, true
}
