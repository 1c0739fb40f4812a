// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: reposerver/repository/repository.go, util/glob/glob.go

package native

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"go.yaml.in/yaml/v3"

	"argocd-chain/chain/argocd"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/text"
	"argocd-chain/internal/cli/internal/yamlnode"
	"argocd-chain/plugins/jsonnet"
)

// DirectorySettings is spec.source.directory.
type DirectorySettings struct {
	Recurse                bool            `json:"recurse"`
	Include                string          `json:"include"`
	Exclude                string          `json:"exclude"`
	DisableExtensionFilter bool            `json:"disableExtensionFilter"`
	Jsonnet                json.RawMessage `json:"jsonnet"`
}

// Listing is the files of a directory source, by path from its folder and in Argo CD's order.
type Listing struct {
	DirectorySettings
	// Chosen are those that Argo CD reads, and Others the rest. A jsonnet file that it skips for its mark is in neither.
	Chosen, Others []string
}

// IsJsonnet reports whether Argo CD evaluates a chosen file.
func IsJsonnet(name string) bool { return path.Ext(name) == ".jsonnet" }

// List finds the files. It reads none but jsonnet's.
func (t *Translation) List() (Listing, error) {
	var listing Listing
	if t.Files == nil {
		return listing, fault.New("a chart with directory settings cannot be rendered here")
	}
	fields := t.settings("directory", t.Source.Directory, nil, reflect.TypeFor[DirectorySettings]())
	if len(fields.Content) > 0 && json.Unmarshal(t.Source.Directory, &listing.DirectorySettings) != nil {
		return listing, fault.New("a field of directory has the wrong type").Hint("recurse is true or false; include and exclude are one string each")
	}
	isIncluded, isExcluded := matcher(listing.Include), matcher(listing.Exclude)
	err := fs.WalkDir(t.Files, t.Dir, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && file != t.Dir && (!listing.Recurse || entry.Name() == ".git"):
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		name := strings.TrimPrefix(file, t.Dir+"/")
		isMatched := (listing.DisableExtensionFilter || slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, path.Ext(file))) &&
			(listing.Include == "" || isIncluded(name)) && (listing.Exclude == "" || !isExcluded(name))
		if !isMatched || t.leadsToNoFile(file, entry) {
			listing.Others = append(listing.Others, name)
		} else if !t.isMarkedProgram(file) {
			listing.Chosen = append(listing.Chosen, name)
		}
		return nil
	})
	return listing, err
}

// matcher follows Argo CD: * crosses folders, and a broken pattern matches nothing.
func matcher(pattern string) func(name string) bool {
	compiled, err := glob.Compile(pattern)
	return func(name string) bool { return err == nil && compiled.Match(name) }
}

func (t *Translation) leadsToNoFile(file string, entry fs.DirEntry) bool {
	if entry.Type().IsRegular() {
		return false
	}
	info, err := t.Files.Stat(file)
	return errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular()
}

// isMarkedProgram is for jsonnet alone. The manifests stage looks for the mark itself.
func (t *Translation) isMarkedProgram(file string) bool {
	if !IsJsonnet(file) {
		return false
	}
	data, _ := text.Read(t.Files.ReadFile, file) // the render reports a file that cannot be read
	return bytes.Contains(data, []byte(argocd.SkipMark))
}

// Directory translates the source into stages that name today's files, in Argo CD's order.
func (t *Translation) Directory() ([]Stage, error) {
	listing, err := t.List()
	var stages []Stage
	for rest := listing.Chosen; err == nil && len(rest) > 0; {
		length := slices.IndexFunc(rest, func(name string) bool { return IsJsonnet(name) != IsJsonnet(rest[0]) })
		if length < 0 {
			length = len(rest)
		}
		if files := yamlnode.Of(map[string][]string{"files": rest[:length]}); IsJsonnet(rest[0]) {
			stages = append(stages, t.Jsonnet(listing, files))
		} else {
			stages = append(stages, Stage{"manifests", files})
		}
		rest = rest[length:]
	}
	return stages, err
}

// Jsonnet returns the stage that evaluates files with the source's settings. selection is the fields that choose them.
func (t *Translation) Jsonnet(listing Listing, selection *yaml.Node) Stage {
	var written *yaml.Node
	if t.Written != nil {
		written = yamlnode.Get(t.Written, "directory")
	}
	fields := t.settings("jsonnet", listing.Jsonnet, written, reflect.TypeFor[jsonnet.Config](), "files", "ignoreMissingFiles", "exclude", "skipMarked")
	fields.Content = slices.Concat(selection.Content, fields.Content)
	for _, variable := range slices.Concat(yamlnode.Get(fields, "extVars").Content, yamlnode.Get(fields, "tlas").Content) {
		t.expand("the jsonnet variable "+yamlnode.Get(variable, "name").Value, yamlnode.Get(variable, "value"))
	}
	libs := yamlnode.Get(fields, "libs")
	libs.Content = slices.DeleteFunc(libs.Content, func(lib *yaml.Node) bool {
		name := path.Join(".", strings.TrimLeft(lib.Value, "/"))
		yamlnode.SetText(lib, "/"+name)
		// One that leads outside stays, for the render to refuse.
		_, err := t.Files.Stat(name)
		isMissing := fs.ValidPath(name) && errors.Is(err, fs.ErrNotExist)
		if isMissing {
			t.Notes = append(t.Notes, fault.New("the jsonnet library folder %q is left out, since it does not exist", name))
		}
		return isMissing
	})
	if len(libs.Content) == 0 {
		yamlnode.Unset(fields, "libs")
	}
	return Stage{"jsonnet", fields}
}
