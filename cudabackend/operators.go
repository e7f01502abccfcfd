package cudabackend

import "github.com/quantscope/quantscope/internal/compute/device"

// Each struct here mirrors the one of the same name in kernels/.

type quantizer struct {
	scale, zeroPoint, tensorScale uint64
	min, max                      float32
}

func newQuantizer(q *device.Quantizer) quantizer {
	return quantizer{q.Scale.Addr, q.ZeroPoint.Addr, q.TensorScale.Addr, float32(q.Min), float32(q.Max)}
}

type generateArgs struct {
	flat         flat
	dst          uint64
	key          uint64
	rowLength    divisor
	gain, offset float32
}

func (g *gpu) Generate(dst device.Buffer, r device.Recipe) (err error) {
	defer g.enter().leave(&err)
	args := generateArgs{
		newFlat(device.Whole(dst.Size/4), aligned(dst), longQuads),
		dst.Addr, r.Key, newDivisor(max(r.RowLen, 1)), r.Gain, r.Offset,
	}
	launch(g, kernel{source: source{file: "generate", kind: device.Kind(r.Source)}}, args.flat.shape(), &args)
	return nil
}

type shiftArgs struct {
	flat   flat
	x      uint64
	offset float32
}

func (g *gpu) Shift(x device.Buffer, offset float32) (err error) {
	defer g.enter().leave(&err)
	args := shiftArgs{newFlat(device.Whole(x.Size/4), aligned(x), usualQuads), x.Addr, offset}
	launch(g, plain("shift"), args.flat.shape(), &args)
	return nil
}

type fakeQuantizeArgs struct {
	flat                     flat
	layout                   layout
	quantizer                quantizer
	x, y, mask, codes, saved uint64
	enabled                  uint64
}

func (g *gpu) FakeQuantize(f device.Forward) (err error) {
	defer g.enter().leave(&err)
	g.fakeQuantize(&f, 0)
	return nil
}

// fakeQuantize takes the address of the fake-quant switch, or 0 for always on.
func (g *gpu) fakeQuantize(f *device.Forward, enabled uint64) {
	args := fakeQuantizeArgs{
		newFlat(f.Layout, aligned(f.X, f.Y, f.Codes, f.Saved).andBytes(f.Mask), usualQuads),
		newLayout(f.Layout), newQuantizer(&f.Quantizer),
		f.X.Addr, f.Y.Addr, f.Mask.Addr, f.Codes.Addr, f.Saved.Addr, enabled,
	}
	launch(g, kernel{source: source{file: "fake_quantize", kind: f.Kind}}, args.flat.shape(), &args)
}

type maskGradientArgs struct {
	flat         flat
	dx, dy, mask uint64
}

func (g *gpu) MaskGradient(dx, dy, mask device.Buffer) (err error) {
	defer g.enter().leave(&err)
	args := maskGradientArgs{newFlat(device.Whole(dy.Size/4), aligned(dx, dy).andBytes(mask), usualQuads), dx.Addr, dy.Addr, mask.Addr}
	launch(g, plain("mask_gradient"), args.flat.shape(), &args)
	return nil
}

type backwardArgs struct {
	plan                          plan
	quantizer                     quantizer
	x, dy, dx, stepTerms, factors uint64
	sums                          uint64
	beta                          float32
}

func (g *gpu) Backward(b device.Backward) (err error) {
	defer g.enter().leave(&err)
	backward := source{"backward", b.Kind, b.Rule}
	args := backwardArgs{
		g.plan(b.Layout, aligned(b.X, b.DY, b.DX, b.StepTerms), effort{quads: 2, blocks: 96}),
		newQuantizer(&b.Quantizer),
		b.X.Addr, b.DY.Addr, b.DX.Addr, b.StepTerms.Addr, b.Factors.Addr, 0, b.Beta,
	}
	if b.Sums == nil {
		launch(g, args.plan.walker(backward), args.plan.shape(), &args)
		return nil
	}
	args.sums = g.reserve(&g.results, b.Layout.Sets()*sizeOf[device.GradientSums]())
	reduce(g, backward, sizeOf[device.GradientSums](), &args.plan, &args)
	download(g, b.Sums[:b.Layout.Sets()], args.sums)
	return nil
}

type storedArgs struct {
	flat          flat
	layout        layout
	quantizer     quantizer
	values, codes uint64
}

// The kernels for each device.Storage.
var (
	quantizeKernels   = [...]string{device.Uint8: "_8", device.Int8: "_8", device.Int32: "_32"}
	dequantizeKernels = [...]string{device.Uint8: "_u8", device.Int8: "_i8", device.Int32: "_32"}
)

func (g *gpu) Quantize(dst device.Buffer, t device.Storage, x device.Buffer, q device.Quantizer) error {
	return g.convert(kernel{source{file: "quantize", kind: q.Kind}, quantizeKernels[t]}, usualQuads, x, dst, t, &q)
}

func (g *gpu) Dequantize(y, src device.Buffer, t device.Storage, q device.Quantizer) error {
	return g.convert(kernel{source{file: "dequantize"}, dequantizeKernels[t]}, longQuads, y, src, t, &q)
}

func (g *gpu) convert(k kernel, quads int, values, codes device.Buffer, t device.Storage, q *device.Quantizer) (err error) {
	defer g.enter().leave(&err)
	a := aligned(values).andBytes(codes)
	if t == device.Int32 {
		a = aligned(values, codes)
	}
	args := storedArgs{newFlat(q.Layout, a, quads), newLayout(q.Layout), newQuantizer(q), values.Addr, codes.Addr}
	launch(g, k, args.flat.shape(), &args)
	return nil
}
