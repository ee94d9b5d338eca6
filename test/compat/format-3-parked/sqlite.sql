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
INSERT INTO runs VALUES (1, 'pc-01a2ca3e-3dc3-74f4-9d91-1ae11434f711', '"ada"', 'worker', NULL, NULL, NULL, 1798689406403, 'parked:queued', 1, NULL, NULL, '{"status":"queued","last_seq":3,"journal_bytes":536,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798693006406,"steps":{"records":2,"bytes":205,"count":1,"first_record":0,"first_attempt":1,"failures":0,"text":{"from":0,"to":2,"restated_to":0},"begun":true},"parked":{"look_at":1798690006396,"wake_at":1798690006396},"sleep":{"from":1798689406474},"clock_at":1798689406477,"pauses":[[1798689406474,1798689406474]]}', '{}', '{"id":"pc-01a2ca3e-3dc3-74f4-9d91-1ae11434f711","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689406403}', NULL);
INSERT INTO runs VALUES (2, 'pc-01a2ca3e-3e1c-796e-ab8b-a23a67d37815', '"ada"', 'worker', NULL, NULL, NULL, 1798689406492, 'parked:input_required', 1, NULL, NULL, '{"status":"input_required","last_seq":3,"journal_bytes":619,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798693006494,"question":{"question_id":"q1","seq":3,"asked_at":1798689406554,"scope":"refunds","durable":true},"steps":{"records":1,"bytes":132,"count":1,"first_record":0,"first_attempt":1,"failures":0,"text":{"from":0,"to":3,"restated_to":0},"begun":true},"parked":{"look_at":1798775806554,"question":true},"clock_at":1798689406556}', '{}', '{"id":"pc-01a2ca3e-3e1c-796e-ab8b-a23a67d37815","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689406492}', NULL);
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
CREATE INDEX tracebacks_by_id ON tracebacks (id);
CREATE TABLE chunks (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO chunks VALUES (1048576, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-1831e82a34ce4246bafa7766c8e65d6e-a6fec18ed00731cf-01","gateway_url":"http://127.0.0.1:40935/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (1048579, '{"paperclip_id":"pc-01a2ca3e-3dc3-74f4-9d91-1ae11434f711","event":"started","payload":{},"timestamp":"2026-12-31T03:56:46.472Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2ca3e-3dc3-74f4-9d91-1ae11434f711","event":"paperclip_step","payload":{"name":"load","status":"completed","duration_ms":0},"timestamp":"2026-12-31T03:56:46.473Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca3e-3dc3-74f4-9d91-1ae11434f711","event":"queued","payload":{"wake_at":"2026-12-31T04:06:46.396Z"},"timestamp":"2026-12-31T03:56:46.474Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (2097152, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-feb72874cadf4375bad697aa558ae869-b62c2a01de99adcd-01","gateway_url":"http://127.0.0.1:40935/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (2097155, '{"paperclip_id":"pc-01a2ca3e-3e1c-796e-ab8b-a23a67d37815","event":"started","payload":{},"timestamp":"2026-12-31T03:56:46.553Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2ca3e-3e1c-796e-ab8b-a23a67d37815","event":"paperclip_step","payload":{"name":"load","status":"completed","duration_ms":0},"timestamp":"2026-12-31T03:56:46.554Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca3e-3e1c-796e-ab8b-a23a67d37815","event":"input_required","payload":{"question_id":"q1","question":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","scope":"refunds"},"timestamp":"2026-12-31T03:56:46.554Z","seq":3,"attempt":1}');
CREATE TABLE erased (n INTEGER PRIMARY KEY);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('value:scope_key', 'eQ6qnYOnc7ekCV1V8zG2cbKkt9tkFPfYCznCcEcIpW8');
INSERT INTO notes VALUES ('value:id_key', 'djOcVvTTBm2NR-YxtlwmsFixxMXLrkplEupNY7Xm3-E');
INSERT INTO notes VALUES ('value:address:1VoTwEm9yfCm3xVY2pKHpG', '["http://127.0.0.1:45815","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:address:1AOcYQpEcQySIpQxSvw0zJ', '["http://127.0.0.1:40075","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:contract:M2iZda2ZlN9nhYD5gb591x', '{"agent_id":"worker","version":"1.0.0","resumable":true,"actions":{"work":{"durable":true}}}');
INSERT INTO notes VALUES ('value:agent:worker', 'M2iZda2ZlN9nhYD5gb591x');
INSERT INTO notes VALUES ('value:contract:238Fhxp4nLYEw6zE15fFCg', '{"agent_id":"helper","version":"1.0.0","actions":{"work":{"idempotent":true,"input":{"properties":{"n":{"type":"number"}}}}}}');
INSERT INTO notes VALUES ('value:agent:helper', '238Fhxp4nLYEw6zE15fFCg');
CREATE TABLE steps (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO steps VALUES (1048578, '{"kind":"step","name":"load","status":"completed","result":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}}
{"kind":"sleep","name":"rest","status":"started","wake_at":1798690006396}');
INSERT INTO steps VALUES (2097153, '{"kind":"step","name":"load","status":"completed","result":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}}');
CREATE TABLE parked (
    n INTEGER PRIMARY KEY,
    look_at INTEGER,
    status TEXT NOT NULL,
    user TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    visible_to TEXT
  );
INSERT INTO parked VALUES (1, 1798690006396, 'queued', '"ada"', 'worker', NULL);
INSERT INTO parked VALUES (2, 1798775806554, 'input_required', '"ada"', 'worker', NULL);
CREATE INDEX parked_by_time ON parked (look_at);
CREATE INDEX parked_by_user ON parked (user, status);
CREATE INDEX parked_by_agent_id ON parked (agent_id, status);
CREATE INDEX parked_by_visible_to ON parked (visible_to, status) WHERE visible_to IS NOT NULL;
CREATE TABLE questions (n INTEGER PRIMARY KEY, asked_at INTEGER NOT NULL, audience TEXT NOT NULL);
INSERT INTO questions VALUES (2, 1798689406554, 'scope:"refunds"');
CREATE INDEX questions_by_time ON questions (asked_at);
CREATE INDEX questions_by_audience ON questions (audience, asked_at);
CREATE TABLE passed_over (ended_at INTEGER, n INTEGER, PRIMARY KEY (ended_at, n)) WITHOUT ROWID;
CREATE TABLE answers (n INTEGER PRIMARY KEY, seq INTEGER NOT NULL, value TEXT NOT NULL);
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
INSERT INTO files VALUES ('pcf-17350e5482a2169ec05fc0b569972f01', '"ada"', 7, 1798775806550, 'stored', 2, '{"id":"pc-01a2ca3e-3e1c-796e-ab8b-a23a67d37815","created_at":1798689406492}', 2);
INSERT INTO files VALUES ('pcf-8bff3bea073b734c15b94cb243ca7113', '"ada"', 7, 1798775806469, 'stored', 2, '{"id":"pc-01a2ca3e-3dc3-74f4-9d91-1ae11434f711","created_at":1798689406403}', 1);
CREATE INDEX files_by_user ON files (user, id);
CREATE INDEX files_by_look ON files (look_at);
CREATE TABLE file_references (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO file_references VALUES (1, '{"file_id":"pcf-8bff3bea073b734c15b94cb243ca7113","name":"合同.txt","type":"text/plain","size":7,"sha256":"8986ee1cb0b8e1b53311c7d2f5c0a34170f18dc43c76dcbe2fd611483128dd75"}');
INSERT INTO file_references VALUES (2, '{"file_id":"pcf-17350e5482a2169ec05fc0b569972f01","name":"合同.txt","type":"text/plain","size":7,"sha256":"8986ee1cb0b8e1b53311c7d2f5c0a34170f18dc43c76dcbe2fd611483128dd75"}');
CREATE TABLE file_totals (user TEXT PRIMARY KEY, bytes INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO file_totals VALUES ('"ada"', 14);
CREATE TABLE file_names (
    holder TEXT,
    file_id TEXT,
    named_at INTEGER NOT NULL,
    PRIMARY KEY (holder, file_id)
  ) WITHOUT ROWID;
INSERT INTO file_names VALUES ('1798689406403:pc-01a2ca3e-3dc3-74f4-9d91-1ae11434f711', 'pcf-8bff3bea073b734c15b94cb243ca7113', 1798689406470);
INSERT INTO file_names VALUES ('1798689406492:pc-01a2ca3e-3e1c-796e-ab8b-a23a67d37815', 'pcf-17350e5482a2169ec05fc0b569972f01', 1798689406552);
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
INSERT INTO blocks VALUES (0, 'worker', '"work"', 1798689406403, 1798689406492);
