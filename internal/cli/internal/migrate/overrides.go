package migrate

import (
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"argocd-chain/chain"
	"argocd-chain/chain/argocd"
	"argocd-chain/chain/fault"
	"argocd-chain/internal/cli/internal/application"
	"argocd-chain/internal/cli/internal/native"
	"argocd-chain/internal/cli/internal/yamlnode"
)

// isUpdated recognises a source whose settings a tool writes: into its own .argocd-source file, or into the Application.
func (m *migration) isUpdated() bool {
	if slices.ContainsFunc(m.overrides, func(file string) bool { return path.Base(file) != application.SharedOverrides }) {
		return true
	}
	annotations := m.app.Object.Get("metadata.annotations").Map()
	const updater = "argocd-image-updater.argoproj.io/"
	return annotations[updater+"image-list"].Exists() && !annotations[updater+"write-back-target"].Exists()
}

// directForm keeps the source a kustomize one, so that whatever writes its fields goes on working.
func (m *migration) directForm() form {
	f := form{edit: edit{direct: yamlnode.Of(argocd.DefaultPluginName)}, summary: "kustomize: {version: " + argocd.DefaultPluginName + "}"}
	f.Leftovers = m.Leftovers
	f.Notes = fault.List{fault.New("it takes the direct way, since a tool such as Argo CD Image Updater seems to write its kustomize fields").
		Hint("switch the direct way on before you change the Application")}
	return f
}

// makeUpdatable turns the parameters that Image Updater writes, which are forced strings, into variables that it can set.
func (m *migration) makeUpdatable(fields *yaml.Node) {
	var names []string
	for _, parameter := range yamlnode.Get(fields, "parameters").Content {
		name, value := yamlnode.Get(parameter, "name").Value, yamlnode.Get(parameter, "value")
		if yamlnode.Get(parameter, "forceString").Value == "true" && !hasVariable(value.Value) && !strings.ContainsAny(value.Value, `${\`) {
			variable := m.variables.withDefault(name, value.Value)
			yamlnode.SetText(value, marker(variable))
			names = append(names, variable+" for "+name)
		}
	}
	if len(names) > 0 {
		m.note(fault.New("Argo CD Image Updater cannot write Helm parameters to a plugin, so the chain has the variables %s", strings.Join(names, ", ")).
			Hint("pause it for this app before you migrate; after the switch, give it those names as manifestTargets.plugin"))
	}
}

// leaveOverridesBehind moves the source to a folder of its own. Argo CD refuses a plugin beside an .argocd-source
// file that has a tool's settings, and to delete that file would change the app before its Application is switched.
func (m *migration) leaveOverridesBehind(stages []native.Stage) error {
	fromRoot := func(escape func(string) string, paths ...*yaml.Node) {
		for _, node := range paths {
			if node.Value != "" && !path.IsAbs(node.Value) && !strings.Contains(node.Value, "://") {
				yamlnode.SetText(node, path.Join("/", escape(m.Dir), node.Value))
			}
		}
	}
	asItIs := func(dir string) string { return dir }
	each := func(list *yaml.Node, key string) (values []*yaml.Node) {
		for _, item := range list.Content {
			values = append(values, yamlnode.Get(item, key))
		}
		return values
	}
	folder := yamlnode.Of(path.Join("/", m.Dir))
	for _, stage := range stages {
		field := func(key string) *yaml.Node { return yamlnode.Get(stage.Fields, key) }
		switch stage.Kind {
		case "helm":
			stage.Fields.Content = append([]*yaml.Node{yamlnode.Of("chart"), folder}, stage.Fields.Content...)
		case "kustomize":
			stage.Fields.Content = append([]*yaml.Node{yamlnode.Of("path"), folder}, stage.Fields.Content...)
		case "jsonnet":
			yamlnode.Set(stage.Fields, "libs", &yaml.Node{Kind: yaml.SequenceNode, Content: append([]*yaml.Node{folder}, field("libs").Content...)})
		}
		fromRoot(chain.EscapeGlob, slices.Concat(field("files").Content, field("exclude").Content)...)
		fromRoot(asItIs, slices.Concat(field("valueFiles").Content, field("components").Content,
			each(field("fileParameters"), "path"), each(field("patches"), "path"))...)
	}
	for _, file := range m.overrides {
		moved := fault.New("%s has gone into the chain, and the source moves out of its folder", file)
		if path.Base(file) == application.SharedOverrides && m.isShared(m.Dir) {
			m.note(moved.Hint("keep it: other Applications may render that folder, and one on the direct way goes on reading it"))
		} else {
			m.note(moved.Hint("delete it once the Application has been switched in the cluster"))
		}
	}
	return m.moveTo(m.Source, m.files, true)
}
