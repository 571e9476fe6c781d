// Package unzstd is a shortcut for the Zstandard frames that pages of columns make, after RFC 8878.
//
// A frame is blocks. A block is some literal bytes, and sequences that each say "copy so many literals, then so many
// bytes from so far back". A page of numbers or keys has a sequence or two for each value, nearly all of a few bytes,
// and the libraries spend most of a read on them. The loop here is made for those: it takes all of a sequence's bits
// from one word, and copies a short one without a loop. Literals are left to the library's huff0.
//
// # Invariants
//
//   - It never says that input is wrong. It declines whatever is not one sound frame that fits, and the caller then
//     asks the library, whose verdict stands. On a processor without the assembly it declines everything.
//   - What it accepts, the reference library accepts too, with the same result.
//   - It reads only src and writes only dst, whatever src holds. Only the assembly is unchecked: see sequences.run.
package unzstd
