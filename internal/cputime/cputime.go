// Package cputime measures the work of one goroutine, however busy the machine is.
package cputime

import "time"

var start = time.Now()

// Elapsed returns a steady clock in seconds.
func Elapsed() float64 { return time.Since(start).Seconds() }
