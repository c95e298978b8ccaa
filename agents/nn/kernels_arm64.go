//go:build !purego

package nn

const vectorBackend = "neon"

// Every arm64 CPU has NEON.
var vectorised, avx512 = true, false
