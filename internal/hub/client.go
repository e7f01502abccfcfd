//go:build !js

package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quantscope/quantscope/internal/safetext"
)

// client speaks to the Hub, or to the mirror that HF_ENDPOINT names.
type client struct {
	endpoint  *url.URL
	token     string
	timeout   time.Duration // for the next byte
	transport *http.Transport
}

func isSet(name string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv(name)))
}

func newClient() (*client, error) {
	endpoint, err := url.Parse(strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"))
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "https" && endpoint.Scheme != "http" {
		return nil, errors.New("HF_ENDPOINT must be an address that starts with https:// or http://")
	}
	c := &client{endpoint: endpoint, timeout: 15 * time.Second, transport: http.DefaultTransport.(*http.Transport).Clone()}
	if timeout, err := time.ParseDuration(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT") + "s"); err == nil && timeout > 0 {
		c.timeout = timeout
	}
	if isSet("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
		return c, nil
	}
	if c.token = strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), os.Getenv("HUGGING_FACE_HUB_TOKEN"))); c.token == "" {
		saved, _ := os.ReadFile(cmp.Or(pathSetting("HF_TOKEN_PATH"), filepath.Join(homeFolder(), "token")))
		c.token = strings.TrimSpace(strings.TrimPrefix(string(saved), "\ufeff"))
	}
	return c, nil
}

func (c *client) url(path string) string {
	return c.endpoint.String() + (&url.URL{Path: "/" + path}).EscapedPath()
}

// RoundTrip adds the token to each hop that goes to the endpoint itself. Left
// to net/http, a redirect would carry it to other ports and to subdomains.
func (c *client) RoundTrip(r *http.Request) (*http.Response, error) {
	if c.token != "" && r.URL.Scheme == c.endpoint.Scheme && strings.EqualFold(r.URL.Host, c.endpoint.Host) {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+c.token)
	}
	return c.transport.RoundTrip(r)
}

// redirect ends a HEAD at the answer that describes a large file, which another host serves.
func redirect(r *http.Request, via []*http.Request) error {
	if r.Method == http.MethodHead && r.Response.Header.Get("X-Linked-Size") != "" {
		return http.ErrUseLastResponse
	} else if len(via) >= 10 {
		return errors.New("the server redirects without end")
	}
	return nil
}

var errCut = errors.New("the connection was cut")

// do asks for the bytes from an offset on. It gives up on a server that stays silent, also within the body.
func (c *client) do(ctx context.Context, method, address string, from int64) (*http.Response, error) {
	body := &watchedBody{timeout: c.timeout}
	body.ctx, body.cancel = context.WithCancelCause(ctx)
	request, err := http.NewRequestWithContext(body.ctx, method, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"User-Agent": {"quantscope"}, "Accept-Encoding": {"identity"}}
	if from > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	body.timer = time.AfterFunc(c.timeout, func() { body.cancel(fmt.Errorf("the server sent nothing for %v", c.timeout)) })
	defer body.timer.Stop()
	response, err := (&http.Client{Transport: c, CheckRedirect: redirect}).Do(request)
	if err != nil {
		defer body.cancel(nil)
		return nil, cmp.Or(context.Cause(body.ctx), errors.Unwrap(err), err) // without the address, which may be signed
	}
	if body.ReadCloser, response.Body = response.Body, body; response.StatusCode >= http.StatusBadRequest {
		_ = body.Close()
		return nil, c.refusal(response)
	}
	return response, nil
}

type watchedBody struct {
	io.ReadCloser
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	timeout time.Duration
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.timeout)
	defer b.timer.Stop()
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = cmp.Or(context.Cause(b.ctx), errCut)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}

func (c *client) refusal(r *http.Response) error {
	advice := "set HF_TOKEN, or run: hf auth login"
	if c.token != "" {
		advice = "check that your token is valid, and may read it"
	}
	switch code := r.Header.Get("X-Error-Code"); {
	case code == "GatedRepo":
		return fmt.Errorf("the repository is gated; accept its terms on its page, and %s", advice)
	case code == "RevisionNotFound":
		return errors.New("the repository has no such revision")
	case code == "RepoNotFound" || r.StatusCode == http.StatusUnauthorized: // the Hub does not tell the two apart
		return fmt.Errorf("there is no such repository, or it is private; if so, %s", advice)
	case r.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		return errCorrupt
	}
	text := fmt.Sprintf("%s answers %d %s", r.Request.URL.Host, r.StatusCode, http.StatusText(r.StatusCode))
	if message := r.Header.Get("X-Error-Message"); message != "" {
		text += ": " + safetext.Quoted(message)
	}
	return errors.New(text)
}

// read returns a small document.
func (c *client) read(ctx context.Context, address string) ([]byte, error) {
	response, err := c.do(ctx, http.MethodGet, address, 0)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxIndex+1))
	if len(text) > maxIndex {
		return nil, fmt.Errorf("the server's list is longer than the limit of %d MiB", maxIndex>>20)
	}
	return text, err
}

func (c *client) errNoHub() error {
	return fmt.Errorf("%s does not answer as a Hugging Face Hub does", c.endpoint.Host)
}

// list returns the commit that a revision stands for, and those of its files whose names are safe.
func (c *client) list(ctx context.Context, a address) (commit string, files []string, err error) {
	text, err := c.read(ctx, c.url("api/models/"+a.repository+"/revision/")+url.PathEscape(a.revision))
	if err != nil {
		return "", nil, err
	}
	var info struct {
		SHA      string
		Siblings []struct{ RFilename string }
	}
	if json.Unmarshal(text, &info) != nil || !commitForm.MatchString(info.SHA) || commitForm.MatchString(a.revision) && info.SHA != a.revision {
		return "", nil, c.errNoHub()
	}
	for _, file := range info.Siblings {
		if isInside(file.RFilename) {
			files = append(files, file.RFilename)
		}
	}
	return info.SHA, files, nil
}

// etagForm also keeps a blob's name harmless.
var etagForm = regexp.MustCompile(`^(?:W/)?"?([\w-]{1,128})"?$`)

// describe asks for a file's size and hash.
func (c *client) describe(ctx context.Context, address string) (blob, error) {
	response, err := c.do(ctx, http.MethodHead, address, 0)
	if err != nil {
		return blob{}, err
	}
	_ = response.Body.Close()
	etag := response.Header.Get("ETag")
	for hop := response; hop != nil; hop = hop.Request.Response {
		etag = cmp.Or(hop.Header.Get("X-Linked-Etag"), etag)
	}
	size, err := strconv.ParseUint(cmp.Or(response.Header.Get("X-Linked-Size"), response.Header.Get("Content-Length")), 10, 48)
	if match := etagForm.FindStringSubmatch(etag); err == nil && match != nil {
		return blob{url: address, etag: match[1], size: int64(size)}, nil
	}
	return blob{}, c.errNoHub()
}
