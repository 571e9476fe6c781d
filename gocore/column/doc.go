// Package column holds rows column by column, and the typed loops that move them.
//
// A Vector is laid out as in Arrow, except that a null flag and a boolean take a byte each. That makes
// every loop a plain copy; the bits are packed once, on export.
//
// Invariants:
//
//   - A vector's memory belongs to its Arena and lies outside Go's heap, so a batch can go to C without a copy. Nothing
//     may touch it after the arena is freed. A nil arena uses Go's heap.
//   - Appending may move a vector's memory, and so ends every view of it.
//   - Freed buffers are used again, so new memory is not zero. Whoever extends a vector fills it in.
//   - A vector that would outgrow Arrow's 32-bit offsets or its arena's limit, or memory that cannot be had, panics
//     with a classified error, which fault.Recover returns as it is.
package column
