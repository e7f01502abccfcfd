//go:build !js

package hub

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/atomicfile"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

const maxIndex = 64 << 20 // bytes of a list of files or of shards

// Download brings what an address names into the cache, or up to date, so that [Locate] finds it.
// Its steps are kilobytes. If the Hub cannot be asked, a copy in the cache will do.
func Download(ctx context.Context, spec string, notes Notes) error {
	a, err := parse(spec)
	if err != nil {
		return err
	}
	_, cached := a.cached()
	if isSet("HF_HUB_OFFLINE") || isSet("TRANSFORMERS_OFFLINE") {
		if !cached {
			return fmt.Errorf("%v is not in %s, and HF_HUB_OFFLINE forbids a download", a, cacheFolder())
		}
		return nil
	}
	d := &download{address: a}
	if d.client, err = newClient(); err == nil {
		defer d.client.transport.CloseIdleConnections()
		if d.commit, d.files, err = d.client.list(ctx, a); err == nil {
			err = d.run(ctx, notes)
		} else if cached && ctx.Err() == nil {
			if notes.Stale != nil {
				notes.Stale(fmt.Sprintf("%v is taken from the cache: %v", a, err))
			}
			return nil
		}
	}
	if err != nil {
		return fmt.Errorf("cannot download %v: %w", a, cmp.Or(ctx.Err(), err))
	}
	return nil
}

type download struct {
	address
	client *client
	commit string
	files  []string // all that the repository holds
}

func (d *download) run(ctx context.Context, notes Notes) error {
	weights, err := d.weights(d.files)
	if err != nil {
		return err
	}
	beside := func(name string) string { return path.Join(path.Dir(weights[0]), name) }
	var wanted []string
	for _, name := range d.files {
		// Given a shard, the reader looks for its index. An ONNX file may keep its weights in another.
		if len(weights) > 1 && strings.HasSuffix(name, path.Ext(weights[0])+".index.json") && name == beside(path.Base(name)) ||
			name == weights[0]+"_data" || name == weights[0]+".data" ||
			!isExport(weights[0]) && name == beside(path.Base(name)) && slices.Contains(ModelFiles, path.Base(name)) {
			wanted = append(wanted, name)
		}
	}
	if strings.HasSuffix(weights[0], ".index.json") {
		shards, err := d.shards(ctx, weights[0])
		if err != nil {
			return err
		}
		wanted = append(wanted, shards...)
	}
	// What Locate looks for comes last, so that it never finds half a model.
	if err := d.fetch(ctx, append(wanted, weights...), notes); err != nil {
		return err
	}
	if isExport(weights[0]) && !slices.Contains(d.files, d.path) {
		err = record(d.noWeights(d.commit), "")
	}
	if err == nil && d.revision != d.commit {
		err = record(d.inCache("refs", d.revision), d.commit)
	}
	return err
}

// shards returns the files that an index names.
func (d *download) shards(ctx context.Context, index string) (names []string, err error) {
	text, err := os.ReadFile(d.inSnapshot(index))
	if err != nil {
		if text, err = d.client.read(ctx, d.url(index)); err != nil {
			return nil, fmt.Errorf("%s: %w", index, err)
		}
	}
	for _, shard := range slices.Compact(slices.Sorted(maps.Values(tensorfile.ShardIndex(text)))) {
		name := path.Join(path.Dir(index), shard)
		if !isInside(shard) || !slices.Contains(d.files, name) {
			return nil, fmt.Errorf("%s names the shard %s, which the repository does not hold", index, safetext.Quoted(shard))
		}
		names = append(names, name)
	}
	return names, nil
}

func (d *download) url(name string) string {
	return d.client.url(d.repository + "/resolve/" + d.commit + "/" + name)
}

func (d *download) inSnapshot(name string) string { return d.inCache("snapshots", d.commit, name) }

// fetch gets the files that the snapshot lacks, in order.
func (d *download) fetch(ctx context.Context, names []string, notes Notes) error {
	names = slices.DeleteFunc(names, func(name string) bool { return isFile(d.inSnapshot(name)) })
	blobs := make([]blob, len(names))
	var done, total, toCome int64
	for i, name := range names {
		b, err := d.client.describe(ctx, d.url(name))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		b.path, b.lock = d.inCache("blobs", b.etag), filepath.Join(cacheFolder(), ".locks", d.folderName(), b.etag+".lock")
		blobs[i], total, toCome = b, total+b.size, toCome+max(b.missing(), 0)
	}
	if toCome > 0 && notes.Start != nil {
		notes.Start(toCome, cacheFolder())
	}
	for i, b := range blobs {
		b.progress = func(bytes int64) { _ = job.Step(ctx, int((done+bytes)/1000), int(total/1000)) }
		if err := b.install(ctx, d.client, d.inSnapshot(names[i])); err != nil {
			return fmt.Errorf("%s: %w", names[i], err)
		}
		done += b.size
	}
	return nil
}

// record writes a small file unless it is as it should be, since a full cache may be read-only.
func record(path, text string) error {
	if old, err := os.ReadFile(path); err == nil && string(old) == text {
		return nil
	}
	return cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), atomicfile.Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}))
}
