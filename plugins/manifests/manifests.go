// Package manifests is the stage that adds plain YAML and JSON files to the stream.
package manifests

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"

	"argocd-chain/chain"
	"argocd-chain/chain/argocd"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
	"argocd-chain/chain/text"
	"argocd-chain/chain/workcopy"
)

// Kind is the manifests stage.
var Kind = chain.Kind{
	Name:      "manifests",
	Summary:   "Adds the objects of plain YAML and JSON files.",
	New:       func() chain.Stage { return &Config{} },
	Inference: chain.Inference{Fallback: true},
}

// Config is the stage's fields.
type Config struct {
	Files []string `json:"files" doc:"Files or globs to read. The default is the YAML and JSON files of the chain's own folder."`
	chain.OptionalFiles
	chain.ExcludedFiles
}

// Check implements chain.Stage.
func (c *Config) Check(checker *chain.Checker) chain.Role {
	if c.Files != nil && len(c.Files) == 0 {
		checker.Report(fault.New("files is empty").At("files").Hint("list a file, or remove files to read the folder's own"))
	}
	c.CheckExclude(checker)
	return chain.Renderer
}

// Run implements chain.Stage.
func (c *Config) Run(_ context.Context, step *chain.Step) ([]object.Object, error) {
	if step.IsNative() {
		return c.readNative(step)
	}
	names, err := c.GlobFiles(step, c.Files)
	if c.Files == nil {
		names, err = c.folderFiles(step)
	}
	if err != nil {
		return nil, err
	}
	var objects []object.Object
	var faults fault.List
	for _, name := range names {
		if c.Excludes(step, name) {
			continue
		}
		found, err := read(step, name, c.isNamed(step, name))
		objects, faults = append(objects, found...), append(faults, fault.All(err)...)
	}
	return objects, faults.Err()
}

// isNamed reports whether files lists a file by its own path, and not through a glob.
func (c *Config) isNamed(step *chain.Step, name string) bool {
	return slices.ContainsFunc(c.Files, func(written string) bool {
		listed, _ := step.Path(written) // Glob has passed it
		return listed == name
	})
}

func (c *Config) folderFiles(step *chain.Step) ([]string, error) {
	entries, err := step.Files.ReadDir(step.Dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, e := range entries {
		name := path.Join(step.Dir, e.Name())
		switch extension := strings.ToLower(path.Ext(name)); {
		case e.IsDir() || step.IsChainFile(name) || c.Excludes(step, name):
		case extension == ".yaml" || extension == ".yml" || extension == ".json":
			names = append(names, name)
		case extension == ".jsonnet":
			// Argo CD's directory source would render it.
			return nil, fault.New("%s would be left out", e.Name()).Hint("in a chain file, list the plain files under files, and add a jsonnet stage")
		}
	}
	return names, nil
}

func read(step *chain.Step, name string, isNamed bool) ([]object.Object, error) {
	shown := step.Rel(name)
	data, err := text.Read(step.Files.Peek, name)
	if err != nil {
		return nil, step.Unreadable("file", shown, err)
	}
	// Such as .sops.yaml and .argocd-source.yaml.
	isSettings := strings.HasPrefix(path.Base(name), ".") && !bytes.Contains(data, []byte("apiVersion"))
	if !isNamed && (isSettings || bytes.Contains(data, []byte(argocd.SkipMark))) {
		return nil, nil
	}
	step.Files.Mark(name, workcopy.UseContent)
	objects, err := object.Parse(data)
	if err != nil {
		e := fault.From(fault.Within(err, "%s", shown))
		if !isNamed && e.Code == fault.NotAnObject {
			e = e.Hint("if the file is no manifest, list the others under files, or put # %s in it", argocd.SkipMark)
		}
		return nil, e
	}
	for _, o := range objects {
		if o.Group() == "kustomize.config.k8s.io" || o.APIVersion == chain.APIVersion {
			return nil, fault.New("%s is a %s, which is no object for a cluster", shown, o.Kind).
				Hint("list the other files under files; a kustomization needs a kustomize stage")
		}
	}
	return objects, nil
}
