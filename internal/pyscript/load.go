package pyscript

import (
	"archive/zip"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// smallTensor values are clearer in the script than in a file beside it.
const smallTensor = 16

// readHelper serves every format. Python has no one library for them, and
// torch.load either refuses a checkpoint or runs the code in it.
const readHelper = `def read(data):
    """Has quantscope decode a tensor to float32. It runs no code that a file may hold."""
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--backend", "cpu", "--fake-quant=false", "--out", f"{folder}/x.npy"]
        subprocess.run([%s, "quantize", data, *flags], check=True, stdout=subprocess.DEVNULL)
        return torch.from_numpy(np.load(f"{folder}/x.npy"))`

// load returns an expression that reads a tensor of n values from its file,
// unless the script had better hold the values.
func (s *script) load(file dataset.FileInfo, n int) (expression string, ok bool) {
	if file.Path == "" || n <= smallTensor || file.Format == "text" && n <= maxPacked {
		return "", false
	}
	if expression := s.loadPlain(file); expression != "" {
		return expression, true
	}
	program, err := os.Executable()
	if err != nil || strings.Contains(file.Tensor, "\x00") { // which no argument can hold
		return "", false
	}
	for _, module := range []string{"numpy as np", "subprocess", "tempfile"} {
		s.use("import " + module)
	}
	s.define(fmt.Sprintf(readHelper, text(program)))
	return fmt.Sprintf("read(%s)", text(absolute(file.Path)+":"+dataset.TensorWord(file.Tensor))), true
}

// loadPlain is for the arrays that NumPy or safetensors gives just as we read
// them, and is otherwise empty. It looks at the file as they would, since our
// readers take more than they do, and decode, join and rename what they take.
func (s *script) loadPlain(file dataset.FileInfo) string {
	if !slices.Contains([]string{"npy", "npz", "safetensors"}, file.Format) || !isUndecoded(file) {
		return ""
	}
	for _, path := range file.Paths {
		switch quoted, name := text(absolute(path)), text(file.Tensor); {
		case file.Format == "npy" && len(file.Tensors) == 1 && isPlainNPY(os.Open(path)):
			s.use("import numpy as np")
			return fmt.Sprintf("torch.tensor(np.load(%s).astype(np.float32))", quoted)
		case file.Format == "npz" && npzHolds(path, file.Tensor):
			s.use("import numpy as np")
			return fmt.Sprintf("torch.tensor(np.load(%s)[%s].astype(np.float32))", quoted, name)
		case file.Format == "safetensors" && safetensorsHolds(path, file.Tensor):
			s.use("from safetensors import safe_open")
			return fmt.Sprintf(`safe_open(%s, "pt").get_tensor(%s).float()`, quoted, name)
		}
	}
	return ""
}

func isUndecoded(file dataset.FileInfo) bool {
	opened, err := tensorfile.Open(file.Path)
	if err != nil {
		return false
	}
	defer opened.Close()
	info, err := opened.Find(file.Tensor)
	// The reader numbers a name that is taken, and Python's libraries keep the last of the two.
	repeated := slices.ContainsFunc(file.Tensors, func(name string) bool { return strings.HasPrefix(name, file.Tensor+"#") })
	return err == nil && info.Stored == "" && info.Note == "" && !repeated
}

var plainNPY = regexp.MustCompile(`(?s)^\x{FFFD}NUMPY.{2,6}\{'descr': '[<>|][fiub][1248]'`) // a stray byte matches U+FFFD

func isPlainNPY(file io.ReadCloser, err error) bool {
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 32))
	return plainNPY.Match(head)
}

func npzHolds(path, name string) bool {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer archive.Close()
	i := slices.IndexFunc(archive.File, func(member *zip.File) bool { return member.Name == name+".npy" })
	return i >= 0 && isPlainNPY(archive.File[i].Open())
}

func safetensorsHolds(path, name string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var length uint64
	var header map[string]struct{ DType string }
	const longest = 100_000_000 // the library's limit
	if binary.Read(file, binary.LittleEndian, &length) != nil || length > longest ||
		json.NewDecoder(io.LimitReader(file, int64(length))).Decode(&header) != nil {
		return false
	}
	return slices.Contains([]string{"F64", "F32", "F16", "BF16", "I64", "I32", "I16", "I8", "U8", "BOOL"}, header[name].DType)
}

// absolute lets the script run in any folder. It leaves an address as it is.
func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && !strings.Contains(path, "://") {
		return full
	}
	return path
}
