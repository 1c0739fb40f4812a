// Mirrors helm.sh/helm/v4@v4.3.3: pkg/chart/loader/archive/archive.go
// Mirrors github.com/argoproj/argo-cd/v3@v3.2.12: util/helm/client.go

package helmchart

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"helm.sh/helm/v4/pkg/ignore"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/text"
)

// extract loads the archive of a top chart. Argo CD unpacks one and renders the
// folder, so its .helmignore counts, which that of a packed dependency does not.
func (l *chartReader) extract(data []byte, origin string) (*bundle, error) {
	files, err := l.inflate(data)
	if err != nil {
		return nil, fault.Within(err, "%s", origin)
	}
	rulesText, _ := findFile(files, ignore.HelmIgnore)
	rules, err := parseIgnore(rulesText)
	if err != nil {
		return nil, fault.Within(err, "%s", path.Join(origin, ignore.HelmIgnore))
	}
	files = slices.DeleteFunc(files, func(f chartEntry) bool { return rules.hides(f.name) })
	return l.assemblePacked(files, origin, 0)
}

// unpack loads the archive of a dependency.
func (l *chartReader) unpack(data []byte, origin string, depth int) (*bundle, error) {
	files, err := l.inflate(data)
	if err != nil {
		return nil, fault.Within(err, "%s", origin)
	}
	return l.assemblePacked(files, origin, depth)
}

func (l *chartReader) assemblePacked(files []chartEntry, origin string, depth int) (*bundle, error) {
	b, err := l.assemble(files, origin, depth)
	if err != nil {
		return nil, err
	}
	b.packed = true
	return b, nil
}

// inflate reads an archive into memory. Helm's own reader gives each nested
// archive a fresh limit, and counts neither entries nor their headers.
func (l *chartReader) inflate(data []byte) ([]chartEntry, error) {
	stream, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, fault.New("not a gzipped chart archive").Hint("pack it with `helm package`; a Git LFS pointer is not resolved here")
	}
	const headerBytes = 3 * 512 // a header with a long name
	bounded := &io.LimitedReader{R: stream, N: l.room.bytes + int64(l.room.entries+2)*headerBytes}
	broken := func(err error) error {
		if bounded.N <= 0 {
			return l.room.takeEntry(maxChartBytes + 1)
		}
		return fault.New("the archive is damaged: %v", err)
	}

	var files []chartEntry
	for archive := tar.NewReader(bounded); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) && bounded.N > 0 {
			return files, nil
		}
		if err != nil {
			return nil, broken(err)
		}
		if err := l.room.takeEntry(max(header.Size, 0)); err != nil {
			return nil, err
		}
		if header.FileInfo().IsDir() || header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		name, err := nameInChart(header.Name)
		if err != nil {
			return nil, err
		}
		// A link has no content, and is an empty file here as it is in Helm.
		content := bytes.NewBuffer(make([]byte, 0, max(header.Size, 0)+bytes.MinRead))
		if _, err := content.ReadFrom(archive); err != nil {
			return nil, broken(err)
		}
		files = append(files, chartEntry{name, content.Bytes()})
	}
}

// nameInChart drops the one folder that holds all of an archive's entries.
func nameInChart(entry string) (string, error) {
	_, name, _ := strings.Cut(strings.ReplaceAll(entry, `\`, "/"), "/")
	if name = path.Clean(name); name == "." || !fs.ValidPath(name) {
		return "", fault.New("the entry %.100q lies outside the chart's folder", entry).Hint("pack it with `helm package`")
	}
	return name, nil
}

// pack writes a chart and its dependencies as one archive.
func pack(root *bundle) ([]byte, error) {
	var out bytes.Buffer
	stream, err := gzip.NewWriterLevel(&out, gzip.NoCompression)
	if err != nil {
		return nil, err
	}
	archive := tar.NewWriter(stream)
	if err := errors.Join(packInto(archive, root, "chart"), archive.Close(), stream.Close()); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

func packInto(archive *tar.Writer, b *bundle, dir string) error {
	for _, f := range b.files {
		if f.isTemplate() {
			f.data = text.Decode(f.data)
		}
		if err := archive.WriteHeader(&tar.Header{Name: path.Join(dir, f.name), Mode: 0o644, Size: int64(len(f.data))}); err != nil {
			return err
		}
		if _, err := archive.Write(f.data); err != nil {
			return err
		}
	}
	for i, sub := range b.subs {
		if err := packInto(archive, sub, path.Join(dir, chartsFolder, strconv.Itoa(i))); err != nil {
			return err
		}
	}
	return nil
}
