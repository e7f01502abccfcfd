package tensorfile

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
	"github.com/quantscope/quantscope/internal/tensorfile/pickle"
)

// torchMagic is the number that starts a file in PyTorch's older, unzipped format.
const torchMagic = "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"

var torchStorageTypes = map[string]*dtype.Type{
	"Double": dtype.Float64, "Float": dtype.Float32, "Half": dtype.Float16, "BFloat16": dtype.BFloat16,
	"Long": dtype.Int64, "Int": dtype.Int32, "Short": dtype.Int16, "Char": dtype.Int8,
	"Byte": dtype.Uint8, "Untyped": dtype.Uint8, "Bool": dtype.Bool,
	"QInt8": dtype.Int8, "QUInt8": dtype.Uint8, "QInt32": dtype.Int32,
}

// The older format can only be crossed by knowing every storage's size, readable or not.
var torchOtherWidths = map[string]int{"ComplexFloat": 8, "ComplexDouble": 16, "QUInt4x2": 1, "QUInt2x4": 1}

// storage is a run of values that tensors are views of.
type storage struct {
	kind      string
	dtype     *dtype.Type // Nil if the kind is not supported.
	bytes     int64
	bigEndian bool
	open      func(offset int64) (io.ReadCloser, error) // Nil until the data is found.
}

// storages collects what a pickle refers to, by key.
type storages map[string]*storage

// resolve turns the id ("storage", class, key, device, length) into its storage.
func (all storages) resolve(id any) (any, error) {
	fields := itemsOf(id)
	if arg[string](fields, 0) == "module" { // The older format stores each class with its source.
		return arg[any](fields, 1), nil
	}
	key, length := arg[string](fields, 2), arg[int](fields, 4)
	if arg[string](fields, 0) != "storage" || len(key) > maxKeyBytes || length < 0 || length > maxListed {
		return nil, errors.New("its pickle is damaged: a storage is malformed")
	}
	if arg[any](fields, 5) != nil {
		return nil, errors.New("it holds storage views, from PyTorch before 0.4.1; load it and save it again")
	}
	if all[key] == nil {
		kind := strings.TrimSuffix(lastName(arg[pickle.Global](fields, 1)), "Storage")
		s := &storage{kind: kind, dtype: torchStorageTypes[kind], bytes: int64(length * torchOtherWidths[kind])}
		if s.dtype != nil {
			s.bytes = s.dtype.Size(length)
		}
		all[key] = s
	}
	return all[key], nil
}

func (f *File) parseTorchZip(archive *zip.Reader, index *zip.File, src io.ReaderAt) error {
	r, err := index.Open()
	if err != nil {
		return fmt.Errorf("its pickle is damaged: %w", err)
	}
	defer r.Close()
	all := storages{}
	pickles := pickle.NewReader(r, all.resolve)
	root, err := pickles.Load()
	if endedEarly(err) {
		return errors.New("its pickle is damaged: it ends in the middle")
	} else if err != nil {
		return err
	}
	folder := strings.TrimSuffix(index.Name, "data.pkl")
	bigEndian := slices.ContainsFunc(archive.File, func(member *zip.File) bool {
		return member.Name == folder+"byteorder" && startsWith(member, "big")
	})
	for _, member := range archive.File {
		if key, ok := strings.CutPrefix(member.Name, folder+"data/"); ok && all[key] != nil {
			s := all[key]
			s.bytes, s.bigEndian, s.open = int64(member.UncompressedSize64), bigEndian, memberOpener(member, src)
		}
	}
	return f.addTorch(root, pickles.Steps())
}

func startsWith(member *zip.File, prefix string) bool {
	r, err := member.Open()
	if err != nil {
		return false
	}
	defer r.Close()
	start, _ := io.ReadAll(io.LimitReader(r, int64(len(prefix))))
	return string(start) == prefix
}

// memberOpener seeks within a member, unless the archive was packed again with compression.
func memberOpener(member *zip.File, src io.ReaderAt) func(int64) (io.ReadCloser, error) {
	return func(offset int64) (io.ReadCloser, error) {
		if member.Method != zip.Store {
			return openAt(member, offset)
		}
		start, err := member.DataOffset()
		return io.NopCloser(io.NewSectionReader(src, start+offset, int64(member.UncompressedSize64)-offset)), err
	}
}

func isLegacyTorch(head []byte) bool {
	const asText = "L119547037146038801333356L" // Pickle protocol 1 spells the number out.
	return bytes.Contains(head[:min(len(head), 32)], []byte("\x8a\x0a"+torchMagic)) || bytes.HasPrefix(head, []byte(asText))
}

// parseLegacyTorch reads five pickles (magic number, version, platform, content, storage keys),
// which are followed by the storages in the order of their keys, each after its 8-byte length.
func (f *File) parseLegacyTorch(src *io.SectionReader) error {
	all := storages{}
	pickles := pickle.NewReader(io.NewSectionReader(src, 0, src.Size()), all.resolve)
	var loaded [5]any
	for i := range loaded {
		var err error
		if loaded[i], err = pickles.Load(); endedEarly(err) {
			return errors.New("the file is truncated: it ends inside its pickle (an incomplete download?)")
		} else if err != nil {
			return err
		}
	}
	root, keys := loaded[3], itemsOf(loaded[4])
	end := pickles.Offset()
	for i := range keys {
		s := all[arg[string](keys, i)]
		if s == nil {
			return errors.New("its pickle is damaged: it lists a storage that nothing uses")
		}
		if s.dtype == nil && torchOtherWidths[s.kind] == 0 {
			return fmt.Errorf("it holds a storage of the unknown type %s", quote(s.kind))
		}
		start := end + 8
		end = min(start+s.bytes, 16*maxListed)
		s.open = func(offset int64) (io.ReadCloser, error) {
			return io.NopCloser(io.NewSectionReader(src, start+offset, s.bytes-offset)), nil
		}
	}
	if end > src.Size() {
		return truncated("its data", end, src.Size())
	}
	return f.addTorch(root, pickles.Steps())
}

// arg returns values[i], or the zero value if that is missing or of another type.
func arg[T any](values []any, i int) (value T) {
	if i < len(values) {
		value, _ = values[i].(T)
	}
	return value
}

func itemsOf(value any) []any {
	if list, ok := value.(*pickle.List); ok {
		return list.Items
	}
	return nil
}

func lastName(name pickle.Global) string {
	return string(name[strings.LastIndexByte(string(name), '.')+1:])
}
