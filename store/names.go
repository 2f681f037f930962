package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/data/glob"
)

// These are the names that jobs can be searched by. A search finds the names first, and then goes by their index.
var (
	agentNames    = `SELECT id FROM agents`
	functionNames = distinctInJobs(`function`)
	userNames     = distinctInJobs(`username`)
)

// distinctInJobs hops along a column's index from one value to the next.
func distinctInJobs(column string) string {
	return fmt.Sprintf(`
		WITH RECURSIVE hops (name) AS (
			SELECT min(%s) FROM jobs
			UNION ALL SELECT (SELECT min(%[1]s) FROM jobs WHERE %[1]s > name) FROM hops WHERE name IS NOT NULL)
		SELECT name FROM hops`, column)
}

// namesLike returns, in the database's order, those of the names that glob.Search finds.
func (q Queries) namesLike(ctx context.Context, names, typed string) ([]string, error) {
	typed = CleanText(typed)
	found, err := many(ctx, q.db, pgx.RowTo[string], `
		WITH whole AS (SELECT name FROM (`+names+`) n (name) WHERE name = $1)
		SELECT name FROM whole UNION ALL
		SELECT name FROM (`+names+`) n (name) WHERE NOT EXISTS (SELECT FROM whole) AND name ~ $2 ORDER BY 1`,
		typed, glob.SearchPattern(typed))
	return glob.Search(typed, found, strings.Clone), err
}
