-- A day of a large fleet: 10,000 agents, and a million each of jobs and events. @grains, @states and @failure stand
-- for stored values.
SET synchronous_commit = off;
CREATE FUNCTION pg_temp.moment(n int) RETURNS timestamptz RETURN now() - interval '23 hours' + n * interval '80 ms';
CREATE FUNCTION pg_temp.jid(n int) RETURNS text RETURN to_char(pg_temp.moment(n) AT TIME ZONE 'UTC', 'YYYYMMDDHH24MISSUS');
CREATE FUNCTION pg_temp.id(n int) RETURNS uuid RETURN lpad(to_hex(n), 32, '0')::uuid;

UPDATE fleet_version SET version = version + 1;
INSERT INTO agents (id, key_state, public_key, grains, version)
SELECT 'web' || n, 'accepted', md5(n::text), @grains, (SELECT version FROM fleet_version) FROM generate_series(0, 9999) n;
INSERT INTO presence (agent, server, online, since)
SELECT 'web' || n, (SELECT min(id) FROM servers), n % 100 > 0, now() FROM generate_series(0, 9999) n;

-- One job in 53 fails. The last goes to every agent.
INSERT INTO jobs (jid, kind, function, args, kwargs, target, target_type, metadata, username, missing, ttl, batch, batch_wait,
                  failhard, status, unfinished, failed, cause_event, chain, depth, created_at, ended_at)
SELECT pg_temp.jid(n), CASE WHEN n % 7 = 3 THEN 'runner' ELSE 'module' END,
       CASE WHEN n % 700 = 3 THEN 'state.orchestrate' ELSE
           (ARRAY['test.ping', 'state.apply', 'cmd.run', 'jobs.lookup_jid', 'pkg.install', 'state.apply', 'service.restart'])[n % 7 + 1] END,
       '["web"]', '{}', '"web' || n % 10000 || '"', 'glob', 'null', 'user' || n % 20, '{}', '30 s', 0, '0', false,
       CASE WHEN n % 53 = 0 OR n > 1000000 THEN 'failed' ELSE 'succeeded' END, 0, (n % 53 = 0)::int,
       CASE WHEN n % 4 = 0 THEN pg_temp.id(n) END, pg_temp.id(n), 0, pg_temp.moment(n), pg_temp.moment(n + 9)
FROM generate_series(1, 1000001) n;
INSERT INTO tasks (jid, agent, status, ended_at, result, success, outputter)
SELECT pg_temp.jid(n), 'web' || n % 10000, 'returned', pg_temp.moment(n + 9), 'true', n % 53 > 0,
       CASE WHEN n % 7 IN (1, 5) THEN 'highstate' ELSE '' END
FROM generate_series(1, 1000000) n;
INSERT INTO tasks (jid, agent, status, ended_at, result, success, outputter)
SELECT pg_temp.jid(1000001), 'web' || n, 'returned', now(), CASE WHEN n % 53 = 0 THEN @failure ELSE @states END, n % 53 > 0, 'highstate'
FROM generate_series(0, 9999) n;

-- One event in four is a hook with a reaction, and the rest are the jobs' own.
INSERT INTO events (id, tag, data, origin, cause_jid, chain, depth, periodic, happened_at)
SELECT pg_temp.id(n), CASE WHEN n % 4 = 0 THEN 'salt/netapi/hook/deploy/' || n % 97 ELSE 'salt/job/' || pg_temp.jid(n) || '/new' END,
       '{"note":"' || repeat(md5(n::text), 8) || '"}', CASE WHEN n % 4 = 0 THEN 'hook' ELSE 'job' END,
       CASE WHEN n % 4 > 0 THEN pg_temp.jid(n) END, pg_temp.id(n), 0, false, pg_temp.moment(n)
FROM generate_series(1, 1000000) n;
INSERT INTO reactions (event_id, tag, sls, options, status, error, jids, settled_at)
SELECT pg_temp.id(n), 'salt/netapi/hook/deploy', 'salt://reactor/deploy.sls', '{}', CASE WHEN n % 101 = 0 THEN 'failed' ELSE 'dispatched' END,
       CASE WHEN n % 101 = 0 THEN 'reactor/deploy.sls:3: no version' ELSE '' END,
       ARRAY[pg_temp.jid(CASE WHEN n = 1000000 THEN n + 1 ELSE n END)], pg_temp.moment(n)
FROM generate_series(4, 1000000, 4) n;
