// Package imagined lets a task be a gym.Dynamics by stepping a copy of itself, so that its equations stand in one place.
package imagined

import (
	"math"

	"github.com/ctlbench/ctlbench/gym"
)

// Clock returns the clock of a copy, which allows a step.
func Clock() (clock gym.Clock) {
	clock.Start(1)
	return clock
}

// Outcome turns the results of Step into those of Advance.
func Outcome(reward float64, end gym.End, err error) (_ float64, terminated bool) {
	if err != nil {
		return math.NaN(), true
	}
	return reward, end == gym.Terminated
}
