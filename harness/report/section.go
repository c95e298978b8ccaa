package report

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// section is one study on the page.
type section struct {
	*digest
	dir   string
	Index int
	// Name heads the section. Folder leads from the page to the study's files, and ends in a slash.
	Name   string
	Folder template.URL
	// Arms are the labels that a reader can hide. The page refers to one by its index.
	Arms []string
	// Pictures start with the main figure.
	Pictures  []picture
	HasLayers bool
}

// picture is a figure with the addresses of its image and its data.
type picture struct {
	shownFigure
	Section     *section
	Image, Data template.URL
	// Layers lists the index of the arm in each layer of the image.
	Layers string
}

// armTable is a table with the index of each row's arm.
type armTable struct {
	*shownTable
	Arms []int
}

// Arm returns the index of a label, or -1.
func (s *section) Arm(label string) int {
	if i, found := slices.BinarySearch(s.Arms, label); found {
		return i
	}
	return -1
}

// Rankings returns the section with only some of its findings.
func (s *section) Rankings(from, to int) *section {
	part, d := *s, *s.digest
	part.digest, d.Findings = &d, d.Findings[min(from, len(d.Findings)):min(to, len(d.Findings))]
	return &part
}

// Table finds the arms of a table's rows.
func (s *section) Table(t *shownTable) armTable {
	arms := make([]int, len(t.Rows))
	for i, row := range t.Rows {
		arms[i] = s.Arm(row[0])
	}
	return armTable{t, arms}
}

// resolve works out the section's name, arms and addresses.
func (s *section) resolve(root string, link bool) error {
	root, rootErr := filepath.Abs(root)
	dir, dirErr := filepath.Abs(s.dir)
	folder, err := filepath.Rel(root, dir)
	if err = cmp.Or(rootErr, dirErr, err); err != nil {
		return err
	}
	if s.Name = cmp.Or(s.Study.Name, "results"); folder != "." {
		s.Name = filepath.Base(dir)
	}
	address := func(name string) template.URL {
		return template.URL((&url.URL{Path: path.Join(filepath.ToSlash(folder), name)}).String())
	}
	s.Folder, s.Arms = address("")+"/", s.labels()
	for _, f := range s.Figures {
		var addresses []template.URL
		for _, file := range [][2]string{{".svg", "image/svg+xml"}, {".csv", "text/csv"}} {
			name := path.Join(FiguresDir, f.Name+file[0])
			// A folder from someone else must not get this computer's other files into the page.
			content, err := readWithin(dir, name)
			if err != nil {
				return fmt.Errorf("%s names a figure that cannot be read: %w", filepath.Join(s.dir, SummaryFile), err)
			}
			if addresses = append(addresses, address(name)); !link {
				addresses[len(addresses)-1] = template.URL("data:" + file[1] + ";base64," + base64.StdEncoding.EncodeToString(content))
			}
		}
		layers := make([]string, len(f.Arms))
		for i, label := range f.Arms {
			layers[i], s.HasLayers = fmt.Sprint(s.Arm(label)), true
		}
		s.Pictures = append(s.Pictures, picture{f, s, addresses[0], addresses[1], strings.Join(layers, " ")})
	}
	if at := slices.IndexFunc(s.Pictures, func(p picture) bool { return p.Sentence != "" }); at > 0 {
		s.Pictures = slices.Concat(s.Pictures[at:at+1], s.Pictures[:at], s.Pictures[at+1:])
	}
	return nil
}

// labels returns those of the arms in the tables, in order.
func (d *digest) labels() []string {
	labels := map[string]bool{}
	for _, t := range d.Tables {
		for _, row := range t.Rows {
			if t.Columns[0].Title == "arm" {
				labels[row[0]] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(labels))
}

func readWithin(dir, name string) ([]byte, error) {
	file, err := os.OpenInRoot(dir, filepath.FromSlash(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}
