package nn

//go:generate go run -C internal/asmgen ./avx2 -out ../../kernels_amd64.s -pkg nn
//go:generate go run -C internal/asmgen ./neon ../../kernels_arm64.s

// Backend names the kernels in use: "avx2", "neon" or "portable". The build tag
// purego, or GODEBUG=cpu.avx2=off on amd64, selects the portable ones.
func Backend() string {
	if vectorised {
		return vectorBackend
	}
	return "portable"
}
