// Mirrors helm.sh/helm/v4@v4.3.3: pkg/chart/v2/loader/load.go
// Mirrors helm.sh/helm/v3@v3.19.4: pkg/chart/loader/load.go

package helmchart

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartloader "helm.sh/helm/v4/pkg/chart/v2/loader"
	"sigs.k8s.io/yaml"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/text"
)

const (
	chartFile       = "Chart.yaml"
	valuesFile      = "values.yaml"
	schemaFile      = "values.schema.json"
	chartsFolder    = "charts/"
	templatesFolder = "templates/"
)

// chartEntry is one of a chart's files, named from the chart's folder.
type chartEntry struct {
	name string
	data []byte
}

func (f chartEntry) isTemplate() bool { return strings.HasPrefix(f.name, templatesFolder) }

func (f chartEntry) isMetadata() bool {
	return slices.Contains([]string{chartFile, "Chart.lock", "requirements.yaml", "requirements.lock"}, f.name)
}

// decoded returns a file that Helm itself reads as UTF-8. The others reach a
// template through .Files, and lose only UTF-8's byte order mark, as in Helm.
// A template is decoded later, and only if it has not been parsed before.
func (f chartEntry) decoded() chartEntry {
	switch {
	case f.isTemplate():
		return f
	case f.isSettings():
		return chartEntry{f.name, text.Decode(f.data)}
	}
	return chartEntry{f.name, bytes.TrimPrefix(f.data, []byte("\uFEFF"))}
}

// findFile returns the last of that name, which in an archive is the one that counts.
func findFile(files []chartEntry, name string) ([]byte, bool) {
	for _, f := range slices.Backward(files) {
		if f.name == name {
			return f.data, true
		}
	}
	return nil, false
}

// bundle is one chart's files, apart from those of the charts in it. Helm
// changes the charts that it is given, so each render builds its own from these.
type bundle struct {
	// origin is where messages say that the files are.
	origin string
	// dir is the folder in the working copy, for a chart that was loaded by its path.
	dir    string
	packed bool

	files []chartEntry
	subs  []*bundle
	meta  *chart.Metadata
	lock  *chart.Lock
}

func (b *bundle) file(name string) ([]byte, bool) { return findFile(b.files, name) }

func (b *bundle) shown(name string) string { return path.Join(b.origin, name) }

func (b *bundle) isLibrary() bool { return b.meta.Type == "library" }

// assemble sorts the files of a folder or an archive into a chart and its subcharts.
func (l *chartReader) assemble(files []chartEntry, origin string, depth int) (*bundle, error) {
	if err := l.room.takeChart(depth); err != nil {
		return nil, err
	}
	b := &bundle{origin: origin}
	vendored := map[string][]chartEntry{}
	for _, f := range files {
		if below, ok := strings.CutPrefix(f.name, chartsFolder); ok && path.Ext(below) != ".prov" {
			entry, name, _ := strings.Cut(below, "/")
			vendored[entry] = append(vendored[entry], chartEntry{name, f.data})
		} else {
			b.files = append(b.files, f.decoded())
		}
	}
	if err := b.readMetadata(); err != nil {
		return nil, err
	}
	for _, entry := range slices.Sorted(maps.Keys(vendored)) {
		if entry[0] == '_' || entry[0] == '.' {
			continue
		}
		sub, err := l.subchart(vendored[entry], b.shown(chartsFolder+entry), depth+1)
		if err != nil {
			return nil, err
		}
		b.subs = append(b.subs, sub)
	}
	return b, nil
}

func (l *chartReader) subchart(files []chartEntry, origin string, depth int) (*bundle, error) {
	switch {
	case files[0].name != "":
		return l.assemble(files, origin, depth)
	case path.Ext(origin) == ".tgz":
		return l.unpack(files[0].data, origin, depth)
	}
	return nil, fault.New("%s is not a chart", origin).Hint("charts/ holds only chart folders and .tgz archives; move it, or list it in .helmignore")
}

func (b *bundle) readMetadata() error {
	if _, found := b.file(chartFile); !found {
		return fault.New("%s is missing", b.shown(chartFile)).Hint("every chart needs one, and .helmignore must not hide it")
	}
	var files []*archive.BufferedFile
	for _, f := range b.files {
		if f.isMetadata() {
			files = append(files, &archive.BufferedFile{Name: f.name, Data: f.data})
		}
	}
	loaded, err := chartloader.LoadFiles(files)
	if err != nil {
		for _, f := range files {
			if _, err := yaml.YAMLToJSON(f.Data); err != nil {
				return fault.Within(syntaxError(f.Data, err), "%s", b.shown(f.Name))
			}
		}
		return fault.New("chart %q: %s", b.origin, strings.Replace(err.Error(), "validation: chart.metadata.", "Chart.yaml: ", 1))
	}
	b.meta, b.lock = loaded.Metadata, loaded.Lock
	return nil
}
