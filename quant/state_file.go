package quant

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/compute/linhist"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// The names in PyTorch's state_dict, and ours in the file's metadata, where
// PyTorch does not look.
const (
	observerPrefix = "activation_post_process."
	versionKey     = "quantscope.state"
	logCountsKey   = "quantscope.log_counts"
	stateVersion   = "1"
	maxStateBytes  = 256 << 20
)

// SaveState writes the module as a safetensors file that PyTorch's
// load_state_dict accepts.
func (m *FakeQuantize) SaveState(w io.Writer) error {
	s, err := m.State()
	if err != nil {
		return err
	}
	config, o := m.observer.config, s.Observer
	rangeShape := []int{len(o.Min)}
	if config.Granularity == PerTensor() {
		rangeShape = []int{}
		if o.Min == nil {
			o.Min, o.Max = []float32{infinity}, []float32{-infinity}
		}
	} else if !o.seen() {
		rangeShape, o.Min, o.Max = []int{0}, nil, nil
	}
	var zeroPoints any = s.ZeroPoint
	if !config.FloatZeroPoint {
		zeroPoints = asInt32(s.ZeroPoint)
	}
	one, sets := []int{1}, []int{len(s.Scale)}
	arrays := []tensorfile.Array{
		{Name: "scale", Shape: sets, Data: s.Scale},
		{Name: "zero_point", Shape: sets, Data: zeroPoints},
		{Name: "observer_enabled", Shape: one, Data: switchData(s.Observe, config.Method)},
		{Name: "fake_quant_enabled", Shape: one, Data: switchData(s.FakeQuant, config.Method)},
		{Name: observerPrefix + "eps", Shape: one, Data: []float32{Epsilon}},
		{Name: observerPrefix + "min_val", Shape: rangeShape, Data: o.Min},
		{Name: observerPrefix + "max_val", Shape: rangeShape, Data: o.Max},
	}
	if config.Method.facts().bins == linearBins {
		counts := make([]float32, linhist.Bins)
		copy(counts, o.histogram)
		arrays = append(arrays, tensorfile.Array{Name: observerPrefix + "histogram", Shape: []int{linhist.Bins}, Data: counts})
	}
	metadata := map[string]string{"format": "pt", versionKey: stateVersion}
	if o.logCounts != nil && o.seen() {
		metadata[logCountsKey] = encodeLogCounts(o.logCounts)
	}
	return tensorfile.WriteSafetensors(w, arrays, metadata)
}

// switchData gives a switch the type that it has in PyTorch's module.
func switchData(on bool, method Method) any {
	if method == Fused {
		return []int64{formula.OneIf[int64](on)}
	}
	return []uint8{formula.OneIf[uint8](on)}
}

// LoadState reads a module's state_dict, as SaveState or PyTorch wrote it.
// Of a _LearnableFakeQuantize it takes static_enabled for the observer's switch,
// and the parameters as a forward pass uses them: each scale at least its eps,
// and each zero point rounded and clamped.
// The observer's eps is not read. After an error the module is unchanged.
func (m *FakeQuantize) LoadState(r io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(r, maxStateBytes+1))
	if err != nil {
		return err
	}
	if len(data) > maxStateBytes {
		return errors.New("the state is larger than 256 MiB")
	}
	file, err := tensorfile.Decode(data, "the state")
	if err != nil {
		return err
	}
	defer file.Close()
	s, err := readState(file, m.observer.config)
	if err != nil {
		return err
	}
	if m.observer.config.Granularity != PerTensor() && !s.Observer.seen() {
		s.Observer = ObserverState{}
	}
	return m.SetState(s)
}

func readState(file *tensorfile.File, config ObserverConfig) (s State, err error) {
	if version, ours := file.Metadata()[versionKey]; ours && version != stateVersion {
		return s, fmt.Errorf("the state has version %q, and this quantscope reads version %s", version, stateVersion)
	}
	has := func(name string) bool {
		return slices.ContainsFunc(file.Tensors(), func(t tensorfile.Info) bool { return t.Name == name })
	}
	var missing []string
	read := func(name string) []float32 {
		if !has(name) {
			missing = append(missing, name)
			return nil
		}
		values, readErr := file.Read(nil, name)
		err = errors.Join(err, readErr)
		return values
	}
	s.Scale, s.ZeroPoint = read("scale"), read("zero_point")
	observerSwitch, learnable := "observer_enabled", has("static_enabled")
	if learnable {
		observerSwitch = "static_enabled" // it has the other too, and ignores it
	}
	observe, fakeQuant := read(observerSwitch), read("fake_quant_enabled")
	s.Observer.Min, s.Observer.Max = read(observerPrefix+"min_val"), read(observerPrefix+"max_val")
	if missing != nil {
		return s, fmt.Errorf("this is not the state of one FakeQuantize module: it lacks %s", strings.Join(missing, ", "))
	}
	switch {
	case err != nil:
		return s, err
	case len(observe) != 1 || len(fakeQuant) != 1:
		return s, fmt.Errorf("the state's %s and fake_quant_enabled must hold one value each", observerSwitch)
	case len(s.Scale) == 0 || len(s.ZeroPoint) != len(s.Scale):
		return s, fmt.Errorf("the state has %d scales and %d zero points", len(s.Scale), len(s.ZeroPoint))
	}
	s.Observe, s.FakeQuant = observe[0] != 0, fakeQuant[0] != 0
	leastScale := func(name string) float32 {
		if has(name) {
			if eps := read(name); len(eps) == 1 {
				return formula.Clamp(eps[0], MinScale, MaxScale)
			}
		}
		return Epsilon
	}
	if learnable {
		formula.UseLearned(s.Scale, s.ZeroPoint, formula.Grid(config.Grid), config.Symmetric, leastScale("eps"))
	}
	if name := observerPrefix + "histogram"; has(name) {
		s.Observer.histogram = read(name)
	}
	if text, ok := file.Metadata()[logCountsKey]; ok && err == nil {
		s.Observer.logCounts, err = decodeLogCounts(text)
	}
	return s, err
}

// encodeLogCounts writes, as varints in base64, each set's number of bins and
// then each bin with its count.
func encodeLogCounts(sets [][]device.LogCount) string {
	var data []byte
	for _, counts := range sets {
		data = binary.AppendUvarint(data, uint64(len(counts)))
		for _, c := range counts {
			data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(c.Bin)), c.Count)
		}
	}
	return base64.StdEncoding.EncodeToString(data)
}

func decodeLogCounts(text string) ([][]device.LogCount, error) {
	errDamaged := errors.New("the state's counts are damaged")
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, errDamaged
	}
	// next gives 0, which is no valid bin or count, if the data is cut short.
	next := func() uint64 {
		value, size := binary.Uvarint(data)
		if size <= 0 {
			data, err = nil, errDamaged
			return 0
		}
		data = data[size:]
		return value
	}
	least, greatest := uint64(device.LogBin(-infinity))+1, uint64(device.LogBin(infinity))-1
	var sets [][]device.LogCount
	for len(data) > 0 {
		var counts []device.LogCount
		from := least
		for range next() {
			bin, count := next(), next()
			if bin < from || bin > greatest || count == 0 {
				return nil, errDamaged
			}
			counts, from = append(counts, device.LogCount{Bin: uint16(bin), Count: count}), bin+1
		}
		sets = append(sets, counts)
	}
	return sets, err
}
