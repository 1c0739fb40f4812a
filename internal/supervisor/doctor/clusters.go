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

// overlaps looks for a tenant that two scopes share, among the names that they spell. Two globs may share others.
func overlaps(one, other policy.Scope) bool {
	for _, project := range examples(one.Projects, other.Projects) {
		for _, repo := range examples(one.Repos, other.Repos) {
			if tenant := (policy.Tenant{Project: project, Repo: policy.NormalizeRepo(repo)}); one.Grants(tenant) && other.Grants(tenant) {
				return true
			}
		}
	}
	return false
}

// examples gives a name for each glob, and one for a scope with none.
func examples(one, other []string) (names []string) {
	for _, glob := range slices.Concat(one, other, []string{"*"}) {
		names = append(names, strings.ReplaceAll(glob, "*", "x"))
	}
	return names
}
