// Mirrors helm.sh/helm/v4@v4.3.3: pkg/release/v1/util/manifest.go
// Mirrors helm.sh/helm/v3@v3.19.4: pkg/releaseutil/manifest.go

package helmchart

import (
	"strings"
	"unicode"
)

// Helm splits a template's output with a regular expression, which costs more
// than running the template. These give the same documents.

// splitAsHelm4 cuts at each line that starts with ---, and keeps trailing space.
func splitAsHelm4(output string) []string {
	var documents []string
	rest := strings.TrimPrefix(strings.TrimLeftFunc(output, unicode.IsSpace), "---")
	for rest != "" {
		document := rest
		if end := strings.Index(rest, "\n---"); end >= 0 {
			document, rest = rest[:end+1], rest[end+len("\n---"):]
		} else {
			rest = ""
		}
		if document = strings.TrimLeftFunc(document, unicode.IsSpace); document != "" {
			documents = append(documents, document)
		}
	}
	return documents
}

// splitAsHelm421 gives the space on both sides of a separator to it. So a second
// one that follows at once stays in the next document.
func splitAsHelm421(output string) []string {
	const space = "\t\n\f\r "
	var documents []string
	rest := strings.TrimPrefix(strings.TrimLeftFunc(output, unicode.IsSpace), "---")
	for rest != "" {
		document, after, isCut := strings.Cut(strings.TrimLeft(rest, space), "\n---")
		if rest = after; isCut {
			document = strings.TrimRight(document, space)
		}
		if document = strings.TrimLeftFunc(document, unicode.IsSpace); document != "" {
			documents = append(documents, document)
		}
	}
	return documents
}

// splitAsHelm3 also trims the last document.
func splitAsHelm3(output string) []string {
	documents := splitAsHelm421(output)
	for i, document := range documents {
		documents[i] = strings.TrimSpace(document)
	}
	return documents
}
