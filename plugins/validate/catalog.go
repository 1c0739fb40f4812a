package validate

import (
	"bytes"
	"cmp"
	"errors"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"argocd-chain/chain"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
	"argocd-chain/chain/schemacompiler"
)

// catalog holds the schemas that the stream and the stage's files give. Each is
// compiled only when an object needs it.
type catalog struct {
	step *chain.Step
	// schemas has a kind in lower case where only a file's name tells it.
	schemas       map[schema.GroupVersionKind]*kindSchema
	served        map[schema.GroupKind][]string
	clusterScoped map[schema.GroupKind]bool
}

// kindSchema checks the objects of one kind and version.
type kindSchema struct {
	// source names the CRD or the file.
	source  string
	compile func() (*jsonschema.Schema, error)
	isCRD   bool
	// structure is set by compile, for a CRD.
	structure *structural
	// dropsStatus says that the API server ignores the status of what is applied.
	dropsStatus bool
}

func newCatalog(step *chain.Step, patterns []string) (*catalog, error) {
	c := &catalog{
		step:          step,
		schemas:       map[schema.GroupVersionKind]*kindSchema{},
		served:        map[schema.GroupKind][]string{},
		clusterScoped: map[schema.GroupKind]bool{},
	}
	var faults fault.List
	for i, pattern := range patterns {
		if err := c.addFiles(pattern); err != nil {
			faults = append(faults, fault.From(err).At("schemas[%d]", i))
		}
	}
	// Last, since these are what the cluster will have after the sync.
	c.addCRDs(step.Stream)
	return c, faults.Err()
}

func (c *catalog) find(gvk schema.GroupVersionKind) *kindSchema {
	if exact, found := c.schemas[gvk]; found {
		return exact
	}
	return c.schemas[gvk.GroupVersion().WithKind(strings.ToLower(gvk.Kind))]
}

func (c *catalog) addFiles(pattern string) error {
	names, err := c.step.Glob("schemas", []string{pattern})
	if err != nil {
		return err
	}
	added := 0
	for _, name := range names {
		count, err := c.addFile(name)
		if err != nil {
			return err
		}
		added += count
	}
	if added == 0 {
		return fault.New("%q holds no CRD and no schema of a kind", pattern).
			Hint("a JSON Schema needs x-kubernetes-group-version-kind, or a path that ends in <group>/<kind>_<version>.json")
	}
	return nil
}

// schemaPath is how catalogs of CRD schemas lay out their files.
var schemaPath = regexp.MustCompile(`(?:^|/)([^/]+\.[^/]+)/([a-z0-9]+)_(v\d\w*)\.json$`)

// addFile returns the number of kinds that the file describes.
func (c *catalog) addFile(name string) (int, error) {
	if match := schemaPath.FindStringSubmatch(name); match != nil {
		c.addSchemaFile(schema.GroupVersionKind{Group: match[1], Kind: match[2], Version: match[3]}, name)
		return 1, nil
	}
	data, err := c.step.ReadText("schema", c.step.Rel(name))
	if err != nil {
		return 0, err
	}
	if path.Ext(name) == ".json" && gjson.ValidBytes(data) && !gjson.GetBytes(data, "kind").Exists() {
		kinds := gjson.GetBytes(data, "x-kubernetes-group-version-kind").Array()
		for _, kind := range kinds {
			c.addSchemaFile(schema.GroupVersionKind{Group: kind.Get("group").Str, Kind: kind.Get("kind").Str, Version: kind.Get("version").Str}, name)
		}
		return len(kinds), nil
	}
	if !bytes.Contains(data, []byte(crdKind)) {
		return 0, nil // such as the kustomization of a folder of CRDs
	}
	objects, err := object.Parse(data)
	if err != nil {
		return 0, fault.Within(err, "%s", c.step.Rel(name))
	}
	return c.addCRDs(objects), nil
}

func (c *catalog) addSchemaFile(gvk schema.GroupVersionKind, name string) {
	c.schemas[gvk] = &kindSchema{source: c.step.Rel(name), compile: sync.OnceValues(func() (*jsonschema.Schema, error) {
		compiler := schemacompiler.New()
		compiler.DefaultDraft(jsonschema.Draft4)
		compiler.UseLoader(repositoryLoader{c.step})
		// Kubernetes' duration is 1h30m, and JSON Schema's PT1H30M.
		compiler.RegisterFormat(&jsonschema.Format{Name: "duration", Validate: func(any) error { return nil }})
		return compiler.Compile((&url.URL{Scheme: repositoryScheme, Path: "/" + name}).String())
	})}
}

func (c *catalog) addCRDs(objects []object.Object) (added int) {
	for _, o := range objects {
		if o.Kind != crdKind || o.APIVersion != "apiextensions.k8s.io/v1" {
			continue
		}
		spec := o.Get("spec")
		kind := schema.GroupKind{Group: spec.Get("group").Str, Kind: spec.Get("names.kind").Str}
		// A CRD cannot replace a built-in kind, and must not turn off its checks.
		if isBuiltinKind(kind) {
			continue
		}
		for _, version := range c.served[kind] {
			delete(c.schemas, kind.WithVersion(version))
		}
		added++
		c.served[kind], c.clusterScoped[kind] = nil, spec.Get("scope").Str == "Cluster"
		for _, version := range spec.Get("versions").Array() {
			if name := version.Get("name").Str; version.Get("served").Bool() {
				c.served[kind] = append(c.served[kind], name)
				c.schemas[kind.WithVersion(name)] = crdSchema(describe(o), version)
			}
		}
	}
	return added
}

func crdSchema(source string, version gjson.Result) *kindSchema {
	s := &kindSchema{source: source, isCRD: true, dropsStatus: version.Get("subresources.status").IsObject()}
	s.compile = sync.OnceValues(func() (*jsonschema.Schema, error) {
		written := version.Get("schema.openAPIV3Schema")
		if !written.IsObject() {
			return nil, fault.New("the version has no schema.openAPIV3Schema")
		}
		var err error
		if s.structure, err = parseStructural(written); err != nil {
			return nil, err
		}
		const location = repositoryScheme + ":///crd"
		compiler := schemacompiler.New()
		compiler.DefaultDraft(jsonschema.Draft4)
		compiler.UseLoader(jsonschema.SchemeURLLoader{})
		registerFormats(compiler)
		if err := compiler.AddResource(location, draft4(written)); err != nil {
			return nil, err
		}
		return compiler.Compile(location)
	})
	return s
}

func (s *kindSchema) check(f *findings) {
	compiled, err := s.compile()
	if err != nil {
		f.add(root, "the schema of %s cannot be used: %s", s.source, schemaProblem(err))
		return
	}
	fields, err := f.object.Map()
	if err != nil {
		f.add(root, "holds a number that is out of range")
		return
	}
	before := len(f.errors)
	if s.isCRD {
		prepare(f, s.structure, fields)
	}
	if s.dropsStatus {
		delete(fields, "status")
	}
	checkListTypes(f, s.structure, fields)
	checkSchema(f, compiled, fields)
	// The libraries walk maps in no fixed order.
	slices.SortStableFunc(f.errors[before:], func(a, b *fault.Error) int { return cmp.Compare(a.Cause, b.Cause) })
}

func schemaProblem(err error) string {
	if failed, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		err = failed.Err
	}
	// The last line of the library's report is the most exact.
	problem := fault.From(err).Cause
	problem = strings.TrimLeft(problem[strings.LastIndexByte(problem, '\n')+1:], " -")
	return strings.ReplaceAll(problem, repositoryScheme+"://", "")
}

const repositoryScheme = "repository"

// repositoryLoader follows a $ref within the working copy, and nowhere else.
type repositoryLoader struct{ step *chain.Step }

// Load implements jsonschema.URLLoader.
func (l repositoryLoader) Load(location string) (any, error) {
	parsed, err := url.Parse(location)
	if err != nil || parsed.Scheme != repositoryScheme || parsed.Host != "" {
		return nil, fault.New("%q is outside the repository; copy it in, and refer to it by a relative path", location)
	}
	data, err := l.step.ReadText("schema", parsed.Path)
	if err != nil {
		return nil, err
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return nil, fault.New("%s is not JSON", parsed.Path)
	}
	return document, nil
}
