package migrate

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"argocd-chain/chain"
	"argocd-chain/chain/argocd"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/host"
	"argocd-chain/chain/text"
	"argocd-chain/internal/cli/internal/application"
	"argocd-chain/internal/cli/internal/native"
	"argocd-chain/internal/cli/internal/yamlnode"
)

const lovelyPrefix = "LOVELY_"

func isLovely(plugin *application.Plugin) bool {
	return strings.Contains(plugin.Name, "lovely") || plugin.Name == "" &&
		(slices.ContainsFunc(plugin.Env, func(e application.EnvEntry) bool { return strings.HasPrefix(e.Name, lovelyPrefix) }) ||
			slices.ContainsFunc(plugin.Parameters, func(p argocd.Parameter) bool {
				return strings.HasPrefix(argocd.ParameterVariable(p.Name), lovelyPrefix)
			}))
}

// lovely is the migration of a source that argocd-lovely-plugin renders.
type lovely struct {
	*migration
	// settings are by name without LOVELY_, and env is the rest of plugin.env.
	settings, env map[string]string
	used          map[string]bool
	ranPrograms   bool
}

func (l *lovely) setting(name string) string {
	l.used[name] = true
	return l.settings[name]
}

func (m *migration) lovely() ([]native.Stage, error) {
	l := &lovely{migration: m, settings: map[string]string{}, env: map[string]string{}, used: map[string]bool{}}
	l.read()
	folders, err := l.folders()
	if err != nil {
		return nil, err
	}
	m.note(fault.New("lovely also takes settings from its own sidecar's environment, which can't be seen from here").
		Hint("copy any that it has there into the Application, and migrate again"))
	var stages []native.Stage
	if slices.Equal(folders, []string{m.Dir}) {
		stages, err = l.folderStages(m.Dir)
	} else {
		stages, err = l.includeEach(folders)
	}
	// Lovely would take a chain file for a manifest, or its folder for the only sub-application.
	m.mustInline = m.amongManifests || !slices.Equal(folders, []string{m.Dir})
	l.nameTheRest()
	return stages, err
}

// read takes the settings as lovely does: a parameter wins over plugin.env, and is not expanded.
func (l *lovely) read() {
	for _, entry := range l.Source.Plugin.Env {
		value := l.expand(entry.Name, entry.Value, pluginVariables())
		if name, isSetting := strings.CutPrefix(entry.Name, lovelyPrefix); isSetting {
			l.settings[name] = value
		} else {
			l.env[entry.Name] = value
		}
	}
	for _, parameter := range l.Source.Plugin.Parameters {
		if name, isSetting := strings.CutPrefix(argocd.ParameterVariable(parameter.Name), lovelyPrefix); isSetting && parameter.String != nil {
			l.settings[name] = *parameter.String
		} else {
			l.leave(fault.New("the parameter %s, which lovely does not read", parameter.Name))
		}
	}
}

func (l *lovely) readText(file string) ([]byte, error) {
	if l.isChart() {
		return nil, fs.ErrNotExist
	}
	return text.Read(l.Files.ReadFile, file)
}

// folders finds lovely's sub-applications: the topmost folders with a YAML file of their own.
func (l *lovely) folders() ([]string, error) {
	if l.isChart() {
		return []string{l.Dir}, nil
	}
	detection, err := regexp.Compile(cmp.Or(l.setting("DETECTION_REGEX"), `\.ya?ml(\.gotmpl)?$`))
	if err != nil {
		return nil, fault.New("LOVELY_DETECTION_REGEX: %v", err)
	}
	var folders []string
	err = fs.WalkDir(l.Files, l.Dir, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		entries, err := l.Files.ReadDir(dir)
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
			return e.Name() == "helmfile.d" || !e.IsDir() && e.Name() != "chain.yaml" && detection.MatchString("/"+path.Join(dir, e.Name()))
		}) {
			folders = append(folders, dir)
			return fs.SkipDir
		}
		return err
	})
	for _, dir := range folders {
		if l.firstFile(dir, "helmfile.yaml", "helmfile.yaml.gotmpl") != "" || l.files.HasFolder(path.Join(dir, "helmfile.d")) {
			return nil, fault.New("%q is rendered by helmfile, for which there is no stage", dir).
				Hint("add helmfile to the policy's tools with protocol: render, and call it with an exec stage")
		}
	}
	if err == nil && len(folders) == 0 {
		err = fault.New("%q has no YAML file", l.Dir)
	}
	return folders, err
}

// includeEach gives each sub-application that needs a stream of its own a chain.
func (l *lovely) includeEach(folders []string) ([]native.Stage, error) {
	var stages []native.Stage
	for _, dir := range folders {
		inner, err := l.folderStages(dir)
		if err != nil {
			return nil, err
		}
		if len(inner) == 1 && inner[0].Kind == "manifests" {
			stages = append(stages, plainStage(chain.EscapeGlob(l.within(dir))+"/"))
			continue
		}
		body, err := l.chainText(inner, yamlnode.Mapping())
		file := path.Join(dir, chainName)
		switch {
		case err != nil:
			return nil, err
		case l.Inline || l.files != l.checkout || l.owner.spec.IsSet:
			return nil, fault.New("its folders each need a chain file").Hint("migrate one Application that follows this work tree, without --inline")
		case !l.isFree(file, body):
			return nil, fault.New("%s exists, with another chain", file).Hint("delete it, or write this app's chain by hand")
		}
		l.chains[file] = l.marked(file, body)
		stages = append(stages, stageOf("include", yamlnode.Of(map[string]string{"path": l.within(dir), "file": path.Join(l.within(dir), chainName)})))
	}
	return stages, nil
}

// within gives a folder as a path from the source's.
func (l *lovely) within(dir string) string {
	if dir == l.Dir {
		return "."
	}
	return strings.TrimPrefix(dir, l.Dir+"/")
}

func (l *lovely) folderStages(dir string) ([]native.Stage, error) {
	var renderers []native.Stage
	if l.isChart() || l.firstFile(dir, "Chart.yaml") != "" {
		renderers = append(renderers, l.helmStage(dir))
	}
	if file := l.firstFile(dir, "kustomization.yaml", "kustomization.yml"); file != "" && !l.isChart() {
		renderers = append(renderers, l.kustomizeStage(file))
	}
	if len(renderers) == 0 {
		l.amongManifests = true
		renderers = append(renderers, plainStage(""))
	}
	before, err := l.programs("PREPROCESSORS", dir, host.ProtocolFiles)
	if err != nil {
		return nil, err
	}
	after, err := l.programs("PLUGINS", dir, host.ProtocolFilter)
	return slices.Concat(before, renderers, after), err
}

// plainStage reads every YAML file in and below the folder, except hidden ones.
func plainStage(prefix string) native.Stage {
	fields := yamlnode.Mapping()
	yamlnode.Set(fields, "files", yamlnode.FlowList([]string{prefix + "**/*.{yaml,yml}"}))
	yamlnode.Set(fields, "exclude", yamlnode.FlowList([]string{prefix + "**/.*"}))
	return stageOf("manifests", fields)
}

// programs turns shell commands into calls of catalog tools, which fail until the operator adds them.
func (l *lovely) programs(setting, dir string, protocol host.Protocol) ([]native.Stage, error) {
	var byFolder map[string][]string
	if yaml.Unmarshal([]byte(l.setting(setting+"_YAML")), &byFolder) != nil {
		return nil, fault.New("LOVELY_%s_YAML is not a mapping of folders to lists of commands", setting)
	}
	commands := split(l.setting(setting), ',')
	if own, listed := byFolder[l.within(dir)]; listed {
		commands = own
	}
	var stages []native.Stage
	for _, command := range commands {
		words := split(command, ' ')
		if len(words) == 0 {
			continue
		}
		tool := path.Base(words[0])
		fields := yamlnode.Of(map[string]string{"tool": tool})
		if len(l.env) > 0 {
			yamlnode.Set(fields, "env", yamlnode.Of(l.env))
		}
		l.ranPrograms = true
		l.need("tools", tool, fmt.Sprintf("command: [sh, -c, %q]\nprotocol: %s", readable(command), protocol))
		l.leave(fault.New("the command `%s`; the chain calls the tool %q in its place", readable(command), tool).
			Hint("add that to the policy's tools, with the command and protocol: %s; or use a built-in stage", protocol))
		stages = append(stages, stageOf("exec", fields))
	}
	return stages, nil
}

// nameTheRest accounts for every setting that no stage took.
func (l *lovely) nameTheRest() {
	withoutEffect := []string{
		"HELM_MERGE", "HELM_PATCH", "HELM_TEMPLATE_PARAMS", "HELM_CRDS", "HELM_NAME", "HELM_NAMESPACE", "HELM_VALUES",
		"KUSTOMIZE_MERGE", "KUSTOMIZE_PATCH", "KUSTOMIZE_PARAMS", "DETECTION_REGEX", "ENV_PROPAGATION",
	}
	for _, name := range slices.Sorted(maps.Keys(l.settings)) {
		switch value := readable(l.settings[name]); {
		case l.used[name] || value == "":
		case slices.Contains(withoutEffect, name) || strings.HasPrefix(name, "HELMFILE_"):
			l.mention(lovelyPrefix + name)
		case name == "HELM_PATH" || name == "KUSTOMIZE_PATH":
			l.leave(fault.New("LOVELY_%s=%s", name, value).Hint("list that binary under the policy's versions, and set the stage's version"))
		case name == "HELM_REPO_ADD_PARAMS":
			l.leave(fault.New("LOVELY_%s", name).Hint("credentials and certificates for a chart repository go under the policy's remotes"))
		default:
			l.leave(fault.New("LOVELY_%s, which is not a known setting", name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.env)) {
		if !l.ranPrograms {
			l.leave(fault.New("%s of plugin.env, which only a program of lovely's sidecar could have read", name).
				Hint("if one did, declare it under vars and add a stage that uses it"))
		}
	}
}

func (m *migration) mention(setting string) {
	m.remarks = append(m.remarks, setting+" was set, but had no effect on this folder.")
	m.note(fault.New("%s is left out, since it has no effect on this folder", setting))
}

// split cuts at each separator outside quotes. Like lovely, it keeps the quotes and drops empty parts.
func split(text string, separator rune) []string {
	var quote rune
	escaped := false
	parts := []string{""}
	for _, r := range text {
		switch {
		case escaped:
			escaped = false
		case quote != 0 && r == '\\':
			escaped = true
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote == 0 && r == separator:
			parts = append(parts, "")
			continue
		}
		parts[len(parts)-1] += string(r)
	}
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}
