package chain

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
)

// SecretValues lists a Secret's values, both as written and decoded. Any other kind has none.
func SecretValues(o object.Object) []string {
	if !o.IsSecret() {
		return nil
	}
	var values []string
	for _, field := range []string{"data", "stringData"} {
		o.Get(field).ForEach(func(_, value gjson.Result) bool {
			values = append(values, value.String())
			if decoded, err := base64.StdEncoding.DecodeString(value.Str); field == "data" && err == nil {
				values = append(values, string(decoded))
			}
			return true
		})
	}
	return values
}

// Masker hides secrets in text, also where they are escaped, base64-encoded or cut into lines.
func Masker(secrets []string) *strings.Replacer {
	// A shorter value would match all over ordinary words, and give itself away by that.
	const shortest = 4
	var forms []string
	for _, secret := range secrets {
		if len(secret) < shortest {
			continue
		}
		quoted := strconv.Quote(secret)
		forms = append(forms, secret, quoted[1:len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(secret)))
		asJSON, _ := json.Marshal(secret) // any string can be
		forms = append(forms, string(asJSON[1:len(asJSON)-1]), strings.ReplaceAll(secret, "'", "''"), url.QueryEscape(secret), url.PathEscape(secret))
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); len(line) >= shortest {
				forms = append(forms, line)
			}
		}
	}
	// The replacer takes the first form that matches, so the longest must come first.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		pairs = append(pairs, form, "***")
	}
	return strings.NewReplacer(pairs...)
}

func (r *run) conceal(values []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.concealed = append(r.concealed, values...)
}

// redact takes secrets and temporary paths out of a stage's faults, and bounds them.
func (r *run) redact(err error, stream []object.Object) fault.List {
	const mostFaults, longest = 200, 4 << 10
	faults := fault.All(err)
	if len(faults) == 0 {
		return nil
	}
	if extra := len(faults) - mostFaults; extra > 0 {
		faults = append(faults[:mostFaults], fault.New("and %d more faults", extra))
	}
	r.mu.Lock()
	secrets := slices.Clone(r.concealed)
	r.mu.Unlock()
	for _, o := range stream {
		secrets = append(secrets, SecretValues(o)...)
	}
	masker := Masker(secrets)
	clean := func(s string) string {
		if r.Scratch != "" {
			s = strings.ReplaceAll(s, r.Scratch, "")
		}
		// Both ends stay, since some programs give the reason first and some last.
		if s = masker.Replace(s); len(s) > longest {
			s = s[:longest/2] + "\n[...]\n" + s[len(s)-longest/2:]
		}
		return strings.ToValidUTF8(strings.TrimSpace(s), "")
	}
	for _, e := range faults {
		e.Cause, e.Remedy = clean(e.Cause), clean(e.Remedy)
	}
	return faults
}
