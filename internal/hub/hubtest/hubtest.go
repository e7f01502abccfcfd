// Package hubtest is a Hugging Face Hub on loopback, for tests.
package hubtest

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Repository is the only one that the hub holds.
const Repository = "owner/name"

// Hub serves small files itself, and sends for the others to a second server, as the real one does.
// Its fields may be changed between downloads.
type Hub struct {
	Files  map[string][]byte
	Commit string
	// Intercept sees each request to either server first, and reports whether it has answered.
	Intercept func(w http.ResponseWriter, r *http.Request) bool
	Home      string // HF_HOME

	Server, Storage *httptest.Server
	mu              sync.Mutex
	requests        []*http.Request
}

// New starts a hub, and points the environment at it and at an empty cache.
func New(t *testing.T, files map[string][]byte) *Hub {
	h := &Hub{Files: files, Commit: strings.Repeat("c0", 20), Home: t.TempDir()}
	h.Server, h.Storage = h.start(t, h.serve), h.start(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"not-the-hash"`)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(h.Files[r.URL.Path[1:]]))
	})
	for name := range strings.FieldsSeq(`HF_HUB_CACHE HUGGINGFACE_HUB_CACHE HF_HUB_OFFLINE TRANSFORMERS_OFFLINE
		HF_TOKEN HUGGING_FACE_HUB_TOKEN HF_TOKEN_PATH HF_HUB_DISABLE_IMPLICIT_TOKEN HF_HUB_DOWNLOAD_TIMEOUT`) {
		t.Setenv(name, "")
	}
	t.Setenv("HF_ENDPOINT", h.Server.URL)
	t.Setenv("HF_HOME", h.Home)
	return h
}

func (h *Hub) start(t *testing.T, serve http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		h.requests = append(h.requests, r.Clone(t.Context()))
		intercept := h.Intercept
		h.mu.Unlock()
		if intercept == nil || !intercept(w, r) {
			serve(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

// Requests returns those since the last call.
func (h *Hub) Requests() (requests []*http.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	requests, h.requests = h.requests, nil
	return requests
}

// Refuse answers with one of the Hub's error codes.
func Refuse(w http.ResponseWriter, status int, code string) {
	w.Header().Set("X-Error-Code", code)
	w.WriteHeader(status)
}

func (h *Hub) serve(w http.ResponseWriter, r *http.Request) {
	revision, isList := strings.CutPrefix(r.URL.EscapedPath(), "/api/models/"+Repository+"/revision/")
	name, isFile := strings.CutPrefix(r.URL.Path, "/"+Repository+"/resolve/"+h.Commit+"/")
	content, exists := h.Files[name]
	switch {
	case isList && !slices.Contains([]string{"main", "v1", "refs%2Fpr%2F7", h.Commit}, revision):
		Refuse(w, http.StatusNotFound, "RevisionNotFound")
	case isList:
		var siblings []map[string]string
		for name := range h.Files {
			siblings = append(siblings, map[string]string{"rfilename": name})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"sha": h.Commit, "siblings": siblings})
	case !isFile:
		Refuse(w, http.StatusUnauthorized, "")
	case !exists:
		Refuse(w, http.StatusNotFound, "EntryNotFound")
	case path.Ext(name) == ".json":
		w.Header().Set("ETag", fmt.Sprintf(`W/"%x"`, sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	default:
		w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
		w.Header().Set("X-Linked-Size", strconv.Itoa(len(content)))
		http.Redirect(w, r, h.Storage.URL+"/"+name+"?signature=secret", http.StatusFound)
	}
}
