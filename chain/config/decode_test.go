package config_test

import (
	"fmt"
	"strings"
	"testing"

	"argocd-chain/chain/config"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/subst"
)

type sample struct {
	Name   string            `json:"name" required:"true"`
	Mode   string            `json:"mode" enum:"a,b"`
	Count  int               `json:"count"`
	On     bool              `json:"on"`
	Files  []string          `json:"files"`
	Labels map[string]string `json:"labels"`
	Any    config.OneOrMore  `json:"any"`
	Data   config.Data       `json:"data"`
	Text   config.YAMLText   `json:"text"`
	Scalar config.Scalar     `json:"scalar"`
}

type scope struct{}

func (scope) Names() []string { return nil }

func (scope) Lookup(name string) (subst.Value, bool) {
	value, ok := map[string]subst.Value{"N": {Text: "3", Type: subst.Int}, "S": {Text: "0123: x", Type: subst.String}}[name]
	return value, ok
}

func decode(source string) (s sample, err error) {
	root, err := config.Parse([]byte(source))
	if err == nil {
		err = config.Decode(root, &s, config.Options{Subst: &subst.Substituter{Scope: scope{}}})
	}
	return s, err
}

func TestDecode(t *testing.T) {
	got, err := decode(`name: 1.10
count: ${N}
on: yes
files: [a/${N}, "${S}"]
labels: {<<: {a: old, b: 010}, a: new}
any: one
data: {n1: ${N}, quoted: '${N}', s: ${S}, legacy: yes, none: , block: "  x\n", big: 9007199254740993}
text: |
  k: ${S} # note
scalar: x${S}
`)
	if err != nil {
		t.Fatal(err)
	}
	const want = `1.10 3 true ["a/3" "0123: x"] map[a:new b:010] [one] ` +
		`{"big":9007199254740993,"block":"  x\n","legacy":true,"n1":3,"none":null,"quoted":"3","s":"0123: x"} ` +
		`"k: \"0123: x\" # note\n" {x0123: x true}`
	if shown := fmt.Sprintf("%s %d %t %q %v %v %s %q %v", got.Name, got.Count, got.On, got.Files, got.Labels, got.Any, got.Data, got.Text, got.Scalar); shown != want {
		t.Errorf("got  %s\nwant %s", shown, want)
	}
}

func TestFaultsComeTogetherWithTheirLines(t *testing.T) {
	_, err := decode("mode: c\ncount: many\nfiles: one\nlabel: {}\non: 2\nmode: a\nany: [a, ~]\ntext: {a: b}\nscalar: ${X}\n")
	var got []string
	for _, e := range fault.All(err) {
		got = append(got, fmt.Sprint(e.Line, " ", e.Cause))
	}
	const want = `1 mode cannot be "c"
2 count must be a whole number
3 files must be a list
4 unknown key "label"
5 on must be true or false
6 key "mode" is given twice
7 any[1] is empty
8 text must be a string that holds YAML
9 ${X} is not a declared variable
1 name is required`
	if strings.Join(got, "\n") != want {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}

func TestParseRefusesWhatIsTooLargeOrAmbiguous(t *testing.T) {
	blowUp := "a0: &a0 [x, x]\n"
	for i := range 40 {
		blowUp += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for source, want := range map[string]string{
		blowUp:                                "aliases expand past the limit",
		"a: &a [*a]":                          "nest past the limit",
		strings.Repeat("#", config.MaxSize+1): "larger than the limit",
		"name: a\n---\nname: b":               "a second document",
	} {
		if _, err := config.Parse([]byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
