package ytt

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"carvel.dev/ytt/pkg/cmd/template"
	"carvel.dev/ytt/pkg/files"
	"github.com/tidwall/gjson"

	"argocd-chain/chain"
	"argocd-chain/chain/fault"
)

// inlineValues stands for a file's name in errors about the values of the chain file itself.
const inlineValues = "dataValues"

// dataValues is the stage's values as ytt's flags. Those name a file by its
// number here, so that nothing an author writes is taken for a path or a URL.
type dataValues struct {
	contents  []*files.File
	fromFiles []string
	fromTexts []string
	// names are the values files, as names of the working copy.
	names []string
}

func (v *dataValues) add(shown string, data []byte) string {
	file := memoryFile(shown, data)
	file.MarkType(files.TypeYAML) // ytt would skip a file with another ending
	v.contents = append(v.contents, file)
	return strconv.Itoa(len(v.contents) - 1)
}

func (v *dataValues) flags() template.DataValuesFlags {
	return template.DataValuesFlags{
		FromFiles:    v.fromFiles,
		KVsFromFiles: v.fromTexts,
		EnvironFunc:  func() []string { return nil },
		ReadFilesFunc: func(number string) ([]*files.File, error) {
			i, err := strconv.Atoi(number)
			if err != nil || i < 0 || i >= len(v.contents) {
				return nil, fault.New("not a key or a library's name")
			}
			return v.contents[i : i+1], nil
		},
	}
}

func (c *Config) readValues(step *chain.Step) (*dataValues, error) {
	values := &dataValues{}
	var faults fault.List
	for i, entry := range c.DataValuesFiles {
		if err := values.readFiles(step, entry); err != nil {
			faults = append(faults, fault.From(err).At("dataValuesFiles[%d]", i))
		}
	}
	for key, value := range gjson.ParseBytes(c.DataValues).ForEach {
		library, document := "", append(appendFlow([]byte("? "), key), "\n: "...)
		if strings.HasPrefix(key.Str, "@") {
			library, document = key.Str+":", nil
		}
		if key.Exists() {
			values.fromFiles = append(values.fromFiles, library+values.add(inlineValues, appendFlow(document, value)))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(c.DataValuesFromFiles)) {
		written := c.DataValuesFromFiles[key]
		data, err := step.ReadFile("file", written)
		if err == nil {
			err = step.RejectEncrypted(written, data)
		}
		if err != nil {
			faults = append(faults, fault.From(err).At("dataValuesFromFiles.%s", key))
		}
		values.fromTexts = append(values.fromTexts, key+"="+values.add(written, data))
	}
	return values, faults.Err()
}

func (v *dataValues) readFiles(step *chain.Step, entry string) error {
	library, written := "", entry
	if name, rest, found := strings.Cut(entry, ":"); found && strings.HasPrefix(name, "@") {
		library, written = name+":", rest
	}
	listed, err := list(step, written)
	if err != nil {
		return err
	}
	listed = slices.DeleteFunc(listed, func(in *input) bool {
		return in.origin == inFolder && !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(in.name)))
	})
	if len(listed) == 0 {
		return fault.New("folder %q has no YAML or JSON file", written)
	}
	for _, in := range listed {
		data, err := step.ReadFile("data values file", in.shown)
		if err != nil {
			return err
		}
		if err := step.RejectEncrypted(in.shown, data); err != nil {
			return err
		}
		v.names = append(v.names, in.name)
		v.fromFiles = append(v.fromFiles, library+v.add(in.shown, cleanSource(data)))
	}
	return nil
}
