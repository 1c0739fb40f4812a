// Command function is a KRM function written with kyaml's own framework. It
// labels every object with the config's owner, and adds a ConfigMap.
package main

import (
	"fmt"
	"os"

	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

func main() {
	if err := framework.Execute(framework.ResourceListProcessorFunc(process), nil); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func process(list *framework.ResourceList) error {
	owner := list.FunctionConfig.GetDataMap()["owner"]
	if owner == "" {
		list.Results = framework.Results{{Severity: framework.Error, Message: "the owner is missing", Field: &framework.Field{Path: "data.owner"}}}
		return list.Results
	}
	list.Items = append(list.Items, yaml.MustParse("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: owner\n"))
	for _, item := range list.Items {
		if err := item.PipeE(yaml.SetLabel("owner", owner)); err != nil {
			return err
		}
	}
	list.Results = framework.Results{{Severity: framework.Warning, Message: fmt.Sprintf("labelled %d objects", len(list.Items))}}
	return kioutil.DefaultPathAndIndexAnnotation("", list.Items)
}
