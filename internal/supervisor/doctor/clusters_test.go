package doctor

import (
	"strings"
	"testing"

	"argocd-chain/internal/policy"
)

func TestScopesOverlapWhereOneTenantIsInBoth(t *testing.T) {
	scope := func(projects, repos string) policy.Scope {
		return policy.Scope{Projects: strings.Fields(projects), Repos: strings.Fields(repos)}
	}
	for _, c := range []struct {
		one, other policy.Scope
		want       bool
	}{
		{scope("", ""), scope("", ""), true},
		{scope("shop", ""), scope("s*", ""), true},
		{scope("shop-*", ""), scope("s*", ""), true},
		{scope("shop", ""), scope("blog", ""), false},
		{scope("shop-*", ""), scope("blog-*", ""), false},
		{scope("shop", ""), scope("", "https://git.example.com/team/*"), true},
		{scope("shop", "git@git.example.com:team/apps.git"), scope("shop", "https://git.example.com/team/*"), true},
		{scope("shop", "https://git.example.com/**"), scope("", "https://git.example.com/team/*"), true},
		{scope("shop", "*"), scope("shop", "https://git.example.com/team/apps"), true},
		{scope("shop", "https://git.example.com/prod/*"), scope("shop", "https://git.example.com/test/*"), false},
		{scope("", "https://git.example.com/team/{a,b}"), scope("{shop,web}", ""), true},
		{scope("{shop,web}", ""), scope("{shop,web}", ""), true},
		{scope("shop", "*"), scope("blog", "*"), false},
	} {
		if overlaps(c.one, c.other) != c.want || overlaps(c.other, c.one) != c.want {
			t.Errorf("%v and %v: want %t", c.one, c.other, c.want)
		}
	}
}
