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

CREATE TABLE public.agent_releases (
    agent text NOT NULL,
    name text NOT NULL,
    release bigint NOT NULL
);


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


CREATE TABLE public.drift (
    agent text NOT NULL,
    status text NOT NULL,
    drifted boolean NOT NULL,
    pattern text NOT NULL,
    wrong integer NOT NULL,
    checked_at timestamp with time zone,
    heard_at timestamp with time zone NOT NULL,
    surveyed_at timestamp with time zone NOT NULL,
    findings text NOT NULL,
    marks bytea NOT NULL,
    CONSTRAINT drift_status_check CHECK ((status = ANY (ARRAY['right'::text, 'drifted'::text, 'pending'::text, 'failed'::text, 'unseen'::text])))
)
WITH (fillfactor='70');


CREATE TABLE public.event_cursors (
    name text NOT NULL,
    seq bigint NOT NULL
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
    happened_at timestamp with time zone NOT NULL,
    result_task bigint,
    result_size integer,
    poster text,
    taken_by text,
    replay_of uuid
);


ALTER TABLE public.events ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.events_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE public.fingerprints (
    xact bigint DEFAULT ((pg_current_xact_id())::text)::bigint NOT NULL,
    stored_at timestamp with time zone DEFAULT now() NOT NULL,
    prints bytea NOT NULL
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
    disk jsonb DEFAULT '{}'::jsonb NOT NULL,
    restarted boolean DEFAULT false NOT NULL,
    drain_failed boolean DEFAULT false NOT NULL,
    spot text DEFAULT ''::text NOT NULL,
    spot_deadline timestamp with time zone,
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
    eauth text DEFAULT ''::text NOT NULL,
    retried_by text,
    returners json,
    start_event boolean DEFAULT false NOT NULL,
    not_run integer DEFAULT 0 NOT NULL,
    quiet boolean DEFAULT false NOT NULL,
    cancelled_by text,
    CONSTRAINT jobs_status_check CHECK ((status = ANY (ARRAY['running'::text, 'waiting'::text, 'succeeded'::text, 'failed'::text, 'cancelled'::text])))
);


CREATE TABLE public.join_tokens (
    id text NOT NULL,
    secret_hash bytea NOT NULL,
    agent text NOT NULL,
    grains text NOT NULL,
    uses integer NOT NULL,
    created_by text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    revoked boolean DEFAULT false NOT NULL
);


CREATE TABLE public.joins (
    token text NOT NULL,
    fingerprint text NOT NULL,
    agent text NOT NULL
);


CREATE TABLE public.messages (
    seq bigint NOT NULL,
    id text NOT NULL,
    destination text NOT NULL,
    kind text NOT NULL,
    thread text NOT NULL,
    body text NOT NULL,
    status text NOT NULL,
    round integer DEFAULT 0 NOT NULL,
    tries integer DEFAULT 0 NOT NULL,
    log jsonb DEFAULT '[]'::jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    next_try_at timestamp with time zone DEFAULT now() NOT NULL,
    give_up_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    CONSTRAINT messages_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'delivered'::text, 'given_up'::text])))
);


ALTER TABLE public.messages ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.messages_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE public.mine (
    agent text NOT NULL,
    function text NOT NULL,
    value text NOT NULL,
    allow_target text NOT NULL,
    allow_target_type text NOT NULL
);


CREATE TABLE public.notices (
    id bigint NOT NULL,
    kind text NOT NULL,
    about text NOT NULL,
    lane text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL
);


ALTER TABLE public.notices ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.notices_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE public.output (
    place bigint NOT NULL,
    jid text NOT NULL,
    task bigint NOT NULL,
    number integer NOT NULL,
    through integer NOT NULL,
    state text NOT NULL,
    source text NOT NULL,
    text text NOT NULL
);


CREATE TABLE public.output_end (
    place bigint NOT NULL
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


CREATE UNLOGGED TABLE public.progress (
    task bigint NOT NULL,
    jid text NOT NULL,
    state text NOT NULL
);


CREATE TABLE public.pruned_events (
    only_row boolean DEFAULT true NOT NULL,
    seq bigint NOT NULL,
    CONSTRAINT pruned_events_only_row_check CHECK (only_row)
);


CREATE TABLE public.queue_items (
    queue text NOT NULL,
    id bigint NOT NULL,
    digest bytea NOT NULL,
    item text NOT NULL
);


ALTER TABLE public.queue_items ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.queue_items_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE public.queues (
    name text NOT NULL,
    items integer DEFAULT 0 NOT NULL,
    bytes bigint DEFAULT 0 NOT NULL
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
    sender text DEFAULT ''::text NOT NULL,
    cause_jid text,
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


CREATE TABLE public.releases (
    id bigint NOT NULL,
    name text NOT NULL,
    jid text NOT NULL,
    call text NOT NULL,
    refs jsonb NOT NULL
);


ALTER TABLE public.releases ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.releases_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE UNLOGGED TABLE public.request_parts (
    agent text NOT NULL,
    request text NOT NULL,
    number integer NOT NULL,
    data bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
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


CREATE TABLE public.run_pauses (
    jid text NOT NULL,
    pauses text NOT NULL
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
    kept boolean DEFAULT false NOT NULL,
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
    ended boolean DEFAULT false NOT NULL,
    unapproved boolean DEFAULT false NOT NULL,
    awaited_tags text[] DEFAULT '{}'::text[] NOT NULL,
    kept_tags text[] DEFAULT '{}'::text[] NOT NULL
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


CREATE TABLE public.state_changes (
    id bigint NOT NULL,
    agent text NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    kind text NOT NULL,
    failed boolean NOT NULL,
    state_id text NOT NULL,
    name text NOT NULL,
    function text NOT NULL,
    sls text NOT NULL,
    source text NOT NULL,
    jid text NOT NULL,
    job_function text NOT NULL,
    username text NOT NULL,
    event text NOT NULL,
    commit text NOT NULL,
    changes text NOT NULL,
    CONSTRAINT state_changes_kind_check CHECK ((kind = ANY (ARRAY['intended'::text, 'corrective'::text])))
);


ALTER TABLE public.state_changes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.state_changes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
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
    packed bytea,
    packed_from integer,
    retcodes integer[],
    CONSTRAINT tasks_status_check CHECK ((status = ANY (ARRAY['held'::text, 'queued'::text, 'running'::text, 'returned'::text, 'expired'::text, 'interrupted'::text, 'lost'::text, 'cancelled'::text, 'skipped'::text])))
);
ALTER TABLE ONLY public.tasks ALTER COLUMN packed SET STORAGE EXTERNAL;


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


CREATE TABLE public.troubles (
    destination text NOT NULL,
    subject text NOT NULL,
    state text NOT NULL,
    due_at timestamp with time zone,
    changed_at timestamp with time zone DEFAULT now() NOT NULL
);


CREATE TABLE public.uptime (
    only_row boolean DEFAULT true NOT NULL,
    heartbeat timestamp with time zone NOT NULL,
    CONSTRAINT uptime_only_row_check CHECK (only_row)
);


ALTER TABLE ONLY public.river_job ALTER COLUMN id SET DEFAULT nextval('public.river_job_id_seq'::regclass);


ALTER TABLE ONLY public.river_notification ALTER COLUMN id SET DEFAULT nextval('public.river_notification_id_seq'::regclass);


INSERT INTO public.agent_releases VALUES ('web1', 'shop', 1);


INSERT INTO public.agents VALUES ('web1', 'accepted', '-----BEGIN PUBLIC KEY-----
MCowBQYDK2VwAyEAFTOn5vJ7OO3rGdeqsKsXfm2x8l0M3ZAnyBW8MjSARj0=
-----END PUBLIC KEY-----
', '', '{"role":"web"}', NULL, 11);


INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-01 00:58:11.649901+00', 'file', 'admin', '127.0.0.1', 'login', true, '', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-01 00:58:11.659065+00', 'file', 'admin', '127.0.0.1', 'run', true, 'wheel key.list_all', '20270101005811654339');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-01 00:58:11.681141+00', 'file', 'admin', '127.0.0.1', 'run', true, 'wheel key.list_all', '20270101005811678767');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-01 00:58:11.692157+00', 'file', 'admin', '127.0.0.1', 'run', true, 'wheel key.accept', '20270101005811690515');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-01 00:58:11.700729+00', 'file', 'admin', '127.0.0.1', 'run', true, 'test.ping on web1 (glob)', '20270101005811700190');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-01 00:58:11.724345+00', 'file', 'admin', '127.0.0.1', 'run', true, 'mine.send on web1 (glob)', '20270101005811723499');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-01 00:58:11.72967+00', 'file', 'admin', '127.0.0.1', 'run', true, 'grains.setval on web1 (glob)', '20270101005811729077');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-01 00:58:11.737542+00', 'file', 'admin', '127.0.0.1', 'run', true, 'runner state.orchestrate', '20270101005811736833');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (9, '2027-01-01 00:58:11.782555+00', 'file', 'admin', '127.0.0.1', 'run', true, 'state.apply on web1 (glob)', '20270101005811782088');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (10, '2027-01-01 00:58:11.797282+00', 'file', 'admin', '127.0.0.1', 'run', true, 'grains.setval on web1 (glob)', '20270101005811796710');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (11, '2027-01-01 00:58:11.805721+00', 'file', 'admin', '127.0.0.1', 'run', true, 'runner queue.insert', '20270101005811805079');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (12, '2027-01-01 00:58:11.8129+00', 'file', 'admin', '127.0.0.1', 'run', true, 'runner state.orchestrate', '20270101005811812228');


INSERT INTO public.brine_migrations VALUES ('0001_core.sql', '2027-01-01 00:58:11.540912+00');
INSERT INTO public.brine_migrations VALUES ('0002_access.sql', '2027-01-01 00:58:11.554236+00');
INSERT INTO public.brine_migrations VALUES ('0003_runs.sql', '2027-01-01 00:58:11.557073+00');
INSERT INTO public.brine_migrations VALUES ('0004_reactor.sql', '2027-01-01 00:58:11.559652+00');
INSERT INTO public.brine_migrations VALUES ('0005_autoscale.sql', '2027-01-01 00:58:11.562038+00');
INSERT INTO public.brine_migrations VALUES ('0005_hook_refusals.sql', '2027-01-01 00:58:11.56397+00');
INSERT INTO public.brine_migrations VALUES ('0006_dashboard.sql', '2027-01-01 00:58:11.565666+00');
INSERT INTO public.brine_migrations VALUES ('0007_move.sql', '2027-01-01 00:58:11.568008+00');
INSERT INTO public.brine_migrations VALUES ('0008_retention.sql', '2027-01-01 00:58:11.570618+00');
INSERT INTO public.brine_migrations VALUES ('0009_servers.sql', '2027-01-01 00:58:11.571665+00');
INSERT INTO public.brine_migrations VALUES ('0010_hook_rule.sql', '2027-01-01 00:58:11.572083+00');
INSERT INTO public.brine_migrations VALUES ('0011_runs.sql', '2027-01-01 00:58:11.572661+00');
INSERT INTO public.brine_migrations VALUES ('0012_senders.sql', '2027-01-01 00:58:11.574669+00');
INSERT INTO public.brine_migrations VALUES ('0013_fingerprints.sql', '2027-01-01 00:58:11.57531+00');
INSERT INTO public.brine_migrations VALUES ('0016_large_results.sql', '2027-01-01 00:58:11.576479+00');
INSERT INTO public.brine_migrations VALUES ('0017_returners.sql', '2027-01-01 00:58:11.576927+00');
INSERT INTO public.brine_migrations VALUES ('0017_start_events.sql', '2027-01-01 00:58:11.577873+00');
INSERT INTO public.brine_migrations VALUES ('0018_queues.sql', '2027-01-01 00:58:11.57812+00');
INSERT INTO public.brine_migrations VALUES ('0019_operators.sql', '2027-01-01 00:58:11.580127+00');
INSERT INTO public.brine_migrations VALUES ('0020_instance_disks.sql', '2027-01-01 00:58:11.581118+00');
INSERT INTO public.brine_migrations VALUES ('0021_joining.sql', '2027-01-01 00:58:11.581834+00');
INSERT INTO public.brine_migrations VALUES ('0022_request_parts.sql', '2027-01-01 00:58:11.583579+00');
INSERT INTO public.brine_migrations VALUES ('0023_rollouts.sql', '2027-01-01 00:58:11.584552+00');
INSERT INTO public.brine_migrations VALUES ('0024_notifications.sql', '2027-01-01 00:58:11.587185+00');
INSERT INTO public.brine_migrations VALUES ('0025_output.sql', '2027-01-01 00:58:11.590761+00');
INSERT INTO public.brine_migrations VALUES ('0026_posters.sql', '2027-01-01 00:58:11.593496+00');
INSERT INTO public.brine_migrations VALUES ('0028_drift.sql', '2027-01-01 00:58:11.594296+00');
INSERT INTO public.brine_migrations VALUES ('0031_failures.sql', '2027-01-01 00:58:11.596941+00');
INSERT INTO public.brine_migrations VALUES ('0032_outcomes.sql', '2027-01-01 00:58:11.599973+00');


INSERT INTO public.drift VALUES ('web1', 'right', false, 'e3b0c44298fc1c149afbf4c8', 0, '2027-01-01 00:58:11.783305+00', '2027-01-01 00:58:11.792445+00', '2027-01-01 00:58:11.790818+00', 'null', '\x63fa4b8bd76be268c2eb8cbc1ea1d27f000000000000000069bae0db2bbd3b58b062bdc32c109f0900000000000000009755fd8ce3b0ecc34b395b677ed75b2f0000000000000000000100');


INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (1, '01a2cec1-1b46-757f-88cb-db8629c5fee6', 'salt/wheel/20270101005811654339/new', '{"fun":"wheel.key.list_all","jid":"20270101005811654339","user":"admin","fun_args":[],"_stamp":"2027-01-01T00:58:11.654360"}', 'job', NULL, '20270101005811654339', '01a2cec1-1b46-74a8-9f67-a19ffbe7979f', 0, false, '2027-01-01 00:58:11.655443+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (2, '01a2cec1-1b55-763b-b0c2-7697ea8e4096', 'salt/wheel/20270101005811654339/ret', '{"fun":"wheel.key.list_all","jid":"20270101005811654339","user":"admin","fun_args":[],"return":{"minions":[],"minions_pre":[],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]},"success":true,"_stamp":"2027-01-01T00:58:11.669409"}', 'job', NULL, '20270101005811654339', '01a2cec1-1b46-74a8-9f67-a19ffbe7979f', 0, false, '2027-01-01 00:58:11.667062+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (3, '01a2cec1-1b5e-7beb-9e25-9627078c7753', 'salt/wheel/20270101005811678767/new', '{"fun":"wheel.key.list_all","jid":"20270101005811678767","user":"admin","fun_args":[],"_stamp":"2027-01-01T00:58:11.678781"}', 'job', NULL, '20270101005811678767', '01a2cec1-1b5e-7b56-9426-047476c15423', 0, false, '2027-01-01 00:58:11.679323+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (4, '01a2cec1-1b61-7a67-815f-b9e37c1e873d', 'salt/auth', '{"result":true,"act":"pend","id":"web1","pub":"-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEAFTOn5vJ7OO3rGdeqsKsXfm2x8l0M3ZAnyBW8MjSARj0=\n-----END PUBLIC KEY-----\n","_stamp":"2027-01-01T00:58:11.681682"}', 'system', 'web1', NULL, '01a2cec1-1b61-7a67-815f-b9e37c1e873d', 0, false, '2027-01-01 00:58:11.681152+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (5, '01a2cec1-1b67-77f0-9b42-ff44cb9448dd', 'salt/wheel/20270101005811678767/ret', '{"fun":"wheel.key.list_all","jid":"20270101005811678767","user":"admin","fun_args":[],"return":{"minions":[],"minions_pre":["web1"],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]},"success":true,"_stamp":"2027-01-01T00:58:11.687520"}', 'job', NULL, '20270101005811678767', '01a2cec1-1b5e-7b56-9426-047476c15423', 0, false, '2027-01-01 00:58:11.685426+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (6, '01a2cec1-1b6a-7815-ab57-7e284cbc79ac', 'salt/wheel/20270101005811690515/new', '{"fun":"wheel.key.accept","jid":"20270101005811690515","user":"admin","fun_args":[{"match":"web1"}],"_stamp":"2027-01-01T00:58:11.690530"}', 'job', NULL, '20270101005811690515', '01a2cec1-1b6a-7741-8b8b-95eed1502f66', 0, false, '2027-01-01 00:58:11.691005+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (7, '01a2cec1-1b6d-7338-9b5e-70ebaf53ce6c', 'salt/key', '{"result":true,"act":"accept","id":"web1","_stamp":"2027-01-01T00:58:11.693211"}', 'system', 'web1', '20270101005811690515', '01a2cec1-1b6a-7741-8b8b-95eed1502f66', 0, false, '2027-01-01 00:58:11.693125+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (8, '01a2cec1-1b72-7228-9bee-74d05238c96e', 'salt/wheel/20270101005811690515/ret', '{"fun":"wheel.key.accept","jid":"20270101005811690515","user":"admin","fun_args":[{"match":"web1"}],"return":{"minions":["web1"]},"success":true,"_stamp":"2027-01-01T00:58:11.698142"}', 'job', NULL, '20270101005811690515', '01a2cec1-1b6a-7741-8b8b-95eed1502f66', 0, false, '2027-01-01 00:58:11.694866+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (9, '01a2cec1-1b74-7321-b738-e35fe94bba3d', 'salt/job/20270101005811700190/new', '{"jid":"20270101005811700190","tgt_type":"glob","tgt":"web1","user":"admin","fun":"test.ping","arg":[],"minions":["web1"],"missing":[],"_stamp":"2027-01-01T00:58:11.700205"}', 'job', NULL, '20270101005811700190', '01a2cec1-1b74-7043-99eb-8efa816e9f32', 0, false, '2027-01-01 00:58:11.700269+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (10, '01a2cec1-1b74-790f-b50d-b14840fc5e49', 'salt/auth', '{"result":true,"act":"accept","id":"web1","pub":"-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEAFTOn5vJ7OO3rGdeqsKsXfm2x8l0M3ZAnyBW8MjSARj0=\n-----END PUBLIC KEY-----\n","_stamp":"2027-01-01T00:58:11.700594"}', 'system', 'web1', NULL, '01a2cec1-1b74-790f-b50d-b14840fc5e49', 0, false, '2027-01-01 00:58:11.698282+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (11, '01a2cec1-1b74-7926-8388-72863f685ee7', 'minion_start', '{"id":"web1","cmd":"_minion_event","pretag":null,"data":"Minion web1 started at Fri Jan  1 00:58:11 2027","tag":"minion_start","_stamp":"2027-01-01T00:58:11.700599"}', 'agent', 'web1', NULL, '01a2cec1-1b74-7926-8388-72863f685ee7', 0, false, '2027-01-01 00:58:11.698282+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (12, '01a2cec1-1b74-792d-989b-e19349c35a24', 'salt/minion/web1/start', '{"id":"web1","cmd":"_minion_event","pretag":null,"data":"Minion web1 started at Fri Jan  1 00:58:11 2027","tag":"salt/minion/web1/start","_stamp":"2027-01-01T00:58:11.700601"}', 'agent', 'web1', NULL, '01a2cec1-1b74-792d-989b-e19349c35a24', 0, false, '2027-01-01 00:58:11.698282+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (13, '01a2cec1-1b78-723d-8e50-e375bf58a550', 'salt/job/20270101005811700190/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":true,"retcode":0,"jid":"20270101005811700190","fun":"test.ping","fun_args":[],"user":"admin","_stamp":"2027-01-01T00:58:11.704147"}', 'job', 'web1', '20270101005811700190', '01a2cec1-1b74-7043-99eb-8efa816e9f32', 0, false, '2027-01-01 00:58:11.703612+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (14, '01a2cec1-1b79-7ea1-972c-e89c7b18a41a', 'salt/netapi/hook/note', '{"body":"{\"note\":\"007 é\"}","post":{"note":"007 é"},"headers":{"Accept":"application/json","Accept-Encoding":"gzip","Connection":"close","Content-Length":"17","Content-Type":"application/json","User-Agent":"Go-http-client/1.1","Withheld-Headers":"X-Auth-Token","Host":"127.0.0.1:12450","Remote-Addr":"127.0.0.1"},"_stamp":"2027-01-01T00:58:11.705959"}', 'hook', NULL, NULL, '01a2cec1-1b79-7ea1-972c-e89c7b18a41a', 0, false, '2027-01-01 00:58:11.706433+00', NULL, NULL, 'file:admin', NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (15, '01a2cec1-1b7e-7344-950b-7774e5df36c2', 'salt/job/20270101005811710205/new', '{"jid":"20270101005811710205","tgt_type":"glob","tgt":"web1","user":"Reactor","fun":"test.echo","arg":[{"$brine:text":["007 é",[0,6,0,null]]}],"minions":["web1"],"missing":[],"_stamp":"2027-01-01T00:58:11.710214"}', 'job', NULL, '20270101005811710205', '01a2cec1-1b79-7ea1-972c-e89c7b18a41a', 1, false, '2027-01-01 00:58:11.710575+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (16, '01a2cec1-1b82-79a8-8a5b-4e59949cb50e', 'salt/job/20270101005811710205/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":{"$brine:text":["007 é",[0,6,0,null]]},"retcode":0,"jid":"20270101005811710205","fun":"test.echo","fun_args":[{"$brine:text":["007 é",[0,6,0,null]]}],"user":"Reactor","_stamp":"2027-01-01T00:58:11.714633"}', 'job', 'web1', '20270101005811710205', '01a2cec1-1b79-7ea1-972c-e89c7b18a41a', 1, false, '2027-01-01 00:58:11.714074+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (17, '01a2cec1-1b8b-77d9-a933-2748d0ad7986', 'salt/job/20270101005811723499/new', '{"jid":"20270101005811723499","tgt_type":"glob","tgt":"web1","user":"admin","fun":"mine.send","arg":["test.echo","kept"],"minions":["web1"],"missing":[],"_stamp":"2027-01-01T00:58:11.723514"}', 'job', NULL, '20270101005811723499', '01a2cec1-1b8b-72ef-92da-a00ebceb589b', 0, false, '2027-01-01 00:58:11.72366+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (18, '01a2cec1-1b8f-7645-9415-7ed35ccf906e', 'salt/job/20270101005811723499/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":true,"retcode":0,"jid":"20270101005811723499","fun":"mine.send","fun_args":["test.echo","kept"],"user":"admin","_stamp":"2027-01-01T00:58:11.727411"}', 'job', 'web1', '20270101005811723499', '01a2cec1-1b8b-72ef-92da-a00ebceb589b', 0, false, '2027-01-01 00:58:11.726805+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (19, '01a2cec1-1b91-7163-884c-6e7d9da41589', 'salt/job/20270101005811729077/new', '{"jid":"20270101005811729077","tgt_type":"glob","tgt":"web1","user":"admin","fun":"grains.setval","arg":["colour","blue"],"minions":["web1"],"missing":[],"_stamp":"2027-01-01T00:58:11.729091"}', 'job', NULL, '20270101005811729077', '01a2cec1-1b90-7d5a-9bc5-3edba16ed8cd', 0, false, '2027-01-01 00:58:11.729187+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (20, '01a2cec1-1b97-721b-ac2f-be10f62f9ea4', 'salt/job/20270101005811729077/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":{"colour":"blue"},"retcode":0,"jid":"20270101005811729077","fun":"grains.setval","fun_args":["colour","blue"],"user":"admin","_stamp":"2027-01-01T00:58:11.735138"}', 'job', 'web1', '20270101005811729077', '01a2cec1-1b90-7d5a-9bc5-3edba16ed8cd', 0, false, '2027-01-01 00:58:11.734608+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (21, '01a2cec1-1b98-7cec-b323-7ec475cc34fc', 'salt/run/20270101005811736833/new', '{"fun":"runner.state.orchestrate","jid":"20270101005811736833","user":"admin","fun_args":[{"mods":"release","pillar":{"version":"good"}}],"_stamp":"2027-01-01T00:58:11.736847"}', 'job', NULL, '20270101005811736833', '01a2cec1-1b98-7bb9-b6d6-ec98a590d0fd', 0, false, '2027-01-01 00:58:11.736951+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (22, '01a2cec1-1bad-7050-992f-9fbe3da42378', 'salt/job/20270101005811757008/new', '{"jid":"20270101005811757008","tgt_type":"list","tgt":["web1"],"user":"admin","fun":"state.sls","arg":["shop",{"pillar":{"version":"good"},"__kwarg__":true}],"minions":["web1"],"missing":[],"_stamp":"2027-01-01T00:58:11.757020"}', 'job', NULL, '20270101005811757008', '01a2cec1-1b98-7bb9-b6d6-ec98a590d0fd', 0, false, '2027-01-01 00:58:11.753348+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (23, '01a2cec1-1bbb-7c77-9b35-f1283bd8fac3', 'salt/job/20270101005811757008/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":{"grains_|-shop_|-shop_|-present":{"name":"shop","changes":{"shop":"good"},"result":true,"comment":"Set grain shop to good","__sls__":"shop","__run_num__":0,"start_time":"00:58:11.763585","duration":2.764,"__id__":"shop"}},"retcode":0,"jid":"20270101005811757008","fun":"state.sls","fun_args":["shop",{"pillar":{"version":"good"}}],"user":"admin","out":"highstate","_stamp":"2027-01-01T00:58:11.771817"}', 'job', 'web1', '20270101005811757008', '01a2cec1-1b98-7bb9-b6d6-ec98a590d0fd', 0, false, '2027-01-01 00:58:11.768985+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (24, '01a2cec1-1bbb-7e85-9c61-23eaff17b4ab', 'salt/job/20270101005811771945/new', '{"jid":"20270101005811771945","tgt_type":"list","tgt":["web1"],"user":"admin","fun":"state.sls","arg":["health",{"pillar":{"version":"good"},"__kwarg__":true}],"minions":["web1"],"missing":[],"_stamp":"2027-01-01T00:58:11.771951"}', 'job', NULL, '20270101005811771945', '01a2cec1-1b98-7bb9-b6d6-ec98a590d0fd', 0, false, '2027-01-01 00:58:11.768985+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (25, '01a2cec1-1bc2-71dc-bdb4-eba46a7dc122', 'salt/job/20270101005811771945/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":{"test_|-health_|-health_|-nop":{"name":"health","changes":{},"result":true,"comment":"Success!","__sls__":"health","__run_num__":0,"start_time":"00:58:11.776770","duration":0.033,"__id__":"health"}},"retcode":0,"jid":"20270101005811771945","fun":"state.sls","fun_args":["health",{"pillar":{"version":"good"}}],"user":"admin","out":"highstate","_stamp":"2027-01-01T00:58:11.778122"}', 'job', 'web1', '20270101005811771945', '01a2cec1-1b98-7bb9-b6d6-ec98a590d0fd', 0, false, '2027-01-01 00:58:11.777219+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (26, '01a2cec1-1bc4-7233-a7fe-05f09a71c1f7', 'salt/run/20270101005811736833/ret', '{"fun":"runner.state.orchestrate","jid":"20270101005811736833","user":"admin","fun_args":[{"mods":"release","pillar":{"version":"good"}}],"return":{"data":{"server":{"salt_|-shop_|-shop_|-rollout":{"name":"shop","changes":{"out":"highstate","ret":{"web1":{"grains_|-shop_|-shop_|-present":{"name":"shop","changes":{"shop":"good"},"result":true,"comment":"Set grain shop to good","__sls__":"shop","__run_num__":0,"start_time":"00:58:11.763585","duration":2.764,"__id__":"shop"}}}},"result":true,"comment":"Rolled out to 1 agent in 1 wave.\nThere is no previous release: no earlier rollout of ''shop'' succeeded on web1, so it goes on without a rollback there.","rollout":{"waves":[["web1"]],"failed":[],"no_answer":[],"not_run":[],"rolled_back":[],"left_on_release":[]},"__sls__":"release","__run_num__":0,"start_time":"00:58:11.746508","duration":31.397,"__id__":"shop"}}},"outputter":"highstate","retcode":0},"success":true,"_stamp":"2027-01-01T00:58:11.780144"}', 'job', NULL, '20270101005811736833', '01a2cec1-1b98-7bb9-b6d6-ec98a590d0fd', 0, false, '2027-01-01 00:58:11.777219+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (27, '01a2cec1-1bc6-718d-b469-45b2bacca6e1', 'salt/job/20270101005811782088/new', '{"jid":"20270101005811782088","tgt_type":"glob","tgt":"web1","user":"admin","fun":"state.apply","arg":[],"minions":["web1"],"missing":[],"_stamp":"2027-01-01T00:58:11.782103"}', 'job', NULL, '20270101005811782088', '01a2cec1-1bc5-7d57-aaca-affe6d1a7274', 0, false, '2027-01-01 00:58:11.782205+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (30, '01a2cec1-1bdb-7006-8f21-b5c55726113e', 'salt/job/20270101005811796710/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":{"tier":"moved"},"retcode":0,"jid":"20270101005811796710","fun":"grains.setval","fun_args":["tier","moved"],"user":"admin","_stamp":"2027-01-01T00:58:11.803002"}', 'job', 'web1', '20270101005811796710', '01a2cec1-1bd4-7900-b85d-0e0634fa4d6f', 0, false, '2027-01-01 00:58:11.802361+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (31, '01a2cec1-1bdd-717d-a74f-13db45f6117f', 'salt/run/20270101005811805079/new', '{"fun":"runner.queue.insert","jid":"20270101005811805079","user":"admin","fun_args":[{"items":"kept","queue":"todo"}],"_stamp":"2027-01-01T00:58:11.805098"}', 'job', NULL, '20270101005811805079', '01a2cec1-1bdd-70d6-9d66-068bb1a27063', 0, false, '2027-01-01 00:58:11.805246+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (34, '01a2cec1-1be9-7cfa-88cc-4324ca1d4c7e', 'salt/job/20270101005811817840/new', '{"jid":"20270101005811817840","tgt_type":"glob","tgt":"web1","user":"admin","fun":"test.ping","arg":[],"minions":["web1"],"missing":[],"_stamp":"2027-01-01T00:58:11.817851"}', 'job', NULL, '20270101005811817840', '01a2cec1-1be4-733c-99be-8e89e8f0c0c6', 0, false, '2027-01-01 00:58:11.815851+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (28, '01a2cec1-1bd2-7b2e-ba72-ba3093b40870', 'salt/job/20270101005811782088/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":{"grains_|-tier_|-tier_|-present":{"name":"tier","changes":{"tier":"prod"},"result":true,"comment":"Set grain tier to prod","__sls__":"tier","__run_num__":0,"start_time":"00:58:11.788201","duration":2.601,"__id__":"tier"}},"retcode":0,"jid":"20270101005811782088","fun":"state.apply","fun_args":[],"user":"admin","out":"highstate","_stamp":"2027-01-01T00:58:11.794733"}', 'job', 'web1', '20270101005811782088', '01a2cec1-1bc5-7d57-aaca-affe6d1a7274', 0, false, '2027-01-01 00:58:11.792445+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (29, '01a2cec1-1bd4-7b8b-b012-5c85adf6fc23', 'salt/job/20270101005811796710/new', '{"jid":"20270101005811796710","tgt_type":"glob","tgt":"web1","user":"admin","fun":"grains.setval","arg":["tier","moved"],"minions":["web1"],"missing":[],"_stamp":"2027-01-01T00:58:11.796756"}', 'job', NULL, '20270101005811796710', '01a2cec1-1bd4-7900-b85d-0e0634fa4d6f', 0, false, '2027-01-01 00:58:11.796888+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (32, '01a2cec1-1be2-751a-8995-a74c76099dbd', 'salt/run/20270101005811805079/ret', '{"fun":"runner.queue.insert","jid":"20270101005811805079","user":"admin","fun_args":[{"items":"kept","queue":"todo"}],"return":true,"success":true,"_stamp":"2027-01-01T00:58:11.810335"}', 'job', NULL, '20270101005811805079', '01a2cec1-1bdd-70d6-9d66-068bb1a27063', 0, false, '2027-01-01 00:58:11.809708+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (33, '01a2cec1-1be4-741d-81c3-467d60f0ef39', 'salt/run/20270101005811812228/new', '{"fun":"runner.state.orchestrate","jid":"20270101005811812228","user":"admin","fun_args":[{"mods":"gated"}],"_stamp":"2027-01-01T00:58:11.812270"}', 'job', NULL, '20270101005811812228', '01a2cec1-1be4-733c-99be-8e89e8f0c0c6', 0, false, '2027-01-01 00:58:11.812383+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (35, '01a2cec1-1bee-7f2c-b14e-b84db0817f05', 'salt/job/20270101005811817840/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":true,"retcode":0,"jid":"20270101005811817840","fun":"test.ping","fun_args":[],"user":"admin","_stamp":"2027-01-01T00:58:11.822995"}', 'job', 'web1', '20270101005811817840', '01a2cec1-1be4-733c-99be-8e89e8f0c0c6', 0, false, '2027-01-01 00:58:11.821848+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (36, '01a2cec1-1bef-7673-9dfa-de9fcbd84a46', 'brine/run/20270101005811812228/approval/waiting', '{"name":"ask","approvers":[],"user":"admin","jid":"20270101005811812228","step":"ask","_stamp":"2027-01-01T00:58:11.823423"}', 'job', NULL, '20270101005811812228', '01a2cec1-1be4-733c-99be-8e89e8f0c0c6', 0, false, '2027-01-01 00:58:11.821848+00', NULL, NULL, NULL, NULL, NULL);


INSERT INTO public.fleet_version VALUES (true, 12);


INSERT INTO public.jobs VALUES ('20270101005811654339', 'wheel', 'key.list_all', '[]', '{}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2cec1-1b46-74a8-9f67-a19ffbe7979f', 0, '2027-01-01 00:58:11.655443+00', '2027-01-01 00:58:11.667062+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101005811678767', 'wheel', 'key.list_all', '[]', '{}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2cec1-1b5e-7b56-9426-047476c15423', 0, '2027-01-01 00:58:11.679323+00', '2027-01-01 00:58:11.685426+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101005811690515', 'wheel', 'key.accept', '[]', '{"match":"web1"}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2cec1-1b6a-7741-8b8b-95eed1502f66', 0, '2027-01-01 00:58:11.691005+00', '2027-01-01 00:58:11.694866+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101005811700190', 'module', 'test.ping', '[]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:01:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2cec1-1b74-7043-99eb-8efa816e9f32', 0, '2027-01-01 00:58:11.700269+00', '2027-01-01 00:58:11.703612+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101005811710205', 'module', 'test.echo', '[{"$brine:text":["007 é",[0,6,0,null]]}]', '{}', '"web1"', 'glob', 'null', 'Reactor', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, '01a2cec1-1b79-7ea1-972c-e89c7b18a41a', NULL, NULL, '01a2cec1-1b79-7ea1-972c-e89c7b18a41a', 1, '2027-01-01 00:58:11.710575+00', '2027-01-01 00:58:11.714074+00', '', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101005811723499', 'module', 'mine.send', '["test.echo","kept"]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:01:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2cec1-1b8b-72ef-92da-a00ebceb589b', 0, '2027-01-01 00:58:11.72366+00', '2027-01-01 00:58:11.726805+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101005811729077', 'module', 'grains.setval', '["colour","blue"]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:01:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2cec1-1b90-7d5a-9bc5-3edba16ed8cd', 0, '2027-01-01 00:58:11.729187+00', '2027-01-01 00:58:11.734608+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101005811757008', 'module', 'state.sls', '["shop"]', '{"pillar":{"version":"good"}}', '["web1"]', 'list', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, '20270101005811736833', 'shop', '01a2cec1-1b98-7bb9-b6d6-ec98a590d0fd', 0, '2027-01-01 00:58:11.753348+00', '2027-01-01 00:58:11.768985+00', '', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101005811771945', 'module', 'state.sls', '["health"]', '{"pillar":{"version":"good"}}', '["web1"]', 'list', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, '20270101005811736833', 'shop', '01a2cec1-1b98-7bb9-b6d6-ec98a590d0fd', 0, '2027-01-01 00:58:11.768985+00', '2027-01-01 00:58:11.777219+00', '', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101005811736833', 'runner', 'state.orchestrate', '[]', '{"mods":"release","pillar":{"version":"good"}}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2cec1-1b98-7bb9-b6d6-ec98a590d0fd', 0, '2027-01-01 00:58:11.736951+00', '2027-01-01 00:58:11.777219+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101005811782088', 'module', 'state.apply', '[]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:01:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2cec1-1bc5-7d57-aaca-affe6d1a7274', 0, '2027-01-01 00:58:11.782205+00', '2027-01-01 00:58:11.792445+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101005811796710', 'module', 'grains.setval', '["tier","moved"]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:01:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2cec1-1bd4-7900-b85d-0e0634fa4d6f', 0, '2027-01-01 00:58:11.796888+00', '2027-01-01 00:58:11.802361+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101005811805079', 'runner', 'queue.insert', '[]', '{"items":"kept","queue":"todo"}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2cec1-1bdd-70d6-9d66-068bb1a27063', 0, '2027-01-01 00:58:11.805246+00', '2027-01-01 00:58:11.809708+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101005811817840', 'module', 'test.ping', '[]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, '20270101005811812228', 'before', '01a2cec1-1be4-733c-99be-8e89e8f0c0c6', 0, '2027-01-01 00:58:11.815851+00', '2027-01-01 00:58:11.821848+00', '', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101005811812228', 'runner', 'state.orchestrate', '[]', '{"mods":"gated"}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'waiting', 1, 0, NULL, NULL, NULL, '01a2cec1-1be4-733c-99be-8e89e8f0c0c6', 0, '2027-01-01 00:58:11.812383+00', NULL, 'file', NULL, NULL, false, 0, false, NULL);


INSERT INTO public.mine VALUES ('web1', 'test.echo', '"kept"', 'null', '');


INSERT INTO public.output_end VALUES (0);


INSERT INTO public.presence VALUES ('server/GG4DNGRCD4U2CM2DRUA4PJYIMR', '7ZNNCWU7TK62M3GP6S5GEAFWNM', false, '2027-01-01 00:58:11.631512+00', '00:00:00', 'RH7JCMG3XK4HHV3OKUHA4Q2MBD', '', 'devel', 3, '{}', '2027-01-01 00:58:11.631512+00');
INSERT INTO public.presence VALUES ('web1', '7ZNNCWU7TK62M3GP6S5GEAFWNM', false, '2027-01-01 00:58:11.698282+00', '00:00:00', 'AC3I5UGQDAJRYFGT7ZRUBKCVW7', '', 'devel', 3, '{}', '2027-01-01 00:58:11.698282+00');


INSERT INTO public.pruned_events VALUES (true, 0);


INSERT INTO public.queue_items OVERRIDING SYSTEM VALUE VALUES ('todo', 1, '\x4cb7a5ce5c08a57513438c0de18bb935ec68aba9f3871778a6471373aee1c301', '"kept"');


INSERT INTO public.queues VALUES ('todo', 1, 6);


INSERT INTO public.reactions OVERRIDING SYSTEM VALUE VALUES (1, '01a2cec1-1b79-7ea1-972c-e89c7b18a41a', 'salt/netapi/hook/note', 'salt://note.sls', '{}', 'dispatched', '', '{20270101005811710205}', '2027-01-01 00:58:11.710575+00', NULL, NULL, NULL, '', NULL, 'user file:admin', NULL);


INSERT INTO public.releases OVERRIDING SYSTEM VALUE VALUES (1, 'shop', '20270101005811736833', '{"function":"state.sls","args":["shop"],"kwargs":{"pillar":{"version":"good"}}}', '{}');


INSERT INTO public.river_job VALUES (1, 'available', 0, 25, NULL, '2027-01-01 00:58:11.706433+00', NULL, '2027-01-01 00:58:11.706433+00', 1, '{"tag": "salt/netapi/hook/note", "sender": "user file:admin"}', NULL, NULL, 'react', '{}', 'react', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (2, 'completed', 1, 25, '2027-01-01 00:58:11.750672+00', '2027-01-01 00:58:11.74816+00', '2027-01-01 00:58:11.758698+00', '2027-01-01 00:58:11.74816+00', 1, '{"jid": "20270101005811736833", "step": 0, "ticket": 501725909014869608}', '{7ZNNCWU7TK62M3GP6S5GEAFWNM}', NULL, 'advance_step', '{}', 'steps', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (3, 'scheduled', 0, 25, '2027-01-01 00:58:11.826685+00', '2027-01-01 00:58:11.824971+00', NULL, '2122-01-25 06:18:01.823494+00', 1, '{"jid": "20270101005811812228", "watcher": 9134262592467734229}', '{7ZNNCWU7TK62M3GP6S5GEAFWNM}', NULL, 'advance_run', '{"snoozes": 1}', 'default', '{}', NULL, NULL);


INSERT INTO public.river_migration VALUES ('main', 1, '2027-01-01 00:58:11.518204+00');
INSERT INTO public.river_migration VALUES ('main', 2, '2027-01-01 00:58:11.521268+00');
INSERT INTO public.river_migration VALUES ('main', 3, '2027-01-01 00:58:11.527985+00');
INSERT INTO public.river_migration VALUES ('main', 4, '2027-01-01 00:58:11.529657+00');
INSERT INTO public.river_migration VALUES ('main', 5, '2027-01-01 00:58:11.532146+00');
INSERT INTO public.river_migration VALUES ('main', 6, '2027-01-01 00:58:11.536713+00');
INSERT INTO public.river_migration VALUES ('main', 7, '2027-01-01 00:58:11.537795+00');
INSERT INTO public.river_migration VALUES ('main', 8, '2027-01-01 00:58:11.540633+00');


INSERT INTO public.river_queue VALUES ('default', '2027-01-01 00:58:11.618814+00', '{}', NULL, '2027-01-01 00:58:11.618814+00');
INSERT INTO public.river_queue VALUES ('pillar_steps', '2027-01-01 00:58:11.619807+00', '{}', NULL, '2027-01-01 00:58:11.619807+00');
INSERT INTO public.river_queue VALUES ('steps', '2027-01-01 00:58:11.620389+00', '{}', NULL, '2027-01-01 00:58:11.620389+00');
INSERT INTO public.river_queue VALUES ('react', '2027-01-01 00:58:11.62111+00', '{}', NULL, '2027-01-01 00:58:11.62111+00');


INSERT INTO public.run_steps VALUES ('20270101005811736833', 0, 5, 'shop', 'salt.rollout', 'succeeded', true, 'Rolled out to 1 agent in 1 wave.
There is no previous release: no earlier rollout of ''shop'' succeeded on web1, so it goes on without a rollback there.', '{20270101005811757008,20270101005811771945}', '2027-01-01 00:58:11.746508+00', '2027-01-01 00:58:11.777905+00', '{"phase":2,"result":{"verdict":1,"comment":"Rolled out to 1 agent in 1 wave.\nThere is no previous release: no earlier rollout of ''shop'' succeeded on web1, so it goes on without a rollback there.","changes":{"out":"highstate","ret":{"web1":{"grains_|-shop_|-shop_|-present":{"name":"shop","changes":{"shop":"good"},"result":true,"comment":"Set grain shop to good","__sls__":"shop","__run_num__":0,"start_time":"00:58:11.763585","duration":2.764,"__id__":"shop"}}}},"extra":{"rollout":{"waves":[["web1"]],"failed":[],"no_answer":[],"not_run":[],"rolled_back":[],"left_on_release":[]}},"started":"2027-01-01T00:58:11.746508Z","duration":31397000},"started_at":"2027-01-01T00:58:11.746508Z","ended_at":"2027-01-01T00:58:11.777905Z","all_jids":["20270101005811757008","20270101005811771945"],"cursor":21,"agents":["web1"],"bytes":222,"rollout":{"waves":[{"agents":[{"id":"web1","reached":true,"passed":true}],"apply_jid":"20270101005811757008","check_jid":"20270101005811771945"}],"at":0,"phase":"over","release":1,"budget":0,"notices":["There is no previous release: no earlier rollout of ''shop'' succeeded on web1, so it goes on without a rollback there."],"has_rollback":true}}', false);
INSERT INTO public.run_steps VALUES ('20270101005811812228', 0, 3, 'before', 'salt.function', 'succeeded', true, 'Function ran successfully. Function test.ping ran on web1.', '{20270101005811817840}', '2027-01-01 00:58:11.817673+00', '2027-01-01 00:58:11.822473+00', '{"phase":2,"result":{"verdict":1,"comment":"Function ran successfully. Function test.ping ran on web1.","changes":{"ret":{"web1":true}},"extra":{"__jid__":"20270101005811817840"},"started":"2027-01-01T00:58:11.817673Z","duration":4800000},"started_at":"2027-01-01T00:58:11.817673Z","ended_at":"2027-01-01T00:58:11.822473Z","all_jids":["20270101005811817840"],"cursor":33,"agents":["web1"],"bytes":4,"work":["20270101005811817840"]}', false);
INSERT INTO public.run_steps VALUES ('20270101005811812228', 1, 3, 'ask', 'salt.approval', 'waiting', false, '', '{}', '2027-01-01 00:58:11.822473+00', NULL, '{"phase":1,"started_at":"2027-01-01T00:58:11.822473Z","stage":"work","wake_at":"2122-01-25T06:18:11.822473Z","approval":true}', false);


INSERT INTO public.runs VALUES ('20270101005811736833', '{"steps":[{"chunk":{"index":0,"state":"salt","fun":"rollout","id":"shop","sls":"release","env":"base","file":"release.sls","line":1,"low":{"state":"salt","name":"shop","__orchestration_jid__":"20270101005811736833","__sls__":"release","__env__":"base","__id__":"shop","tgt":"web1","sls":"shop","pillar":{"version":"good"},"check":"health","rollback":"previous","order":10000,"fun":"rollout"}}}],"server":"server","user":"admin","saltenv":"base","pillar":{"version":"good"},"lock_timeout":86400000000000}', 'server/GG4DNGRCD4U2CM2DRUA4PJYIMR', 4530666915299597228, 5, 21, 24, 0, NULL, '', true, '2027-01-01 00:58:11.744753+00', true, false, '{}', '{}');
INSERT INTO public.runs VALUES ('20270101005811812228', '{"steps":[{"chunk":{"index":0,"state":"salt","fun":"function","id":"before","sls":"gated","env":"base","file":"gated.sls","line":1,"low":{"state":"salt","name":"test.ping","__orchestration_jid__":"20270101005811812228","__sls__":"gated","__env__":"base","__id__":"before","tgt":"web1","order":10000,"fun":"function"}}},{"chunk":{"index":1,"state":"salt","fun":"approval","id":"ask","sls":"gated","env":"base","file":"gated.sls","line":2,"low":{"state":"salt","name":"ask","__orchestration_jid__":"20270101005811812228","__sls__":"gated","__env__":"base","__id__":"ask","timeout":3000000000,"order":10001,"fun":"approval"}}},{"chunk":{"index":2,"state":"salt","fun":"function","id":"after","sls":"gated","env":"base","file":"gated.sls","line":3,"low":{"state":"salt","name":"test.echo","__orchestration_jid__":"20270101005811812228","__sls__":"gated","__env__":"base","__id__":"after","tgt":"web1","arg":["carried on"],"order":10002,"fun":"function"}}}],"server":"server","user":"admin","saltenv":"base","pillar":{},"lock_timeout":86400000000000}', 'server/GG4DNGRCD4U2CM2DRUA4PJYIMR', 1899965780679025608, 3, 33, 36, 9134262592467734229, '2122-01-25 06:18:11.822473+00', '', true, '2027-01-01 00:58:11.815851+00', false, false, '{}', '{}');


INSERT INTO public.secrets VALUES ('tls', '\x2d2d2d2d2d424547494e2043455254494649434154452d2d2d2d2d0a4d494942677a434341536d6741774942416749555a79454d4f6b614847476c655748527449584b4943394f656e733877436759494b6f5a497a6a3045417749770a4544454f4d4177474131554541784d46596e4a70626d55774942634e4d6a59784d6a4d784d4441314f444578576867504d6a41314e7a41784d4445774d4455340a4d5446614d424178446a414d42674e5642414d5442574a796157356c4d466b77457759484b6f5a497a6a3043415159494b6f5a497a6a304441516344516741450a425a4b506541302b592f514d424975622b54354b6b3434346e342f57335159496b4c34655847587256424473773739334b6a38486d56713038514f2b373036370a7a7832424f51676f334c5946794945317a5272786c364e664d46307744675944565230504151482f42415144416765414d424d47413155644a51514d4d416f470a434373474151554642774d424d44594741315564455151764d43324343577876593246736147397a644949456332467364494943646d324842483841414147480a454141414141414141414141414141414141414141414577436759494b6f5a497a6a30454177494453414177525149674448342f53694231436b5754505a70550a694b4d344647447a54796851797536376435396d7337547866504d434951445a7531707a4c78324e4a65306a30575778717a306952764d47614a3144796941490a63366757364e497070413d3d0a2d2d2d2d2d454e442043455254494649434154452d2d2d2d2d0a2d2d2d2d2d424547494e2050524956415445204b45592d2d2d2d2d0a4d494748416745414d424d4742797147534d34394167454743437147534d3439417745484247307761774942415151676e617136476c313070554d4971766e420a426a6e3835656f3434546c3436302b716f35384e4c5068467538366852414e43414151466b6f39344454356a3941774569357635506b71546a6a69666a3962640a42676951766835635a657455454f7a44763363715077655a5772547841373776547276504859453543436a63746758496754584e477647580a2d2d2d2d2d454e442050524956415445204b45592d2d2d2d2d0a');
INSERT INTO public.secrets VALUES ('token signing key', '\x1b43f55d4f2d7d3c312dda90434dc99630d82543d1fc546a075dd1647f43f3af');


INSERT INTO public.servers VALUES ('7ZNNCWU7TK62M3GP6S5GEAFWNM', 'server/1', '2027-01-01 00:58:11.613428+00', NULL);


INSERT INTO public.state_changes OVERRIDING SYSTEM VALUE VALUES (1, 'web1', '2027-01-01 00:58:11.768985+00', 'intended', false, 'shop', 'shop', 'grains.present', 'shop', 'shop.sls:1', '20270101005811757008', 'state.sls', 'admin', '', '', '{"shop":"good"}');
INSERT INTO public.state_changes OVERRIDING SYSTEM VALUE VALUES (2, 'web1', '2027-01-01 00:58:11.792445+00', 'intended', false, 'tier', 'tier', 'grains.present', 'tier', 'tier.sls:1', '20270101005811782088', 'state.apply', 'admin', '', '', '{"tier":"prod"}');


INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (1, '20270101005811654339', 'server/GG4DNGRCD4U2CM2DRUA4PJYIMR', 'returned', '2027-01-01 00:58:11.655443+00', '2027-01-01 00:58:41.655443+00', 'RH7JCMG3XK4HHV3OKUHA4Q2MBD', '2027-01-01 00:58:11.664672+00', '2027-01-01 00:58:11.667062+00', '{"minions":[],"minions_pre":[],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]}', 0, true, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (2, '20270101005811678767', 'server/GG4DNGRCD4U2CM2DRUA4PJYIMR', 'returned', '2027-01-01 00:58:11.679323+00', '2027-01-01 00:58:41.679323+00', 'RH7JCMG3XK4HHV3OKUHA4Q2MBD', '2027-01-01 00:58:11.683262+00', '2027-01-01 00:58:11.685426+00', '{"minions":[],"minions_pre":["web1"],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]}', 0, true, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (3, '20270101005811690515', 'server/GG4DNGRCD4U2CM2DRUA4PJYIMR', 'returned', '2027-01-01 00:58:11.691005+00', '2027-01-01 00:58:41.691005+00', 'RH7JCMG3XK4HHV3OKUHA4Q2MBD', '2027-01-01 00:58:11.692509+00', '2027-01-01 00:58:11.694866+00', '{"minions":["web1"]}', 0, true, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (4, '20270101005811700190', 'web1', 'returned', '2027-01-01 00:58:11.700269+00', '2027-01-01 00:59:41.700269+00', 'AC3I5UGQDAJRYFGT7ZRUBKCVW7', '2027-01-01 00:58:11.702581+00', '2027-01-01 00:58:11.703612+00', 'true', 0, true, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (5, '20270101005811710205', 'web1', 'returned', '2027-01-01 00:58:11.710575+00', '2027-01-01 00:58:41.710575+00', 'AC3I5UGQDAJRYFGT7ZRUBKCVW7', '2027-01-01 00:58:11.712998+00', '2027-01-01 00:58:11.714074+00', '{"$brine:text":["007 é",[0,6,0,null]]}', 0, true, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (6, '20270101005811723499', 'web1', 'returned', '2027-01-01 00:58:11.72366+00', '2027-01-01 00:59:41.72366+00', 'AC3I5UGQDAJRYFGT7ZRUBKCVW7', '2027-01-01 00:58:11.724916+00', '2027-01-01 00:58:11.726805+00', 'true', 0, true, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (7, '20270101005811729077', 'web1', 'returned', '2027-01-01 00:58:11.729187+00', '2027-01-01 00:59:41.729187+00', 'AC3I5UGQDAJRYFGT7ZRUBKCVW7', '2027-01-01 00:58:11.730222+00', '2027-01-01 00:58:11.734608+00', '{"colour":"blue"}', 0, true, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (9, '20270101005811757008', 'web1', 'returned', '2027-01-01 00:58:11.753348+00', '2027-01-01 00:58:41.753348+00', 'AC3I5UGQDAJRYFGT7ZRUBKCVW7', '2027-01-01 00:58:11.759709+00', '2027-01-01 00:58:11.768985+00', '{"grains_|-shop_|-shop_|-present":{"name":"shop","changes":{"shop":"good"},"result":true,"comment":"Set grain shop to good","__sls__":"shop","__run_num__":0,"start_time":"00:58:11.763585","duration":2.764,"__id__":"shop"}}', 0, true, 'highstate', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (10, '20270101005811771945', 'web1', 'returned', '2027-01-01 00:58:11.768985+00', '2027-01-01 00:58:41.768985+00', 'AC3I5UGQDAJRYFGT7ZRUBKCVW7', '2027-01-01 00:58:11.773972+00', '2027-01-01 00:58:11.777219+00', '{"test_|-health_|-health_|-nop":{"name":"health","changes":{},"result":true,"comment":"Success!","__sls__":"health","__run_num__":0,"start_time":"00:58:11.776770","duration":0.033,"__id__":"health"}}', 0, true, 'highstate', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (8, '20270101005811736833', 'server/run', 'returned', '2027-01-01 00:58:11.736951+00', '2027-01-01 00:58:41.736951+00', 'RH7JCMG3XK4HHV3OKUHA4Q2MBD', '2027-01-01 00:58:11.737943+00', '2027-01-01 00:58:11.777219+00', '{"data":{"server":{"salt_|-shop_|-shop_|-rollout":{"name":"shop","changes":{"out":"highstate","ret":{"web1":{"grains_|-shop_|-shop_|-present":{"name":"shop","changes":{"shop":"good"},"result":true,"comment":"Set grain shop to good","__sls__":"shop","__run_num__":0,"start_time":"00:58:11.763585","duration":2.764,"__id__":"shop"}}}},"result":true,"comment":"Rolled out to 1 agent in 1 wave.\nThere is no previous release: no earlier rollout of ''shop'' succeeded on web1, so it goes on without a rollback there.","rollout":{"waves":[["web1"]],"failed":[],"no_answer":[],"not_run":[],"rolled_back":[],"left_on_release":[]},"__sls__":"release","__run_num__":0,"start_time":"00:58:11.746508","duration":31.397,"__id__":"shop"}}},"outputter":"highstate","retcode":0}', 0, true, 'highstate', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (11, '20270101005811782088', 'web1', 'returned', '2027-01-01 00:58:11.782205+00', '2027-01-01 00:59:41.782205+00', 'AC3I5UGQDAJRYFGT7ZRUBKCVW7', '2027-01-01 00:58:11.783305+00', '2027-01-01 00:58:11.792445+00', '{"grains_|-tier_|-tier_|-present":{"name":"tier","changes":{"tier":"prod"},"result":true,"comment":"Set grain tier to prod","__sls__":"tier","__run_num__":0,"start_time":"00:58:11.788201","duration":2.601,"__id__":"tier"}}', 0, true, 'highstate', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (12, '20270101005811796710', 'web1', 'returned', '2027-01-01 00:58:11.796888+00', '2027-01-01 00:59:41.796888+00', 'AC3I5UGQDAJRYFGT7ZRUBKCVW7', '2027-01-01 00:58:11.798071+00', '2027-01-01 00:58:11.802361+00', '{"tier":"moved"}', 0, true, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (13, '20270101005811805079', 'server/GG4DNGRCD4U2CM2DRUA4PJYIMR', 'returned', '2027-01-01 00:58:11.805246+00', '2027-01-01 00:58:41.805246+00', 'RH7JCMG3XK4HHV3OKUHA4Q2MBD', '2027-01-01 00:58:11.806673+00', '2027-01-01 00:58:11.809708+00', 'true', 0, true, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (14, '20270101005811812228', 'server/run', 'running', '2027-01-01 00:58:11.812383+00', '2027-01-01 00:58:41.812383+00', 'RH7JCMG3XK4HHV3OKUHA4Q2MBD', '2027-01-01 00:58:11.813417+00', NULL, NULL, 0, false, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (15, '20270101005811817840', 'web1', 'returned', '2027-01-01 00:58:11.815851+00', '2027-01-01 00:58:41.815851+00', 'AC3I5UGQDAJRYFGT7ZRUBKCVW7', '2027-01-01 00:58:11.820559+00', '2027-01-01 00:58:11.821848+00', 'true', 0, true, '', false, NULL, NULL, NULL);


INSERT INTO public.tokens VALUES ('GRWMKKI2EE6WUQ2HOLERM6HGC3', 'file', 'admin', '{"groups":[],"computers":{}}', '', '2027-01-01 00:58:11.650958+00', '2027-01-01 12:58:11.650958+00', NULL);


INSERT INTO public.uptime VALUES (true, '2027-01-01 00:58:11.613428+00');


SELECT pg_catalog.setval('public.audit_seq_seq', 12, true);


SELECT pg_catalog.setval('public.events_seq_seq', 36, true);


SELECT pg_catalog.setval('public.hook_refusals_id_seq', 1, false);


SELECT pg_catalog.setval('public.messages_seq_seq', 1, false);


SELECT pg_catalog.setval('public.notices_id_seq', 1, false);


SELECT pg_catalog.setval('public.queue_items_id_seq', 1, true);


SELECT pg_catalog.setval('public.reactions_seq_seq', 1, true);


SELECT pg_catalog.setval('public.reactor_rules_seq_seq', 1, false);


SELECT pg_catalog.setval('public.releases_id_seq', 1, true);


SELECT pg_catalog.setval('public.river_job_id_seq', 3, true);


SELECT pg_catalog.setval('public.river_notification_id_seq', 1, false);


SELECT pg_catalog.setval('public.state_changes_id_seq', 2, true);


SELECT pg_catalog.setval('public.tasks_id_seq', 15, true);


ALTER TABLE ONLY public.agent_releases
    ADD CONSTRAINT agent_releases_pkey PRIMARY KEY (agent, name);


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


ALTER TABLE ONLY public.drift
    ADD CONSTRAINT drift_pkey PRIMARY KEY (agent);


ALTER TABLE ONLY public.event_cursors
    ADD CONSTRAINT event_cursors_pkey PRIMARY KEY (name);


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


ALTER TABLE ONLY public.join_tokens
    ADD CONSTRAINT join_tokens_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.joins
    ADD CONSTRAINT joins_pkey PRIMARY KEY (token, fingerprint);


ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_id_key UNIQUE (id);


ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (seq);


ALTER TABLE ONLY public.mine
    ADD CONSTRAINT mine_pkey PRIMARY KEY (agent, function);


ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.output
    ADD CONSTRAINT output_pkey PRIMARY KEY (place);


ALTER TABLE ONLY public.output
    ADD CONSTRAINT output_task_number_key UNIQUE (task, number);


ALTER TABLE ONLY public.presence
    ADD CONSTRAINT presence_pkey PRIMARY KEY (agent);


ALTER TABLE ONLY public.progress
    ADD CONSTRAINT progress_pkey PRIMARY KEY (task);


ALTER TABLE ONLY public.pruned_events
    ADD CONSTRAINT pruned_events_pkey PRIMARY KEY (only_row);


ALTER TABLE ONLY public.queue_items
    ADD CONSTRAINT queue_items_pkey PRIMARY KEY (queue, id);


ALTER TABLE ONLY public.queue_items
    ADD CONSTRAINT queue_items_queue_digest_key UNIQUE (queue, digest);


ALTER TABLE ONLY public.queues
    ADD CONSTRAINT queues_pkey PRIMARY KEY (name);


ALTER TABLE ONLY public.reactions
    ADD CONSTRAINT reactions_event_id_sls_key UNIQUE (event_id, sls);


ALTER TABLE ONLY public.reactions
    ADD CONSTRAINT reactions_pkey PRIMARY KEY (seq);


ALTER TABLE ONLY public.reactor_rules
    ADD CONSTRAINT reactor_rules_pkey PRIMARY KEY (pattern);


ALTER TABLE ONLY public.releases
    ADD CONSTRAINT releases_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.request_parts
    ADD CONSTRAINT request_parts_pkey PRIMARY KEY (agent, request, number);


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


ALTER TABLE ONLY public.run_pauses
    ADD CONSTRAINT run_pauses_pkey PRIMARY KEY (jid);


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


ALTER TABLE ONLY public.state_changes
    ADD CONSTRAINT state_changes_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_jid_agent_key UNIQUE (jid, agent);


ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.troubles
    ADD CONSTRAINT troubles_pkey PRIMARY KEY (destination, subject);


ALTER TABLE ONLY public.uptime
    ADD CONSTRAINT uptime_pkey PRIMARY KEY (only_row);


CREATE INDEX agent_releases_by_release ON public.agent_releases USING btree (release);


CREATE INDEX agents_by_version ON public.agents USING btree (version);


CREATE INDEX agents_pending ON public.agents USING btree (id) WHERE (key_state = 'pending'::text);


CREATE INDEX audit_by_age ON public.audit USING brin (happened_at);


CREATE INDEX audit_by_job ON public.audit USING btree (jid) WHERE (jid IS NOT NULL);


CREATE INDEX deliveries_by_age ON public.deliveries USING btree (created_at);


CREATE INDEX drift_drifted ON public.drift USING btree (agent) WHERE drifted;


CREATE INDEX events_by_cause ON public.events USING btree (cause_jid) WHERE (cause_jid IS NOT NULL);


CREATE INDEX events_by_original ON public.events USING btree (replay_of) WHERE (replay_of IS NOT NULL);


CREATE INDEX events_by_poster ON public.events USING btree (poster, seq) WHERE (poster IS NOT NULL);


CREATE INDEX events_not_of_jobs ON public.events USING btree (seq) INCLUDE (happened_at) WHERE (origin <> 'job'::text);


CREATE INDEX events_untaken ON public.events USING btree (happened_at) WHERE (taken_by = ''::text);


CREATE INDEX fingerprints_xact_idx ON public.fingerprints USING btree (xact);


CREATE INDEX git_pins_by_age ON public.git_pins USING btree (pinned_at);


CREATE UNIQUE INDEX instances_by_agent ON public.instances USING btree (agent) WHERE (phase <> 'terminated'::text);


CREATE INDEX jobs_by_event ON public.jobs USING btree (cause_event) WHERE (cause_event IS NOT NULL);


CREATE INDEX jobs_by_function ON public.jobs USING btree (function, jid);


CREATE INDEX jobs_by_parent ON public.jobs USING btree (parent_jid) WHERE (parent_jid IS NOT NULL);


CREATE INDEX jobs_by_user ON public.jobs USING btree (username, jid);


CREATE INDEX jobs_failed ON public.jobs USING btree (jid) INCLUDE (created_at, kind, function, parent_jid) WHERE ((status = 'failed'::text) AND (step IS NULL));


CREATE INDEX jobs_open ON public.jobs USING btree (jid) WHERE (ended_at IS NULL);


CREATE INDEX jobs_orchestrations ON public.jobs USING btree (jid) WHERE ((kind = 'runner'::text) AND (function ~~ 'state.%'::text));


CREATE INDEX jobs_unsuccessful ON public.jobs USING btree (jid) WHERE (status = ANY (ARRAY['failed'::text, 'cancelled'::text]));


CREATE INDEX messages_by_thread ON public.messages USING btree (destination, thread, seq);


CREATE INDEX messages_undelivered ON public.messages USING btree (destination, status, kind) WHERE (status <> 'delivered'::text);


CREATE INDEX output_by_job ON public.output USING btree (jid, place);


CREATE INDEX reactions_at_gate ON public.reactions USING btree (gate, seq) WHERE ((gate IS NOT NULL) AND (status = 'pending'::text));


CREATE INDEX reactions_by_cause ON public.reactions USING btree (cause_jid) WHERE (cause_jid IS NOT NULL);


CREATE INDEX reactions_failed ON public.reactions USING btree (settled_at) WHERE ((error <> ''::text) AND (replaced_by IS NULL) AND (suppressed_by <> 'own_run'::text));


CREATE INDEX reactions_pending ON public.reactions USING btree (tag, seq) WHERE (status = 'pending'::text);


CREATE INDEX reactions_through_gate ON public.reactions USING btree (gate, settled_at) WHERE ((gate IS NOT NULL) AND (status = 'dispatched'::text));


CREATE INDEX releases_by_name ON public.releases USING btree (name);


CREATE INDEX river_job_args_index ON public.river_job USING gin (args);


CREATE INDEX river_job_kind ON public.river_job USING btree (kind);


CREATE INDEX river_job_metadata_index ON public.river_job USING gin (metadata);


CREATE INDEX river_job_prioritized_fetching_index ON public.river_job USING btree (state, queue, priority, scheduled_at, id);


CREATE INDEX river_job_state_and_finalized_at_index ON public.river_job USING btree (state, finalized_at) WHERE (finalized_at IS NOT NULL);


CREATE UNIQUE INDEX river_job_unique_idx ON public.river_job USING btree (unique_key) WHERE ((unique_key IS NOT NULL) AND (unique_states IS NOT NULL) AND public.river_job_state_in_bitmask(unique_states, state));


CREATE INDEX river_notification_created_at_idx ON public.river_notification USING btree (created_at);


CREATE INDEX river_notification_topic_id_idx ON public.river_notification USING btree (topic, id);


CREATE INDEX run_steps_by_sequence ON public.run_steps USING btree (jid, sequence);


CREATE INDEX runs_awaiting_events ON public.runs USING btree (jid) WHERE (awaited_tags <> '{}'::text[]);


CREATE INDEX runs_by_lock ON public.runs USING btree (lock_name, jid) WHERE ((NOT ended) AND (lock_name <> ''::text));


CREATE INDEX state_changes_by_age ON public.state_changes USING btree (changed_at);


CREATE INDEX state_changes_by_agent ON public.state_changes USING btree (agent, id);


CREATE INDEX tasks_by_agent ON public.tasks USING btree (agent, jid);


CREATE INDEX tasks_held ON public.tasks USING btree (jid, id) WHERE (status = 'held'::text);


CREATE INDEX tasks_of_states ON public.tasks USING btree (agent, jid) WHERE ((outputter = 'highstate'::text) OR ((ended_at IS NOT NULL) AND (NOT success)));


CREATE INDEX tasks_open ON public.tasks USING btree (agent, id) WHERE (status = ANY (ARRAY['queued'::text, 'running'::text]));


CREATE INDEX tasks_unsuccessful ON public.tasks USING btree (jid, agent) INCLUDE (status, claimed_at) WHERE ((ended_at IS NOT NULL) AND (NOT ((status = 'returned'::text) AND success)));


CREATE INDEX tasks_unsuccessful_by_agent ON public.tasks USING btree (agent, jid) WHERE ((ended_at IS NOT NULL) AND (NOT ((status = 'returned'::text) AND success)));


CREATE INDEX tokens_by_expiry ON public.tokens USING btree (expires_at);


CREATE UNIQUE INDEX tokens_by_name ON public.tokens USING btree (username) WHERE (eauth = 'token'::text);


CREATE INDEX troubles_due ON public.troubles USING btree (due_at) WHERE (due_at IS NOT NULL);


ALTER TABLE ONLY public.joins
    ADD CONSTRAINT joins_token_fkey FOREIGN KEY (token) REFERENCES public.join_tokens(id) ON DELETE CASCADE;


