package pipe_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/ctlbench/ctlbench/internal/pipe"
)

// family returns the child, the grandchild and their guard.
func family(t *testing.T, reply string) []int {
	var child, grandchild int
	if _, err := fmt.Sscan(reply, &child, &grandchild); err != nil {
		t.Fatal(err)
	}
	guard, err := syscall.Getpgid(child)
	if err != nil || guard == syscall.Getpgrp() {
		t.Fatalf("the child is in the group that Ctrl-C reaches (%v)", err)
	}
	return []int{child, grandchild, guard}
}

func wantGone(t *testing.T, ids []int) {
	for _, id := range ids {
		eventually(t, fmt.Sprint("the end of process ", id), func() bool {
			stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", id))
			return err != nil || strings.Contains(string(stat), ") Z ") // an orphan is for init to reap
		})
	}
}

func TestNoProcessIsLeft(t *testing.T) {
	for name, end := range map[string]func(*testing.T, *pipe.Child){
		"closed":  func(_ *testing.T, c *pipe.Child) { c.Close() },
		"died":    func(_ *testing.T, c *pipe.Child) { _, _ = call(c, "die") },
		"printed": func(_ *testing.T, c *pipe.Child) { _, _ = call(c, "print") },
		"hung":    func(t *testing.T, c *pipe.Child) { _ = interrupt(t, c) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := started(t, "sound")
			reply, _ := call(c, "spawn")
			ids := family(t, reply)
			end(t, c)
			wantGone(t, ids)
		})
	}
}

func TestNoProcessOutlivesAKilledParent(t *testing.T) {
	parent := exec.Command(os.Args[0], "as-child", "parent")
	out, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = parent.Process.Kill(), parent.Wait() })
	reply, _ := bufio.NewReader(out).ReadString('\n')
	ids := family(t, reply)
	_ = parent.Process.Kill()
	wantGone(t, ids)
}
