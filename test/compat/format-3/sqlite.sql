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
INSERT INTO runs VALUES (1, 'pc-01a2c3dc-3fa2-78c2-bac2-23e833825ace', '"ada"', 'worker', '"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half �"', NULL, NULL, 1798582321058, 'completed', 1, 1798582321258, NULL, '{"status":"completed","last_seq":5,"journal_bytes":1286,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798585921058,"past":[{"agent_id":"worker","handshake_ms":11.3}],"ended_at":1798582321258}', '{}', '{"id":"pc-01a2c3dc-3fa2-78c2-bac2-23e833825ace","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582321058,"session_id":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half �"}');
INSERT INTO runs VALUES (2, 'pc-01a2c3dc-40a9-7d54-aae8-7ae31684981a', '"ada"', 'worker', NULL, NULL, NULL, 1798582321321, 'completed', 1, 1798582321388, NULL, '{"status":"completed","last_seq":2,"journal_bytes":451,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798585921321,"past":[{"agent_id":"worker","handshake_ms":11.9}],"ended_at":1798582321388}', '{}', '{"id":"pc-01a2c3dc-40a9-7d54-aae8-7ae31684981a","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582321321}');
INSERT INTO runs VALUES (3, 'pc-01a2c3dc-40fe-7e28-bbcf-26bd60860b19', '"ada"', 'worker', NULL, NULL, NULL, 1798582321406, 'failed', 1, 1798582321472, NULL, '{"status":"failed","last_seq":2,"journal_bytes":473,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798585921406,"past":[{"agent_id":"worker","handshake_ms":5.8,"traceback_id":"tb-1798582321472-f2a4"}],"ended_at":1798582321472}', '{}', '{"id":"pc-01a2c3dc-40fe-7e28-bbcf-26bd60860b19","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582321406}');
INSERT INTO runs VALUES (4, 'pc-01a2c3dc-4194-7f50-a9de-5ed874b8e0a4', '"ada"', 'worker', NULL, NULL, NULL, 1798582321556, 'cancelled', 1, 1798582321622, NULL, '{"status":"cancelled","last_seq":2,"journal_bytes":370,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798585921556,"past":[{"agent_id":"worker","handshake_ms":8.2,"traceback_id":"tb-1798582321622-e0a4"}],"ended_at":1798582321622}', '{"cancel":{"reason":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}}', '{"id":"pc-01a2c3dc-4194-7f50-a9de-5ed874b8e0a4","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582321556}');
INSERT INTO runs VALUES (5, 'pc-01a2c3dc-41f9-7b24-83fb-7146beddb3bd', '"o''鲍勃"', 'worker', NULL, NULL, NULL, 1798582321657, 'completed', 1, 1798582321719, NULL, '{"status":"completed","last_seq":2,"journal_bytes":443,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798585921657,"past":[{"agent_id":"worker","handshake_ms":1.9}],"ended_at":1798582321719}', '{}', '{"id":"pc-01a2c3dc-41f9-7b24-83fb-7146beddb3bd","user":"o''鲍勃","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582321657}');
INSERT INTO runs VALUES (6, 'pc-01a2c3dc-427c-7ee1-89f3-dd5d7799ad98', '"ada"', 'worker', NULL, NULL, NULL, 1798582321788, 'completed', 2, 1798582321896, NULL, '{"status":"completed","last_seq":6,"journal_bytes":1294,"attempt":2,"agent_id":"worker","fallbacks_used":0,"not_before":1798582321843,"due_at":1798585921788,"past":[{"agent_id":"worker","handshake_ms":4.2,"traceback_id":"tb-1798582321842-f2a5"},{"agent_id":"worker","handshake_ms":1.8}],"ended_at":1798582321896}', '{}', '{"id":"pc-01a2c3dc-427c-7ee1-89f3-dd5d7799ad98","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582321788}');
INSERT INTO runs VALUES (7, 'pc-01a2c3dc-42f0-713c-94a9-3e09ff139098', '"ada"', 'worker', NULL, NULL, NULL, 1798582321904, 'completed', 1, 1798582321991, NULL, '{"status":"completed","last_seq":2,"journal_bytes":443,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798585921904,"past":[{"agent_id":"worker","handshake_ms":10}],"ended_at":1798582321991}', '{}', '{"id":"pc-01a2c3dc-42f0-713c-94a9-3e09ff139098","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582321904}');
INSERT INTO runs VALUES (8, 'pc-01a2c3dc-432a-7c1a-b246-8463edfc2274', '"ada"', 'helper', NULL, 'pc-01a2c3dc-42f0-713c-94a9-3e09ff139098', NULL, 1798582321962, 'completed', 1, 1798582321981, 'L-TbKPLVR5LrNLPly0Va7Zj7MWEw9Xk669EAlurZfFE', '{"status":"completed","last_seq":2,"journal_bytes":448,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798585921904,"past":[{"agent_id":"helper","handshake_ms":5.8}],"ended_at":1798582321981,"cache_key":"L-TbKPLVR5LrNLPly0Va7Zj7MWEw9Xk669EAlurZfFE"}', '{}', '{"id":"pc-01a2c3dc-432a-7c1a-b246-8463edfc2274","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"normal","timeout_ms":3599942,"created_at":1798582321962,"parent":{"id":"pc-01a2c3dc-42f0-713c-94a9-3e09ff139098","created_at":1798582321904,"attempt":1,"depth":1}}');
INSERT INTO runs VALUES (9, 'pc-77ec3524-78d6-4a97-943c-a2620c3b938b', '"ada"', 'helper', NULL, NULL, NULL, 1798582322000, 'completed', 1, 1798582322012, '6tuWNy75QLZ4hL29WuvTechSb_i9_BOWcMWkz9tFzG0', '{"status":"completed","last_seq":2,"journal_bytes":448,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798585922000,"past":[{"agent_id":"helper","handshake_ms":9.2}],"ended_at":1798582322012,"cache_key":"6tuWNy75QLZ4hL29WuvTechSb_i9_BOWcMWkz9tFzG0"}', '{}', '{"id":"pc-77ec3524-78d6-4a97-943c-a2620c3b938b","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582322000}');
INSERT INTO runs VALUES (10, 'pc-01a2c3dc-4370-73f3-a1ea-d41f7e4ef2e2', '"ada"', 'worker', NULL, NULL, NULL, 1798582322032, 'running', 1, NULL, NULL, '{"status":"running","last_seq":2,"journal_bytes":309,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798585922032,"sent":{"phase":"started","contract":"CFFXN3y5MRsFSTo2Vpai73","backend":"-eIPLXXxwKJjTWkZEZVBLY","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798582322033,"handshake_ms":5.4}}', '{}', '{"id":"pc-01a2c3dc-4370-73f3-a1ea-d41f7e4ef2e2","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582322032}');
INSERT INTO runs VALUES (11, 'pc-01a2c3dc-43b8-7913-a80c-9620a23bf7f0', '"ada"', 'worker', NULL, NULL, NULL, 1798582322104, 'input_required', 1, NULL, NULL, '{"status":"input_required","last_seq":2,"journal_bytes":372,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798585922104,"sent":{"phase":"asking","contract":"CFFXN3y5MRsFSTo2Vpai73","backend":"-eIPLXXxwKJjTWkZEZVBLY","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798582322104,"handshake_ms":9.7},"question":{"question_id":"q1","seq":2,"asked_at":1798582322169}}', '{}', '{"id":"pc-01a2c3dc-43b8-7913-a80c-9620a23bf7f0","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582322104}');
INSERT INTO runs VALUES (12, 'pc-01a2c3dc-4439-7df4-8b09-cfcf62502715', '"ada"', 'worker', NULL, NULL, NULL, 1798582322233, 'queued', 1, NULL, NULL, '{"status":"queued","last_seq":2,"journal_bytes":540,"attempt":2,"agent_id":"worker","fallbacks_used":0,"not_before":1798582355159,"due_at":1798585922233,"past":[{"agent_id":"worker","handshake_ms":5.4,"traceback_id":"tb-1798582322292-f2a6"}]}', '{}', '{"id":"pc-01a2c3dc-4439-7df4-8b09-cfcf62502715","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582322233}');
INSERT INTO runs VALUES (13, 'pc-01a2c3dc-44b9-7d9a-acb3-99a7d0c94688', '"ada"', 'helper', NULL, NULL, NULL, 1798582322361, 'running', 1, NULL, NULL, '{"status":"running","last_seq":1,"journal_bytes":148,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798585922361,"sent":{"phase":"started","contract":"238Fhxp4nLYEw6zE15fFCg","backend":"18FaWJ3dY4z1tF91qSXVhY","idempotent":true,"resumable":false,"agent_seq":1,"reattached":0,"sent_at":1798582322361,"handshake_ms":4.2}}', '{}', '{"id":"pc-01a2c3dc-44b9-7d9a-acb3-99a7d0c94688","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798582322361}');
INSERT INTO runs VALUES (14, 'pc-01a2c3dc-4504-70ce-8f54-42e31e90fa56', '"ada"', 'helper', NULL, NULL, NULL, 1798582322436, 'queued', 0, NULL, NULL, '{"status":"queued","last_seq":1,"journal_bytes":147,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798585922436}', '{}', '{"id":"pc-01a2c3dc-4504-70ce-8f54-42e31e90fa56","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"low","timeout_ms":3600000,"created_at":1798582322436}');
INSERT INTO runs VALUES (15, 'pc-01a2c3dc-4519-78a8-af0f-f3460a13d2ee', '"ada"', 'helper', NULL, NULL, NULL, 1798582322457, 'queued', 0, NULL, NULL, '{"status":"queued","last_seq":1,"journal_bytes":147,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798585922457}', '{}', '{"id":"pc-01a2c3dc-4519-78a8-af0f-f3460a13d2ee","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"high","timeout_ms":3600000,"created_at":1798582322457}');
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
INSERT INTO tracebacks VALUES (3, 'tb-1798582321472-f2a4');
INSERT INTO tracebacks VALUES (4, 'tb-1798582321622-e0a4');
INSERT INTO tracebacks VALUES (6, 'tb-1798582321842-f2a5');
INSERT INTO tracebacks VALUES (12, 'tb-1798582322292-f2a6');
CREATE INDEX tracebacks_by_id ON tracebacks (id);
CREATE TABLE chunks (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO chunks VALUES (1048576, '{"input":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e":[1.5,null],"__proto__":{"a":1}},"context":{"session_id":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half �"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-04191f857bc94d4e919ee466f691c1b3-b66246e5a4f8c580-01","gateway_url":"http://127.0.0.1:34667/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (1048577, '{"paperclip_id":"pc-01a2c3dc-3fa2-78c2-bac2-23e833825ace","event":"started","payload":{},"timestamp":"2026-12-29T22:12:01.109Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (1048579, '{"paperclip_id":"pc-01a2c3dc-3fa2-78c2-bac2-23e833825ace","event":"progress","payload":{"percent":40,"message":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"timestamp":"2026-12-29T22:12:01.167Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-3fa2-78c2-bac2-23e833825ace","event":"page","payload":{"number":1},"timestamp":"2026-12-29T22:12:01.168Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (1048581, '{"paperclip_id":"pc-01a2c3dc-3fa2-78c2-bac2-23e833825ace","event":"delta","payload":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"timestamp":"2026-12-29T22:12:01.258Z","seq":4,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-3fa2-78c2-bac2-23e833825ace","event":"completed","payload":{"data":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e":[1.5,null],"__proto__":{"a":1}},"status":"success","metadata":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","agent_version":"1.0.0","execution_time_ms":200,"paperclip_id":"pc-01a2c3dc-3fa2-78c2-bac2-23e833825ace"}},"timestamp":"2026-12-29T22:12:01.258Z","seq":5,"attempt":1}');
INSERT INTO chunks VALUES (2097152, '{"input":{"name":"partial"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-7591eacaa0834f7fba22af1c89d83c99-96dd4797892788b5-01","gateway_url":"http://127.0.0.1:34667/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (2097153, '{"paperclip_id":"pc-01a2c3dc-40a9-7d54-aae8-7ae31684981a","event":"started","payload":{},"timestamp":"2026-12-29T22:12:01.353Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (2097154, '{"paperclip_id":"pc-01a2c3dc-40a9-7d54-aae8-7ae31684981a","event":"completed","payload":{"data":{"rows":1},"status":"partial","metadata":{"agent_version":"1.0.0","execution_time_ms":67,"paperclip_id":"pc-01a2c3dc-40a9-7d54-aae8-7ae31684981a"}},"timestamp":"2026-12-29T22:12:01.388Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (3145728, '{"input":{"name":"failed"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-a2ea6afe5668495cadb44c21b3e46676-b7438521c2940be7-01","gateway_url":"http://127.0.0.1:34667/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (3145729, '{"paperclip_id":"pc-01a2c3dc-40fe-7e28-bbcf-26bd60860b19","event":"started","payload":{},"timestamp":"2026-12-29T22:12:01.424Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (3145730, '{"paperclip_id":"pc-01a2c3dc-40fe-7e28-bbcf-26bd60860b19","event":"failed","payload":{"code":"no_file","error":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","retryable":false,"retry_strategy":{"type":"none"},"traceback_id":"tb-1798582321472-f2a4"},"timestamp":"2026-12-29T22:12:01.472Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (4194304, '{"input":{"name":"cancelled"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-c03a12fee1054a38af095320ba207ff8-96b06f28c7438426-01","gateway_url":"http://127.0.0.1:34667/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (4194305, '{"paperclip_id":"pc-01a2c3dc-4194-7f50-a9de-5ed874b8e0a4","event":"started","payload":{},"timestamp":"2026-12-29T22:12:01.567Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (4194306, '{"paperclip_id":"pc-01a2c3dc-4194-7f50-a9de-5ed874b8e0a4","event":"cancelled","payload":{"reason":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"timestamp":"2026-12-29T22:12:01.622Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (5242880, '{"input":{"name":"foreign"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-d48b10d3745a4a3db74d129e66ef0a12-adf9f9c0c5193802-01","gateway_url":"http://127.0.0.1:34667/api/paperclip","user_id":"o''鲍勃","claims":{}}}');
INSERT INTO chunks VALUES (5242881, '{"paperclip_id":"pc-01a2c3dc-41f9-7b24-83fb-7146beddb3bd","event":"started","payload":{},"timestamp":"2026-12-29T22:12:01.668Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (5242882, '{"paperclip_id":"pc-01a2c3dc-41f9-7b24-83fb-7146beddb3bd","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":62,"paperclip_id":"pc-01a2c3dc-41f9-7b24-83fb-7146beddb3bd"}},"timestamp":"2026-12-29T22:12:01.719Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (6291456, '{"input":{"name":"retried"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-88e0f28989454ed09915554f1d07c89a-8efd1556f736a472-01","gateway_url":"http://127.0.0.1:34667/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (6291457, '{"paperclip_id":"pc-01a2c3dc-427c-7ee1-89f3-dd5d7799ad98","event":"started","payload":{},"timestamp":"2026-12-29T22:12:01.794Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (6291459, '{"paperclip_id":"pc-01a2c3dc-427c-7ee1-89f3-dd5d7799ad98","event":"delta","payload":{"text":"Hel"},"timestamp":"2026-12-29T22:12:01.842Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-427c-7ee1-89f3-dd5d7799ad98","event":"retrying","payload":{"attempt":2,"agent_id":"worker","delay_ms":1,"failure":{"code":"agent_error","error":"It broke","retryable":true,"retry_strategy":{"type":"exponential_backoff","max_attempts":3,"base_delay_ms":1},"traceback_id":"tb-1798582321842-f2a5"}},"timestamp":"2026-12-29T22:12:01.842Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (6291460, '{"paperclip_id":"pc-01a2c3dc-427c-7ee1-89f3-dd5d7799ad98","event":"started","payload":{},"timestamp":"2026-12-29T22:12:01.855Z","seq":4,"attempt":2}');
INSERT INTO chunks VALUES (6291462, '{"paperclip_id":"pc-01a2c3dc-427c-7ee1-89f3-dd5d7799ad98","event":"delta","payload":{"text":"Hello"},"timestamp":"2026-12-29T22:12:01.896Z","seq":5,"attempt":2}
{"paperclip_id":"pc-01a2c3dc-427c-7ee1-89f3-dd5d7799ad98","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":108,"paperclip_id":"pc-01a2c3dc-427c-7ee1-89f3-dd5d7799ad98"}},"timestamp":"2026-12-29T22:12:01.896Z","seq":6,"attempt":2}');
INSERT INTO chunks VALUES (7340032, '{"input":{"name":"parent"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-5aa659dc844c4590b47dd6721aa84337-9817c4b003d6dc5e-01","gateway_url":"http://127.0.0.1:34667/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (7340033, '{"paperclip_id":"pc-01a2c3dc-42f0-713c-94a9-3e09ff139098","event":"started","payload":{},"timestamp":"2026-12-29T22:12:01.916Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (7340034, '{"paperclip_id":"pc-01a2c3dc-42f0-713c-94a9-3e09ff139098","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":87,"paperclip_id":"pc-01a2c3dc-42f0-713c-94a9-3e09ff139098"}},"timestamp":"2026-12-29T22:12:01.991Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (8388608, '{"input":{"n":1},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-5aa659dc844c4590b47dd6721aa84337-9817c4b003d6dc5e-01","gateway_url":"http://127.0.0.1:34667/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (8388610, '{"paperclip_id":"pc-01a2c3dc-432a-7c1a-b246-8463edfc2274","event":"started","payload":{},"timestamp":"2026-12-29T22:12:01.981Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2c3dc-432a-7c1a-b246-8463edfc2274","event":"completed","payload":{"data":{"n":1},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":19,"paperclip_id":"pc-01a2c3dc-432a-7c1a-b246-8463edfc2274"}},"timestamp":"2026-12-29T22:12:01.981Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (9437184, '{"input":{"n":2},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-41afa3dc89224d7e93e8ebf888e466b5-83fb32154e70449c-01","gateway_url":"http://127.0.0.1:34667/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (9437186, '{"paperclip_id":"pc-77ec3524-78d6-4a97-943c-a2620c3b938b","event":"started","payload":{},"timestamp":"2026-12-29T22:12:02.012Z","seq":1,"attempt":1}
{"paperclip_id":"pc-77ec3524-78d6-4a97-943c-a2620c3b938b","event":"completed","payload":{"data":{"n":2},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":12,"paperclip_id":"pc-77ec3524-78d6-4a97-943c-a2620c3b938b"}},"timestamp":"2026-12-29T22:12:02.012Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (10485760, '{"input":{"name":"resumable"},"context":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-3716ef1f9c3244eca6a4f77a46423d73-b67fa0d575191464-01","gateway_url":"http://127.0.0.1:34667/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (10485761, '{"paperclip_id":"pc-01a2c3dc-4370-73f3-a1ea-d41f7e4ef2e2","event":"started","payload":{},"timestamp":"2026-12-29T22:12:02.040Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (10485762, '{"paperclip_id":"pc-01a2c3dc-4370-73f3-a1ea-d41f7e4ef2e2","event":"delta","payload":{"text":"before"},"timestamp":"2026-12-29T22:12:02.091Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (11534336, '{"input":{"name":"asking"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-7d924fa86dec418b8246fdf051f69970-8a1b85b6920a0416-01","gateway_url":"http://127.0.0.1:34667/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (11534337, '{"paperclip_id":"pc-01a2c3dc-43b8-7913-a80c-9620a23bf7f0","event":"started","payload":{},"timestamp":"2026-12-29T22:12:02.116Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (11534338, '{"paperclip_id":"pc-01a2c3dc-43b8-7913-a80c-9620a23bf7f0","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?","schema":{"type":"boolean"}},"timestamp":"2026-12-29T22:12:02.169Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (12582912, '{"input":{"name":"backing_off"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-77270edca5384a018eb07c7fb1e9236d-894104a98f776937-01","gateway_url":"http://127.0.0.1:34667/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (12582913, '{"paperclip_id":"pc-01a2c3dc-4439-7df4-8b09-cfcf62502715","event":"started","payload":{},"timestamp":"2026-12-29T22:12:02.243Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (12582914, '{"paperclip_id":"pc-01a2c3dc-4439-7df4-8b09-cfcf62502715","event":"retrying","payload":{"attempt":2,"agent_id":"worker","delay_ms":32867,"failure":{"code":"agent_error","error":"It broke","retryable":true,"retry_strategy":{"type":"exponential_backoff","max_attempts":3,"base_delay_ms":30000},"traceback_id":"tb-1798582322292-f2a6"}},"timestamp":"2026-12-29T22:12:02.292Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (13631488, '{"input":{"hold":true},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-f770ad8382a240b4a426900d281594b6-92a25e26d5cfd300-01","gateway_url":"http://127.0.0.1:34667/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (13631489, '{"paperclip_id":"pc-01a2c3dc-44b9-7d9a-acb3-99a7d0c94688","event":"started","payload":{},"timestamp":"2026-12-29T22:12:02.377Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (14680064, '{"input":{"priority":"low"},"context":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-0519c0f7cdcd4bd79577b7f1988fab91-8cb268405563c6ab-01","gateway_url":"http://127.0.0.1:34667/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (14680065, '{"paperclip_id":"pc-01a2c3dc-4504-70ce-8f54-42e31e90fa56","event":"queued","payload":{},"timestamp":"2026-12-29T22:12:02.436Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (15728640, '{"input":{"priority":"high"},"context":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-cf14ebcac57343e6b9c7403f2b68a408-a5244a9526dd4791-01","gateway_url":"http://127.0.0.1:34667/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (15728641, '{"paperclip_id":"pc-01a2c3dc-4519-78a8-af0f-f3460a13d2ee","event":"queued","payload":{},"timestamp":"2026-12-29T22:12:02.457Z","seq":1,"attempt":1}');
CREATE TABLE erased (n INTEGER PRIMARY KEY);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('value:scope_key', 'Ws6DAw0pKRefOBArbMwLeeanD4PKx5NqvI6natm0fuM');
INSERT INTO notes VALUES ('value:id_key', '-hG0DyT_KyRTBvTQ0cxbPnhnPboNucH9H1J4R1XvOYo');
INSERT INTO notes VALUES ('value:address:-eIPLXXxwKJjTWkZEZVBLY', '["http://127.0.0.1:46693","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:address:18FaWJ3dY4z1tF91qSXVhY', '["http://127.0.0.1:41029","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:contract:CFFXN3y5MRsFSTo2Vpai73', '{"agent_id":"worker","version":"1.0.0","resumable":true,"actions":{"work":{"events":{"page":{"type":"object","required":["number"]}}}}}');
INSERT INTO notes VALUES ('value:contract:238Fhxp4nLYEw6zE15fFCg', '{"agent_id":"helper","version":"1.0.0","actions":{"work":{"idempotent":true,"input":{"properties":{"n":{"type":"number"}}}}}}');
INSERT INTO notes VALUES ('value:agent:worker', 'CFFXN3y5MRsFSTo2Vpai73');
INSERT INTO notes VALUES ('value:agent:helper', '238Fhxp4nLYEw6zE15fFCg');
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
INSERT INTO questions VALUES (11, 1798582322169, 'user:"ada"');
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
    visible_to TEXT,
    spent TEXT NOT NULL,
    PRIMARY KEY (created_at, id)
  ) WITHOUT ROWID;
CREATE INDEX usage_by_user ON usage (user, created_at, id) WHERE user IS NOT NULL;
CREATE INDEX usage_by_visible_to ON usage (visible_to, created_at, id) WHERE visible_to IS NOT NULL;
