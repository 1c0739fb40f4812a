// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: reposerver/repository/repository.go, util/helm/cmd.go

package helm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"argocd-chain/chain"
	"argocd-chain/chain/config"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/git"
	"argocd-chain/chain/host"
	"argocd-chain/chain/object"
	"argocd-chain/plugins/internal/helmchart"
	"argocd-chain/plugins/internal/remote"
)

func valueFileField(i int) string     { return fmt.Sprintf("valueFiles[%d]", i) }
func fileParameterField(i int) string { return fmt.Sprintf("fileParameters[%d].path", i) }

func isURL(location string) bool { return strings.Contains(location, "://") }

// isInGit is also true of what was meant as a git URL, and is none that can be fetched.
func isInGit(location string) bool {
	return git.IsAddress(location) || host.IsRemote(location) && !isURL(location)
}

func checkLocation(location string) error {
	scheme, _, _ := strings.Cut(strings.ToLower(location), "://")
	switch {
	case location == "":
		return fault.New("the path is empty")
	case isInGit(location):
		_, err := git.ParseAddress(location)
		return err
	case isURL(location) && scheme != "https" && scheme != "http":
		return fault.New("files cannot be read from %.20s:// URLs", scheme).
			Hint("give a path or an https URL; an encrypted file is decrypted by an earlier sops stage")
	case strings.HasPrefix(location, "$") && strings.Contains(location, "/"):
		return fault.New("%q is in another source of the Application, which Argo CD does not give to a plugin", location).
			Hint("name it as https://host/org/repo//file?ref=main; a variable must be declared under vars")
	}
	return nil
}

// values lists the values files and the inline values, weakest first.
func (c *Config) values(ctx context.Context, in valuesReader) ([]helmchart.Values, error) {
	locations, err := c.valueLocations(ctx, in.step)
	if err != nil {
		return nil, err
	}
	var values []helmchart.Values
	for _, l := range locations {
		// Before the read, whose error lists the folder for a hint, and would make the result depend on that.
		if c.IgnoreMissingValueFiles && isMissing(in.step, l.written) && !in.isInChart(l.written) {
			continue
		}
		data, err := in.read(ctx, "values file", l.written)
		if err != nil {
			return nil, at(l.field, err)
		}
		values = append(values, helmchart.Values{Name: fmt.Sprintf("values file %q", shown(l.written)), Field: l.field, Data: data})
	}

	switch {
	case c.hasValuesObject():
		if c.Values != "" {
			in.step.Warn(fault.New("values is not used, because valuesObject is given").At("values").Hint("move it into valuesObject"))
		}
		values = append(values, helmchart.Values{Name: "valuesObject", Field: "valuesObject", Data: c.ValuesObject})
	case isOneString(c.Values):
		return nil, fault.New("values is one string, and not a mapping: a variable holds one value, never YAML").At("values").
			Hint(`write the keys here, as in "image: {tag: ${TAG}}", or choose a file, as in valueFiles: ["${ENV}.yaml"]`)
	case c.Values != "":
		values = append(values, helmchart.Values{Name: "values", Field: "values", Data: []byte(c.Values)})
	}
	return values, nil
}

// isOneString reports the YAML that a variable leaves where it stands for the whole of values.
func isOneString(values config.YAMLText) bool {
	asJSON, err := object.ValueToJSON([]byte(values))
	return err == nil && bytes.HasPrefix(asJSON, []byte(`"`))
}

// parameters lists them as Helm applies its flags: --set, --set-string, --set-file.
func (c *Config) parameters(ctx context.Context, in valuesReader) ([]helmchart.Parameter, error) {
	var typed, texts, files []helmchart.Parameter
	for i, p := range c.Parameters {
		parameter := helmchart.Parameter{Name: p.Name, Value: p.Value.Text, Field: fmt.Sprintf("parameters[%d]", i)}
		switch {
		case p.Value.HasStringVariable:
			parameter.Form = helmchart.Exact
			texts = with(texts, parameter)
		case p.ForceString:
			parameter.Form = helmchart.Text
			texts = with(texts, parameter)
		default:
			typed = with(typed, parameter)
		}
	}
	for i, p := range c.FileParameters {
		data, err := in.read(ctx, "parameter file", p.Path)
		if err != nil {
			return nil, at(fileParameterField(i), err)
		}
		files = with(files, helmchart.Parameter{Name: p.Name, Value: string(data), Form: helmchart.Exact, Field: fileParameterField(i)})
	}
	return slices.Concat(typed, texts, files), nil
}

// with adds p in place of any parameter of its name, as Argo CD keeps only the last.
func with(list []helmchart.Parameter, p helmchart.Parameter) []helmchart.Parameter {
	return append(slices.DeleteFunc(list, func(earlier helmchart.Parameter) bool { return earlier.Name == p.Name }), p)
}

// valuesReader reads the files that a stage names.
type valuesReader struct {
	step  *chain.Step
	chart *helmchart.Chart
}

// read looks beside the chain, and then in a packed chart, as Argo CD does for a
// remote one. Not for values.yaml: the chart's own would hide that it is missing.
func (in valuesReader) read(ctx context.Context, what, written string) ([]byte, error) {
	if data, isLent := in.step.Lent(written); isLent {
		return data, nil
	}
	if address, err := git.ParseAddress(written); err == nil {
		return in.step.ReadFromGit(ctx, what, address)
	}
	if isURL(written) {
		return remote.File(ctx, in.step, written)
	}
	if isMissing(in.step, written) && in.isInChart(written) {
		data, _ := in.chart.File(written)
		return data, nil
	}
	return in.step.ReadFile(what, written)
}

func (in valuesReader) isInChart(written string) bool {
	if !in.chart.IsArchive() || path.Clean(written) == "values.yaml" {
		return false
	}
	_, found := in.chart.File(written)
	return found
}

func isMissing(step *chain.Step, written string) bool {
	name, err := step.Path(written)
	if _, isLent := step.Lent(written); err != nil || isLent || isURL(written) {
		return false
	}
	_, err = step.Files.Stat(name)
	return errors.Is(err, fs.ErrNotExist)
}

func shown(written string) string {
	if address, err := git.ParseAddress(written); err == nil {
		return address.String()
	}
	if isURL(written) {
		return host.DisplayURL(written)
	}
	return written
}
