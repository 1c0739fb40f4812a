// Package jsonnet is the stage that adds the objects of Jsonnet programs, as
// Argo CD's directory source does.
package jsonnet

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/google/go-jsonnet"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"argocd-chain/chain"
	"argocd-chain/chain/argocd"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
	"argocd-chain/chain/text"
)

// Kind is the jsonnet stage.
var Kind = chain.Kind{
	Name:    "jsonnet",
	Summary: "Adds the objects of Jsonnet programs.",
	New:     func() chain.Stage { return &Config{} },
}

// Config is the stage's fields.
type Config struct {
	Files []string `json:"files" doc:"Programs or globs; each gives an object or a list of objects. The default is *.jsonnet."`
	chain.OptionalFiles
	chain.ExcludedFiles
	SkipMarked bool       `json:"skipMarked" doc:"Leaves out a program that holds +argocd:skip-file-rendering, as Argo CD does."`
	ExtVars    []Variable `json:"extVars" doc:"External variables, for std.extVar."`
	TLAs       []Variable `json:"tlas" doc:"Top-level arguments, for a program that is a function."`
	Libs       []string   `json:"libs" doc:"Folders in which imports are looked for; the last one first."`
}

// Variable is an external variable or a top-level argument.
type Variable struct {
	Name  string `json:"name" required:"true" doc:"The name."`
	Value string `json:"value" doc:"A string, or with code an expression."`
	Code  bool   `json:"code" doc:"Evaluates the value as Jsonnet."`
}

// Check implements chain.Stage.
func (c *Config) Check(checker *chain.Checker) chain.Role {
	if c.Files != nil && len(c.Files) == 0 {
		checker.Report(fault.New("files is empty").At("files").Hint("list a program, or remove files to read the folder's own"))
	}
	c.CheckExclude(checker)
	return chain.IsolatedRenderer
}

// Run implements chain.Stage.
func (c *Config) Run(ctx context.Context, step *chain.Step) ([]object.Object, error) {
	patterns := c.Files
	if patterns == nil {
		patterns = []string{"*.jsonnet"}
	}
	programs, err := c.GlobFiles(step, patterns)
	programs = slices.DeleteFunc(programs, func(name string) bool { return c.Excludes(step, name) || c.SkipMarked && isMarked(step, name) })
	if err == nil && len(programs) == 0 {
		return nil, nil
	}
	imports, libsErr := newImporter(step, c.Libs)
	if faults := append(fault.All(err), fault.All(libsErr)...); len(faults) > 0 {
		return nil, faults
	}
	// One VM parses a shared library once. Jsonnet is pure, so the programs cannot tell.
	vm := c.newVM(imports, &traces{step: step})
	var objects []object.Object
	for _, program := range programs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		result, err := evaluate(vm, "/"+program)
		if err != nil {
			return nil, explain(step, program, err)
		}
		found, err := objectsOf(result)
		if err != nil {
			return nil, fault.Within(err, "%s", step.Rel(program))
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

func isMarked(step *chain.Step, name string) bool {
	data, _ := text.Read(step.Files.Peek, name) // evaluating it reports a file that cannot be read
	return bytes.Contains(data, []byte(argocd.SkipMark))
}

func (c *Config) newVM(imports jsonnet.Importer, traced *traces) *jsonnet.VM {
	vm := jsonnet.MakeVM()
	vm.Importer(imports)
	vm.SetTraceOut(traced)
	for _, v := range c.ExtVars {
		v.set(vm.ExtVar, vm.ExtCode)
	}
	for _, v := range c.TLAs {
		v.set(vm.TLAVar, vm.TLACode)
	}
	return vm
}

func (v Variable) set(asString, asCode func(name, value string)) {
	if v.Code {
		asCode(v.Name, v.Value)
	} else {
		asString(v.Name, v.Value)
	}
}

// evaluate is vm.EvaluateFile, but keeps the error's type.
func evaluate(vm *jsonnet.VM, name string) (string, error) {
	program, _, err := vm.ImportAST("", name)
	if err != nil {
		return "", err
	}
	return vm.Evaluate(program)
}

// objectsOf takes an object or a list of them, and like Argo CD passes over nulls.
func objectsOf(result string) ([]object.Object, error) {
	var objects []object.Object
	value := gjson.Parse(result)
	for i, item := range value.Array() {
		found, err := parse(item)
		if err != nil && value.IsArray() {
			err = fault.Within(err, "item %d", i+1)
		}
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

func parse(item gjson.Result) ([]object.Object, error) {
	switch {
	case item.Type == gjson.Null:
		return nil, nil
	case item.IsArray():
		return nil, fault.New("not a Kubernetes object: it is a list").WithCode(fault.NotAnObject).Hint("join the lists with + or std.flattenArrays")
	case !item.IsObject():
		return nil, fault.New("not a Kubernetes object: it is a single value").WithCode(fault.NotAnObject).Hint("a program gives an object or a list of objects")
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(item.Raw)); err != nil {
		return nil, err
	}
	objects, err := object.ParseJSON(compact.Bytes(), func() *yaml.Node { return object.ParseStyles(compact.Bytes()) })
	if err != nil {
		return nil, fault.From(err).Hint("a program gives an object or a list of objects; for a map of objects, use std.objectValues")
	}
	return objects, nil
}
