package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// commands times the ctlbench binary itself.
type commands struct{ binary, results string }

func measureCommands(out io.Writer, dir string) error {
	c := commands{filepath.Join(dir, "ctlbench.exe"), filepath.Join(dir, "results")}
	if _, err := execute(exec.Command("go", "build", "-o", c.binary, "./cmd/ctlbench")); err != nil {
		return err
	}
	// What is compared alternates, so that a change in the machine's load meets both sides.
	bare := job{"./speed", "BareRun", 200, 1}
	for range 11 {
		if err := errors.Join(bare.measure(out, dir), sampleCPU(out, "Run", bare.iterations, 1, c.pidRuns)); err != nil {
			return err
		}
	}
	const (
		study = "run --agent generative:compact --episodes 11 --seeds 0-99 --workers "
		paper = "run --agent generative:paper --episodes 31 --seeds 0 --set train_steps=4 --set descent_steps=1 --workers "
		e2c   = "run control --agent e2c:paper --env Planar-v0 --seeds 0 --set train_steps=500 --workers "
	)
	for range 5 {
		for _, command := range [][2]string{
			{"list", "list"},
			{"study/workers=1", study + "1"}, {"study/workers=2", study + "2"},
			{"paper/workers=1", paper + "1"}, {"paper/workers=2", paper + "2"},
			{"e2c/workers=1", e2c + "1"}, {"e2c/workers=2", e2c + "2"},
		} {
			spent, err := c.call(command[1])
			if err != nil {
				return err
			}
			writeSample(out, "Wall/"+command[0], 1, spent.wall)
		}
	}
	return nil
}

func (c commands) pidRuns(runs int) (time.Duration, error) {
	spent, err := c.call(fmt.Sprintf("run --agent pid --episodes 125 --workers 1 --seeds 0-%d", runs-1))
	return spent.cpu, err
}

// call gives a run an empty folder, and spares it the report.
func (c commands) call(line string) (usage, error) {
	args := strings.Fields(line)
	if args[0] == "run" {
		if err := os.RemoveAll(c.results); err != nil {
			return usage{}, err
		}
		args = append(args, "--no-report", "--out", c.results)
	}
	return execute(exec.Command(c.binary, args...))
}
