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
INSERT INTO runs VALUES (1, 'pc-01a2c3dc-9ef8-7e1d-9edb-e347400e00fa', '"ada"', 'worker', '"branches"', NULL, NULL, 1798582345464, 'completed', 1, 1798582345536, NULL, '{"status":"completed","last_seq":8,"journal_bytes":1797,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798585945464,"past":[{"agent_id":"worker","handshake_ms":2.1}],"spent":[{"agent_id":"worker","model":"small","input_tokens":10,"output_tokens":3},{"agent_id":"worker","input_tokens":10,"output_tokens":3}],"ended_at":1798582345536}', '{}', '{"id":"pc-01a2c3dc-9ef8-7e1d-9edb-e347400e00fa","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582345464,"session_id":"branches","turn":{"conversation_id":"branches","n":1,"follows":0,"depth":1,"branch_id":"pc-01a2c3dc-9ef8-7e1d-9edb-e347400e00fa"}}');
INSERT INTO runs VALUES (2, 'pc-01a2c3dc-9f84-73c9-8e33-fef592d4bfcd', '"ada"', 'worker', '"branches"', NULL, NULL, 1798582345605, 'failed', 1, 1798582345661, NULL, '{"status":"failed","last_seq":3,"journal_bytes":579,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798585945605,"past":[{"agent_id":"worker","handshake_ms":3.9,"traceback_id":"tb-1798582345661-efe5"}],"ended_at":1798582345661}', '{}', '{"id":"pc-01a2c3dc-9f84-73c9-8e33-fef592d4bfcd","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582345605,"session_id":"branches","turn":{"conversation_id":"branches","n":2,"follows":1,"depth":2,"branch_id":"pc-01a2c3dc-9ef8-7e1d-9edb-e347400e00fa"}}');
INSERT INTO runs VALUES (3, 'pc-01a2c3dc-9fd0-71a5-bf55-4f73f530fe4f', '"ada"', 'worker', '"branches"', NULL, NULL, 1798582345680, 'completed', 1, 1798582345738, NULL, '{"status":"completed","last_seq":4,"journal_bytes":814,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798585945680,"past":[{"agent_id":"worker","handshake_ms":3.5}],"spent":[{"agent_id":"worker","input_tokens":10,"output_tokens":3}],"ended_at":1798582345738}', '{}', '{"id":"pc-01a2c3dc-9fd0-71a5-bf55-4f73f530fe4f","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582345680,"session_id":"branches","turn":{"conversation_id":"branches","n":3,"follows":1,"depth":2,"branch_id":"pc-01a2c3dc-9fd0-71a5-bf55-4f73f530fe4f"}}');
INSERT INTO runs VALUES (5, 'pc-01a2c3dc-a093-7ad3-bf77-418222d7ddec', '"o''鲍勃"', 'worker', '"branches"', NULL, NULL, 1798582345875, 'completed', 1, 1798582345932, NULL, '{"status":"completed","last_seq":4,"journal_bytes":810,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798585945875,"past":[{"agent_id":"worker","handshake_ms":3.4}],"spent":[{"agent_id":"worker","input_tokens":10,"output_tokens":3}],"ended_at":1798582345932}', '{}', '{"id":"pc-01a2c3dc-a093-7ad3-bf77-418222d7ddec","user":"o''鲍勃","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582345875,"session_id":"branches","turn":{"conversation_id":"branches","n":1,"follows":0,"depth":1,"branch_id":"pc-01a2c3dc-a093-7ad3-bf77-418222d7ddec"}}');
INSERT INTO runs VALUES (7, 'pc-01a2c3dc-a181-7f71-aef6-bcbe61ca0c90', '"ada"', 'worker', '"unclosed"', NULL, NULL, 1798582346113, 'completed', 1, 1798582346169, NULL, '{"status":"completed","last_seq":4,"journal_bytes":810,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798585946113,"past":[{"agent_id":"worker","handshake_ms":0.7}],"spent":[{"agent_id":"worker","input_tokens":10,"output_tokens":3}],"ended_at":1798582346169}', '{}', '{"id":"pc-01a2c3dc-a181-7f71-aef6-bcbe61ca0c90","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582346113,"session_id":"unclosed","turn":{"conversation_id":"unclosed","n":1,"follows":0,"depth":1,"branch_id":"pc-01a2c3dc-a181-7f71-aef6-bcbe61ca0c90"}}');
INSERT INTO runs VALUES (8, 'pc-01a2c3dc-a1f4-73b6-9ed7-05e6b1b53a85', '"ada"', 'worker', '"busy"', NULL, NULL, 1798582346228, 'running', 1, NULL, NULL, '{"status":"running","last_seq":2,"journal_bytes":309,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798585946228,"sent":{"phase":"started","contract":"CFFXN3y5MRsFSTo2Vpai73","backend":"3f71FKWv2-rVvO0ei3sNEW","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798582346229,"handshake_ms":0.5}}', '{}', '{"id":"pc-01a2c3dc-a1f4-73b6-9ed7-05e6b1b53a85","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582346228,"session_id":"busy","turn":{"conversation_id":"busy","n":1,"follows":0,"depth":1,"branch_id":"pc-01a2c3dc-a1f4-73b6-9ed7-05e6b1b53a85"}}');
INSERT INTO runs VALUES (9, 'pc-01a2c3dc-a232-7119-9d45-d86e88bbb1aa', '"ada"', 'worker', '"busy"', NULL, NULL, 1798582346290, 'parked:queued', 1, NULL, NULL, '{"status":"queued","last_seq":1,"journal_bytes":147,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798585946292,"parked":{"look_at":1798582946293,"turn":true},"sleep":{"from":1798582346290},"nudges_seen":1,"clock_at":1798582346292}', '{"nudges":1}', '{"id":"pc-01a2c3dc-a232-7119-9d45-d86e88bbb1aa","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582346290,"session_id":"busy","turn":{"conversation_id":"busy","n":2,"follows":1,"depth":2,"branch_id":"pc-01a2c3dc-a1f4-73b6-9ed7-05e6b1b53a85"}}');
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
INSERT INTO tracebacks VALUES (2, 'tb-1798582345661-efe5');
CREATE INDEX tracebacks_by_id ON tracebacks (id);
CREATE TABLE chunks (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO chunks VALUES (1048576, '{"input":{"messages":[{"role":"user","content":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}]},"context":{"session_id":"branches"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-cf42981f0c584f018ff93f60c294b8f3-bd290ea613e9c79d-01","gateway_url":"http://127.0.0.1:44235/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (1048577, '{"paperclip_id":"pc-01a2c3dc-9ef8-7e1d-9edb-e347400e00fa","event":"started","payload":{},"timestamp":"2026-12-29T22:12:25.485Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (1048584, '{"paperclip_id":"pc-01a2c3dc-9ef8-7e1d-9edb-e347400e00fa","event":"delta","payload":{"text":"Checking."},"timestamp":"2026-12-29T22:12:25.530Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-9ef8-7e1d-9edb-e347400e00fa","event":"paperclip_tool","payload":{"id":"call-1","name":"find","status":"running","input":{"order":7}},"timestamp":"2026-12-29T22:12:25.530Z","seq":3,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-9ef8-7e1d-9edb-e347400e00fa","event":"paperclip_tool","payload":{"id":"call-1","name":"find","status":"completed","output":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}},"timestamp":"2026-12-29T22:12:25.531Z","seq":4,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-9ef8-7e1d-9edb-e347400e00fa","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3,"model":"small"},"timestamp":"2026-12-29T22:12:25.531Z","seq":5,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-9ef8-7e1d-9edb-e347400e00fa","event":"delta","payload":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"timestamp":"2026-12-29T22:12:25.536Z","seq":6,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-9ef8-7e1d-9edb-e347400e00fa","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3},"timestamp":"2026-12-29T22:12:25.536Z","seq":7,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-9ef8-7e1d-9edb-e347400e00fa","event":"completed","payload":{"data":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":72,"paperclip_id":"pc-01a2c3dc-9ef8-7e1d-9edb-e347400e00fa"}},"timestamp":"2026-12-29T22:12:25.536Z","seq":8,"attempt":1}');
INSERT INTO chunks VALUES (2097152, '{"input":{"messages":[{"role":"user","content":"second"}]},"context":{"session_id":"branches"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-19db69e2a9dd44448baa0b7d3803303d-86921dea5dcc6a19-01","gateway_url":"http://127.0.0.1:44235/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (2097153, '{"paperclip_id":"pc-01a2c3dc-9f84-73c9-8e33-fef592d4bfcd","event":"started","payload":{},"timestamp":"2026-12-29T22:12:25.612Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (2097155, '{"paperclip_id":"pc-01a2c3dc-9f84-73c9-8e33-fef592d4bfcd","event":"delta","payload":{"text":"Half"},"timestamp":"2026-12-29T22:12:25.661Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-9f84-73c9-8e33-fef592d4bfcd","event":"failed","payload":{"code":"no_file","error":"It broke","retryable":false,"retry_strategy":{"type":"none"},"traceback_id":"tb-1798582345661-efe5"},"timestamp":"2026-12-29T22:12:25.661Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (3145728, '{"input":{"messages":[{"role":"user","content":"edited"}]},"context":{"session_id":"branches"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-074e194e00d24aefa3850a11e5ff5030-9bb64fee852d6486-01","gateway_url":"http://127.0.0.1:44235/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (3145729, '{"paperclip_id":"pc-01a2c3dc-9fd0-71a5-bf55-4f73f530fe4f","event":"started","payload":{},"timestamp":"2026-12-29T22:12:25.686Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (3145732, '{"paperclip_id":"pc-01a2c3dc-9fd0-71a5-bf55-4f73f530fe4f","event":"delta","payload":{"text":"Shipped."},"timestamp":"2026-12-29T22:12:25.737Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-9fd0-71a5-bf55-4f73f530fe4f","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3},"timestamp":"2026-12-29T22:12:25.737Z","seq":3,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-9fd0-71a5-bf55-4f73f530fe4f","event":"completed","payload":{"data":{"text":"Shipped."},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":58,"paperclip_id":"pc-01a2c3dc-9fd0-71a5-bf55-4f73f530fe4f"}},"timestamp":"2026-12-29T22:12:25.738Z","seq":4,"attempt":1}');
INSERT INTO chunks VALUES (5242880, '{"input":{"messages":[{"role":"user","content":"mine"}]},"context":{"session_id":"branches"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-f14158c689c74b438523312e213065d2-98a3c7c89bca6203-01","gateway_url":"http://127.0.0.1:44235/api/paperclip","user_id":"o''鲍勃","claims":{}}}');
INSERT INTO chunks VALUES (5242881, '{"paperclip_id":"pc-01a2c3dc-a093-7ad3-bf77-418222d7ddec","event":"started","payload":{},"timestamp":"2026-12-29T22:12:25.883Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (5242884, '{"paperclip_id":"pc-01a2c3dc-a093-7ad3-bf77-418222d7ddec","event":"delta","payload":{"text":"Yours."},"timestamp":"2026-12-29T22:12:25.932Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-a093-7ad3-bf77-418222d7ddec","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3},"timestamp":"2026-12-29T22:12:25.932Z","seq":3,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-a093-7ad3-bf77-418222d7ddec","event":"completed","payload":{"data":{"text":"Yours."},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":57,"paperclip_id":"pc-01a2c3dc-a093-7ad3-bf77-418222d7ddec"}},"timestamp":"2026-12-29T22:12:25.932Z","seq":4,"attempt":1}');
INSERT INTO chunks VALUES (7340032, '{"input":{"messages":[{"role":"user","content":"hello"}]},"context":{"session_id":"unclosed"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-b8e39ba5d6504961aa4b1620b8feb13a-833ecd142981dc2a-01","gateway_url":"http://127.0.0.1:44235/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (7340033, '{"paperclip_id":"pc-01a2c3dc-a181-7f71-aef6-bcbe61ca0c90","event":"started","payload":{},"timestamp":"2026-12-29T22:12:26.118Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (7340036, '{"paperclip_id":"pc-01a2c3dc-a181-7f71-aef6-bcbe61ca0c90","event":"delta","payload":{"text":"Hello."},"timestamp":"2026-12-29T22:12:26.169Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-a181-7f71-aef6-bcbe61ca0c90","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3},"timestamp":"2026-12-29T22:12:26.169Z","seq":3,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-a181-7f71-aef6-bcbe61ca0c90","event":"completed","payload":{"data":{"text":"Hello."},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":56,"paperclip_id":"pc-01a2c3dc-a181-7f71-aef6-bcbe61ca0c90"}},"timestamp":"2026-12-29T22:12:26.169Z","seq":4,"attempt":1}');
INSERT INTO chunks VALUES (8388608, '{"input":{"messages":[{"role":"user","content":"live"}]},"context":{"session_id":"busy"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-681b7b35da894b38a4ac660096257247-94e3d62ae2d75493-01","gateway_url":"http://127.0.0.1:44235/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (8388609, '{"paperclip_id":"pc-01a2c3dc-a1f4-73b6-9ed7-05e6b1b53a85","event":"started","payload":{},"timestamp":"2026-12-29T22:12:26.234Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (8388610, '{"paperclip_id":"pc-01a2c3dc-a1f4-73b6-9ed7-05e6b1b53a85","event":"delta","payload":{"text":"before"},"timestamp":"2026-12-29T22:12:26.285Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (9437184, '{"input":{"messages":[{"role":"user","content":"waiting"}]},"context":{"session_id":"busy"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-0768ac02b6ed4e7e85f86ac8850fee97-954994dad085cdfd-01","gateway_url":"http://127.0.0.1:44235/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (9437185, '{"paperclip_id":"pc-01a2c3dc-a232-7119-9d45-d86e88bbb1aa","event":"queued","payload":{},"timestamp":"2026-12-29T22:12:26.290Z","seq":1,"attempt":1}');
CREATE TABLE erased (n INTEGER PRIMARY KEY);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('value:scope_key', 'jrFgKeAxhNlVPgop9xvZJg8ecakTjDMBPmJ-1YyFsRc');
INSERT INTO notes VALUES ('value:id_key', 'PW5VJIr9cLy92kuUyyM4FrVdEVMQojiQyivsD5n9vQE');
INSERT INTO notes VALUES ('value:address:3f71FKWv2-rVvO0ei3sNEW', '["http://127.0.0.1:35065","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:address:nZlB459j_5C-a3z_pJwkkD', '["http://127.0.0.1:45341","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:contract:CFFXN3y5MRsFSTo2Vpai73', '{"agent_id":"worker","version":"1.0.0","resumable":true,"actions":{"work":{"events":{"page":{"type":"object","required":["number"]}}}}}');
INSERT INTO notes VALUES ('value:contract:238Fhxp4nLYEw6zE15fFCg', '{"agent_id":"helper","version":"1.0.0","actions":{"work":{"idempotent":true,"input":{"properties":{"n":{"type":"number"}}}}}}');
INSERT INTO notes VALUES ('value:agent:worker', 'CFFXN3y5MRsFSTo2Vpai73');
INSERT INTO notes VALUES ('value:agent:helper', '238Fhxp4nLYEw6zE15fFCg');
INSERT INTO notes VALUES ('outbox:close_turn:pc-01a2c3dc-a181-7f71-aef6-bcbe61ca0c90:1798582346113::', '{"key":"close_turn:pc-01a2c3dc-a181-7f71-aef6-bcbe61ca0c90:1798582346113::","kind":"close_turn","body":{"id":"pc-01a2c3dc-a181-7f71-aef6-bcbe61ca0c90","created_at":1798582346113,"user":"ada","conversation_id":"unclosed","n":1},"until":1798668746169}');
CREATE TABLE steps (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE parked (
    n INTEGER PRIMARY KEY,
    look_at INTEGER,
    status TEXT NOT NULL,
    user TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    visible_to TEXT
  );
INSERT INTO parked VALUES (9, 1798582946293, 'queued', '"ada"', 'worker', NULL);
CREATE INDEX parked_by_time ON parked (look_at);
CREATE INDEX parked_by_user ON parked (user, status);
CREATE INDEX parked_by_agent_id ON parked (agent_id, status);
CREATE INDEX parked_by_visible_to ON parked (visible_to, status) WHERE visible_to IS NOT NULL;
CREATE TABLE questions (n INTEGER PRIMARY KEY, asked_at INTEGER NOT NULL, audience TEXT NOT NULL);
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
INSERT INTO conversations VALUES (1, '"ada"', 'branches', 1798582345464, 1798582345745, 4, 0, 1798582345800, '"合同 é 🧷 ''a'' \"b\" \\ ; -- \u0000 half \ud83e"');
INSERT INTO conversations VALUES (5, '"o''鲍勃"', 'branches', 1798582345875, 1798582345875, 1, 0, 1798582345932, '"mine"');
INSERT INTO conversations VALUES (7, '"ada"', 'unclosed', 1798582346113, 1798582346113, 1, 1, 0, '"hello"');
INSERT INTO conversations VALUES (8, '"ada"', 'busy', 1798582346228, 1798582346290, 2, 2, 0, '"live"');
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
INSERT INTO turns VALUES (1, 1, 'pc-01a2c3dc-9ef8-7e1d-9edb-e347400e00fa', 1798582345464, 0, 1, 'pc-01a2c3dc-9ef8-7e1d-9edb-e347400e00fa', 1, 2);
INSERT INTO turns VALUES (1, 2, 'pc-01a2c3dc-9f84-73c9-8e33-fef592d4bfcd', 1798582345605, 1, 2, 'pc-01a2c3dc-9ef8-7e1d-9edb-e347400e00fa', 3, 4);
INSERT INTO turns VALUES (1, 3, 'pc-01a2c3dc-9fd0-71a5-bf55-4f73f530fe4f', 1798582345680, 1, 2, 'pc-01a2c3dc-9fd0-71a5-bf55-4f73f530fe4f', 5, 6);
INSERT INTO turns VALUES (1, 4, 'pc-01a2c3dc-a011-71e3-880a-90cbd9662b1a', 1798582345745, 3, 3, 'pc-01a2c3dc-9fd0-71a5-bf55-4f73f530fe4f', 7, 8);
INSERT INTO turns VALUES (5, 1, 'pc-01a2c3dc-a093-7ad3-bf77-418222d7ddec', 1798582345875, 0, 1, 'pc-01a2c3dc-a093-7ad3-bf77-418222d7ddec', 9, 10);
INSERT INTO turns VALUES (7, 1, 'pc-01a2c3dc-a181-7f71-aef6-bcbe61ca0c90', 1798582346113, 0, 1, 'pc-01a2c3dc-a181-7f71-aef6-bcbe61ca0c90', 11, NULL);
INSERT INTO turns VALUES (8, 1, 'pc-01a2c3dc-a1f4-73b6-9ed7-05e6b1b53a85', 1798582346228, 0, 1, 'pc-01a2c3dc-a1f4-73b6-9ed7-05e6b1b53a85', 12, NULL);
INSERT INTO turns VALUES (8, 2, 'pc-01a2c3dc-a232-7119-9d45-d86e88bbb1aa', 1798582346290, 1, 2, 'pc-01a2c3dc-a1f4-73b6-9ed7-05e6b1b53a85', 13, NULL);
CREATE UNIQUE INDEX turns_by_number ON turns (c, n);
CREATE INDEX turns_by_id ON turns (id, c);
CREATE INDEX open_turns ON turns (c, n) WHERE ending IS NULL;
CREATE TABLE turn_texts (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO turn_texts VALUES (1, '[{"role":"user","content":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}]');
INSERT INTO turn_texts VALUES (2, '{"status":"completed","last_seq":8,"ended_at":1798582345536,"parts":[{"type":"text","text":"Checking."},{"type":"tool","id":"call-1","name":"find","status":"completed","input":{"order":7},"output":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}},{"type":"text","text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}],"usage":{"input_tokens":20,"output_tokens":6}}');
INSERT INTO turn_texts VALUES (3, '[{"role":"user","content":"second"}]');
INSERT INTO turn_texts VALUES (4, '{"status":"failed","last_seq":3,"ended_at":1798582345661,"parts":[{"type":"text","text":"Half"}],"failure":{"code":"no_file","error":"It broke","retryable":false,"retry_strategy":{"type":"none"},"traceback_id":"tb-1798582345661-efe5"}}');
INSERT INTO turn_texts VALUES (5, '[{"role":"user","content":"edited"}]');
INSERT INTO turn_texts VALUES (6, '{"status":"completed","last_seq":4,"ended_at":1798582345738,"parts":[{"type":"text","text":"Shipped."}],"usage":{"input_tokens":10,"output_tokens":3}}');
INSERT INTO turn_texts VALUES (7, '[]');
INSERT INTO turn_texts VALUES (8, '{"status":"completed","ended_at":1798582345800,"last_seq":0,"parts":[]}');
INSERT INTO turn_texts VALUES (9, '[{"role":"user","content":"mine"}]');
INSERT INTO turn_texts VALUES (10, '{"status":"completed","last_seq":4,"ended_at":1798582345932,"parts":[{"type":"text","text":"Yours."}],"usage":{"input_tokens":10,"output_tokens":3}}');
INSERT INTO turn_texts VALUES (11, '[{"role":"user","content":"hello"}]');
INSERT INTO turn_texts VALUES (12, '[{"role":"user","content":"live"}]');
INSERT INTO turn_texts VALUES (13, '[{"role":"user","content":"waiting"}]');
CREATE TABLE erased_conversations (c INTEGER PRIMARY KEY);
CREATE TABLE usage (
    created_at INTEGER,
    id TEXT,
    user TEXT,
    visible_to TEXT,
    spent TEXT NOT NULL,
    PRIMARY KEY (created_at, id)
  ) WITHOUT ROWID;
INSERT INTO usage VALUES (1798582345464, 'pc-01a2c3dc-9ef8-7e1d-9edb-e347400e00fa', '"ada"', NULL, '[{"agent_id":"worker","model":"small","input_tokens":10,"output_tokens":3},{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798582345680, 'pc-01a2c3dc-9fd0-71a5-bf55-4f73f530fe4f', '"ada"', NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798582345745, 'pc-01a2c3dc-a011-71e3-880a-90cbd9662b1a', '"ada"', NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798582345875, 'pc-01a2c3dc-a093-7ad3-bf77-418222d7ddec', '"o''鲍勃"', NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798582345992, 'pc-01a2c3dc-a108-79c8-8a9b-14fb35de18ce', NULL, NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798582346113, 'pc-01a2c3dc-a181-7f71-aef6-bcbe61ca0c90', '"ada"', NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
CREATE INDEX usage_by_user ON usage (user, created_at, id) WHERE user IS NOT NULL;
CREATE INDEX usage_by_visible_to ON usage (visible_to, created_at, id) WHERE visible_to IS NOT NULL;
