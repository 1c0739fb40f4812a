package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"argocd-chain/chain/fault"
	"argocd-chain/internal/policy"
	"argocd-chain/internal/supervisor/internal/cluster"
)

func (x *examination) clusters(ctx context.Context, p *policy.Policy) {
	for i, entry := range p.Clusters {
		subject := fmt.Sprintf("clusters[%d]", i)
		x.judge(subject, "the login may get its kinds, in the namespaces that it names in full; no object was read", func() {
			x.report(Failure, subject, cluster.Reader{ServiceAccountDir: policy.ServiceAccountDir}.Check(ctx, entry))
			if entry.InCluster {
				x.exposure(subject, policy.ServiceAccountDir+"/token", p)
			} else {
				x.exposure(subject, entry.KubeconfigFile, p)
			}
			for j, other := range p.Clusters {
				if i < j && overlaps(entry.Scope, other.Scope) {
					x.report(Failure, subject, fault.New("clusters[%d] matches one of its projects too, whose lookups then fail", j).
						Hint("give each project one entry; a project on several clusters needs one project for each"))
				}
			}
		})
	}
}

// overlaps finds the tenants that two scopes are sure to share. Two globs may share more.
func overlaps(one, other policy.Scope) bool {
	hasProject := func(globs []string, name string) bool {
		return policy.Scope{Projects: globs}.Grants(policy.Tenant{Project: name})
	}
	hasRepo := func(globs []string, name string) bool {
		return policy.Scope{Repos: globs}.Grants(policy.Tenant{Repo: policy.NormalizeRepo(name)})
	}
	return meet(one.Projects, other.Projects, hasProject) && meet(one.Repos, other.Repos, hasRepo)
}

// meet tries one name for each glob. An empty list has every name.
func meet(one, other []string, has func(globs []string, name string) bool) bool {
	return len(one) == 0 || len(other) == 0 || slices.ContainsFunc(slices.Concat(one, other), func(glob string) bool {
		name := strings.ReplaceAll(glob, "*", "x")
		return has(one, name) && has(other, name) || slices.Contains(one, glob) && slices.Contains(other, glob)
	})
}
