package tensorfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
	"github.com/quantscope/quantscope/internal/tensorfile/numtext"
)

const metadataKey = "__metadata__"

var safetensorsTypes = map[string]*dtype.Type{
	"F64": dtype.Float64, "F32": dtype.Float32, "F16": dtype.Float16, "BF16": dtype.BFloat16,
	"F8_E4M3": dtype.Float8E4M3FN, "F8_E4M3FNUZ": dtype.Float8E4M3FNUZ,
	"F8_E5M2": dtype.Float8E5M2, "F8_E5M2FNUZ": dtype.Float8E5M2FNUZ,
	"F8_E8M0": dtype.Float8E8M0, "F4": dtype.Float4E2M1, "BOOL": dtype.Bool,
	"I8": dtype.Int8, "I16": dtype.Int16, "I32": dtype.Int32, "I64": dtype.Int64,
	"U8": dtype.Uint8, "U16": dtype.Uint16, "U32": dtype.Uint32, "U64": dtype.Uint64,
}

type safetensorsEntry struct {
	name    string
	DType   string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

// isSafetensors looks for a binary length and then a JSON object: the format has no magic number.
func isSafetensors(head []byte) bool {
	if len(head) < 10 || head[9] == 0 || hasPrefix(head, "GGUF") || hasPrefix(head, "PK\x03\x04") {
		return false
	}
	return hasPrefix(bytes.TrimLeft(head[8:], " \t\r\n"), "{") && !numtext.IsText(head[:8])
}

func (f *File) parseSafetensors(src *io.SectionReader) error {
	f.format = "safetensors"
	var prefix [8]byte
	if _, err := src.ReadAt(prefix[:], 0); err != nil {
		return err
	}
	length := le.Uint64(prefix[:])
	if length > maxHeaderBytes {
		return fmt.Errorf("the header lies about sizes: it claims to be %d bytes long; the limit is %s", length, size(maxHeaderBytes))
	}
	start := 8 + int64(length)
	if start > src.Size() {
		return truncated("its header", start, src.Size())
	}
	entries, err := f.readSafetensorsHeader(json.NewDecoder(io.NewSectionReader(src, 8, int64(length))))
	if err != nil {
		return fmt.Errorf("the safetensors header is damaged: %w", err)
	}
	end, err := checkLayout(entries)
	if err != nil {
		return err
	}
	if start+end > src.Size() {
		return truncated("its data", start+end, src.Size())
	}
	for _, e := range entries {
		switch t := safetensorsTypes[e.DType]; {
		case t != nil:
			f.addStored(e.name, t, e.Shape, src, start+e.Offsets[0])
		case e.DType == "C64":
			f.skip(e.name, dtype.ErrComplex)
		default:
			f.skip(e.name, fmt.Errorf("type %s is not supported", quote(e.DType)))
		}
	}
	return nil
}

// readSafetensorsHeader walks the object key by key, to keep the file's order.
func (f *File) readSafetensorsHeader(header *json.Decoder) ([]safetensorsEntry, error) {
	if _, err := header.Token(); err != nil {
		return nil, err
	}
	var entries []safetensorsEntry
	for header.More() {
		key, err := header.Token()
		if err != nil {
			return nil, err
		}
		if key == metadataKey {
			if err := f.readSafetensorsMetadata(header); err != nil {
				return nil, err
			}
			continue
		}
		e := safetensorsEntry{name: fmt.Sprint(key)}
		if err := header.Decode(&e); endedEarly(err) {
			return nil, errors.New("it ends in the middle")
		} else if err != nil || e.DType == "" || e.Shape == nil {
			return nil, fmt.Errorf("tensor %s has no valid dtype, shape and data_offsets", quote(e.name))
		}
		if entries = append(entries, e); len(entries) > maxTensors {
			return nil, errTooManyTensors
		}
	}
	if _, err := header.Token(); err != nil {
		return nil, errors.New("it ends in the middle")
	}
	return entries, nil
}

func (f *File) readSafetensorsMetadata(header *json.Decoder) error {
	var metadata map[string]json.RawMessage
	if header.Decode(&metadata) != nil {
		return errors.New("its metadata is not a JSON object")
	}
	for key, raw := range metadata {
		var value string
		if json.Unmarshal(raw, &value) != nil {
			value = string(raw)
		}
		f.metadata[key] = value
	}
	return nil
}

// checkLayout checks that shapes agree with offsets and that no data is shared, and returns the
// length of the data.
func checkLayout(entries []safetensorsEntry) (end int64, err error) {
	byOffset := func(a, b safetensorsEntry) int { return cmp.Compare(a.Offsets[0], b.Offsets[0]) }
	for _, e := range slices.SortedFunc(slices.Values(entries), byOffset) {
		n, err := count(e.Shape)
		if err != nil {
			return 0, fmt.Errorf("tensor %s: %w", quote(e.name), err)
		}
		from, to := e.Offsets[0], e.Offsets[1]
		switch t := safetensorsTypes[e.DType]; {
		case from < 0 || to < from || to > 16*maxListed:
			return 0, fmt.Errorf("the header lies about sizes: tensor %s has the offsets %v", quote(e.name), e.Offsets)
		case t != nil && (n%t.BlockLen != 0 || t.Size(n) != to-from):
			return 0, fmt.Errorf("the header lies about sizes: tensor %s is %s of shape %v, which takes %s, but is given %s",
				quote(e.name), t.Name, e.Shape, exactSize(t.Size(n)), exactSize(to-from))
		case from < end && to > from:
			return 0, fmt.Errorf("the header lies about sizes: tensor %s overlaps another", quote(e.name))
		}
		end = max(end, to)
	}
	return end, nil
}
