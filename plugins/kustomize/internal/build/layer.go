// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/loader/fileloader.go

package build

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"sigs.k8s.io/kustomize/api/ifc"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/host"
	"argocd-chain/chain/text"
	"argocd-chain/chain/workcopy"
	"argocd-chain/plugins/internal/remote"
	"argocd-chain/plugins/kustomize/internal/nodes"
)

// layer is one kustomization in its place. It is the only way from a build to a file.
type layer struct {
	*builder
	types.Kustomization
	parent *layer

	// files is the working copy or, inside a remote base, that repository alone.
	files *workcopy.FS
	from  repository
	// dir has no links in it. file is the kustomization's path, and empty where a
	// stage's fields are the whole of it.
	dir, file string

	// origin is nil unless the top kustomization has buildMetadata.
	origin *resource.Origin
	// stageFields maps the entries that the stage added to their place in the stage.
	stageFields map[string]string
}

// top returns the kustomization that the stage builds.
func (l *layer) top() *layer {
	if l.parent == nil {
		return l
	}
	return l.parent.top()
}

// locate returns the path from the root of something that the kustomization names.
func (l *layer) locate(location string) (string, error) {
	name := path.Join(l.dir, location)
	if path.IsAbs(location) {
		name = path.Join(".", strings.TrimLeft(location, "/"))
	}
	if !fs.ValidPath(name) {
		return "", fault.New("%q %v", location, workcopy.ErrOutside)
	}
	return name, nil
}

// show words a path from the root for a message.
func (l *layer) show(name string) string {
	if l.from.url != "" {
		return host.DisplayURL(l.from.url) + "//" + name
	}
	return l.step.Rel(name)
}

// load returns the bytes of a file or a URL.
func (l *layer) load(location string) ([]byte, error) {
	if isWebURL(location) {
		return remote.Base(l.ctx, l.step, location)
	}
	name, err := l.locate(location)
	if err != nil {
		return nil, err
	}
	data, err := l.files.ReadFile(name)
	return data, l.fileError(err, location, name)
}

// loadYAML is load for what the library will parse.
func (l *layer) loadYAML(location string) ([]byte, error) {
	data, err := text.Read(l.load, location)
	if err != nil {
		return nil, err
	}
	return data, nodes.CheckAliases(data)
}

// loadSettings is loadYAML for a file of replacements or configurations.
func (l *layer) loadSettings(location string) ([]byte, error) {
	data, err := l.loadYAML(location)
	if err != nil {
		return nil, err
	}
	return data, l.step.Strict(l.inFile(checkSettings(data), location))
}

func (l *layer) fileError(err error, location, name string) error {
	if err == nil {
		return nil
	}
	if strings.Contains(location, "\n") {
		return fault.New("it is neither a path nor valid YAML")
	}
	if errors.Is(err, fs.ErrNotExist) {
		e := fault.New("%q does not exist", location)
		entries, _ := l.files.ReadDir(path.Dir(name))
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		if near := fault.Nearest(path.Base(name), names); near != "" {
			return e.DidYouMean(path.Join(path.Dir(location), near))
		}
		return e
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fault.New("%q: %v", location, err)
}

// enter opens the kustomization of a base or a component.
func (l *layer) enter(location string) (*layer, error) {
	child := &layer{builder: l.builder, parent: l, files: l.files, from: l.from}
	var name string
	var err error
	if base, isRemote := parseRemoteBase(location); isRemote {
		child.from, name = base.repository, base.dir
		child.files, err = l.fetch(base.repository)
	} else if err = l.checkFolderName(location); err == nil {
		name, err = l.locate(location)
	}
	if err != nil {
		return nil, err
	}
	if child.dir, err = child.files.Resolve(name); err != nil {
		return nil, child.fileError(err, child.displayed(location), name)
	}
	if err := child.checkCycle(); err != nil {
		return nil, err
	}
	file, err := FindKustomization(child.files, child.dir)
	if err == nil && file == "" {
		err = fault.New("it is not a folder with a kustomization.yaml")
	}
	if err != nil {
		return nil, fault.Within(err, "%q", child.displayed(location))
	}
	child.file = path.Join(child.dir, file)
	if l.origin != nil {
		child.origin = l.origin.Append(location)
	}
	return child, nil
}

// displayed returns a location without what a URL may hold of credentials.
func (l *layer) displayed(location string) string {
	if strings.Contains(location, "://") {
		return host.DisplayURL(location)
	}
	return location
}

// inFile puts a location before err, unless the text was inline.
func (l *layer) inFile(err error, location string) error {
	if location == "" {
		return err
	}
	return fault.Within(err, "%s", l.displayed(location))
}

// checkCycle has kustomize's rule, which also refuses a base that merely lies above its user.
func (l *layer) checkCycle() error {
	for user := l.parent; user != nil; user = user.parent {
		if user.files == l.files && (l.dir == "." || user.dir == l.dir || strings.HasPrefix(user.dir, l.dir+"/")) {
			return fault.New("cycle: %q is or contains %q, which uses it", l.show(l.dir), l.show(user.dir)).
				Hint("keep a base beside or below the kustomizations that use it")
		}
	}
	return nil
}

// libraryLoader lets the library's plugins read through a layer.
type libraryLoader struct {
	layer *layer
	read  func(location string) ([]byte, error)
}

func (l libraryLoader) Load(location string) ([]byte, error) { return l.read(location) }
func (l libraryLoader) Root() string                         { return path.Join("/", l.layer.dir) }
func (l libraryLoader) Repo() string                         { return "" }
func (l libraryLoader) Cleanup() error                       { return nil }
func (l libraryLoader) New(string) (ifc.Loader, error)       { return nil, errors.ErrUnsupported }
