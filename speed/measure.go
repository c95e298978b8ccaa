package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// measure prints the CPU time of an iteration. A benchmark's own figure is wall
// time, which a busy machine inflates.
func (j job) measure(out io.Writer, dir string) error {
	binary := filepath.Join(dir, filepath.Base(j.pkg)+".exe")
	if output, err := exec.Command("go", "test", "-c", "-o", binary, j.pkg).CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", j.pkg, err, output)
	}
	for range j.samples {
		spent, err := j.cpuTime(binary, j.iterations)
		if err != nil {
			return err
		}
		iterations := j.iterations
		if iterations > 1 {
			// A process that makes one iteration shows what setting up costs.
			setUp, err := j.cpuTime(binary, 1)
			if err != nil {
				return err
			}
			spent, iterations = spent-setUp, iterations-1
		}
		fmt.Fprintf(out, "Benchmark%s\t%d\t%.1f ns/op\n", j.name, iterations, float64(spent)/float64(iterations))
	}
	return nil
}

func (j job) cpuTime(binary string, iterations int) (time.Duration, error) {
	pattern := "^Benchmark" + strings.ReplaceAll(j.name, "/", "$/^") + "$"
	cmd := exec.Command(binary, "-test.run=^$", "-test.cpu=1", "-test.bench="+pattern, fmt.Sprintf("-test.benchtime=%dx", iterations))
	cmd.Dir = j.pkg
	output, err := cmd.CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("running Benchmark%s: %w\n%s", j.name, err, output)
	}
	if !bytes.Contains(output, []byte("ns/op")) {
		return 0, fmt.Errorf("%s has no Benchmark%s", j.pkg, j.name)
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), nil
}

// measure runs the script, which prints its own CPU times. It skips one whose module is not installed.
func (p peer) measure(out io.Writer, python string) error {
	probe := fmt.Sprintf("import importlib.util, sys; sys.exit(not importlib.util.find_spec(%q))", p.module)
	if exec.Command(python, "-c", probe).Run() != nil {
		log.Printf("skipping %s: %s cannot import %s", p.script, python, p.module)
		return nil
	}
	cmd := exec.Command(python, filepath.Join("speed", "peers", p.script))
	cmd.Stdout, cmd.Stderr = out, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", p.script, err)
	}
	return nil
}
