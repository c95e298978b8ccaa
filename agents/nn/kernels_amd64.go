//go:build !purego

package nn

import "golang.org/x/sys/cpu"

const vectorBackend = "avx2"

var vectorised = cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT
