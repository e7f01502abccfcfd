package tensorfile

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
	"github.com/quantscope/quantscope/internal/tensorfile/torch"
)

// maxUnpackedPickles bounds the compressed pickles of an .npz, which must be held in memory.
const maxUnpackedPickles = 256 << 20

var errChecksum = errors.New("its data is damaged: the checksum does not match")

// describeArray settles the type of an array in a file, where a note can say what was assumed.
func describeArray(name string, h *npyHeader) (Info, error) {
	note := ""
	if h.descr == "<V2" || h.descr == "|V2" {
		h.dtype, h.unreadable = dtype.BFloat16, nil
		note = "The file gives its type only as two raw bytes (V2). It is read as bfloat16, which JAX and ml_dtypes save that way."
	}
	if h.unreadable != nil {
		return Info{}, h.unreadable
	}
	info := describe(name, h.dtype, h.shape)
	info.Note = note
	return info, nil
}

// parseNPY lists every array in the file: numpy.save adds one each time it is called on an open file.
func (f *File) parseNPY(src *io.SectionReader) error {
	f.format = "npy"
	pickles := torch.NewLister()
	for i, at := 0, int64(0); at < src.Size(); i++ {
		if len(f.tensors)+len(f.skipped) >= maxTensors {
			return errTooManyTensors
		}
		name := fmt.Sprintf("arr_%d", i) // as numpy.savez would have named it
		end, err := f.addArray(name, src, at, pickles)
		switch {
		case err == nil:
		case i == 0 && (end == 0 || !startsArray(src, end)):
			return err
		case errors.Is(err, errNotNPY):
			f.note("The last %s of the file are not an array, and are left out.", size(src.Size()-at))
		case end == 0:
			f.note("The file is read only as far as array %d: %v.", i, err)
			fallthrough
		default:
			f.skip(name, err)
		}
		if at = end; end == 0 {
			break
		}
	}
	f.addListed(pickles)
	return nil
}

func startsArray(src io.ReaderAt, at int64) bool {
	var magic [len(npyMagic)]byte
	_, err := src.ReadAt(magic[:], at)
	return err == nil && string(magic[:]) == npyMagic
}

// addArray lists the array that starts at a place in src. It returns where that ends, or 0 if it cannot tell.
func (f *File) addArray(name string, src *io.SectionReader, at int64, pickles *torch.Lister) (end int64, err error) {
	h, err := readNPYHeader(io.NewSectionReader(src, at, src.Size()-at))
	if endedEarly(err) {
		return 0, errors.New("the file is truncated: it ends inside its .npy header")
	} else if err != nil {
		return 0, err
	}
	start := at + h.length
	data := io.NewSectionReader(src, start, src.Size()-start)
	if h.pickled() {
		if at == 0 {
			name = "" // a dict's keys are names enough
		}
		length, err := listPickled(name, h, data, pickles)
		if length == 0 {
			return 0, err
		}
		return start + length, err
	}
	info, err := describeArray(name, &h)
	length, known := h.dataBytes()
	switch end = start + length; {
	case err != nil && (!known || end > src.Size()):
		return 0, err
	case err != nil:
		return end, err
	case end > src.Size():
		return 0, truncated(fmt.Sprintf("a %s array of shape %v", info.DType, info.Shape), end, src.Size())
	}
	t := tensor{Info: info, fill: func(dst []float32) error { return h.read(dst, io.NewSectionReader(data, 0, length)) }}
	if at > 0 || startsArray(src, end) {
		f.addTensor(t)
		t.hidden = true
	}
	if t.Name = ""; at == 0 { // The first always opens by the file's name.
		f.addTensor(t)
	}
	return end, nil
}

// listPickled lists the arrays inside an array of Python objects.
func listPickled(name string, h npyHeader, data *io.SectionReader, pickles *torch.Lister) (length int64, err error) {
	before := len(pickles.Tensors)
	if length, err = pickles.Pickle(name, data); err != nil {
		pickles.Tensors = pickles.Tensors[:before]
		return 0, fmt.Errorf("it is an array of Python objects, and %w", err)
	} else if len(pickles.Tensors) == before {
		return length, h.unreadable
	}
	return length, nil
}

func (f *File) parseNPZ(members []*zip.File, src io.ReaderAt) error {
	f.format = "npz"
	z := npzReader{f, src, torch.NewLister(), maxUnpackedPickles}
	for _, member := range members {
		name := strings.TrimSuffix(member.Name, ".npy")
		if err := z.add(name, member); errors.Is(err, zip.ErrChecksum) {
			f.skip(name, errChecksum)
		} else if err != nil {
			f.skip(name, err)
		}
	}
	f.addListed(z.pickles)
	return nil
}

type npzReader struct {
	file    *File
	src     io.ReaderAt
	pickles *torch.Lister
	room    int64 // for unpacked pickles
}

// openMember returns a reader that stands at the array's data.
func openMember(member *zip.File) (io.ReadCloser, npyHeader, error) {
	r, err := member.Open()
	if err != nil {
		return nil, npyHeader{}, err
	}
	h, err := readNPYHeader(r)
	if err != nil {
		_ = r.Close()
	}
	return r, h, err
}

func (z *npzReader) add(name string, member *zip.File) error {
	r, h, err := openMember(member)
	if endedEarly(err) {
		return errors.New("it ends inside its .npy header")
	} else if err != nil {
		return err
	}
	defer r.Close()
	have := int64(member.UncompressedSize64) - h.length
	if h.pickled() {
		data, err := z.seekable(member, r, have)
		if err == nil {
			_, err = listPickled(name, h, data, z.pickles)
		}
		return err
	}
	info, err := describeArray(name, &h)
	if err != nil {
		return err
	} else if info.Bytes > have {
		return fmt.Errorf("its header lies about sizes: shape %v takes %s, but it has %s", h.shape, exactSize(info.Bytes), exactSize(have))
	}
	z.file.add(info, func(dst []float32) error {
		r, _, err := openMember(member)
		if err != nil {
			return err
		}
		defer r.Close()
		if err = h.read(dst, r); err == nil {
			_, err = io.Copy(io.Discard, r) // The checksum is compared at the end.
		}
		if errors.Is(err, zip.ErrChecksum) {
			return errChecksum
		}
		return err
	})
	return nil
}

// seekable returns the rest of a member, which is length bytes of r.
func (z *npzReader) seekable(member *zip.File, r io.Reader, length int64) (*io.SectionReader, error) {
	if member.Method == zip.Store {
		start, err := member.DataOffset()
		return io.NewSectionReader(z.src, start+int64(member.UncompressedSize64)-length, length), err
	}
	if length > z.room {
		return nil, fmt.Errorf("it is a compressed pickle, past the limit of %s a file; save it with numpy.savez", size(maxUnpackedPickles))
	}
	z.room -= length
	data, err := io.ReadAll(r)
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), err
}
