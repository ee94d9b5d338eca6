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
INSERT INTO runs VALUES (1, 'pc-01a2ca5e-a995-7cb2-98f5-e6ae4f284fff', '"ada"', 'worker', '"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half �"', NULL, NULL, 1798691531157, 'completed', 1, 1798691531352, NULL, '{"status":"completed","last_seq":5,"journal_bytes":1286,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695131157,"past":[{"agent_id":"worker","handshake_ms":18.1}],"ended_at":1798691531352}', '{}', '{"id":"pc-01a2ca5e-a995-7cb2-98f5-e6ae4f284fff","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691531157,"session_id":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half �"}', NULL);
INSERT INTO runs VALUES (2, 'pc-01a2ca5e-aa76-7bef-b245-80fae2ce2c4b', '"ada"', 'worker', NULL, NULL, NULL, 1798691531382, 'completed', 1, 1798691531442, NULL, '{"status":"completed","last_seq":2,"journal_bytes":451,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695131382,"past":[{"agent_id":"worker","handshake_ms":13.5}],"ended_at":1798691531442,"partial":true}', '{}', '{"id":"pc-01a2ca5e-aa76-7bef-b245-80fae2ce2c4b","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691531382}', NULL);
INSERT INTO runs VALUES (3, 'pc-01a2ca5e-ab04-7e01-96c0-6f1b95b97785', '"ada"', 'worker', NULL, NULL, NULL, 1798691531524, 'failed', 1, 1798691531589, NULL, '{"status":"failed","last_seq":2,"journal_bytes":473,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695131524,"past":[{"agent_id":"worker","handshake_ms":6.1,"traceback_id":"tb-1798691531589-4c4e"}],"ended_at":1798691531589,"failure_code":"no_file"}', '{}', '{"id":"pc-01a2ca5e-ab04-7e01-96c0-6f1b95b97785","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691531524}', NULL);
INSERT INTO runs VALUES (4, 'pc-01a2ca5e-ab59-7ee0-846c-3a58d336b92b', '"ada"', 'worker', NULL, NULL, NULL, 1798691531609, 'cancelled', 1, 1798691531673, NULL, '{"status":"cancelled","last_seq":2,"journal_bytes":370,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695131609,"past":[{"agent_id":"worker","handshake_ms":8.7,"traceback_id":"tb-1798691531673-b92b"}],"ended_at":1798691531673}', '{"cancel":{"reason":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}}', '{"id":"pc-01a2ca5e-ab59-7ee0-846c-3a58d336b92b","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691531609}', NULL);
INSERT INTO runs VALUES (5, 'pc-01a2ca5e-ac58-7fe2-94da-4eb9dcf1d284', '"o''鲍勃"', 'worker', NULL, NULL, NULL, 1798691531864, 'completed', 1, 1798691531931, NULL, '{"status":"completed","last_seq":2,"journal_bytes":443,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695131864,"past":[{"agent_id":"worker","handshake_ms":16.8}],"ended_at":1798691531931}', '{}', '{"id":"pc-01a2ca5e-ac58-7fe2-94da-4eb9dcf1d284","user":"o''鲍勃","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691531864}', NULL);
INSERT INTO runs VALUES (6, 'pc-01a2ca5e-acb6-7a22-9548-579c25f06d69', '"ada"', 'worker', NULL, NULL, NULL, 1798691531958, 'completed', 2, 1798691532074, NULL, '{"status":"completed","last_seq":6,"journal_bytes":1294,"attempt":2,"agent_id":"worker","fallbacks_used":0,"not_before":1798691532021,"due_at":1798695131958,"past":[{"agent_id":"worker","handshake_ms":6.3,"traceback_id":"tb-1798691532020-4c4f"},{"agent_id":"worker","handshake_ms":0.6}],"ended_at":1798691532074}', '{}', '{"id":"pc-01a2ca5e-acb6-7a22-9548-579c25f06d69","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691531958}', NULL);
INSERT INTO runs VALUES (7, 'pc-01a2ca5e-ad40-70ca-9427-600fabe69993', '"ada"', 'worker', NULL, NULL, NULL, 1798691532096, 'completed', 1, 1798691532195, NULL, '{"status":"completed","last_seq":2,"journal_bytes":443,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695132096,"past":[{"agent_id":"worker","handshake_ms":1.8}],"ended_at":1798691532195}', '{}', '{"id":"pc-01a2ca5e-ad40-70ca-9427-600fabe69993","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691532096}', NULL);
INSERT INTO runs VALUES (8, 'pc-01a2ca5e-ad81-759b-a3cd-b2fa671cc9c8', '"ada"', 'helper', NULL, 'pc-01a2ca5e-ad40-70ca-9427-600fabe69993', NULL, 1798691532161, 'completed', 1, 1798691532182, 'L-TbKPLVR5LrNLPly0Va7Zj7MWEw9Xk669EAlurZfFE', '{"status":"completed","last_seq":2,"journal_bytes":448,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798695132096,"past":[{"agent_id":"helper","handshake_ms":0.3}],"ended_at":1798691532182,"cache_key":"L-TbKPLVR5LrNLPly0Va7Zj7MWEw9Xk669EAlurZfFE"}', '{}', '{"id":"pc-01a2ca5e-ad81-759b-a3cd-b2fa671cc9c8","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"normal","timeout_ms":3599935,"created_at":1798691532161,"parent":{"id":"pc-01a2ca5e-ad40-70ca-9427-600fabe69993","created_at":1798691532096,"attempt":1,"depth":1}}', NULL);
INSERT INTO runs VALUES (9, 'pc-c630870a-a9cd-4079-ab5f-01cff3bcc4f1', '"ada"', 'helper', NULL, NULL, NULL, 1798691532213, 'completed', 1, 1798691532227, '6tuWNy75QLZ4hL29WuvTechSb_i9_BOWcMWkz9tFzG0', '{"status":"completed","last_seq":2,"journal_bytes":448,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798695132213,"past":[{"agent_id":"helper","handshake_ms":0.4}],"ended_at":1798691532227,"cache_key":"6tuWNy75QLZ4hL29WuvTechSb_i9_BOWcMWkz9tFzG0"}', '{}', '{"id":"pc-c630870a-a9cd-4079-ab5f-01cff3bcc4f1","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691532213}', NULL);
INSERT INTO runs VALUES (10, 'pc-01a2ca5e-adde-7ce0-9da5-8f4fba7f71fa', '"ada"', 'worker', NULL, NULL, NULL, 1798691532254, 'running', 1, NULL, NULL, '{"status":"running","last_seq":2,"journal_bytes":309,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695132254,"sent":{"phase":"started","contract":"CFFXN3y5MRsFSTo2Vpai73","backend":"SYCZ0ikr1RFRuPQuwPtXLf","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798691532254,"handshake_ms":6.1}}', '{}', '{"id":"pc-01a2ca5e-adde-7ce0-9da5-8f4fba7f71fa","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691532254}', NULL);
INSERT INTO runs VALUES (11, 'pc-01a2ca5e-ae58-77cd-b923-067d133df530', '"ada"', 'worker', NULL, NULL, NULL, 1798691532376, 'input_required', 1, NULL, NULL, '{"status":"input_required","last_seq":2,"journal_bytes":372,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695132376,"sent":{"phase":"asking","contract":"CFFXN3y5MRsFSTo2Vpai73","backend":"SYCZ0ikr1RFRuPQuwPtXLf","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798691532376,"handshake_ms":0.4},"question":{"question_id":"q1","seq":2,"asked_at":1798691532439}}', '{}', '{"id":"pc-01a2ca5e-ae58-77cd-b923-067d133df530","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691532376}', NULL);
INSERT INTO runs VALUES (12, 'pc-01a2ca5e-aee5-7e63-9355-9cf855bdc302', '"ada"', 'worker', NULL, NULL, NULL, 1798691532517, 'queued', 1, NULL, NULL, '{"status":"queued","last_seq":2,"journal_bytes":540,"attempt":2,"agent_id":"worker","fallbacks_used":0,"not_before":1798691564023,"due_at":1798695132517,"past":[{"agent_id":"worker","handshake_ms":13,"traceback_id":"tb-1798691532581-4c50"}]}', '{}', '{"id":"pc-01a2ca5e-aee5-7e63-9355-9cf855bdc302","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691532517}', NULL);
INSERT INTO runs VALUES (13, 'pc-01a2ca5e-af35-7d65-bdc9-3c8013b3e2f1', '"ada"', 'helper', NULL, NULL, NULL, 1798691532597, 'running', 1, NULL, NULL, '{"status":"running","last_seq":1,"journal_bytes":148,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798695132597,"sent":{"phase":"started","contract":"238Fhxp4nLYEw6zE15fFCg","backend":"b5QCuICGhEeZgbx2kXFVo6","idempotent":true,"resumable":false,"agent_seq":1,"reattached":0,"sent_at":1798691532597,"handshake_ms":10.8}}', '{}', '{"id":"pc-01a2ca5e-af35-7d65-bdc9-3c8013b3e2f1","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691532597}', NULL);
INSERT INTO runs VALUES (14, 'pc-01a2ca5e-af80-7110-b680-b2fa2d3e636e', '"ada"', 'helper', NULL, NULL, NULL, 1798691532672, 'queued', 0, NULL, NULL, '{"status":"queued","last_seq":1,"journal_bytes":147,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798695132672}', '{}', '{"id":"pc-01a2ca5e-af80-7110-b680-b2fa2d3e636e","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"low","timeout_ms":3600000,"created_at":1798691532672}', NULL);
INSERT INTO runs VALUES (15, 'pc-01a2ca5e-af8d-74f2-8dbf-fb20bb7eaa85', '"ada"', 'helper', NULL, NULL, NULL, 1798691532685, 'queued', 0, NULL, NULL, '{"status":"queued","last_seq":1,"journal_bytes":147,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798695132685}', '{}', '{"id":"pc-01a2ca5e-af8d-74f2-8dbf-fb20bb7eaa85","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"high","timeout_ms":3600000,"created_at":1798691532685}', NULL);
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
INSERT INTO tracebacks VALUES (3, 'tb-1798691531589-4c4e');
INSERT INTO tracebacks VALUES (4, 'tb-1798691531673-b92b');
INSERT INTO tracebacks VALUES (6, 'tb-1798691532020-4c4f');
INSERT INTO tracebacks VALUES (12, 'tb-1798691532581-4c50');
CREATE INDEX tracebacks_by_id ON tracebacks (id);
CREATE TABLE chunks (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO chunks VALUES (1048576, '{"input":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e":[1.5,null],"__proto__":{"a":1}},"context":{"session_id":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half �"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-df55b59aa09e44569e3f0c393b80d4f6-8361344e03c88723-01","gateway_url":"http://127.0.0.1:41921/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (1048577, '{"paperclip_id":"pc-01a2ca5e-a995-7cb2-98f5-e6ae4f284fff","event":"started","payload":{},"timestamp":"2026-12-31T04:32:11.213Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (1048579, '{"paperclip_id":"pc-01a2ca5e-a995-7cb2-98f5-e6ae4f284fff","event":"progress","payload":{"percent":40,"message":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"timestamp":"2026-12-31T04:32:11.261Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca5e-a995-7cb2-98f5-e6ae4f284fff","event":"page","payload":{"number":1},"timestamp":"2026-12-31T04:32:11.262Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (1048581, '{"paperclip_id":"pc-01a2ca5e-a995-7cb2-98f5-e6ae4f284fff","event":"delta","payload":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"timestamp":"2026-12-31T04:32:11.352Z","seq":4,"attempt":1}
{"paperclip_id":"pc-01a2ca5e-a995-7cb2-98f5-e6ae4f284fff","event":"completed","payload":{"data":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e":[1.5,null],"__proto__":{"a":1}},"status":"success","metadata":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","agent_version":"1.0.0","execution_time_ms":195,"paperclip_id":"pc-01a2ca5e-a995-7cb2-98f5-e6ae4f284fff"}},"timestamp":"2026-12-31T04:32:11.352Z","seq":5,"attempt":1}');
INSERT INTO chunks VALUES (2097152, '{"input":{"name":"partial"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-983d01be2f2144b6a1f0b0ad1e41f913-b98b35db6a03e091-01","gateway_url":"http://127.0.0.1:41921/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (2097153, '{"paperclip_id":"pc-01a2ca5e-aa76-7bef-b245-80fae2ce2c4b","event":"started","payload":{},"timestamp":"2026-12-31T04:32:11.401Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (2097154, '{"paperclip_id":"pc-01a2ca5e-aa76-7bef-b245-80fae2ce2c4b","event":"completed","payload":{"data":{"rows":1},"status":"partial","metadata":{"agent_version":"1.0.0","execution_time_ms":60,"paperclip_id":"pc-01a2ca5e-aa76-7bef-b245-80fae2ce2c4b"}},"timestamp":"2026-12-31T04:32:11.442Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (3145728, '{"input":{"name":"failed"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-b71785bcf7c54e5790747e7027f7718e-bd250e4ab0491231-01","gateway_url":"http://127.0.0.1:41921/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (3145729, '{"paperclip_id":"pc-01a2ca5e-ab04-7e01-96c0-6f1b95b97785","event":"started","payload":{},"timestamp":"2026-12-31T04:32:11.538Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (3145730, '{"paperclip_id":"pc-01a2ca5e-ab04-7e01-96c0-6f1b95b97785","event":"failed","payload":{"code":"no_file","error":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","retryable":false,"retry_strategy":{"type":"none"},"traceback_id":"tb-1798691531589-4c4e"},"timestamp":"2026-12-31T04:32:11.589Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (4194304, '{"input":{"name":"cancelled"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-2802781b05584847951059528100661f-a502da389d782bc1-01","gateway_url":"http://127.0.0.1:41921/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (4194305, '{"paperclip_id":"pc-01a2ca5e-ab59-7ee0-846c-3a58d336b92b","event":"started","payload":{},"timestamp":"2026-12-31T04:32:11.620Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (4194306, '{"paperclip_id":"pc-01a2ca5e-ab59-7ee0-846c-3a58d336b92b","event":"cancelled","payload":{"reason":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"timestamp":"2026-12-31T04:32:11.673Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (5242880, '{"input":{"name":"foreign"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-a19a535605874375a8682ff9de74c308-81b0f8a8839b2283-01","gateway_url":"http://127.0.0.1:41921/api/paperclip","user_id":"o''鲍勃","claims":{}}}');
INSERT INTO chunks VALUES (5242881, '{"paperclip_id":"pc-01a2ca5e-ac58-7fe2-94da-4eb9dcf1d284","event":"started","payload":{},"timestamp":"2026-12-31T04:32:11.904Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (5242882, '{"paperclip_id":"pc-01a2ca5e-ac58-7fe2-94da-4eb9dcf1d284","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":67,"paperclip_id":"pc-01a2ca5e-ac58-7fe2-94da-4eb9dcf1d284"}},"timestamp":"2026-12-31T04:32:11.931Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (6291456, '{"input":{"name":"retried"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-f6e36572f66548a2a830d4985c6f3f3a-9bddeb79ab5bb57d-01","gateway_url":"http://127.0.0.1:41921/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (6291457, '{"paperclip_id":"pc-01a2ca5e-acb6-7a22-9548-579c25f06d69","event":"started","payload":{},"timestamp":"2026-12-31T04:32:11.974Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (6291459, '{"paperclip_id":"pc-01a2ca5e-acb6-7a22-9548-579c25f06d69","event":"delta","payload":{"text":"Hel"},"timestamp":"2026-12-31T04:32:12.019Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca5e-acb6-7a22-9548-579c25f06d69","event":"retrying","payload":{"attempt":2,"agent_id":"worker","delay_ms":1,"failure":{"code":"agent_error","error":"It broke","retryable":true,"retry_strategy":{"type":"exponential_backoff","max_attempts":3,"base_delay_ms":1},"traceback_id":"tb-1798691532020-4c4f"}},"timestamp":"2026-12-31T04:32:12.020Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (6291460, '{"paperclip_id":"pc-01a2ca5e-acb6-7a22-9548-579c25f06d69","event":"started","payload":{},"timestamp":"2026-12-31T04:32:12.032Z","seq":4,"attempt":2}');
INSERT INTO chunks VALUES (6291462, '{"paperclip_id":"pc-01a2ca5e-acb6-7a22-9548-579c25f06d69","event":"delta","payload":{"text":"Hello"},"timestamp":"2026-12-31T04:32:12.073Z","seq":5,"attempt":2}
{"paperclip_id":"pc-01a2ca5e-acb6-7a22-9548-579c25f06d69","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":116,"paperclip_id":"pc-01a2ca5e-acb6-7a22-9548-579c25f06d69"}},"timestamp":"2026-12-31T04:32:12.074Z","seq":6,"attempt":2}');
INSERT INTO chunks VALUES (7340032, '{"input":{"name":"parent"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-b1c9d97c75b54243ae674b2151df4777-b520f19f80d4b091-01","gateway_url":"http://127.0.0.1:41921/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (7340033, '{"paperclip_id":"pc-01a2ca5e-ad40-70ca-9427-600fabe69993","event":"started","payload":{},"timestamp":"2026-12-31T04:32:12.113Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (7340034, '{"paperclip_id":"pc-01a2ca5e-ad40-70ca-9427-600fabe69993","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":99,"paperclip_id":"pc-01a2ca5e-ad40-70ca-9427-600fabe69993"}},"timestamp":"2026-12-31T04:32:12.195Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (8388608, '{"input":{"n":1},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-b1c9d97c75b54243ae674b2151df4777-b520f19f80d4b091-01","gateway_url":"http://127.0.0.1:41921/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (8388610, '{"paperclip_id":"pc-01a2ca5e-ad81-759b-a3cd-b2fa671cc9c8","event":"started","payload":{},"timestamp":"2026-12-31T04:32:12.182Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2ca5e-ad81-759b-a3cd-b2fa671cc9c8","event":"completed","payload":{"data":{"n":1},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":21,"paperclip_id":"pc-01a2ca5e-ad81-759b-a3cd-b2fa671cc9c8"}},"timestamp":"2026-12-31T04:32:12.182Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (9437184, '{"input":{"n":2},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-c2ded111351349c38a3072d81c1f66ce-9e5fbbbef4b72fdb-01","gateway_url":"http://127.0.0.1:41921/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (9437186, '{"paperclip_id":"pc-c630870a-a9cd-4079-ab5f-01cff3bcc4f1","event":"started","payload":{},"timestamp":"2026-12-31T04:32:12.226Z","seq":1,"attempt":1}
{"paperclip_id":"pc-c630870a-a9cd-4079-ab5f-01cff3bcc4f1","event":"completed","payload":{"data":{"n":2},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":14,"paperclip_id":"pc-c630870a-a9cd-4079-ab5f-01cff3bcc4f1"}},"timestamp":"2026-12-31T04:32:12.227Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (10485760, '{"input":{"name":"resumable"},"context":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-2ad5f47eee3142b1afa08983605e13b9-ae151b0406a452aa-01","gateway_url":"http://127.0.0.1:41921/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (10485761, '{"paperclip_id":"pc-01a2ca5e-adde-7ce0-9da5-8f4fba7f71fa","event":"started","payload":{},"timestamp":"2026-12-31T04:32:12.268Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (10485762, '{"paperclip_id":"pc-01a2ca5e-adde-7ce0-9da5-8f4fba7f71fa","event":"delta","payload":{"text":"before"},"timestamp":"2026-12-31T04:32:12.312Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (11534336, '{"input":{"name":"asking"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-63a15edbd8e0431d8920c5a46d383960-ac3279ebb47f541b-01","gateway_url":"http://127.0.0.1:41921/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (11534337, '{"paperclip_id":"pc-01a2ca5e-ae58-77cd-b923-067d133df530","event":"started","payload":{},"timestamp":"2026-12-31T04:32:12.386Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (11534338, '{"paperclip_id":"pc-01a2ca5e-ae58-77cd-b923-067d133df530","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?","schema":{"type":"boolean"}},"timestamp":"2026-12-31T04:32:12.439Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (12582912, '{"input":{"name":"backing_off"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-91c6b51b23c644e3ac13f72cd65bb0e7-99b3c9de698dca0d-01","gateway_url":"http://127.0.0.1:41921/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (12582913, '{"paperclip_id":"pc-01a2ca5e-aee5-7e63-9355-9cf855bdc302","event":"started","payload":{},"timestamp":"2026-12-31T04:32:12.542Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (12582914, '{"paperclip_id":"pc-01a2ca5e-aee5-7e63-9355-9cf855bdc302","event":"retrying","payload":{"attempt":2,"agent_id":"worker","delay_ms":31442,"failure":{"code":"agent_error","error":"It broke","retryable":true,"retry_strategy":{"type":"exponential_backoff","max_attempts":3,"base_delay_ms":30000},"traceback_id":"tb-1798691532581-4c50"}},"timestamp":"2026-12-31T04:32:12.581Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (13631488, '{"input":{"hold":true},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-d6899544069b4a86b45d288edc22cfdc-9a9f4a3a8f6679b8-01","gateway_url":"http://127.0.0.1:41921/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (13631489, '{"paperclip_id":"pc-01a2ca5e-af35-7d65-bdc9-3c8013b3e2f1","event":"started","payload":{},"timestamp":"2026-12-31T04:32:12.610Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (14680064, '{"input":{"priority":"low"},"context":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-d7ce327bf907446c910a03f9f6292114-aff77624c5afc52b-01","gateway_url":"http://127.0.0.1:41921/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (14680065, '{"paperclip_id":"pc-01a2ca5e-af80-7110-b680-b2fa2d3e636e","event":"queued","payload":{},"timestamp":"2026-12-31T04:32:12.672Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (15728640, '{"input":{"priority":"high"},"context":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-af0144d050374874b9f5eebbc3720e0f-bfb32682f95eb8e1-01","gateway_url":"http://127.0.0.1:41921/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (15728641, '{"paperclip_id":"pc-01a2ca5e-af8d-74f2-8dbf-fb20bb7eaa85","event":"queued","payload":{},"timestamp":"2026-12-31T04:32:12.685Z","seq":1,"attempt":1}');
CREATE TABLE erased (n INTEGER PRIMARY KEY);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('value:scope_key', 'HM75rw7IAHcVafbpIIcvTmYxg-QAEKAlO3pVGG1hMjk');
INSERT INTO notes VALUES ('value:id_key', 'uF62_GvBTnBi8oYTEDw3kDm_nK5hvCOk4VJV-XPro1I');
INSERT INTO notes VALUES ('value:address:SYCZ0ikr1RFRuPQuwPtXLf', '["http://127.0.0.1:33763","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:address:b5QCuICGhEeZgbx2kXFVo6', '["http://127.0.0.1:43105","RBNvo1WzZ4oRRq0W9-hknp"]');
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
INSERT INTO questions VALUES (11, 1798691532439, 'user:"ada"');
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
INSERT INTO blocks VALUES (0, 'helper', '"work"', 1798691532161, 1798691532685);
INSERT INTO blocks VALUES (0, 'worker', '"work"', 1798691531157, 1798691532517);
CREATE INDEX runs_by_code ON runs (iif(json_valid(state), state -> '$.failure_code', NULL)) WHERE status = 'failed';
CREATE INDEX runs_by_user_and_code ON runs (user, iif(json_valid(state), state -> '$.failure_code', NULL)) WHERE status = 'failed';
CREATE INDEX runs_by_agent_and_code ON runs (agent_id, iif(json_valid(state), state -> '$.failure_code', NULL)) WHERE status = 'failed';
