// Package choice words the error for a name that is not among the valid ones.
package choice

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Unknown returns an error that names the kind of thing sought, the nearest
// valid name if there is a near one, and all valid names.
func Unknown(kind, name string, valid []string) error {
	if len(valid) == 0 {
		return fmt.Errorf("unknown %s %q: there are none", kind, name)
	}
	hint := ""
	if nearest := nearest(name, valid); nearest != "" {
		hint = fmt.Sprintf(" (did you mean %q?)", nearest)
	}
	return fmt.Errorf("unknown %s %q%s; choose from: %s", kind, name, hint, strings.Join(valid, ", "))
}

func nearest(name string, valid []string) (best string) {
	limit := len(name)/2 + 2
	for _, candidate := range valid {
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); distance < limit {
			best, limit = candidate, distance
		}
	}
	return best
}
