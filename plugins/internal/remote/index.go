// Mirrors helm.sh/helm/v4@v4.3.3: pkg/repo/v1/index.go

package remote

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"argocd-chain/chain/fault"
)

// readIndex returns what a repository's index lists for one chart.
func readIndex(index []byte, name string) ([]chartVersion, error) {
	if releases, ok := readSection(index, name); ok {
		return releases, nil
	}
	return readWholeIndex(index, name)
}

func readWholeIndex(index []byte, name string) ([]chartVersion, error) {
	var whole struct {
		APIVersion string                    `json:"apiVersion" yaml:"apiVersion"`
		Entries    map[string][]chartVersion `json:"entries"    yaml:"entries"`
	}
	decode := yaml.Unmarshal
	if json.Valid(index) {
		decode = json.Unmarshal
	}
	// The parser's message would quote the text, which may be any page of a private host.
	if decode(index, &whole) != nil || whole.APIVersion == "" {
		return nil, fault.New("its index.yaml is not a Helm repository's index").Hint("check the repository's URL")
	}
	releases, found := whole.Entries[name]
	if !found {
		return nil, fault.New("its index has no such chart").Suggest(name, slices.Sorted(maps.Keys(whole.Entries)))
	}
	return releases, nil
}

// readSection parses only the chart's own lines of an index, which may list
// thousands of others. It takes the layout that Helm writes and no other:
//
//	apiVersion: v1
//	entries:
//	  name:
//	  - version: 1.0.0
func readSection(index []byte, name string) ([]chartVersion, bool) {
	var (
		header             = []byte("  " + name + ":")
		versioned, listing bool
		start, end, offset = -1, -1, 0
	)
	for whole := range bytes.Lines(index) {
		at := offset
		offset += len(whole)
		line := bytes.TrimRight(whole, "\r\n")
		switch {
		case len(line) == 0, bytes.HasPrefix(line, []byte("   ")), bytes.HasPrefix(line, []byte("  - ")):
			continue
		case line[0] != ' ':
			key, _, isKey := bytes.Cut(line, []byte(":"))
			if !isKey || !slices.Contains(indexKeys, string(key)) {
				return nil, false
			}
			versioned = versioned || string(line) == "apiVersion: v1"
			listing = string(line) == "entries:"
		case listing && !isChartHeader(line):
			return nil, false
		case listing && bytes.Equal(line, header):
			if start >= 0 {
				return nil, false
			}
			start = at
			continue
		}
		if start >= 0 && end < 0 {
			end = at
		}
	}
	// Helm writes a key after the entries, so a section that nothing ends may be cut short.
	if !versioned || end < 0 {
		return nil, false
	}
	var section map[string][]chartVersion
	if yaml.Unmarshal(index[start:end], &section) != nil {
		return nil, false
	}
	releases, found := section[name]
	return releases, found
}

var indexKeys = []string{"apiVersion", "entries", "generated", "serverInfo", "annotations", "publicKeys"}

func isChartHeader(line []byte) bool {
	return len(line) > 3 && line[1] == ' ' && line[2] != '#' &&
		(bytes.HasSuffix(line, []byte(":")) || bytes.HasSuffix(line, []byte(": []")))
}
