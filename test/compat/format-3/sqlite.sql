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
INSERT INTO runs VALUES (1, 'pc-01a2ca05-bba2-7cd7-a382-0d96d910e6a7', '"ada"', 'worker', '"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half �"', NULL, NULL, 1798685703074, 'completed', 1, 1798685703138, NULL, '{"status":"completed","last_seq":5,"journal_bytes":1285,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689303074,"past":[{"agent_id":"worker","handshake_ms":1.6}],"ended_at":1798685703138}', '{}', '{"id":"pc-01a2ca05-bba2-7cd7-a382-0d96d910e6a7","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685703074,"session_id":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half �"}');
INSERT INTO runs VALUES (2, 'pc-01a2ca05-bbec-7c8f-b564-53d32f7f339b', '"ada"', 'worker', NULL, NULL, NULL, 1798685703148, 'completed', 1, 1798685703202, NULL, '{"status":"completed","last_seq":2,"journal_bytes":451,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689303148,"past":[{"agent_id":"worker","handshake_ms":2}],"ended_at":1798685703202}', '{}', '{"id":"pc-01a2ca05-bbec-7c8f-b564-53d32f7f339b","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685703148}');
INSERT INTO runs VALUES (3, 'pc-01a2ca05-bc63-7443-abf7-83a23e78402d', '"ada"', 'worker', NULL, NULL, NULL, 1798685703267, 'failed', 1, 1798685703323, NULL, '{"status":"failed","last_seq":2,"journal_bytes":473,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689303267,"past":[{"agent_id":"worker","handshake_ms":0.9,"traceback_id":"tb-1798685703323-fdaa"}],"ended_at":1798685703323}', '{}', '{"id":"pc-01a2ca05-bc63-7443-abf7-83a23e78402d","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685703267}');
INSERT INTO runs VALUES (4, 'pc-01a2ca05-bca1-70f3-a373-143640f74240', '"ada"', 'worker', NULL, NULL, NULL, 1798685703329, 'cancelled', 1, 1798685703385, NULL, '{"status":"cancelled","last_seq":2,"journal_bytes":370,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689303329,"past":[{"agent_id":"worker","handshake_ms":2.1,"traceback_id":"tb-1798685703385-4240"}],"ended_at":1798685703385}', '{"cancel":{"reason":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}}', '{"id":"pc-01a2ca05-bca1-70f3-a373-143640f74240","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685703329}');
INSERT INTO runs VALUES (5, 'pc-01a2ca05-bce9-7309-9282-a8cc34d5b795', '"o''鲍勃"', 'worker', NULL, NULL, NULL, 1798685703401, 'completed', 1, 1798685703459, NULL, '{"status":"completed","last_seq":2,"journal_bytes":443,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689303401,"past":[{"agent_id":"worker","handshake_ms":2.3}],"ended_at":1798685703459}', '{}', '{"id":"pc-01a2ca05-bce9-7309-9282-a8cc34d5b795","user":"o''鲍勃","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685703401}');
INSERT INTO runs VALUES (6, 'pc-01a2ca05-bd5f-75e9-b041-4c3d272e717f', '"ada"', 'worker', NULL, NULL, NULL, 1798685703519, 'completed', 2, 1798685703629, NULL, '{"status":"completed","last_seq":6,"journal_bytes":1294,"attempt":2,"agent_id":"worker","fallbacks_used":0,"not_before":1798685703577,"due_at":1798689303519,"past":[{"agent_id":"worker","handshake_ms":1.1,"traceback_id":"tb-1798685703576-fdab"},{"agent_id":"worker","handshake_ms":1.1}],"ended_at":1798685703629}', '{}', '{"id":"pc-01a2ca05-bd5f-75e9-b041-4c3d272e717f","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685703519}');
INSERT INTO runs VALUES (7, 'pc-01a2ca05-bdd5-723a-a527-eafa755815dc', '"ada"', 'worker', NULL, NULL, NULL, 1798685703637, 'completed', 1, 1798685703708, NULL, '{"status":"completed","last_seq":2,"journal_bytes":443,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689303637,"past":[{"agent_id":"worker","handshake_ms":1.8}],"ended_at":1798685703708}', '{}', '{"id":"pc-01a2ca05-bdd5-723a-a527-eafa755815dc","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685703637}');
INSERT INTO runs VALUES (8, 'pc-01a2ca05-be12-7e1b-bfd9-079c9cdf32e6', '"ada"', 'helper', NULL, 'pc-01a2ca05-bdd5-723a-a527-eafa755815dc', NULL, 1798685703698, 'completed', 1, 1798685703705, 'L-TbKPLVR5LrNLPly0Va7Zj7MWEw9Xk669EAlurZfFE', '{"status":"completed","last_seq":2,"journal_bytes":447,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798689303637,"past":[{"agent_id":"helper","handshake_ms":1.5}],"ended_at":1798685703705,"cache_key":"L-TbKPLVR5LrNLPly0Va7Zj7MWEw9Xk669EAlurZfFE"}', '{}', '{"id":"pc-01a2ca05-be12-7e1b-bfd9-079c9cdf32e6","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"normal","timeout_ms":3599939,"created_at":1798685703698,"parent":{"id":"pc-01a2ca05-bdd5-723a-a527-eafa755815dc","created_at":1798685703637,"attempt":1,"depth":1}}');
INSERT INTO runs VALUES (9, 'pc-827ee07f-cb16-4efb-8e66-4aeb93959a3e', '"ada"', 'helper', NULL, NULL, NULL, 1798685703715, 'completed', 1, 1798685703719, '6tuWNy75QLZ4hL29WuvTechSb_i9_BOWcMWkz9tFzG0', '{"status":"completed","last_seq":2,"journal_bytes":447,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798689303715,"past":[{"agent_id":"helper","handshake_ms":1.3}],"ended_at":1798685703719,"cache_key":"6tuWNy75QLZ4hL29WuvTechSb_i9_BOWcMWkz9tFzG0"}', '{}', '{"id":"pc-827ee07f-cb16-4efb-8e66-4aeb93959a3e","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685703715}');
INSERT INTO runs VALUES (10, 'pc-01a2ca05-be34-73f0-a81b-6e4cb8899a8a', '"ada"', 'worker', NULL, NULL, NULL, 1798685703732, 'running', 1, NULL, NULL, '{"status":"running","last_seq":2,"journal_bytes":309,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689303732,"sent":{"phase":"started","contract":"CFFXN3y5MRsFSTo2Vpai73","backend":"auO4Jmk5qUZRHszBHQuxkC","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798685703732,"handshake_ms":2}}', '{}', '{"id":"pc-01a2ca05-be34-73f0-a81b-6e4cb8899a8a","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685703732}');
INSERT INTO runs VALUES (11, 'pc-01a2ca05-bea1-7342-b8cf-bbbd197fe8d2', '"ada"', 'worker', NULL, NULL, NULL, 1798685703841, 'input_required', 1, NULL, NULL, '{"status":"input_required","last_seq":2,"journal_bytes":372,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689303841,"sent":{"phase":"asking","contract":"CFFXN3y5MRsFSTo2Vpai73","backend":"auO4Jmk5qUZRHszBHQuxkC","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798685703841,"handshake_ms":1.8},"question":{"question_id":"q1","seq":2,"asked_at":1798685703896}}', '{}', '{"id":"pc-01a2ca05-bea1-7342-b8cf-bbbd197fe8d2","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685703841}');
INSERT INTO runs VALUES (12, 'pc-01a2ca05-bedf-78f2-8461-cbde4c58af82', '"ada"', 'worker', NULL, NULL, NULL, 1798685703903, 'queued', 1, NULL, NULL, '{"status":"queued","last_seq":2,"journal_bytes":540,"attempt":2,"agent_id":"worker","fallbacks_used":0,"not_before":1798685736337,"due_at":1798689303903,"past":[{"agent_id":"worker","handshake_ms":0.4,"traceback_id":"tb-1798685703958-fdac"}]}', '{}', '{"id":"pc-01a2ca05-bedf-78f2-8461-cbde4c58af82","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685703903}');
INSERT INTO runs VALUES (13, 'pc-01a2ca05-bf53-7c9a-b898-1950c2e3cb1d', '"ada"', 'helper', NULL, NULL, NULL, 1798685704019, 'running', 1, NULL, NULL, '{"status":"running","last_seq":1,"journal_bytes":148,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798689304019,"sent":{"phase":"started","contract":"238Fhxp4nLYEw6zE15fFCg","backend":"LiUvpb9WHaM6XcB_0mTrC7","idempotent":true,"resumable":false,"agent_seq":1,"reattached":0,"sent_at":1798685704020,"handshake_ms":2.2}}', '{}', '{"id":"pc-01a2ca05-bf53-7c9a-b898-1950c2e3cb1d","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685704019}');
INSERT INTO runs VALUES (14, 'pc-01a2ca05-bf90-7a56-8500-42fc398cfa52', '"ada"', 'helper', NULL, NULL, NULL, 1798685704080, 'queued', 0, NULL, NULL, '{"status":"queued","last_seq":1,"journal_bytes":147,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798689304080}', '{}', '{"id":"pc-01a2ca05-bf90-7a56-8500-42fc398cfa52","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"low","timeout_ms":3600000,"created_at":1798685704080}');
INSERT INTO runs VALUES (15, 'pc-01a2ca05-bf98-7dc9-84ee-bca8831386c0', '"ada"', 'helper', NULL, NULL, NULL, 1798685704088, 'queued', 0, NULL, NULL, '{"status":"queued","last_seq":1,"journal_bytes":147,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798689304088}', '{}', '{"id":"pc-01a2ca05-bf98-7dc9-84ee-bca8831386c0","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"high","timeout_ms":3600000,"created_at":1798685704088}');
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
INSERT INTO tracebacks VALUES (3, 'tb-1798685703323-fdaa');
INSERT INTO tracebacks VALUES (4, 'tb-1798685703385-4240');
INSERT INTO tracebacks VALUES (6, 'tb-1798685703576-fdab');
INSERT INTO tracebacks VALUES (12, 'tb-1798685703958-fdac');
CREATE INDEX tracebacks_by_id ON tracebacks (id);
CREATE TABLE chunks (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO chunks VALUES (1048576, '{"input":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e":[1.5,null],"__proto__":{"a":1}},"context":{"session_id":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half �"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-6e9fe43cb807473c87c856fd5bf91556-a548a342c74514f1-01","gateway_url":"http://127.0.0.1:46765/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (1048577, '{"paperclip_id":"pc-01a2ca05-bba2-7cd7-a382-0d96d910e6a7","event":"started","payload":{},"timestamp":"2026-12-31T02:55:03.086Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (1048579, '{"paperclip_id":"pc-01a2ca05-bba2-7cd7-a382-0d96d910e6a7","event":"progress","payload":{"percent":40,"message":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"timestamp":"2026-12-31T02:55:03.133Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca05-bba2-7cd7-a382-0d96d910e6a7","event":"page","payload":{"number":1},"timestamp":"2026-12-31T02:55:03.134Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (1048581, '{"paperclip_id":"pc-01a2ca05-bba2-7cd7-a382-0d96d910e6a7","event":"delta","payload":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"timestamp":"2026-12-31T02:55:03.138Z","seq":4,"attempt":1}
{"paperclip_id":"pc-01a2ca05-bba2-7cd7-a382-0d96d910e6a7","event":"completed","payload":{"data":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e":[1.5,null],"__proto__":{"a":1}},"status":"success","metadata":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","agent_version":"1.0.0","execution_time_ms":64,"paperclip_id":"pc-01a2ca05-bba2-7cd7-a382-0d96d910e6a7"}},"timestamp":"2026-12-31T02:55:03.138Z","seq":5,"attempt":1}');
INSERT INTO chunks VALUES (2097152, '{"input":{"name":"partial"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-707cefdeb7b344c5b5f8da9015432661-8ba693f5c5140893-01","gateway_url":"http://127.0.0.1:46765/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (2097153, '{"paperclip_id":"pc-01a2ca05-bbec-7c8f-b564-53d32f7f339b","event":"started","payload":{},"timestamp":"2026-12-31T02:55:03.152Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (2097154, '{"paperclip_id":"pc-01a2ca05-bbec-7c8f-b564-53d32f7f339b","event":"completed","payload":{"data":{"rows":1},"status":"partial","metadata":{"agent_version":"1.0.0","execution_time_ms":54,"paperclip_id":"pc-01a2ca05-bbec-7c8f-b564-53d32f7f339b"}},"timestamp":"2026-12-31T02:55:03.202Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (3145728, '{"input":{"name":"failed"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-6166c90265e440c68697c7b97b6b79e5-b21e84d61675173e-01","gateway_url":"http://127.0.0.1:46765/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (3145729, '{"paperclip_id":"pc-01a2ca05-bc63-7443-abf7-83a23e78402d","event":"started","payload":{},"timestamp":"2026-12-31T02:55:03.273Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (3145730, '{"paperclip_id":"pc-01a2ca05-bc63-7443-abf7-83a23e78402d","event":"failed","payload":{"code":"no_file","error":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","retryable":false,"retry_strategy":{"type":"none"},"traceback_id":"tb-1798685703323-fdaa"},"timestamp":"2026-12-31T02:55:03.323Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (4194304, '{"input":{"name":"cancelled"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-837c3e987713407a825ef85c8cf19ff9-bf5be6fdf2a83974-01","gateway_url":"http://127.0.0.1:46765/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (4194305, '{"paperclip_id":"pc-01a2ca05-bca1-70f3-a373-143640f74240","event":"started","payload":{},"timestamp":"2026-12-31T02:55:03.333Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (4194306, '{"paperclip_id":"pc-01a2ca05-bca1-70f3-a373-143640f74240","event":"cancelled","payload":{"reason":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"timestamp":"2026-12-31T02:55:03.385Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (5242880, '{"input":{"name":"foreign"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-47c35915abe344ea818f7280e3aacda8-bf795c3afae0c6d6-01","gateway_url":"http://127.0.0.1:46765/api/paperclip","user_id":"o''鲍勃","claims":{}}}');
INSERT INTO chunks VALUES (5242881, '{"paperclip_id":"pc-01a2ca05-bce9-7309-9282-a8cc34d5b795","event":"started","payload":{},"timestamp":"2026-12-31T02:55:03.406Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (5242882, '{"paperclip_id":"pc-01a2ca05-bce9-7309-9282-a8cc34d5b795","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":58,"paperclip_id":"pc-01a2ca05-bce9-7309-9282-a8cc34d5b795"}},"timestamp":"2026-12-31T02:55:03.459Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (6291456, '{"input":{"name":"retried"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-e401916ec9fd4ccc82925ccfdcb4154a-9d9ea40ac789240a-01","gateway_url":"http://127.0.0.1:46765/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (6291457, '{"paperclip_id":"pc-01a2ca05-bd5f-75e9-b041-4c3d272e717f","event":"started","payload":{},"timestamp":"2026-12-31T02:55:03.529Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (6291459, '{"paperclip_id":"pc-01a2ca05-bd5f-75e9-b041-4c3d272e717f","event":"delta","payload":{"text":"Hel"},"timestamp":"2026-12-31T02:55:03.575Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca05-bd5f-75e9-b041-4c3d272e717f","event":"retrying","payload":{"attempt":2,"agent_id":"worker","delay_ms":1,"failure":{"code":"agent_error","error":"It broke","retryable":true,"retry_strategy":{"type":"exponential_backoff","max_attempts":3,"base_delay_ms":1},"traceback_id":"tb-1798685703576-fdab"}},"timestamp":"2026-12-31T02:55:03.576Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (6291460, '{"paperclip_id":"pc-01a2ca05-bd5f-75e9-b041-4c3d272e717f","event":"started","payload":{},"timestamp":"2026-12-31T02:55:03.581Z","seq":4,"attempt":2}');
INSERT INTO chunks VALUES (6291462, '{"paperclip_id":"pc-01a2ca05-bd5f-75e9-b041-4c3d272e717f","event":"delta","payload":{"text":"Hello"},"timestamp":"2026-12-31T02:55:03.628Z","seq":5,"attempt":2}
{"paperclip_id":"pc-01a2ca05-bd5f-75e9-b041-4c3d272e717f","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":110,"paperclip_id":"pc-01a2ca05-bd5f-75e9-b041-4c3d272e717f"}},"timestamp":"2026-12-31T02:55:03.629Z","seq":6,"attempt":2}');
INSERT INTO chunks VALUES (7340032, '{"input":{"name":"parent"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-5d9f2f8e321146628c20ddd94299a553-b60cadd20247e928-01","gateway_url":"http://127.0.0.1:46765/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (7340033, '{"paperclip_id":"pc-01a2ca05-bdd5-723a-a527-eafa755815dc","event":"started","payload":{},"timestamp":"2026-12-31T02:55:03.645Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (7340034, '{"paperclip_id":"pc-01a2ca05-bdd5-723a-a527-eafa755815dc","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":71,"paperclip_id":"pc-01a2ca05-bdd5-723a-a527-eafa755815dc"}},"timestamp":"2026-12-31T02:55:03.708Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (8388608, '{"input":{"n":1},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-5d9f2f8e321146628c20ddd94299a553-b60cadd20247e928-01","gateway_url":"http://127.0.0.1:46765/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (8388610, '{"paperclip_id":"pc-01a2ca05-be12-7e1b-bfd9-079c9cdf32e6","event":"started","payload":{},"timestamp":"2026-12-31T02:55:03.705Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2ca05-be12-7e1b-bfd9-079c9cdf32e6","event":"completed","payload":{"data":{"n":1},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":7,"paperclip_id":"pc-01a2ca05-be12-7e1b-bfd9-079c9cdf32e6"}},"timestamp":"2026-12-31T02:55:03.705Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (9437184, '{"input":{"n":2},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-48f64c2e5bfe4a388a599abcfa55b94a-951ca328f79be167-01","gateway_url":"http://127.0.0.1:46765/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (9437186, '{"paperclip_id":"pc-827ee07f-cb16-4efb-8e66-4aeb93959a3e","event":"started","payload":{},"timestamp":"2026-12-31T02:55:03.719Z","seq":1,"attempt":1}
{"paperclip_id":"pc-827ee07f-cb16-4efb-8e66-4aeb93959a3e","event":"completed","payload":{"data":{"n":2},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":4,"paperclip_id":"pc-827ee07f-cb16-4efb-8e66-4aeb93959a3e"}},"timestamp":"2026-12-31T02:55:03.719Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (10485760, '{"input":{"name":"resumable"},"context":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-1a93794317ee459f844444be4d7795ea-95537bdc819824bc-01","gateway_url":"http://127.0.0.1:46765/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (10485761, '{"paperclip_id":"pc-01a2ca05-be34-73f0-a81b-6e4cb8899a8a","event":"started","payload":{},"timestamp":"2026-12-31T02:55:03.736Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (10485762, '{"paperclip_id":"pc-01a2ca05-be34-73f0-a81b-6e4cb8899a8a","event":"delta","payload":{"text":"before"},"timestamp":"2026-12-31T02:55:03.785Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (11534336, '{"input":{"name":"asking"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-5af55c56a56c4fe486823b1510709055-9a0bf071278142b0-01","gateway_url":"http://127.0.0.1:46765/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (11534337, '{"paperclip_id":"pc-01a2ca05-bea1-7342-b8cf-bbbd197fe8d2","event":"started","payload":{},"timestamp":"2026-12-31T02:55:03.846Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (11534338, '{"paperclip_id":"pc-01a2ca05-bea1-7342-b8cf-bbbd197fe8d2","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?","schema":{"type":"boolean"}},"timestamp":"2026-12-31T02:55:03.896Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (12582912, '{"input":{"name":"backing_off"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-77ed3f3955744894a781e038220d06e8-915c1d9be47527c3-01","gateway_url":"http://127.0.0.1:46765/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (12582913, '{"paperclip_id":"pc-01a2ca05-bedf-78f2-8461-cbde4c58af82","event":"started","payload":{},"timestamp":"2026-12-31T02:55:03.909Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (12582914, '{"paperclip_id":"pc-01a2ca05-bedf-78f2-8461-cbde4c58af82","event":"retrying","payload":{"attempt":2,"agent_id":"worker","delay_ms":32379,"failure":{"code":"agent_error","error":"It broke","retryable":true,"retry_strategy":{"type":"exponential_backoff","max_attempts":3,"base_delay_ms":30000},"traceback_id":"tb-1798685703958-fdac"}},"timestamp":"2026-12-31T02:55:03.958Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (13631488, '{"input":{"hold":true},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-0844cf222acd4abc98b551f4628a5136-b8007345a2e997be-01","gateway_url":"http://127.0.0.1:46765/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (13631489, '{"paperclip_id":"pc-01a2ca05-bf53-7c9a-b898-1950c2e3cb1d","event":"started","payload":{},"timestamp":"2026-12-31T02:55:04.023Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (14680064, '{"input":{"priority":"low"},"context":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-e6480be3c7fe4531b434a38106bb3018-8d85ca65322397d7-01","gateway_url":"http://127.0.0.1:46765/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (14680065, '{"paperclip_id":"pc-01a2ca05-bf90-7a56-8500-42fc398cfa52","event":"queued","payload":{},"timestamp":"2026-12-31T02:55:04.080Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (15728640, '{"input":{"priority":"high"},"context":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-e421e95c98244fa9a5c631d33c3e6abf-804b51ae840ddecc-01","gateway_url":"http://127.0.0.1:46765/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (15728641, '{"paperclip_id":"pc-01a2ca05-bf98-7dc9-84ee-bca8831386c0","event":"queued","payload":{},"timestamp":"2026-12-31T02:55:04.088Z","seq":1,"attempt":1}');
CREATE TABLE erased (n INTEGER PRIMARY KEY);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('value:scope_key', 'po-Yv_PFglY-1JMgGVzrOJBNHCypwlsHJoj1JbHgPT4');
INSERT INTO notes VALUES ('value:id_key', 'p8aqD1_iGvMMgFz0jmBaBEmxATCGVfjt1EeLB_BRG_E');
INSERT INTO notes VALUES ('value:address:auO4Jmk5qUZRHszBHQuxkC', '["http://127.0.0.1:34739","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:address:LiUvpb9WHaM6XcB_0mTrC7', '["http://127.0.0.1:37855","RBNvo1WzZ4oRRq0W9-hknp"]');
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
INSERT INTO questions VALUES (11, 1798685703896, 'user:"ada"');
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
