package torch

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile/bounds"
	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
)

// MarksExport reports whether a member of this name shows an archive to be a .pt2, from torch.export.
func MarksExport(name string) bool {
	return path.Base(name) == "archive_format" || path.Base(name) == "serialized_exported_program.json"
}

// exportTypes are numbered as in torch._export.serde.schema.ScalarType.
var exportTypes = map[int]*dtype.Type{
	1: dtype.Uint8, 2: dtype.Int8, 3: dtype.Int16, 4: dtype.Int32, 5: dtype.Int64, 6: dtype.Float16, 7: dtype.Float32, 8: dtype.Float64,
	12: dtype.Bool, 13: dtype.BFloat16, 28: dtype.Uint16, 29: dtype.Float8E4M3FN, 30: dtype.Float8E5M2, 31: dtype.Float8E4M3FNUZ,
	32: dtype.Float8E5M2FNUZ, 33: dtype.Float8E8M0, 34: dtype.Uint32, 35: dtype.Uint64,
}

var exportTable = regexp.MustCompile(`^data/(?:weights|constants)/([^/]+)_(?:weights|constants)_config\.json$`)

// exportEntry describes a tensor, whose storage is a member beside the table.
type exportEntry struct {
	Path    string `json:"path_name"`
	Pickled bool   `json:"use_pickle"`
	Meta    *struct {
		DType   int           `json:"dtype"`
		Sizes   []symbolicInt `json:"sizes"`
		Strides []symbolicInt `json:"strides"`
		Offset  symbolicInt   `json:"storage_offset"`
	} `json:"tensor_meta"`
}

type symbolicInt struct {
	Value int `json:"as_int"`
}

// Export lists the weights and constants of a .pt2 archive, whose content is in the folder root.
func (l *Lister) Export(archive *zip.Reader, root string, src io.ReaderAt) error {
	all, bigEndian := storages{}, isBigEndian(archive, root)
	for _, member := range archive.File {
		all[member.Name] = &storage{bytes: int64(member.UncompressedSize64), bigEndian: bigEndian, open: memberOpener(member, src)}
	}
	for _, member := range archive.File {
		if table := exportTable.FindStringSubmatch(strings.TrimPrefix(member.Name, root+"/")); table != nil {
			if l.keys = nil; table[1] != "model" { // one of several programs
				l.keys = []string{table[1]}
			}
			if err := l.listExportTable(member, all); err != nil {
				return fmt.Errorf("its table %s is damaged: %w", bounds.Quote(path.Base(member.Name)), err)
			}
		}
	}
	if len(l.Tensors) == 0 {
		return errors.New("it is a .pt2 archive with no table of weights, as from an older PyTorch or from AOTInductor; " +
			"save the model's state_dict with torch.save")
	}
	return nil
}

// listExportTable walks {"config": {NAME: entry}} key by key, to keep the model's order.
func (l *Lister) listExportTable(member *zip.File, all storages) error {
	r, err := member.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	table := json.NewDecoder(io.LimitReader(r, bounds.MaxHeaderBytes))
	for _, want := range []json.Token{json.Delim('{'), "config", json.Delim('{')} {
		if got, _ := table.Token(); got != want {
			return errors.New(`it does not start with "config"`)
		}
	}
	for program := l.keys; table.More(); {
		var entry exportEntry
		name, err := table.Token()
		if err != nil || table.Decode(&entry) != nil {
			return errors.New("an entry is malformed")
		}
		if entry.Meta == nil { // an object of another kind
			continue
		}
		l.keys = append(program, fmt.Sprint(name))
		if err := l.list(entry.tensor(all[path.Join(path.Dir(member.Name), entry.Path)])); err != nil {
			return err
		}
	}
	_, err = table.Token()
	return err
}

func (e exportEntry) tensor(s *storage) (*tensor, error) {
	t := &tensor{storage: s, dtype: exportTypes[e.Meta.DType], offset: e.Meta.Offset.Value}
	t.Shape, t.Strides = exportNaturals(e.Meta.Sizes), exportNaturals(e.Meta.Strides)
	switch {
	case e.Pickled:
		return nil, errSubclass
	case s == nil || s.bytes == 0 && t.len() > 0:
		return nil, errNoData
	case t.dtype == nil:
		return nil, fmt.Errorf("its type, number %d in torch.export, is not supported", e.Meta.DType)
	}
	return t.checked()
}

// exportNaturals returns nil if a number is negative.
func exportNaturals(list []symbolicInt) []int {
	numbers := make([]int, len(list))
	for i, number := range list {
		if numbers[i] = number.Value; number.Value < 0 {
			return nil
		}
	}
	return numbers
}
