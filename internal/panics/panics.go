// Package panics keeps a fault in an agent or a task from ending the program.
package panics

import (
	"fmt"
	"runtime/debug"
)

// Catch calls a function, and returns its panic as an error with the stack.
func Catch(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return call()
}
