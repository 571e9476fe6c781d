// Package activity records what this client does in a warehouse, in four tables of the database paimon_system.
//
// Recording never harms the work. A Recorder only puts rows into a bounded queue, which is committed in the
// background, and whatever cannot be queued or committed is dropped and counted. No row is tried twice, so none is
// ever repeated. The package writes beneath gocore/table, so its own commits record nothing.
package activity
