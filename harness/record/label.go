package record

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxLabelBytes = 300

// CheckLabel refuses text that cannot name an arm or a task in a table.
func CheckLabel(label string) error {
	if label == "" || len(label) > maxLabelBytes || !utf8.ValidString(label) ||
		strings.ContainsFunc(label, unicode.IsControl) || strings.TrimSpace(label) != label {
		return fmt.Errorf("%.60q cannot be a label, which is one line of 1 to %d bytes with no space at either end", label, maxLabelBytes)
	}
	return nil
}
