SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE TYPE public.river_job_state AS ENUM (
    'available',
    'cancelled',
    'completed',
    'discarded',
    'pending',
    'retryable',
    'running',
    'scheduled'
);


CREATE FUNCTION public.river_job_state_in_bitmask(bitmask bit, state public.river_job_state) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT CASE state
        WHEN 'available' THEN get_bit(bitmask, 7)
        WHEN 'cancelled' THEN get_bit(bitmask, 6)
        WHEN 'completed' THEN get_bit(bitmask, 5)
        WHEN 'discarded' THEN get_bit(bitmask, 4)
        WHEN 'pending'   THEN get_bit(bitmask, 3)
        WHEN 'retryable' THEN get_bit(bitmask, 2)
        WHEN 'running'   THEN get_bit(bitmask, 1)
        WHEN 'scheduled' THEN get_bit(bitmask, 0)
        ELSE 0
    END = 1;
$$;


SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.agents (
    id text NOT NULL,
    key_state text DEFAULT ''::text NOT NULL,
    public_key text DEFAULT ''::text NOT NULL,
    denied_key text DEFAULT ''::text NOT NULL,
    grains text,
    trusted_grains text,
    version bigint NOT NULL,
    CONSTRAINT agents_key_state_check CHECK ((key_state = ANY (ARRAY[''::text, 'pending'::text, 'accepted'::text, 'rejected'::text])))
);


CREATE TABLE public.audit (
    seq bigint NOT NULL,
    happened_at timestamp with time zone DEFAULT now() NOT NULL,
    eauth text NOT NULL,
    username text NOT NULL,
    address text NOT NULL,
    action text NOT NULL,
    allowed boolean NOT NULL,
    detail text NOT NULL,
    jid text
);


ALTER TABLE public.audit ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE public.brine_migrations (
    name text NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);


CREATE TABLE public.chain_counts (
    chain uuid NOT NULL,
    sls text NOT NULL,
    count integer NOT NULL
);


CREATE TABLE public.deliveries (
    key bytea NOT NULL,
    body_hash bytea NOT NULL,
    answer text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);


CREATE TABLE public.events (
    seq bigint NOT NULL,
    id uuid NOT NULL,
    tag text NOT NULL,
    data text NOT NULL,
    origin text NOT NULL,
    agent text,
    cause_jid text,
    chain uuid NOT NULL,
    depth integer NOT NULL,
    periodic boolean NOT NULL,
    happened_at timestamp with time zone NOT NULL
);


ALTER TABLE public.events ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.events_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE public.fleet_version (
    only_row boolean DEFAULT true NOT NULL,
    version bigint NOT NULL,
    CONSTRAINT fleet_version_only_row_check CHECK (only_row)
);


CREATE TABLE public.hook_refusal_counts (
    hook text NOT NULL,
    count bigint NOT NULL
);


CREATE TABLE public.hook_refusals (
    id bigint NOT NULL,
    hook text NOT NULL,
    at timestamp with time zone NOT NULL,
    path text NOT NULL,
    sender text NOT NULL,
    status integer NOT NULL,
    reason text NOT NULL
);


ALTER TABLE public.hook_refusals ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.hook_refusals_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE public.jobs (
    jid text NOT NULL,
    kind text NOT NULL,
    function text NOT NULL,
    args text NOT NULL,
    kwargs text NOT NULL,
    target text NOT NULL,
    target_type text NOT NULL,
    metadata text NOT NULL,
    username text NOT NULL,
    missing text[] NOT NULL,
    ttl interval NOT NULL,
    batch integer NOT NULL,
    batch_wait interval NOT NULL,
    failhard boolean NOT NULL,
    status text DEFAULT 'running'::text NOT NULL,
    unfinished integer NOT NULL,
    failed integer DEFAULT 0 NOT NULL,
    cause_event uuid,
    parent_jid text,
    step text,
    chain uuid NOT NULL,
    depth integer NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    ended_at timestamp with time zone,
    CONSTRAINT jobs_status_check CHECK ((status = ANY (ARRAY['running'::text, 'waiting'::text, 'succeeded'::text, 'failed'::text, 'cancelled'::text])))
);


CREATE TABLE public.mine (
    agent text NOT NULL,
    function text NOT NULL,
    value text NOT NULL,
    allow_target text NOT NULL,
    allow_target_type text NOT NULL
);


CREATE TABLE public.presence (
    agent text NOT NULL,
    server text NOT NULL,
    online boolean NOT NULL,
    since timestamp with time zone NOT NULL,
    silent_for interval DEFAULT '00:00:00'::interval NOT NULL,
    session text DEFAULT ''::text NOT NULL,
    boot_id text DEFAULT ''::text NOT NULL,
    version text DEFAULT ''::text NOT NULL,
    capability integer DEFAULT 0 NOT NULL
);


CREATE TABLE public.pruned_events (
    only_row boolean DEFAULT true NOT NULL,
    seq bigint NOT NULL,
    CONSTRAINT pruned_events_only_row_check CHECK (only_row)
);


CREATE TABLE public.reactions (
    seq bigint NOT NULL,
    event_id uuid NOT NULL,
    tag text NOT NULL,
    sls text NOT NULL,
    options text NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    error text DEFAULT ''::text NOT NULL,
    jids text[] DEFAULT '{}'::text[] NOT NULL,
    settled_at timestamp with time zone,
    gate text,
    due_at timestamp with time zone,
    waiting_since timestamp with time zone,
    suppressed_by text DEFAULT ''::text NOT NULL,
    replaced_by uuid,
    CONSTRAINT reactions_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'dispatched'::text, 'empty'::text, 'failed'::text, 'suppressed'::text])))
);


ALTER TABLE public.reactions ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.reactions_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE public.reactor_rules (
    pattern text NOT NULL,
    body text NOT NULL,
    seq bigint NOT NULL
);


ALTER TABLE public.reactor_rules ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.reactor_rules_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE public.river_job (
    id bigint NOT NULL,
    state public.river_job_state DEFAULT 'available'::public.river_job_state NOT NULL,
    attempt smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    attempted_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finalized_at timestamp with time zone,
    scheduled_at timestamp with time zone DEFAULT now() NOT NULL,
    priority smallint DEFAULT 1 NOT NULL,
    args jsonb NOT NULL,
    attempted_by text[],
    errors jsonb[],
    kind text NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL,
    tags character varying(255)[] DEFAULT '{}'::character varying[] NOT NULL,
    unique_key bytea,
    unique_states bit(8),
    CONSTRAINT finalized_or_finalized_at_null CHECK ((((finalized_at IS NULL) AND (state <> ALL (ARRAY['cancelled'::public.river_job_state, 'completed'::public.river_job_state, 'discarded'::public.river_job_state]))) OR ((finalized_at IS NOT NULL) AND (state = ANY (ARRAY['cancelled'::public.river_job_state, 'completed'::public.river_job_state, 'discarded'::public.river_job_state]))))),
    CONSTRAINT kind_length CHECK (((char_length(kind) > 0) AND (char_length(kind) < 128))),
    CONSTRAINT max_attempts_is_positive CHECK ((max_attempts > 0)),
    CONSTRAINT priority_in_range CHECK (((priority >= 1) AND (priority <= 4))),
    CONSTRAINT queue_length CHECK (((char_length(queue) > 0) AND (char_length(queue) < 128)))
);


CREATE SEQUENCE public.river_job_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.river_job_id_seq OWNED BY public.river_job.id;


CREATE UNLOGGED TABLE public.river_leader (
    elected_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    leader_id text NOT NULL,
    name text DEFAULT 'default'::text NOT NULL,
    CONSTRAINT leader_id_length CHECK (((char_length(leader_id) > 0) AND (char_length(leader_id) < 128))),
    CONSTRAINT name_length CHECK ((name = 'default'::text))
);


CREATE TABLE public.river_migration (
    line text NOT NULL,
    version bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT line_length CHECK (((char_length(line) > 0) AND (char_length(line) < 128))),
    CONSTRAINT version_gte_1 CHECK ((version >= 1))
);


CREATE TABLE public.river_notification (
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (((length(topic) > 0) AND (length(topic) < 128)))
);


CREATE SEQUENCE public.river_notification_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.river_notification_id_seq OWNED BY public.river_notification.id;


CREATE TABLE public.river_queue (
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    paused_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);


CREATE TABLE public.run_steps (
    jid text NOT NULL,
    step integer NOT NULL,
    sequence integer NOT NULL,
    id text NOT NULL,
    function text NOT NULL,
    status text NOT NULL,
    changed boolean NOT NULL,
    comment text NOT NULL,
    jids text[] NOT NULL,
    started_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    state text NOT NULL,
    CONSTRAINT run_steps_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'running'::text, 'waiting'::text, 'succeeded'::text, 'failed'::text, 'skipped'::text, 'cancelled'::text])))
);


CREATE TABLE public.runs (
    jid text NOT NULL,
    plan text NOT NULL,
    agent text NOT NULL,
    revision bigint NOT NULL,
    sequence integer DEFAULT 1 NOT NULL,
    began_seq bigint NOT NULL,
    seen_seq bigint NOT NULL,
    watcher bigint DEFAULT 0 NOT NULL,
    wake_at timestamp with time zone,
    lock_name text NOT NULL,
    admitted boolean NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    ended boolean DEFAULT false NOT NULL
);


CREATE TABLE public.schedules (
    name text NOT NULL,
    definition text NOT NULL,
    turn bigint DEFAULT 0 NOT NULL,
    due_at timestamp with time zone,
    start_at timestamp with time zone,
    ran_at timestamp with time zone,
    jids text[] DEFAULT '{}'::text[] NOT NULL
);


CREATE TABLE public.secrets (
    name text NOT NULL,
    value bytea NOT NULL
);


CREATE TABLE public.servers (
    id text NOT NULL,
    agent text NOT NULL,
    heartbeat timestamp with time zone NOT NULL
);


CREATE TABLE public.tasks (
    id bigint NOT NULL,
    jid text NOT NULL,
    agent text NOT NULL,
    status text NOT NULL,
    released_at timestamp with time zone,
    deadline timestamp with time zone,
    session text,
    claimed_at timestamp with time zone,
    ended_at timestamp with time zone,
    result text,
    retcode integer DEFAULT 0 NOT NULL,
    success boolean DEFAULT false NOT NULL,
    outputter text DEFAULT ''::text NOT NULL,
    truncated boolean DEFAULT false NOT NULL,
    CONSTRAINT tasks_status_check CHECK ((status = ANY (ARRAY['held'::text, 'queued'::text, 'running'::text, 'returned'::text, 'expired'::text, 'interrupted'::text, 'lost'::text, 'cancelled'::text, 'skipped'::text])))
);


ALTER TABLE public.tasks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.tasks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE public.tokens (
    id text NOT NULL,
    eauth text NOT NULL,
    username text NOT NULL,
    grants text NOT NULL,
    created_by text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    used_at timestamp with time zone
);


CREATE TABLE public.uptime (
    only_row boolean DEFAULT true NOT NULL,
    heartbeat timestamp with time zone NOT NULL,
    CONSTRAINT uptime_only_row_check CHECK (only_row)
);


ALTER TABLE ONLY public.river_job ALTER COLUMN id SET DEFAULT nextval('public.river_job_id_seq'::regclass);


ALTER TABLE ONLY public.river_notification ALTER COLUMN id SET DEFAULT nextval('public.river_notification_id_seq'::regclass);


INSERT INTO public.agents VALUES ('web1', 'accepted', '-----BEGIN PUBLIC KEY-----
MCowBQYDK2VwAyEAsdydO+9VtllJ/F1riWTK9HpHboNnN7eP5POKuD+ZNxQ=
-----END PUBLIC KEY-----
', '', '{"role":"web"}', NULL, 5);


INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-25 12:51:47.804857+00', 'file', 'admin', '127.0.0.1', 'login', true, '', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, '2026-12-25 12:51:47.824861+00', 'file', 'admin', '127.0.0.1', 'run', true, 'wheel key.list_all', '20261225125147813422');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, '2026-12-25 12:51:47.878715+00', 'file', 'admin', '127.0.0.1', 'run', true, 'wheel key.list_all', '20261225125147865364');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (4, '2026-12-25 12:51:47.927404+00', 'file', 'admin', '127.0.0.1', 'run', true, 'wheel key.accept', '20261225125147922836');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, '2026-12-25 12:51:47.951962+00', 'file', 'admin', '127.0.0.1', 'run', true, 'test.ping on web1 (glob)', '20261225125147948549');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, '2026-12-25 12:51:48.040873+00', 'file', 'admin', '127.0.0.1', 'run', true, 'mine.send on web1 (glob)', '20261225125148037369');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, '2026-12-25 12:51:48.050519+00', 'file', 'admin', '127.0.0.1', 'run', true, 'grains.setval on web1 (glob)', '20261225125148047508');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, '2026-12-25 12:51:48.073178+00', 'file', 'admin', '127.0.0.1', 'run', true, 'runner state.orchestrate', '20261225125148072060');


INSERT INTO public.brine_migrations VALUES ('0001_core.sql', '2026-12-25 12:51:47.323315+00');
INSERT INTO public.brine_migrations VALUES ('0002_access.sql', '2026-12-25 12:51:47.411371+00');
INSERT INTO public.brine_migrations VALUES ('0003_runs.sql', '2026-12-25 12:51:47.421211+00');
INSERT INTO public.brine_migrations VALUES ('0004_reactor.sql', '2026-12-25 12:51:47.429078+00');
INSERT INTO public.brine_migrations VALUES ('0005_hook_refusals.sql', '2026-12-25 12:51:47.433257+00');
INSERT INTO public.brine_migrations VALUES ('0008_retention.sql', '2026-12-25 12:51:47.441198+00');


INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (1, '01a2ad41-e9e5-76e5-82a0-b56ce62751ee', 'salt/wheel/20261225125147813422/new', '{"fun":"wheel.key.list_all","jid":"20261225125147813422","user":"admin","fun_args":[],"_stamp":"2026-12-25T12:51:47.813452"}', 'job', NULL, '20261225125147813422', '01a2ad41-e9e5-75db-a779-0debcc65544e', 0, false, '2026-12-25 12:51:47.816638+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (2, '01a2ad41-ea06-7d57-9143-96c8153a369a', 'salt/wheel/20261225125147813422/ret', '{"fun":"wheel.key.list_all","jid":"20261225125147813422","user":"admin","fun_args":[],"return":{"minions":[],"minions_pre":[],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]},"success":true,"_stamp":"2026-12-25T12:51:47.846875"}', 'job', NULL, '20261225125147813422', '01a2ad41-e9e5-75db-a779-0debcc65544e', 0, false, '2026-12-25 12:51:47.841319+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (3, '01a2ad41-ea19-75dc-9de2-f929f13e7f72', 'salt/wheel/20261225125147865364/new', '{"fun":"wheel.key.list_all","jid":"20261225125147865364","user":"admin","fun_args":[],"_stamp":"2026-12-25T12:51:47.865384"}', 'job', NULL, '20261225125147865364', '01a2ad41-ea19-7512-be76-9ddce5386428', 0, false, '2026-12-25 12:51:47.87107+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (4, '01a2ad41-ea3e-7714-aed9-6e1b45129300', 'salt/auth', '{"result":true,"act":"pend","id":"web1","pub":"-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEAsdydO+9VtllJ/F1riWTK9HpHboNnN7eP5POKuD+ZNxQ=\n-----END PUBLIC KEY-----\n","_stamp":"2026-12-25T12:51:47.902465"}', 'system', 'web1', NULL, '01a2ad41-ea3e-7714-aed9-6e1b45129300', 0, false, '2026-12-25 12:51:47.896071+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (5, '01a2ad41-ea4f-70b9-9cf4-67adf306a97d', 'salt/wheel/20261225125147865364/ret', '{"fun":"wheel.key.list_all","jid":"20261225125147865364","user":"admin","fun_args":[],"return":{"minions":[],"minions_pre":["web1"],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]},"success":true,"_stamp":"2026-12-25T12:51:47.919048"}', 'job', NULL, '20261225125147865364', '01a2ad41-ea19-7512-be76-9ddce5386428', 0, false, '2026-12-25 12:51:47.912985+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (6, '01a2ad41-ea52-7cf9-98f3-c68c524405c5', 'salt/wheel/20261225125147922836/new', '{"fun":"wheel.key.accept","jid":"20261225125147922836","user":"admin","fun_args":[{"match":"web1","__kwarg__":true}],"_stamp":"2026-12-25T12:51:47.922850"}', 'job', NULL, '20261225125147922836', '01a2ad41-ea52-7c64-9cf0-4fa25dad1064', 0, false, '2026-12-25 12:51:47.92336+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (7, '01a2ad41-ea5f-712f-94f3-86b9a6f713d2', 'salt/key', '{"result":true,"act":"accept","id":"web1","_stamp":"2026-12-25T12:51:47.935078"}', 'system', 'web1', '20261225125147922836', '01a2ad41-ea52-7c64-9cf0-4fa25dad1064', 0, false, '2026-12-25 12:51:47.934374+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (8, '01a2ad41-ea67-7a2f-99f6-83de40f6f3c1', 'salt/wheel/20261225125147922836/ret', '{"fun":"wheel.key.accept","jid":"20261225125147922836","user":"admin","fun_args":[{"match":"web1","__kwarg__":true}],"return":{"minions":["web1"]},"success":true,"_stamp":"2026-12-25T12:51:47.943668"}', 'job', NULL, '20261225125147922836', '01a2ad41-ea52-7c64-9cf0-4fa25dad1064', 0, false, '2026-12-25 12:51:47.94087+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (9, '01a2ad41-ea6b-795d-829f-f9f72f064e12', 'salt/auth', '{"result":true,"act":"accept","id":"web1","pub":"-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEAsdydO+9VtllJ/F1riWTK9HpHboNnN7eP5POKuD+ZNxQ=\n-----END PUBLIC KEY-----\n","_stamp":"2026-12-25T12:51:47.947614"}', 'system', 'web1', NULL, '01a2ad41-ea6b-795d-829f-f9f72f064e12', 0, false, '2026-12-25 12:51:47.943501+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (10, '01a2ad41-ea6b-797c-905a-baa348606c36', 'minion_start', '{"id":"web1","cmd":"_minion_event","pretag":null,"data":"Minion web1 started at Fri Dec 25 12:51:47 2026","tag":"minion_start","_stamp":"2026-12-25T12:51:47.947622"}', 'agent', 'web1', NULL, '01a2ad41-ea6b-797c-905a-baa348606c36', 0, false, '2026-12-25 12:51:47.943501+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (11, '01a2ad41-ea6b-7986-ae4e-f3b691a8c3f4', 'salt/minion/web1/start', '{"id":"web1","cmd":"_minion_event","pretag":null,"data":"Minion web1 started at Fri Dec 25 12:51:47 2026","tag":"salt/minion/web1/start","_stamp":"2026-12-25T12:51:47.947624"}', 'agent', 'web1', NULL, '01a2ad41-ea6b-7986-ae4e-f3b691a8c3f4', 0, false, '2026-12-25 12:51:47.943501+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (12, '01a2ad41-ea6c-78a9-a8e0-c864af287419', 'salt/job/20261225125147948549/new', '{"jid":"20261225125147948549","tgt_type":"glob","tgt":"web1","user":"admin","fun":"test.ping","arg":[],"minions":["web1"],"missing":[],"_stamp":"2026-12-25T12:51:47.948568"}', 'job', NULL, '20261225125147948549', '01a2ad41-ea6b-7c96-85e1-74a5df27fde1', 0, false, '2026-12-25 12:51:47.949778+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (13, '01a2ad41-ea74-763b-b601-874b4a8a3205', 'salt/job/20261225125147948549/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":true,"retcode":0,"jid":"20261225125147948549","fun":"test.ping","fun_args":[],"_stamp":"2026-12-25T12:51:47.956409"}', 'job', 'web1', '20261225125147948549', '01a2ad41-ea6b-7c96-85e1-74a5df27fde1', 0, false, '2026-12-25 12:51:47.955268+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (14, '01a2ad41-ea7b-7332-ab89-f670b9401209', 'salt/netapi/hook/note', '{"body":"{\"note\":\"007 é\"}","post":{"note":"007 é"},"headers":{"Accept":"application/json","Accept-Encoding":"gzip","Connection":"close","Content-Length":"17","Content-Type":"application/json","User-Agent":"Go-http-client/1.1","Host":"127.0.0.1:26134","Remote-Addr":"127.0.0.1"},"_stamp":"2026-12-25T12:51:47.963211"}', 'hook', NULL, NULL, '01a2ad41-ea7b-7332-ab89-f670b9401209', 0, false, '2026-12-25 12:51:47.963294+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (15, '01a2ad41-ea89-7bf9-a323-0d69dfc2a4d5', 'salt/job/20261225125147977773/new', '{"jid":"20261225125147977773","tgt_type":"glob","tgt":"web1","user":"Reactor","fun":"test.echo","arg":[{"$brine:text":["007 é",[0,6,0,null]]}],"minions":["web1"],"missing":[],"_stamp":"2026-12-25T12:51:47.977785"}', 'job', NULL, '20261225125147977773', '01a2ad41-ea7b-7332-ab89-f670b9401209', 1, false, '2026-12-25 12:51:47.977855+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (16, '01a2ad41-ea9e-7533-9532-bb1cbe7a7c87', 'salt/job/20261225125147977773/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":{"$brine:text":["007 é",[0,6,0,null]]},"retcode":0,"jid":"20261225125147977773","fun":"test.echo","fun_args":[{"$brine:text":["007 é",[0,6,0,null]]}],"_stamp":"2026-12-25T12:51:47.998342"}', 'job', 'web1', '20261225125147977773', '01a2ad41-ea7b-7332-ab89-f670b9401209', 1, false, '2026-12-25 12:51:47.995515+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (17, '01a2ad41-eac5-7619-9fb4-f0d347393a21', 'salt/job/20261225125148037369/new', '{"jid":"20261225125148037369","tgt_type":"glob","tgt":"web1","user":"admin","fun":"mine.send","arg":["test.echo","kept"],"minions":["web1"],"missing":[],"_stamp":"2026-12-25T12:51:48.037400"}', 'job', NULL, '20261225125148037369', '01a2ad41-eac5-7124-bfdc-4cdcf29df0e0', 0, false, '2026-12-25 12:51:48.037524+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (18, '01a2ad41-eacd-71aa-9019-0939d02e65ea', 'salt/job/20261225125148037369/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":true,"retcode":0,"jid":"20261225125148037369","fun":"mine.send","fun_args":["test.echo","kept"],"_stamp":"2026-12-25T12:51:48.045110"}', 'job', 'web1', '20261225125148037369', '01a2ad41-eac5-7124-bfdc-4cdcf29df0e0', 0, false, '2026-12-25 12:51:48.044221+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (19, '01a2ad41-eacf-7819-97cc-0c3f3f4f35ce', 'salt/job/20261225125148047508/new', '{"jid":"20261225125148047508","tgt_type":"glob","tgt":"web1","user":"admin","fun":"grains.setval","arg":["colour","blue"],"minions":["web1"],"missing":[],"_stamp":"2026-12-25T12:51:48.047531"}', 'job', NULL, '20261225125148047508', '01a2ad41-eacf-73a9-a9a9-c80fb83786b4', 0, false, '2026-12-25 12:51:48.047618+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (20, '01a2ad41-eae5-7ba3-a271-1c426684240f', 'salt/job/20261225125148047508/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":{"colour":"blue"},"retcode":0,"jid":"20261225125148047508","fun":"grains.setval","fun_args":["colour","blue"],"_stamp":"2026-12-25T12:51:48.069763"}', 'job', 'web1', '20261225125148047508', '01a2ad41-eacf-73a9-a9a9-c80fb83786b4', 0, false, '2026-12-25 12:51:48.068528+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (21, '01a2ad41-eae8-712f-b2be-793b77089c99', 'salt/run/20261225125148072060/new', '{"fun":"runner.state.orchestrate","jid":"20261225125148072060","user":"admin","fun_args":[{"mods":"gated","__kwarg__":true}],"_stamp":"2026-12-25T12:51:48.072078"}', 'job', NULL, '20261225125148072060', '01a2ad41-eae8-70c2-be98-04631f0eb79c', 0, false, '2026-12-25 12:51:48.072145+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (22, '01a2ad41-eb09-76bd-b529-ab7138d5cda7', 'salt/job/20261225125148105432/new', '{"jid":"20261225125148105432","tgt_type":"glob","tgt":"web1","user":"admin","fun":"test.ping","arg":[],"minions":["web1"],"missing":[],"_stamp":"2026-12-25T12:51:48.105442"}', 'job', NULL, '20261225125148105432', '01a2ad41-eae8-70c2-be98-04631f0eb79c', 0, false, '2026-12-25 12:51:48.103365+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (23, '01a2ad41-eb25-77cb-a7a7-37abbab2280b', 'salt/job/20261225125148105432/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":true,"retcode":0,"jid":"20261225125148105432","fun":"test.ping","fun_args":[],"_stamp":"2026-12-25T12:51:48.133511"}', 'job', 'web1', '20261225125148105432', '01a2ad41-eae8-70c2-be98-04631f0eb79c', 0, false, '2026-12-25 12:51:48.125764+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (24, '01a2ad41-eb28-7dc9-b91d-70fcc75da5bc', 'brine/run/20261225125148072060/approval/waiting', '{"name":"ask","approvers":[],"user":"admin","jid":"20261225125148072060","step":"ask","_stamp":"2026-12-25T12:51:48.136905"}', 'job', NULL, '20261225125148072060', '01a2ad41-eae8-70c2-be98-04631f0eb79c', 0, false, '2026-12-25 12:51:48.125764+00');


INSERT INTO public.fleet_version VALUES (true, 6);


INSERT INTO public.jobs VALUES ('20261225125147813422', 'wheel', 'key.list_all', '[]', '{}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ad41-e9e5-75db-a779-0debcc65544e', 0, '2026-12-25 12:51:47.816638+00', '2026-12-25 12:51:47.841319+00');
INSERT INTO public.jobs VALUES ('20261225125147865364', 'wheel', 'key.list_all', '[]', '{}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ad41-ea19-7512-be76-9ddce5386428', 0, '2026-12-25 12:51:47.87107+00', '2026-12-25 12:51:47.912985+00');
INSERT INTO public.jobs VALUES ('20261225125147922836', 'wheel', 'key.accept', '[]', '{"match":"web1"}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ad41-ea52-7c64-9cf0-4fa25dad1064', 0, '2026-12-25 12:51:47.92336+00', '2026-12-25 12:51:47.94087+00');
INSERT INTO public.jobs VALUES ('20261225125147948549', 'module', 'test.ping', '[]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:01:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ad41-ea6b-7c96-85e1-74a5df27fde1', 0, '2026-12-25 12:51:47.949778+00', '2026-12-25 12:51:47.955268+00');
INSERT INTO public.jobs VALUES ('20261225125147977773', 'module', 'test.echo', '[{"$brine:text":["007 é",[0,6,0,null]]}]', '{}', '"web1"', 'glob', 'null', 'Reactor', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, '01a2ad41-ea7b-7332-ab89-f670b9401209', NULL, NULL, '01a2ad41-ea7b-7332-ab89-f670b9401209', 1, '2026-12-25 12:51:47.977855+00', '2026-12-25 12:51:47.995515+00');
INSERT INTO public.jobs VALUES ('20261225125148037369', 'module', 'mine.send', '["test.echo","kept"]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:01:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ad41-eac5-7124-bfdc-4cdcf29df0e0', 0, '2026-12-25 12:51:48.037524+00', '2026-12-25 12:51:48.044221+00');
INSERT INTO public.jobs VALUES ('20261225125148047508', 'module', 'grains.setval', '["colour","blue"]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:01:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ad41-eacf-73a9-a9a9-c80fb83786b4', 0, '2026-12-25 12:51:48.047618+00', '2026-12-25 12:51:48.068528+00');
INSERT INTO public.jobs VALUES ('20261225125148105432', 'module', 'test.ping', '[]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, '20261225125148072060', 'before', '01a2ad41-eae8-70c2-be98-04631f0eb79c', 0, '2026-12-25 12:51:48.103365+00', '2026-12-25 12:51:48.125764+00');
INSERT INTO public.jobs VALUES ('20261225125148072060', 'runner', 'state.orchestrate', '[]', '{"mods":"gated"}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'waiting', 1, 0, NULL, NULL, NULL, '01a2ad41-eae8-70c2-be98-04631f0eb79c', 0, '2026-12-25 12:51:48.072145+00', NULL);


INSERT INTO public.mine VALUES ('web1', 'test.echo', '"kept"', 'null', '');


INSERT INTO public.presence VALUES ('server/GMRC23IVNYEDQEWAGLONWHE6KA', 'VATSMN47OVRX342QWBQR63MXVB', false, '2026-12-25 12:51:47.705333+00', '00:00:00', 'RW2E5X7GK66TAJKHU725IRQCLD', '', 'devel', 1);
INSERT INTO public.presence VALUES ('web1', 'VATSMN47OVRX342QWBQR63MXVB', false, '2026-12-25 12:51:47.943501+00', '00:00:00', 'ZDE7HQSVBMRS6M4RBURDZIUB3F', '', 'devel', 1);


INSERT INTO public.pruned_events VALUES (true, 0);


INSERT INTO public.reactions OVERRIDING SYSTEM VALUE VALUES (1, '01a2ad41-ea7b-7332-ab89-f670b9401209', 'salt/netapi/hook/note', 'salt://note.sls', '{}', 'dispatched', '', '{20261225125147977773}', '2026-12-25 12:51:47.977855+00', NULL, NULL, NULL, '', NULL);


INSERT INTO public.river_job VALUES (1, 'completed', 1, 25, '2026-12-25 12:51:47.971466+00', '2026-12-25 12:51:47.963372+00', '2026-12-25 12:51:47.986616+00', '2026-12-25 12:51:47.963372+00', 1, '{"tag": "salt/netapi/hook/note"}', '{VATSMN47OVRX342QWBQR63MXVB}', NULL, 'react', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (2, 'scheduled', 0, 25, '2026-12-25 12:51:48.155981+00', '2026-12-25 12:51:48.141933+00', NULL, '2122-01-18 18:11:38.135372+00', 1, '{"jid": "20261225125148072060", "watcher": 5692943378119210707}', '{VATSMN47OVRX342QWBQR63MXVB}', NULL, 'advance_run', '{"snoozes": 1}', 'default', '{}', NULL, NULL);


INSERT INTO public.river_migration VALUES ('main', 1, '2026-12-25 12:51:46.997063+00');
INSERT INTO public.river_migration VALUES ('main', 2, '2026-12-25 12:51:47.016863+00');
INSERT INTO public.river_migration VALUES ('main', 3, '2026-12-25 12:51:47.10619+00');
INSERT INTO public.river_migration VALUES ('main', 4, '2026-12-25 12:51:47.113583+00');
INSERT INTO public.river_migration VALUES ('main', 5, '2026-12-25 12:51:47.173429+00');
INSERT INTO public.river_migration VALUES ('main', 6, '2026-12-25 12:51:47.270876+00');
INSERT INTO public.river_migration VALUES ('main', 7, '2026-12-25 12:51:47.277716+00');
INSERT INTO public.river_migration VALUES ('main', 8, '2026-12-25 12:51:47.31633+00');


INSERT INTO public.river_queue VALUES ('default', '2026-12-25 12:51:47.684099+00', '{}', NULL, '2026-12-25 12:51:47.684099+00');


INSERT INTO public.run_steps VALUES ('20261225125148072060', 0, 3, 'before', 'salt.function', 'succeeded', true, 'Function ran successfully. Function test.ping ran on web1.', '{20261225125148105432}', '2026-12-25 12:51:48.105103+00', '2026-12-25 12:51:48.134867+00', '{"phase":2,"result":{"verdict":1,"comment":"Function ran successfully. Function test.ping ran on web1.","changes":{"ret":{"web1":true}},"extra":{"__jid__":"20261225125148105432"},"started":"2026-12-25T12:51:48.105103Z","duration":29764000},"started_at":"2026-12-25T12:51:48.105103Z","ended_at":"2026-12-25T12:51:48.134867Z","all_jids":["20261225125148105432"],"cursor":21,"agents":["web1"],"work":["20261225125148105432"]}');
INSERT INTO public.run_steps VALUES ('20261225125148072060', 1, 3, 'ask', 'salt.approval', 'waiting', false, '', '{}', '2026-12-25 12:51:48.134867+00', NULL, '{"phase":1,"started_at":"2026-12-25T12:51:48.134867Z","stage":"work","wake_at":"2122-01-18T18:11:48.134867Z","approval":true}');


INSERT INTO public.runs VALUES ('20261225125148072060', '{"steps":[{"chunk":{"index":0,"state":"salt","fun":"function","id":"before","sls":"gated","env":"base","file":"gated.sls","line":1,"low":{"state":"salt","name":"test.ping","__orchestration_jid__":"20261225125148072060","__sls__":"gated","__env__":"base","__id__":"before","tgt":"web1","order":10000,"fun":"function"}}},{"chunk":{"index":1,"state":"salt","fun":"approval","id":"ask","sls":"gated","env":"base","file":"gated.sls","line":2,"low":{"state":"salt","name":"ask","__orchestration_jid__":"20261225125148072060","__sls__":"gated","__env__":"base","__id__":"ask","timeout":3000000000,"order":10001,"fun":"approval"}}},{"chunk":{"index":2,"state":"salt","fun":"function","id":"after","sls":"gated","env":"base","file":"gated.sls","line":3,"low":{"state":"salt","name":"test.echo","__orchestration_jid__":"20261225125148072060","__sls__":"gated","__env__":"base","__id__":"after","tgt":"web1","arg":["carried on"],"order":10002,"fun":"function"}}}],"server":"server","user":"admin","saltenv":"base","pillar":{},"lock_timeout":86400000000000}', 'server/GMRC23IVNYEDQEWAGLONWHE6KA', 6761761890505094662, 3, 21, 24, 5692943378119210707, '2122-01-18 18:11:48.134867+00', '', true, '2026-12-25 12:51:48.103365+00', false);


INSERT INTO public.secrets VALUES ('tls', '\x2d2d2d2d2d424547494e2043455254494649434154452d2d2d2d2d0a4d494942676a434341536d674177494241674955425553794e43787255386779535a34636331484d6b786c52464e3077436759494b6f5a497a6a3045417749770a4544454f4d4177474131554541784d46596e4a70626d55774942634e4d6a59784d6a49304d5449314d545133576867504d6a41314e6a45794d6a55784d6a55780a4e4464614d424178446a414d42674e5642414d5442574a796157356c4d466b77457759484b6f5a497a6a3043415159494b6f5a497a6a304441516344516741450a677366774e4870662b6a76337542497441354f3859394b574a446b564730654130586678446352764f51333130656f436d555250484b6f45437a67436637714b0a34316166683049415130674c2b4f467566546b35584b4e664d46307744675944565230504151482f42415144416765414d424d47413155644a51514d4d416f470a434373474151554642774d424d44594741315564455151764d43324343577876593246736147397a644949456332467364494943646d324842483841414147480a454141414141414141414141414141414141414141414577436759494b6f5a497a6a3045417749445277417752414967452b6d48393156736c49306f347574420a4c467765516c34462f6e584c676a767936342b58524931687a495543494545367732696f554e6d2b42556a705377684747324f37704d4241767672484635776e0a5846504e7354426a0a2d2d2d2d2d454e442043455254494649434154452d2d2d2d2d0a2d2d2d2d2d424547494e2050524956415445204b45592d2d2d2d2d0a4d494748416745414d424d4742797147534d34394167454743437147534d3439417745484247307761774942415151677550676f34366b7030347833596a70570a534c375532475738673679614f79727743543871464b32525757616852414e4341415343782f4130656c2f364f2f6534456930446b37786a3070596b4f5255620a52344452642f454e784738354466585236674b5a524538637167514c4f414a2f756f726a56702b485167424453417634345735394f546c630a2d2d2d2d2d454e442050524956415445204b45592d2d2d2d2d0a');
INSERT INTO public.secrets VALUES ('token signing key', '\xdaa9c0ca3f512753e36408b87a8832774de67f82eb18ccd475d7013b1992dec6');


INSERT INTO public.servers VALUES ('VATSMN47OVRX342QWBQR63MXVB', 'server/1', '2026-12-25 12:51:48.188772+00');


INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (1, '20261225125147813422', 'server/GMRC23IVNYEDQEWAGLONWHE6KA', 'returned', '2026-12-25 12:51:47.816638+00', '2026-12-25 12:52:17.816638+00', 'RW2E5X7GK66TAJKHU725IRQCLD', '2026-12-25 12:51:47.833484+00', '2026-12-25 12:51:47.841319+00', '{"minions":[],"minions_pre":[],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]}', 0, true, '', false);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (2, '20261225125147865364', 'server/GMRC23IVNYEDQEWAGLONWHE6KA', 'returned', '2026-12-25 12:51:47.87107+00', '2026-12-25 12:52:17.87107+00', 'RW2E5X7GK66TAJKHU725IRQCLD', '2026-12-25 12:51:47.900577+00', '2026-12-25 12:51:47.912985+00', '{"minions":[],"minions_pre":["web1"],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]}', 0, true, '', false);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (3, '20261225125147922836', 'server/GMRC23IVNYEDQEWAGLONWHE6KA', 'returned', '2026-12-25 12:51:47.92336+00', '2026-12-25 12:52:17.92336+00', 'RW2E5X7GK66TAJKHU725IRQCLD', '2026-12-25 12:51:47.932997+00', '2026-12-25 12:51:47.94087+00', '{"minions":["web1"]}', 0, true, '', false);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (4, '20261225125147948549', 'web1', 'returned', '2026-12-25 12:51:47.949778+00', '2026-12-25 12:53:17.949778+00', 'ZDE7HQSVBMRS6M4RBURDZIUB3F', '2026-12-25 12:51:47.953419+00', '2026-12-25 12:51:47.955268+00', 'true', 0, true, '', false);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (5, '20261225125147977773', 'web1', 'returned', '2026-12-25 12:51:47.977855+00', '2026-12-25 12:52:17.977855+00', 'ZDE7HQSVBMRS6M4RBURDZIUB3F', '2026-12-25 12:51:47.991977+00', '2026-12-25 12:51:47.995515+00', '{"$brine:text":["007 é",[0,6,0,null]]}', 0, true, '', false);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (6, '20261225125148037369', 'web1', 'returned', '2026-12-25 12:51:48.037524+00', '2026-12-25 12:53:18.037524+00', 'ZDE7HQSVBMRS6M4RBURDZIUB3F', '2026-12-25 12:51:48.040768+00', '2026-12-25 12:51:48.044221+00', 'true', 0, true, '', false);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (7, '20261225125148047508', 'web1', 'returned', '2026-12-25 12:51:48.047618+00', '2026-12-25 12:53:18.047618+00', 'ZDE7HQSVBMRS6M4RBURDZIUB3F', '2026-12-25 12:51:48.051651+00', '2026-12-25 12:51:48.068528+00', '{"colour":"blue"}', 0, true, '', false);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (8, '20261225125148072060', 'server/run', 'running', '2026-12-25 12:51:48.072145+00', '2026-12-25 12:52:18.072145+00', 'RW2E5X7GK66TAJKHU725IRQCLD', '2026-12-25 12:51:48.081098+00', NULL, NULL, 0, false, '', false);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (9, '20261225125148105432', 'web1', 'returned', '2026-12-25 12:51:48.103365+00', '2026-12-25 12:52:18.103365+00', 'ZDE7HQSVBMRS6M4RBURDZIUB3F', '2026-12-25 12:51:48.121248+00', '2026-12-25 12:51:48.125764+00', 'true', 0, true, '', false);


INSERT INTO public.tokens VALUES ('PVLRYPGEFQ4CGB67I2YOZCUHEU', 'file', 'admin', '{"groups":[],"computers":{}}', '', '2026-12-25 12:51:47.80647+00', '2026-12-26 00:51:47.80647+00', NULL);


INSERT INTO public.uptime VALUES (true, '2026-12-25 12:51:48.188772+00');


SELECT pg_catalog.setval('public.audit_seq_seq', 8, true);


SELECT pg_catalog.setval('public.events_seq_seq', 24, true);


SELECT pg_catalog.setval('public.hook_refusals_id_seq', 1, false);


SELECT pg_catalog.setval('public.reactions_seq_seq', 1, true);


SELECT pg_catalog.setval('public.reactor_rules_seq_seq', 1, false);


SELECT pg_catalog.setval('public.river_job_id_seq', 2, true);


SELECT pg_catalog.setval('public.river_notification_id_seq', 1, false);


SELECT pg_catalog.setval('public.tasks_id_seq', 9, true);


ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (seq);


ALTER TABLE ONLY public.brine_migrations
    ADD CONSTRAINT brine_migrations_pkey PRIMARY KEY (name);


ALTER TABLE ONLY public.chain_counts
    ADD CONSTRAINT chain_counts_pkey PRIMARY KEY (chain, sls);


ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (key);


ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_id_key UNIQUE (id);


ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (seq);


ALTER TABLE ONLY public.fleet_version
    ADD CONSTRAINT fleet_version_pkey PRIMARY KEY (only_row);


ALTER TABLE ONLY public.hook_refusal_counts
    ADD CONSTRAINT hook_refusal_counts_pkey PRIMARY KEY (hook);


ALTER TABLE ONLY public.hook_refusals
    ADD CONSTRAINT hook_refusals_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (jid);


ALTER TABLE ONLY public.mine
    ADD CONSTRAINT mine_pkey PRIMARY KEY (agent, function);


ALTER TABLE ONLY public.presence
    ADD CONSTRAINT presence_pkey PRIMARY KEY (agent);


ALTER TABLE ONLY public.pruned_events
    ADD CONSTRAINT pruned_events_pkey PRIMARY KEY (only_row);


ALTER TABLE ONLY public.reactions
    ADD CONSTRAINT reactions_event_id_sls_key UNIQUE (event_id, sls);


ALTER TABLE ONLY public.reactions
    ADD CONSTRAINT reactions_pkey PRIMARY KEY (seq);


ALTER TABLE ONLY public.reactor_rules
    ADD CONSTRAINT reactor_rules_pkey PRIMARY KEY (pattern);


ALTER TABLE ONLY public.river_job
    ADD CONSTRAINT river_job_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.river_leader
    ADD CONSTRAINT river_leader_pkey PRIMARY KEY (name);


ALTER TABLE ONLY public.river_migration
    ADD CONSTRAINT river_migration_pkey1 PRIMARY KEY (line, version);


ALTER TABLE ONLY public.river_notification
    ADD CONSTRAINT river_notification_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.river_queue
    ADD CONSTRAINT river_queue_pkey PRIMARY KEY (name);


ALTER TABLE ONLY public.run_steps
    ADD CONSTRAINT run_steps_pkey PRIMARY KEY (jid, step);


ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (jid);


ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (name);


ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (name);


ALTER TABLE ONLY public.servers
    ADD CONSTRAINT servers_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_jid_agent_key UNIQUE (jid, agent);


ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.uptime
    ADD CONSTRAINT uptime_pkey PRIMARY KEY (only_row);


CREATE INDEX agents_by_version ON public.agents USING btree (version);


CREATE INDEX agents_pending ON public.agents USING btree (id) WHERE (key_state = 'pending'::text);


CREATE INDEX audit_by_age ON public.audit USING brin (happened_at);


CREATE INDEX audit_by_job ON public.audit USING btree (jid) WHERE (jid IS NOT NULL);


CREATE INDEX deliveries_by_age ON public.deliveries USING btree (created_at);


CREATE INDEX events_by_cause ON public.events USING btree (cause_jid) WHERE (cause_jid IS NOT NULL);


CREATE INDEX jobs_by_event ON public.jobs USING btree (cause_event) WHERE (cause_event IS NOT NULL);


CREATE INDEX jobs_by_parent ON public.jobs USING btree (parent_jid) WHERE (parent_jid IS NOT NULL);


CREATE INDEX jobs_open ON public.jobs USING btree (jid) WHERE (ended_at IS NULL);


CREATE INDEX reactions_at_gate ON public.reactions USING btree (gate, seq) WHERE ((gate IS NOT NULL) AND (status = 'pending'::text));


CREATE INDEX reactions_due ON public.reactions USING btree (due_at) WHERE ((due_at IS NOT NULL) AND (status = 'pending'::text));


CREATE INDEX reactions_pending ON public.reactions USING btree (tag, seq) WHERE (status = 'pending'::text);


CREATE INDEX reactions_through_gate ON public.reactions USING btree (gate, settled_at) WHERE ((gate IS NOT NULL) AND (status = 'dispatched'::text));


CREATE INDEX river_job_args_index ON public.river_job USING gin (args);


CREATE INDEX river_job_kind ON public.river_job USING btree (kind);


CREATE INDEX river_job_metadata_index ON public.river_job USING gin (metadata);


CREATE INDEX river_job_prioritized_fetching_index ON public.river_job USING btree (state, queue, priority, scheduled_at, id);


CREATE INDEX river_job_state_and_finalized_at_index ON public.river_job USING btree (state, finalized_at) WHERE (finalized_at IS NOT NULL);


CREATE UNIQUE INDEX river_job_unique_idx ON public.river_job USING btree (unique_key) WHERE ((unique_key IS NOT NULL) AND (unique_states IS NOT NULL) AND public.river_job_state_in_bitmask(unique_states, state));


CREATE INDEX river_notification_created_at_idx ON public.river_notification USING btree (created_at);


CREATE INDEX river_notification_topic_id_idx ON public.river_notification USING btree (topic, id);


CREATE INDEX run_steps_by_sequence ON public.run_steps USING btree (jid, sequence);


CREATE INDEX runs_by_lock ON public.runs USING btree (lock_name, jid) WHERE ((NOT ended) AND (lock_name <> ''::text));


CREATE INDEX tasks_held ON public.tasks USING btree (jid, id) WHERE (status = 'held'::text);


CREATE INDEX tasks_open ON public.tasks USING btree (agent, id) WHERE (status = ANY (ARRAY['queued'::text, 'running'::text]));


CREATE INDEX tokens_by_expiry ON public.tokens USING btree (expires_at);


CREATE UNIQUE INDEX tokens_by_name ON public.tokens USING btree (username) WHERE (eauth = 'token'::text);


