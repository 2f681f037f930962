package state

import "errors"

// Finally has cleanUp run as soon as the plan needs nothing more: after Apply, or at once if there is nothing to
// apply or planning failed with err.
func (p Plan) Finally(err error, cleanUp func() error) (Plan, error) {
	apply := p.Apply
	if apply == nil || err != nil {
		return p, errors.Join(err, cleanUp())
	}
	p.Apply = func() (Outcome, error) {
		outcome, err := apply()
		return outcome, errors.Join(err, cleanUp())
	}
	return p, nil
}
