package migrate

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
	"argocd-chain/chain/redact"
	"argocd-chain/internal/cli/internal/application"
	"argocd-chain/internal/cli/internal/native"
	"argocd-chain/internal/cli/internal/yamlnode"
)

var vaultPlaceholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(<|\\u003c)path:[^#\s"]+#|"avp\.kubernetes\.io/path"`)
})

func hasVaultPlaceholder(o object.Object) bool {
	return vaultPlaceholder().Match(o.JSON()) || slices.ContainsFunc(redact.SecretValues(o), vaultPlaceholder().MatchString)
}

// isVaultPlugin also knows one that is found by discovery, from the variables that its documentation uses.
func isVaultPlugin(plugin *application.Plugin) bool {
	return strings.Contains(plugin.Name, "vault-plugin") || plugin.Name == "avp" || strings.HasPrefix(plugin.Name, "avp-") ||
		plugin.Name == "" && slices.ContainsFunc(plugin.Env, func(e application.EnvEntry) bool { return e.Name == "HELM_ARGS" || e.Name == "HELM_VALUES" })
}

// vaultPlugin migrates a source of argocd-vault-plugin, as its documentation sets that up: a renderer, and then the plugin.
func (m *migration) vaultPlugin() ([]native.Stage, error) {
	plugin, env := m.Source.Plugin, map[string]string{}
	for _, entry := range plugin.Env {
		env[entry.Name] = m.expand(entry.Name, entry.Value, pluginVariables())
	}
	take := func(name string) string {
		defer delete(env, name)
		return env[name]
	}
	if backend := take("AVP_TYPE"); backend != "" && backend != "vault" {
		return nil, fault.New("argocd-vault-plugin takes its secrets from %s, and the vault stage only from Vault", readable(backend)).
			Hint("a chain can call that plugin with a plugin stage")
	}
	renderer, vault := yamlnode.Mapping(), yamlnode.Mapping()
	if take("AVP_KV_VERSION") == "1" {
		yamlnode.Set(vault, "kvVersion", yamlnode.Of(1))
	}
	kind := "manifests"
	switch {
	case strings.Contains(plugin.Name, "kustomize") || !strings.Contains(plugin.Name, "helm") && m.Kustomization() != "":
		kind = "kustomize"
	case strings.Contains(plugin.Name, "helm") || m.isChart() || m.firstFile(m.Dir, "Chart.yaml") != "":
		kind = "helm"
		// Half of its documented commands have --include-crds. To leave CRDs out wrongly would prune them, and all their objects.
		if !strings.Contains(env["HELM_ARGS"], "--include-crds") {
			m.note(fault.New("the chain renders the chart's crds folders, if it has any").
				Hint("if the plugin's command has no --include-crds, give the helm stage skipCrds: true"))
		}
		m.templateFlags(renderer, "HELM_ARGS", strings.Join(strings.Fields(take("HELM_ARGS")), " "))
		if values := take("HELM_VALUES"); values != "" {
			yamlnode.Set(renderer, "values", yamlnode.Of(values))
		}
	default:
		m.amongManifests, m.mustInline = true, true // the plugin would take a chain file for a manifest
		yamlnode.Set(renderer, "files", yamlnode.FlowList([]string{"**/*." + anyOf(plainExtensions)}))
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if strings.HasPrefix(name, "AVP_") || strings.HasPrefix(name, "VAULT_") {
			m.note(fault.New("%s is left out, since the policy's vaults give the server and the login", name))
		} else {
			m.leave(fault.New("%s of plugin.env, which only the plugin's own command could have read", name))
		}
	}
	for _, parameter := range plugin.Parameters {
		m.leave(fault.New("the parameter %s, which only the plugin's own command could have read", parameter.Name))
	}
	m.note(fault.New("the command and the backend of argocd-vault-plugin are set in its sidecar, which can't be seen from here").
		Hint("the chain assumes its documented commands, and Vault or OpenBao"))
	return []native.Stage{stageOf(kind, renderer), stageOf("vault", vault)}, nil
}
