package report

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/synthetic"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

func write(t *testing.T, content string, path ...string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(path...), []byte(content), 0o666))
}

// contents returns the files in a folder and its figures/.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, sub := range []string{".", FiguresDir} {
		entries, err := os.ReadDir(filepath.Join(dir, sub))
		must(t, err)
		for _, entry := range entries {
			if !entry.IsDir() {
				all[entry.Name()] = read(t, dir, sub, entry.Name())
			}
		}
	}
	return all
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing", part)
		}
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

func oneArm(first int) *record.Results { return synthetic.Results(synthetic.Series("a", 3, first, 30)) }

func TestPageShowsWhatHappenedAndLoadsNothing(t *testing.T) {
	s := synthetic.Series("<b>50%_$x", 5, 10, 30)
	s.Runs[3].Status, s.Runs[3].Error = record.Failed, "panic: <script>\nstack"
	results, dir := synthetic.Results(s), t.TempDir()
	results.Study.Profile, results.Study.Description, results.Warnings = "quick", "It leaves out much.", []string{"a damaged record"}
	must(t, Study(dir, results, Options{}))
	page := read(t, dir, PageFile)
	wantAll(t, page, "&lt;b&gt;50%_$x", "1 of 5 runs failed", "<td>3<td>panic: &lt;script&gt;", "quick profile", "It leaves out much.", "a damaged record", "n = 5", "data:text/csv")
	if found := regexp.MustCompile(`<b>50|panic: <script|ZgotmplZ|https?:|src="[^d]|id="claims"`).FindString(page); found != "" {
		t.Errorf("the page has %q", found)
	}
	// Four runs at 500 over episodes 21 to 30, and the failed one at 0.
	rows, err := csv.NewReader(strings.NewReader(read(t, dir, TablesFile))).ReadAll()
	must(t, err)
	column := slices.Index(rows[0], "final_return")
	if column < 0 || !slices.ContainsFunc(rows, func(row []string) bool { return row[0] == "returns" && row[column] == "400" }) {
		t.Errorf("no final return in\n%s", read(t, dir, TablesFile))
	}
}

func TestNoRuns(t *testing.T) {
	dir := t.TempDir()
	for range 2 {
		must(t, Study(dir, synthetic.Results(), Options{}))
	}
	wantAll(t, read(t, dir, PageFile), "No run has finished")
}

func TestAFolderDoesNotDependOnEarlierReports(t *testing.T) {
	fresh, used := t.TempDir(), t.TempDir()
	must(t, Study(used, synthetic.Results(synthetic.Series("a", 2, 5, 30), synthetic.Series("b", 2, 5, 30)), Options{PDF: true}))
	must(t, Study(used, oneArm(9), Options{}))
	must(t, Study(fresh, oneArm(9), Options{}))
	if diff := cmp.Diff(contents(t, fresh), contents(t, used)); diff != "" {
		t.Error(diff)
	}
}

func TestOtherPeoplesFilesAreKept(t *testing.T) {
	dir := t.TempDir()
	must(t, Study(dir, oneArm(9), Options{PDF: true}))
	digest, err := readDigest(dir)
	must(t, err)
	mine := []string{"mine.png", digest.Figures[0].Name + ".svg", digest.Figures[1].Name + ".pdf"}
	for _, name := range mine {
		write(t, "edited", dir, FiguresDir, name)
	}
	must(t, Study(dir, oneArm(20), Options{}))
	for _, name := range mine {
		if read(t, dir, FiguresDir, name) != "edited" {
			t.Errorf("%s was replaced", name)
		}
	}
	wantAll(t, read(t, dir, PageFile), digest.Figures[0].Name+"-2.svg")

	for _, name := range []string{PageFile, SummaryFile, TablesFile} {
		dir := t.TempDir()
		write(t, "my notes", dir, name)
		wantError(t, Study(dir, oneArm(9), Options{}), name+" is not from")
	}
	root := t.TempDir()
	write(t, "my page", root, PageFile)
	wantError(t, Combine(root, []string{dir}), "is not from")
}

func TestCombineJudgesAcrossFoldersWithoutRecords(t *testing.T) {
	root := t.TempDir()
	dirs := []string{filepath.Join(root, "a #1"), filepath.Join(root, "b")}
	must(t, Study(dirs[0], synthetic.Results(synthetic.Series("dqn", 20, 300, 125)), Options{}))
	must(t, Study(dirs[1], synthetic.Results(synthetic.Series("generative:compact", 20, 32, 125)), Options{}))
	must(t, Combine(root, dirs))
	whole := read(t, root, PageFile)
	wantAll(t, whole, "generative:compact over dqn, in b", ">holds at reduced size<", ">not measured<")

	must(t, CombineLinked(root, dirs))
	linked := read(t, root, PageFile)
	if wantAll(t, linked, `src="a%20%231/figures/training-`); strings.Contains(linked, "base64") || len(linked) >= len(whole) {
		t.Error("the linked page holds copies")
	}
}

func TestCombineRefusesBadSummaries(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "study")
	must(t, os.MkdirAll(filepath.Join(dir, FiguresDir), 0o777))
	wantError(t, Combine(root, []string{dir}), "has no summary.json")
	write(t, "private", root, "outside.svg")
	write(t, "private", root, "outside.csv")
	for content, want := range map[string]string{
		`{"ctlbench_summary": 1, "runs"`:          "damaged",
		`{"ctlbench_summary": 2, "runs": "many"}`: "newer",
		`{}`: "not from",
		`{"ctlbench_summary": 1, "tables": [{"rows": [["a"]]}]}`:          "damaged",
		`{"ctlbench_summary": 1, "figures": [{"name": "../../outside"}]}`: "cannot be read",
	} {
		write(t, content, dir, SummaryFile)
		wantError(t, Combine(root, []string{dir}), want)
	}
}

func TestControlAndExplorationLeadWithFindings(t *testing.T) {
	dir := t.TempDir()
	must(t, Study(dir, synthetic.Results(synthetic.Control("<b>50%_$x", "plane", 5, 0.7, 2),
		synthetic.Exploration("explore:adversarial", "Corridor-v0", 5, 5000, 0.4), synthetic.Exploration("explore:uniform", "Corridor-v0", 5, 5000, 0.5)), Options{Link: true}))
	page := read(t, dir, PageFile)
	top, rest, _ := strings.Cut(page, "<nav")
	wantAll(t, top, "<b>70.0%</b>", "from 5000 transitions", `src="figures/`)
	wantAll(t, rest, "<b>50.0%</b>", "beat uniform actions?", "no, it is worse. <b>-10.0 points [-12.8, -7.2]</b>")
	if found := regexp.MustCompile(`<b>50%_|(?i)first.success|before solve`).FindString(page); found != "" {
		t.Errorf("the page has %q", found)
	}
}

var images = regexp.MustCompile(`<img src="([^"]*)-cartpole`)

// firstScreen returns the figures before the contents, without their task and hash.
func firstScreen(t *testing.T, dir string) (names []string) {
	t.Helper()
	top, _, _ := strings.Cut(read(t, dir, PageFile), "<nav")
	for _, match := range images.FindAllStringSubmatch(top, -1) {
		names = append(names, match[1])
	}
	if strings.Count(top, `class="sentence"`) != len(names) {
		t.Errorf("a figure of %q lacks its sentence", names)
	}
	return names
}

func follower(label string) record.Series {
	return synthetic.WithTransfer(synthetic.Series(label, 2, 10, 20), func(float64) (int, float64) { return 700, 0.25 })
}

func TestHeadlinesComeFromTheBroadestStudies(t *testing.T) {
	root := t.TempDir()
	followers := synthetic.Results(follower("a"), follower("b"))
	followers.Requests = []record.Request{{Arm: "b"}, {Arm: "a"}}
	var dirs []string
	for name, results := range map[string]*record.Results{
		"many-runs":   synthetic.Results(synthetic.Series("a", 30, 5, 9)),
		"many-agents": synthetic.Results(synthetic.Series("a", 2, 5, 9), synthetic.Series("b", 2, 5, 9)),
		"moving":      followers,
		"control":     synthetic.Results(synthetic.Control("a", "plane", 1, 0.7, 2)),
	} {
		dirs = append(dirs, filepath.Join(root, name))
		must(t, Study(filepath.Join(root, name), results, Options{Link: true}))
	}
	must(t, CombineLinked(root, dirs))
	for dir, want := range map[string][]string{
		".":      {"many-agents/figures/first-success", "moving/figures/transfer-b"},
		"moving": {"figures/transfer-b"},
	} {
		if got := firstScreen(t, filepath.Join(root, dir)); !slices.Equal(got, want) {
			t.Errorf("%s leads with %q, want %q", dir, got, want)
		}
	}
}
