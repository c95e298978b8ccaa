//go:build stress

package docs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestTheWorkflowGatesAFreshClone runs the steps of the GitHub Actions example in a clone of a user's
// module, which has neither a clone of ctlbench beside it nor a network.
func TestTheWorkflowGatesAFreshClone(t *testing.T) {
	steps := found(t, "gate.md", `(?m)^ +- run: (.*(?:\n +shell: bash)?)`)
	home, clone := t.TempDir(), filepath.Join(t.TempDir(), "lab")
	source, _ := filepath.Abs("..")
	t.Setenv("GOWORK", "off")
	t.Setenv("SOURCE", source)
	t.Setenv("CLONE", clone)
	shell(t, home, `set -e; git clone -q "$SOURCE" ctlbench
		`+strings.Split(blocks(t, "adding-an-agent.md", "sh")[0], "go build")[0]+`
		printf 'seeds = "0-19"\nepisodes = 40\n[[arm]]\nagent = "climb"\n' >study.toml
		go mod vendor
		git init -q; git add .; git -c user.name=lab -c user.email=lab@example.com commit -qm lab
		git clone -q . "$CLONE"`)
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOMODCACHE", t.TempDir())

	// workflow stops at the first step that fails, as GitHub does, and returns the job's summary.
	workflow := func() (summary string, passed bool) {
		file := filepath.Join(t.TempDir(), "summary")
		t.Setenv("GITHUB_STEP_SUMMARY", file)
		for i, step := range steps {
			line, _, namesShell := strings.Cut(step, "\n")
			command := exec.Command("bash", "-ec", line)
			if namesShell {
				command = exec.Command("bash", "-eo", "pipefail", "-c", line)
			}
			command.Dir = clone
			output, err := command.CombinedOutput()
			if passed = err == nil; !passed && i < len(steps)-1 {
				t.Fatalf("the gate is skipped: %s: %v\n%s", line, err, output)
			}
		}
		return read(t, file), passed
	}
	shell(t, clone, steps[0]+" && ./mybench run study.toml --out out --no-report && ./mybench gate out --against reference --accept")

	const acts = "\tsum := 0.0\n"
	climb := read(t, filepath.Join(clone, "climb", "climb.go"))
	for result, change := range map[string]string{"identical": "", "REGRESSION": "clear(c.weights)\n", "FAILED RUNS": "if c.score > 400 {\npanic(0)\n}\n"} {
		shell(t, clone, "rm -rf out mybench")
		if err := os.WriteFile(filepath.Join(clone, "climb", "climb.go"), []byte(strings.Replace(climb, acts, acts+change, 1)), 0o666); err != nil {
			t.Fatal(err)
		}
		if summary, passed := workflow(); passed != (change == "") || !strings.Contains(summary, result) {
			t.Errorf("want %s, got passed = %v and\n%s", result, passed, summary)
		}
	}
}
