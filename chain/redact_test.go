package chain_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"argocd-chain/chain"
)

func TestALongErrorKeepsBothEndsAndNoPartOfASecret(t *testing.T) {
	const secret = "zzz zzz zzz"
	for shift := range len(secret) {
		padding := strings.Repeat("-", shift)
		said := "first " + padding + strings.Repeat(secret+",", 2000) + padding + " last"
		got := app(fmt.Sprintf("stages: [emit: {conceal: %s, fail: %q}]", secret, said), nil).Fails(t, "first", "last")
		if len(got) > 5000 || strings.Contains(got, "z") {
			t.Errorf("got %d bytes, %d of them the secret's", len(got), strings.Count(got, "z"))
		}
	}
}

func TestASecretIsMaskedAsJSONYAMLAndURLsEscapeIt(t *testing.T) {
	const secret = `it's <R&D>/1`
	asJSON, _ := json.Marshal(secret)
	for _, shown := range []string{strings.Trim(string(asJSON), `"`), `it''s <R&D>/1`, url.QueryEscape(secret), url.PathEscape(secret)} {
		if got := chain.Masker([]string{secret}).Replace("a " + shown + " b"); got != "a *** b" {
			t.Errorf("got %s", got)
		}
	}
}
