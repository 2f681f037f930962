package testdb

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEachDatabaseIsItsOwn(t *testing.T) {
	first, second := New(t), New(t)
	require.NoError(t, execute(first, "CREATE TABLE only_here (n int)"))
	require.NoError(t, execute(first, "SELECT * FROM only_here"))
	require.ErrorContains(t, execute(second, "SELECT * FROM only_here"), "does not exist")
}
