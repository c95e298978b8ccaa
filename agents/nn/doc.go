// Package nn trains small float32 networks quickly, with the same bits on
// every CPU.
//
// An [MLP] holds weights and their gradients. A [Tape] runs it forward and
// backward over a batch; use one tape for each pass that a loss goes through.
// [Adam] applies the gradients that the tapes have added up. Once the tapes
// have seen their largest batch, nothing allocates. For images there are
// [Tape.ForwardSparse] and [CrossEntropyGradient], and for a search over a few
// inputs there is [Section].
//
// Batches are flat, row-major slices with one sample a row. A slice of the
// wrong length is a programming error, and panics. A net, its tapes and its
// optimiser belong to one goroutine at a time.
//
// # Arithmetic
//
// Every output of a matrix product is one chain of fused multiply-adds in
// index order, and a result of -0 becomes +0. Tiling, vector width and the
// skipping of zeros therefore change no bit while all values are finite.
// Sums of squares use 32 lanes everywhere. [Adam] flushes tiny values to zero,
// so that denormals do not slow a long run.
package nn
