package quickyaml

import (
	"strings"

	"sigs.k8s.io/yaml"
)

// literal gives the JSON of an unquoted scalar that is no string, and "" for a
// string. sure is false for a number in any but its everyday spelling.
func literal(s string) (json string, sure bool) {
	switch s {
	case "y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return "true", true
	case "n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return "false", true
	case "~", "null", "Null", "NULL":
		return "null", true
	case "0":
		return s, true
	}
	if c := s[0]; (c < '0' || c > '9') && c != '+' && c != '-' && c != '.' {
		return "", true
	}
	const safeDigits = 18
	if digits := strings.TrimPrefix(s, "-"); digits != "" && digits[0] != '0' && len(digits) <= safeDigits && strings.Trim(digits, "0123456789") == "" {
		return s, true
	}
	return "", strings.Count(s, ".") > 1 || strings.Trim(s, "0123456789abcdefABCDEFxXoO_+-.inIN") != ""
}

// isStringKey reports whether an unquoted key stays as it is written.
func isStringKey(s string) bool {
	json, sure := literal(s)
	return sure && json == ""
}

func (p *parser) appendPlain(s string) bool {
	switch json, sure := literal(s); {
	case !sure:
		list, err := yaml.YAMLToJSON([]byte("- " + s))
		if err != nil || s == "-" {
			return false
		}
		p.out = append(p.out, list[1:len(list)-1]...)
	case json != "":
		p.out = append(p.out, json...)
	default:
		p.out = appendString(p.out, s)
	}
	return true
}

// escapes is how encoding/json writes the bytes that it does not write as they are.
var escapes = func() (table [256]string) {
	const hex = "0123456789abcdef"
	for c := range byte(0x80) {
		if c < ' ' || c == '<' || c == '>' || c == '&' {
			table[c] = `\u00` + string([]byte{hex[c>>4], hex[c&0xF]})
		}
	}
	table['"'], table['\\'], table['\n'], table['\r'], table['\t'], table['\b'], table['\f'] = `\"`, `\\`, `\n`, `\r`, `\t`, `\b`, `\f`
	return table
}()

func appendString[Text string | []byte](out []byte, s Text) []byte {
	out = append(out, '"')
	copied := 0
	for i := range len(s) {
		if escape := escapes[s[i]]; escape != "" {
			out = append(append(out, s[copied:i]...), escape...)
			copied = i + 1
		}
	}
	return append(append(out, s[copied:]...), '"')
}
