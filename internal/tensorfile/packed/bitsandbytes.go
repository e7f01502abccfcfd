package packed

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
)

const (
	maxStateBytes = 4096
	maxStateRank  = 8
)

// bnbMarks follow the name of a 4-bit weight. Its type says nothing: the bytes may be stored as
// floats, for FSDP's sake.
var bnbMarks = []string{".quant_state.bitsandbytes__nf4", ".quant_state.bitsandbytes__fp4", ".quant_map"}

// quantState is the JSON that bitsandbytes stores as a tensor of bytes.
type quantState struct {
	Type         string  `json:"quant_type"`
	Block        int     `json:"blocksize"`
	Shape        []int   `json:"shape"`
	NestedBlock  int     `json:"nested_blocksize"`
	NestedOffset float64 `json:"nested_offset"`
}

// readBNB4 reads NF4 or FP4: blocks that run across rows, the first code in a byte's high bits.
// Nested scales are themselves 8-bit codes, in blocks, around a common offset.
func (l *layer) readBNB4() error {
	stored, levels, absmax := l.part(l.Name, bnbMarks[:2]...), l.part(l.Name, ".quant_map"), l.part(l.Name, ".absmax")
	nestedLevels, nestedAbsmax := l.part(l.Name, ".nested_quant_map"), l.part(l.Name, ".nested_absmax")
	if stored == nil {
		return l.missing("quant_state")
	}
	if stored.Raw == nil || l.codes.Raw == nil {
		return errNoRaw
	}
	state, n, err := readQuantState(stored, 2*int(l.codes.Bytes))
	if err != nil {
		return fmt.Errorf("its quant_state is damaged: %w", err)
	}
	nested := state.NestedBlock > 0
	if levels == nil || absmax == nil || nested && (nestedLevels == nil || nestedAbsmax == nil) {
		return l.missing("absmax or quant_map")
	}
	blocks := ceilDiv(n, state.Block)
	fits := ceilDiv(n, 2) == int(l.codes.Bytes) && levels.len() == 16 && absmax.len() == blocks
	if nested {
		fits = fits && absmax.DType == "uint8" && nestedLevels.len() == 256 && nestedAbsmax.len() == ceilDiv(blocks, state.NestedBlock)
	}
	if !fits || !nested && !absmax.isFloat() {
		return l.misfit(fmt.Sprintf("its quant_state, of shape %v in blocks of %d", state.Shape, state.Block))
	}
	l.Shape, l.DType, l.Stored = state.Shape, state.Type, fmt.Sprintf("bnb %s/g%d", state.Type, state.Block)
	if nested {
		l.Stored += " nested"
	}
	l.Decode = func(dst []float32) error {
		table, levelsErr := levels.floats()
		scales, err := absmax.floats()
		if nested && err == nil {
			err = state.unnest(scales, nestedLevels, nestedAbsmax)
		}
		if err = cmp.Or(levelsErr, err); err != nil {
			return err
		}
		g := grid{1, state.Block, 1, state.Block}
		return l.codes.withWords(func(words []uint32) { g.decode(dst, params{scales: scales}, nibbles(table, 4), words, state.Block/2) })
	}
	return nil
}

// readQuantState also returns the number of values, which may not exceed most.
func readQuantState(t *Tensor, most int) (state quantState, n int, err error) {
	if t.DType != "uint8" || t.Bytes > maxStateBytes {
		return state, 0, fmt.Errorf("it is %s %v; the limit is %d bytes", t.DType, t.Shape, maxStateBytes)
	}
	text := make([]byte, t.Bytes)
	if err := t.Raw(text); err != nil {
		return state, 0, err
	}
	if err := json.Unmarshal(text, &state); err != nil {
		return state, 0, err
	}
	if state.Type != "nf4" && state.Type != "fp4" || state.Block < 2 || state.Block%2 != 0 || state.Shape == nil || len(state.Shape) > maxStateRank {
		return state, 0, errors.New("it has no valid quant_type, blocksize and shape")
	}
	n = 1
	for _, size := range state.Shape {
		if size < 1 || size > most/n {
			return state, 0, fmt.Errorf("there are %d codes for its shape %v", most, state.Shape)
		}
		n *= size
	}
	return state, n, nil
}

// unnest turns the codes of the scales into the scales.
func (s quantState) unnest(codes []float32, levels, absmax *Tensor) error {
	table, levelsErr := levels.floats()
	scales, err := absmax.floats()
	if err = cmp.Or(levelsErr, err); err != nil {
		return err
	}
	for i, code := range codes {
		codes[i] = float32(table[byte(code)]*scales[i/s.NestedBlock]) + float32(s.NestedOffset)
	}
	return nil
}

// readBNB8 reads LLM.int8(): code * SCB / 127, where SCB holds each row's largest magnitude.
func (l *layer) readBNB8() error {
	absmax, order := l.part(l.prefix, "SCB"), l.part(l.prefix, "weight_format")
	if len(l.codes.Shape) != 2 || !absmax.isFloat() || absmax.len() != l.codes.Shape[0] || order != nil && order.len() != 1 {
		return l.misfit("bitsandbytes' int8")
	}
	if format, err := order.floatsOrNil(); err != nil {
		return err
	} else if format != nil && format[0] != 0 {
		return errors.New("its codes are shuffled into tiles for one kind of GPU (its weight_format is not \"row\"), which is not supported")
	}
	l.Shape, l.DType, l.Stored = l.codes.Shape, "int8", "bnb int8/channel"
	l.Decode = func(dst []float32) error {
		scales, err := absmax.floats()
		if err = cmp.Or(err, l.codes.Read(dst)); err != nil {
			return err
		}
		for r, scale := range scales { // Two roundings, as in bitsandbytes.
			row := dst[r*l.Shape[1]:][:l.Shape[1]]
			affine(row, 0, scale)
			affine(row, 0, 1.0/127)
		}
		return nil
	}
	return nil
}
