// Package cast turns values of one type into another as Java does, and reads old columns as new types.
//
// Java consults the zone of its process in some casts. Here that zone is always UTC.
//
// Check says whether a cast exists, Append casts a column and Value one value. They give the same results: Append only
// has quicker loops for the common casts. Statistics may be cast only where KeepsOrder says so.
package cast
