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
INSERT INTO runs VALUES (1, 'pc-01a2c3dc-69e5-7d6a-b991-bb1d9e2546ee', '"ada"', 'worker', NULL, NULL, NULL, 1798582331877, 'completed', 1, 1798582332083, NULL, '{"status":"completed","last_seq":4,"journal_bytes":904,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798585931975,"past":[{"agent_id":"worker","handshake_ms":10.5}],"clock_at":1798582332019,"pauses":[[1798582331919,1798582332017]],"answered":2,"ended_at":1798582332083}', '{"answer":{"seq":2,"attempt":1,"question_id":"q1","user_id":"ada"}}', '{"id":"pc-01a2c3dc-69e5-7d6a-b991-bb1d9e2546ee","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582331877}');
INSERT INTO runs VALUES (2, 'pc-01a2c3dc-6af4-7ce9-a018-fb523a3e821b', '"ada"', 'worker', NULL, NULL, NULL, 1798582332148, 'cancelled', 1, 1798582332305, NULL, '{"status":"cancelled","last_seq":3,"journal_bytes":521,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798585932148,"past":[{"agent_id":"worker","handshake_ms":3,"traceback_id":"tb-1798582332305-821b"}],"pauses":[[1798582332162,1798582332305]],"ended_at":1798582332305}', '{"cancel":{"reason":"no longer needed"}}', '{"id":"pc-01a2c3dc-6af4-7ce9-a018-fb523a3e821b","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582332148}');
INSERT INTO runs VALUES (3, 'pc-01a2c3dc-6b36-7707-84fa-02cd4d5b460e', '"ada"', 'worker', NULL, NULL, NULL, 1798582332214, 'running', 1, NULL, NULL, '{"status":"running","last_seq":3,"journal_bytes":608,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798585932321,"sent":{"phase":"started","contract":"CFFXN3y5MRsFSTo2Vpai73","backend":"F4d0p3AIJLz7w9tsjJC8_v","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798582332215,"handshake_ms":8.8},"clock_at":1798582332341,"pauses":[[1798582332233,1798582332340]],"answered":2}', '{"answer":{"seq":2,"attempt":1,"question_id":"q1","user_id":"ada"}}', '{"id":"pc-01a2c3dc-6b36-7707-84fa-02cd4d5b460e","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582332214}');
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
INSERT INTO tracebacks VALUES (2, 'tb-1798582332305-821b');
CREATE INDEX tracebacks_by_id ON tracebacks (id);
CREATE TABLE chunks (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO chunks VALUES (1048576, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-bf5619dd1dba439387de2fbd2ebed092-8719175cdc550596-01","gateway_url":"http://127.0.0.1:43059/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (1048578, '{"paperclip_id":"pc-01a2c3dc-69e5-7d6a-b991-bb1d9e2546ee","event":"started","payload":{},"timestamp":"2026-12-29T22:12:11.918Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-69e5-7d6a-b991-bb1d9e2546ee","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?"},"timestamp":"2026-12-29T22:12:11.919Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (1048579, '{"paperclip_id":"pc-01a2c3dc-69e5-7d6a-b991-bb1d9e2546ee","event":"answered","payload":{"question_id":"q1","value":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"user_id":"ada"},"timestamp":"2026-12-29T22:12:12.017Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (1048580, '{"paperclip_id":"pc-01a2c3dc-69e5-7d6a-b991-bb1d9e2546ee","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":206,"paperclip_id":"pc-01a2c3dc-69e5-7d6a-b991-bb1d9e2546ee"}},"timestamp":"2026-12-29T22:12:12.083Z","seq":4,"attempt":1}');
INSERT INTO chunks VALUES (2097152, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-02445f1e267e43b8b06360eb46afa50e-8c57efe6bc1c7c63-01","gateway_url":"http://127.0.0.1:43059/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (2097154, '{"paperclip_id":"pc-01a2c3dc-6af4-7ce9-a018-fb523a3e821b","event":"started","payload":{},"timestamp":"2026-12-29T22:12:12.162Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-6af4-7ce9-a018-fb523a3e821b","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?"},"timestamp":"2026-12-29T22:12:12.162Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (2097155, '{"paperclip_id":"pc-01a2c3dc-6af4-7ce9-a018-fb523a3e821b","event":"cancelled","payload":{"reason":"no longer needed"},"timestamp":"2026-12-29T22:12:12.305Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (3145728, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-8ea62fcc4b904bb59eac1ba003dc6de3-848db54527411e2f-01","gateway_url":"http://127.0.0.1:43059/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (3145730, '{"paperclip_id":"pc-01a2c3dc-6b36-7707-84fa-02cd4d5b460e","event":"started","payload":{},"timestamp":"2026-12-29T22:12:12.232Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-6b36-7707-84fa-02cd4d5b460e","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?"},"timestamp":"2026-12-29T22:12:12.233Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (3145731, '{"paperclip_id":"pc-01a2c3dc-6b36-7707-84fa-02cd4d5b460e","event":"answered","payload":{"question_id":"q1","value":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"user_id":"ada"},"timestamp":"2026-12-29T22:12:12.340Z","seq":3,"attempt":1}');
CREATE TABLE erased (n INTEGER PRIMARY KEY);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('value:scope_key', '5ZDMYyhut4-tkQzuhYoZ58aeG_kaAwSanUNd6z-L9as');
INSERT INTO notes VALUES ('value:id_key', 'LIShHLegrRBSUamv5WN5jcAJYJh54cbVAhEgfHe8D_E');
INSERT INTO notes VALUES ('value:address:F4d0p3AIJLz7w9tsjJC8_v', '["http://127.0.0.1:44589","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:address:-GqGWS5DPR46L4U8DGMuMY', '["http://127.0.0.1:34359","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:contract:CFFXN3y5MRsFSTo2Vpai73', '{"agent_id":"worker","version":"1.0.0","resumable":true,"actions":{"work":{"events":{"page":{"type":"object","required":["number"]}}}}}');
INSERT INTO notes VALUES ('value:agent:worker', 'CFFXN3y5MRsFSTo2Vpai73');
INSERT INTO notes VALUES ('value:contract:238Fhxp4nLYEw6zE15fFCg', '{"agent_id":"helper","version":"1.0.0","actions":{"work":{"idempotent":true,"input":{"properties":{"n":{"type":"number"}}}}}}');
INSERT INTO notes VALUES ('value:agent:helper', '238Fhxp4nLYEw6zE15fFCg');
INSERT INTO notes VALUES ('outbox:cancel:pc-01a2c3dc-6af4-7ce9-a018-fb523a3e821b:1798582332148:1:', '{"key":"cancel:pc-01a2c3dc-6af4-7ce9-a018-fb523a3e821b:1798582332148:1:","kind":"cancel","body":{"id":"pc-01a2c3dc-6af4-7ce9-a018-fb523a3e821b","created_at":1798582332148,"user":"ada","action":"work","attempt":1,"agent_id":"worker","backend":"F4d0p3AIJLz7w9tsjJC8_v","reason":"no longer needed"},"until":1798582392305}');
INSERT INTO notes VALUES ('outbox:answer:pc-01a2c3dc-6b36-7707-84fa-02cd4d5b460e:1798582332214:1:2', '{"key":"answer:pc-01a2c3dc-6b36-7707-84fa-02cd4d5b460e:1798582332214:1:2","kind":"answer","body":{"id":"pc-01a2c3dc-6b36-7707-84fa-02cd4d5b460e","created_at":1798582332214,"user":"ada","action":"work","attempt":1,"agent_id":"worker","backend":"F4d0p3AIJLz7w9tsjJC8_v","seq":2,"question_id":"q1","user_id":"ada"},"until":1798582392340}');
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
    visible_to TEXT,
    spent TEXT NOT NULL,
    PRIMARY KEY (created_at, id)
  ) WITHOUT ROWID;
CREATE INDEX usage_by_user ON usage (user, created_at, id) WHERE user IS NOT NULL;
CREATE INDEX usage_by_visible_to ON usage (visible_to, created_at, id) WHERE visible_to IS NOT NULL;
