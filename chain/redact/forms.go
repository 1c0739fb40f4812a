package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"argocd-chain/chain/text"
)

// pattern compiles on first use, since every worker pays for package initialization.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	credentialName = pattern(`(?i)(passw(or)?d|passphrase|token|secret|(secret|api|access|private)[_-]?key|credentials?|` +
		`(^|[^a-z])(pass|pwd?))$`)
	// assignment matches a key and its separator, as in INI, dotenv, YAML, JSON and netrc files.
	assignment = pattern(`[\w.-]+["']?[ \t]*[=:][ \t]*|(^|\s)password[ \t]+([=:][ \t]*)?`)
	quoted     = pattern(`^("(\\.|[^"\\])*"|'[^']*')`)
	urlLogin   = pattern(`://[^/:@\s]*:([^/@\s]+)@`)
	tokenLike  = pattern(`[\w+/]{16,}`)
	bareKey    = pattern(`^[\w.-]+:$`)
)

// NamesCredential reports whether a key or a variable is named like a password or a token.
func NamesCredential(name string) bool { return credentialName().MatchString(name) }

// formsOf lists all the texts that would give a secret, or a part of it, away.
func formsOf(secret string) []string {
	forms := spellings(secret)
	for _, part := range partsOf(text.String([]byte(secret))) {
		if part != secret && len(part) >= ShortestPart {
			forms = append(forms, spellings(part)...)
		}
	}
	return forms
}

// partsOf lists a secret's lines, which turn up indented or alone, and the credentials in them.
func partsOf(secret string) []string {
	parts := []string{strings.TrimSpace(secret)}
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); bareKey().MatchString(line) {
			continue
		}
		parts = append(append(parts, line), credentialsIn(line)...)
	}
	return parts
}

func credentialsIn(line string) (found []string) {
	for _, match := range assignment().FindAllStringIndex(line, -1) {
		if key := strings.Trim(line[match[0]:match[1]], " \t\"'=:"); NamesCredential(key) {
			found = append(found, valuesAtStart(line[match[1]:])...)
		}
	}
	for _, match := range urlLogin().FindAllStringSubmatch(line, -1) {
		decoded, _ := url.PathUnescape(match[1]) // empty if it is not escaped
		found = append(found, match[1], decoded)
	}
	for _, token := range tokenLike().FindAllString(line, -1) {
		if strings.ContainsAny(token, "0123456789") && !strings.HasPrefix(token, "/") {
			found = append(found, token)
		}
	}
	return found
}

// valuesAtStart returns the readings of what follows a key. Where a bare value ends depends on the file's format.
func valuesAtStart(rest string) []string {
	literal := quoted().FindString(rest)
	if literal == "" {
		const longest = 1024 // bounds the work on one long line of many keys
		rest = rest[:min(len(rest), longest)]
		return []string{rest, rest[:strings.IndexAny(rest+" ", " \t,;&}")]}
	}
	values := []string{literal[1 : len(literal)-1]}
	if decoded := ""; json.Unmarshal([]byte(literal), &decoded) == nil {
		for line := range strings.Lines(decoded) {
			values = append(values, strings.TrimSpace(line))
		}
	}
	return values
}

var unescapeHTML = strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

// spellings lists the ways in which templates and programs commonly write a value.
func spellings(value string) []string {
	trimmed := strings.TrimSpace(value)
	if slices.Contains([]string{"", "true", "false", "null"}, trimmed) {
		return nil
	}
	inner := func(literal string) string { return literal[1 : len(literal)-1] }
	asJSON, _ := json.Marshal(value) // a string always encodes
	all := append(withinBase64(value),
		trimmed, inner(string(asJSON)), unescapeHTML.Replace(inner(string(asJSON))), inner(strconv.Quote(value)),
		strings.ReplaceAll(trimmed, "'", "''"), url.QueryEscape(value), url.PathEscape(value),
		base64.StdEncoding.EncodeToString([]byte(value)),
	)
	slices.Sort(all)
	return slices.Compact(all)
}

// withinBase64 lists what stands for the value where it was encoded with other
// text, as a password is in a login. That depends on its offset, modulo three.
func withinBase64(value string) (forms []string) {
	const shortest = 8 // a shorter one would match by chance in certificates and digests
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), value...))
		// Each character holds six bits. Those at the ends hold some of the neighbours'.
		if start, end := (offset*8+5)/6, (offset+len(value))*8/6; end-start >= shortest {
			forms = append(forms, encoded[start:end])
		}
	}
	return forms
}
