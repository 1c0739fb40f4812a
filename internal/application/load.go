package application

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
	"argocd-chain/chain/text"
)

// Load reads the Applications in a file, or in the YAML and JSON files in and
// below a folder. Messages call the file or folder shownAs.
func Load(name, shownAs string) ([]Application, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, fault.New("there is no Application file or folder %q", shownAs)
	}
	if !info.IsDir() {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		return Parse(data, shownAs)
	}
	var apps []Application
	folder := os.DirFS(name)
	err = fs.WalkDir(folder, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case entry.IsDir() || !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(file)):
			return nil
		}
		data, err := fs.ReadFile(folder, file)
		if err != nil || !mayHoldApplication(data) {
			return err
		}
		found, err := Parse(data, filepath.Join(shownAs, file))
		if err != nil && isTemplate(data) {
			return nil
		}
		apps = append(apps, found...)
		return err
	})
	return apps, err
}

// mayHoldApplication spares values files and the like a parse that they would fail.
func mayHoldApplication(data []byte) bool {
	data = text.Decode(data)
	return bytes.Contains(data, []byte("argoproj.io/")) &&
		regexp.MustCompile(`(?m)(^|^- |^  |[{,]\s*)["']?kind["']?:\s*["']?Application\b`).Match(data)
}

// isTemplate recognises the templates of an app-of-apps chart.
func isTemplate(data []byte) bool { return bytes.Contains(data, []byte("{{")) }

// Parse reads the Applications among the objects of one file.
func Parse(data []byte, file string) ([]Application, error) {
	objects, err := object.Parse(data)
	if err != nil {
		return nil, inFile(err, file)
	}
	var apps []Application
	for _, o := range objects {
		if !Is(o) {
			continue
		}
		app, err := FromObject(o)
		if err != nil {
			return nil, inFile(err, file)
		}
		app.File = file
		apps = append(apps, app)
	}
	return apps, nil
}

// NoneIn is the fault for a file or folder that holds no Application.
func NoneIn(name string) error {
	return fault.New("%q holds no Argo CD Application", name).
		Hint("for an ApplicationSet, save the output of `argocd appset generate -o yaml` and name that file")
}

func inFile(err error, file string) error {
	faults := fault.All(err)
	for _, f := range faults {
		f.File = file
	}
	return faults
}
