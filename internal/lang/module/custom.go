package module

// CustomCode is a host's own Python. The packages that it extends each ask it for an interface of their own, such as
// state.Extender, render.Extension and beacon.Custom.
type CustomCode interface {
	// Sync copies custom code from the call's tree to the host.
	Sync(call *Call, request SyncRequest) (Synced, error)
	// Reload has every file imported again when it is next needed.
	Reload()
	// Find returns a function of a kind, such as "returners" or "sdb": the tree's, or, unless brine has it built in,
	// an extension's or Salt's own. It returns neither that nor an error if the built-in one stands. For a name that
	// nothing has, its *NotAvailableError says what to install.
	Find(call *Call, kind, name string, builtIn bool) (*Function, error)
}

// SyncRequest says what to sync.
type SyncRequest struct {
	// Kinds are folders of the tree, without their underscore.
	Kinds, Envs []string
	// Wants tells whether to have a file, by its dotted name.
	Wants func(kind, name string) bool
}

// Synced is what a sync did.
type Synced struct {
	// Changed lists each kind's new and changed files, such as modules.greet.
	Changed map[string][]string
	// Touched has the kind of each file that was written or removed.
	Touched []string
}
