// Package csvtext keeps a user's text from becoming a formula when a spreadsheet opens a CSV file.
package csvtext

import "strings"

// The apostrophe is among them, so that Unescape undoes Escape exactly.
const formulaStarts = "=+-@\t\r'"

func risky(text string) bool { return text != "" && strings.IndexByte(formulaStarts, text[0]) >= 0 }

// Escape puts an apostrophe before text that starts like a formula.
func Escape(text string) string {
	if risky(text) {
		return "'" + text
	}
	return text
}

// Unescape undoes Escape.
func Unescape(text string) string {
	if rest, found := strings.CutPrefix(text, "'"); found && risky(rest) {
		return rest
	}
	return text
}
