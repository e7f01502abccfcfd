package tensorfile

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile/torch"
)

// An archive may unpack to freeInflation bytes plus maxInflation times its own size.
const (
	freeInflation = 256 << 20
	maxInflation  = 200
)

func (f *File) parseZip(src *io.SectionReader) error {
	archive, err := zip.NewReader(src, src.Size())
	switch complete, joined := inspectEnd(src); {
	case joined:
		return errJoinedZips
	case err == nil || errors.Is(err, zip.ErrInsecurePath): // Members are never written to disk.
	case complete:
		return errors.New("the file is damaged: it is a zip archive (.npz, PyTorch) whose index does not fit its content")
	default:
		return errors.New("the file is truncated or damaged: it starts as a zip archive (.npz, PyTorch), but the index at its end is missing (an incomplete download?)")
	}
	if err := checkSizes(archive, uint64(src.Size())); err != nil {
		return err
	}
	var arrays []*zip.File
	for _, member := range archive.File {
		switch name := member.Name; {
		case path.Base(name) == "data.pkl" && strings.Count(name, "/") <= 1:
			return f.parseTorch("pytorch", func(l *torch.Lister) error { return l.Zip(archive, member, src) })
		case torch.MarksExport(name):
			return f.parseTorch("pt2", func(l *torch.Lister) error { return l.Export(archive, path.Dir(name), src) })
		case name == "xl/workbook.xml" || name == "content.xml":
			return errors.New("it is a spreadsheet workbook; save the sheet as CSV")
		case strings.HasSuffix(name, ".npy") && !strings.HasPrefix(name, "__MACOSX/"):
			arrays = append(arrays, member)
		}
	}
	if len(arrays) == 0 && len(archive.File) > 0 {
		return fmt.Errorf("it is a zip archive with no NumPy arrays or PyTorch data (it holds %s); unpack it first", quote(archive.File[0].Name))
	}
	return f.parseNPZ(arrays, src)
}

// zipEnd is the record that ends an archive without a comment, and the ZIP64 records before it.
const zipEnd, zip64Locator, zip64End = 22, 20, 56

var errJoinedZips = errors.New("it is several archives one after another, from several calls of torch.save on one open file or from a distributed checkpoint; " +
	"load them in Python, and save them in one call")

// inspectEnd reports whether the file ends as an archive does, and whether that archive starts later than the file.
func inspectEnd(src *io.SectionReader) (complete, joined bool) {
	var tail [zip64Locator + zipEnd]byte
	if _, err := src.ReadAt(tail[:], src.Size()-int64(len(tail))); err != nil {
		return false, false
	}
	complete = hasPrefix(tail[zip64Locator:], "PK\x05\x06")
	return complete, complete && hasPrefix(tail[:], "PK\x06\x07") && le.Uint64(tail[8:]) < uint64(src.Size()-int64(len(tail))-zip64End)
}

// checkSizes refuses an archive whose members claim more than it could hold.
func checkSizes(archive *zip.Reader, have uint64) error {
	if len(archive.File) > maxTensors {
		return errTooManyTensors
	}
	packed, unpacked := have, freeInflation+maxInflation*have
	for _, member := range archive.File {
		if member.CompressedSize64 > packed || member.Method == zip.Store && member.CompressedSize64 != member.UncompressedSize64 {
			return fmt.Errorf("the zip index lies about sizes: there is no room for %s", quote(member.Name))
		}
		if member.UncompressedSize64 > unpacked {
			return fmt.Errorf("it looks like a zip bomb: %s would unpack past the limit of %s plus %d times the file's size; if it is real, save it uncompressed",
				quote(member.Name), size(freeInflation), maxInflation)
		}
		packed, unpacked = packed-member.CompressedSize64, unpacked-member.UncompressedSize64
	}
	return nil
}
