PRAGMA auto_vacuum = 0;
PRAGMA application_id = 1346587728;
PRAGMA user_version = 3;
CREATE TABLE runs (
    n INTEGER PRIMARY KEY, -- the order of arrival
    id TEXT NOT NULL UNIQUE,
    user TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    session_id TEXT,
    parent_id TEXT,
    visible_to TEXT,
    created_at INTEGER NOT NULL,
    status TEXT NOT NULL,
    epoch INTEGER NOT NULL,
    ended_at INTEGER,
    cache_key TEXT,
    state TEXT NOT NULL,
    signals TEXT NOT NULL,
    header TEXT NOT NULL
  );
INSERT INTO runs VALUES (1, 'pc-01a2ca05-d463-7e7e-91ec-d5ba7b308c70', '"ada"', 'worker', NULL, NULL, NULL, 1798685709411, 'completed', 1, 1798685709546, NULL, '{"status":"completed","last_seq":4,"journal_bytes":904,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689309476,"past":[{"agent_id":"worker","handshake_ms":2.3}],"clock_at":1798685709492,"pauses":[[1798685709425,1798685709490]],"answered":2,"ended_at":1798685709546}', '{"answer":{"seq":2,"attempt":1,"question_id":"q1","user_id":"ada"}}', '{"id":"pc-01a2ca05-d463-7e7e-91ec-d5ba7b308c70","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685709411}');
INSERT INTO runs VALUES (2, 'pc-01a2ca05-d527-7d88-a676-62f8073b2ce3', '"ada"', 'worker', NULL, NULL, NULL, 1798685709607, 'cancelled', 1, 1798685709738, NULL, '{"status":"cancelled","last_seq":3,"journal_bytes":521,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689309607,"past":[{"agent_id":"worker","handshake_ms":1.8,"traceback_id":"tb-1798685709738-2ce3"}],"pauses":[[1798685709611,1798685709738]],"ended_at":1798685709738}', '{"cancel":{"reason":"no longer needed"}}', '{"id":"pc-01a2ca05-d527-7d88-a676-62f8073b2ce3","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685709607}');
INSERT INTO runs VALUES (3, 'pc-01a2ca05-d567-7b1d-8a4c-41b10f5c2b88', '"ada"', 'worker', NULL, NULL, NULL, 1798685709671, 'running', 1, NULL, NULL, '{"status":"running","last_seq":3,"journal_bytes":608,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689309739,"sent":{"phase":"started","contract":"CFFXN3y5MRsFSTo2Vpai73","backend":"jTVMkbS1DzHJUvOBizwoi-","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798685709672,"handshake_ms":5.3},"clock_at":1798685709748,"pauses":[[1798685709679,1798685709747]],"answered":2}', '{"answer":{"seq":2,"attempt":1,"question_id":"q1","user_id":"ada"}}', '{"id":"pc-01a2ca05-d567-7b1d-8a4c-41b10f5c2b88","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685709671}');
CREATE INDEX runs_by_user ON runs (user);
CREATE INDEX runs_by_agent ON runs (agent_id);
CREATE INDEX runs_by_user_and_agent ON runs (user, agent_id);
CREATE INDEX runs_by_session ON runs (session_id) WHERE session_id IS NOT NULL;
CREATE INDEX runs_by_parent ON runs (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX runs_by_cache_key ON runs (cache_key, ended_at) WHERE cache_key IS NOT NULL;
CREATE INDEX runs_by_status ON runs (status) WHERE status != 'completed';
CREATE INDEX runs_by_scope ON runs (visible_to) WHERE visible_to IS NOT NULL;
CREATE INDEX runs_by_scope_and_agent ON runs (visible_to, agent_id) WHERE visible_to IS NOT NULL;
CREATE INDEX runs_by_user_and_status ON runs (user, status) WHERE status IN ('failed', 'cancelled');
CREATE INDEX runs_by_agent_and_status ON runs (agent_id, status) WHERE status IN ('failed', 'cancelled');
CREATE INDEX runs_by_scope_and_status ON runs (visible_to, status)
    WHERE visible_to IS NOT NULL AND status IN ('failed', 'cancelled');
CREATE TABLE tracebacks (n INTEGER, id TEXT, PRIMARY KEY (n, id)) WITHOUT ROWID;
INSERT INTO tracebacks VALUES (2, 'tb-1798685709738-2ce3');
CREATE INDEX tracebacks_by_id ON tracebacks (id);
CREATE TABLE chunks (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO chunks VALUES (1048576, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-98a79c15deda4199ab30c7944eb705bd-87d6d6d111c03ea6-01","gateway_url":"http://127.0.0.1:33915/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (1048578, '{"paperclip_id":"pc-01a2ca05-d463-7e7e-91ec-d5ba7b308c70","event":"started","payload":{},"timestamp":"2026-12-31T02:55:09.424Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2ca05-d463-7e7e-91ec-d5ba7b308c70","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?"},"timestamp":"2026-12-31T02:55:09.425Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (1048579, '{"paperclip_id":"pc-01a2ca05-d463-7e7e-91ec-d5ba7b308c70","event":"answered","payload":{"question_id":"q1","value":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"user_id":"ada"},"timestamp":"2026-12-31T02:55:09.490Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (1048580, '{"paperclip_id":"pc-01a2ca05-d463-7e7e-91ec-d5ba7b308c70","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":135,"paperclip_id":"pc-01a2ca05-d463-7e7e-91ec-d5ba7b308c70"}},"timestamp":"2026-12-31T02:55:09.546Z","seq":4,"attempt":1}');
INSERT INTO chunks VALUES (2097152, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-1ecb8bf395034c56880f44ecfad32125-a63d99b81c2af91f-01","gateway_url":"http://127.0.0.1:33915/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (2097154, '{"paperclip_id":"pc-01a2ca05-d527-7d88-a676-62f8073b2ce3","event":"started","payload":{},"timestamp":"2026-12-31T02:55:09.611Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2ca05-d527-7d88-a676-62f8073b2ce3","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?"},"timestamp":"2026-12-31T02:55:09.611Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (2097155, '{"paperclip_id":"pc-01a2ca05-d527-7d88-a676-62f8073b2ce3","event":"cancelled","payload":{"reason":"no longer needed"},"timestamp":"2026-12-31T02:55:09.738Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (3145728, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-6947ec4988af4f3d9ddf31486a2af7ce-89aa5881d8db909d-01","gateway_url":"http://127.0.0.1:33915/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (3145730, '{"paperclip_id":"pc-01a2ca05-d567-7b1d-8a4c-41b10f5c2b88","event":"started","payload":{},"timestamp":"2026-12-31T02:55:09.679Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2ca05-d567-7b1d-8a4c-41b10f5c2b88","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?"},"timestamp":"2026-12-31T02:55:09.679Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (3145731, '{"paperclip_id":"pc-01a2ca05-d567-7b1d-8a4c-41b10f5c2b88","event":"answered","payload":{"question_id":"q1","value":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"user_id":"ada"},"timestamp":"2026-12-31T02:55:09.747Z","seq":3,"attempt":1}');
CREATE TABLE erased (n INTEGER PRIMARY KEY);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('value:scope_key', '4LXXNWpPDE866l5LxMLFVAZUwUsm6QthWDvPGS_cG58');
INSERT INTO notes VALUES ('value:id_key', 'FmxIMpmEeXO3EbO1pACzimpbrDAbVsvv9nTRD4IOCIU');
INSERT INTO notes VALUES ('value:address:jTVMkbS1DzHJUvOBizwoi-', '["http://127.0.0.1:41471","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:address:qEYg68dQ6caC0audy_Oclw', '["http://127.0.0.1:40191","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:contract:CFFXN3y5MRsFSTo2Vpai73', '{"agent_id":"worker","version":"1.0.0","resumable":true,"actions":{"work":{"events":{"page":{"type":"object","required":["number"]}}}}}');
INSERT INTO notes VALUES ('value:contract:238Fhxp4nLYEw6zE15fFCg', '{"agent_id":"helper","version":"1.0.0","actions":{"work":{"idempotent":true,"input":{"properties":{"n":{"type":"number"}}}}}}');
INSERT INTO notes VALUES ('value:agent:worker', 'CFFXN3y5MRsFSTo2Vpai73');
INSERT INTO notes VALUES ('value:agent:helper', '238Fhxp4nLYEw6zE15fFCg');
INSERT INTO notes VALUES ('outbox:cancel:pc-01a2ca05-d527-7d88-a676-62f8073b2ce3:1798685709607:1:', '{"key":"cancel:pc-01a2ca05-d527-7d88-a676-62f8073b2ce3:1798685709607:1:","kind":"cancel","body":{"id":"pc-01a2ca05-d527-7d88-a676-62f8073b2ce3","created_at":1798685709607,"user":"ada","action":"work","attempt":1,"agent_id":"worker","backend":"jTVMkbS1DzHJUvOBizwoi-","reason":"no longer needed"},"until":1798685769738}');
INSERT INTO notes VALUES ('outbox:answer:pc-01a2ca05-d567-7b1d-8a4c-41b10f5c2b88:1798685709671:1:2', '{"key":"answer:pc-01a2ca05-d567-7b1d-8a4c-41b10f5c2b88:1798685709671:1:2","kind":"answer","body":{"id":"pc-01a2ca05-d567-7b1d-8a4c-41b10f5c2b88","created_at":1798685709671,"user":"ada","action":"work","attempt":1,"agent_id":"worker","backend":"jTVMkbS1DzHJUvOBizwoi-","seq":2,"question_id":"q1","user_id":"ada"},"until":1798685769747}');
CREATE TABLE steps (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE parked (
    n INTEGER PRIMARY KEY,
    look_at INTEGER,
    status TEXT NOT NULL,
    user TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    visible_to TEXT
  );
CREATE INDEX parked_by_time ON parked (look_at);
CREATE INDEX parked_by_user ON parked (user, status);
CREATE INDEX parked_by_agent_id ON parked (agent_id, status);
CREATE INDEX parked_by_visible_to ON parked (visible_to, status) WHERE visible_to IS NOT NULL;
CREATE TABLE questions (n INTEGER PRIMARY KEY, asked_at INTEGER NOT NULL, audience TEXT NOT NULL);
CREATE INDEX questions_by_time ON questions (asked_at);
CREATE INDEX questions_by_audience ON questions (audience, asked_at);
CREATE TABLE passed_over (ended_at INTEGER, n INTEGER, PRIMARY KEY (ended_at, n)) WITHOUT ROWID;
CREATE TABLE answers (n INTEGER PRIMARY KEY, seq INTEGER NOT NULL, value TEXT NOT NULL);
INSERT INTO answers VALUES (1, 2, '{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}');
INSERT INTO answers VALUES (3, 2, '{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}');
CREATE TABLE conversations (
    c INTEGER PRIMARY KEY AUTOINCREMENT,
    user TEXT NOT NULL,
    id TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    turns INTEGER NOT NULL,
    open INTEGER NOT NULL, -- how many of its turns are
    ended_at INTEGER NOT NULL, -- the latest among the closed ones
    title TEXT NOT NULL,
    UNIQUE (user, id)
  );
CREATE INDEX conversations_by_time ON conversations (user, updated_at, id);
CREATE INDEX conversations_by_end ON conversations (ended_at) WHERE open = 0;
CREATE TABLE turns (
    c INTEGER NOT NULL,
    n INTEGER NOT NULL,
    id TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    follows INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    branch_id TEXT NOT NULL,
    messages INTEGER NOT NULL, -- this and the next are keys of turn_texts
    ending INTEGER
  );
CREATE UNIQUE INDEX turns_by_number ON turns (c, n);
CREATE INDEX turns_by_id ON turns (id, c);
CREATE INDEX open_turns ON turns (c, n) WHERE ending IS NULL;
CREATE TABLE turn_texts (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE erased_conversations (c INTEGER PRIMARY KEY);
CREATE TABLE usage (
    created_at INTEGER,
    id TEXT,
    user TEXT,
    tenant TEXT,
    visible_to TEXT,
    spent TEXT NOT NULL,
    PRIMARY KEY (created_at, id)
  ) WITHOUT ROWID;
CREATE INDEX usage_by_user ON usage (user, created_at, id) WHERE user IS NOT NULL;
CREATE INDEX usage_by_visible_to ON usage (visible_to, created_at, id) WHERE visible_to IS NOT NULL;
