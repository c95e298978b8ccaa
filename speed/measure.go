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

// usage is what a process printed and took.
type usage struct {
	output    []byte
	cpu, wall time.Duration
}

func execute(cmd *exec.Cmd) (usage, error) {
	start := time.Now()
	output, err := cmd.CombinedOutput()
	if err != nil {
		return usage{}, fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return usage{output, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), time.Since(start)}, nil
}

func writeSample(out io.Writer, name string, iterations int, spent time.Duration) {
	fmt.Fprintf(out, "Benchmark%s\t%d\t%.1f ns/op\n", name, iterations, float64(spent)/float64(iterations))
}

// sampleCPU prints the CPU time of an iteration, given that of a process that makes several.
func sampleCPU(out io.Writer, name string, iterations, samples int, cpuTime func(iterations int) (time.Duration, error)) error {
	for range samples {
		spent, err := cpuTime(iterations)
		if err != nil {
			return err
		}
		if iterations == 1 {
			writeSample(out, name, 1, spent)
			continue
		}
		// A process that makes one iteration shows what setting up costs.
		setUp, err := cpuTime(1)
		if err != nil {
			return err
		}
		writeSample(out, name, iterations-1, spent-setUp)
	}
	return nil
}

// measure uses CPU time. A benchmark's own figure is wall time, which a busy machine inflates.
func (j job) measure(out io.Writer, dir string) error {
	binary := filepath.Join(dir, filepath.Base(j.pkg)+".exe")
	if _, err := os.Stat(binary); err != nil {
		if _, err := execute(exec.Command("go", "test", "-c", "-o", binary, j.pkg)); err != nil {
			return err
		}
	}
	benchmark := strings.TrimPrefix(j.name, e2cPrefix)
	cpuTime := func(iterations int) (time.Duration, error) {
		pattern := "^Benchmark" + strings.ReplaceAll(benchmark, "/", "$/^") + "$"
		cmd := exec.Command(binary, "-test.run=^$", "-test.cpu=1", "-test.bench="+pattern, fmt.Sprintf("-test.benchtime=%dx", iterations))
		cmd.Dir, cmd.Env = j.pkg, append(os.Environ(), "CTLBENCH_SPEED_CACHE="+dir)
		spent, err := execute(cmd)
		if err == nil && !bytes.Contains(spent.output, []byte("ns/op")) {
			err = fmt.Errorf("%s has no Benchmark%s", j.pkg, benchmark)
		}
		return spent.cpu, err
	}
	if strings.HasPrefix(j.name, "Trained") {
		if _, err := cpuTime(1); err != nil { // trains, and fills the cache
			return err
		}
	}
	return sampleCPU(out, j.name, j.iterations, j.samples, cpuTime)
}

// measure runs the script, which prints its own CPU times. It skips one whose module is not installed.
func (p peer) measure(out io.Writer, python, dir string) error {
	probe := fmt.Sprintf("import importlib.util, sys; sys.exit(not importlib.util.find_spec(%q))", p.module)
	if exec.Command(python, "-c", probe).Run() != nil {
		log.Printf("skipping %s: %s cannot import %s", p.script, python, p.module)
		return nil
	}
	cmd := exec.Command(python, filepath.Join("speed", "peers", p.script))
	cmd.Stdout, cmd.Stderr, cmd.Env = out, os.Stderr, append(os.Environ(), "CTLBENCH_SPEED_CACHE="+dir)
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", p.script, err)
	}
	return nil
}
