package chain

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/text"
)

var (
	chainFileNames     = []string{"chain.yaml", "chain.yml"}
	kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}
)

// IsChainFileName reports whether a file of this name is its folder's chain.
func IsChainFileName(name string) bool { return slices.Contains(chainFileNames, name) }

// source is the text of a chain, wherever it came from.
type source struct {
	// label is how errors name it; empty for an inferred chain, which has no lines.
	label string
	// file is its name from the root, if it is a file.
	file string
	text []byte
	// isFoldersOwn is set for the chain that the Application's folder has or implies.
	isFoldersOwn bool
}

// locateForApp finds the chain that an Application's parameters name, or else its folder's.
func (f folder) locateForApp(parameters []Parameter) (source, error) {
	chosen := map[string]string{}
	for _, p := range parameters {
		if p.Name != ParameterChain && p.Name != ParameterChainFile {
			continue
		}
		if p.Array != nil || p.Map != nil {
			return source{}, fault.New("parameter %q must be a string", p.Name)
		}
		if p.String != nil && *p.String != "" {
			chosen[p.Name] = *p.String
		}
	}
	inline, file := chosen[ParameterChain], chosen[ParameterChainFile]
	switch {
	case inline != "" && file != "":
		return source{}, fault.New("the parameters %q and %q are both given", ParameterChain, ParameterChainFile).Hint("remove one")
	case inline != "":
		return source{label: "inline chain", text: []byte(inline)}, nil
	case file != "":
		return f.readChain(file)
	}
	own, err := f.locate()
	own.isFoldersOwn = true
	return own, err
}

func (f folder) readChain(file string) (source, error) {
	data, err := f.ReadFile("chain file", file)
	if err != nil {
		return source{}, err
	}
	name, err := f.Path(file)
	return source{label: f.Rel(name), file: name, text: data}, err
}

// locate finds the folder's chain file, or infers a chain from its other files.
func (f folder) locate() (source, error) {
	entries, err := f.Files.ReadDir(f.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return source{}, fault.New("the folder %q does not exist", f.Dir)
	} else if err != nil {
		return source{}, err
	}
	var names, exact []string
	for _, e := range entries {
		if !e.IsDir() {
			names = append(names, e.Name())
		}
	}
	for _, name := range names {
		if IsChainFileName(name) {
			exact = append(exact, name)
		} else if IsChainFileName(strings.ToLower(name)) {
			return source{}, nearMiss(name, chainFileNames[0])
		}
	}
	switch len(exact) {
	case 0:
		return f.infer(names)
	case 1:
		return f.readChain(exact[0])
	}
	return source{}, fault.New("both chain.yaml and chain.yml exist").Hint("remove one")
}

func nearMiss(name, right string) error {
	e := fault.New("the file's name is nearly %s, and so would not be used", right).Hint("rename it to %s", right)
	e.File = name
	return e
}

func (f folder) infer(names []string) (source, error) {
	hasChart := slices.Contains(names, "Chart.yaml")
	hasKustomization := slices.ContainsFunc(names, func(name string) bool { return slices.Contains(kustomizationNames, name) })
	for _, name := range names {
		switch lower := strings.ToLower(name); {
		case f.isMisnamedChain(name):
			return source{}, nearMiss(name, chainFileNames[0])
		case !hasChart && (lower == "chart.yaml" || lower == "chart.yml") && slices.Contains(names, "values.yaml"):
			return source{}, nearMiss(name, "Chart.yaml")
		case !hasKustomization && (lower == "kustomization.yaml" || lower == "kustomization.yml" || lower == "kustomization"):
			return source{}, nearMiss(name, kustomizationNames[0])
		}
	}
	var stages []string
	if hasChart {
		stages = append(stages, "helm: {}")
	}
	if hasKustomization {
		stages = append(stages, "kustomize: {}")
	}
	if stages == nil {
		stages = append(stages, "manifests: {}")
	}
	return source{text: []byte("{apiVersion: " + APIVersion + ", kind: Chain, stages: [" + strings.Join(stages, ", ") + "]}")}, nil
}

// isMisnamedChain goes by content too, since chains.yaml may well be a manifest.
func (f folder) isMisnamedChain(name string) bool {
	if !strings.Contains(strings.ToLower(name), "chain") && fault.Nearest(name, chainFileNames) == "" {
		return false
	}
	data, _ := f.Files.ReadFile(path.Join(f.Dir, name)) // what can't be read is no chain
	data = text.Decode(data)
	return bytes.Contains(data, []byte(APIVersion)) && bytes.Contains(data, []byte("Chain"))
}
