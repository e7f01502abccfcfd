//go:build !js

package hub

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/quantscope/quantscope/internal/hub/hubtest"
	"github.com/quantscope/quantscope/internal/job"
)

const spec = "hf://owner/name"

var weights = func() []byte {
	b := make([]byte, 200_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return b
}()

func newHub(t *testing.T) *hubtest.Hub {
	return hubtest.New(t, map[string][]byte{"model.safetensors": weights, "config.json": []byte("{}\n"), "pytorch_model.bin": {1}, "q4.gguf": {2}})
}

// onWeights has answer serve the large file's content.
func onWeights(h *hubtest.Hub, answer http.HandlerFunc) {
	h.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/model.safetensors" {
			answer(w, r)
		}
		return r.URL.Path == "/model.safetensors"
	}
}

// sendPart answers a request for the rest of the weights with at most n bytes.
func sendPart(w http.ResponseWriter, r *http.Request, n int) {
	from := 0
	_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &from)
	w.Header().Set("Content-Length", strconv.Itoa(len(weights)-from))
	if from > 0 {
		w.WriteHeader(http.StatusPartialContent)
	}
	_, _ = w.Write(weights[from:min(from+n, len(weights))])
	w.(http.Flusher).Flush()
}

func ranges(h *hubtest.Hub) (asked []string) {
	for _, r := range h.Requests() {
		if r.URL.Path == "/model.safetensors" {
			asked = append(asked, r.Header.Get("Range"))
		}
	}
	return asked
}

func filesUnder(dir string) (names []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			names = append(names, name)
		}
		return nil
	})
	return names
}

func mustGet(t *testing.T, spec string) string {
	t.Helper()
	if err := Download(t.Context(), spec, Notes{}); err != nil {
		t.Fatal(err)
	}
	path, _, err := Locate(spec)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func mustGetWeights(t *testing.T) {
	t.Helper()
	if got, err := os.ReadFile(filepath.Join(mustGet(t, spec), "model.safetensors")); !bytes.Equal(got, weights) {
		t.Fatalf("the weights differ: %d bytes, %v", len(got), err)
	}
}

func mustFail(t *testing.T, spec, want string) {
	t.Helper()
	if err := Download(t.Context(), spec, Notes{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
		t.Errorf("%s: got %v, want %q", spec, err, want)
	}
	if path, _, err := Locate(spec); err == nil {
		t.Errorf("%s is found, at %s", spec, path)
	}
}

func TestTheCacheHasTheStandardLayout(t *testing.T) {
	h := newHub(t)
	var announced int64
	var steps [2]int
	ctx := job.WithProgress(t.Context(), func(done, total int) { steps = [2]int{done, total} })
	if err := Download(ctx, spec, Notes{Start: func(bytes int64, _ string) { announced = bytes }}); err != nil || announced != 200_003 || steps != [2]int{200, 200} {
		t.Fatalf("%v; %d bytes announced, and steps %v", err, announced, steps)
	}
	folder, large := filepath.Join(h.Home, "hub", "models--owner--name"), fmt.Sprintf("blobs/%x", sha256.Sum256(weights))
	// git hash-object gives the small file's name.
	want := []string{"blobs/0967ef424bce6791893e9a57bb952f80fd536e93", large, "refs/main", "snapshots/" + h.Commit + "/config.json", "snapshots/" + h.Commit + "/model.safetensors"}
	if got := filesUnder(folder); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("the cache holds %q, want %q", got, want)
	}
	if ref, _ := os.ReadFile(filepath.Join(folder, "refs", "main")); string(ref) != h.Commit {
		t.Errorf("refs/main is %q", ref)
	}
	if link, err := os.Readlink(filepath.Join(folder, want[4])); err == nil && filepath.ToSlash(link) != "../../"+large {
		t.Errorf("the link is %q", link)
	}

	h.Requests()
	if mustGetWeights(t); len(h.Requests()) != 1 {
		t.Error("a second call asks for more than the list")
	}
	h.Commit, h.Files["config.json"] = strings.Repeat("d1", 20), []byte("{ }")
	if mustGetWeights(t); len(ranges(h)) != 0 || filepath.Base(mustGet(t, spec)) != h.Commit {
		t.Error("a new commit must be followed, and its unchanged weights not be fetched again")
	}
	_ = os.Remove(filepath.Join(folder, large))
	mustGetWeights(t)
}

func TestOnlyWhatIsNeededIsFetched(t *testing.T) {
	index := []byte(`{"weight_map": {"a": "one.safetensors", "b": "two.safetensors", "c": "one.safetensors"}}`)
	for _, c := range []struct{ path, holds, want string }{
		{"", "README.md tokenizer.json model.safetensors flax_model.msgpack onnx/config.json onnx/model.onnx", "model.safetensors tokenizer.json"},
		{"", "pytorch_model.bin training_args.bin config.json", "config.json pytorch_model.bin"},
		{"", "model.safetensors.index.json one.safetensors two.safetensors consolidated.safetensors", "model.safetensors.index.json one.safetensors two.safetensors"},
		{"", "only.gguf config.json", "only.gguf"},
		{"/q4.gguf", "q4.gguf q8.gguf config.json model.safetensors", "q4.gguf"},
		{"/q4/m-00001-of-00002.gguf", "q4/m-00001-of-00002.gguf q4/m-00002-of-00002.gguf q8/m-00001-of-00002.gguf", "q4/m-00001-of-00002.gguf q4/m-00002-of-00002.gguf"},
		{"/unet/", "config.json unet/config.json unet/w.safetensors vae/w.safetensors", "unet/config.json unet/w.safetensors"},
		{"/m.onnx", "m.onnx m.onnx_data n.onnx", "m.onnx m.onnx_data"},
	} {
		h := hubtest.New(t, map[string][]byte{})
		for name := range strings.FieldsSeq(c.holds) {
			h.Files[name] = index
		}
		snapshot := filepath.Join(h.Home, "hub", "models--owner--name", "snapshots", h.Commit)
		if path, got := mustGet(t, spec+c.path), strings.Join(filesUnder(snapshot), " "); got != c.want || path != filepath.Join(snapshot, c.path) {
			t.Errorf("%q of %s: got %s at %s, want %s", c.path, c.holds, got, path, c.want)
		}
	}
}

func TestAGGUFFileDoesNotPassForItsRepository(t *testing.T) {
	newHub(t)
	mustGet(t, spec+"/q4.gguf")
	t.Setenv("HF_HUB_OFFLINE", "1")
	mustFail(t, spec, "HF_HUB_OFFLINE")
}

func TestRevisions(t *testing.T) {
	h := newHub(t)
	for _, tail := range []string{"@v1", "@refs/pr/7", "@refs%2Fpr%2F7/q4.gguf", "/q4.gguf@refs/pr/7", "@" + h.Commit} {
		mustGet(t, spec+tail)
	}
	if got := filesUnder(filepath.Join(h.Home, "hub", "models--owner--name", "refs")); !slices.Equal(got, []string{"refs/pr/7", "v1"}) {
		t.Errorf("the refs are %q", got)
	}
	if _, tensor, err := Locate(spec + "@v1:h.0/w:0"); tensor != "h.0/w:0" {
		t.Errorf("the tensor is %q: %v", tensor, err)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	h := newHub(t)
	for _, bad := range []string{"hf://", "hf://gpt2", "hf://../x", "hf://a--b/c", spec + "/../x", spec + "@..", spec + "@%2E%2E%2Fx", spec + "@a/b@c", spec + `/a\b`} {
		mustFail(t, bad, "OWNER/NAME")
	}
	if len(h.Requests()) > 0 {
		t.Error("a malformed address reached the server")
	}
	mustFail(t, "hf://owner/other", "no such repository, or it is private")
	mustFail(t, spec+"@v2", "no such revision")
	mustFail(t, spec+"/q5.gguf", "not in the repository; name one as in hf://owner/name/model.safetensors")
	onWeights(h, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	mustFail(t, spec, "503 Service Unavailable")
	h.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodHead {
			hubtest.Refuse(w, http.StatusUnauthorized, "GatedRepo")
		}
		return r.Method == http.MethodHead
	}
	mustFail(t, spec, "gated; accept its terms on its page, and set HF_TOKEN")
	h.Intercept = func(w http.ResponseWriter, _ *http.Request) bool { fmt.Fprint(w, "<html>Log in"); return true }
	mustFail(t, spec, "does not answer as a Hugging Face Hub")
	h.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, r.URL.Path, http.StatusFound)
		return true
	}
	mustFail(t, spec, "redirects without end")
	h.Intercept, h.Files = nil, map[string][]byte{"q4.gguf": {1}, "q8.gguf": {2}}
	mustFail(t, spec, "several models; name one as in hf://owner/name/q4.gguf, out of: q4.gguf, q8.gguf")
	h.Files = map[string][]byte{"README.md": {1}}
	mustFail(t, spec, "holds no model")
}

func TestACutDownloadResumes(t *testing.T) {
	h := newHub(t)
	onWeights(h, func(w http.ResponseWriter, r *http.Request) { sendPart(w, r, 80_000) })
	if mustGetWeights(t); !slices.Equal(ranges(h), []string{"", "bytes=80000-", "bytes=160000-"}) {
		t.Error("it did not ask for the rest alone")
	}
}

func TestAStallEndsAndALaterCallResumes(t *testing.T) {
	h := newHub(t)
	t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "0.5")
	onWeights(h, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") == "" {
			sendPart(w, r, 50_000)
		}
		<-r.Context().Done()
	})
	mustFail(t, spec, "the server sent nothing for 500ms; another try will resume it")
	h.Requests()
	h.Intercept = nil
	if mustGetWeights(t); !slices.Equal(ranges(h), []string{"bytes=50000-"}) {
		t.Error("it started again")
	}
}

func TestCancelStops(t *testing.T) {
	h := newHub(t)
	onWeights(h, func(w http.ResponseWriter, r *http.Request) { sendPart(w, r, 50_000); <-r.Context().Done() })
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := Download(job.WithProgress(ctx, func(done, _ int) {
		if done >= 50 {
			cancel()
		}
	}), spec, Notes{})
	if _, _, missing := Locate(spec); !errors.Is(err, context.Canceled) || missing == nil || len(ranges(h)) != 1 {
		t.Errorf("got %v and %v", err, missing)
	}
}

func TestAServerThatIgnoresRange(t *testing.T) {
	h := newHub(t)
	limit := 70_000
	onWeights(h, func(w http.ResponseWriter, r *http.Request) { r.Header.Del("Range"); sendPart(w, r, limit) })
	mustFail(t, spec, "the connection was cut")
	limit = len(weights)
	mustGetWeights(t)
}

func TestWrongContentIsNotKept(t *testing.T) {
	for _, content := range [][]byte{append([]byte{^weights[0]}, weights[1:]...), append(slices.Clone(weights), 0)} {
		h := newHub(t)
		onWeights(h, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) })
		mustFail(t, spec, "model.safetensors: what arrived does not have the size and the hash")
		if blobs := filesUnder(filepath.Join(h.Home, "hub", "models--owner--name", "blobs")); len(blobs) != 1 {
			t.Errorf("the blobs are %q", blobs)
		}
	}
	h := newHub(t)
	h.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		small := r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, ".json")
		if small {
			fmt.Fprint(w, "[]\n")
		}
		return small
	}
	mustFail(t, spec, "config.json: what arrived")
}

func TestASpoiltPartialFileIsReplaced(t *testing.T) {
	for _, size := range []int{1000, len(weights), len(weights) + 1} {
		h := newHub(t)
		if err := record(filepath.Join(h.Home, "hub", "models--owner--name", "blobs", fmt.Sprintf("%x.incomplete", sha256.Sum256(weights))), strings.Repeat("x", size)); err != nil {
			t.Fatal(err)
		}
		mustGetWeights(t)
	}
}

func TestTwoDownloadsShareOneTransfer(t *testing.T) {
	h := newHub(t)
	var both sync.WaitGroup
	for range 2 {
		both.Go(func() {
			if err := Download(t.Context(), spec, Notes{}); err != nil {
				t.Error(err)
			}
		})
	}
	both.Wait()
	if mustGetWeights(t); len(ranges(h)) != 1 {
		t.Error("the weights were fetched twice")
	}
}

func TestTheTokenGoesToTheEndpointAlone(t *testing.T) {
	for _, variable := range []string{"", "from-variable"} {
		h := newHub(t)
		t.Setenv("HF_TOKEN", variable)
		if err := record(filepath.Join(h.Home, "token"), "from-file\r\n"); err != nil {
			t.Fatal(err)
		}
		mustGetWeights(t)
		hosts := map[string]bool{}
		for _, r := range h.Requests() {
			want := ""
			if hosts[r.Host] = true; "http://"+r.Host == h.Server.URL {
				want = "Bearer " + map[bool]string{true: "from-file", false: variable}[variable == ""]
			}
			if got := r.Header.Get("Authorization"); got != want {
				t.Errorf("%s%s got %q, want %q", r.Host, r.URL, got, want)
			}
		}
		if len(hosts) != 2 {
			t.Errorf("the hosts were %v", hosts)
		}
	}
}

func TestNamesFromTheServerStayInTheCache(t *testing.T) {
	h := newHub(t)
	h.Files = map[string][]byte{"../../../../out.safetensors": {1}, "/out.safetensors": {1}, `..\out.safetensors`: {1}}
	mustFail(t, spec, "holds no model")
	h.Files["model.safetensors.index.json"] = []byte(`{"weight_map": {"a": "../../../../out.safetensors"}}`)
	mustFail(t, spec, "which the repository does not hold")
	h.Files = map[string][]byte{"model.safetensors": {1}}
	h.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		w.Header().Set("ETag", `"../../../out"`)
		w.Header().Set("X-Linked-Size", "1")
		return r.Method == http.MethodHead
	}
	mustFail(t, spec, "does not answer as")
	h.Intercept, h.Commit = nil, "../../../out"
	mustFail(t, spec, "does not answer as")
	if got := filesUnder(h.Home); len(got) > 0 {
		t.Errorf("it wrote %q", got)
	}
}

func TestWithoutTheHub(t *testing.T) {
	h := newHub(t)
	t.Setenv("HF_HUB_CACHE", "$HF_HOME/elsewhere")
	t.Setenv("HF_HUB_OFFLINE", "yes")
	if mustFail(t, spec, filepath.Join(h.Home, "")+"/elsewhere, and HF_HUB_OFFLINE"); len(h.Requests()) > 0 {
		t.Error("it went online")
	}
	t.Setenv("HF_HUB_OFFLINE", "0")
	mustGetWeights(t)
	h.Intercept = func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(http.StatusBadGateway); return true }
	var warning string
	if err := Download(t.Context(), spec, Notes{Stale: func(s string) { warning = s }}); err != nil || !strings.Contains(warning, "taken from the cache") {
		t.Errorf("got %v and %q", err, warning)
	}
	h.Requests()
	t.Setenv("HF_HUB_OFFLINE", "1")
	if mustGetWeights(t); len(h.Requests()) > 0 {
		t.Error("it went online")
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{spec, spec + "@refs/pr/7/a/b.gguf:t", spec + "/a.gguf@v%2F1", spec + "@%2e%2e"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		a, err := parse(spec)
		if err != nil {
			return
		}
		for _, path := range []string{a.inCache("refs", a.revision), a.inCache("snapshots", a.path)} {
			if !strings.HasPrefix(path, a.inCache()+string(filepath.Separator)) {
				t.Errorf("%q leads to %s", spec, path)
			}
		}
	})
}
