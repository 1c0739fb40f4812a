// Mirrors sigs.k8s.io/kustomize/api@v0.21.2: internal/plugins/loader/loader.go,
// internal/plugins/execplugin/execplugin.go

package build

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/google/shlex"
	"sigs.k8s.io/kustomize/api/pkg/util"
	"sigs.k8s.io/kustomize/kyaml/fn/runtime/runtimeutil"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/host"
	"argocd-chain/chain/text"
)

// findTool returns the call of the catalog tool that stands in for the plugin.
// What a repository calls its program is only ever a key into the catalog.
func (p plugin) findTool() (host.ProgramCall, error) {
	spec, err := runtimeutil.GetFunctionSpec(&p.config.RNode)
	if err != nil {
		return host.ProgramCall{}, fault.New("its function annotation is malformed").Hint("give exec with a path, or container with an image")
	}
	var call host.ProgramCall
	var wanted string
	var variables []string
	kind := p.config.GetApiVersion() + "/" + p.config.GetKind()
	switch {
	case spec == nil:
		wanted = "a tool with " + kind + " among its `kinds`"
		call.Tool = p.toolWith(func(_ string, tool host.Tool) bool { return slices.Contains(tool.Kinds, kind) })
	case spec.Container.Image != "":
		wanted = "a krm tool with " + spec.Container.Image + " among its `images`"
		call.Tool, variables = p.toolForImage(spec.Container.Image), spec.Container.Env
	default:
		name := path.Base(spec.Exec.Path)
		wanted = "a krm tool named " + name
		call.Tool = p.toolWith(func(candidate string, tool host.Tool) bool {
			return candidate == name && tool.Protocol == host.ProtocolKRM
		})
		call.Args, variables = spec.Exec.Args, spec.Exec.Env
	}
	if call.Tool == "" {
		return call, p.step.Grants.NoTool("for this plugin").Hint("the catalog needs %s", wanted)
	}
	call.Env = map[string]string{}
	for _, variable := range variables {
		// A name alone asks for the sidecar's value, which only the catalog can grant.
		if name, value, hasValue := strings.Cut(variable, "="); hasValue {
			call.Env[name] = value
		}
	}
	if p.step.Grants.Tools[call.Tool].Protocol != host.ProtocolKRM {
		if call.PluginConfig, err = p.config.AsYAML(); err == nil {
			call.Args, err = p.legacyArgs()
		}
	}
	if err == nil && len(call.Args) > 0 && !p.step.Grants.Tools[call.Tool].AllowArgs {
		err = fault.New("tool %q takes no args", call.Tool).Hint("remove them, or have the operator set allowArgs on the tool")
	}
	return call, err
}

func (p plugin) toolWith(fits func(name string, tool host.Tool) bool) string {
	for _, name := range slices.Sorted(maps.Keys(p.step.Grants.Tools)) {
		if fits(name, p.step.Grants.Tools[name]) {
			return name
		}
	}
	return ""
}

// toolForImage prefers an entry with the image's own tag or digest to one with none.
func (p plugin) toolForImage(image string) string {
	name, _, _ := util.SplitImageName(image)
	for _, entry := range []string{image, name} {
		if found := p.toolWith(func(_ string, tool host.Tool) bool {
			return tool.Protocol == host.ProtocolKRM && slices.Contains(tool.Images, entry)
		}); found != "" {
			return found
		}
	}
	return ""
}

// legacyArgs returns the arguments that a legacy plugin's config asks for.
func (p plugin) legacyArgs() ([]string, error) {
	var config struct{ ArgsOneLiner, ArgsFromFile string }
	if err := p.decode(&config); err != nil {
		return nil, err
	}
	args, err := shlex.Split(config.ArgsOneLiner)
	if err != nil || config.ArgsFromFile == "" {
		return args, err
	}
	data, err := text.Read(p.load, config.ArgsFromFile)
	for line := range strings.Lines(string(data)) {
		if arg := strings.TrimLeft(strings.TrimRight(line, "\r\n"), " "); arg != "" {
			args = append(args, arg)
		}
	}
	return args, err
}
