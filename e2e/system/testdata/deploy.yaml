setup: |
  useradd -m deploy
  su deploy -c 'cd; git init -q origin; git -C origin -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m one'
  pg_createcluster --start "$(ls /usr/lib/postgresql)" apps --port 5499 -- --no-sync
cases:
  - name: a clone belongs to its user
    state: {git.latest: {name: /home/deploy/origin, target: /home/deploy/app, user: deploy}}
    check: test -z "$(find /home/deploy/app ! -user deploy)"
  - name: a clone that git refuses to open is not replaced
    state: {git.latest: {name: /home/deploy/origin, target: /home/deploy/app, force_clone: true}}
    fails: dubious ownership
    check: test -z "$(find /home/deploy/app ! -user deploy)"
  - name: psql runs as postgres, and the password logs in
    state: {postgres_user.present: {name: app, password: "s3cret '", db_port: 5499}}
    secret: s3cret
    check: PGPASSWORD="s3cret '" psql -w -h 127.0.0.1 -p 5499 -U app postgres -c 'SELECT 1'
