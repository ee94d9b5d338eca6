PRAGMA auto_vacuum = 0;
PRAGMA application_id = 1346587728;
PRAGMA user_version = 2;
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
INSERT INTO runs VALUES (1, 'pc-01a2c053-52bf-7eb1-b067-3d7225054c85', '"ada"', 'worker', '"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half �"', NULL, NULL, 1798523015871, 'completed', 1, 1798523016058, NULL, '{"status":"completed","last_seq":5,"journal_bytes":1286,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798526615871,"past":[{"agent_id":"worker","handshake_ms":16.1}],"ended_at":1798523016058}', '{}', '{"id":"pc-01a2c053-52bf-7eb1-b067-3d7225054c85","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798523015871,"session_id":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half �"}');
INSERT INTO runs VALUES (2, 'pc-01a2c053-53b0-7af1-8743-64faec681ad7', '"ada"', 'worker', NULL, NULL, NULL, 1798523016112, 'completed', 1, 1798523016178, NULL, '{"status":"completed","last_seq":2,"journal_bytes":451,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798526616112,"past":[{"agent_id":"worker","handshake_ms":3.2}],"ended_at":1798523016178}', '{}', '{"id":"pc-01a2c053-53b0-7af1-8743-64faec681ad7","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798523016112}');
INSERT INTO runs VALUES (3, 'pc-01a2c053-5405-74bb-9fc3-d3895f65fc61', '"ada"', 'worker', NULL, NULL, NULL, 1798523016197, 'failed', 1, 1798523016269, NULL, '{"status":"failed","last_seq":2,"journal_bytes":473,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798526616197,"past":[{"agent_id":"worker","handshake_ms":8.8,"traceback_id":"tb-1798523016269-2183"}],"ended_at":1798523016269}', '{}', '{"id":"pc-01a2c053-5405-74bb-9fc3-d3895f65fc61","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798523016197}');
INSERT INTO runs VALUES (4, 'pc-01a2c053-5498-7a62-8f96-4bff858130d4', '"ada"', 'worker', NULL, NULL, NULL, 1798523016344, 'cancelled', 1, 1798523016408, NULL, '{"status":"cancelled","last_seq":2,"journal_bytes":370,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798526616344,"past":[{"agent_id":"worker","handshake_ms":4.4,"traceback_id":"tb-1798523016408-30d4"}],"ended_at":1798523016408}', '{"cancel":{"reason":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}}', '{"id":"pc-01a2c053-5498-7a62-8f96-4bff858130d4","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798523016344}');
INSERT INTO runs VALUES (5, 'pc-01a2c053-5532-71e0-bbad-d72fa1670271', '"o''鲍勃"', 'worker', NULL, NULL, NULL, 1798523016498, 'completed', 1, 1798523016557, NULL, '{"status":"completed","last_seq":2,"journal_bytes":443,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798526616498,"past":[{"agent_id":"worker","handshake_ms":3.8}],"ended_at":1798523016557}', '{}', '{"id":"pc-01a2c053-5532-71e0-bbad-d72fa1670271","user":"o''鲍勃","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798523016498}');
INSERT INTO runs VALUES (6, 'pc-01a2c053-557a-7375-aabf-c52cd393a742', '"ada"', 'worker', NULL, NULL, NULL, 1798523016570, 'completed', 2, 1798523016678, NULL, '{"status":"completed","last_seq":6,"journal_bytes":1294,"attempt":2,"agent_id":"worker","fallbacks_used":0,"not_before":1798523016627,"due_at":1798526616570,"past":[{"agent_id":"worker","handshake_ms":3.6,"traceback_id":"tb-1798523016626-2184"},{"agent_id":"worker","handshake_ms":1.4}],"ended_at":1798523016678}', '{}', '{"id":"pc-01a2c053-557a-7375-aabf-c52cd393a742","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798523016570}');
INSERT INTO runs VALUES (7, 'pc-01a2c053-55ee-738c-9d50-e3037fc18535', '"ada"', 'worker', NULL, NULL, NULL, 1798523016686, 'completed', 1, 1798523016765, NULL, '{"status":"completed","last_seq":2,"journal_bytes":443,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798526616686,"past":[{"agent_id":"worker","handshake_ms":2.8}],"ended_at":1798523016765}', '{}', '{"id":"pc-01a2c053-55ee-738c-9d50-e3037fc18535","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798523016686}');
INSERT INTO runs VALUES (8, 'pc-01a2c053-5629-721a-8dd0-b136036d28ae', '"ada"', 'helper', NULL, 'pc-01a2c053-55ee-738c-9d50-e3037fc18535', NULL, 1798523016745, 'completed', 1, 1798523016758, 'L-TbKPLVR5LrNLPly0Va7Zj7MWEw9Xk669EAlurZfFE', '{"status":"completed","last_seq":2,"journal_bytes":448,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798526616686,"past":[{"agent_id":"helper","handshake_ms":1.8}],"ended_at":1798523016758,"cache_key":"L-TbKPLVR5LrNLPly0Va7Zj7MWEw9Xk669EAlurZfFE"}', '{}', '{"id":"pc-01a2c053-5629-721a-8dd0-b136036d28ae","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"normal","timeout_ms":3599941,"created_at":1798523016745,"parent":{"id":"pc-01a2c053-55ee-738c-9d50-e3037fc18535","created_at":1798523016686,"attempt":1,"depth":1}}');
INSERT INTO runs VALUES (9, 'pc-6036df43-810c-4288-98e4-101c77331d6f', '"ada"', 'helper', NULL, NULL, NULL, 1798523016776, 'completed', 1, 1798523016783, '6tuWNy75QLZ4hL29WuvTechSb_i9_BOWcMWkz9tFzG0', '{"status":"completed","last_seq":2,"journal_bytes":447,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798526616776,"past":[{"agent_id":"helper","handshake_ms":1.5}],"ended_at":1798523016783,"cache_key":"6tuWNy75QLZ4hL29WuvTechSb_i9_BOWcMWkz9tFzG0"}', '{}', '{"id":"pc-6036df43-810c-4288-98e4-101c77331d6f","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798523016776}');
INSERT INTO runs VALUES (10, 'pc-01a2c053-5669-7844-be4a-81b381468aa0', '"ada"', 'worker', NULL, NULL, NULL, 1798523016810, 'running', 1, NULL, NULL, '{"status":"running","last_seq":2,"journal_bytes":309,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798526616810,"sent":{"phase":"started","contract":"CFFXN3y5MRsFSTo2Vpai73","backend":"h64AWIT9sh0LgTRPU6wxtU","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798523016810,"handshake_ms":6.1}}', '{}', '{"id":"pc-01a2c053-5669-7844-be4a-81b381468aa0","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798523016810}');
INSERT INTO runs VALUES (11, 'pc-01a2c053-56ac-791a-93f2-3bba0099053a', '"ada"', 'worker', NULL, NULL, NULL, 1798523016876, 'input_required', 1, NULL, NULL, '{"status":"input_required","last_seq":2,"journal_bytes":372,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798526616876,"sent":{"phase":"asking","contract":"CFFXN3y5MRsFSTo2Vpai73","backend":"h64AWIT9sh0LgTRPU6wxtU","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798523016876,"handshake_ms":1.5},"question":{"question_id":"q1","seq":2,"asked_at":1798523016933}}', '{}', '{"id":"pc-01a2c053-56ac-791a-93f2-3bba0099053a","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798523016876}');
INSERT INTO runs VALUES (12, 'pc-01a2c053-56ff-72f8-bd99-ae29f552fc0e', '"ada"', 'worker', NULL, NULL, NULL, 1798523016959, 'queued', 1, NULL, NULL, '{"status":"queued","last_seq":2,"journal_bytes":540,"attempt":2,"agent_id":"worker","fallbacks_used":0,"not_before":1798523052859,"due_at":1798526616959,"past":[{"agent_id":"worker","handshake_ms":6.3,"traceback_id":"tb-1798523017026-2185"}]}', '{}', '{"id":"pc-01a2c053-56ff-72f8-bd99-ae29f552fc0e","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798523016959}');
INSERT INTO runs VALUES (13, 'pc-01a2c053-5751-7653-aaa6-d5722e081bdc', '"ada"', 'helper', NULL, NULL, NULL, 1798523017041, 'running', 1, NULL, NULL, '{"status":"running","last_seq":1,"journal_bytes":148,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798526617041,"sent":{"phase":"started","contract":"238Fhxp4nLYEw6zE15fFCg","backend":"QSKuxL3zNMC6O55zaED-Dn","idempotent":true,"resumable":false,"agent_seq":1,"reattached":0,"sent_at":1798523017042,"handshake_ms":3.8}}', '{}', '{"id":"pc-01a2c053-5751-7653-aaa6-d5722e081bdc","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798523017041}');
INSERT INTO runs VALUES (14, 'pc-01a2c053-57a3-7c1e-9765-4adf1b5e23e6', '"ada"', 'helper', NULL, NULL, NULL, 1798523017123, 'queued', 0, NULL, NULL, '{"status":"queued","last_seq":1,"journal_bytes":147,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798526617123}', '{}', '{"id":"pc-01a2c053-57a3-7c1e-9765-4adf1b5e23e6","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"low","timeout_ms":3600000,"created_at":1798523017123}');
INSERT INTO runs VALUES (15, 'pc-01a2c053-57b0-7be5-8275-bff0d4f3aaae', '"ada"', 'helper', NULL, NULL, NULL, 1798523017136, 'queued', 0, NULL, NULL, '{"status":"queued","last_seq":1,"journal_bytes":147,"attempt":1,"agent_id":"helper","fallbacks_used":0,"due_at":1798526617136}', '{}', '{"id":"pc-01a2c053-57b0-7be5-8275-bff0d4f3aaae","user":"ada","scopes":[],"agent_id":"helper","action":"work","priority":"high","timeout_ms":3600000,"created_at":1798523017136}');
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
INSERT INTO tracebacks VALUES (3, 'tb-1798523016269-2183');
INSERT INTO tracebacks VALUES (4, 'tb-1798523016408-30d4');
INSERT INTO tracebacks VALUES (6, 'tb-1798523016626-2184');
INSERT INTO tracebacks VALUES (12, 'tb-1798523017026-2185');
CREATE INDEX tracebacks_by_id ON tracebacks (id);
CREATE TABLE chunks (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO chunks VALUES (1048576, '{"input":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e":[1.5,null],"__proto__":{"a":1}},"context":{"session_id":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half �"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-e3ae930849424a8d9ac90faa71c6d13d-9fc497237823d7c5-01","gateway_url":"http://127.0.0.1:41851/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (1048577, '{"paperclip_id":"pc-01a2c053-52bf-7eb1-b067-3d7225054c85","event":"started","payload":{},"timestamp":"2026-12-29T05:43:35.914Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (1048579, '{"paperclip_id":"pc-01a2c053-52bf-7eb1-b067-3d7225054c85","event":"progress","payload":{"percent":40,"message":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"timestamp":"2026-12-29T05:43:35.961Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2c053-52bf-7eb1-b067-3d7225054c85","event":"page","payload":{"number":1},"timestamp":"2026-12-29T05:43:35.962Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (1048581, '{"paperclip_id":"pc-01a2c053-52bf-7eb1-b067-3d7225054c85","event":"delta","payload":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"timestamp":"2026-12-29T05:43:36.057Z","seq":4,"attempt":1}
{"paperclip_id":"pc-01a2c053-52bf-7eb1-b067-3d7225054c85","event":"completed","payload":{"data":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e":[1.5,null],"__proto__":{"a":1}},"status":"success","metadata":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","agent_version":"1.0.0","execution_time_ms":187,"paperclip_id":"pc-01a2c053-52bf-7eb1-b067-3d7225054c85"}},"timestamp":"2026-12-29T05:43:36.058Z","seq":5,"attempt":1}');
INSERT INTO chunks VALUES (2097152, '{"input":{"name":"partial"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-8329c96d4eb34912ae8d47c6a4a46cef-b36bbcc8ea9eaf69-01","gateway_url":"http://127.0.0.1:41851/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (2097153, '{"paperclip_id":"pc-01a2c053-53b0-7af1-8743-64faec681ad7","event":"started","payload":{},"timestamp":"2026-12-29T05:43:36.130Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (2097154, '{"paperclip_id":"pc-01a2c053-53b0-7af1-8743-64faec681ad7","event":"completed","payload":{"data":{"rows":1},"status":"partial","metadata":{"agent_version":"1.0.0","execution_time_ms":66,"paperclip_id":"pc-01a2c053-53b0-7af1-8743-64faec681ad7"}},"timestamp":"2026-12-29T05:43:36.178Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (3145728, '{"input":{"name":"failed"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-fa842086790a4c6faa210b6e36aa0a7d-b72b7dc3fc9575e2-01","gateway_url":"http://127.0.0.1:41851/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (3145729, '{"paperclip_id":"pc-01a2c053-5405-74bb-9fc3-d3895f65fc61","event":"started","payload":{},"timestamp":"2026-12-29T05:43:36.225Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (3145730, '{"paperclip_id":"pc-01a2c053-5405-74bb-9fc3-d3895f65fc61","event":"failed","payload":{"code":"no_file","error":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","retryable":false,"retry_strategy":{"type":"none"},"traceback_id":"tb-1798523016269-2183"},"timestamp":"2026-12-29T05:43:36.269Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (4194304, '{"input":{"name":"cancelled"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-e9468250fa4c42598c1e6624ab91a7cb-a2fe71d1be688bdb-01","gateway_url":"http://127.0.0.1:41851/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (4194305, '{"paperclip_id":"pc-01a2c053-5498-7a62-8f96-4bff858130d4","event":"started","payload":{},"timestamp":"2026-12-29T05:43:36.352Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (4194306, '{"paperclip_id":"pc-01a2c053-5498-7a62-8f96-4bff858130d4","event":"cancelled","payload":{"reason":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"timestamp":"2026-12-29T05:43:36.408Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (5242880, '{"input":{"name":"foreign"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-767ec396abf64b53b9d11cdc2b1556e7-9243633f7e0325a8-01","gateway_url":"http://127.0.0.1:41851/api/paperclip","user_id":"o''鲍勃","claims":{}}}');
INSERT INTO chunks VALUES (5242881, '{"paperclip_id":"pc-01a2c053-5532-71e0-bbad-d72fa1670271","event":"started","payload":{},"timestamp":"2026-12-29T05:43:36.506Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (5242882, '{"paperclip_id":"pc-01a2c053-5532-71e0-bbad-d72fa1670271","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":59,"paperclip_id":"pc-01a2c053-5532-71e0-bbad-d72fa1670271"}},"timestamp":"2026-12-29T05:43:36.557Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (6291456, '{"input":{"name":"retried"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-6978a2b7b1ee44d3ab68fdd17302c677-ada781496b9042c1-01","gateway_url":"http://127.0.0.1:41851/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (6291457, '{"paperclip_id":"pc-01a2c053-557a-7375-aabf-c52cd393a742","event":"started","payload":{},"timestamp":"2026-12-29T05:43:36.576Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (6291459, '{"paperclip_id":"pc-01a2c053-557a-7375-aabf-c52cd393a742","event":"delta","payload":{"text":"Hel"},"timestamp":"2026-12-29T05:43:36.626Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2c053-557a-7375-aabf-c52cd393a742","event":"retrying","payload":{"attempt":2,"agent_id":"worker","delay_ms":1,"failure":{"code":"agent_error","error":"It broke","retryable":true,"retry_strategy":{"type":"exponential_backoff","max_attempts":3,"base_delay_ms":1},"traceback_id":"tb-1798523016626-2184"}},"timestamp":"2026-12-29T05:43:36.626Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (6291460, '{"paperclip_id":"pc-01a2c053-557a-7375-aabf-c52cd393a742","event":"started","payload":{},"timestamp":"2026-12-29T05:43:36.636Z","seq":4,"attempt":2}');
INSERT INTO chunks VALUES (6291462, '{"paperclip_id":"pc-01a2c053-557a-7375-aabf-c52cd393a742","event":"delta","payload":{"text":"Hello"},"timestamp":"2026-12-29T05:43:36.678Z","seq":5,"attempt":2}
{"paperclip_id":"pc-01a2c053-557a-7375-aabf-c52cd393a742","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":108,"paperclip_id":"pc-01a2c053-557a-7375-aabf-c52cd393a742"}},"timestamp":"2026-12-29T05:43:36.678Z","seq":6,"attempt":2}');
INSERT INTO chunks VALUES (7340032, '{"input":{"name":"parent"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-3302dd58e3d84709a5d93d17ab7f0c5b-bbcf4c1d3e61f313-01","gateway_url":"http://127.0.0.1:41851/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (7340033, '{"paperclip_id":"pc-01a2c053-55ee-738c-9d50-e3037fc18535","event":"started","payload":{},"timestamp":"2026-12-29T05:43:36.692Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (7340034, '{"paperclip_id":"pc-01a2c053-55ee-738c-9d50-e3037fc18535","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":79,"paperclip_id":"pc-01a2c053-55ee-738c-9d50-e3037fc18535"}},"timestamp":"2026-12-29T05:43:36.765Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (8388608, '{"input":{"n":1},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-3302dd58e3d84709a5d93d17ab7f0c5b-bbcf4c1d3e61f313-01","gateway_url":"http://127.0.0.1:41851/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (8388610, '{"paperclip_id":"pc-01a2c053-5629-721a-8dd0-b136036d28ae","event":"started","payload":{},"timestamp":"2026-12-29T05:43:36.758Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2c053-5629-721a-8dd0-b136036d28ae","event":"completed","payload":{"data":{"n":1},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":13,"paperclip_id":"pc-01a2c053-5629-721a-8dd0-b136036d28ae"}},"timestamp":"2026-12-29T05:43:36.758Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (9437184, '{"input":{"n":2},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-9a23ebee0a3544f2bd887c36e4b3932e-b5063a81f1d67ca0-01","gateway_url":"http://127.0.0.1:41851/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (9437186, '{"paperclip_id":"pc-6036df43-810c-4288-98e4-101c77331d6f","event":"started","payload":{},"timestamp":"2026-12-29T05:43:36.783Z","seq":1,"attempt":1}
{"paperclip_id":"pc-6036df43-810c-4288-98e4-101c77331d6f","event":"completed","payload":{"data":{"n":2},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":7,"paperclip_id":"pc-6036df43-810c-4288-98e4-101c77331d6f"}},"timestamp":"2026-12-29T05:43:36.783Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (10485760, '{"input":{"name":"resumable"},"context":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-56d35d6d236f43449201c1334a7d69c6-8ec9e2017515a769-01","gateway_url":"http://127.0.0.1:41851/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (10485761, '{"paperclip_id":"pc-01a2c053-5669-7844-be4a-81b381468aa0","event":"started","payload":{},"timestamp":"2026-12-29T05:43:36.818Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (10485762, '{"paperclip_id":"pc-01a2c053-5669-7844-be4a-81b381468aa0","event":"delta","payload":{"text":"before"},"timestamp":"2026-12-29T05:43:36.868Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (11534336, '{"input":{"name":"asking"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-7cdf8e65e5c348098dbbd3ffbfb838ce-a64914304fa51d74-01","gateway_url":"http://127.0.0.1:41851/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (11534337, '{"paperclip_id":"pc-01a2c053-56ac-791a-93f2-3bba0099053a","event":"started","payload":{},"timestamp":"2026-12-29T05:43:36.883Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (11534338, '{"paperclip_id":"pc-01a2c053-56ac-791a-93f2-3bba0099053a","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?","schema":{"type":"boolean"}},"timestamp":"2026-12-29T05:43:36.933Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (12582912, '{"input":{"name":"backing_off"},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-63bcf02b21e34f8b90eb12668ab3e9c0-b1626400eead7319-01","gateway_url":"http://127.0.0.1:41851/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (12582913, '{"paperclip_id":"pc-01a2c053-56ff-72f8-bd99-ae29f552fc0e","event":"started","payload":{},"timestamp":"2026-12-29T05:43:36.982Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (12582914, '{"paperclip_id":"pc-01a2c053-56ff-72f8-bd99-ae29f552fc0e","event":"retrying","payload":{"attempt":2,"agent_id":"worker","delay_ms":35833,"failure":{"code":"agent_error","error":"It broke","retryable":true,"retry_strategy":{"type":"exponential_backoff","max_attempts":3,"base_delay_ms":30000},"traceback_id":"tb-1798523017026-2185"}},"timestamp":"2026-12-29T05:43:37.026Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (13631488, '{"input":{"hold":true},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-1b4d1d7736394994a353550f7fde1653-9d22c2426bf0df71-01","gateway_url":"http://127.0.0.1:41851/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (13631489, '{"paperclip_id":"pc-01a2c053-5751-7653-aaa6-d5722e081bdc","event":"started","payload":{},"timestamp":"2026-12-29T05:43:37.048Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (14680064, '{"input":{"priority":"low"},"context":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-479e8b99d98342cba9a9d1b98abae74a-b823f51b69440c2b-01","gateway_url":"http://127.0.0.1:41851/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (14680065, '{"paperclip_id":"pc-01a2c053-57a3-7c1e-9765-4adf1b5e23e6","event":"queued","payload":{},"timestamp":"2026-12-29T05:43:37.123Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (15728640, '{"input":{"priority":"high"},"context":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-d033a373881040c086083af7e5f28f1d-a042493b2ca5785d-01","gateway_url":"http://127.0.0.1:41851/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (15728641, '{"paperclip_id":"pc-01a2c053-57b0-7be5-8275-bff0d4f3aaae","event":"queued","payload":{},"timestamp":"2026-12-29T05:43:37.136Z","seq":1,"attempt":1}');
CREATE TABLE erased (n INTEGER PRIMARY KEY);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('value:scope_key', '5nuOkF8PJmurHPix9hsIeIYn-FSIQQJDhB9ob-_FITo');
INSERT INTO notes VALUES ('value:id_key', '0EquKQCxwSOZG3IDV_mihG3yJizwtx9DXdh8bavaTq0');
INSERT INTO notes VALUES ('value:address:h64AWIT9sh0LgTRPU6wxtU', '["http://127.0.0.1:46697","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:address:QSKuxL3zNMC6O55zaED-Dn', '["http://127.0.0.1:44763","RBNvo1WzZ4oRRq0W9-hknp"]');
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
INSERT INTO questions VALUES (11, 1798523016933, 'user:"ada"');
CREATE INDEX questions_by_time ON questions (asked_at);
CREATE INDEX questions_by_audience ON questions (audience, asked_at);
CREATE TABLE passed_over (ended_at INTEGER, n INTEGER, PRIMARY KEY (ended_at, n)) WITHOUT ROWID;
CREATE TABLE answers (n INTEGER PRIMARY KEY, seq INTEGER NOT NULL, value TEXT NOT NULL);
