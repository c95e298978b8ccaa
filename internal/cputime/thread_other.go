//go:build !linux && !darwin

package cputime

// Thread returns elapsed seconds, since this system has no fine clock for a thread.
func Thread() float64 { return Elapsed() }
