package backend_test

import (
	"os/user"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/auth/backend"
)

// The real libpam reads a service of the test's own, whose script knows one password, so no account is involved.
func TestPAM(t *testing.T) {
	dir := t.TempDir()
	script := write(t, dir, "check", "#!/bin/sh\necho noise\n[ \"$(/usr/bin/tr -d '\\0')\" = 'sécret' ]\n")
	asks := "auth required pam_exec.so expose_authtok stdout " + script + "\n"
	write(t, dir, "open", asks+"account required pam_permit.so\n")
	write(t, dir, "locked", asks+"account required pam_deny.so\n")
	pam := settings[backend.PAM](t, "auth.pam.service", "open", "auth.pam.config_dir", dir)
	me, err := user.Current()
	require.NoError(t, err)
	myGroup, err := user.LookupGroupId(me.Gid)
	require.NoError(t, err)

	groups, err := pam.Check(t.Context(), me.Username, "sécret")
	require.NoError(t, err)
	assert.Contains(t, groups, myGroup.Name)
	for _, password := range []string{"wrong", "sécret\x00more"} {
		_, err = pam.Check(t.Context(), me.Username, password)
		require.ErrorIs(t, err, backend.ErrRefused)
	}

	pam.Service = "locked"
	_, err = pam.Check(t.Context(), me.Username, "sécret")
	require.ErrorIs(t, err, backend.ErrRefused)

	pam.Python = dir + "/absent"
	_, err = pam.Check(t.Context(), me.Username, "sécret")
	assert.ErrorContains(t, err, "auth.pam.python")
}
