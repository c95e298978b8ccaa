package nn

//go:generate go run -C internal/asmgen ./amd64 -out ../../kernels_amd64.s -pkg nn
//go:generate go run -C internal/asmgen ./neon ../../kernels_arm64.s

// Backend names the kernels in use: "avx512", "avx2", "neon" or "portable". The build tag
// purego, or GODEBUG=cpu.avx2=off on amd64, selects the portable ones, and GODEBUG=cpu.avx512f=off those for AVX2.
func Backend() string {
	switch {
	case !vectorised:
		return "portable"
	case avx512:
		return "avx512"
	}
	return vectorBackend
}

// tiling is how a back end cuts up a product, in vectors of b's width. It changes no bit.
type tiling struct {
	// dense and sparse are the most that those kernels keep in registers.
	dense, sparse int
	// direct is the widest b that is not worth cutting into slabs.
	direct int
	// register is the number of vectors in one.
	register int
}

func tiles() tiling {
	if avx512 {
		return tiling{dense: 8, sparse: 16, direct: 8, register: 2}
	}
	return tiling{dense: 2, sparse: 12, direct: 5, register: 1}
}
