// Package predicate turns filters into tests of columns, of single rows and of statistics.
//
// # A filter is a tree
//
// A [Filter] is a condition over named columns, in SQL's logic of three values. Build one from its parts, or give SQL
// text, which is parsed into the same tree. The two can be mixed:
//
//	predicate.And(
//		predicate.Column("day").GreaterOrEqual(predicate.Date(2024, time.March, 10)),
//		predicate.Or(predicate.Column("status").In("placed", "paid"), predicate.SQL("total > 50")),
//	)
//
// Building never fails: [Bind] reports every mistake. A filter crosses to other languages and processes as JSON, which
// [Filter.MarshalJSON] describes, and loses nothing on the way.
//
// # Binding
//
// [Bind] checks a filter against columns and gives a [Predicate], which knows them by field id.
//
// Binding removes NOT and the third truth value: what is left is a tree of AND and OR over tests that each know whether
// null passes. NOT (a < 3 OR a IS NULL) becomes "a is in [3, +inf), and null fails". So evaluating and pruning ask only
// one question, "is this TRUE?", and cannot disagree about nulls.
//
// A literal is never rounded to its column's type. It is placed among the column's values, on one or between two: on an
// INT, a < 1.5 is a <= 1, and a = 1.5 passes nothing. The one exception is a numeral against a float, which stands for
// the nearest float, as it did when the row was written. As in DuckDB and Spark, -0.0 equals 0.0, and NaN equals itself
// and is above every number.
//
// # Pruning
//
// Whatever is asked of statistics or an index may say "perhaps" where no row passes, and never "no" where one does.
// [Predicate.Weaken] errs the same way, and [Predicate.Split] is exact.
package predicate
