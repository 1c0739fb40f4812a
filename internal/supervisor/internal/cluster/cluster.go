// Mirrors helm.sh/helm/v4@v4.3.3: pkg/engine/lookup_func.go

// Package cluster answers Helm's lookup from a tenant's destination cluster. It sends nothing but
// GET, and the logins never leave it.
package cluster

import (
	"context"
	"path"
	"slices"
	"strings"
	"unicode"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/host"
	"argocd-chain/internal/policy"
	"argocd-chain/internal/supervisor/ambient"
	"argocd-chain/internal/supervisor/internal/live"
)

// Reader finds a tenant's cluster. It reads the login at each use, so that may rotate.
type Reader struct {
	Ambient ambient.Cluster
	// ServiceAccountDir holds the files of inCluster.
	ServiceAccountDir string
}

// Lookup implements host.Host's Lookup for the tenant of view. answers is the render's.
func (r Reader) Lookup(ctx context.Context, view policy.View, answers *live.Answers, call host.LookupCall) (host.LookupResult, error) {
	kind, err := kindOf(call)
	if err != nil {
		return host.LookupResult{}, err
	}
	entry, err := r.entryFor(view, kind)
	if err != nil {
		return host.LookupResult{}, err
	}
	s, err := r.connect(entry, answers)
	if err != nil {
		return host.LookupResult{}, err
	}
	body, err := s.lookup(ctx, entry, call)
	return host.LookupResult{Body: body}, err
}

// kindOf returns the kind as the policy spells it, if each argument can be no more than its part of a URL.
func kindOf(call host.LookupCall) (string, error) {
	group, version, hasGroup := strings.Cut(call.APIVersion, "/")
	if !hasGroup {
		group, version = "", group
	}
	switch {
	case !isSegment(version) || hasGroup && !isSegment(group):
		return "", fault.New("%.80q is no apiVersion", call.APIVersion).Hint("write it as in v1 or apps/v1")
	case !isSegment(call.Kind) || strings.Contains(call.Kind, "."):
		return "", fault.New("%.80q is no kind", call.Kind)
	case call.Namespace != "" && !isSegment(call.Namespace):
		return "", fault.New("%.80q is no namespace", call.Namespace)
	case call.Name != "" && !isSegment(call.Name):
		return "", fault.New("%.80q is no name of an object", call.Name)
	case hasGroup:
		return call.Kind + "." + group, nil
	}
	return call.Kind, nil
}

func isSegment(text string) bool {
	const longest = 1024
	return text != "" && text != "." && text != ".." && len(text) <= longest &&
		!strings.ContainsAny(text, `/\%;`) && !strings.ContainsFunc(text, unicode.IsControl)
}

// entryFor returns the tenant's entry, with a login, if it grants the kind.
func (r Reader) entryFor(view policy.View, kind string) (entry policy.Cluster, err error) {
	if len(view.Policy.Clusters) == 0 {
		// Only a local run has a login for this.
		entry = policy.Cluster{Kinds: []string{kind}, Namespaces: []string{"*"}}
	} else if entry, err = view.Cluster(); err != nil {
		return entry, err
	}
	if !slices.Contains(entry.Kinds, kind) {
		return entry, fault.New("the policy does not let this application look up the kind %s", kind).
			Hint("it may look up %s; the operator lists kinds under `clusters`", strings.Join(entry.Kinds, ", "))
	}
	switch {
	case entry.KubeconfigFile != "" || entry.InCluster:
	case r.Ambient.KubeconfigFile != "":
		entry.KubeconfigFile, entry.Context = r.Ambient.KubeconfigFile, r.Ambient.Context
	case r.Ambient.Hint != "":
		return entry, fault.New("no cluster is given").Hint("%s", r.Ambient.Hint).WithCode(host.NoLogin)
	default:
		return entry, policy.ErrNoCluster()
	}
	return entry, nil
}

func (s server) lookup(ctx context.Context, entry policy.Cluster, call host.LookupCall) ([]byte, error) {
	found, err := s.discover(ctx, call.APIVersion, call.Kind)
	if err != nil || found.name == "" {
		return nil, err
	}
	switch {
	case !found.isNamespaced:
		return s.object(ctx, path.Join(found.prefix, found.name, call.Name))
	case !entry.CoversNamespace(call.Namespace):
		where := "in the namespace " + call.Namespace
		if call.Namespace == "" {
			where = "across all namespaces"
		}
		return nil, fault.New("the policy does not let this application look up %s", where).
			Hint("it may look up in %s; the operator lists namespaces under `clusters`", strings.Join(entry.Namespaces, ", "))
	case call.Namespace != "":
		return s.object(ctx, path.Join(found.prefix, "namespaces", call.Namespace, found.name, call.Name))
	case call.Name != "":
		return nil, nil // no such object lies outside a namespace
	}
	return s.object(ctx, path.Join(found.prefix, found.name))
}
