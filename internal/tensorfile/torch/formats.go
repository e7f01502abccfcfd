package torch

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile/bounds"
	"github.com/quantscope/quantscope/internal/tensorfile/pickle"
)

// legacyMagic is the number that starts a file in PyTorch's older, unzipped format.
const legacyMagic = "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"

// Zip lists an archive from torch.save or TorchScript, whose pickle is the member index.
func (l *Lister) Zip(archive *zip.Reader, index *zip.File, src io.ReaderAt) error {
	folder := strings.TrimSuffix(index.Name, "data.pkl")
	root, err := l.loadMember(archive, index, src)
	if err == nil {
		err = l.visit(root)
	}
	i := slices.IndexFunc(archive.File, func(member *zip.File) bool { return member.Name == folder+"constants.pkl" })
	if err != nil || i < 0 {
		return err
	}
	// Freezing moves the weights here. TorchScript's code calls them CONSTANTS.c0 and so on.
	constants, err := l.loadMember(archive, archive.File[i], src)
	if err != nil {
		return l.add(Tensor{Name: "CONSTANTS", Err: err})
	}
	before := len(l.Tensors)
	for i, constant := range itemsOf(constants) {
		if err := l.visitUnder(fmt.Sprintf("CONSTANTS.c%d", i), constant); err != nil {
			return err
		}
	}
	for i := before; i < len(l.Tensors); i++ {
		t := &l.Tensors[i]
		if t.Hidden = t.Hidden || t.Err == nil && len(t.Shape) == 0; !t.Hidden { // tracing makes a tensor of every number
			l.Note = "The tensors named CONSTANTS lost their own names when the TorchScript was frozen or traced."
		}
	}
	return nil
}

// loadMember reads the pickle NAME.pkl, whose storages are in the folder NAME.
func (l *Lister) loadMember(archive *zip.Reader, index *zip.File, src io.ReaderAt) (any, error) {
	r, err := index.Open()
	if err != nil {
		return nil, fmt.Errorf("its pickle is damaged: %w", err)
	}
	defer r.Close()
	all := storages{}
	pickles := pickle.NewReader(r, all.resolve)
	root, err := pickles.Load()
	if bounds.EndedEarly(err) {
		return nil, errors.New("its pickle is damaged: it ends in the middle")
	} else if err != nil {
		return nil, err
	}
	l.visits += pickles.Steps()
	bigEndian, folder := isBigEndian(archive, path.Dir(index.Name)), strings.TrimSuffix(index.Name, ".pkl")+"/"
	for _, member := range archive.File {
		if key, ok := strings.CutPrefix(member.Name, folder); ok && all[key] != nil {
			s := all[key]
			s.bytes, s.bigEndian, s.open = int64(member.UncompressedSize64), bigEndian, memberOpener(member, src)
		}
	}
	return root, nil
}

func isBigEndian(archive *zip.Reader, root string) bool {
	name := path.Join(root, "byteorder")
	return slices.ContainsFunc(archive.File, func(member *zip.File) bool { return member.Name == name && startsWith(member, "big") })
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

// IsLegacy reports whether a file that starts with head is in PyTorch's older, unzipped format.
func IsLegacy(head []byte) bool {
	const asText = "L119547037146038801333356L" // Pickle protocol 1 spells the number out.
	return bytes.Contains(head[:min(len(head), 32)], []byte("\x8a\x0a"+legacyMagic)) || bytes.HasPrefix(head, []byte(asText))
}

// Legacy reads five pickles (magic number, version, platform, content, storage keys),
// which are followed by the storages in the order of their keys, each after its 8-byte length.
func (l *Lister) Legacy(src *io.SectionReader) error {
	all := storages{}
	pickles := pickle.NewReader(io.NewSectionReader(src, 0, src.Size()), all.resolve)
	var loaded [5]any
	for i := range loaded {
		var err error
		if loaded[i], err = pickles.Load(); bounds.EndedEarly(err) {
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
		if s.dtype == nil && otherWidths[s.kind] == 0 {
			return fmt.Errorf("it holds a storage of the unknown type %s", bounds.Quote(s.kind))
		}
		start := end + 8
		end = min(start+s.bytes, 16*bounds.MaxListed)
		s.open = sectionOpener(src, start, s.bytes)
	}
	if end > src.Size() {
		return bounds.Truncated("its data", end, src.Size())
	}
	l.visits += pickles.Steps()
	return l.visit(root)
}
