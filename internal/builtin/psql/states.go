package psql

import (
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/host/state"
)

func declare[A any](name, summary, example string, plan func(*state.Step, A) (state.Plan, error)) *state.Function {
	return state.Declare(decl.Doc{Name: "postgres_" + name, Summary: summary, Example: example}, state.Patient(plan))
}

const grantExample = "{name: app, object_name: orders, object_type: table, privileges: [SELECT], maintenance_db: shop}"

// States returns the postgres states.
func States() []*state.Function {
	return []*state.Function{
		declare("user.present", "Keep a Postgres role that can log in. The role and its memberships are written in "+
			"one transaction. A password is hashed before it is sent, and a stored hash of either kind that matches "+
			"is left alone.", "{name: app, password: secret}",
			userRole.planPresent),
		declare("user.absent", "Drop a Postgres user.", "{name: app}", userRole.planAbsent),
		declare("group.present", "Keep a Postgres role for others to be members of.", "{name: readers}",
			groupRole.planPresent),
		declare("group.absent", "Drop a Postgres group.", "{name: readers}", groupRole.planAbsent),
		declare("database.present", "Keep a Postgres database.", "{name: shop, owner: app}", planDatabase),
		declare("database.absent", "Drop a Postgres database.", "{name: shop}", planDatabaseAbsent),
		declare("schema.present", "Keep a schema in a database.", "{name: audit, dbname: shop}", planSchema),
		declare("schema.absent", "Drop an empty schema.", "{name: audit, dbname: shop}", planSchemaAbsent),
		declare("extension.present", "Install an extension in the database maintenance_db.",
			"{name: hstore, maintenance_db: shop}", planExtension),
		declare("extension.absent", "Drop an extension.", "{name: hstore, maintenance_db: shop}", planExtensionAbsent),
		declare("tablespace.present", "Keep a tablespace.", "{name: fast, directory: /srv/fast}", planTablespace),
		declare("tablespace.absent", "Drop an empty tablespace.", "{name: fast}", planTablespaceAbsent),
		declare("language.present", "Install a procedural language in the database maintenance_db. It installs the "+
			"extension of that name.",
			"{name: plperl, maintenance_db: shop}", planLanguage),
		declare("language.absent", "Drop a procedural language.", "{name: plperl, maintenance_db: shop}",
			planLanguageAbsent),
		declare("cluster.present", "Create one of Debian's Postgres clusters, without starting it.",
			"{name: main, version: 15, locale: en_US.UTF-8}", planCluster),
		declare("cluster.absent", "Stop a cluster, and delete it with its data.", "{name: main, version: 15}",
			planClusterAbsent),
		declare("initdb.present", "Initialize a data directory. One that has a PG_VERSION is left alone.",
			"{name: /var/lib/pgsql/data, auth: peer}", planInit),
		declare("privileges.present", "Grant a role privileges, or membership of a group. A grant that the server "+
			"accepts without effect fails the state.", grantExample,
			planPrivileges(true)),
		declare("privileges.absent", "Revoke a role's privileges, or its membership of a group. It acts if the role "+
			"holds any of them.", grantExample,
			planPrivileges(false)),
	}
}
