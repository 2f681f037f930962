setup: |
  install -d -o postgres /srv/fast /srv/data
  echo "postgres.port: 5440" >>/etc/salt/minion
  echo "postgres.bins_dir: $(echo /usr/lib/postgresql/*/bin)" >>/etc/salt/minion
observe: |
  ls /srv/data
  su postgres -c "cd /; psql -p 5440 -c 'SELECT * FROM pg_tablespace'" 2>/dev/null || true
cases:
  - name: a cluster
    state: {postgres_cluster.present: {name: app, version: 15, port: 5440, locale: C.UTF-8, data_checksums: true, wal_segsize: 1}}
    changes: {15/app: Present}
    check: |
      pg_ctlcluster 15 app start
      test "$(su postgres -c 'cd /; psql -p 5440 -At -c "SHOW data_checksums" -c "SHOW wal_segment_size" -c "SHOW lc_collate" -c "CREATE ROLE app"' | xargs)" = 'on 1MB C.UTF-8 CREATE ROLE'
  - {name: the clusters, call: [postgres.cluster_list], returns: [15/app, 15/main]}
  - {name: another port, state: {postgres_cluster.present: {name: app, version: 15, port: 5441}}, fails: has port 5440}
  - {name: a version that is not installed, state: {postgres_cluster.present: {name: app, version: 9.1}}, fails: no initdb program for version 9.1}
  - {name: a name like an option, state: {postgres_cluster.present: {name: --start, version: 15}}, fails: cannot be a cluster's}
  - name: a tablespace
    state: {postgres_tablespace.present: {name: "fa'st", directory: /srv/fast/, options: {seq_page_cost: 1.5}}}
    changes: {"fa'st": Present}
  - name: its owner and options
    state: {postgres_tablespace.present: {name: "fa'st", directory: /srv/fast, owner: app, options: {seq_page_cost: 1, random_page_cost: 2}}}
    changes: {"fa'st": {owner: app, options: {seq_page_cost: 1, random_page_cost: 2}}}
  - {name: it cannot move, state: {postgres_tablespace.present: {name: "fa'st", directory: /srv/slow}}, fails: cannot be moved}
  - {name: rename it, call: [postgres.tablespace_alter, "fa'st", new_name=fast, reset_option=seq_page_cost]}
  - name: the tablespaces
    call: [postgres.tablespace_list]
    returns:
      pg_default: {Owner: postgres, ACL: '', Opts: '', Location: ''}
      pg_global: {Owner: postgres, ACL: '', Opts: '', Location: ''}
      fast: {Owner: app, ACL: '', Opts: '{random_page_cost=2}', Location: /srv/fast}
  - {name: no tablespace, state: {postgres_tablespace.absent: {name: fast}}, changes: {fast: Absent}}
  - {name: no cluster, state: {postgres_cluster.absent: {name: app, version: 15}}, changes: {app: Absent}, check: test ! -e /var/lib/postgresql/15/app}
  - name: a data directory
    state: {postgres_initdb.present: {name: /srv/data, user: boss, password: hunter2, auth: scram-sha-256}}
    secret: hunter2
    check: |
      test -z "$(find /tmp -name '*initdb*')"
      su postgres -c 'cd /; /usr/lib/postgresql/*/bin/pg_ctl -D /srv/data -o "-p 5450" -l /srv/data/log start'
      PGPASSWORD=hunter2 psql -h localhost -p 5450 -U boss postgres -c 'SELECT 1'
