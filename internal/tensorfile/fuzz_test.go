package tensorfile

import (
	"archive/zip"
	"bytes"
	"io"
	"testing"

	"github.com/quantscope/quantscope/internal/safetext"
)

// checkDecode holds any input to the promises of the package: a printable error, or tensors that
// read at the length they list.
func checkDecode(t *testing.T, data []byte) {
	f, err := Decode(data, "fuzz")
	if err != nil {
		wantError(t, err, "fuzz: ")
		return
	}
	for _, s := range f.Skipped() {
		if s.Reason == "" || safetext.Line(s.Reason) != s.Reason {
			t.Errorf("the reason %q is not printable", s.Reason)
		}
	}
	for _, info := range f.Tensors() {
		if info.Name == "" || info.Shape == nil || info.Len() < 0 || info.Bytes < 0 {
			t.Fatalf("listed %v", info)
		}
		if info.Len() > 1<<16 {
			continue
		}
		if values, err := f.Read(nil, info.Name); err != nil {
			wantError(t, err, "fuzz: ")
		} else if len(values) != info.Len() {
			t.Errorf("read %d values for %v", len(values), info)
		}
	}
}

func fuzzFiles(f *testing.F, seeds ...string) {
	for _, name := range seeds {
		f.Add(fixture(f, name))
	}
	f.Fuzz(checkDecode)
}

func FuzzNPY(f *testing.F) {
	fuzzFiles(f, "plain.npy", "fortran-big-endian.npy", "scalar.npy", "appended.npy", "dict.npy")
}

func FuzzZip(f *testing.F) {
	fuzzFiles(f, "stored.npz", "compressed.npz", "repacked.pt", "protocol5.pt", "dict.npz", "dict-compressed.npz", "int8-frozen.pt")
}

func FuzzSafetensors(f *testing.F) {
	fuzzFiles(f, "types.safetensors", "sharded/model-00001-of-00002.safetensors", "sharded/model.safetensors.index.json")
}

func FuzzGGUF(f *testing.F) {
	f.Add([]byte(ggufFile(1, 0, u64(1)+"w\x01\x00\x00\x00"+u64(32)+"\x02\x00\x00\x00"+u64(0)+string(make([]byte, 32)))))
	fuzzFiles(f, "types.gguf")
}

func FuzzLegacyTorch(f *testing.F) { fuzzFiles(f, "legacy.bin", "legacy-protocol4.pt") }

// FuzzTorchPickle varies the pickle inside a sound archive, to reach the code behind the zip reader.
func FuzzTorchPickle(f *testing.F) {
	f.Add(pickledVector(2, 1))
	for _, file := range []string{"checkpoint.pth", "types.pt", "whole-model.pt", "protocol5.pt", "int8-whole.pt", "numpy-protocol2.pt", "numpy-protocol5.pt"} {
		data := fixture(f, file)
		archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			f.Fatal(err)
		}
		r, err := archive.Open(stem(file) + "/data.pkl")
		if err != nil {
			f.Fatal(err)
		}
		pickled, _ := io.ReadAll(r)
		f.Add(string(pickled))
	}
	var storages []string
	for _, key := range "0123456789" {
		storages = append(storages, "m/data/"+string(key), string(make([]byte, 256)))
	}
	f.Fuzz(func(t *testing.T, pickled string) {
		checkDecode(t, []byte(zipFile(append([]string{"m/data.pkl", pickled + "."}, storages...)...)))
	})
}

// FuzzExport varies the table of a .pt2 archive.
func FuzzExport(f *testing.F) {
	f.Add(`{"config": {"w": {"path_name": "0", "tensor_meta": {"dtype": 7, "sizes": [{"as_int": 2}], "strides": [{"as_int": 3}], "storage_offset": {"as_int": 1}}}}}`)
	f.Fuzz(func(t *testing.T, table string) {
		checkDecode(t, []byte(zipFile("m/archive_format", "pt2", "m/data/weights/0", string(make([]byte, 64)), "m/data/weights/model_weights_config.json", table)))
	})
}

func FuzzFeed(f *testing.F) {
	f.Add(append(fixture(f, "fortran-big-endian.npy"), fixture(f, "scalar.npy")...))
	f.Fuzz(func(t *testing.T, data []byte) {
		for feed := NewFeed(bytes.NewReader(data)); ; {
			values, shape, err := feed.Next()
			if err != nil {
				wantError(t, err)
				return
			}
			if len(values) != (Info{Shape: shape}).Len() {
				t.Fatalf("%d values for shape %v", len(values), shape)
			}
		}
	})
}
