// Package aggregate folds the versions of a key into one value, a column at a time.
//
// The merge engine decides once what each version does, and writes that down as a Plan. A Function then
// follows the plan through one column. Keys with a single version are not in the plan, and cost a copy.
package aggregate
