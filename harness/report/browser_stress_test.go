//go:build stress

package report

import (
	_ "embed"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/synthetic"
)

//go:embed testdata/browser.js
var browserChecks string

// browse opens a page from its file, in a frame of some size, and runs browserChecks on it.
func browse(t *testing.T, dir string, width, height, headlines int) {
	t.Helper()
	write(t, fmt.Sprintf(`<iframe src="report.html" width="%d" height="%d" data-headlines="%d"></iframe><pre></pre><script>%s</script>`,
		width, height, headlines, browserChecks), dir, "frame.html")
	arguments := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--user-data-dir=" + t.TempDir(), "--allow-file-access-from-files", "--virtual-time-budget=60000", "--dump-dom", filepath.Join(dir, "frame.html")}
	if os.Geteuid() == 0 {
		arguments = append(arguments, "--no-sandbox")
	}
	dom, err := exec.Command("chromium", arguments...).Output()
	must(t, err)
	if outcome := regexp.MustCompile(`(?s)<pre>.*?</pre>`).Find(dom); string(outcome) != "<pre>passed</pre>" {
		t.Errorf("%s at %d pixels: %s", filepath.Base(dir), width, html.UnescapeString(string(outcome)))
	}
}

// suiteOf returns a suite of so many arms on two tasks.
func suiteOf(arms int) *record.Results {
	var all []record.Series
	for i := range 2 * arms {
		s := synthetic.Series(fmt.Sprint("agent:preset-", i/2), 3, 3+i/2, 20)
		s.Env, s.Experiment, s.Protocol = fmt.Sprint("Task-v", i%2), "suite", []byte(`{"return_after":1000}`)
		all = append(all, s)
	}
	return synthetic.Results(all...)
}

func TestPageInABrowser(t *testing.T) {
	if _, err := exec.LookPath("chromium"); err != nil {
		t.Skip("chromium is not installed")
	}
	// The first two arms' curves coincide, and the medians sort differently as numbers and as text.
	hostile := synthetic.Series(`</script><img src=x onerror="document.title='broken'">`+strings.Repeat("W", 200), 6, 9, 125)
	hostile.Runs[0].Status = record.Failed
	curves := synthetic.Results(synthetic.Series("ace", 6, 30, 125), synthetic.Series("dqn", 6, 30, 125), synthetic.Series("late", 6, 100, 125), synthetic.Series("never", 6, 900, 125), hostile)
	for _, link := range []bool{false, true} {
		root := t.TempDir()
		dirs := []string{filepath.Join(root, "curves #1"), filepath.Join(root, "moving"), filepath.Join(root, "suite")}
		must(t, Study(dirs[0], curves, Options{Link: link}))
		must(t, Study(dirs[1], synthetic.Results(follower("a"), follower("b")), Options{Link: link}))
		must(t, Study(dirs[2], suiteOf(14), Options{Link: link}))
		must(t, combine(root, dirs, link))
		browse(t, root, 1366, 768, 3)
		browse(t, root, 390, 844, 1)
		alone := t.TempDir()
		must(t, Study(alone, curves, Options{Link: link}))
		browse(t, alone, map[bool]int{false: 1366, true: 390}[link], 844, 1)
	}
}
