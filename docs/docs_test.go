// Package docs_test keeps the manual true.
package docs_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/cli"
	"github.com/ctlbench/ctlbench/harness/study"
	"github.com/kballard/go-shellquote"
	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite settings.md")

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"ctlbench": cli.Main}) }

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

const settingsIntroduction = `# Settings

The keys of ` + "`--env-set` and `--set`" + `, with each preset's values on CartPole-v1. ` + "`ctlbench list NAME --env ID`" + ` shows them for another task.
` + "`make docs`" + ` writes this page from the code.

`

func TestSettingsPage(t *testing.T) {
	tables, err := exec.Command("ctlbench", "list", "--settings", "--format", "markdown").Output()
	want := settingsIntroduction + string(tables)
	if err == nil && *update {
		err = os.WriteFile("settings.md", []byte(want), 0o666)
	}
	if err != nil || read(t, "settings.md") != want {
		t.Errorf("settings.md is out of date: run make docs (%v)", err)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("*.md")
	methods, _ := filepath.Glob("methods/*.md")
	link := regexp.MustCompile(`\]\(([^):#]+)(?:#[^)]*)?\)`)
	for _, page := range append(append(pages, methods...), "../README.md") {
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

func blocks(t *testing.T, page, language string) (texts []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read(t, page), -1) {
		texts = append(texts, match[1])
	}
	if len(texts) == 0 {
		t.Fatalf("%s has no %s block", page, language)
	}
	return texts
}

func TestTheExampleStudyResolves(t *testing.T) {
	s, err := study.Parse("studies.md", strings.NewReader(blocks(t, "studies.md", "toml")[0]))
	if err == nil {
		_, err = s.Resolve(&study.Flags{})
	}
	if err != nil {
		t.Error(err)
	}
}

// TestCommandsRun runs a page's ctlbench commands, in order, in an empty folder.
func TestCommandsRun(t *testing.T) {
	for _, page := range []string{"../README.md", "studies.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			dir, ran := t.TempDir(), 0
			for line := range strings.Lines(strings.Join(blocks(t, page, "sh"), "")) {
				line, _, _ = strings.Cut(line, " #")
				words, err := shellquote.Split(line)
				if err != nil || len(words) == 0 || filepath.Base(words[0]) != "ctlbench" {
					continue
				}
				command := exec.Command("ctlbench", words[1:]...)
				command.Dir, ran = dir, ran+1
				if output, err := command.CombinedOutput(); err != nil {
					t.Fatalf("%s: %v\n%s", line, err, output)
				}
			}
			if ran == 0 {
				t.Error("the page shows no command")
			}
		})
	}
}
