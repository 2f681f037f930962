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
MCowBQYDK2VwAyEAte938PjP26jXDkGYNa0qnEQ9Fbr3iXscEcY69DiHPAs=
-----END PUBLIC KEY-----
', '', '{"role":"web"}', NULL, 11);


INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-01 00:16:08.828167+00', 'file', 'admin', '127.0.0.1', 'login', true, '', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-01 00:16:08.841338+00', 'file', 'admin', '127.0.0.1', 'run', true, 'wheel key.list_all', '20270101001608835472');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-01 00:16:08.869584+00', 'file', 'admin', '127.0.0.1', 'run', true, 'wheel key.list_all', '20270101001608866430');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-01 00:16:08.89473+00', 'file', 'admin', '127.0.0.1', 'run', true, 'wheel key.list_all', '20270101001608893359');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-01 00:16:08.905+00', 'file', 'admin', '127.0.0.1', 'run', true, 'wheel key.accept', '20270101001608904072');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-01 00:16:08.912003+00', 'file', 'admin', '127.0.0.1', 'run', true, 'test.ping on web1 (glob)', '20270101001608910590');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-01 00:16:08.958759+00', 'file', 'admin', '127.0.0.1', 'run', true, 'mine.send on web1 (glob)', '20270101001608957759');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-01 00:16:08.968467+00', 'file', 'admin', '127.0.0.1', 'run', true, 'grains.setval on web1 (glob)', '20270101001608967050');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (9, '2027-01-01 00:16:09.000088+00', 'file', 'admin', '127.0.0.1', 'run', true, 'runner state.orchestrate', '20270101001608999115');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (10, '2027-01-01 00:16:09.099328+00', 'file', 'admin', '127.0.0.1', 'run', true, 'state.apply on web1 (glob)', '20270101001609098143');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (11, '2027-01-01 00:16:09.131045+00', 'file', 'admin', '127.0.0.1', 'run', true, 'grains.setval on web1 (glob)', '20270101001609128837');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (12, '2027-01-01 00:16:09.145125+00', 'file', 'admin', '127.0.0.1', 'run', true, 'runner queue.insert', '20270101001609143170');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (13, '2027-01-01 00:16:09.155063+00', 'file', 'admin', '127.0.0.1', 'run', true, 'runner state.orchestrate', '20270101001609153524');


INSERT INTO public.brine_migrations VALUES ('0001_core.sql', '2027-01-01 00:16:08.633843+00');
INSERT INTO public.brine_migrations VALUES ('0002_access.sql', '2027-01-01 00:16:08.651395+00');
INSERT INTO public.brine_migrations VALUES ('0003_runs.sql', '2027-01-01 00:16:08.655155+00');
INSERT INTO public.brine_migrations VALUES ('0004_reactor.sql', '2027-01-01 00:16:08.65867+00');
INSERT INTO public.brine_migrations VALUES ('0005_autoscale.sql', '2027-01-01 00:16:08.66227+00');
INSERT INTO public.brine_migrations VALUES ('0005_hook_refusals.sql', '2027-01-01 00:16:08.66607+00');
INSERT INTO public.brine_migrations VALUES ('0006_dashboard.sql', '2027-01-01 00:16:08.66837+00');
INSERT INTO public.brine_migrations VALUES ('0007_move.sql', '2027-01-01 00:16:08.671106+00');
INSERT INTO public.brine_migrations VALUES ('0008_retention.sql', '2027-01-01 00:16:08.676535+00');
INSERT INTO public.brine_migrations VALUES ('0009_servers.sql', '2027-01-01 00:16:08.677756+00');
INSERT INTO public.brine_migrations VALUES ('0010_hook_rule.sql', '2027-01-01 00:16:08.678256+00');
INSERT INTO public.brine_migrations VALUES ('0011_runs.sql', '2027-01-01 00:16:08.679411+00');
INSERT INTO public.brine_migrations VALUES ('0012_senders.sql', '2027-01-01 00:16:08.68217+00');
INSERT INTO public.brine_migrations VALUES ('0013_fingerprints.sql', '2027-01-01 00:16:08.682926+00');
INSERT INTO public.brine_migrations VALUES ('0016_large_results.sql', '2027-01-01 00:16:08.684768+00');
INSERT INTO public.brine_migrations VALUES ('0017_returners.sql', '2027-01-01 00:16:08.685316+00');
INSERT INTO public.brine_migrations VALUES ('0017_start_events.sql', '2027-01-01 00:16:08.686395+00');
INSERT INTO public.brine_migrations VALUES ('0018_queues.sql', '2027-01-01 00:16:08.686862+00');
INSERT INTO public.brine_migrations VALUES ('0019_operators.sql', '2027-01-01 00:16:08.689416+00');
INSERT INTO public.brine_migrations VALUES ('0020_instance_disks.sql', '2027-01-01 00:16:08.690871+00');
INSERT INTO public.brine_migrations VALUES ('0021_joining.sql', '2027-01-01 00:16:08.691632+00');
INSERT INTO public.brine_migrations VALUES ('0022_request_parts.sql', '2027-01-01 00:16:08.693705+00');
INSERT INTO public.brine_migrations VALUES ('0023_rollouts.sql', '2027-01-01 00:16:08.695424+00');
INSERT INTO public.brine_migrations VALUES ('0024_notifications.sql', '2027-01-01 00:16:08.698425+00');
INSERT INTO public.brine_migrations VALUES ('0025_output.sql', '2027-01-01 00:16:08.703411+00');
INSERT INTO public.brine_migrations VALUES ('0026_posters.sql', '2027-01-01 00:16:08.706993+00');
INSERT INTO public.brine_migrations VALUES ('0028_drift.sql', '2027-01-01 00:16:08.70766+00');
INSERT INTO public.brine_migrations VALUES ('0031_failures.sql', '2027-01-01 00:16:08.710844+00');
INSERT INTO public.brine_migrations VALUES ('0032_outcomes.sql', '2027-01-01 00:16:08.712452+00');


INSERT INTO public.drift VALUES ('web1', 'right', false, 'e3b0c44298fc1c149afbf4c8', 0, '2027-01-01 00:16:09.104255+00', '2027-01-01 00:16:09.119784+00', '2027-01-01 00:16:09.117885+00', 'null', '\x0ec85cd5f7689757bb27c9f8ad3804ee00000000000000006da4c38139848a60ae4cd45a24833eda0000000000000000bbbe3351fe93607695a1b0a7f81571ad0000000000000000000001');


INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (1, '01a2ce9a-9c83-77df-8751-27c32e9af78d', 'salt/wheel/20270101001608835472/new', '{"fun":"wheel.key.list_all","jid":"20270101001608835472","user":"admin","fun_args":[],"_stamp":"2027-01-01T00:16:08.835516"}', 'job', NULL, '20270101001608835472', '01a2ce9a-9c83-7640-b379-60c84871b95f', 0, false, '2027-01-01 00:16:08.837714+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (2, '01a2ce9a-9c96-71f5-8a9d-a6024cfd68d5', 'salt/wheel/20270101001608835472/ret', '{"fun":"wheel.key.list_all","jid":"20270101001608835472","user":"admin","fun_args":[],"return":{"minions":[],"minions_pre":[],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]},"success":true,"_stamp":"2027-01-01T00:16:08.854129"}', 'job', NULL, '20270101001608835472', '01a2ce9a-9c83-7640-b379-60c84871b95f', 0, false, '2027-01-01 00:16:08.849775+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (3, '01a2ce9a-9ca2-76dd-9003-d3638d38afa6', 'salt/wheel/20270101001608866430/new', '{"fun":"wheel.key.list_all","jid":"20270101001608866430","user":"admin","fun_args":[],"_stamp":"2027-01-01T00:16:08.866450"}', 'job', NULL, '20270101001608866430', '01a2ce9a-9ca2-75d5-8569-d5dffa489dbe', 0, false, '2027-01-01 00:16:08.867384+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (4, '01a2ce9a-9cae-7c94-adb0-a38ed3faa268', 'salt/wheel/20270101001608866430/ret', '{"fun":"wheel.key.list_all","jid":"20270101001608866430","user":"admin","fun_args":[],"return":{"minions":[],"minions_pre":[],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]},"success":true,"_stamp":"2027-01-01T00:16:08.878825"}', 'job', NULL, '20270101001608866430', '01a2ce9a-9ca2-75d5-8569-d5dffa489dbe', 0, false, '2027-01-01 00:16:08.876352+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (5, '01a2ce9a-9cb5-76a7-8725-ef91c8be0493', 'salt/auth', '{"result":true,"act":"pend","id":"web1","pub":"-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEAte938PjP26jXDkGYNa0qnEQ9Fbr3iXscEcY69DiHPAs=\n-----END PUBLIC KEY-----\n","_stamp":"2027-01-01T00:16:08.885437"}', 'system', 'web1', NULL, '01a2ce9a-9cb5-76a7-8725-ef91c8be0493', 0, false, '2027-01-01 00:16:08.884097+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (6, '01a2ce9a-9cbd-75cb-a47b-12d89ec1910f', 'salt/wheel/20270101001608893359/new', '{"fun":"wheel.key.list_all","jid":"20270101001608893359","user":"admin","fun_args":[],"_stamp":"2027-01-01T00:16:08.893380"}', 'job', NULL, '20270101001608893359', '01a2ce9a-9cbd-74f3-bc8e-a2f86691bf40', 0, false, '2027-01-01 00:16:08.893503+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (7, '01a2ce9a-9cc4-770d-ba1b-f460d59ee188', 'salt/wheel/20270101001608893359/ret', '{"fun":"wheel.key.list_all","jid":"20270101001608893359","user":"admin","fun_args":[],"return":{"minions":[],"minions_pre":["web1"],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]},"success":true,"_stamp":"2027-01-01T00:16:08.900705"}', 'job', NULL, '20270101001608893359', '01a2ce9a-9cbd-74f3-bc8e-a2f86691bf40', 0, false, '2027-01-01 00:16:08.899258+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (8, '01a2ce9a-9cc8-718f-ad03-60805a994f9e', 'salt/wheel/20270101001608904072/new', '{"fun":"wheel.key.accept","jid":"20270101001608904072","user":"admin","fun_args":[{"match":"web1"}],"_stamp":"2027-01-01T00:16:08.904102"}', 'job', NULL, '20270101001608904072', '01a2ce9a-9cc8-70a3-be22-c4e28199daef', 0, false, '2027-01-01 00:16:08.904198+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (9, '01a2ce9a-9cca-7404-b373-33b9ac9cd992', 'salt/key', '{"result":true,"act":"accept","id":"web1","_stamp":"2027-01-01T00:16:08.906264"}', 'system', 'web1', '20270101001608904072', '01a2ce9a-9cc8-70a3-be22-c4e28199daef', 0, false, '2027-01-01 00:16:08.906173+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (10, '01a2ce9a-9ccb-7a39-ade5-36dbd5ce4818', 'salt/wheel/20270101001608904072/ret', '{"fun":"wheel.key.accept","jid":"20270101001608904072","user":"admin","fun_args":[{"match":"web1"}],"return":{"minions":["web1"]},"success":true,"_stamp":"2027-01-01T00:16:08.907670"}', 'job', NULL, '20270101001608904072', '01a2ce9a-9cc8-70a3-be22-c4e28199daef', 0, false, '2027-01-01 00:16:08.90708+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (11, '01a2ce9a-9cce-79d6-aca0-c32d1b2b69be', 'salt/job/20270101001608910590/new', '{"jid":"20270101001608910590","tgt_type":"glob","tgt":"web1","user":"admin","fun":"test.ping","arg":[],"minions":["web1"],"missing":[],"_stamp":"2027-01-01T00:16:08.910645"}', 'job', NULL, '20270101001608910590', '01a2ce9a-9cce-74a4-928e-f7af55dc8f81', 0, false, '2027-01-01 00:16:08.910847+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (12, '01a2ce9a-9cd1-7a0c-b519-db470f30df88', 'salt/auth', '{"result":true,"act":"accept","id":"web1","pub":"-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEAte938PjP26jXDkGYNa0qnEQ9Fbr3iXscEcY69DiHPAs=\n-----END PUBLIC KEY-----\n","_stamp":"2027-01-01T00:16:08.913659"}', 'system', 'web1', NULL, '01a2ce9a-9cd1-7a0c-b519-db470f30df88', 0, false, '2027-01-01 00:16:08.912814+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (13, '01a2ce9a-9cd1-7a2b-aece-2cf04fee5fdf', 'minion_start', '{"id":"web1","cmd":"_minion_event","pretag":null,"data":"Minion web1 started at Fri Jan  1 00:16:08 2027","tag":"minion_start","_stamp":"2027-01-01T00:16:08.913666"}', 'agent', 'web1', NULL, '01a2ce9a-9cd1-7a2b-aece-2cf04fee5fdf', 0, false, '2027-01-01 00:16:08.912814+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (14, '01a2ce9a-9cd1-7a37-87a4-1549fd25d792', 'salt/minion/web1/start', '{"id":"web1","cmd":"_minion_event","pretag":null,"data":"Minion web1 started at Fri Jan  1 00:16:08 2027","tag":"salt/minion/web1/start","_stamp":"2027-01-01T00:16:08.913669"}', 'agent', 'web1', NULL, '01a2ce9a-9cd1-7a37-87a4-1549fd25d792', 0, false, '2027-01-01 00:16:08.912814+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (15, '01a2ce9a-9cda-73a7-bea5-8b77372496e8', 'salt/job/20270101001608910590/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":true,"retcode":0,"jid":"20270101001608910590","fun":"test.ping","fun_args":[],"user":"admin","_stamp":"2027-01-01T00:16:08.922240"}', 'job', 'web1', '20270101001608910590', '01a2ce9a-9cce-74a4-928e-f7af55dc8f81', 0, false, '2027-01-01 00:16:08.921389+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (16, '01a2ce9a-9cdd-781c-961b-72e174ec7cf8', 'salt/netapi/hook/note', '{"body":"{\"note\":\"007 é\"}","post":{"note":"007 é"},"headers":{"Accept":"application/json","Accept-Encoding":"gzip","Connection":"close","Content-Length":"17","Content-Type":"application/json","User-Agent":"Go-http-client/1.1","Withheld-Headers":"X-Auth-Token","Host":"127.0.0.1:29288","Remote-Addr":"127.0.0.1"},"_stamp":"2027-01-01T00:16:08.925532"}', 'hook', NULL, NULL, '01a2ce9a-9cdd-781c-961b-72e174ec7cf8', 0, false, '2027-01-01 00:16:08.926889+00', NULL, NULL, 'file:admin', NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (17, '01a2ce9a-9ce6-74c9-b857-56530e796a8f', 'salt/job/20270101001608934299/new', '{"jid":"20270101001608934299","tgt_type":"glob","tgt":"web1","user":"Reactor","fun":"test.echo","arg":[{"$brine:text":["007 é",[0,6,0,null]]}],"minions":["web1"],"missing":[],"_stamp":"2027-01-01T00:16:08.934314"}', 'job', NULL, '20270101001608934299', '01a2ce9a-9cdd-781c-961b-72e174ec7cf8', 1, false, '2027-01-01 00:16:08.93512+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (18, '01a2ce9a-9cee-7b04-9fd2-547ee55995af', 'salt/job/20270101001608934299/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":{"$brine:text":["007 é",[0,6,0,null]]},"retcode":0,"jid":"20270101001608934299","fun":"test.echo","fun_args":[{"$brine:text":["007 é",[0,6,0,null]]}],"user":"Reactor","_stamp":"2027-01-01T00:16:08.942722"}', 'job', 'web1', '20270101001608934299', '01a2ce9a-9cdd-781c-961b-72e174ec7cf8', 1, false, '2027-01-01 00:16:08.941986+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (19, '01a2ce9a-9cfd-7be2-be0d-d065754e1bae', 'salt/job/20270101001608957759/new', '{"jid":"20270101001608957759","tgt_type":"glob","tgt":"web1","user":"admin","fun":"mine.send","arg":["test.echo","kept"],"minions":["web1"],"missing":[],"_stamp":"2027-01-01T00:16:08.957779"}', 'job', NULL, '20270101001608957759', '01a2ce9a-9cfd-75ae-8bea-659f8c5fbcdb', 0, false, '2027-01-01 00:16:08.957919+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (20, '01a2ce9a-9d03-7024-b842-387db4066c50', 'salt/job/20270101001608957759/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":true,"retcode":0,"jid":"20270101001608957759","fun":"mine.send","fun_args":["test.echo","kept"],"user":"admin","_stamp":"2027-01-01T00:16:08.963010"}', 'job', 'web1', '20270101001608957759', '01a2ce9a-9cfd-75ae-8bea-659f8c5fbcdb', 0, false, '2027-01-01 00:16:08.962381+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (21, '01a2ce9a-9d07-711f-a7d6-899463b1aa7d', 'salt/job/20270101001608967050/new', '{"jid":"20270101001608967050","tgt_type":"glob","tgt":"web1","user":"admin","fun":"grains.setval","arg":["colour","blue"],"minions":["web1"],"missing":[],"_stamp":"2027-01-01T00:16:08.967074"}', 'job', NULL, '20270101001608967050', '01a2ce9a-9d06-79ec-99e1-81a783d642cc', 0, false, '2027-01-01 00:16:08.967274+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (22, '01a2ce9a-9d24-754c-a82b-267187f2fa97', 'salt/job/20270101001608967050/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":{"colour":"blue"},"retcode":0,"jid":"20270101001608967050","fun":"grains.setval","fun_args":["colour","blue"],"user":"admin","_stamp":"2027-01-01T00:16:08.996348"}', 'job', 'web1', '20270101001608967050', '01a2ce9a-9d06-79ec-99e1-81a783d642cc', 0, false, '2027-01-01 00:16:08.995165+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (23, '01a2ce9a-9d27-71fe-92f7-a46bf4eafe79', 'salt/run/20270101001608999115/new', '{"fun":"runner.state.orchestrate","jid":"20270101001608999115","user":"admin","fun_args":[{"mods":"release","pillar":{"version":"good"}}],"_stamp":"2027-01-01T00:16:08.999131"}', 'job', NULL, '20270101001608999115', '01a2ce9a-9d27-7126-a261-86d50c879ae3', 0, false, '2027-01-01 00:16:08.999341+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (24, '01a2ce9a-9d4d-7b3e-96e3-3271d054ef74', 'salt/job/20270101001609037725/new', '{"jid":"20270101001609037725","tgt_type":"list","tgt":["web1"],"user":"admin","fun":"state.sls","arg":["shop",{"pillar":{"version":"good"},"__kwarg__":true}],"minions":["web1"],"missing":[],"_stamp":"2027-01-01T00:16:09.037737"}', 'job', NULL, '20270101001609037725', '01a2ce9a-9d27-7126-a261-86d50c879ae3', 0, false, '2027-01-01 00:16:09.034027+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (25, '01a2ce9a-9d75-732c-bf85-8ef6b5c19d56', 'salt/job/20270101001609037725/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":{"grains_|-shop_|-shop_|-present":{"name":"shop","changes":{"shop":"good"},"result":true,"comment":"Set grain shop to good","__sls__":"shop","__run_num__":0,"start_time":"00:16:09.054310","duration":8.867,"__id__":"shop"}},"retcode":0,"jid":"20270101001609037725","fun":"state.sls","fun_args":["shop",{"pillar":{"version":"good"}}],"user":"admin","out":"highstate","_stamp":"2027-01-01T00:16:09.077208"}', 'job', 'web1', '20270101001609037725', '01a2ce9a-9d27-7126-a261-86d50c879ae3', 0, false, '2027-01-01 00:16:09.071091+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (26, '01a2ce9a-9d75-75ed-b66a-47533dec43b8', 'salt/job/20270101001609077381/new', '{"jid":"20270101001609077381","tgt_type":"list","tgt":["web1"],"user":"admin","fun":"state.sls","arg":["health",{"pillar":{"version":"good"},"__kwarg__":true}],"minions":["web1"],"missing":[],"_stamp":"2027-01-01T00:16:09.077388"}', 'job', NULL, '20270101001609077381', '01a2ce9a-9d27-7126-a261-86d50c879ae3', 0, false, '2027-01-01 00:16:09.071091+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (27, '01a2ce9a-9d82-7508-a751-3639efe8e3fa', 'salt/job/20270101001609077381/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":{"test_|-health_|-health_|-nop":{"name":"health","changes":{},"result":true,"comment":"Success!","__sls__":"health","__run_num__":0,"start_time":"00:16:09.087646","duration":0.067,"__id__":"health"}},"retcode":0,"jid":"20270101001609077381","fun":"state.sls","fun_args":["health",{"pillar":{"version":"good"}}],"user":"admin","out":"highstate","_stamp":"2027-01-01T00:16:09.090330"}', 'job', 'web1', '20270101001609077381', '01a2ce9a-9d27-7126-a261-86d50c879ae3', 0, false, '2027-01-01 00:16:09.089022+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (28, '01a2ce9a-9d86-7175-9b8c-d22ec40f0ecd', 'salt/run/20270101001608999115/ret', '{"fun":"runner.state.orchestrate","jid":"20270101001608999115","user":"admin","fun_args":[{"mods":"release","pillar":{"version":"good"}}],"return":{"data":{"server":{"salt_|-shop_|-shop_|-rollout":{"name":"shop","changes":{"out":"highstate","ret":{"web1":{"grains_|-shop_|-shop_|-present":{"name":"shop","changes":{"shop":"good"},"result":true,"comment":"Set grain shop to good","__sls__":"shop","__run_num__":0,"start_time":"00:16:09.054310","duration":8.867,"__id__":"shop"}}}},"result":true,"comment":"Rolled out to 1 agent in 1 wave.\nThere is no previous release: no earlier rollout of ''shop'' succeeded on web1, so it goes on without a rollback there.","rollout":{"waves":[["web1"]],"failed":[],"no_answer":[],"not_run":[],"rolled_back":[],"left_on_release":[]},"__sls__":"release","__run_num__":0,"start_time":"00:16:09.020714","duration":69.365,"__id__":"shop"}}},"outputter":"highstate","retcode":0},"success":true,"_stamp":"2027-01-01T00:16:09.094096"}', 'job', NULL, '20270101001608999115', '01a2ce9a-9d27-7126-a261-86d50c879ae3', 0, false, '2027-01-01 00:16:09.089022+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (29, '01a2ce9a-9d8a-730a-be58-380eebd3f4a9', 'salt/job/20270101001609098143/new', '{"jid":"20270101001609098143","tgt_type":"glob","tgt":"web1","user":"admin","fun":"state.apply","arg":[],"minions":["web1"],"missing":[],"_stamp":"2027-01-01T00:16:09.098200"}', 'job', NULL, '20270101001609098143', '01a2ce9a-9d89-7bf8-8805-8433c4e9e460', 0, false, '2027-01-01 00:16:09.098371+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (30, '01a2ce9a-9da4-71e1-85dd-6d16c7bddbdf', 'salt/job/20270101001609098143/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":{"grains_|-tier_|-tier_|-present":{"name":"tier","changes":{"tier":"prod"},"result":true,"comment":"Set grain tier to prod","__sls__":"tier","__run_num__":0,"start_time":"00:16:09.112666","duration":5.18,"__id__":"tier"}},"retcode":0,"jid":"20270101001609098143","fun":"state.apply","fun_args":[],"user":"admin","out":"highstate","_stamp":"2027-01-01T00:16:09.124124"}', 'job', 'web1', '20270101001609098143', '01a2ce9a-9d89-7bf8-8805-8433c4e9e460', 0, false, '2027-01-01 00:16:09.119784+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (31, '01a2ce9a-9da8-7d14-b76b-25013f9e44f4', 'salt/job/20270101001609128837/new', '{"jid":"20270101001609128837","tgt_type":"glob","tgt":"web1","user":"admin","fun":"grains.setval","arg":["tier","moved"],"minions":["web1"],"missing":[],"_stamp":"2027-01-01T00:16:09.128857"}', 'job', NULL, '20270101001609128837', '01a2ce9a-9da8-7934-9f8c-083167e12825', 0, false, '2027-01-01 00:16:09.129471+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (32, '01a2ce9a-9db4-72eb-a11f-56ab14dc9b47', 'salt/job/20270101001609128837/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":{"tier":"moved"},"retcode":0,"jid":"20270101001609128837","fun":"grains.setval","fun_args":["tier","moved"],"user":"admin","_stamp":"2027-01-01T00:16:09.140192"}', 'job', 'web1', '20270101001609128837', '01a2ce9a-9da8-7934-9f8c-083167e12825', 0, false, '2027-01-01 00:16:09.139243+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (33, '01a2ce9a-9db7-72e5-8f0d-3f87e712a05f', 'salt/run/20270101001609143170/new', '{"fun":"runner.queue.insert","jid":"20270101001609143170","user":"admin","fun_args":[{"items":"kept","queue":"todo"}],"_stamp":"2027-01-01T00:16:09.143190"}', 'job', NULL, '20270101001609143170', '01a2ce9a-9db7-7206-99c4-9fee31fb2dfc', 0, false, '2027-01-01 00:16:09.143297+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (34, '01a2ce9a-9dbe-7034-8680-4764ded952d5', 'salt/run/20270101001609143170/ret', '{"fun":"runner.queue.insert","jid":"20270101001609143170","user":"admin","fun_args":[{"items":"kept","queue":"todo"}],"return":true,"success":true,"_stamp":"2027-01-01T00:16:09.150014"}', 'job', NULL, '20270101001609143170', '01a2ce9a-9db7-7206-99c4-9fee31fb2dfc', 0, false, '2027-01-01 00:16:09.1493+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (35, '01a2ce9a-9dc1-783a-b6db-966669de6dcd', 'salt/run/20270101001609153524/new', '{"fun":"runner.state.orchestrate","jid":"20270101001609153524","user":"admin","fun_args":[{"mods":"gated"}],"_stamp":"2027-01-01T00:16:09.153539"}', 'job', NULL, '20270101001609153524', '01a2ce9a-9dc1-7773-b7cb-84d89ab26855', 0, false, '2027-01-01 00:16:09.154037+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (36, '01a2ce9a-9dc8-749d-9e6f-8b866f9e44bf', 'salt/job/20270101001609160295/new', '{"jid":"20270101001609160295","tgt_type":"glob","tgt":"web1","user":"admin","fun":"test.ping","arg":[],"minions":["web1"],"missing":[],"_stamp":"2027-01-01T00:16:09.160302"}', 'job', NULL, '20270101001609160295', '01a2ce9a-9dc1-7773-b7cb-84d89ab26855', 0, false, '2027-01-01 00:16:09.159652+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (37, '01a2ce9a-9dce-7b5c-a3b1-3e6f702f3ba0', 'salt/job/20270101001609160295/ret/web1', '{"cmd":"_return","id":"web1","success":true,"return":true,"retcode":0,"jid":"20270101001609160295","fun":"test.ping","fun_args":[],"user":"admin","_stamp":"2027-01-01T00:16:09.166745"}', 'job', 'web1', '20270101001609160295', '01a2ce9a-9dc1-7773-b7cb-84d89ab26855', 0, false, '2027-01-01 00:16:09.166023+00', NULL, NULL, NULL, NULL);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (38, '01a2ce9a-9dce-7cb8-a1cd-28258abd6635', 'brine/run/20270101001609153524/approval/waiting', '{"name":"ask","approvers":[],"user":"admin","jid":"20270101001609153524","step":"ask","_stamp":"2027-01-01T00:16:09.166834"}', 'job', NULL, '20270101001609153524', '01a2ce9a-9dc1-7773-b7cb-84d89ab26855', 0, false, '2027-01-01 00:16:09.166023+00', NULL, NULL, NULL, NULL);


INSERT INTO public.fleet_version VALUES (true, 12);


INSERT INTO public.jobs VALUES ('20270101001608835472', 'wheel', 'key.list_all', '[]', '{}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ce9a-9c83-7640-b379-60c84871b95f', 0, '2027-01-01 00:16:08.837714+00', '2027-01-01 00:16:08.849775+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101001608866430', 'wheel', 'key.list_all', '[]', '{}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ce9a-9ca2-75d5-8569-d5dffa489dbe', 0, '2027-01-01 00:16:08.867384+00', '2027-01-01 00:16:08.876352+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101001608893359', 'wheel', 'key.list_all', '[]', '{}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ce9a-9cbd-74f3-bc8e-a2f86691bf40', 0, '2027-01-01 00:16:08.893503+00', '2027-01-01 00:16:08.899258+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101001608904072', 'wheel', 'key.accept', '[]', '{"match":"web1"}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ce9a-9cc8-70a3-be22-c4e28199daef', 0, '2027-01-01 00:16:08.904198+00', '2027-01-01 00:16:08.90708+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101001608910590', 'module', 'test.ping', '[]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:01:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ce9a-9cce-74a4-928e-f7af55dc8f81', 0, '2027-01-01 00:16:08.910847+00', '2027-01-01 00:16:08.921389+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101001608934299', 'module', 'test.echo', '[{"$brine:text":["007 é",[0,6,0,null]]}]', '{}', '"web1"', 'glob', 'null', 'Reactor', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, '01a2ce9a-9cdd-781c-961b-72e174ec7cf8', NULL, NULL, '01a2ce9a-9cdd-781c-961b-72e174ec7cf8', 1, '2027-01-01 00:16:08.93512+00', '2027-01-01 00:16:08.941986+00', '', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101001608957759', 'module', 'mine.send', '["test.echo","kept"]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:01:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ce9a-9cfd-75ae-8bea-659f8c5fbcdb', 0, '2027-01-01 00:16:08.957919+00', '2027-01-01 00:16:08.962381+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101001608967050', 'module', 'grains.setval', '["colour","blue"]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:01:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ce9a-9d06-79ec-99e1-81a783d642cc', 0, '2027-01-01 00:16:08.967274+00', '2027-01-01 00:16:08.995165+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101001609037725', 'module', 'state.sls', '["shop"]', '{"pillar":{"version":"good"}}', '["web1"]', 'list', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, '20270101001608999115', 'shop', '01a2ce9a-9d27-7126-a261-86d50c879ae3', 0, '2027-01-01 00:16:09.034027+00', '2027-01-01 00:16:09.071091+00', '', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101001609077381', 'module', 'state.sls', '["health"]', '{"pillar":{"version":"good"}}', '["web1"]', 'list', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, '20270101001608999115', 'shop', '01a2ce9a-9d27-7126-a261-86d50c879ae3', 0, '2027-01-01 00:16:09.071091+00', '2027-01-01 00:16:09.089022+00', '', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101001608999115', 'runner', 'state.orchestrate', '[]', '{"mods":"release","pillar":{"version":"good"}}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ce9a-9d27-7126-a261-86d50c879ae3', 0, '2027-01-01 00:16:08.999341+00', '2027-01-01 00:16:09.089022+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101001609098143', 'module', 'state.apply', '[]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:01:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ce9a-9d89-7bf8-8805-8433c4e9e460', 0, '2027-01-01 00:16:09.098371+00', '2027-01-01 00:16:09.119784+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101001609128837', 'module', 'grains.setval', '["tier","moved"]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:01:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ce9a-9da8-7934-9f8c-083167e12825', 0, '2027-01-01 00:16:09.129471+00', '2027-01-01 00:16:09.139243+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101001609143170', 'runner', 'queue.insert', '[]', '{"items":"kept","queue":"todo"}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, NULL, NULL, '01a2ce9a-9db7-7206-99c4-9fee31fb2dfc', 0, '2027-01-01 00:16:09.143297+00', '2027-01-01 00:16:09.1493+00', 'file', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101001609160295', 'module', 'test.ping', '[]', '{}', '"web1"', 'glob', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'succeeded', 0, 0, NULL, '20270101001609153524', 'before', '01a2ce9a-9dc1-7773-b7cb-84d89ab26855', 0, '2027-01-01 00:16:09.159652+00', '2027-01-01 00:16:09.166023+00', '', NULL, NULL, false, 0, false, NULL);
INSERT INTO public.jobs VALUES ('20270101001609153524', 'runner', 'state.orchestrate', '[]', '{"mods":"gated"}', '""', '', 'null', 'admin', '{}', '00:00:30', 0, '00:00:00', false, 'waiting', 1, 0, NULL, NULL, NULL, '01a2ce9a-9dc1-7773-b7cb-84d89ab26855', 0, '2027-01-01 00:16:09.154037+00', NULL, 'file', NULL, NULL, false, 0, false, NULL);


INSERT INTO public.mine VALUES ('web1', 'test.echo', '"kept"', 'null', '');


INSERT INTO public.output_end VALUES (0);


INSERT INTO public.presence VALUES ('server/GOGYQR5SJS2YO5YHCQZRJX4GND', 'JNIY4M33STNTPVX2JBNDNVZRHJ', false, '2027-01-01 00:16:08.764608+00', '00:00:00', 'BTBT7F7TG2ERFQKYQ5ZTWZGHM3', '', 'devel', 3, '{}', '2027-01-01 00:16:08.764608+00');
INSERT INTO public.presence VALUES ('web1', 'JNIY4M33STNTPVX2JBNDNVZRHJ', false, '2027-01-01 00:16:08.912814+00', '00:00:00', '4NZOOINDJKQHMZPOLJT43TJXM2', '', 'devel', 3, '{}', '2027-01-01 00:16:08.912814+00');


INSERT INTO public.pruned_events VALUES (true, 0);


INSERT INTO public.queue_items OVERRIDING SYSTEM VALUE VALUES ('todo', 1, '\x4cb7a5ce5c08a57513438c0de18bb935ec68aba9f3871778a6471373aee1c301', '"kept"');


INSERT INTO public.queues VALUES ('todo', 1, 6);


INSERT INTO public.reactions OVERRIDING SYSTEM VALUE VALUES (1, '01a2ce9a-9cdd-781c-961b-72e174ec7cf8', 'salt/netapi/hook/note', 'salt://note.sls', '{}', 'dispatched', '', '{20270101001608934299}', '2027-01-01 00:16:08.93512+00', NULL, NULL, NULL, '', NULL, 'user file:admin');


INSERT INTO public.releases OVERRIDING SYSTEM VALUE VALUES (1, 'shop', '20270101001608999115', '{"function":"state.sls","args":["shop"],"kwargs":{"pillar":{"version":"good"}}}', '{}');


INSERT INTO public.river_job VALUES (2, 'completed', 1, 25, '2027-01-01 00:16:08.995933+00', '2027-01-01 00:16:08.990714+00', '2027-01-01 00:16:09.00821+00', '2027-01-01 00:16:08.990418+00', 1, '{}', '{JNIY4M33STNTPVX2JBNDNVZRHJ}', NULL, 'prune', '{"periodic": true}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (1, 'completed', 1, 25, '2027-01-01 00:16:09.019684+00', '2027-01-01 00:16:08.926889+00', '2027-01-01 00:16:09.021931+00', '2027-01-01 00:16:08.926889+00', 1, '{"tag": "salt/netapi/hook/note", "sender": "user file:admin"}', '{JNIY4M33STNTPVX2JBNDNVZRHJ}', NULL, 'react', '{}', 'react', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (3, 'completed', 1, 25, '2027-01-01 00:16:09.027597+00', '2027-01-01 00:16:09.023284+00', '2027-01-01 00:16:09.040694+00', '2027-01-01 00:16:09.023284+00', 1, '{"jid": "20270101001608999115", "step": 0, "ticket": 2200180417258964732}', '{JNIY4M33STNTPVX2JBNDNVZRHJ}', NULL, 'advance_step', '{}', 'steps', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (4, 'scheduled', 0, 25, '2027-01-01 00:16:09.170723+00', '2027-01-01 00:16:09.169161+00', NULL, '2122-01-25 05:35:59.167344+00', 1, '{"jid": "20270101001609153524", "watcher": 8477608113008631445}', '{JNIY4M33STNTPVX2JBNDNVZRHJ}', NULL, 'advance_run', '{"snoozes": 1}', 'default', '{}', NULL, NULL);


INSERT INTO public.river_migration VALUES ('main', 1, '2027-01-01 00:16:08.579244+00');
INSERT INTO public.river_migration VALUES ('main', 2, '2027-01-01 00:16:08.587432+00');
INSERT INTO public.river_migration VALUES ('main', 3, '2027-01-01 00:16:08.599236+00');
INSERT INTO public.river_migration VALUES ('main', 4, '2027-01-01 00:16:08.600976+00');
INSERT INTO public.river_migration VALUES ('main', 5, '2027-01-01 00:16:08.607759+00');
INSERT INTO public.river_migration VALUES ('main', 6, '2027-01-01 00:16:08.619771+00');
INSERT INTO public.river_migration VALUES ('main', 7, '2027-01-01 00:16:08.623035+00');
INSERT INTO public.river_migration VALUES ('main', 8, '2027-01-01 00:16:08.633097+00');


INSERT INTO public.river_queue VALUES ('react', '2027-01-01 00:16:08.747962+00', '{}', NULL, '2027-01-01 00:16:08.747962+00');
INSERT INTO public.river_queue VALUES ('default', '2027-01-01 00:16:08.749277+00', '{}', NULL, '2027-01-01 00:16:08.749277+00');
INSERT INTO public.river_queue VALUES ('pillar_steps', '2027-01-01 00:16:08.750143+00', '{}', NULL, '2027-01-01 00:16:08.750143+00');
INSERT INTO public.river_queue VALUES ('steps', '2027-01-01 00:16:08.752332+00', '{}', NULL, '2027-01-01 00:16:08.752332+00');


INSERT INTO public.run_steps VALUES ('20270101001608999115', 0, 5, 'shop', 'salt.rollout', 'succeeded', true, 'Rolled out to 1 agent in 1 wave.
There is no previous release: no earlier rollout of ''shop'' succeeded on web1, so it goes on without a rollback there.', '{20270101001609037725,20270101001609077381}', '2027-01-01 00:16:09.020714+00', '2027-01-01 00:16:09.090079+00', '{"phase":2,"result":{"verdict":1,"comment":"Rolled out to 1 agent in 1 wave.\nThere is no previous release: no earlier rollout of ''shop'' succeeded on web1, so it goes on without a rollback there.","changes":{"out":"highstate","ret":{"web1":{"grains_|-shop_|-shop_|-present":{"name":"shop","changes":{"shop":"good"},"result":true,"comment":"Set grain shop to good","__sls__":"shop","__run_num__":0,"start_time":"00:16:09.054310","duration":8.867,"__id__":"shop"}}}},"extra":{"rollout":{"waves":[["web1"]],"failed":[],"no_answer":[],"not_run":[],"rolled_back":[],"left_on_release":[]}},"started":"2027-01-01T00:16:09.020714Z","duration":69365000},"started_at":"2027-01-01T00:16:09.020714Z","ended_at":"2027-01-01T00:16:09.090079Z","all_jids":["20270101001609037725","20270101001609077381"],"cursor":23,"agents":["web1"],"bytes":222,"rollout":{"waves":[{"agents":[{"id":"web1","reached":true,"passed":true}],"apply_jid":"20270101001609037725","check_jid":"20270101001609077381"}],"at":0,"phase":"over","release":1,"budget":0,"notices":["There is no previous release: no earlier rollout of ''shop'' succeeded on web1, so it goes on without a rollback there."],"has_rollback":true}}', false);
INSERT INTO public.run_steps VALUES ('20270101001609153524', 0, 3, 'before', 'salt.function', 'succeeded', true, 'Function ran successfully. Function test.ping ran on web1.', '{20270101001609160295}', '2027-01-01 00:16:09.160182+00', '2027-01-01 00:16:09.166445+00', '{"phase":2,"result":{"verdict":1,"comment":"Function ran successfully. Function test.ping ran on web1.","changes":{"ret":{"web1":true}},"extra":{"__jid__":"20270101001609160295"},"started":"2027-01-01T00:16:09.160182Z","duration":6263000},"started_at":"2027-01-01T00:16:09.160182Z","ended_at":"2027-01-01T00:16:09.166445Z","all_jids":["20270101001609160295"],"cursor":35,"agents":["web1"],"bytes":4,"work":["20270101001609160295"]}', false);
INSERT INTO public.run_steps VALUES ('20270101001609153524', 1, 3, 'ask', 'salt.approval', 'waiting', false, '', '{}', '2027-01-01 00:16:09.166445+00', NULL, '{"phase":1,"started_at":"2027-01-01T00:16:09.166445Z","stage":"work","wake_at":"2122-01-25T05:36:09.166445Z","approval":true}', false);


INSERT INTO public.runs VALUES ('20270101001608999115', '{"steps":[{"chunk":{"index":0,"state":"salt","fun":"rollout","id":"shop","sls":"release","env":"base","file":"release.sls","line":1,"low":{"state":"salt","name":"shop","__orchestration_jid__":"20270101001608999115","__sls__":"release","__env__":"base","__id__":"shop","tgt":"web1","sls":"shop","pillar":{"version":"good"},"check":"health","rollback":"previous","order":10000,"fun":"rollout"}}}],"server":"server","user":"admin","saltenv":"base","pillar":{"version":"good"},"lock_timeout":86400000000000}', 'server/GOGYQR5SJS2YO5YHCQZRJX4GND', 3231003727283688105, 5, 23, 26, 0, NULL, '', true, '2027-01-01 00:16:09.015433+00', true, false, '{}', '{}');
INSERT INTO public.runs VALUES ('20270101001609153524', '{"steps":[{"chunk":{"index":0,"state":"salt","fun":"function","id":"before","sls":"gated","env":"base","file":"gated.sls","line":1,"low":{"state":"salt","name":"test.ping","__orchestration_jid__":"20270101001609153524","__sls__":"gated","__env__":"base","__id__":"before","tgt":"web1","order":10000,"fun":"function"}}},{"chunk":{"index":1,"state":"salt","fun":"approval","id":"ask","sls":"gated","env":"base","file":"gated.sls","line":2,"low":{"state":"salt","name":"ask","__orchestration_jid__":"20270101001609153524","__sls__":"gated","__env__":"base","__id__":"ask","timeout":3000000000,"order":10001,"fun":"approval"}}},{"chunk":{"index":2,"state":"salt","fun":"function","id":"after","sls":"gated","env":"base","file":"gated.sls","line":3,"low":{"state":"salt","name":"test.echo","__orchestration_jid__":"20270101001609153524","__sls__":"gated","__env__":"base","__id__":"after","tgt":"web1","arg":["carried on"],"order":10002,"fun":"function"}}}],"server":"server","user":"admin","saltenv":"base","pillar":{},"lock_timeout":86400000000000}', 'server/GOGYQR5SJS2YO5YHCQZRJX4GND', 8844337638077794428, 3, 35, 38, 8477608113008631445, '2122-01-25 05:36:09.166445+00', '', true, '2027-01-01 00:16:09.159652+00', false, false, '{}', '{}');


INSERT INTO public.secrets VALUES ('tls', '\x2d2d2d2d2d424547494e2043455254494649434154452d2d2d2d2d0a4d4949426844434341536d67417749424167495541514e43694c6c4b4a4a395255687331573779754d664655462b3877436759494b6f5a497a6a3045417749770a4544454f4d4177474131554541784d46596e4a70626d55774942634e4d6a59784d6a4d784d4441784e6a4134576867504d6a41314e7a41784d4445774d4445320a4d4468614d424178446a414d42674e5642414d5442574a796157356c4d466b77457759484b6f5a497a6a3043415159494b6f5a497a6a304441516344516741450a6d73674a4b71472b5347624541426a6b5a7739324c4d4f6a2f445571725163347a3236356a4f6e7567487271794f2b3834476d62364b76457862494e67724e4c0a7258385146747967436c6a6f6867514777346437674b4e664d46307744675944565230504151482f42415144416765414d424d47413155644a51514d4d416f470a434373474151554642774d424d44594741315564455151764d43324343577876593246736147397a644949456332467364494943646d324842483841414147480a454141414141414141414141414141414141414141414577436759494b6f5a497a6a3045417749445351417752674968414f32354f796e554949367a5738556d0a4f62537968363132466d65536a796a3043596f4b7a545275736577334169454169574970496f5935415669316d357777695050567532574e415757476543594f0a52567855703245494330343d0a2d2d2d2d2d454e442043455254494649434154452d2d2d2d2d0a2d2d2d2d2d424547494e2050524956415445204b45592d2d2d2d2d0a4d494748416745414d424d4742797147534d34394167454743437147534d34394177454842473077617749424151516732545650746d386454776a734e794e480a527643495837577330784b4f6141663352466133477342732f57536852414e434141536179416b716f6235495a735141474f526e44335973773650384e5371740a427a6a5062726d4d366536416575724937377a67615a766f71385446736732437330757466784157334b414b574f694742416244683375410a2d2d2d2d2d454e442050524956415445204b45592d2d2d2d2d0a');
INSERT INTO public.secrets VALUES ('token signing key', '\x943fd8bee7c43fa1b569f2268b8eebeb0ccd5f4c14d1305fe7a822820f33f388');


INSERT INTO public.servers VALUES ('JNIY4M33STNTPVX2JBNDNVZRHJ', 'server/1', '2027-01-01 00:16:08.736957+00', NULL);


INSERT INTO public.state_changes OVERRIDING SYSTEM VALUE VALUES (1, 'web1', '2027-01-01 00:16:09.071091+00', 'intended', false, 'shop', 'shop', 'grains.present', 'shop', 'shop.sls:1', '20270101001609037725', 'state.sls', 'admin', '', '', '{"shop":"good"}');
INSERT INTO public.state_changes OVERRIDING SYSTEM VALUE VALUES (2, 'web1', '2027-01-01 00:16:09.119784+00', 'intended', false, 'tier', 'tier', 'grains.present', 'tier', 'tier.sls:1', '20270101001609098143', 'state.apply', 'admin', '', '', '{"tier":"prod"}');


INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (1, '20270101001608835472', 'server/GOGYQR5SJS2YO5YHCQZRJX4GND', 'returned', '2027-01-01 00:16:08.837714+00', '2027-01-01 00:16:38.837714+00', 'BTBT7F7TG2ERFQKYQ5ZTWZGHM3', '2027-01-01 00:16:08.844755+00', '2027-01-01 00:16:08.849775+00', '{"minions":[],"minions_pre":[],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]}', 0, true, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (2, '20270101001608866430', 'server/GOGYQR5SJS2YO5YHCQZRJX4GND', 'returned', '2027-01-01 00:16:08.867384+00', '2027-01-01 00:16:38.867384+00', 'BTBT7F7TG2ERFQKYQ5ZTWZGHM3', '2027-01-01 00:16:08.870718+00', '2027-01-01 00:16:08.876352+00', '{"minions":[],"minions_pre":[],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]}', 0, true, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (3, '20270101001608893359', 'server/GOGYQR5SJS2YO5YHCQZRJX4GND', 'returned', '2027-01-01 00:16:08.893503+00', '2027-01-01 00:16:38.893503+00', 'BTBT7F7TG2ERFQKYQ5ZTWZGHM3', '2027-01-01 00:16:08.89694+00', '2027-01-01 00:16:08.899258+00', '{"minions":[],"minions_pre":["web1"],"minions_rejected":[],"minions_denied":[],"local":["master.pub"]}', 0, true, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (4, '20270101001608904072', 'server/GOGYQR5SJS2YO5YHCQZRJX4GND', 'returned', '2027-01-01 00:16:08.904198+00', '2027-01-01 00:16:38.904198+00', 'BTBT7F7TG2ERFQKYQ5ZTWZGHM3', '2027-01-01 00:16:08.905421+00', '2027-01-01 00:16:08.90708+00', '{"minions":["web1"]}', 0, true, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (5, '20270101001608910590', 'web1', 'returned', '2027-01-01 00:16:08.910847+00', '2027-01-01 00:17:38.910847+00', '4NZOOINDJKQHMZPOLJT43TJXM2', '2027-01-01 00:16:08.919527+00', '2027-01-01 00:16:08.921389+00', 'true', 0, true, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (6, '20270101001608934299', 'web1', 'returned', '2027-01-01 00:16:08.93512+00', '2027-01-01 00:16:38.93512+00', '4NZOOINDJKQHMZPOLJT43TJXM2', '2027-01-01 00:16:08.938981+00', '2027-01-01 00:16:08.941986+00', '{"$brine:text":["007 é",[0,6,0,null]]}', 0, true, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (7, '20270101001608957759', 'web1', 'returned', '2027-01-01 00:16:08.957919+00', '2027-01-01 00:17:38.957919+00', '4NZOOINDJKQHMZPOLJT43TJXM2', '2027-01-01 00:16:08.959717+00', '2027-01-01 00:16:08.962381+00', 'true', 0, true, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (8, '20270101001608967050', 'web1', 'returned', '2027-01-01 00:16:08.967274+00', '2027-01-01 00:17:38.967274+00', '4NZOOINDJKQHMZPOLJT43TJXM2', '2027-01-01 00:16:08.980288+00', '2027-01-01 00:16:08.995165+00', '{"colour":"blue"}', 0, true, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (10, '20270101001609037725', 'web1', 'returned', '2027-01-01 00:16:09.034027+00', '2027-01-01 00:16:39.034027+00', '4NZOOINDJKQHMZPOLJT43TJXM2', '2027-01-01 00:16:09.044818+00', '2027-01-01 00:16:09.071091+00', '{"grains_|-shop_|-shop_|-present":{"name":"shop","changes":{"shop":"good"},"result":true,"comment":"Set grain shop to good","__sls__":"shop","__run_num__":0,"start_time":"00:16:09.054310","duration":8.867,"__id__":"shop"}}', 0, true, 'highstate', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (11, '20270101001609077381', 'web1', 'returned', '2027-01-01 00:16:09.071091+00', '2027-01-01 00:16:39.071091+00', '4NZOOINDJKQHMZPOLJT43TJXM2', '2027-01-01 00:16:09.081337+00', '2027-01-01 00:16:09.089022+00', '{"test_|-health_|-health_|-nop":{"name":"health","changes":{},"result":true,"comment":"Success!","__sls__":"health","__run_num__":0,"start_time":"00:16:09.087646","duration":0.067,"__id__":"health"}}', 0, true, 'highstate', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (9, '20270101001608999115', 'server/run', 'returned', '2027-01-01 00:16:08.999341+00', '2027-01-01 00:16:38.999341+00', 'BTBT7F7TG2ERFQKYQ5ZTWZGHM3', '2027-01-01 00:16:09.001086+00', '2027-01-01 00:16:09.089022+00', '{"data":{"server":{"salt_|-shop_|-shop_|-rollout":{"name":"shop","changes":{"out":"highstate","ret":{"web1":{"grains_|-shop_|-shop_|-present":{"name":"shop","changes":{"shop":"good"},"result":true,"comment":"Set grain shop to good","__sls__":"shop","__run_num__":0,"start_time":"00:16:09.054310","duration":8.867,"__id__":"shop"}}}},"result":true,"comment":"Rolled out to 1 agent in 1 wave.\nThere is no previous release: no earlier rollout of ''shop'' succeeded on web1, so it goes on without a rollback there.","rollout":{"waves":[["web1"]],"failed":[],"no_answer":[],"not_run":[],"rolled_back":[],"left_on_release":[]},"__sls__":"release","__run_num__":0,"start_time":"00:16:09.020714","duration":69.365,"__id__":"shop"}}},"outputter":"highstate","retcode":0}', 0, true, 'highstate', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (12, '20270101001609098143', 'web1', 'returned', '2027-01-01 00:16:09.098371+00', '2027-01-01 00:17:39.098371+00', '4NZOOINDJKQHMZPOLJT43TJXM2', '2027-01-01 00:16:09.104255+00', '2027-01-01 00:16:09.119784+00', '{"grains_|-tier_|-tier_|-present":{"name":"tier","changes":{"tier":"prod"},"result":true,"comment":"Set grain tier to prod","__sls__":"tier","__run_num__":0,"start_time":"00:16:09.112666","duration":5.18,"__id__":"tier"}}', 0, true, 'highstate', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (13, '20270101001609128837', 'web1', 'returned', '2027-01-01 00:16:09.129471+00', '2027-01-01 00:17:39.129471+00', '4NZOOINDJKQHMZPOLJT43TJXM2', '2027-01-01 00:16:09.132207+00', '2027-01-01 00:16:09.139243+00', '{"tier":"moved"}', 0, true, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (14, '20270101001609143170', 'server/GOGYQR5SJS2YO5YHCQZRJX4GND', 'returned', '2027-01-01 00:16:09.143297+00', '2027-01-01 00:16:39.143297+00', 'BTBT7F7TG2ERFQKYQ5ZTWZGHM3', '2027-01-01 00:16:09.145221+00', '2027-01-01 00:16:09.1493+00', 'true', 0, true, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (15, '20270101001609153524', 'server/run', 'running', '2027-01-01 00:16:09.154037+00', '2027-01-01 00:16:39.154037+00', 'BTBT7F7TG2ERFQKYQ5ZTWZGHM3', '2027-01-01 00:16:09.156508+00', NULL, NULL, 0, false, '', false, NULL, NULL, NULL);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES (16, '20270101001609160295', 'web1', 'returned', '2027-01-01 00:16:09.159652+00', '2027-01-01 00:16:39.159652+00', '4NZOOINDJKQHMZPOLJT43TJXM2', '2027-01-01 00:16:09.163998+00', '2027-01-01 00:16:09.166023+00', 'true', 0, true, '', false, NULL, NULL, NULL);


INSERT INTO public.tokens VALUES ('HQKE5ZVY22BL44AM2W4E46IZA2', 'file', 'admin', '{"groups":[],"computers":{}}', '', '2027-01-01 00:16:08.829783+00', '2027-01-01 12:16:08.829783+00', NULL);


INSERT INTO public.uptime VALUES (true, '2027-01-01 00:16:08.736957+00');


SELECT pg_catalog.setval('public.audit_seq_seq', 13, true);


SELECT pg_catalog.setval('public.events_seq_seq', 38, true);


SELECT pg_catalog.setval('public.hook_refusals_id_seq', 1, false);


SELECT pg_catalog.setval('public.messages_seq_seq', 1, false);


SELECT pg_catalog.setval('public.notices_id_seq', 1, false);


SELECT pg_catalog.setval('public.queue_items_id_seq', 1, true);


SELECT pg_catalog.setval('public.reactions_seq_seq', 1, true);


SELECT pg_catalog.setval('public.reactor_rules_seq_seq', 1, false);


SELECT pg_catalog.setval('public.releases_id_seq', 1, true);


SELECT pg_catalog.setval('public.river_job_id_seq', 4, true);


SELECT pg_catalog.setval('public.river_notification_id_seq', 1, false);


SELECT pg_catalog.setval('public.state_changes_id_seq', 2, true);


SELECT pg_catalog.setval('public.tasks_id_seq', 16, true);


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


CREATE INDEX fingerprints_xact_idx ON public.fingerprints USING btree (xact);


CREATE INDEX git_pins_by_age ON public.git_pins USING btree (pinned_at);


CREATE UNIQUE INDEX instances_by_agent ON public.instances USING btree (agent) WHERE (phase <> 'terminated'::text);


CREATE INDEX jobs_by_event ON public.jobs USING btree (cause_event) WHERE (cause_event IS NOT NULL);


CREATE INDEX jobs_by_function ON public.jobs USING btree (function, jid);


CREATE INDEX jobs_by_parent ON public.jobs USING btree (parent_jid) WHERE (parent_jid IS NOT NULL);


CREATE INDEX jobs_by_user ON public.jobs USING btree (username, jid);


CREATE INDEX jobs_open ON public.jobs USING btree (jid) WHERE (ended_at IS NULL);


CREATE INDEX jobs_orchestrations ON public.jobs USING btree (jid) WHERE ((kind = 'runner'::text) AND (function ~~ 'state.%'::text));


CREATE INDEX jobs_unsuccessful ON public.jobs USING btree (jid) WHERE (status = ANY (ARRAY['failed'::text, 'cancelled'::text]));


CREATE INDEX messages_by_thread ON public.messages USING btree (destination, thread, seq);


CREATE INDEX messages_undelivered ON public.messages USING btree (destination, status, kind) WHERE (status <> 'delivered'::text);


CREATE INDEX output_by_job ON public.output USING btree (jid, place);


CREATE INDEX reactions_at_gate ON public.reactions USING btree (gate, seq) WHERE ((gate IS NOT NULL) AND (status = 'pending'::text));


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


CREATE INDEX tasks_unsuccessful ON public.tasks USING btree (jid, agent) WHERE ((ended_at IS NOT NULL) AND (NOT ((status = 'returned'::text) AND success)));


CREATE INDEX tasks_unsuccessful_by_agent ON public.tasks USING btree (agent, jid) WHERE ((ended_at IS NOT NULL) AND (NOT ((status = 'returned'::text) AND success)));


CREATE INDEX tokens_by_expiry ON public.tokens USING btree (expires_at);


CREATE UNIQUE INDEX tokens_by_name ON public.tokens USING btree (username) WHERE (eauth = 'token'::text);


CREATE INDEX troubles_due ON public.troubles USING btree (due_at) WHERE (due_at IS NOT NULL);


ALTER TABLE ONLY public.joins
    ADD CONSTRAINT joins_token_fkey FOREIGN KEY (token) REFERENCES public.join_tokens(id) ON DELETE CASCADE;


