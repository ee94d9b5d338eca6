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
  , conversation_id TEXT);
INSERT INTO runs VALUES (1, 'pc-01a2ca5f-0024-7fde-90ef-ca9a08e4aa0f', '"ada"', 'worker', NULL, NULL, NULL, 1798691553316, 'completed', 1, 1798691553496, NULL, '{"status":"completed","last_seq":4,"journal_bytes":904,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695153351,"past":[{"agent_id":"worker","handshake_ms":14.6}],"clock_at":1798691553416,"pauses":[[1798691553380,1798691553415]],"answered":2,"ended_at":1798691553496}', '{"answer":{"seq":2,"attempt":1,"question_id":"q1","user_id":"ada"}}', '{"id":"pc-01a2ca5f-0024-7fde-90ef-ca9a08e4aa0f","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691553316}', NULL);
INSERT INTO runs VALUES (2, 'pc-01a2ca5f-00e2-78c9-808e-bd67d78ff17c', '"ada"', 'worker', NULL, NULL, NULL, 1798691553506, 'cancelled', 1, 1798691553612, NULL, '{"status":"cancelled","last_seq":3,"journal_bytes":521,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695153506,"past":[{"agent_id":"worker","handshake_ms":2.6,"traceback_id":"tb-1798691553612-f17c"}],"pauses":[[1798691553511,1798691553612]],"ended_at":1798691553612}', '{"cancel":{"reason":"no longer needed"}}', '{"id":"pc-01a2ca5f-00e2-78c9-808e-bd67d78ff17c","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691553506}', NULL);
INSERT INTO runs VALUES (3, 'pc-01a2ca5f-012d-72b4-b9d7-2c4efd9dcbeb', '"ada"', 'worker', NULL, NULL, NULL, 1798691553581, 'running', 1, NULL, NULL, '{"status":"running","last_seq":3,"journal_bytes":608,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695153624,"sent":{"phase":"started","contract":"CFFXN3y5MRsFSTo2Vpai73","backend":"fyeodoaSRk0I_5ldjjvSZn","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798691553581,"handshake_ms":9.2},"clock_at":1798691553645,"pauses":[[1798691553602,1798691553645]],"answered":2}', '{"answer":{"seq":2,"attempt":1,"question_id":"q1","user_id":"ada"}}', '{"id":"pc-01a2ca5f-012d-72b4-b9d7-2c4efd9dcbeb","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691553581}', NULL);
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
INSERT INTO tracebacks VALUES (2, 'tb-1798691553612-f17c');
CREATE INDEX tracebacks_by_id ON tracebacks (id);
CREATE TABLE chunks (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO chunks VALUES (1048576, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-84fca68df26f4d51b48c004d9de96a19-bad6f02d3c5b212e-01","gateway_url":"http://127.0.0.1:32987/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (1048578, '{"paperclip_id":"pc-01a2ca5f-0024-7fde-90ef-ca9a08e4aa0f","event":"started","payload":{},"timestamp":"2026-12-31T04:32:33.371Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-0024-7fde-90ef-ca9a08e4aa0f","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?"},"timestamp":"2026-12-31T04:32:33.380Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (1048579, '{"paperclip_id":"pc-01a2ca5f-0024-7fde-90ef-ca9a08e4aa0f","event":"answered","payload":{"question_id":"q1","value":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"user_id":"ada"},"timestamp":"2026-12-31T04:32:33.415Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (1048580, '{"paperclip_id":"pc-01a2ca5f-0024-7fde-90ef-ca9a08e4aa0f","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":180,"paperclip_id":"pc-01a2ca5f-0024-7fde-90ef-ca9a08e4aa0f"}},"timestamp":"2026-12-31T04:32:33.496Z","seq":4,"attempt":1}');
INSERT INTO chunks VALUES (2097152, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-9ac5026d450f403ebeeda2559123168b-b29850a3e93c7cd2-01","gateway_url":"http://127.0.0.1:32987/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (2097154, '{"paperclip_id":"pc-01a2ca5f-00e2-78c9-808e-bd67d78ff17c","event":"started","payload":{},"timestamp":"2026-12-31T04:32:33.511Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-00e2-78c9-808e-bd67d78ff17c","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?"},"timestamp":"2026-12-31T04:32:33.511Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (2097155, '{"paperclip_id":"pc-01a2ca5f-00e2-78c9-808e-bd67d78ff17c","event":"cancelled","payload":{"reason":"no longer needed"},"timestamp":"2026-12-31T04:32:33.612Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (3145728, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-333c7218de2f4277bf28acd895057993-806024077976050d-01","gateway_url":"http://127.0.0.1:32987/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (3145730, '{"paperclip_id":"pc-01a2ca5f-012d-72b4-b9d7-2c4efd9dcbeb","event":"started","payload":{},"timestamp":"2026-12-31T04:32:33.602Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-012d-72b4-b9d7-2c4efd9dcbeb","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?"},"timestamp":"2026-12-31T04:32:33.602Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (3145731, '{"paperclip_id":"pc-01a2ca5f-012d-72b4-b9d7-2c4efd9dcbeb","event":"answered","payload":{"question_id":"q1","value":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"user_id":"ada"},"timestamp":"2026-12-31T04:32:33.645Z","seq":3,"attempt":1}');
CREATE TABLE erased (n INTEGER PRIMARY KEY);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('value:scope_key', 'djfUIedEj5kkf_RmsUkAjHpVG_hIkHicPDF_HslgiKo');
INSERT INTO notes VALUES ('value:id_key', 'HmFvoBTh3ZPrhH3JCNv0MCtAq1gGqvVoZl9kxTZ9euU');
INSERT INTO notes VALUES ('value:address:fyeodoaSRk0I_5ldjjvSZn', '["http://127.0.0.1:36873","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:address:c7fdhYfhN8sxdmba7H5B4B', '["http://127.0.0.1:43347","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:contract:CFFXN3y5MRsFSTo2Vpai73', '{"agent_id":"worker","version":"1.0.0","resumable":true,"actions":{"work":{"events":{"page":{"type":"object","required":["number"]}}}}}');
INSERT INTO notes VALUES ('value:contract:238Fhxp4nLYEw6zE15fFCg', '{"agent_id":"helper","version":"1.0.0","actions":{"work":{"idempotent":true,"input":{"properties":{"n":{"type":"number"}}}}}}');
INSERT INTO notes VALUES ('value:agent:worker', 'CFFXN3y5MRsFSTo2Vpai73');
INSERT INTO notes VALUES ('value:agent:helper', '238Fhxp4nLYEw6zE15fFCg');
INSERT INTO notes VALUES ('outbox:cancel:pc-01a2ca5f-00e2-78c9-808e-bd67d78ff17c:1798691553506:1:', '{"key":"cancel:pc-01a2ca5f-00e2-78c9-808e-bd67d78ff17c:1798691553506:1:","kind":"cancel","body":{"id":"pc-01a2ca5f-00e2-78c9-808e-bd67d78ff17c","created_at":1798691553506,"user":"ada","action":"work","attempt":1,"agent_id":"worker","backend":"fyeodoaSRk0I_5ldjjvSZn","reason":"no longer needed"},"until":1798691613612}');
INSERT INTO notes VALUES ('outbox:answer:pc-01a2ca5f-012d-72b4-b9d7-2c4efd9dcbeb:1798691553581:1:2', '{"key":"answer:pc-01a2ca5f-012d-72b4-b9d7-2c4efd9dcbeb:1798691553581:1:2","kind":"answer","body":{"id":"pc-01a2ca5f-012d-72b4-b9d7-2c4efd9dcbeb","created_at":1798691553581,"user":"ada","action":"work","attempt":1,"agent_id":"worker","backend":"fyeodoaSRk0I_5ldjjvSZn","seq":2,"question_id":"q1","user_id":"ada"},"until":1798691613645}');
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
CREATE TABLE counters (
    until INTEGER,
    series TEXT,
    name TEXT,
    count INTEGER NOT NULL,
    PRIMARY KEY (until, series, name)
  ) WITHOUT ROWID;
CREATE TABLE webhooks (
    key TEXT PRIMARY KEY,
    receiver TEXT NOT NULL,
    user TEXT NOT NULL,
    until INTEGER NOT NULL,
    due_at INTEGER NOT NULL,
    tries INTEGER NOT NULL,
    message TEXT NOT NULL,
    response TEXT
  );
CREATE INDEX webhooks_by_due ON webhooks (receiver, due_at);
CREATE INDEX webhooks_by_user ON webhooks (user);
CREATE INDEX webhooks_by_until ON webhooks (until);
CREATE TABLE files (
    id TEXT PRIMARY KEY,
    user TEXT NOT NULL, -- as JSON
    bytes INTEGER NOT NULL,
    look_at INTEGER NOT NULL,
    status TEXT NOT NULL,
    version INTEGER NOT NULL,
    saved_by TEXT, -- as JSON
    reference INTEGER -- a key of file_references, which like turn_texts is never updated
  ) WITHOUT ROWID;
CREATE INDEX files_by_user ON files (user, id);
CREATE INDEX files_by_look ON files (look_at);
CREATE TABLE file_references (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE file_totals (user TEXT PRIMARY KEY, bytes INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE file_names (
    holder TEXT,
    file_id TEXT,
    named_at INTEGER NOT NULL,
    PRIMARY KEY (holder, file_id)
  ) WITHOUT ROWID;
CREATE INDEX file_names_by_file ON file_names (file_id, holder);
CREATE TABLE erased_holders (holder TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TRIGGER run_erased AFTER DELETE ON runs BEGIN
    INSERT OR IGNORE INTO erased_holders SELECT holder FROM file_names
      WHERE holder = old.created_at || ':' || old.id LIMIT 1;
  END;
CREATE TRIGGER conversation_erased AFTER DELETE ON conversations BEGIN
    INSERT OR IGNORE INTO erased_holders SELECT holder FROM file_names
      WHERE holder = old.created_at || ':' || old.user || ':' || old.id LIMIT 1;
  END;
CREATE INDEX runs_by_conversation ON runs (conversation_id) WHERE conversation_id IS NOT NULL;
CREATE INDEX runs_by_conversation_and_user ON runs (conversation_id, user)
    WHERE conversation_id IS NOT NULL;
CREATE TABLE blocks (
    block INTEGER,
    agent_id TEXT,
    action TEXT,
    earliest INTEGER NOT NULL,
    latest INTEGER NOT NULL,
    PRIMARY KEY (block, agent_id, action)
  ) WITHOUT ROWID;
INSERT INTO blocks VALUES (0, 'worker', '"work"', 1798691553316, 1798691553581);
CREATE INDEX runs_by_code ON runs (iif(json_valid(state), state -> '$.failure_code', NULL)) WHERE status = 'failed';
CREATE INDEX runs_by_user_and_code ON runs (user, iif(json_valid(state), state -> '$.failure_code', NULL)) WHERE status = 'failed';
CREATE INDEX runs_by_agent_and_code ON runs (agent_id, iif(json_valid(state), state -> '$.failure_code', NULL)) WHERE status = 'failed';
