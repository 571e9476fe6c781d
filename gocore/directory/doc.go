// Package directory keeps a table, the inventory, in step with the objects under a location.
//
// A refresh is a merge join of two streams in the order of their URIs: the listing, and the inventory as it stands.
// What differs is written as it is found and committed at the end, so memory does not follow the number of objects.
package directory
