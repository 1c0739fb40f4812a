// Mirrors helm.sh/helm/v4@v4.3.3: pkg/chart/common/util/jsonschema.go
// Mirrors helm.sh/helm/v3@v3.19.4: pkg/chartutil/jsonschema.go

package helmchart

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/schemacompiler"
	"argocd-chain/plugins/internal/helmchart/internal/plainschema"
)

const (
	skipSchemaHint = "or set skipSchemaValidation: true"
	schemaLocation = "file:///" + schemaFile
)

// validate checks the values of a chart and of its subcharts against their
// schemas. at is the path of values within the top chart's.
func (m *major) validate(web *webSchemas, in *instance, values map[string]any, at []string) error {
	var faults fault.List
	if data, found := in.file(schemaFile); found {
		problems, err := m.checkSchema(schemaLoader{in.files, web}, data, values, at)
		if err != nil {
			return fault.Within(err, "%s", in.shown(schemaFile))
		}
		if len(problems) > 0 {
			faults = append(faults, fault.New("the values break %s: %s", in.shown(schemaFile), summarise(problems)))
		}
	}
	for _, sub := range in.instances {
		if own, ok := values[sub.name].(map[string]any); ok {
			faults = append(faults, fault.All(m.validate(web, sub, own, append(slices.Clip(at), sub.name)))...)
		}
	}
	return faults.Err()
}

func checkSchema(others schemaLoader, data []byte, values map[string]any, at []string) (problems []string, _ error) {
	known, err := compiledSchemas.get("", data, func() (loneSchema, error) { return readLoneSchema(data) })
	if known.plain.Accepts(values) {
		return nil, nil
	}
	schema := known.full
	if err != nil || schema == nil {
		if schema, err = compileWith(others, data); err != nil {
			return nil, err
		}
	}
	if failure, failed := errors.AsType[*jsonschema.ValidationError](schema.Validate(values)); failed {
		return problemsOf(failure, at), nil
	}
	return nil, nil
}

// loneSchema refers to no other file, so it can be remembered. It has one of its two forms.
type loneSchema struct {
	plain *plainschema.Schema
	full  *jsonschema.Schema
}

var compiledSchemas = memo[loneSchema]{capacity: 16 << 20, weigh: schemaWeight}

func schemaWeight(schema []byte) int { return len(schema) + 1000*bytes.Count(schema, []byte("{")) }

func readLoneSchema(data []byte) (loneSchema, error) {
	parsed, err := parseSchema(data)
	if err != nil {
		return loneSchema{}, err
	}
	if plain := plainschema.Read(parsed); plain != nil {
		return loneSchema{plain: plain}, nil
	}
	full, err := compileParsed(schemaLoader{}, parsed)
	return loneSchema{full: full}, err
}

func compileWith(others schemaLoader, data []byte) (*jsonschema.Schema, error) {
	parsed, err := parseSchema(data)
	if err != nil {
		return nil, err
	}
	return compileParsed(others, parsed)
}

func compileParsed(others schemaLoader, parsed any) (*jsonschema.Schema, error) {
	compiler := schemacompiler.New()
	compiler.UseLoader(others)
	if err := compiler.AddResource(schemaLocation, parsed); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(schemaLocation)
	if missing, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, missing.Err
	}
	if err != nil {
		return nil, invalidSchema(err)
	}
	return schema, nil
}

func parseSchema(data []byte) (any, error) {
	parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return nil, fault.New("not JSON: %v", err).Hint("fix it, " + skipSchemaHint)
	}
	return parsed, nil
}

func invalidSchema(err error) error {
	return fault.New("%s", oneLine(strings.ReplaceAll(err.Error(), schemaLocation, schemaFile))).
		Hint("fix it, " + skipSchemaHint)
}

// problemsOf lists what is wrong and where, and shows no value.
func problemsOf(failure *jsonschema.ValidationError, at []string) (problems []string) {
	if len(failure.Causes) == 0 {
		return []string{problemAt(slices.Concat(at, failure.InstanceLocation), brokenRule(failure.ErrorKind))}
	}
	for _, cause := range failure.Causes {
		problems = append(problems, problemsOf(cause, at)...)
	}
	return problems
}

func problemAt(where []string, problem string) string {
	if len(where) > 0 {
		problem = strings.Join(where, ".") + ": " + problem
	}
	return oneLine(problem)
}

func summarise(problems []string) string {
	const mostListed = 8
	slices.Sort(problems)
	if problems = slices.Compact(problems); len(problems) > mostListed {
		problems = append(problems[:mostListed], fmt.Sprintf("and %d more", len(problems)-mostListed))
	}
	return strings.Join(problems, "; ")
}

func brokenRule(rule jsonschema.ErrorKind) string {
	switch rule := rule.(type) {
	case *kind.Type, *kind.Required, *kind.AdditionalProperties, *kind.Enum, *kind.Const, *kind.RefCycle,
		*kind.MinLength, *kind.MaxLength, *kind.MinItems, *kind.MaxItems, *kind.Dependency, *kind.DependentRequired:
		return rule.LocalizedString(message.NewPrinter(language.English))
	case *kind.Pattern:
		return "must match " + rule.Want
	case *kind.Format:
		return "must have the format " + rule.Want
	case *kind.Minimum:
		return "must be at least " + rule.Want.RatString()
	case *kind.Maximum:
		return "must be at most " + rule.Want.RatString()
	}
	if keywords := rule.KeywordPath(); len(keywords) > 0 {
		return "breaks the rule " + keywords[0]
	}
	return "is not allowed"
}
