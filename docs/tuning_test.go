package docs_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheTuningBudgetsAreThoseOfThePresets(t *testing.T) {
	search := regexp.MustCompile(`# (\S+) on (\S+)\n# The search of (\d+) candidates took (\d+) runs and (\d+) steps`)
	paths, _ := filepath.Glob("../baselines/*/best.toml")
	var presets string
	for _, path := range paths {
		presets += read(t, path)
	}
	searches, page := search.FindAllStringSubmatch(presets, -1), strings.ReplaceAll(read(t, "tune.md"), ",", "")
	if len(searches) == 0 {
		t.Fatalf("%q hold no search", paths)
	}
	for _, s := range searches {
		agent, _, _ := strings.Cut(s[1], ":")
		if row := "| `" + agent + "` | `" + s[2] + "` | " + strings.Join(s[3:], " | ") + " |"; !strings.Contains(page, row) {
			t.Errorf("tune.md lacks the row %s", row)
		}
	}
}
