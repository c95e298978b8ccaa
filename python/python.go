// Package python carries the Python module in the binary, for `ctlbench python`.
package python

import _ "embed" // for Module

// Module is the source of ctlbench.py.
//
//go:embed ctlbench.py
var Module string
