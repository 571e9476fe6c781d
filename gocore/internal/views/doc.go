// Package views turns a stream of changes into the answers that people ask of it: which cells changed, how long each
// version of a row lasted, and how much changed in all. It opens no file, and works a batch at a time.
//
// [Blame] and [Versions] take exact changes, and rely on what package change promises of those: the changes of one key
// are adjacent and in commit order, and a -U is followed by its +U in the same batch. For these changes:
//
//	commit  change          blame                  versions
//	1       +I 7 Oslo       +I 7 city: - Oslo      7 Oslo from 1 to 4
//	4       -U 7 Oslo
//	4       +U 7 Rome       +U 7 city: Oslo Rome   7 Rome from 4 to 6
//	6       -D 7 Rome       -D 7 city: Rome -
//
// Columns are known by their ids, so a table's column may have the name of one that a view adds.
package views
