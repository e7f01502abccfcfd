package tensorfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
	"github.com/quantscope/quantscope/internal/tensorfile/strided"
)

const (
	npyMagic          = "\x93NUMPY"
	maxNPYHeaderBytes = 1 << 20
)

var le = binary.LittleEndian

// The header is a Python dict literal with these three keys, in any order.
var (
	npyDescr   = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]+)['"]|\[)`)
	npyFortran = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

var (
	errNPYDamaged = errors.New("the .npy header is damaged")
	errNotNPY     = errors.New("not a .npy array")
)

type npyHeader struct {
	descr      string
	dtype      *dtype.Type // Nil if the type is unreadable.
	unreadable error
	shape      []int
	fortran    bool
	length     int64 // Of the header itself: the data starts here.
}

// read fills dst from the data that follows the header.
func (h npyHeader) read(dst []float32, r io.Reader) error {
	if !h.fortran {
		return h.dtype.Read(dst, r)
	}
	return strided.ColumnMajor(h.shape).Fill(dst, func(storage []float32) error { return h.dtype.Read(storage, r) })
}

// readNPYHeader consumes exactly the header. It returns io.EOF only if r holds nothing at all.
func readNPYHeader(r io.Reader) (npyHeader, error) {
	var start [12]byte
	n, err := io.ReadFull(r, start[:10])
	if !strings.HasPrefix(npyMagic, string(start[:min(n, len(npyMagic))])) {
		return npyHeader{}, fmt.Errorf("%w: it starts with %q", errNotNPY, start[:n])
	} else if err != nil {
		return npyHeader{}, err
	}
	switch version := start[6]; version {
	case 1:
	case 2, 3:
		n += 2
		if _, err := io.ReadFull(r, start[10:]); err != nil {
			return npyHeader{}, noEOF(err)
		}
	default:
		return npyHeader{}, fmt.Errorf(".npy version %d is not supported (1 to 3 are)", version)
	}
	length := int64(le.Uint32(start[8:]))
	if length > maxNPYHeaderBytes {
		return npyHeader{}, fmt.Errorf("the header lies about sizes: it claims to be %s long; the limit is %s", size(length), size(maxNPYHeaderBytes))
	}
	literal := make([]byte, length)
	if _, err := io.ReadFull(r, literal); err != nil {
		return npyHeader{}, noEOF(err)
	}
	h, err := parseNPYLiteral(strings.TrimSpace(string(literal)))
	h.length = int64(n) + length
	return h, err
}

func noEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func parseNPYLiteral(literal string) (h npyHeader, err error) {
	descr, fortran, shape := npyDescr.FindStringSubmatch(literal), npyFortran.FindStringSubmatch(literal), npyShape.FindStringSubmatch(literal)
	if descr == nil || fortran == nil || shape == nil {
		return h, errNPYDamaged
	}
	h.fortran, h.shape = fortran[1] == "True", []int{}
	for field := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		size, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // Python 2 marked long integers.
		if err != nil {
			return h, fmt.Errorf("%w: %s is not a dimension", errNPYDamaged, quote(field))
		}
		h.shape = append(h.shape, size)
	}
	if _, err := count(h.shape); err != nil {
		return h, err
	}
	h.descr = descr[1]
	h.dtype, h.unreadable = dtype.NumPy(h.descr)
	return h, nil
}

var npyItem = regexp.MustCompile(`^[<>|=]?([a-zA-Z])(\d{1,4})(\[\w+\])?$`)

// dataBytes returns the length of the data, even of text or dates. That of records is not worked out.
func (h npyHeader) dataBytes() (bytes int64, known bool) {
	item := npyItem.FindStringSubmatch(h.descr)
	if item == nil {
		return 0, false
	}
	width, _ := strconv.ParseInt(item[2], 10, 64)
	if item[1] == "U" {
		width *= 4
	}
	return min(int64(Info{Shape: h.shape}.Len()), maxListed/4) * width, true
}

// pickled reports whether the data is a pickle, as it is for a dict or a ragged list.
func (h npyHeader) pickled() bool { return strings.HasPrefix(strings.TrimLeft(h.descr, "<>|="), "O") }
