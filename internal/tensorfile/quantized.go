package tensorfile

import (
	"io"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
)

// decodeQuantized runs once every shard is listed, since codes and their scales may lie apart.
func (f *File) decodeQuantized() {}

func rawAt(src io.ReaderAt, offset int64) func([]byte) error {
	return func(dst []byte) error {
		_, err := io.ReadFull(io.NewSectionReader(src, offset, int64(len(dst))), dst)
		return err
	}
}

// readRaw reads the bytes of a view whose type is up to four bytes wide.
func (t *torchTensor) readRaw(dst []byte) error {
	width := t.dtype.BlockBytes
	if t.rowMajor() && !t.storage.bigEndian {
		r, err := t.storage.open(t.dtype.Size(t.offset))
		if err != nil {
			return err
		}
		defer r.Close()
		_, err = io.ReadFull(r, dst)
		return err
	}
	carrier := *t // A type whose values reach float32 with every bit intact.
	carrier.dtype, carrier.dequantize = map[int]*dtype.Type{1: dtype.Uint8, 2: dtype.Uint16, 4: dtype.Float32}[width], nil
	if carrier.dtype == nil {
		return errMalformedTensor
	}
	if t.storage.bigEndian {
		carrier.dtype = carrier.dtype.BigEndian()
	}
	values, err := resize(nil, len(dst)/width)
	if err == nil {
		err = carrier.read(values)
	}
	for i, value := range values {
		switch width {
		case 1:
			dst[i] = byte(value)
		case 2:
			le.PutUint16(dst[2*i:], uint16(value))
		default:
			copy(dst[4*i:], device.Bytes(values[i:i+1]))
		}
	}
	return err
}
