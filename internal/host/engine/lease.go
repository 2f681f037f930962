package engine

import "context"

type leaseKey struct{}

// WithLease ties what runs under ctx to a right that another server may take over. confirm tells whether it has not.
func WithLease(ctx context.Context, confirm func() error) context.Context {
	return context.WithValue(ctx, leaseKey{}, confirm)
}

// Confirm fails if ctx has a lease that is lost or in doubt. An event is fired only after it, so that a server which
// was cut off does not double what its successor has fired meanwhile.
func Confirm(ctx context.Context) error {
	if confirm, leased := ctx.Value(leaseKey{}).(func() error); leased {
		return confirm()
	}
	return nil
}
