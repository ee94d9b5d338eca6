PRAGMA auto_vacuum = 0;
PRAGMA application_id = 1346587728;
PRAGMA user_version = 1;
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
INSERT INTO runs VALUES (1, 'pc-dca9f14e-c9e4-4d16-bfc3-0b3bad8d458f', '"ada"', 'worker', NULL, NULL, NULL, 1798450233859, 'completed', 1, 1798450234224, NULL, '{"status":"completed","last_seq":4,"journal_bytes":888,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798453833975,"past":[{"agent_id":"worker","handshake_ms":39.8}],"pauses":[[1798450233985,1798450234101]],"answered":2,"ended_at":1798450234224}', '{"answer":{"seq":2,"attempt":1,"question_id":"q1","value":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}}}', '{"id":"pc-dca9f14e-c9e4-4d16-bfc3-0b3bad8d458f","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798450233859}');
INSERT INTO runs VALUES (2, 'pc-288754ec-9aa4-4b39-997e-2d0ce17951fd', '"ada"', 'worker', NULL, NULL, NULL, 1798450234295, 'cancelled', 1, 1798450234659, NULL, '{"status":"cancelled","last_seq":3,"journal_bytes":521,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798453834295,"past":[{"agent_id":"worker","handshake_ms":29.6,"traceback_id":"tb-1798450234659-51fd"}],"pauses":[[1798450234329,1798450234659]],"ended_at":1798450234659}', '{"cancel":{"reason":"no longer needed"}}', '{"id":"pc-288754ec-9aa4-4b39-997e-2d0ce17951fd","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798450234295}');
INSERT INTO runs VALUES (3, 'pc-3169c3f9-f089-4f4d-8195-93f8d6df6919', '"ada"', 'worker', NULL, NULL, NULL, 1798450234456, 'running', 1, NULL, NULL, '{"status":"running","last_seq":3,"journal_bytes":592,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798453834616,"sent":{"phase":"started","contract":"CFFXN3y5MRsFSTo2Vpai73","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798450234457,"handshake_ms":22.2},"pauses":[[1798450234554,1798450234714]],"answered":2}', '{"answer":{"seq":2,"attempt":1,"question_id":"q1","value":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}}}', '{"id":"pc-3169c3f9-f089-4f4d-8195-93f8d6df6919","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798450234456}');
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
INSERT INTO tracebacks VALUES (2, 'tb-1798450234659-51fd');
CREATE INDEX tracebacks_by_id ON tracebacks (id);
CREATE TABLE chunks (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO chunks VALUES (1048576, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-8c5b185487e1416fa6a59fb9412d12f2-a1881ca33499b429-01","gateway_url":"http://127.0.0.1:38049/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (1048578, '{"paperclip_id":"pc-dca9f14e-c9e4-4d16-bfc3-0b3bad8d458f","event":"started","payload":{},"timestamp":"2026-12-28T09:30:33.985Z","seq":1,"attempt":1}
{"paperclip_id":"pc-dca9f14e-c9e4-4d16-bfc3-0b3bad8d458f","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?"},"timestamp":"2026-12-28T09:30:33.986Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (1048579, '{"paperclip_id":"pc-dca9f14e-c9e4-4d16-bfc3-0b3bad8d458f","event":"answered","payload":{"question_id":"q1","value":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}},"timestamp":"2026-12-28T09:30:34.101Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (1048580, '{"paperclip_id":"pc-dca9f14e-c9e4-4d16-bfc3-0b3bad8d458f","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":365,"paperclip_id":"pc-dca9f14e-c9e4-4d16-bfc3-0b3bad8d458f"}},"timestamp":"2026-12-28T09:30:34.225Z","seq":4,"attempt":1}');
INSERT INTO chunks VALUES (2097152, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-5af5efef7b964d2190772f9e19868ac1-802379526f2cd555-01","gateway_url":"http://127.0.0.1:38049/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (2097154, '{"paperclip_id":"pc-288754ec-9aa4-4b39-997e-2d0ce17951fd","event":"started","payload":{},"timestamp":"2026-12-28T09:30:34.328Z","seq":1,"attempt":1}
{"paperclip_id":"pc-288754ec-9aa4-4b39-997e-2d0ce17951fd","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?"},"timestamp":"2026-12-28T09:30:34.329Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (2097155, '{"paperclip_id":"pc-288754ec-9aa4-4b39-997e-2d0ce17951fd","event":"cancelled","payload":{"reason":"no longer needed"},"timestamp":"2026-12-28T09:30:34.659Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (3145728, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-796a257b535f4246be6f75530a16f239-a9f18bf5a01e00f1-01","gateway_url":"http://127.0.0.1:38049/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (3145730, '{"paperclip_id":"pc-3169c3f9-f089-4f4d-8195-93f8d6df6919","event":"started","payload":{},"timestamp":"2026-12-28T09:30:34.554Z","seq":1,"attempt":1}
{"paperclip_id":"pc-3169c3f9-f089-4f4d-8195-93f8d6df6919","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?"},"timestamp":"2026-12-28T09:30:34.554Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (3145731, '{"paperclip_id":"pc-3169c3f9-f089-4f4d-8195-93f8d6df6919","event":"answered","payload":{"question_id":"q1","value":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}},"timestamp":"2026-12-28T09:30:34.714Z","seq":3,"attempt":1}');
CREATE TABLE erased (n INTEGER PRIMARY KEY);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('value:scope_key', 'ponbOHd-uZ-L9JzEogZsxHGjIp_T0NQYGcqf26tZYco');
INSERT INTO notes VALUES ('value:contract:CFFXN3y5MRsFSTo2Vpai73', '{"agent_id":"worker","version":"1.0.0","resumable":true,"actions":{"work":{"events":{"page":{"type":"object","required":["number"]}}}}}');
INSERT INTO notes VALUES ('value:agent:worker', 'CFFXN3y5MRsFSTo2Vpai73');
INSERT INTO notes VALUES ('value:contract:238Fhxp4nLYEw6zE15fFCg', '{"agent_id":"helper","version":"1.0.0","actions":{"work":{"idempotent":true,"input":{"properties":{"n":{"type":"number"}}}}}}');
INSERT INTO notes VALUES ('value:agent:helper', '238Fhxp4nLYEw6zE15fFCg');
INSERT INTO notes VALUES ('debt:pc-288754ec-9aa4-4b39-997e-2d0ce17951fd:1', '{"id":"pc-288754ec-9aa4-4b39-997e-2d0ce17951fd","attempt":1,"agent_id":"worker","action":"work","user":"ada","cancel":{"reason":"no longer needed"},"children":true,"until":1798450294659}');
