package aggregate

import (
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
)

// Step is what one version does to the value so far. Restart may be combined with any other step.
type Step uint8

// The steps. A late version is one whose sequence group has already seen a higher sequence.
const (
	Skip Step = iota
	Add
	AddLate
	Retract
	RetractLate
	// Restart first replaces the value so far with the version's own.
	Restart Step = 1 << 3
)

// Key is a key with several versions.
type Key struct {
	// Output is its position in Plan.Rows. Its versions are Plan.Versions[Start:End].
	Output, Start, End int32
}

// Plan says how the rows of a column become the output.
type Plan struct {
	// Rows has an input row for each output row. It is the answer for a key that is not in Keys, and
	// where Steps is empty, it is each key's last version.
	Rows []int32
	// Keys are in output order. If there are Steps, one may have the Start of the key before it, and a later End.
	Keys     []Key
	Versions []int32
	// Steps runs beside Versions. If it is empty, every step is Add.
	Steps []Step
}

// cell is a value that may be null.
type cell[T any] struct {
	value   T
	present bool
}

func some[T any](value T) cell[T] { return cell[T]{value, true} }

// combine works a version into the value so far.
type combine[T any] func(sofar, next cell[T]) (cell[T], error)

// rule is a function's arithmetic, over values held as T.
type rule[T any] struct {
	add combine[T]
	// retract is nil if the function cannot take a value back.
	retract combine[T]
	// begin, if it is set, is called before each key.
	begin func()
}

// skipNulls makes a combine of an operation on two values. If either side is null, the other is the result.
func skipNulls[T any](both func(sofar, next T) (cell[T], error)) combine[T] {
	return func(sofar, next cell[T]) (cell[T], error) {
		switch {
		case !sofar.present:
			return next, nil
		case !next.present:
			return sofar, nil
		default:
			return both(sofar.value, next.value)
		}
	}
}

// needBoth makes a combine that leaves the value so far alone if either side is null.
func needBoth[T any](both func(sofar, next T) (cell[T], error)) combine[T] {
	return func(sofar, next cell[T]) (cell[T], error) {
		if !sofar.present || !next.present {
			return sofar, nil
		}
		return both(sofar.value, next.value)
	}
}

func keepOld[T any](sofar, _ cell[T]) (cell[T], error) { return sofar, nil }
func takeNew[T any](_, next cell[T]) (cell[T], error)  { return next, nil }

// stepTable gives the combine for each step, under the function's options.
func stepTable[T any](f *Function, r rule[T]) [RetractLate + 1]combine[T] {
	table := [...]combine[T]{Skip: keepOld[T], Add: r.add, Retract: r.retract, RetractLate: nil}
	switch {
	case f.ignoresRetractions:
		table[Retract] = keepOld[T]
	case r.retract == nil:
		table[Retract] = func(sofar, _ cell[T]) (cell[T], error) {
			return sofar, fault.InvalidArgument.Errorf(
				"it cannot take back a -U or -D row; set the option %s to true", option.IgnoreRetract.For(f.field.Name).Key)
		}
	}
	table[RetractLate] = table[Retract]
	switch f.late {
	case lateGoesFirst:
		table[AddLate] = func(sofar, next cell[T]) (cell[T], error) { return r.add(next, sofar) }
	case lateGoesLast:
		table[AddLate] = r.add
	case lateIsSkipped:
		table[AddLate], table[RetractLate] = keepOld[T], keepOld[T]
	}
	return table
}

// fold follows the plan, and hands each key's value to store, in output order.
func fold[T any](f *Function, plan *Plan, r rule[T], load func(row int32) cell[T],
	store func(output int32, value cell[T]) error,
) error {
	table := stepTable(f, r)
	var sofar cell[T]
	var at int32
	for _, key := range plan.Keys {
		if at <= key.Start {
			sofar, at = cell[T]{}, key.Start
			if r.begin != nil {
				r.begin()
			}
		}
		var err error
		for ; at < key.End; at++ {
			step := Add
			if len(plan.Steps) != 0 {
				step = plan.Steps[at]
			}
			if step&Restart != 0 {
				sofar = load(plan.Versions[at])
			}
			sofar, err = table[step&^Restart](sofar, load(plan.Versions[at]))
			if err != nil {
				return err
			}
		}
		if err := store(key.Output, sofar); err != nil {
			return err
		}
	}
	return nil
}
