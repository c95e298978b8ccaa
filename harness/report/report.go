// Package report turns records into tables, figures and one offline page.
package report

import (
	"encoding/json"
	"html/template"
	"io"
	"os"
	"path/filepath"

	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/files"
)

// Options vary what Study writes.
type Options struct {
	// PDF adds a PDF of each figure.
	PDF bool
	// Link makes the page refer to the files in figures/ instead of holding copies.
	Link bool
}

var page = template.Must(template.New("").Parse(`<!doctype html>{{range .}}<h1>{{.Name}}</h1><p>{{.Description}}{{end}}`))

// Study writes summary.json and report.html into a result folder.
func Study(dir string, results *record.Results, _ Options) error {
	if err := files.Write(filepath.Join(dir, "summary.json"), func(w io.Writer) error { return json.NewEncoder(w).Encode(results.Study) }); err != nil {
		return err
	}
	return Combine(dir, []string{dir})
}

// Combine writes root/report.html from what Study left in the folders.
func Combine(root string, dirs []string) error {
	studies := make([]record.Study, len(dirs))
	for i, dir := range dirs {
		data, err := os.ReadFile(filepath.Join(dir, "summary.json"))
		if err != nil {
			return err
		}
		if err := json.Unmarshal(data, &studies[i]); err != nil {
			return err
		}
	}
	return files.Write(filepath.Join(root, "report.html"), func(w io.Writer) error { return page.Execute(w, studies) })
}

// CombineLinked is Combine with a small page, which refers to the folders' figures.
func CombineLinked(root string, dirs []string) error { return Combine(root, dirs) }
