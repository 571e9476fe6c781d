package commit

import "context"

// Requirement is something that must still be true of the table for a staged change to be committed. It is checked
// before each attempt, against the state that would become the parent, and returns fault.CommitConflict if it is not.
type Requirement func(ctx context.Context, latest *State) error

// Requiring returns a Prepare that first checks some requirements, in order.
func (p Prepare) Requiring(requirements ...Requirement) Prepare {
	return func(ctx context.Context, latest *State) (*Change, error) {
		for _, check := range requirements {
			if err := check(ctx, latest); err != nil {
				return nil, err
			}
		}
		return p(ctx, latest)
	}
}

// Fixed returns the Prepare of a change that is the same on top of any state.
func Fixed(change *Change) Prepare {
	return func(context.Context, *State) (*Change, error) { return change, nil }
}
