package sops

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"argocd-chain/e2e/harness"
)

// awkward is plain files that try each corner of sops' five formats.
var awkward = harness.Files{
	"scalars.yaml": `text: [yes, "no", "0123", 0123, 0x1F, "1e3", 1e3, ~, "", " padded ", "a: b", "#c", "ENC[x]", héllo ✓, "\x01\ttab"]
numbers: [0, -7, 9223372036854775807, 1.0, 0.1, -2.5e-9, 1e21, .inf, .nan]
switches: [true, False]
times: [2024-01-02, 2024-01-02T03:04:05.678+01:00, "2024-01-02"]
bytes: !!binary /wD+
block: |+
  kept

folded: >-
  one
  two
cr: "a\r\nb"
open_unencrypted: [1.50, 2024-01-02, true, "x", {a: null}, 1e21]
`,
	"shapes.yml": `"": empty key
"a:b": {"c.d": 1, "1": 2, "true": 3}
empty: {map: {}, list: [], lists: [[], [[x]], {}]}
base: &base {a: 1, b_secret: [2]}
alias: *base
merged: {<<: *base, c: 3}
nested: {sops: {mac: not the metadata}}
`,
	"comments.yaml": `# above the document

# above a key
a: 1 # beside a value
b: # beside a key
  # within
  c: 2
  # at the foot

d:
  # first
  - x # beside an item
  # between
  - e: 3 # deep
  # last
open_unencrypted:
  # stays readable
  f: 4 # this too
  g:
    - y # and this
#
#tight
z: 5
# the end
`,
	"marks.yaml": `a: 1
# mark
b: 2
c: 3 # mark
d: 4
# mark
e:
  # inner
  f: [5, 6]
g:
  - 7
  # mark
  - 8
  - h: 9
i:
  j: 10
  # mark
  k: {l: 11}
`,
	"documents.yaml": "---\nkind: Secret\nstringData: {a: b}\n---\n# only a note\n---\nkind: ConfigMap\ndata: {c_secret: d}\n...\n",
	"crlf.yaml":      "\ufeff# note\r\na: |\r\n  b\r\n  c\r\n",
	"values.json": `{"a": [1, -0.5, 1e3, 1e21, 9007199254740993, true, null, "", [], {}], "html": "<a>&\u2028\ud83d\ude00",
  "open_unencrypted": {"n": 1.0, "big": 12345678901234567890, "s": "é"}, "x_secret": {"data": "\n"}}`,
	"data.json": `{"data": "looks like a binary file"}`,
	"app.env":   "# note\n\nA=1\nB=\"quoted\" # no comment\nexport C=a=b\nD=\nE=one\\ntwo\nF_unencrypted= open \ng_secret=\\\\n\nA=again",
	"crlf.env":  "A=1\r\nB_unencrypted=2\r\n",
	"app.ini": "top = 1\n# one\n# two\n[a]\n; of b\nb = c ; beside\nd = `e;f`\ng = \"\"\"two\nlines\"\"\"\nempty =\nh_unencrypted = \" i \"\n" +
		"[a]\nb = again\n[nothing]\n[x_secret]\n\"k=ey\" = v\n",
	"key.der":  "\x00\x01\xff\xfe\r\n\x80",
	"cert.pem": "\ufeff-----BEGIN THING-----\r\nabc\r\n",
	"empty":    "",
}

// randomYAML nests mappings and lists, with comments in every place that takes one.
func randomYAML(random *rand.Rand, indent string, depth int) string {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	var b strings.Builder
	isList := depth < 3 && random.IntN(3) == 0
	for i := range 1 + random.IntN(4) {
		b.WriteString(pick("", "", "", indent+"# note\n", indent+"# mark\n", "\n"+indent+"# apart\n\n") + indent)
		if isList {
			b.WriteString("-")
		} else {
			fmt.Fprintf(&b, "k%d%s:", i, pick("", "", "_secret", "_unencrypted"))
		}
		if depth > 0 && random.IntN(2) == 0 {
			b.WriteString("\n" + randomYAML(random, indent+"  ", depth-1))
		} else {
			b.WriteString(" " + pick("text", "12", "1.5", "true", "null", `"007"`, `"a\nb"`, "[]") + pick("", "", " # beside", " # mark") + "\n")
		}
	}
	return b.String()
}
