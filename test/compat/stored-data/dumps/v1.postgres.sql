
CREATE TABLE public.queuety_batches (
    id bigint NOT NULL,
    created_at bigint NOT NULL,
    finished_at bigint,
    total integer NOT NULL,
    completed integer NOT NULL,
    failed integer NOT NULL,
    cancelled integer NOT NULL,
    name text COLLATE pg_catalog."C",
    plan text NOT NULL
);
CREATE SEQUENCE public.queuety_batches_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.queuety_batches_id_seq OWNED BY public.queuety_batches.id;
CREATE TABLE public.queuety_bundles (
    id bigint NOT NULL,
    first_id bigint NOT NULL,
    shelf bigint NOT NULL,
    age bigint NOT NULL,
    batch_id bigint,
    group_key bigint,
    status integer NOT NULL,
    queue text NOT NULL COLLATE pg_catalog."C",
    handler text NOT NULL COLLATE pg_catalog."C",
    steps text
)
WITH (autovacuum_vacuum_cost_limit='2000');
CREATE TABLE public.queuety_edges (
    id bigint NOT NULL,
    parent bigint NOT NULL,
    child bigint NOT NULL,
    unchecked integer
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', autovacuum_vacuum_cost_delay='0');
CREATE SEQUENCE public.queuety_edges_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.queuety_edges_id_seq OWNED BY public.queuety_edges.id;
CREATE TABLE public.queuety_history (
    id bigint NOT NULL,
    finished_at bigint,
    lane bigint,
    created_at bigint,
    run_at bigint,
    started_at bigint DEFAULT 0,
    batch_id bigint,
    group_key bigint,
    priority integer DEFAULT 0,
    flags integer DEFAULT 0,
    attempts integer DEFAULT 0,
    max_attempts integer,
    status integer,
    queue text COLLATE pg_catalog."C",
    handler text COLLATE pg_catalog."C",
    unique_key text COLLATE pg_catalog."C",
    options text,
    limits text,
    errors text,
    progress text,
    payload text,
    result text
)
WITH (autovacuum_vacuum_cost_limit='2000');
CREATE TABLE public.queuety_jobs (
    id bigint NOT NULL,
    line bigint,
    place bigint DEFAULT 0,
    gate bigint DEFAULT 0,
    worker bigint DEFAULT 0,
    claim bigint DEFAULT 0,
    lane bigint,
    created_at bigint,
    run_at bigint,
    started_at bigint DEFAULT 0,
    batch_id bigint,
    group_key bigint,
    priority integer DEFAULT 0,
    flags integer DEFAULT 0,
    attempts integer DEFAULT 0,
    max_attempts integer,
    blockers integer DEFAULT 0,
    queue text COLLATE pg_catalog."C",
    handler text COLLATE pg_catalog."C",
    unique_key text COLLATE pg_catalog."C",
    options text,
    limits text,
    errors text,
    progress text,
    payload text
)
WITH (fillfactor='49', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', autovacuum_vacuum_cost_delay='0');
CREATE SEQUENCE public.queuety_jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.queuety_jobs_id_seq OWNED BY public.queuety_jobs.id;
CREATE TABLE public.queuety_keys (
    id text NOT NULL COLLATE pg_catalog."C",
    job_id bigint
)
WITH (fillfactor='49', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', autovacuum_vacuum_cost_delay='0');
CREATE TABLE public.queuety_locks (
    id bigint NOT NULL
);
CREATE TABLE public.queuety_migrations (
    id bigint NOT NULL,
    applied_at bigint NOT NULL
);
CREATE TABLE public.queuety_pauses (
    id bigint NOT NULL,
    queue text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.queuety_schedules (
    id bigint NOT NULL,
    next_at bigint,
    last_at bigint,
    decorated integer NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    handler text NOT NULL COLLATE pg_catalog."C",
    timing text NOT NULL,
    context text,
    payload text
);
CREATE TABLE public.queuety_tallies (
    id bigint NOT NULL,
    period bigint NOT NULL,
    sums text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', autovacuum_vacuum_cost_delay='0');
CREATE SEQUENCE public.queuety_tallies_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.queuety_tallies_id_seq OWNED BY public.queuety_tallies.id;
CREATE TABLE public.queuety_tombstones (
    id bigint NOT NULL,
    removed_at bigint NOT NULL
);
CREATE TABLE public.queuety_usage (
    holder bigint NOT NULL,
    limit_key bigint NOT NULL,
    units bigint NOT NULL,
    used_at bigint NOT NULL,
    expires_at bigint,
    window_ms bigint,
    rule text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', autovacuum_vacuum_cost_delay='0');
CREATE TABLE public.queuety_workers (
    id bigint NOT NULL,
    started_at bigint NOT NULL,
    seen_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    state integer NOT NULL,
    profile text NOT NULL
);
ALTER TABLE ONLY public.queuety_batches ALTER COLUMN id SET DEFAULT nextval('public.queuety_batches_id_seq'::regclass);
ALTER TABLE ONLY public.queuety_edges ALTER COLUMN id SET DEFAULT nextval('public.queuety_edges_id_seq'::regclass);
ALTER TABLE ONLY public.queuety_jobs ALTER COLUMN id SET DEFAULT nextval('public.queuety_jobs_id_seq'::regclass);
ALTER TABLE ONLY public.queuety_tallies ALTER COLUMN id SET DEFAULT nextval('public.queuety_tallies_id_seq'::regclass);
INSERT INTO public.queuety_batches VALUES (1, 1577836799695, NULL, 2, 1, 0, 0, 'import', '{"allowFailures":false,"callbacks":[{"on":"onFinish","payload":"\"from the dump\"","hook":"queuety:callback:BatchFinished"}]}');
INSERT INTO public.queuety_bundles VALUES (5, 5, 779903878199446, 564748856867735, NULL, NULL, 2, 'default', 'step', NULL);
INSERT INTO public.queuety_bundles VALUES (1, 1, 779903878199444, 1577836799733, NULL, NULL, 0, 'default', 'step', NULL);
INSERT INTO public.queuety_bundles VALUES (7, 7, 779903878199444, 1577836799733, 1, NULL, 0, 'default', 'step', NULL);
INSERT INTO public.queuety_bundles VALUES (2, 2, 480003855128737, 283273880157133, NULL, NULL, 1, 'default', 'fail', NULL);
INSERT INTO public.queuety_bundles VALUES (9, 9, 779903878199444, 1577836799745, NULL, NULL, 0, 'default', 'step', NULL);
INSERT INTO public.queuety_edges VALUES (1, 2, 3, NULL);
INSERT INTO public.queuety_edges VALUES (2, 11, 12, 1);
INSERT INTO public.queuety_history VALUES (5, 1577836799683, 6239231025595552, 1577836799681, 1577836799681, 0, NULL, NULL, 0, 0, 0, 3, 2, 'default', 'step', NULL, NULL, NULL, NULL, NULL, '{"label":"cancelled"}', NULL);
INSERT INTO public.queuety_history VALUES (1, 1577836799730, 6239231025595552, 1577836799672, 1577836799672, 1577836799724, NULL, NULL, 0, 0, 1, 3, 0, 'default', 'step', NULL, NULL, NULL, NULL, NULL, '~{"label":"completed","values":{"at":["Date","0"],"big":["BigInt","1180591620717411303424"],"map":["Map",[1,2]],"text":"it''s \\ \"wörld\" 🌍 \u0000"}}', '~{"label":"completed","values":{"at":["Date","0"],"big":["BigInt","1180591620717411303424"],"map":["Map",[1,2]],"text":"it''s \\ \"wörld\" 🌍 \u0000"}}');
INSERT INTO public.queuety_history VALUES (7, 1577836799730, 6239231025595552, 1577836799696, 1577836799696, 1577836799724, 1, NULL, 0, 512, 1, 3, 0, 'default', 'step', NULL, NULL, NULL, NULL, NULL, '{"label":"member done"}', '{"label":"member done"}');
INSERT INTO public.queuety_history VALUES (2, 1577836799737, 3840030841029889, 1577836799676, 1577836799676, 1577836799724, NULL, NULL, 0, 1032, 1, 1, 1, 'default', 'fail', NULL, NULL, NULL, '[{"attempt":1,"at":1577836799734,"name":"RangeError","message":"Out of stock","stack":"RangeError: Out of stock"}]', NULL, '{"label":"buried"}', NULL);
INSERT INTO public.queuety_history VALUES (9, 1577836799744, 6239231025595554, 1577836799698, 1577836799698, 1577836799732, NULL, NULL, 0, 256, 1, 3, 0, 'default', 'step', NULL, '{"rateLimit":[1,2840184000000],"rateLimitKey":"api"}', '{"rules":[{"kind":"rate","key":"key:api","max":1,"windowMs":2840184000000}]}', NULL, NULL, '{"label":"within rate"}', '{"label":"within rate"}');
INSERT INTO public.queuety_jobs VALUES (3, NULL, 0, 0, 0, 0, 6239231025595552, 1577836799676, 1577836799676, 0, NULL, NULL, 0, 0, 0, 3, 1, 'default', 'step', NULL, '{"dependsOn":[2]}', NULL, NULL, NULL, '{"label":"behind buried"}');
INSERT INTO public.queuety_jobs VALUES (8, 8148212122657856, 0, 0, 0, 0, 8148212122657856, 1577836799696, 1577836799696, 0, 1, NULL, 0, 512, 0, 3, 0, 'paused', 'step', NULL, NULL, NULL, NULL, NULL, '{"label":"member paused"}');
INSERT INTO public.queuety_jobs VALUES (10, 6239231025595554, 108674470635305, 108674470635305, 0, 0, 6239231025595554, 1577836799699, 1577836799699, 0, NULL, NULL, 0, 256, 0, 3, 0, 'default', 'step', NULL, '{"rateLimit":[1,2840184000000],"rateLimitKey":"api"}', '{"rules":[{"kind":"rate","key":"key:api","max":1,"windowMs":2840184000000}]}', NULL, NULL, '{"label":"over rate"}');
INSERT INTO public.queuety_jobs VALUES (4, -1, 1577840399734, 0, 0, 0, 3840030841029888, 1577836799680, 1577840399734, 1577836799724, NULL, NULL, 0, 8, 1, 3, 0, 'default', 'fail', NULL, '{"backoff":[3600000]}', NULL, '[{"attempt":1,"at":1577836799734,"name":"RangeError","message":"Out of stock","stack":"RangeError: Out of stock"}]', NULL, '{"label":"retrying"}');
INSERT INTO public.queuety_jobs VALUES (11, NULL, 2440131671687887, 2440131671687887, 3873099404906689, 742665343117486, 1501634609654978, 1577836799768, 1577836799768, 1577836799787, NULL, 4113996386213113, 0, 256, 1, 3, 0, 'default', 'hold', NULL, '{"concurrencyGroup":"tenant","concurrencyLimit":1}', '{"rules":[{"kind":"concurrency","key":"group:tenant","max":1}],"group":"tenant"}', NULL, '{"done":40}', '{"label":"processing"}');
INSERT INTO public.queuety_jobs VALUES (12, NULL, 0, 0, 0, 0, 6239231025595552, 1577836799834, 1577836799834, 0, NULL, NULL, 0, 0, 0, 3, 1, 'default', 'step', NULL, '{"dependsOn":[11]}', NULL, NULL, NULL, '{"label":"behind processing"}');
INSERT INTO public.queuety_jobs VALUES (13, 6239231025595554, 2440131671687887, 2440131671687887, 0, 0, 6239231025595554, 1577836799837, 1577836799837, 0, NULL, 4113996386213113, 0, 256, 0, 3, 0, 'default', 'step', NULL, '{"concurrencyGroup":"tenant","concurrencyLimit":1}', '{"rules":[{"kind":"concurrency","key":"group:tenant","max":1}],"group":"tenant"}', NULL, NULL, '{"label":"same group"}');
INSERT INTO public.queuety_jobs VALUES (14, 1246019189111712, 0, 0, 0, 0, 1246019189111712, 1577836799840, 1577836799840, 0, NULL, NULL, 0, 0, 0, 3, 0, 'idle', 'step', NULL, NULL, NULL, NULL, NULL, '{"label":"low"}');
INSERT INTO public.queuety_jobs VALUES (15, 1246019189111736, 0, 0, 0, 0, 1246019189111736, 1577836799842, 1577836799842, 0, NULL, NULL, 3, 0, 0, 3, 0, 'idle', 'step', NULL, NULL, NULL, NULL, NULL, '{"label":"urgent"}');
INSERT INTO public.queuety_jobs VALUES (16, 1246019189111712, 0, 0, 0, 0, 1246019189111712, 1577836799850, 1577836799850, 0, NULL, NULL, 0, 128, 0, 3, 0, 'idle', 'step', '0uQ42PUA-wjkzgi83V_WkLjn', NULL, NULL, NULL, NULL, '{"label":"unique"}');
INSERT INTO public.queuety_jobs VALUES (17, -1, 4639087446591, 0, 0, 0, 6239231025595552, 1577836799852, 4639087446591, 0, NULL, NULL, 0, 0, 0, 3, 0, 'default', 'step', NULL, NULL, NULL, NULL, NULL, '{"label":"delayed"}');
INSERT INTO public.queuety_jobs VALUES (18, 1501837200864899, 0, 0, 0, 0, 1501837200864899, 1577836799854, 1577836799854, 0, NULL, NULL, 0, 16387, 0, NULL, 0, 'default', 'elsewhere', NULL, NULL, NULL, NULL, NULL, '{"label":"unresolved"}');
INSERT INTO public.queuety_keys VALUES ('0uQ42PUA-wjkzgi83V_WkLjn', 16);
INSERT INTO public.queuety_locks VALUES (0);
INSERT INTO public.queuety_locks VALUES (1);
INSERT INTO public.queuety_locks VALUES (2);
INSERT INTO public.queuety_locks VALUES (3);
INSERT INTO public.queuety_locks VALUES (4);
INSERT INTO public.queuety_locks VALUES (5);
INSERT INTO public.queuety_locks VALUES (6);
INSERT INTO public.queuety_locks VALUES (7);
INSERT INTO public.queuety_locks VALUES (8);
INSERT INTO public.queuety_locks VALUES (9);
INSERT INTO public.queuety_locks VALUES (10);
INSERT INTO public.queuety_locks VALUES (11);
INSERT INTO public.queuety_locks VALUES (12);
INSERT INTO public.queuety_locks VALUES (13);
INSERT INTO public.queuety_locks VALUES (14);
INSERT INTO public.queuety_locks VALUES (15);
INSERT INTO public.queuety_locks VALUES (16);
INSERT INTO public.queuety_locks VALUES (17);
INSERT INTO public.queuety_locks VALUES (18);
INSERT INTO public.queuety_locks VALUES (19);
INSERT INTO public.queuety_locks VALUES (20);
INSERT INTO public.queuety_locks VALUES (21);
INSERT INTO public.queuety_locks VALUES (22);
INSERT INTO public.queuety_locks VALUES (23);
INSERT INTO public.queuety_locks VALUES (24);
INSERT INTO public.queuety_locks VALUES (25);
INSERT INTO public.queuety_locks VALUES (26);
INSERT INTO public.queuety_locks VALUES (27);
INSERT INTO public.queuety_locks VALUES (28);
INSERT INTO public.queuety_locks VALUES (29);
INSERT INTO public.queuety_locks VALUES (30);
INSERT INTO public.queuety_locks VALUES (31);
INSERT INTO public.queuety_locks VALUES (32);
INSERT INTO public.queuety_locks VALUES (33);
INSERT INTO public.queuety_locks VALUES (34);
INSERT INTO public.queuety_locks VALUES (35);
INSERT INTO public.queuety_locks VALUES (36);
INSERT INTO public.queuety_locks VALUES (37);
INSERT INTO public.queuety_locks VALUES (38);
INSERT INTO public.queuety_locks VALUES (39);
INSERT INTO public.queuety_locks VALUES (40);
INSERT INTO public.queuety_locks VALUES (41);
INSERT INTO public.queuety_locks VALUES (42);
INSERT INTO public.queuety_locks VALUES (43);
INSERT INTO public.queuety_locks VALUES (44);
INSERT INTO public.queuety_locks VALUES (45);
INSERT INTO public.queuety_locks VALUES (46);
INSERT INTO public.queuety_locks VALUES (47);
INSERT INTO public.queuety_locks VALUES (48);
INSERT INTO public.queuety_locks VALUES (49);
INSERT INTO public.queuety_locks VALUES (50);
INSERT INTO public.queuety_locks VALUES (51);
INSERT INTO public.queuety_locks VALUES (52);
INSERT INTO public.queuety_locks VALUES (53);
INSERT INTO public.queuety_locks VALUES (54);
INSERT INTO public.queuety_locks VALUES (55);
INSERT INTO public.queuety_locks VALUES (56);
INSERT INTO public.queuety_locks VALUES (57);
INSERT INTO public.queuety_locks VALUES (58);
INSERT INTO public.queuety_locks VALUES (59);
INSERT INTO public.queuety_locks VALUES (60);
INSERT INTO public.queuety_locks VALUES (61);
INSERT INTO public.queuety_locks VALUES (62);
INSERT INTO public.queuety_locks VALUES (63);
INSERT INTO public.queuety_migrations VALUES (1, 1577836799657);
INSERT INTO public.queuety_pauses VALUES (2949567813056282, 'paused');
INSERT INTO public.queuety_schedules VALUES (759372195498518, 1577840399855, NULL, 0, 'hourly', 'step', '{"cron":null,"everyMs":3600000,"timezone":"UTC","overlap":"skip","catchUp":"latest"}', NULL, '{"label":"tick"}');
INSERT INTO public.queuety_tallies VALUES (6, 0, '[["default","step",[3,0,1]],["default","fail",[0,1,0]]]');
INSERT INTO public.queuety_tallies VALUES (7, 29981724, '[["step",[3,0,0,[1.39,4,1,13,1,14,1],[131.32,36,1,39,1,40,1]]],["fail",[0,2,1,[1.27,14,2],[96.5,39,2]]]]');
INSERT INTO public.queuety_tombstones VALUES (6, 1577836799689);
INSERT INTO public.queuety_usage VALUES (-842237465041615, 3606724493271815, 1, 1577836799757, 4639087446496, 2840184000000, '["rate","key:api",1]');
INSERT INTO public.queuety_usage VALUES (11, 3148382211255982, 1, 1577836799785, NULL, NULL, '["concurrency","group:tenant",1]');
INSERT INTO public.queuety_workers VALUES (3873099404906689, 1577836799771, 1577836799771, 1577836829771, 0, '{"host":"worker","pid":28491,"queues":["default"],"concurrency":10,"handlers":["queuety:callback:BatchFinished","step","fail","hold"],"schedules":[]}');
SELECT pg_catalog.setval('public.queuety_batches_id_seq', 1, true);
SELECT pg_catalog.setval('public.queuety_edges_id_seq', 2, true);
SELECT pg_catalog.setval('public.queuety_jobs_id_seq', 18, true);
SELECT pg_catalog.setval('public.queuety_tallies_id_seq', 7, true);
ALTER TABLE ONLY public.queuety_batches
    ADD CONSTRAINT queuety_batches_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.queuety_bundles
    ADD CONSTRAINT queuety_bundles_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.queuety_edges
    ADD CONSTRAINT queuety_edges_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.queuety_history
    ADD CONSTRAINT queuety_history_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.queuety_jobs
    ADD CONSTRAINT queuety_jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.queuety_keys
    ADD CONSTRAINT queuety_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.queuety_locks
    ADD CONSTRAINT queuety_locks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.queuety_migrations
    ADD CONSTRAINT queuety_migrations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.queuety_pauses
    ADD CONSTRAINT queuety_pauses_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.queuety_schedules
    ADD CONSTRAINT queuety_schedules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.queuety_tallies
    ADD CONSTRAINT queuety_tallies_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.queuety_tombstones
    ADD CONSTRAINT queuety_tombstones_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.queuety_usage
    ADD CONSTRAINT queuety_usage_pkey PRIMARY KEY (holder, limit_key);
ALTER TABLE ONLY public.queuety_workers
    ADD CONSTRAINT queuety_workers_pkey PRIMARY KEY (id);
CREATE INDEX queuety_batches_age ON public.queuety_batches USING btree (finished_at) WHERE (finished_at IS NOT NULL);
CREATE INDEX queuety_bundles_age ON public.queuety_bundles USING btree (age);
CREATE INDEX queuety_bundles_batch ON public.queuety_bundles USING btree (batch_id, id, first_id) WHERE (batch_id IS NOT NULL);
CREATE INDEX queuety_bundles_group ON public.queuety_bundles USING btree (group_key, id, first_id) WHERE (group_key IS NOT NULL);
CREATE INDEX queuety_bundles_shelf ON public.queuety_bundles USING btree (shelf, id, first_id);
CREATE INDEX queuety_edges_child ON public.queuety_edges USING btree (child);
CREATE INDEX queuety_edges_parent ON public.queuety_edges USING btree (parent);
CREATE INDEX queuety_edges_unchecked ON public.queuety_edges USING btree (unchecked, id) WHERE (unchecked IS NOT NULL);
CREATE INDEX queuety_jobs_line ON public.queuety_jobs USING btree (line, place, id) WHERE (line IS NOT NULL);
CREATE INDEX queuety_schedules_next ON public.queuety_schedules USING btree (next_at) WHERE (next_at IS NOT NULL);
CREATE INDEX queuety_tallies_period ON public.queuety_tallies USING btree (period);
CREATE INDEX queuety_tombstones_age ON public.queuety_tombstones USING btree (removed_at);
CREATE INDEX queuety_usage_key ON public.queuety_usage USING btree (limit_key, used_at) WHERE (limit_key IS NOT NULL);
