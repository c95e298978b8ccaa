//go:build stress

package vision

import (
	"maps"
	"slices"
	"testing"
)

func TestEveryOtherForm(t *testing.T) {
	for _, id := range []string{"Planar-v0", "PixelPendulum-v0"} {
		checkForms(t, sample(t, id, "none", 2700), slices.Sorted(maps.Keys(forms))...)
	}
}
