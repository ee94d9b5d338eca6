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
INSERT INTO runs VALUES (1, 'pc-01a2ca3d-fb6a-7eb6-91d4-188c78c5811c', '"ada"', 'worker', '"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half �"', NULL, NULL, 1798689389418, 'completed', 1, 1798689389502, NULL, '{"status":"completed","last_seq":5,"journal_bytes":1285,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798692989418,"past":[{"agent_id":"worker","handshake_ms":5.7}],"ended_at":1798689389502}', '{}', '{"id":"pc-01a2ca3d-fb6a-7eb6-91d4-188c78c5811c","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689389418,"session_id":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half �"}', NULL);
INSERT INTO runs VALUES (2, 'pc-01a2ca3d-fbd1-7d55-9c47-828ce54f143c', '"ada"', 'worker', NULL, NULL, NULL, 1798689389521, 'completed', 1, 1798689389577, NULL, '{"status":"completed","last_seq":2,"journal_bytes":451,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798692989521,"past":[{"agent_id":"worker","handshake_ms":2}],"ended_at":1798689389577}', '{}', '{"id":"pc-01a2ca3d-fbd1-7d55-9c47-828ce54f143c","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689389521}', NULL);
INSERT INTO runs VALUES (3, 'pc-01a2ca3d-fc0e-7397-8e21-405c53b75db0', '"ada"', 'worker', NULL, NULL, NULL, 1798689389582, 'failed', 1, 1798689389641, NULL, '{"status":"failed","last_seq":2,"journal_bytes":473,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798692989582,"past":[{"agent_id":"worker","handshake_ms":1.8,"traceback_id":"tb-1798689389641-3a0e"}],"ended_at":1798689389641}', '{}', '{"id":"pc-01a2ca3d-fc0e-7397-8e21-405c53b75db0","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689389582}', NULL);
INSERT INTO runs VALUES (4, 'pc-01a2ca3d-fc8a-74a7-9a4c-ee878eef1730', '"ada"', 'worker', NULL, NULL, NULL, 1798689389706, 'cancelled', 1, 1798689389772, NULL, '{"status":"cancelled","last_seq":2,"journal_bytes":370,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798692989706,"past":[{"agent_id":"worker","handshake_ms":2.3,"traceback_id":"tb-1798689389772-1730"}],"ended_at":1798689389772}', '{"cancel":{"reason":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}}', '{"id":"pc-01a2ca3d-fc8a-74a7-9a4c-ee878eef1730","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689389706}', NULL);
INSERT INTO runs VALUES (5, 'pc-01a2ca3d-fd11-7c33-a8de-d03a07a2332a', '"o''鲍勃"', 'worker', NULL, NULL, NULL, 1798689389841, 'completed', 1, 1798689389895, NULL, '{"status":"completed","last_seq":2,"journal_bytes":443,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798692989841,"past":[{"agent_id":"worker","handshake_ms":1.8}],"ended_at":1798689389895}', '{}', '{"id":"pc-01a2ca3d-fd11-7c33-a8de-d03a07a2332a","user":"o''鲍勃","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689389841}', NULL);
INSERT INTO runs VALUES (6, 'pc-01a2ca3d-fd4c-7487-9a1e-fc1525ea495e', '"ada"', 'worker', NULL, NULL, NULL, 1798689389900, 'completed', 2, 1798689390007, NULL, '{"status":"completed","last_seq":6,"journal_bytes":1294,"attempt":2,"agent_id":"worker","fallbacks_used":0,"not_before":1798689389957,"due_at":1798692989900,"past":[{"agent_id":"worker","handshake_ms":2,"traceback_id":"tb-1798689389956-3a0f"},{"agent_id":"worker","handshake_ms":1.1}],"ended_at":1798689390007}', '{}', '{"id":"pc-01a2ca3d-fd4c-7487-9a1e-fc1525ea495e","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689389900}', NULL);
INSERT INTO runs VALUES (7, 'pc-01a2ca3d-fdf4-7b96-b6fb-3e61fbb811df', '"ada"', 'worker', NULL, NULL, NULL, 1798689390068, 'completed', 1, 1798689390139, NULL, '{"status":"completed","last_seq":2,"journal_bytes":443,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798692990068,"past":[{"agent_id":"worker","handshake_ms":4.6}],"ended_at":1798689390139}', '{}', '{"id":"pc-01a2ca3d-fdf4-7b96-b6fb-3e61fbb811df","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689390068}', NULL);
INSERT INTO runs VALUES (8, 'pc-01a2ca3d-fe2d-7970-9b91-c85bf139200b', '"ada"', 'helper', NULL, 'pc-01a2ca3d-fdf4-7b96-b6fb-3e61fbb811df', NULL, 1798689390125, 'completed', 1, 1798689390136, 'L-TbKPLVR5LrNLPly0Va7Zj7MWEw9Xk669EAlurZfFE', '{"status":"completed","last_seq":2,"journal_bytes":448,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798692990068,"past":[{"agent_id":"helper","handshake_ms":1.1}],"ended_at":1798689390136,"cache_key":"L-TbKPLVR5LrNLPly0Va7Zj7MWEw9Xk669EAlurZfFE"}', '{}', '{"id":"pc-01a2ca3d-fe2d-7970-9b91-c85bf139200b","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"normal","timeout_ms":3599943,"created_at":1798689390125,"parent":{"id":"pc-01a2ca3d-fdf4-7b96-b6fb-3e61fbb811df","created_at":1798689390068,"attempt":1,"depth":1}}', NULL);
INSERT INTO runs VALUES (9, 'pc-4083e79e-9158-4931-9ac4-e2ccede7bf7e', '"ada"', 'helper', NULL, NULL, NULL, 1798689390198, 'completed', 1, 1798689390201, '6tuWNy75QLZ4hL29WuvTechSb_i9_BOWcMWkz9tFzG0', '{"status":"completed","last_seq":2,"journal_bytes":447,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798692990198,"past":[{"agent_id":"helper","handshake_ms":0.9}],"ended_at":1798689390201,"cache_key":"6tuWNy75QLZ4hL29WuvTechSb_i9_BOWcMWkz9tFzG0"}', '{}', '{"id":"pc-4083e79e-9158-4931-9ac4-e2ccede7bf7e","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689390198}', NULL);
INSERT INTO runs VALUES (10, 'pc-01a2ca3d-fe84-7e96-bbd0-b517bc9c5b9b', '"ada"', 'worker', NULL, NULL, NULL, 1798689390212, 'running', 1, NULL, NULL, '{"status":"running","last_seq":2,"journal_bytes":309,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798692990212,"sent":{"phase":"started","contract":"CFFXN3y5MRsFSTo2Vpai73","backend":"eJhijF5wFK2rsH5vjJTKS3","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798689390212,"handshake_ms":1.7}}', '{}', '{"id":"pc-01a2ca3d-fe84-7e96-bbd0-b517bc9c5b9b","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689390212}', NULL);
INSERT INTO runs VALUES (11, 'pc-01a2ca3d-fef5-75aa-a362-db84e6b87fff', '"ada"', 'worker', NULL, NULL, NULL, 1798689390325, 'input_required', 1, NULL, NULL, '{"status":"input_required","last_seq":2,"journal_bytes":372,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798692990325,"sent":{"phase":"asking","contract":"CFFXN3y5MRsFSTo2Vpai73","backend":"eJhijF5wFK2rsH5vjJTKS3","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798689390326,"handshake_ms":0.3},"question":{"question_id":"q1","seq":2,"asked_at":1798689390380}}', '{}', '{"id":"pc-01a2ca3d-fef5-75aa-a362-db84e6b87fff","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689390325}', NULL);
INSERT INTO runs VALUES (12, 'pc-01a2ca3d-ff65-78e4-998b-d170154ecbb4', '"ada"', 'worker', NULL, NULL, NULL, 1798689390437, 'queued', 1, NULL, NULL, '{"status":"queued","last_seq":2,"journal_bytes":540,"attempt":2,"agent_id":"worker","fallbacks_used":0,"not_before":1798689420844,"due_at":1798692990437,"past":[{"agent_id":"worker","handshake_ms":0.9,"traceback_id":"tb-1798689390491-3a10"}]}', '{}', '{"id":"pc-01a2ca3d-ff65-78e4-998b-d170154ecbb4","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689390437}', NULL);
INSERT INTO runs VALUES (13, 'pc-01a2ca3d-ffa0-7e93-b61e-3462585d0095', '"ada"', 'helper', NULL, NULL, NULL, 1798689390496, 'running', 1, NULL, NULL, '{"status":"running","last_seq":1,"journal_bytes":148,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798692990496,"sent":{"phase":"started","contract":"238Fhxp4nLYEw6zE15fFCg","backend":"w8pG5WNQtQ0mysgVj2tiQZ","idempotent":true,"resumable":false,"agent_seq":1,"reattached":0,"sent_at":1798689390497,"handshake_ms":2.2}}', '{}', '{"id":"pc-01a2ca3d-ffa0-7e93-b61e-3462585d0095","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689390496}', NULL);
INSERT INTO runs VALUES (14, 'pc-01a2ca3d-ffe6-7436-8de3-078b6336c788', '"ada"', 'helper', NULL, NULL, NULL, 1798689390566, 'queued', 0, NULL, NULL, '{"status":"queued","last_seq":1,"journal_bytes":147,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798692990566}', '{}', '{"id":"pc-01a2ca3d-ffe6-7436-8de3-078b6336c788","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"low","timeout_ms":3600000,"created_at":1798689390566}', NULL);
INSERT INTO runs VALUES (15, 'pc-01a2ca3d-ffec-7081-903b-65d8f9586db1', '"ada"', 'helper', NULL, NULL, NULL, 1798689390572, 'queued', 0, NULL, NULL, '{"status":"queued","last_seq":1,"journal_bytes":147,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798692990572}', '{}', '{"id":"pc-01a2ca3d-ffec-7081-903b-65d8f9586db1","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"high","timeout_ms":3600000,"created_at":1798689390572}', NULL);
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
INSERT INTO tracebacks VALUES (3, 'tb-1798689389641-3a0e');
INSERT INTO tracebacks VALUES (4, 'tb-1798689389772-1730');
INSERT INTO tracebacks VALUES (6, 'tb-1798689389956-3a0f');
INSERT INTO tracebacks VALUES (12, 'tb-1798689390491-3a10');
CREATE INDEX tracebacks_by_id ON tracebacks (id);
CREATE TABLE chunks (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO chunks VALUES (1048576, '{"input":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e":[1.5,null],"__proto__":{"a":1}},"context":{"session_id":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half �"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-7f6695704fb745a9a2b69029fdfdd375-9edf0aad60204b80-01","gateway_url":"http://127.0.0.1:37709/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (1048577, '{"paperclip_id":"pc-01a2ca3d-fb6a-7eb6-91d4-188c78c5811c","event":"started","payload":{},"timestamp":"2026-12-31T03:56:29.440Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (1048579, '{"paperclip_id":"pc-01a2ca3d-fb6a-7eb6-91d4-188c78c5811c","event":"progress","payload":{"percent":40,"message":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"timestamp":"2026-12-31T03:56:29.491Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca3d-fb6a-7eb6-91d4-188c78c5811c","event":"page","payload":{"number":1},"timestamp":"2026-12-31T03:56:29.491Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (1048581, '{"paperclip_id":"pc-01a2ca3d-fb6a-7eb6-91d4-188c78c5811c","event":"delta","payload":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"timestamp":"2026-12-31T03:56:29.502Z","seq":4,"attempt":1}
{"paperclip_id":"pc-01a2ca3d-fb6a-7eb6-91d4-188c78c5811c","event":"completed","payload":{"data":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e":[1.5,null],"__proto__":{"a":1}},"status":"success","metadata":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","agent_version":"1.0.0","execution_time_ms":84,"paperclip_id":"pc-01a2ca3d-fb6a-7eb6-91d4-188c78c5811c"}},"timestamp":"2026-12-31T03:56:29.502Z","seq":5,"attempt":1}');
INSERT INTO chunks VALUES (2097152, '{"input":{"name":"partial"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-b61c146ec08b49de8eb5dd2aa19f5c8a-b1df024332c90b4a-01","gateway_url":"http://127.0.0.1:37709/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (2097153, '{"paperclip_id":"pc-01a2ca3d-fbd1-7d55-9c47-828ce54f143c","event":"started","payload":{},"timestamp":"2026-12-31T03:56:29.528Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (2097154, '{"paperclip_id":"pc-01a2ca3d-fbd1-7d55-9c47-828ce54f143c","event":"completed","payload":{"data":{"rows":1},"status":"partial","metadata":{"agent_version":"1.0.0","execution_time_ms":56,"paperclip_id":"pc-01a2ca3d-fbd1-7d55-9c47-828ce54f143c"}},"timestamp":"2026-12-31T03:56:29.577Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (3145728, '{"input":{"name":"failed"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-219ec82f3e374e80893b00eead789b1a-aedab73e8064f85f-01","gateway_url":"http://127.0.0.1:37709/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (3145729, '{"paperclip_id":"pc-01a2ca3d-fc0e-7397-8e21-405c53b75db0","event":"started","payload":{},"timestamp":"2026-12-31T03:56:29.585Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (3145730, '{"paperclip_id":"pc-01a2ca3d-fc0e-7397-8e21-405c53b75db0","event":"failed","payload":{"code":"no_file","error":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","retryable":false,"retry_strategy":{"type":"none"},"traceback_id":"tb-1798689389641-3a0e"},"timestamp":"2026-12-31T03:56:29.641Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (4194304, '{"input":{"name":"cancelled"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-5035a8c9ea29461abeb49810a288ef9e-a55e124816cb41ff-01","gateway_url":"http://127.0.0.1:37709/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (4194305, '{"paperclip_id":"pc-01a2ca3d-fc8a-74a7-9a4c-ee878eef1730","event":"started","payload":{},"timestamp":"2026-12-31T03:56:29.714Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (4194306, '{"paperclip_id":"pc-01a2ca3d-fc8a-74a7-9a4c-ee878eef1730","event":"cancelled","payload":{"reason":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"timestamp":"2026-12-31T03:56:29.772Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (5242880, '{"input":{"name":"foreign"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-840d8598a90545e0828fa94b36857ff7-a87b963b4c7c38df-01","gateway_url":"http://127.0.0.1:37709/api/paperclip","user_id":"o''鲍勃","claims":{}}}');
INSERT INTO chunks VALUES (5242881, '{"paperclip_id":"pc-01a2ca3d-fd11-7c33-a8de-d03a07a2332a","event":"started","payload":{},"timestamp":"2026-12-31T03:56:29.845Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (5242882, '{"paperclip_id":"pc-01a2ca3d-fd11-7c33-a8de-d03a07a2332a","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":54,"paperclip_id":"pc-01a2ca3d-fd11-7c33-a8de-d03a07a2332a"}},"timestamp":"2026-12-31T03:56:29.895Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (6291456, '{"input":{"name":"retried"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-aa503d01a7c44818b8f6c1e69875548d-820a170823faa309-01","gateway_url":"http://127.0.0.1:37709/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (6291457, '{"paperclip_id":"pc-01a2ca3d-fd4c-7487-9a1e-fc1525ea495e","event":"started","payload":{},"timestamp":"2026-12-31T03:56:29.904Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (6291459, '{"paperclip_id":"pc-01a2ca3d-fd4c-7487-9a1e-fc1525ea495e","event":"delta","payload":{"text":"Hel"},"timestamp":"2026-12-31T03:56:29.956Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca3d-fd4c-7487-9a1e-fc1525ea495e","event":"retrying","payload":{"attempt":2,"agent_id":"worker","delay_ms":1,"failure":{"code":"agent_error","error":"It broke","retryable":true,"retry_strategy":{"type":"exponential_backoff","max_attempts":3,"base_delay_ms":1},"traceback_id":"tb-1798689389956-3a0f"}},"timestamp":"2026-12-31T03:56:29.956Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (6291460, '{"paperclip_id":"pc-01a2ca3d-fd4c-7487-9a1e-fc1525ea495e","event":"started","payload":{},"timestamp":"2026-12-31T03:56:29.965Z","seq":4,"attempt":2}');
INSERT INTO chunks VALUES (6291462, '{"paperclip_id":"pc-01a2ca3d-fd4c-7487-9a1e-fc1525ea495e","event":"delta","payload":{"text":"Hello"},"timestamp":"2026-12-31T03:56:30.007Z","seq":5,"attempt":2}
{"paperclip_id":"pc-01a2ca3d-fd4c-7487-9a1e-fc1525ea495e","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":107,"paperclip_id":"pc-01a2ca3d-fd4c-7487-9a1e-fc1525ea495e"}},"timestamp":"2026-12-31T03:56:30.007Z","seq":6,"attempt":2}');
INSERT INTO chunks VALUES (7340032, '{"input":{"name":"parent"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-22b326b6b925442bb695fd4260fefdd7-811e8ecd9e02aafd-01","gateway_url":"http://127.0.0.1:37709/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (7340033, '{"paperclip_id":"pc-01a2ca3d-fdf4-7b96-b6fb-3e61fbb811df","event":"started","payload":{},"timestamp":"2026-12-31T03:56:30.074Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (7340034, '{"paperclip_id":"pc-01a2ca3d-fdf4-7b96-b6fb-3e61fbb811df","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":71,"paperclip_id":"pc-01a2ca3d-fdf4-7b96-b6fb-3e61fbb811df"}},"timestamp":"2026-12-31T03:56:30.139Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (8388608, '{"input":{"n":1},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-22b326b6b925442bb695fd4260fefdd7-811e8ecd9e02aafd-01","gateway_url":"http://127.0.0.1:37709/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (8388610, '{"paperclip_id":"pc-01a2ca3d-fe2d-7970-9b91-c85bf139200b","event":"started","payload":{},"timestamp":"2026-12-31T03:56:30.136Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2ca3d-fe2d-7970-9b91-c85bf139200b","event":"completed","payload":{"data":{"n":1},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":11,"paperclip_id":"pc-01a2ca3d-fe2d-7970-9b91-c85bf139200b"}},"timestamp":"2026-12-31T03:56:30.136Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (9437184, '{"input":{"n":2},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-2d29ee8473714d42bfaf84b799d5e17b-a755e1817811d686-01","gateway_url":"http://127.0.0.1:37709/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (9437186, '{"paperclip_id":"pc-4083e79e-9158-4931-9ac4-e2ccede7bf7e","event":"started","payload":{},"timestamp":"2026-12-31T03:56:30.201Z","seq":1,"attempt":1}
{"paperclip_id":"pc-4083e79e-9158-4931-9ac4-e2ccede7bf7e","event":"completed","payload":{"data":{"n":2},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":3,"paperclip_id":"pc-4083e79e-9158-4931-9ac4-e2ccede7bf7e"}},"timestamp":"2026-12-31T03:56:30.201Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (10485760, '{"input":{"name":"resumable"},"context":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-d042da47bd8f4a86a44b23550ed19dd1-9f17a285fe72e673-01","gateway_url":"http://127.0.0.1:37709/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (10485761, '{"paperclip_id":"pc-01a2ca3d-fe84-7e96-bbd0-b517bc9c5b9b","event":"started","payload":{},"timestamp":"2026-12-31T03:56:30.215Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (10485762, '{"paperclip_id":"pc-01a2ca3d-fe84-7e96-bbd0-b517bc9c5b9b","event":"delta","payload":{"text":"before"},"timestamp":"2026-12-31T03:56:30.265Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (11534336, '{"input":{"name":"asking"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-a3b5bad6e0ab49d7a2f88dad70dfec1b-83b1806f943e86ac-01","gateway_url":"http://127.0.0.1:37709/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (11534337, '{"paperclip_id":"pc-01a2ca3d-fef5-75aa-a362-db84e6b87fff","event":"started","payload":{},"timestamp":"2026-12-31T03:56:30.331Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (11534338, '{"paperclip_id":"pc-01a2ca3d-fef5-75aa-a362-db84e6b87fff","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?","schema":{"type":"boolean"}},"timestamp":"2026-12-31T03:56:30.380Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (12582912, '{"input":{"name":"backing_off"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-e60db21a3ea444c1b46e92532c9606c8-8e4b10da94d8e483-01","gateway_url":"http://127.0.0.1:37709/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (12582913, '{"paperclip_id":"pc-01a2ca3d-ff65-78e4-998b-d170154ecbb4","event":"started","payload":{},"timestamp":"2026-12-31T03:56:30.441Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (12582914, '{"paperclip_id":"pc-01a2ca3d-ff65-78e4-998b-d170154ecbb4","event":"retrying","payload":{"attempt":2,"agent_id":"worker","delay_ms":30353,"failure":{"code":"agent_error","error":"It broke","retryable":true,"retry_strategy":{"type":"exponential_backoff","max_attempts":3,"base_delay_ms":30000},"traceback_id":"tb-1798689390491-3a10"}},"timestamp":"2026-12-31T03:56:30.491Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (13631488, '{"input":{"hold":true},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-da6ba184a61f4814b419c5712bff2dde-92067268bf7d6a00-01","gateway_url":"http://127.0.0.1:37709/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (13631489, '{"paperclip_id":"pc-01a2ca3d-ffa0-7e93-b61e-3462585d0095","event":"started","payload":{},"timestamp":"2026-12-31T03:56:30.506Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (14680064, '{"input":{"priority":"low"},"context":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-086562c6667d4733a68e0460660be5b1-a4fe26989deb2e0a-01","gateway_url":"http://127.0.0.1:37709/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (14680065, '{"paperclip_id":"pc-01a2ca3d-ffe6-7436-8de3-078b6336c788","event":"queued","payload":{},"timestamp":"2026-12-31T03:56:30.566Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (15728640, '{"input":{"priority":"high"},"context":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-345cef076953475988040f1d8bfb4f32-95e154a427d0e1e5-01","gateway_url":"http://127.0.0.1:37709/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (15728641, '{"paperclip_id":"pc-01a2ca3d-ffec-7081-903b-65d8f9586db1","event":"queued","payload":{},"timestamp":"2026-12-31T03:56:30.572Z","seq":1,"attempt":1}');
CREATE TABLE erased (n INTEGER PRIMARY KEY);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('value:scope_key', '812CHfvgdEhwnnwdE7mUIkK7Qmdhlt4qz1fL99ubDbk');
INSERT INTO notes VALUES ('value:id_key', 'n68pC0drQEVTh_Z-8oMng4wz2D_4todpqHsjfrwoWKs');
INSERT INTO notes VALUES ('value:address:eJhijF5wFK2rsH5vjJTKS3', '["http://127.0.0.1:45103","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:address:w8pG5WNQtQ0mysgVj2tiQZ', '["http://127.0.0.1:42935","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:contract:CFFXN3y5MRsFSTo2Vpai73', '{"agent_id":"worker","version":"1.0.0","resumable":true,"actions":{"work":{"events":{"page":{"type":"object","required":["number"]}}}}}');
INSERT INTO notes VALUES ('value:agent:worker', 'CFFXN3y5MRsFSTo2Vpai73');
INSERT INTO notes VALUES ('value:contract:238Fhxp4nLYEw6zE15fFCg', '{"agent_id":"helper","version":"1.0.0","actions":{"work":{"idempotent":true,"input":{"properties":{"n":{"type":"number"}}}}}}');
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
INSERT INTO questions VALUES (11, 1798689390380, 'user:"ada"');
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
INSERT INTO blocks VALUES (0, 'helper', '"work"', 1798689390125, 1798689390572);
INSERT INTO blocks VALUES (0, 'worker', '"work"', 1798689389418, 1798689390437);
