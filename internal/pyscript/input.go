package pyscript

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// smallTensor values are clearer in the script than in a file beside it.
const smallTensor = 16

// writeInput defines x, the current batch.
func (s *script) writeInput() {
	in := s.Input
	if in.Kind == dataset.Seeded {
		s.writeSeeded()
	} else if expression, loaded := s.load(in.File, in.Len); !loaded {
		s.writeInline()
		return
	} else if in.Kind == dataset.SlicedFile {
		s.linef("x = %s[%d]", expression, in.Batch%in.Slices)
	} else {
		s.linef("x = %s", expression)
	}
	if in.Offset != 0 {
		s.linef("x = x + %s  # The stream was shifted.", number(in.Offset))
	}
	if len(in.Replaced) > 0 {
		s.lines("x = x.contiguous().clone()")
	}
	for _, index := range slices.Sorted(maps.Keys(in.Replaced)) {
		s.linef("x.view(-1)[%d] = %s", index, number(in.Replaced[index]))
	}
}

func (s *script) writeInline() {
	if !s.fits(s.Input.Len) {
		s.err = fmt.Errorf("%w; save the tensor as .npy or .safetensors", s.err)
		return
	}
	values, err := s.values()
	if err != nil {
		s.fail(err)
		return
	}
	s.linef("x = %s", s.tensor(values, s.Input.Shape))
}

// load returns an expression that reads a tensor of n values from its file, if
// Python's usual libraries can and the tensor is not tiny.
func (s *script) load(file dataset.FileInfo, n int) (expression string, ok bool) {
	path := fileHolding(file)
	if path == "" || n <= smallTensor {
		return "", false
	}
	path, name := text(path), text(file.Tensor)
	switch {
	case file.Format == "npy":
		s.use("import numpy as np")
		return fmt.Sprintf("torch.tensor(np.load(%s).astype(np.float32))", path), true
	case strings.Contains(file.Tensor, "#"): // perhaps numbered by the reader, to tell equal names apart
	case file.Format == "npz":
		s.use("import numpy as np")
		return fmt.Sprintf("torch.tensor(np.load(%s)[%s].astype(np.float32))", path, name), true
	case file.Format == "safetensors" && !strings.HasPrefix(file.DType, "float4"):
		s.use("from safetensors import safe_open")
		return fmt.Sprintf(`safe_open(%s, "pt").get_tensor(%s).float()`, path, name), true
	case file.Format == "gguf":
		s.use("import gguf")
		s.define(ggufHelper)
		return fmt.Sprintf("load_gguf(%s, %s)", path, name), true
	case file.Format == "pytorch":
		s.define(checkpointHelper)
		s.lines("# weights_only refuses a whole pickled model. Turn it off only for a file that you trust.")
		s.linef(`saved = torch.load(%s, map_location="cpu", weights_only=True)`, path)
		if len(file.Tensors) == 1 {
			return "next(tensors(saved))[1].detach().dequantize().float()", true
		}
		return fmt.Sprintf("dict(tensors(saved))[%s].detach().dequantize().float()", name), true
	}
	return "", false
}

// fileHolding returns the absolute path of the file or shard that has the tensor, or "".
func fileHolding(file dataset.FileInfo) string {
	for _, path := range file.Paths {
		if len(file.Paths) == 1 || holdsAlone(path, file.Tensor) {
			if absolute, err := filepath.Abs(path); err == nil {
				return absolute
			}
		}
	}
	return ""
}

func holdsAlone(path, tensor string) bool {
	if strings.HasSuffix(path, ".json") {
		return false // an index, which would open every shard
	}
	shard, err := tensorfile.Open(path)
	if err != nil {
		return false
	}
	defer shard.Close()
	_, err = shard.Find(tensor)
	return err == nil && len(shard.Paths()) == 1
}

const checkpointHelper = `def tensors(value, keys=()):
    """Yields each tensor in a checkpoint, with its dotted name."""
    if isinstance(value, torch.nn.Module):
        value = value.state_dict()
    if isinstance(value, torch.Tensor):
        yield ".".join(keys), value
    elif isinstance(value, (dict, list, tuple)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from tensors(item, (*keys, str(key)))`

const ggufHelper = `def load_gguf(path, name):
    stored = next(t for t in gguf.GGUFReader(path).tensors if t.name == name)
    packed = stored.data.dtype == "uint8"
    return torch.tensor(gguf.dequantize(stored.data, stored.tensor_type) if packed else stored.data).float()`
