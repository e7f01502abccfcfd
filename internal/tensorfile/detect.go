package tensorfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/quantscope/quantscope/internal/hostmem"
	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
	"github.com/quantscope/quantscope/internal/tensorfile/numtext"
	"github.com/quantscope/quantscope/internal/tensorfile/onnx"
	"github.com/quantscope/quantscope/internal/tensorfile/torch"
)

const (
	maxTextBytes = 64 << 20
	headBytes    = 1024
)

// parse tells the format from the first bytes, and lists the tensors.
func (f *File) parse(src *io.SectionReader) error {
	if src.Size() == 0 {
		return errors.New("the file is empty")
	}
	head := make([]byte, min(src.Size(), headBytes))
	if _, err := src.ReadAt(head, 0); err != nil {
		return err
	}
	switch {
	case isDistributed(f.path, head):
		return errDistributed
	case hasPrefix(head, npyMagic) || hasPrefix([]byte(npyMagic), string(head)):
		return f.parseNPY(src)
	case isSafetensors(head):
		return f.parseSafetensors(src)
	case hasPrefix(head, "PK\x03\x04") || hasPrefix(head, "PK\x05\x06"):
		return f.parseZip(src)
	case hasPrefix(head, "GGUF") && (len(head) < 8 || !numtext.IsText(head)):
		return f.parseGGUF(src)
	case torch.IsLegacy(head):
		return f.parseTorch("pytorch", func(l *torch.Lister) error { return l.Legacy(src) })
	case onnx.Looks(head):
		return f.parseONNX(src)
	}
	if err := recognize(head); err != nil {
		return err
	}
	if !numtext.IsText(head) {
		return unknownBinary(f.path, head)
	}
	return f.parseText(src)
}

// holdsTensors reports whether a file starts as one of the binary formats does.
func holdsTensors(path string) bool {
	if stat, err := os.Stat(path); err != nil || !stat.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, headBytes))
	return hasPrefix(head, npyMagic) || hasPrefix(head, "GGUF") && !numtext.IsText(head) || torch.IsLegacy(head) ||
		isSafetensors(head) || hasPrefix(head, "PK\x03\x04") && firstMember.Match(head)
}

// firstMember tells the archives of NumPy and PyTorch from others, by the name that they start with.
var firstMember = regexp.MustCompile(`\.npy|/data(\.pkl|/)|/archive_format`)

var errDistributed = errors.New("it belongs to a distributed checkpoint, which holds tensors in pieces; join them with: " +
	"python -m torch.distributed.checkpoint.format_utils dcp_to_torch FOLDER model.pt")

// isDistributed knows the data files of torch.distributed.checkpoint by name, since each piece is
// an ordinary archive, and their index by its content.
func isDistributed(path string, head []byte) bool {
	return extension(path) == ".distcp" || head[0] == 0x80 && bytes.Contains(head[:min(len(head), 64)], []byte("torch.distributed.checkpoint"))
}

func hasPrefix(head []byte, prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }

var (
	webPage     = regexp.MustCompile(`(?i)^\x{feff}?\s*<(!doctype|!--|html|head|body|meta|script|title|\?xml)`)
	serverError = regexp.MustCompile(`(?i)^\s*(\{\s*"(error|message|detail)"\s*:|(entry|repository|revision) not found|(40\d:? )?(not found|unauthorized|forbidden)\s*$|access (denied|to model)|invalid (username|credentials))`)
	// Protocols 0 and 1, Python 2's, have no mark: a dict, a list or a class is stored first.
	oldPickle = regexp.MustCompile(`^\(*(\([dl]|[}\]]|c[\w.]+\n\w+\n)(p[01]\n|q[\x00\x01])`)
	annexLink = regexp.MustCompile(`^(\.\./)*(\.git)?/annex/objects/`)
)

var otherFormats = []struct{ magic, advice string }{
	{"version https://git-lfs", "it is a Git LFS pointer, not the file itself; run \"git lfs pull\", or download the real file"},
	{"\x1f\x8b", "it is compressed with gzip; unpack it first"},
	{"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it first"},
	{"\xfd7zXZ", "it is compressed with xz; unpack it first"},
	{"\x89HDF", "it is an HDF5 (Keras) file, which is not supported; save the arrays as .npz"},
	{"\xd0\xcf\x11\xe0", "it is a spreadsheet workbook; save the sheet as CSV"},
	{"tjgg", "it is a GGML file from before GGUF; convert it to GGUF"},
	{"lmgg", "it is a GGML file from before GGUF; convert it to GGUF"},
}

// recognize names the things that are often found in place of a tensor file.
func recognize(head []byte) error {
	for _, other := range otherFormats {
		if hasPrefix(bytes.TrimPrefix(head, []byte("\ufeff")), other.magic) {
			return errors.New(other.advice)
		}
	}
	switch {
	case webPage.Match(head):
		return errors.New("it is a web page (HTML or XML), not a tensor file; the link probably led to a preview, login or error page")
	case serverError.Match(head):
		return fmt.Errorf("it is a server's error message, not a tensor file: %s", quote(string(bytes.TrimSpace(head))))
	case annexLink.Match(head):
		return errors.New("it is a git-annex pointer, not the file itself; run \"git annex get\"")
	case len(head) > 2 && head[0] == 0x80 && head[1] >= 2 && head[1] <= 5 && head[2] != 0, oldPickle.Match(head):
		return errors.New("it is a Python pickle that torch.save did not write, or only the start of one; save the tensors with torch.save or numpy.savez")
	case len(head) > 262 && hasPrefix(head[257:], "ustar"):
		return errors.New("it is a tar archive; unpack it first")
	}
	return nil
}

func unknownBinary(path string, head []byte) error {
	switch {
	case len(head) >= 16 && bytes.Count(head, []byte{0}) == len(head):
		return errors.New("it starts with nothing but zero bytes (an incomplete download, or raw values with no header)")
	case len(head) < 10:
		return fmt.Errorf("the file is truncated: it has only %d bytes", len(head))
	case extension(path) == ".onnx":
		return fmt.Errorf("it does not start as an ONNX model does (it begins % x)", head[:8])
	}
	return fmt.Errorf("it is not a safetensors, NumPy, PyTorch, GGUF, ONNX or text file, or its start is damaged (it begins % x)", head[:8])
}

func (f *File) parseText(src *io.SectionReader) error {
	if src.Size() > maxTextBytes {
		return fmt.Errorf("it is a text file of %s; the limit is %s, so save it as .npy", size(src.Size()), size(maxTextBytes))
	}
	const parsingCost = 12 // bytes of memory for each of text: its cleaned copies, and the cells
	if err := hostmem.Check(parsingCost * src.Size()); err != nil {
		return fmt.Errorf("it is too large to read as text: %w; save it as .npy", err)
	}
	text := make([]byte, src.Size())
	if _, err := src.ReadAt(text, 0); err != nil {
		return err
	}
	if homes := ShardIndex(text); homes != nil {
		return f.openIndexed(homes)
	}
	values, shape, err := numtext.Parse(text)
	if err != nil {
		return err
	}
	f.format = "text"
	f.add(describe("", dtype.Float32, shape), func(dst []float32) error {
		copy(dst, values)
		return nil
	})
	return nil
}
