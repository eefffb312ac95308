package converter_test

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// A program outside this module cannot name an internal type, so it could not declare a variable for such a field or result.
func TestPublicAPIHasNoInternalType(t *testing.T) {
	const module = "github.com/log2span/log2span/"
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		file, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", "{{.Export}}", path).Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(file)))
	})
	internal := regexp.MustCompile(`\S*/internal/\S*`)
	for _, path := range []string{"converter", "converter/tree", "pipeline", "spanmap"} {
		pkg, err := compiled.Import(module + path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				for _, shown := range typesShownBy(object) {
					if found := internal.FindString(types.Unalias(shown).String()); found != "" {
						t.Errorf("%s.%s shows %s", path, name, found)
					}
				}
			}
		}
	}
}

// typesShownBy returns the type of a declaration and, if it declares a type, those of its exported fields and methods.
func typesShownBy(object types.Object) []types.Type {
	own := object.Type()
	shown := []types.Type{own}
	if _, isType := object.(*types.TypeName); !isType {
		return shown
	}
	for method := range types.NewMethodSet(types.NewPointer(own)).Methods() {
		if method.Obj().Exported() {
			shown = append(shown, method.Type())
		}
	}
	structure, isStruct := own.Underlying().(*types.Struct)
	if !isStruct {
		return append(shown, own.Underlying())
	}
	for field := range structure.Fields() {
		if field.Exported() {
			shown = append(shown, field.Type())
		}
	}
	return shown
}
