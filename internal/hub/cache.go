package hub

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/shell"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// Companions are what a model needs beside its weights and their configuration, and its licence. An export copies them.
var Companions = []string{
	"tokenizer.json", "tokenizer_config.json", "tokenizer.model", "vocab.json", "merges.txt", "special_tokens_map.json", "added_tokens.json",
	"chat_template.jinja", "chat_template.json", "generation_config.json", "LICENSE", "LICENSE.txt", "LICENSE.md", "NOTICE",
}

// ModelFiles are all of a model's files but its weights.
var ModelFiles = append([]string{"config.json", "quantize_config.json", "quant_config.json"}, Companions...)

// pathSetting reads a variable of the environment as huggingface_hub does, with ~ and $NAME.
func pathSetting(name string) string {
	value := os.Getenv(name)
	if home, err := os.UserHomeDir(); err == nil && (value == "~" || strings.HasPrefix(filepath.ToSlash(value), "~/")) {
		value = home + value[1:]
	}
	return os.Expand(value, func(name string) string { return cmp.Or(os.Getenv(name), "$"+name) })
}

func homeFolder() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(pathSetting("HF_HOME"), filepath.Join(cmp.Or(pathSetting("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "huggingface"))
}

func cacheFolder() string {
	return cmp.Or(pathSetting("HF_HUB_CACHE"), pathSetting("HUGGINGFACE_HUB_CACHE"), filepath.Join(homeFolder(), "hub"))
}

func (a address) folderName() string { return "models--" + strings.ReplaceAll(a.repository, "/", "--") }

// inCache returns a path in the repository's folder.
func (a address) inCache(parts ...string) string {
	return filepath.Join(cacheFolder(), a.folderName(), filepath.Join(parts...))
}

// noWeights is the empty file by which the cache records that a folder has no model.safetensors.
func (a address) noWeights(commit string) string {
	return a.inCache(".no_exist", commit, a.path, "model.safetensors")
}

// Locate returns the file or folder in the cache that an address names, and its tensor, if it names one.
func Locate(spec string) (path, tensor string, err error) {
	a, err := parse(spec)
	if err != nil {
		return "", "", err
	}
	if path, ok := a.cached(); ok {
		return path, a.tensor, nil
	}
	return "", "", fmt.Errorf("%v has not been downloaded; %s", a,
		shell.Or("name it on the command line or at the lab's prompt first, as in: quantscope "+shell.Word(a.String()), "a browser cannot download it, so drop its folder here"))
}

func (a address) cached() (string, bool) {
	commit := a.revision
	if !commitForm.MatchString(commit) {
		text, _ := os.ReadFile(a.inCache("refs", a.revision))
		if commit = strings.TrimSpace(string(text)); !commitForm.MatchString(commit) {
			return "", false
		}
	}
	snapshot := a.inCache("snapshots", commit)
	var files []string
	_ = fs.WalkDir(os.DirFS(snapshot), ".", func(name string, _ fs.DirEntry, _ error) error {
		if isFile(filepath.Join(snapshot, name)) {
			files = append(files, name)
		}
		return nil
	})
	weights, err := a.weights(files)
	// A GGUF file that was once asked for by name must not pass for the float model beside it.
	ok := err == nil && (slices.Contains(files, a.path) || !isExport(weights[0]) || isFile(a.noWeights(commit)))
	return filepath.Join(snapshot, a.path), ok
}

func isFile(path string) bool {
	stat, err := os.Stat(path)
	return err == nil && stat.Mode().IsRegular()
}

// isExport reports whether a file is of a kind that holds its own configuration.
func isExport(name string) bool {
	return slices.Contains([]string{".gguf", ".onnx"}, strings.ToLower(path.Ext(name)))
}

// weights returns those of a repository's files that the address stands for: one file, an index, or a series of shards.
func (a address) weights(files []string) ([]string, error) {
	if slices.Contains(files, a.path) {
		return slices.DeleteFunc(slices.Clone(files), func(name string) bool { return tensorfile.SeriesOf(name) != tensorfile.SeriesOf(a.path) }), nil
	}
	var inFolder, models []string
	for _, name := range files {
		if path.Dir(name) == a.path && path.Base(name)[0] != '.' {
			inFolder = append(inFolder, path.Base(name))
		}
	}
	chosen := tensorfile.FolderChoice(inFolder)
	for i := range chosen {
		chosen[i] = path.Join(a.path, chosen[i])
	}
	if models = oneOfEachSeries(chosen); len(models) == 1 {
		return chosen, nil
	}
	problem := "holds several models"
	if len(models) == 0 {
		if problem = "holds no model"; len(inFolder) == 0 && a.path != "." {
			problem = "is not in the repository"
		}
		models = oneOfEachSeries(slices.DeleteFunc(slices.Clone(files), func(name string) bool { return len(tensorfile.FolderChoice([]string{path.Base(name)})) == 0 }))
	}
	if len(models) == 0 {
		return nil, fmt.Errorf("it %s", problem)
	}
	const most = 30
	if a.path = models[0]; len(models) > most {
		models = append(models[:most], "and more")
	}
	return nil, fmt.Errorf("it %s; name one as in %v, out of: %s", problem, a, strings.Join(models, ", "))
}

func oneOfEachSeries(names []string) []string {
	return slices.CompactFunc(slices.Sorted(slices.Values(names)), func(a, b string) bool { return tensorfile.SeriesOf(a) == tensorfile.SeriesOf(b) })
}

// Notes hear what a user should know of a download. Either may be nil.
type Notes struct {
	// Start is called once it is known how many bytes are to come, if any are.
	Start func(bytes int64, cache string)
	// Stale is told that the cache's copy is used without a check for a newer one, and why.
	Stale func(sentence string)
}
