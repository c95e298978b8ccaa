package vision

import (
	"slices"

	"github.com/ctlbench/ctlbench/internal/vector"
)

// findAges tells a stack of frames from colour channels, and returns how many steps ago each frame was taken. In a stack, a frame
// of the next observation is more like its neighbour in this one than like the frame in its own place. It need not be equal: noise may be drawn anew.
func findAges(steps []Source, channels int) []float32 {
	for frames := channels; frames > 1; frames-- {
		if channels%frames != 0 {
			continue
		}
		size := len(steps[0]().Obs) / frames
		rest, oldestFirst, newestFirst := size*(frames-1), 0, 0
		for _, source := range steps {
			s := source()
			oldestFirst += vote(s.Next[:rest], s.Obs[size:], s.Obs[:rest])
			newestFirst += vote(s.Next[size:], s.Obs[:rest], s.Obs[size:])
		}
		if max(oldestFirst, newestFirst) > len(steps)/4 {
			ages := make([]float32, frames)
			for i := range ages {
				ages[i] = float32(i)
			}
			if oldestFirst >= newestFirst {
				slices.Reverse(ages)
			}
			return ages
		}
	}
	return []float32{0}
}

// vote is 1 if frames equal the moved ones or are nearer to them than to the unmoved ones, and -1 if they are farther.
func vote(frames, moved, unmoved []float32) int {
	switch near, far := vector.SquaredDistance(frames, moved), vector.SquaredDistance(frames, unmoved); {
	case near < far || near == 0:
		return 1
	case near > far:
		return -1
	}
	return 0
}
