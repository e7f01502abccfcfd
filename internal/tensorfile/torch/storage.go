package torch

import (
	"archive/zip"
	"errors"
	"io"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile/bounds"
	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
	"github.com/quantscope/quantscope/internal/tensorfile/pickle"
)

var storageTypes = map[string]*dtype.Type{
	"Double": dtype.Float64, "Float": dtype.Float32, "Half": dtype.Float16, "BFloat16": dtype.BFloat16,
	"Long": dtype.Int64, "Int": dtype.Int32, "Short": dtype.Int16, "Char": dtype.Int8,
	"Byte": dtype.Uint8, "Untyped": dtype.Uint8, "Bool": dtype.Bool,
	"QInt8": dtype.Int8, "QUInt8": dtype.Uint8, "QInt32": dtype.Int32,
}

// The older format can only be crossed by knowing every storage's size, readable or not.
var otherWidths = map[string]int{"ComplexFloat": 8, "ComplexDouble": 16, "QUInt4x2": 1, "QUInt2x4": 1}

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
	if arg[string](fields, 0) != "storage" || len(key) > maxKeyBytes || length < 0 || length > bounds.MaxListed {
		return nil, errors.New("its pickle is damaged: a storage is malformed")
	}
	if arg[any](fields, 5) != nil {
		return nil, errors.New("it holds storage views, from PyTorch before 0.4.1; load it and save it again")
	}
	if all[key] == nil {
		kind := strings.TrimSuffix(lastName(arg[pickle.Global](fields, 1)), "Storage")
		s := &storage{kind: kind, dtype: storageTypes[kind], bytes: int64(length * otherWidths[kind])}
		if s.dtype != nil {
			s.bytes = s.dtype.Size(length)
		}
		all[key] = s
	}
	return all[key], nil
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

func openAt(member *zip.File, offset int64) (io.ReadCloser, error) {
	r, err := member.Open()
	if err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, r, offset); err != nil {
		_ = r.Close()
		return nil, err
	}
	return r, nil
}

// sectionOpener opens a storage that lies in src as it is.
func sectionOpener(src io.ReaderAt, start, length int64) func(int64) (io.ReadCloser, error) {
	return func(offset int64) (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(src, start+offset, length-offset)), nil
	}
}
