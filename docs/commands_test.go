package docs_test

import (
	"bytes"
	"errors"
	"image"
	"image/draw"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The tests of ../examples follow these pages, whose commands need a module of one's own or Python.
var followedElsewhere = []string{"adding-a-task.md", "adding-an-agent.md", "python.md", "tutorial.md"}

// commands returns the ctlbench commands in a page's blocks of a language, without prompts and comments.
func commands(t *testing.T, page, language string) (lines []string) {
	text := strings.ReplaceAll(strings.Join(blocks(t, page, language), ""), "\\\n", " ")
	for _, match := range regexp.MustCompile(`(?m)^(?:\$ )?(?:[\w./]*/)?(ctlbench .*?)(?: +#.*)?$`).FindAllStringSubmatch(text, -1) {
		lines = append(lines, match[1])
	}
	return lines
}

func shell(t *testing.T, dir, line string) {
	t.Helper()
	command := exec.Command("sh", "-c", line)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", line, err, output)
	}
}

// desk returns a folder with what the pages take for granted: the clone's folders, Monitor files and a map.
func desk(t *testing.T) string {
	dir := t.TempDir()
	clone, _ := filepath.Abs("..")
	shell(t, dir, `for name in agents baselines examples gym harness results; do ln -s "`+clone+`/$name" .; done
		mkdir logs
		for seed in 0 1 2; do printf '#{"env_id": "CartPole-v1"}\nr,l,t\n2%d,2%d,1\n500,500,2\n' $seed $seed >logs/$seed.monitor.csv; done
		printf '#{"env_id": "MountainCar-v0"}\nr,l,t\n-200,200,1\n-100,100,2\n' >monitor.csv`)
	office := image.NewRGBA(image.Rect(0, 0, 40, 40))
	draw.Draw(office, image.Rect(20, 0, 22, 25), image.Black, image.Point{}, draw.Src)
	var picture bytes.Buffer
	if err := errors.Join(png.Encode(&picture, office), os.WriteFile(filepath.Join(dir, "office.png"), picture.Bytes(), 0o666)); err != nil {
		t.Fatal(err)
	}
	return dir
}

var (
	takesHours   = regexp.MustCompile(`^ctlbench bench\b|^ctlbench run .*(\bpaper\b|--profile[ =]full)`)
	namesStudy   = regexp.MustCompile(`^ctlbench run [^-]`)
	choosesSeeds = regexp.MustCompile(`--seeds|--shard`)
)

// shrink cuts a whole study to its first run, and has a command at full size only parsed.
func shrink(line string) string {
	switch {
	case takesHours.MatchString(line):
		return line + " --help"
	case namesStudy.MatchString(line) && !choosesSeeds.MatchString(line):
		return line + " --shard 1/1000000"
	}
	return line
}

// TestCommandsRun runs each page's commands in order. Those in console blocks need a cluster or hours, and are only parsed.
func TestCommandsRun(t *testing.T) {
	total := 0
	for _, page := range pages() {
		parsed, run := commands(t, page, "console"), commands(t, page, "sh")
		if total += len(run); len(parsed)+len(run) == 0 || slices.Contains(followedElsewhere, page) {
			continue
		}
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			dir := desk(t)
			for _, line := range parsed {
				if strings.ContainsAny(line, "&|;") {
					t.Fatalf("--help would not keep this from running, so give each command a line: %s", line)
				}
				shell(t, dir, line+" --help")
			}
			for _, line := range run {
				shell(t, dir, shrink(line))
			}
		})
	}
	if total == 0 {
		t.Error("no page shows a command")
	}
}
