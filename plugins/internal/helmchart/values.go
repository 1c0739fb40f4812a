// Mirrors helm.sh/helm/v4@v4.3.3: pkg/chart/v2/loader/load.go, pkg/cli/values/options.go
// Mirrors helm.sh/helm/v3@v3.19.4: pkg/chartutil/values.go, pkg/cli/values/options.go

package helmchart

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	chartloader "helm.sh/helm/v4/pkg/chart/v2/loader"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"argocd-chain/chain"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
	"argocd-chain/chain/text"
)

// Values is the content of one values file.
type Values struct {
	// Name is what errors call it, and Field the stage's field that they point at, if any.
	Name, Field string
	Data        []byte
}

func (v Values) blame(err error) error {
	faults := fault.All(err)
	for _, f := range faults {
		f.Field = v.Field
	}
	return faults.Err()
}

// readable returns the files as UTF-8, and refuses those that are still encrypted.
func readable(step *chain.Step, files []Values) ([]Values, error) {
	files = slices.Clone(files)
	for i, v := range files {
		data := text.Decode(v.Data)
		if err := step.RejectEncrypted(v.Name, data); err != nil {
			return nil, v.blame(err)
		}
		files[i].Data = data
	}
	return files, nil
}

func rejectEncryptedDefaults(step *chain.Step, b *bundle) error {
	data, _ := b.file(valuesFile)
	if err := step.RejectEncrypted(b.shown(valuesFile), data); err != nil {
		return err
	}
	for _, sub := range b.subs {
		if err := rejectEncryptedDefaults(step, sub); err != nil {
			return err
		}
	}
	return nil
}

// mergeValues gives what the user sets, before any chart's defaults.
func (m *major) mergeValues(options Options) (map[string]any, error) {
	merged := map[string]any{}
	for _, v := range options.Values {
		values, err := m.parseValues(v.Data)
		if err != nil {
			return nil, v.blame(fault.Within(err, "%s", v.Name))
		}
		merged = chartloader.MergeMaps(merged, values)
	}
	for _, p := range options.Parameters {
		if err := p.setIn(merged); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

// defaults parses the chart's own values.yaml.
func (b *bundle) defaults(parse func([]byte) (map[string]any, error)) (map[string]any, error) {
	data, found := b.file(valuesFile)
	if !found {
		return nil, nil
	}
	values, err := parse(data)
	return values, fault.Within(err, "%s", b.shown(valuesFile))
}

// parseValuesDocument reads the first document alone, as Helm 3 does.
func parseValuesDocument(data []byte) (map[string]any, error) {
	asJSON, err := object.ValueToJSON(data)
	if err != nil { // which it also is for a second document
		if asJSON, err = yaml.YAMLToJSON(data); err != nil {
			return nil, syntaxError(data, err)
		}
	}
	var parsed any
	if err := json.Unmarshal(asJSON, &parsed); err != nil {
		return nil, fault.New("it holds a number that is out of range")
	}
	switch values := parsed.(type) {
	case nil:
		return map[string]any{}, nil
	case map[string]any:
		return values, nil
	}
	// A lone "key: value" with a no-break space after the colon is valid YAML: one string.
	notMapping := fault.New("values must be a mapping of names to values")
	if fault.SyntaxIn(data, notMapping).Line > 0 {
		return nil, syntaxError(data, notMapping)
	}
	return nil, notMapping
}

// syntaxError moves the line into the cause: it is no line of the chain file.
func syntaxError(data []byte, err error) error {
	problem := fault.SyntaxIn(data, err)
	line := problem.Line
	if problem.Line = 0; line == 0 {
		return problem
	}
	return fault.Within(problem, "line %d", line)
}

// parseValuesDocuments merges all of a file's documents, as Helm 4 does.
func parseValuesDocuments(data []byte) (map[string]any, error) {
	if !bytes.HasSuffix(data, []byte("\n")) {
		data = append(slices.Clip(data), '\n')
	}
	if !bytes.HasPrefix(data, []byte("---")) && !bytes.Contains(data, []byte("\n---")) {
		return parseValuesDocument(data)
	}
	merged := map[string]any{}
	reader := kubeyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data)))
	for number := 1; ; number++ {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return merged, nil
		}
		if err != nil {
			return nil, fault.New("only a comment may follow --- on its line")
		}
		values, err := parseValuesDocument(document)
		if err != nil && number > 1 {
			return nil, fault.Within(err, "document %d", number)
		} else if err != nil {
			return nil, err
		}
		merged = chartloader.MergeMaps(merged, values)
	}
}
