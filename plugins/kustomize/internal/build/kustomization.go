// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/target/kusttarget.go, types/kustomization.go

package build

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	k8syaml "sigs.k8s.io/yaml"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/text"
	"argocd-chain/chain/workcopy"
	"argocd-chain/plugins/kustomize/internal/nodes"
)

// FindKustomization returns the name of the kustomization in dir, or "".
func FindKustomization(files *workcopy.FS, dir string) (string, error) {
	var found []string
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		switch info, err := files.Stat(path.Join(dir, name)); {
		case err == nil && !info.IsDir():
			found = append(found, name)
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return "", err
		}
	}
	if len(found) > 1 {
		return "", fault.New("there are several kustomizations: %s", strings.Join(found, " and ")).Hint("keep one")
	}
	return strings.Join(found, ""), nil
}

// parse decodes a kustomization, with its deprecated fields moved to today's.
func (b *builder) parse(data []byte) (k types.Kustomization, _ error) {
	if err := nodes.CheckAliases(data); err != nil {
		return k, err
	}
	if err := checkSettings(data); err != nil && !b.step.IsNative() {
		return k, err
	}
	switch err := k.Unmarshal(data); {
	case err == nil:
	case fault.NoBreakSpaceIn(data) != nil:
		// It became part of a key, or made a string of a list.
		return k, withLine(fault.NoBreakSpaceIn(data))
	case b.allowsUnknownFields:
		_ = k8syaml.Unmarshal(data, &k)  // it fills the fields that fit
		k.MetaData = &types.ObjectMeta{} // so that the file does not count as empty
	default:
		return k, decodingError(err, data)
	}
	k.FixKustomization()
	if problems := k.EnforceFields(); len(problems) > 0 && !b.allowsUnknownFields {
		return k, fault.New("%s", strings.Join(problems, ", and "))
	}
	return k, nil
}

var (
	unknownKey = regexp.MustCompile(`json: unknown field "(.*)"`)
	wrongType  = regexp.MustCompile(`cannot unmarshal (\w+).* into Go struct field \w*\.(\S+) of type (\S+)`)
)

func decodingError(err error, data []byte) error {
	if match := wrongType.FindStringSubmatch(err.Error()); match != nil {
		e := fault.New("%s cannot be of type %s", match[2], match[1])
		if match[3] == "string" {
			e.Remedy = "quote the value"
		}
		return e
	}
	match := unknownKey.FindStringSubmatch(err.Error())
	if match == nil {
		return Reword(err)
	}
	e := fault.New("unknown key %q", match[1]).WithCode(fault.UnknownKey)
	if near := fault.Nearest(match[1], keysOf(reflect.TypeFor[types.Kustomization]())); near != "" && near != match[1] {
		e = e.DidYouMean(near)
	}
	if at := regexp.MustCompile(`\b` + regexp.QuoteMeta(match[1]) + `["']?:`).FindIndex(data); at != nil {
		return fault.Within(e, "line %d", 1+bytes.Count(data[:at[0]], []byte("\n")))
	}
	return e
}

// keysOf lists the JSON keys of a type, its own before the nested ones.
func keysOf(t reflect.Type) (keys []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return keysOf(t.Elem())
	case reflect.Struct:
		var nested []string
		for field := range t.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
				keys = append(keys, key)
			}
			nested = append(nested, keysOf(field.Type)...)
		}
		return append(keys, nested...)
	}
	return nil
}

func (l *layer) read() error {
	data, err := text.Read(l.files.ReadFile, l.file)
	if err == nil {
		l.Kustomization, err = l.parse(data)
	}
	if err == nil && l.step.IsNative() && l.step.Lint {
		l.step.Warn(fault.Within(checkSettings(data), "%s", l.show(l.file)))
	}
	return fault.Within(err, "%s", l.show(l.file))
}

func (b *builder) openTop() (*layer, error) {
	l, err := b.readTop()
	if err != nil {
		return nil, err
	}
	if len(l.BuildMetadata) > 0 {
		l.origin = &resource.Origin{}
	}
	return l, l.useSchema()
}

// readTop reads the stage's kustomization and applies the stage's fields to it.
func (b *builder) readTop() (*layer, error) {
	dir, err := b.step.Files.Resolve(b.request.Dir)
	if err != nil {
		return nil, err
	}
	l := &layer{builder: b, files: b.step.Files, dir: dir, stageFields: map[string]string{}}
	if b.request.File != "" {
		l.file = path.Join(dir, b.request.File)
		if err := l.read(); err != nil {
			return nil, err
		}
	}
	wasEmpty := l.file != "" && l.CheckEmpty() != nil
	patches, components := len(l.Patches), len(l.Components)
	if err := b.request.Edit(&l.Kustomization); err != nil {
		return nil, err
	}
	for i := range l.Patches[patches:] {
		l.stageFields[fmt.Sprintf("patches[%d]", patches+i)] = fmt.Sprintf("patches[%d]", i)
	}
	for i := range l.Components[components:] {
		l.stageFields[fmt.Sprintf("components[%d]", components+i)] = "components"
	}
	// After a chart, a file that was emptied by mistake would look like a smaller app. Alone, the stage's fields
	// can give it its content, as an Application's do.
	switch {
	case wasEmpty && len(b.step.Stream) > 0:
		return nil, fault.New("%s is empty", l.show(l.file)).Hint("restore its content; if it is meant to add nothing, write `resources: []` in it")
	case wasEmpty && l.CheckEmpty() != nil:
		return nil, fault.New("%s is empty", l.show(l.file)).Hint("list its resources")
	}
	return l, nil
}

// openAs reads a base or a component, which kind tells apart.
func (l *layer) openAs(kind string) error {
	if err := l.read(); err != nil {
		return err
	}
	if l.CheckEmpty() != nil {
		return fault.New("%s is empty", l.show(l.file))
	}
	if l.Kind != kind {
		return fault.New("%s is a %s, but is used as a %s", l.show(l.file), l.Kind, kind).
			Hint("list a Component under `components`, and a Kustomization under `resources`")
	}
	return l.useSchema()
}

func (l *layer) wantsMetadata(option string) bool { return slices.Contains(l.BuildMetadata, option) }
