package compat

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var recordAPI = flag.String("record-api", "", "write api.txt into this checkout of a release")

const module = "github.com/quantscope/quantscope/"

var publicPackages = []string{module + "quant", module + "cudabackend"}

func TestTheReleasedAPIIsKept(t *testing.T) {
	if *recordAPI != "" {
		facts := describeAPI(loadPackages(t, *recordAPI), nil)
		if err := os.WriteFile(filepath.Join(*recordAPI, "api.txt"), []byte(strings.Join(facts, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	packages := loadPackages(t, ".")
	eachRelease(t, func(t *testing.T, dir string) {
		released := readLines(t, filepath.Join(dir, "api.txt"))
		now := describeAPI(packages, released)
		for _, fact := range released {
			if !slices.Contains(now, fact) {
				t.Errorf("removed or changed: %s", fact)
			}
		}
	})
}

// loadPackages reads the compiler's export data for the public packages of the module in dir.
func loadPackages(t *testing.T, dir string) (packages []*types.Package) {
	t.Helper()
	imports := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		list := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path)
		list.Dir, list.Stderr = dir, os.Stderr
		file, err := list.Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(file)))
	})
	for _, path := range publicPackages {
		pkg, err := imports.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		packages = append(packages, pkg)
	}
	return packages
}

// describeAPI returns one line for each fact that a program may rely on, so a
// compatible change only adds lines. A type goes by its released name, which
// lets it move or be renamed behind an alias.
func describeAPI(packages []*types.Package, released []string) (facts []string) {
	releasedName := map[string]string{}
	for _, pkg := range packages {
		for _, name := range pkg.Scope().Names() {
			object := pkg.Scope().Lookup(name)
			if !object.Exported() {
				continue
			}
			name = pkg.Name() + "." + name
			facts = append(facts, describeObject(name, object)...)
			if named, ok := types.Unalias(object.Type()).(*types.Named); ok && slices.Contains(released, "type "+name) {
				releasedName[typeString(named)] = name
			}
		}
	}
	qualified := regexp.MustCompile(`\w+\.\w+`)
	for i, fact := range facts {
		facts[i] = qualified.ReplaceAllStringFunc(fact, func(name string) string {
			if old, ok := releasedName[name]; ok {
				return old
			}
			return name
		})
	}
	return facts
}

func describeObject(name string, object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("const %s %s = %s", name, typeString(object.Type()), object.Val().ExactString())}
	case *types.Var:
		return []string{fmt.Sprintf("var %s %s", name, typeString(object.Type()))}
	case *types.Func:
		return []string{"func " + name + signature(object.Signature())}
	default:
		return describeType(name, object.Type())
	}
}

func describeType(name string, typ types.Type) []string {
	facts := []string{"type " + name}
	if types.Comparable(typ) {
		facts = append(facts, "type "+name+" is comparable")
	}
	if fields, ok := typ.Underlying().(*types.Struct); ok {
		facts = append(facts, "type "+name+" is a struct")
		for field := range fields.Fields() {
			if field.Exported() {
				facts = append(facts, fmt.Sprintf("field %s.%s %s", name, field.Name(), typeString(field.Type())))
			}
		}
	} else {
		facts = append(facts, "type "+name+" is "+typeString(typ.Underlying()))
	}
	addMethods := func(receiver string, typ types.Type) {
		for method := range types.NewMethodSet(typ).Methods() {
			if f := method.Obj().(*types.Func); f.Exported() {
				facts = append(facts, fmt.Sprintf("method (%s) %s%s", receiver, f.Name(), signature(f.Signature())))
			}
		}
	}
	addMethods(name, typ)
	addMethods("*"+name, types.NewPointer(typ))
	return facts
}

// signature leaves out the parameters' names, on which no caller depends.
func signature(s *types.Signature) string {
	unnamed := func(tuple *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range tuple.Variables() {
			vars = append(vars, types.NewParam(token.NoPos, nil, "", v.Type()))
		}
		return types.NewTuple(vars...)
	}
	bare := types.NewSignatureType(nil, nil, nil, unnamed(s.Params()), unnamed(s.Results()), s.Variadic())
	return strings.TrimPrefix(typeString(bare), "func")
}

func typeString(typ types.Type) string { return types.TypeString(typ, (*types.Package).Name) }
