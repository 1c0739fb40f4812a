package subst

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// listItem stands in a place for any index of a list.
const listItem = "[]"

// place is the last three keys above a value: enough to tell where Kubernetes
// allows only strings.
type place struct {
	grandparent, parent, key string
	// inData is set right below the data of a ConfigMap or a Secret.
	isData, inData bool
	// isKey is set for a key itself.
	isKey bool
}

func (p place) below(key string) place {
	return place{grandparent: p.parent, parent: p.key, key: key, inData: p.isData}
}

func (p place) item() place { return p.below(listItem) }

func (p place) field(mapping *yaml.Node, key string) place {
	switch key {
	case "data", "stringData", "binaryData":
		next, kind := p.below(key), valueOf(mapping, "kind")
		next.isData = kind == "ConfigMap" || kind == "Secret"
		return next
	case "value":
		if valueOf(mapping, "op") != "" {
			return patchTarget(valueOf(mapping, "path"))
		}
	}
	return p.below(key)
}

// patchTarget is the place that a JSON patch writes to.
func patchTarget(pointer string) place {
	var p place
	for i, step := range strings.Split(strings.TrimPrefix(pointer, "/"), "/") {
		if strings.Trim(step, "-0123456789") == "" {
			step = listItem
		}
		p = p.below(step)
		p.isData = i == 0 && (step == "data" || step == "stringData")
	}
	return p
}

func valueOf(mapping *yaml.Node, key string) string {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1].Value
		}
	}
	return ""
}

func (p place) onlyStrings() bool {
	switch {
	case p.inData, p.isKey:
		return true
	case p.key == listItem:
		return p.parent == "args" || p.parent == "command"
	case p.parent == listItem:
		// Charts call the list extraEnv, envVars and the like.
		list := strings.TrimSuffix(strings.TrimSuffix(p.grandparent, "s"), "Var")
		return p.key == "value" && (list == "env" || strings.HasSuffix(list, "Env"))
	case p.parent == "metadata":
		return p.key == "name" || p.key == "namespace" || p.key == "generateName"
	}
	return p.parent == "labels" || p.parent == "annotations" || p.parent == "selector" || p.parent == "nodeSelector" ||
		strings.HasSuffix(p.parent, "Labels") || strings.HasSuffix(p.parent, "Annotations")
}

func (p place) isInlinePatch() bool {
	if p.key == listItem {
		return p.parent == "patchesStrategicMerge"
	}
	return p.key == "patch" && p.parent == listItem && (p.grandparent == "patches" || p.grandparent == "patchesJson6902")
}
