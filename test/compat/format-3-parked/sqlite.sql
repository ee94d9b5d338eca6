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
INSERT INTO runs VALUES (1, 'pc-01a2ca5f-45e2-725d-9199-84b6f367bac8', '"ada"', 'worker', NULL, NULL, NULL, 1798691571170, 'parked:queued', 1, NULL, NULL, '{"status":"queued","last_seq":3,"journal_bytes":536,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695171180,"steps":{"records":2,"bytes":205,"count":1,"first_record":0,"first_attempt":1,"failures":0,"text":{"from":0,"to":2,"restated_to":0},"begun":true},"parked":{"look_at":1798692171102,"wake_at":1798692171102},"sleep":{"from":1798691571341},"clock_at":1798691571351,"pauses":[[1798691571341,1798691571341]]}', '{}', '{"id":"pc-01a2ca5f-45e2-725d-9199-84b6f367bac8","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691571170}', NULL);
INSERT INTO runs VALUES (2, 'pc-01a2ca5f-46d3-7f1f-adda-ffa0f8d10386', '"ada"', 'worker', NULL, NULL, NULL, 1798691571411, 'parked:input_required', 1, NULL, NULL, '{"status":"input_required","last_seq":3,"journal_bytes":619,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695171427,"question":{"question_id":"q1","seq":3,"asked_at":1798691571681,"scope":"refunds","durable":true},"steps":{"records":1,"bytes":132,"count":1,"first_record":0,"first_attempt":1,"failures":0,"text":{"from":0,"to":3,"restated_to":0},"begun":true},"parked":{"look_at":1798777971681,"question":true},"clock_at":1798691571697}', '{}', '{"id":"pc-01a2ca5f-46d3-7f1f-adda-ffa0f8d10386","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691571411}', NULL);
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
INSERT INTO chunks VALUES (1048576, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-8c2c18feb1a346b38c53909187a8375b-a4e2980ef5302fa1-01","gateway_url":"http://127.0.0.1:44723/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (1048579, '{"paperclip_id":"pc-01a2ca5f-45e2-725d-9199-84b6f367bac8","event":"started","payload":{},"timestamp":"2026-12-31T04:32:51.339Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-45e2-725d-9199-84b6f367bac8","event":"paperclip_step","payload":{"name":"load","status":"completed","duration_ms":0},"timestamp":"2026-12-31T04:32:51.340Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-45e2-725d-9199-84b6f367bac8","event":"queued","payload":{"wake_at":"2026-12-31T04:42:51.102Z"},"timestamp":"2026-12-31T04:32:51.341Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (2097152, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-f60af5896f8e4846a87eaf30f95f09d0-b369c71516b320c6-01","gateway_url":"http://127.0.0.1:44723/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (2097155, '{"paperclip_id":"pc-01a2ca5f-46d3-7f1f-adda-ffa0f8d10386","event":"started","payload":{},"timestamp":"2026-12-31T04:32:51.680Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-46d3-7f1f-adda-ffa0f8d10386","event":"paperclip_step","payload":{"name":"load","status":"completed","duration_ms":0},"timestamp":"2026-12-31T04:32:51.681Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-46d3-7f1f-adda-ffa0f8d10386","event":"input_required","payload":{"question_id":"q1","question":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","scope":"refunds"},"timestamp":"2026-12-31T04:32:51.681Z","seq":3,"attempt":1}');
CREATE TABLE erased (n INTEGER PRIMARY KEY);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('value:scope_key', 'CEwELtx-m7T-pz-W5PLfTrN5tdRirSbpBw9Gs9JG6PA');
INSERT INTO notes VALUES ('value:id_key', 'jQIpeKb8xCnbzsaVkIxv25QOOT6k1Bbv4i48eHHa8Mw');
INSERT INTO notes VALUES ('value:address:ygk3F9YzJxH5VownQQsmw1', '["http://127.0.0.1:39757","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:address:ZguQQ0lBnjngqdshZZCUIp', '["http://127.0.0.1:40467","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:contract:M2iZda2ZlN9nhYD5gb591x', '{"agent_id":"worker","version":"1.0.0","resumable":true,"actions":{"work":{"durable":true}}}');
INSERT INTO notes VALUES ('value:contract:238Fhxp4nLYEw6zE15fFCg', '{"agent_id":"helper","version":"1.0.0","actions":{"work":{"idempotent":true,"input":{"properties":{"n":{"type":"number"}}}}}}');
INSERT INTO notes VALUES ('value:agent:worker', 'M2iZda2ZlN9nhYD5gb591x');
INSERT INTO notes VALUES ('value:agent:helper', '238Fhxp4nLYEw6zE15fFCg');
CREATE TABLE steps (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO steps VALUES (1048578, '{"kind":"step","name":"load","status":"completed","result":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}}
{"kind":"sleep","name":"rest","status":"started","wake_at":1798692171102}');
INSERT INTO steps VALUES (2097153, '{"kind":"step","name":"load","status":"completed","result":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}}');
CREATE TABLE parked (
    n INTEGER PRIMARY KEY,
    look_at INTEGER,
    status TEXT NOT NULL,
    user TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    visible_to TEXT
  );
INSERT INTO parked VALUES (1, 1798692171102, 'queued', '"ada"', 'worker', NULL);
INSERT INTO parked VALUES (2, 1798777971681, 'input_required', '"ada"', 'worker', NULL);
CREATE INDEX parked_by_time ON parked (look_at);
CREATE INDEX parked_by_user ON parked (user, status);
CREATE INDEX parked_by_agent_id ON parked (agent_id, status);
CREATE INDEX parked_by_visible_to ON parked (visible_to, status) WHERE visible_to IS NOT NULL;
CREATE TABLE questions (n INTEGER PRIMARY KEY, asked_at INTEGER NOT NULL, audience TEXT NOT NULL);
INSERT INTO questions VALUES (2, 1798691571681, 'scope:"refunds"');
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
INSERT INTO files VALUES ('pcf-1aed1d2d7aa7bfc385ca02c9a5ad7498', '"ada"', 7, 1798777971672, 'stored', 2, '{"id":"pc-01a2ca5f-46d3-7f1f-adda-ffa0f8d10386","created_at":1798691571411}', 2);
INSERT INTO files VALUES ('pcf-a36d523b86e4961c14061228d4fa7078', '"ada"', 7, 1798777971312, 'stored', 2, '{"id":"pc-01a2ca5f-45e2-725d-9199-84b6f367bac8","created_at":1798691571170}', 1);
CREATE INDEX files_by_user ON files (user, id);
CREATE INDEX files_by_look ON files (look_at);
CREATE TABLE file_references (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO file_references VALUES (1, '{"file_id":"pcf-a36d523b86e4961c14061228d4fa7078","name":"合同.txt","type":"text/plain","size":7,"sha256":"8986ee1cb0b8e1b53311c7d2f5c0a34170f18dc43c76dcbe2fd611483128dd75"}');
INSERT INTO file_references VALUES (2, '{"file_id":"pcf-1aed1d2d7aa7bfc385ca02c9a5ad7498","name":"合同.txt","type":"text/plain","size":7,"sha256":"8986ee1cb0b8e1b53311c7d2f5c0a34170f18dc43c76dcbe2fd611483128dd75"}');
CREATE TABLE file_totals (user TEXT PRIMARY KEY, bytes INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO file_totals VALUES ('"ada"', 14);
CREATE TABLE file_names (
    holder TEXT,
    file_id TEXT,
    named_at INTEGER NOT NULL,
    PRIMARY KEY (holder, file_id)
  ) WITHOUT ROWID;
INSERT INTO file_names VALUES ('1798691571170:pc-01a2ca5f-45e2-725d-9199-84b6f367bac8', 'pcf-a36d523b86e4961c14061228d4fa7078', 1798691571313);
INSERT INTO file_names VALUES ('1798691571411:pc-01a2ca5f-46d3-7f1f-adda-ffa0f8d10386', 'pcf-1aed1d2d7aa7bfc385ca02c9a5ad7498', 1798691571672);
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
INSERT INTO blocks VALUES (0, 'worker', '"work"', 1798691571170, 1798691571411);
CREATE INDEX runs_by_code ON runs (iif(json_valid(state), state -> '$.failure_code', NULL)) WHERE status = 'failed';
CREATE INDEX runs_by_user_and_code ON runs (user, iif(json_valid(state), state -> '$.failure_code', NULL)) WHERE status = 'failed';
CREATE INDEX runs_by_agent_and_code ON runs (agent_id, iif(json_valid(state), state -> '$.failure_code', NULL)) WHERE status = 'failed';
