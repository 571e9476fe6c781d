// Package deletionvector reads and writes the sets of rows that were deleted from data files without rewriting them.
//
// An index file is a version byte and then vectors, each of them:
//
//	size      4 bytes, big-endian: of the magic number and the bitmap
//	magic     4 bytes, which tell the two forms apart
//	bitmap    one 32-bit Roaring bitmap; or a little-endian count of 8 bytes and then, that many times,
//	          the high 32 bits of some rows and a bitmap of their low 32 bits
//	checksum  4 bytes, big-endian: the CRC-32 of the magic number and the bitmap
package deletionvector
