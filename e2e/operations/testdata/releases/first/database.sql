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


CREATE TABLE public.autoscale_rules (
    name text NOT NULL,
    since timestamp with time zone DEFAULT now() NOT NULL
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


CREATE TABLE public.git_pins (
    job text NOT NULL,
    revision bytea NOT NULL,
    pinned_at timestamp with time zone NOT NULL
);


CREATE TABLE public.git_refs (
    remote text NOT NULL,
    refs jsonb NOT NULL,
    asked_at timestamp with time zone NOT NULL
);


CREATE TABLE public.git_revisions (
    id bytea NOT NULL,
    refs jsonb NOT NULL,
    used_at timestamp with time zone NOT NULL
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


CREATE TABLE public.instances (
    id text NOT NULL,
    account text NOT NULL,
    region text NOT NULL,
    group_name text NOT NULL,
    agent text NOT NULL,
    phase text NOT NULL,
    phase_since timestamp with time zone NOT NULL,
    problem text NOT NULL,
    public_key text NOT NULL,
    host_key text NOT NULL,
    grain text,
    jids text[] NOT NULL,
    actions jsonb NOT NULL,
    drain_jid text NOT NULL,
    drain_since timestamp with time zone,
    gone boolean NOT NULL,
    leaving_since timestamp with time zone,
    missing_since timestamp with time zone,
    turn bigint NOT NULL,
    CONSTRAINT instances_phase_check CHECK ((phase = ANY (ARRAY['unmanaged'::text, 'launching'::text, 'enrolled'::text, 'configuring'::text, 'configured'::text, 'failed'::text, 'adopted'::text, 'terminated'::text])))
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
    capability integer DEFAULT 0 NOT NULL,
    replaced text[] DEFAULT '{}'::text[] NOT NULL,
    replaced_at timestamp with time zone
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


CREATE TABLE public.salt_keys (
    agent text NOT NULL,
    public_key text NOT NULL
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
    heartbeat timestamp with time zone NOT NULL,
    trees jsonb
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
MCowBQYDK2VwAyEAT9L4SF3gjOn93WJZM7XaXT2RI4rhv1ylWVvB0U0UyLE=
-----END PUBLIC KEY-----
', '', '{"role":"web"}', NULL, 5);


INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-25 13:33:17.377781+00', 'file', 'admin', '127.0.0.1', 'login', true, '', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, '2026-12-25 13:33:17.400872+00', 'file', 'admin', '127.0.0.1', 'run', true, 'wheel key.list_all', '20261225133317392530');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, '2026-12-25 13:33:17.420747+00', 'file', 'admin', '127.0.0.1', 'run', true, 'wheel key.list_all', '20261225133317415549');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (4, '2026-12-25 13:33:17.44717+00', 'file', 'admin', '127.0.0.1', 'run', true, 'wheel key.list_all', '20261225133317445949');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, '2026-12-25 13:33:17.457605+00', 'file', 'admin', '127.0.0.1', 'run', true, 'wheel key.accept', '20261225133317456737');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, '2026-12-25 13:33:17.472471+00', 'file', 'admin', '127.0.0.1', 'run', true, 'test.ping on web1 (glob)', '20261225133317471167');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, '2026-12-25 13:33:17.534867+00', 'file', 'admin', '127.0.0.1', 'run', true, 'mine.send on web1 (glob)', '20261225133317532923');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, '2026-12-25 13:33:17.543423+00', 'file', 'admin', '127.0.0.1', 'run', true, 'grains.setval on web1 (glob)', '20261225133317542588');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (9, '2026-12-25 13:33:17.56433+00', 'file', 'admin', '127.0.0.1', 'run', true, 'runner state.orchestrate', '20261225133317563411');


INSERT INTO public.brine_migrations VALUES ('0001_core.sql', '2026-12-25 13:33:17.258287+00');
INSERT INTO public.brine_migrations VALUES ('0002_access.sql', '2026-12-25 13:33:17.281054+00');
INSERT INTO public.brine_migrations VALUES ('0003_runs.sql', '2026-12-25 13:33:17.286851+00');
INSERT INTO public.brine_migrations VALUES ('0004_reactor.sql', '2026-12-25 13:33:17.292543+00');
INSERT INTO public.brine_migrations VALUES ('0005_autoscale.sql', '2026-12-25 13:33:17.296389+00');
INSERT INTO public.brine_migrations VALUES ('0005_hook_refusals.sql', '2026-12-25 13:33:17.299213+00');
INSERT INTO public.brine_migrations VALUES ('0006_dashboard.sql', '2026-12-25 13:33:17.30272+00');
INSERT INTO public.brine_migrations VALUES ('0007_move.sql', '2026-12-25 13:33:17.305707+00');
INSERT INTO public.brine_migrations VALUES ('0008_retention.sql', '2026-12-25 13:33:17.309723+00');
INSERT INTO public.brine_migrations VALUES ('0009_servers.sql', '2026-12-25 13:33:17.310995+00');


INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (1, '01a2ad67-e6d0-7867-bc7a-d5a923ed0467', 'salt/wheel/20261225133317392530/new', '{"fun":"wheel.key.list_all","jid":"20261225133317392530","user":"admin","fun_args":[],"_stamp":"2026-12-25T13:33:17.392551"}', 'job', NULL, '20261225133317392530', '01a2ad67-e6d0-779f-9835-755470dd7b2b', 0, false, '2026-12-25 13:33:17.394942+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (2, '01a2ad67-e6dd-7ea1-b882-18fc3f23c279', 'salt/wheel/20261225133317392530/ret', '{"fun":"wheel.key.list_all","jid":"20261225133317392530","user":"admin","fun_args":[],"return":{"minions":[],"minions_pre":[],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]},"success":true,"_stamp":"2026-12-25T13:33:17.405959"}', 'job', NULL, '20261225133317392530', '01a2ad67-e6d0-779f-9835-755470dd7b2b', 0, false, '2026-12-25 13:33:17.402446+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (3, '01a2ad67-e6e7-78bb-bb28-450b54ea58e9', 'salt/wheel/20261225133317415549/new', '{"fun":"wheel.key.list_all","jid":"20261225133317415549","user":"admin","fun_args":[],"_stamp":"2026-12-25T13:33:17.415572"}', 'job', NULL, '20261225133317415549', '01a2ad67-e6e7-7637-8700-6019d19b6268', 0, false, '2026-12-25 13:33:17.41864+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (4, '01a2ad67-e6f7-7c65-832d-433175035933', 'salt/wheel/20261225133317415549/ret', '{"fun":"wheel.key.list_all","jid":"20261225133317415549","user":"admin","fun_args":[],"return":{"minions":[],"minions_pre":[],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]},"success":true,"_stamp":"2026-12-25T13:33:17.431813"}', 'job', NULL, '20261225133317415549', '01a2ad67-e6e7-7637-8700-6019d19b6268', 0, false, '2026-12-25 13:33:17.431137+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (5, '01a2ad67-e703-70f8-b07c-4d84fde63f5c', 'salt/auth', '{"result":true,"act":"pend","id":"web1","pub":"-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEAT9L4SF3gjOn93WJZM7XaXT2RI4rhv1ylWVvB0U0UyLE=\n-----END PUBLIC KEY-----\n","_stamp":"2026-12-25T13:33:17.443064"}', 'system', 'web1', NULL, '01a2ad67-e703-70f8-b07c-4d84fde63f5c', 0, false, '2026-12-25 13:33:17.442263+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (6, '01a2ad67-e705-7ec4-b40f-695748ddeb99', 'salt/wheel/20261225133317445949/new', '{"fun":"wheel.key.list_all","jid":"20261225133317445949","user":"admin","fun_args":[],"_stamp":"2026-12-25T13:33:17.445968"}', 'job', NULL, '20261225133317445949', '01a2ad67-e705-7d2b-9327-5b8f6c037c74', 0, false, '2026-12-25 13:33:17.446129+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (7, '01a2ad67-e70e-7074-b291-267728d527d6', 'salt/wheel/20261225133317445949/ret', '{"fun":"wheel.key.list_all","jid":"20261225133317445949","user":"admin","fun_args":[],"return":{"minions":[],"minions_pre":["web1"],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]},"success":true,"_stamp":"2026-12-25T13:33:17.454031"}', 'job', NULL, '20261225133317445949', '01a2ad67-e705-7d2b-9327-5b8f6c037c74', 0, false, '2026-12-25 13:33:17.45148+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (8, '01a2ad67-e710-7b74-a5c5-f26f5cbf49ca', 'salt/wheel/20261225133317456737/new', '{"fun":"wheel.key.accept","jid":"20261225133317456737","user":"admin","fun_args":[{"match":"web1"}],"_stamp":"2026-12-25T13:33:17.456751"}', 'job', NULL, '20261225133317456737', '01a2ad67-e710-7ae4-902d-150e5e0620c3', 0, false, '2026-12-25 13:33:17.456938+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (9, '01a2ad67-e715-72fe-a828-4cf546c710f0', 'salt/key', '{"result":true,"act":"accept","id":"web1","_stamp":"2026-12-25T13:33:17.461196"}', 'system', 'web1', '20261225133317456737', '01a2ad67-e710-7ae4-902d-150e5e0620c3', 0, false, '2026-12-25 13:33:17.459799+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (10, '01a2ad67-e719-777d-a267-7f9f2a8fc442', 'salt/wheel/20261225133317456737/ret', '{"fun":"wheel.key.accept","jid":"20261225133317456737","user":"admin","fun_args":[{"match":"web1"}],"return":{"minions":["web1"]},"success":true,"_stamp":"2026-12-25T13:33:17.465491"}', 'job', NULL, '20261225133317456737', '01a2ad67-e710-7ae4-902d-150e5e0620c3', 0, false, '2026-12-25 13:33:17.462269+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (11, '01a2ad67-e71f-72e1-bbf9-4230be821bd3', 'salt/job/20261225133317471167/new', '{"jid":"20261225133317471167","tgt_type":"glob","tgt":"web1","user":"admin","fun":"test.ping","arg":[],"minions":["web1"],"missing":[],"_stamp":"2026-12-25T13:33:17.471189"}', 'job', NULL, '20261225133317471167', '01a2ad67-e71e-7c17-b8f6-1a12b8f27b19', 0, false, '2026-12-25 13:33:17.47127+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (12, '01a2ad67-e720-796d-9772-02fafc3c608e', 'salt/auth', '{"result":true,"act":"accept","id":"web1","pub":"-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEAT9L4SF3gjOn93WJZM7XaXT2RI4rhv1ylWVvB0U0UyLE=\n-----END PUBLIC KEY-----\n","_stamp":"2026-12-25T13:33:17.472618"}', 'system', 'web1', NULL, '01a2ad67-e720-796d-9772-02fafc3c608e', 0, false, '2026-12-25 13:33:17.465238+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (13, '01a2ad67-e720-7988-b751-aef281e69b52', 'minion_start', '{"id":"web1","cmd":"_minion_event","pretag":null,"data":"Minion web1 started at Fri Dec 25 13:33:17 2026","tag":"minion_start","_stamp":"2026-12-25T13:33:17.472625"}', 'agent', 'web1', NULL, '01a2ad67-e720-7988-b751-aef281e69b52', 0, false, '2026-12-25 13:33:17.465238+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (14, '01a2ad67-e720-7991-bed3-02d859bedcdb', 'salt/minion/web1/start', '{"id":"web1","cmd":"_minion_event","pretag":null,"data":"Minion web1 started at Fri Dec 25 13:33:17 2026","tag":"salt/minion/web1/start","_stamp":"2026-12-25T13:33:17.472627"}', 'agent', 'web1', NULL, '01a2ad67-e720-7991-bed3-02d859bedcdb', 0, false, '2026-12-25 13:33:17.465238+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (15, '01a2ad67-e731-757e-b204-09affdb211fd', 'salt/job/20261225133317471167/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":true,"retcode":0,"jid":"20261225133317471167","fun":"test.ping","fun_args":[],"user":"admin","_stamp":"2026-12-25T13:33:17.489362"}', 'job', 'web1', '20261225133317471167', '01a2ad67-e71e-7c17-b8f6-1a12b8f27b19', 0, false, '2026-12-25 13:33:17.484234+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (16, '01a2ad67-e738-7e7a-b3b8-a7412a004abc', 'salt/netapi/hook/note', '{"body":"{\"note\":\"007 é\"}","post":{"note":"007 é"},"headers":{"Accept":"application/json","Accept-Encoding":"gzip","Connection":"close","Content-Length":"17","Content-Type":"application/json","User-Agent":"Go-http-client/1.1","Host":"127.0.0.1:19981","Remote-Addr":"127.0.0.1"},"_stamp":"2026-12-25T13:33:17.496949"}', 'hook', NULL, NULL, '01a2ad67-e738-7e7a-b3b8-a7412a004abc', 0, false, '2026-12-25 13:33:17.496997+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (17, '01a2ad67-e744-7a74-b47c-14470cb78fc7', 'salt/job/20261225133317508677/new', '{"jid":"20261225133317508677","tgt_type":"glob","tgt":"web1","user":"Reactor","fun":"test.echo","arg":[{"$brine:text":["007 é",[0,6,0,null]]}],"minions":["web1"],"missing":[],"_stamp":"2026-12-25T13:33:17.508685"}', 'job', NULL, '20261225133317508677', '01a2ad67-e738-7e7a-b3b8-a7412a004abc', 1, false, '2026-12-25 13:33:17.508869+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (18, '01a2ad67-e74f-7828-9c8f-be73fb39a2f8', 'salt/job/20261225133317508677/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":{"$brine:text":["007 é",[0,6,0,null]]},"retcode":0,"jid":"20261225133317508677","fun":"test.echo","fun_args":[{"$brine:text":["007 é",[0,6,0,null]]}],"user":"Reactor","_stamp":"2026-12-25T13:33:17.519536"}', 'job', 'web1', '20261225133317508677', '01a2ad67-e738-7e7a-b3b8-a7412a004abc', 1, false, '2026-12-25 13:33:17.516802+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (19, '01a2ad67-e75c-7e7d-8024-c30bb7b58c1f', 'salt/job/20261225133317532923/new', '{"jid":"20261225133317532923","tgt_type":"glob","tgt":"web1","user":"admin","fun":"mine.send","arg":["test.echo","kept"],"minions":["web1"],"missing":[],"_stamp":"2026-12-25T13:33:17.532950"}', 'job', NULL, '20261225133317532923', '01a2ad67-e75c-74ce-b0e9-e413dfc0294e', 0, false, '2026-12-25 13:33:17.533064+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (20, '01a2ad67-e764-798f-9894-7a6f0f29c79d', 'salt/job/20261225133317532923/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":true,"retcode":0,"jid":"20261225133317532923","fun":"mine.send","fun_args":["test.echo","kept"],"user":"admin","_stamp":"2026-12-25T13:33:17.540634"}', 'job', 'web1', '20261225133317532923', '01a2ad67-e75c-74ce-b0e9-e413dfc0294e', 0, false, '2026-12-25 13:33:17.539946+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (21, '01a2ad67-e766-7943-87f5-06031753e0e2', 'salt/job/20261225133317542588/new', '{"jid":"20261225133317542588","tgt_type":"glob","tgt":"web1","user":"admin","fun":"grains.setval","arg":["colour","blue"],"minions":["web1"],"missing":[],"_stamp":"2026-12-25T13:33:17.542607"}', 'job', NULL, '20261225133317542588', '01a2ad67-e766-764a-bf1a-93c5a6e12e1a', 0, false, '2026-12-25 13:33:17.542738+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (22, '01a2ad67-e779-747e-9f24-6833ed8fff4e', 'salt/job/20261225133317542588/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":{"colour":"blue"},"retcode":0,"jid":"20261225133317542588","fun":"grains.setval","fun_args":["colour","blue"],"user":"admin","_stamp":"2026-12-25T13:33:17.561300"}', 'job', 'web1', '20261225133317542588', '01a2ad67-e766-764a-bf1a-93c5a6e12e1a', 0, false, '2026-12-25 13:33:17.557359+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (23, '01a2ad67-e77b-7695-a208-9abafe456a2e', 'salt/run/20261225133317563411/new', '{"fun":"runner.state.orchestrate","jid":"20261225133317563411","user":"admin","fun_args":[{"mods":"gated"}],"_stamp":"2026-12-25T13:33:17.563431"}', 'job', NULL, '20261225133317563411', '01a2ad67-e77b-7616-a3e1-218701ba9f6b', 0, false, '2026-12-25 13:33:17.563554+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (24, '01a2ad67-e796-7039-b812-add4f26afa70', 'salt/job/20261225133317590004/new', '{"jid":"20261225133317590004","tgt_type":"glob","tgt":"web1","user":"admin","fun":"test.ping","arg":[],"minions":["web1"],"missing":[],"_stamp":"2026-12-25T13:33:17.590015"}', 'job', NULL, '20261225133317590004', '01a2ad67-e77b-7616-a3e1-218701ba9f6b', 0, false, '2026-12-25 13:33:17.583693+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (25, '01a2ad67-e79e-7c68-b557-4da29f0cac3d', 'salt/job/20261225133317590004/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":true,"retcode":0,"jid":"20261225133317590004","fun":"test.ping","fun_args":[],"user":"admin","_stamp":"2026-12-25T13:33:17.598814"}', 'job', 'web1', '20261225133317590004', '01a2ad67-e77b-7616-a3e1-218701ba9f6b', 0, false, '2026-12-25 13:33:17.598078+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (26, '01a2ad67-e7a0-73a1-8685-70d497d286b7', 'brine/run/20261225133317563411/approval/waiting', '{"name":"ask","approvers":[],"user":"admin","jid":"20261225133317563411","step":"ask","_stamp":"2026-12-25T13:33:17.600238"}', 'job', NULL, '20261225133317563411', '01a2ad67-e77b-7616-a3e1-218701ba9f6b', 0, false, '2026-12-25 13:33:17.598078+00');


INSERT INTO public.fleet_version VALUES (true, 6);


INSERT INTO public.jobs VALUES ('20261225133317392530', 'wheel', 'key.list_all', '[]', '{}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ad67-e6d0-779f-9835-755470dd7b2b', 0, '2026-12-25 13:33:17.394942+00', '2026-12-25 13:33:17.402446+00');
INSERT INTO public.jobs VALUES ('20261225133317415549', 'wheel', 'key.list_all', '[]', '{}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ad67-e6e7-7637-8700-6019d19b6268', 0, '2026-12-25 13:33:17.41864+00', '2026-12-25 13:33:17.431137+00');
INSERT INTO public.jobs VALUES ('20261225133317445949', 'wheel', 'key.list_all', '[]', '{}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ad67-e705-7d2b-9327-5b8f6c037c74', 0, '2026-12-25 13:33:17.446129+00', '2026-12-25 13:33:17.45148+00');
INSERT INTO public.jobs VALUES ('20261225133317456737', 'wheel', 'key.accept', '[]', '{"match":"web1"}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ad67-e710-7ae4-902d-150e5e0620c3', 0, '2026-12-25 13:33:17.456938+00', '2026-12-25 13:33:17.462269+00');
INSERT INTO public.jobs VALUES ('20261225133317471167', 'module', 'test.ping', '[]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:01:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ad67-e71e-7c17-b8f6-1a12b8f27b19', 0, '2026-12-25 13:33:17.47127+00', '2026-12-25 13:33:17.484234+00');
INSERT INTO public.jobs VALUES ('20261225133317508677', 'module', 'test.echo', '[{"$brine:text":["007 é",[0,6,0,null]]}]', '{}', '"web1"', 'glob', 'null', 'Reactor', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, '01a2ad67-e738-7e7a-b3b8-a7412a004abc', NULL, NULL, '01a2ad67-e738-7e7a-b3b8-a7412a004abc', 1, '2026-12-25 13:33:17.508869+00', '2026-12-25 13:33:17.516802+00');
INSERT INTO public.jobs VALUES ('20261225133317532923', 'module', 'mine.send', '["test.echo","kept"]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:01:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ad67-e75c-74ce-b0e9-e413dfc0294e', 0, '2026-12-25 13:33:17.533064+00', '2026-12-25 13:33:17.539946+00');
INSERT INTO public.jobs VALUES ('20261225133317542588', 'module', 'grains.setval', '["colour","blue"]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:01:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ad67-e766-764a-bf1a-93c5a6e12e1a', 0, '2026-12-25 13:33:17.542738+00', '2026-12-25 13:33:17.557359+00');
INSERT INTO public.jobs VALUES ('20261225133317590004', 'module', 'test.ping', '[]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, '20261225133317563411', 'before', '01a2ad67-e77b-7616-a3e1-218701ba9f6b', 0, '2026-12-25 13:33:17.583693+00', '2026-12-25 13:33:17.598078+00');
INSERT INTO public.jobs VALUES ('20261225133317563411', 'runner', 'state.orchestrate', '[]', '{"mods":"gated"}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'waiting', 1, 0, NULL, NULL, NULL, '01a2ad67-e77b-7616-a3e1-218701ba9f6b', 0, '2026-12-25 13:33:17.563554+00', NULL);


INSERT INTO public.mine VALUES ('web1', 'test.echo', '"kept"', 'null', '');


INSERT INTO public.presence VALUES ('server/SSOCVL4AEMPYEZJYYRWRHGGNFQ', 'FSFTLBCFGCUAN4UIKMN3J3NGUS', false, '2026-12-25 13:33:17.371104+00', '00:00:00', '3JRBZ5TBXIRCSFT2THHRYSAYPB', '', 'devel', 1, '{}', '2026-12-25 13:33:17.371104+00');
INSERT INTO public.presence VALUES ('web1', 'FSFTLBCFGCUAN4UIKMN3J3NGUS', false, '2026-12-25 13:33:17.465238+00', '00:00:00', '6W3GG6FNPNA3O7ITUFNWQ4LJNP', '', 'devel', 1, '{}', '2026-12-25 13:33:17.465238+00');


INSERT INTO public.pruned_events VALUES (true, 0);


INSERT INTO public.reactions OVERRIDING SYSTEM VALUE VALUES (1, '01a2ad67-e738-7e7a-b3b8-a7412a004abc', 'salt/netapi/hook/note', 'salt://note.sls', '{}', 'dispatched', '', '{20261225133317508677}', '2026-12-25 13:33:17.508869+00', NULL, NULL, NULL, '', NULL);


INSERT INTO public.river_job VALUES (1, 'completed', 1, 25, '2026-12-25 13:33:17.503398+00', '2026-12-25 13:33:17.497104+00', '2026-12-25 13:33:17.514308+00', '2026-12-25 13:33:17.497104+00', 1, '{"tag": "salt/netapi/hook/note"}', '{FSFTLBCFGCUAN4UIKMN3J3NGUS}', NULL, 'react', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (2, 'scheduled', 0, 25, '2026-12-25 13:33:17.605089+00', '2026-12-25 13:33:17.601409+00', NULL, '2122-01-18 18:53:07.600099+00', 1, '{"jid": "20261225133317563411", "watcher": 1583414277749887743}', '{FSFTLBCFGCUAN4UIKMN3J3NGUS}', NULL, 'advance_run', '{"snoozes": 1}', 'default', '{}', NULL, NULL);


INSERT INTO public.river_migration VALUES ('main', 1, '2026-12-25 13:33:17.214659+00');
INSERT INTO public.river_migration VALUES ('main', 2, '2026-12-25 13:33:17.221779+00');
INSERT INTO public.river_migration VALUES ('main', 3, '2026-12-25 13:33:17.234549+00');
INSERT INTO public.river_migration VALUES ('main', 4, '2026-12-25 13:33:17.23575+00');
INSERT INTO public.river_migration VALUES ('main', 5, '2026-12-25 13:33:17.241592+00');
INSERT INTO public.river_migration VALUES ('main', 6, '2026-12-25 13:33:17.249616+00');
INSERT INTO public.river_migration VALUES ('main', 7, '2026-12-25 13:33:17.251303+00');
INSERT INTO public.river_migration VALUES ('main', 8, '2026-12-25 13:33:17.257752+00');


INSERT INTO public.river_queue VALUES ('default', '2026-12-25 13:33:17.35756+00', '{}', NULL, '2026-12-25 13:33:17.35756+00');


INSERT INTO public.run_steps VALUES ('20261225133317563411', 0, 3, 'before', 'salt.function', 'succeeded', true, 'Function ran successfully. Function test.ping ran on web1.', '{20261225133317590004}', '2026-12-25 13:33:17.589583+00', '2026-12-25 13:33:17.599842+00', '{"phase":2,"result":{"verdict":1,"comment":"Function ran successfully. Function test.ping ran on web1.","changes":{"ret":{"web1":true}},"extra":{"__jid__":"20261225133317590004"},"started":"2026-12-25T13:33:17.589583Z","duration":10259000},"started_at":"2026-12-25T13:33:17.589583Z","ended_at":"2026-12-25T13:33:17.599842Z","all_jids":["20261225133317590004"],"cursor":23,"agents":["web1"],"work":["20261225133317590004"]}');
INSERT INTO public.run_steps VALUES ('20261225133317563411', 1, 3, 'ask', 'salt.approval', 'waiting', false, '', '{}', '2026-12-25 13:33:17.599842+00', NULL, '{"phase":1,"started_at":"2026-12-25T13:33:17.599842Z","stage":"work","wake_at":"2122-01-18T18:53:17.599842Z","approval":true}');


INSERT INTO public.runs VALUES ('20261225133317563411', '{"steps":[{"chunk":{"index":0,"state":"salt","fun":"function","id":"before","sls":"gated","env":"base","file":"gated.sls","line":1,"low":{"state":"salt","name":"test.ping","__orchestration_jid__":"20261225133317563411","__sls__":"gated","__env__":"base","__id__":"before","tgt":"web1","order":10000,"fun":"function"}}},{"chunk":{"index":1,"state":"salt","fun":"approval","id":"ask","sls":"gated","env":"base","file":"gated.sls","line":2,"low":{"state":"salt","name":"ask","__orchestration_jid__":"20261225133317563411","__sls__":"gated","__env__":"base","__id__":"ask","timeout":3000000000,"order":10001,"fun":"approval"}}},{"chunk":{"index":2,"state":"salt","fun":"function","id":"after","sls":"gated","env":"base","file":"gated.sls","line":3,"low":{"state":"salt","name":"test.echo","__orchestration_jid__":"20261225133317563411","__sls__":"gated","__env__":"base","__id__":"after","tgt":"web1","arg":["carried on"],"order":10002,"fun":"function"}}}],"server":"server","user":"admin","saltenv":"base","pillar":{},"lock_timeout":86400000000000}', 'server/SSOCVL4AEMPYEZJYYRWRHGGNFQ', 1744438001069029727, 3, 23, 26, 1583414277749887743, '2122-01-18 18:53:17.599842+00', '', true, '2026-12-25 13:33:17.583693+00', false);


INSERT INTO public.secrets VALUES ('tls', '\x2d2d2d2d2d424547494e2043455254494649434154452d2d2d2d2d0a4d4949426844434341536d674177494241674955456c386a47754530715272466f68504f666554312b756e6348653077436759494b6f5a497a6a3045417749770a4544454f4d4177474131554541784d46596e4a70626d55774942634e4d6a59784d6a49304d544d7a4d7a4533576867504d6a41314e6a45794d6a55784d7a4d7a0a4d5464614d424178446a414d42674e5642414d5442574a796157356c4d466b77457759484b6f5a497a6a3043415159494b6f5a497a6a304441516344516741450a383544795878304558587355583437546861765039384d47454555356a566e4d61345539454253745134594f73544871684d37427a355637527748336a312b410a6f54637a79394f3748552b595a4c624e6278762b724b4e664d46307744675944565230504151482f42415144416765414d424d47413155644a51514d4d416f470a434373474151554642774d424d44594741315564455151764d43324343577876593246736147397a644949456332467364494943646d324842483841414147480a454141414141414141414141414141414141414141414577436759494b6f5a497a6a304541774944535141775267496841497551502f2b755a7a386350534a350a596b6c44325a45354f37454e2b554d54613476366e41747077726f44416945416737785867616c4471347544414154305254754d5a51466b4c6b4e4e2f454a390a5a666b532f7670345641453d0a2d2d2d2d2d454e442043455254494649434154452d2d2d2d2d0a2d2d2d2d2d424547494e2050524956415445204b45592d2d2d2d2d0a4d494748416745414d424d4742797147534d34394167454743437147534d34394177454842473077617749424151516766394374494c4750617630617767584e0a5a51645574682f68375174336263647a5a462f527464774b5768366852414e434141547a6b504a6648515264657852666a744f4671382f337777595152546d4e0a5763787268543051464b3144686736784d6571457a7348506c58744841666550583443684e7a504c303773645435686b74733176472f36730a2d2d2d2d2d454e442050524956415445204b45592d2d2d2d2d0a');
INSERT INTO public.secrets VALUES ('token signing key', '\xdab38898da2033e4f0cbdf8ced9427c8753b23420c9cbb55829a2670989401cd');


INSERT INTO public.servers VALUES ('FSFTLBCFGCUAN4UIKMN3J3NGUS', 'server/1', '2026-12-25 13:33:17.342449+00', NULL);


INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (1, '20261225133317392530', 'server/SSOCVL4AEMPYEZJYYRWRHGGNFQ', 'returned', '2026-12-25 13:33:17.394942+00', '2026-12-25 13:33:47.394942+00', '3JRBZ5TBXIRCSFT2THHRYSAYPB', '2026-12-25 13:33:17.400762+00', '2026-12-25 13:33:17.402446+00', '{"minions":[],"minions_pre":[],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]}', 0, true, '', false);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (2, '20261225133317415549', 'server/SSOCVL4AEMPYEZJYYRWRHGGNFQ', 'returned', '2026-12-25 13:33:17.41864+00', '2026-12-25 13:33:47.41864+00', '3JRBZ5TBXIRCSFT2THHRYSAYPB', '2026-12-25 13:33:17.421568+00', '2026-12-25 13:33:17.431137+00', '{"minions":[],"minions_pre":[],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]}', 0, true, '', false);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (3, '20261225133317445949', 'server/SSOCVL4AEMPYEZJYYRWRHGGNFQ', 'returned', '2026-12-25 13:33:17.446129+00', '2026-12-25 13:33:47.446129+00', '3JRBZ5TBXIRCSFT2THHRYSAYPB', '2026-12-25 13:33:17.449183+00', '2026-12-25 13:33:17.45148+00', '{"minions":[],"minions_pre":["web1"],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]}', 0, true, '', false);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (4, '20261225133317456737', 'server/SSOCVL4AEMPYEZJYYRWRHGGNFQ', 'returned', '2026-12-25 13:33:17.456938+00', '2026-12-25 13:33:47.456938+00', '3JRBZ5TBXIRCSFT2THHRYSAYPB', '2026-12-25 13:33:17.45851+00', '2026-12-25 13:33:17.462269+00', '{"minions":["web1"]}', 0, true, '', false);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (5, '20261225133317471167', 'web1', 'returned', '2026-12-25 13:33:17.47127+00', '2026-12-25 13:34:47.47127+00', '6W3GG6FNPNA3O7ITUFNWQ4LJNP', '2026-12-25 13:33:17.48049+00', '2026-12-25 13:33:17.484234+00', 'true', 0, true, '', false);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (6, '20261225133317508677', 'web1', 'returned', '2026-12-25 13:33:17.508869+00', '2026-12-25 13:33:47.508869+00', '6W3GG6FNPNA3O7ITUFNWQ4LJNP', '2026-12-25 13:33:17.515225+00', '2026-12-25 13:33:17.516802+00', '{"$brine:text":["007 é",[0,6,0,null]]}', 0, true, '', false);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (7, '20261225133317532923', 'web1', 'returned', '2026-12-25 13:33:17.533064+00', '2026-12-25 13:34:47.533064+00', '6W3GG6FNPNA3O7ITUFNWQ4LJNP', '2026-12-25 13:33:17.537243+00', '2026-12-25 13:33:17.539946+00', 'true', 0, true, '', false);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (8, '20261225133317542588', 'web1', 'returned', '2026-12-25 13:33:17.542738+00', '2026-12-25 13:34:47.542738+00', '6W3GG6FNPNA3O7ITUFNWQ4LJNP', '2026-12-25 13:33:17.544609+00', '2026-12-25 13:33:17.557359+00', '{"colour":"blue"}', 0, true, '', false);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (9, '20261225133317563411', 'server/run', 'running', '2026-12-25 13:33:17.563554+00', '2026-12-25 13:33:47.563554+00', '3JRBZ5TBXIRCSFT2THHRYSAYPB', '2026-12-25 13:33:17.567152+00', NULL, NULL, 0, false, '', false);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (10, '20261225133317590004', 'web1', 'returned', '2026-12-25 13:33:17.583693+00', '2026-12-25 13:33:47.583693+00', '6W3GG6FNPNA3O7ITUFNWQ4LJNP', '2026-12-25 13:33:17.595082+00', '2026-12-25 13:33:17.598078+00', 'true', 0, true, '', false);


INSERT INTO public.tokens VALUES ('C6JPPOHV5MA3M32HQNBE47T6LM', 'file', 'admin', '{"groups":[],"computers":{}}', '', '2026-12-25 13:33:17.381741+00', '2026-12-26 01:33:17.381741+00', NULL);


INSERT INTO public.uptime VALUES (true, '2026-12-25 13:33:17.342449+00');


SELECT pg_catalog.setval('public.audit_seq_seq', 9, true);


SELECT pg_catalog.setval('public.events_seq_seq', 26, true);


SELECT pg_catalog.setval('public.hook_refusals_id_seq', 1, false);


SELECT pg_catalog.setval('public.reactions_seq_seq', 1, true);


SELECT pg_catalog.setval('public.reactor_rules_seq_seq', 1, false);


SELECT pg_catalog.setval('public.river_job_id_seq', 2, true);


SELECT pg_catalog.setval('public.river_notification_id_seq', 1, false);


SELECT pg_catalog.setval('public.tasks_id_seq', 10, true);


ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (seq);


ALTER TABLE ONLY public.autoscale_rules
    ADD CONSTRAINT autoscale_rules_pkey PRIMARY KEY (name);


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


ALTER TABLE ONLY public.git_pins
    ADD CONSTRAINT git_pins_pkey PRIMARY KEY (job);


ALTER TABLE ONLY public.git_refs
    ADD CONSTRAINT git_refs_pkey PRIMARY KEY (remote);


ALTER TABLE ONLY public.git_revisions
    ADD CONSTRAINT git_revisions_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.hook_refusal_counts
    ADD CONSTRAINT hook_refusal_counts_pkey PRIMARY KEY (hook);


ALTER TABLE ONLY public.hook_refusals
    ADD CONSTRAINT hook_refusals_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.instances
    ADD CONSTRAINT instances_pkey PRIMARY KEY (id);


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


ALTER TABLE ONLY public.salt_keys
    ADD CONSTRAINT salt_keys_pkey PRIMARY KEY (agent);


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


CREATE INDEX events_not_of_jobs ON public.events USING btree (seq) INCLUDE (happened_at) WHERE (origin <> 'job'::text);


CREATE INDEX git_pins_by_age ON public.git_pins USING btree (pinned_at);


CREATE UNIQUE INDEX instances_by_agent ON public.instances USING btree (agent) WHERE (phase <> 'terminated'::text);


CREATE INDEX jobs_by_event ON public.jobs USING btree (cause_event) WHERE (cause_event IS NOT NULL);


CREATE INDEX jobs_by_function ON public.jobs USING btree (function, jid);


CREATE INDEX jobs_by_parent ON public.jobs USING btree (parent_jid) WHERE (parent_jid IS NOT NULL);


CREATE INDEX jobs_by_user ON public.jobs USING btree (username, jid);


CREATE INDEX jobs_open ON public.jobs USING btree (jid) WHERE (ended_at IS NULL);


CREATE INDEX jobs_orchestrations ON public.jobs USING btree (jid) WHERE ((kind = 'runner'::text) AND (function ~~ 'state.%'::text));


CREATE INDEX jobs_unsuccessful ON public.jobs USING btree (jid) WHERE (status = ANY (ARRAY['failed'::text, 'cancelled'::text]));


CREATE INDEX reactions_at_gate ON public.reactions USING btree (gate, seq) WHERE ((gate IS NOT NULL) AND (status = 'pending'::text));


CREATE INDEX reactions_due ON public.reactions USING btree (due_at) WHERE ((due_at IS NOT NULL) AND (status = 'pending'::text));


CREATE INDEX reactions_failed ON public.reactions USING btree (settled_at) WHERE (status = 'failed'::text);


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


CREATE INDEX tasks_by_agent ON public.tasks USING btree (agent, jid);


CREATE INDEX tasks_held ON public.tasks USING btree (jid, id) WHERE (status = 'held'::text);


CREATE INDEX tasks_of_states ON public.tasks USING btree (agent, jid) WHERE ((outputter = 'highstate'::text) OR ((ended_at IS NOT NULL) AND (NOT success)));


CREATE INDEX tasks_open ON public.tasks USING btree (agent, id) WHERE (status = ANY (ARRAY['queued'::text, 'running'::text]));


CREATE INDEX tokens_by_expiry ON public.tokens USING btree (expires_at);


CREATE UNIQUE INDEX tokens_by_name ON public.tokens USING btree (username) WHERE (eauth = 'token'::text);


