//go:build linux || darwin

package cputime

import "golang.org/x/sys/unix"

// Thread returns the CPU seconds used by the calling thread. The goroutine must be locked to it.
func Thread() float64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // it fails only for an unknown clock
	return float64(now.Nano()) / 1e9
}
