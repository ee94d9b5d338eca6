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
INSERT INTO runs VALUES (1, 'pc-f91d2b25-af49-4925-8444-61c2ac13e63b', '"ada"', 'worker', NULL, NULL, NULL, 1798515609303, 'completed', 1, 1798515609518, NULL, '{"status":"completed","last_seq":4,"journal_bytes":888,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798519209389,"past":[{"agent_id":"worker","handshake_ms":1.1}],"pauses":[[1798515609355,1798515609441]],"answered":2,"ended_at":1798515609518}', '{"answer":{"seq":2,"attempt":1,"question_id":"q1"}}', '{"id":"pc-f91d2b25-af49-4925-8444-61c2ac13e63b","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798515609303}');
INSERT INTO runs VALUES (2, 'pc-174de10d-bf46-4a36-9a0a-2d9553f4ef37', '"ada"', 'worker', NULL, NULL, NULL, 1798515609596, 'cancelled', 1, 1798515609760, NULL, '{"status":"cancelled","last_seq":3,"journal_bytes":521,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798519209596,"past":[{"agent_id":"worker","handshake_ms":0.8,"traceback_id":"tb-1798515609760-ef37"}],"pauses":[[1798515609620,1798515609760]],"ended_at":1798515609760}', '{"cancel":{"reason":"no longer needed"}}', '{"id":"pc-174de10d-bf46-4a36-9a0a-2d9553f4ef37","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798515609596}');
INSERT INTO runs VALUES (3, 'pc-8aa1da15-fb9c-496e-a0b4-90e5576aa643', '"ada"', 'worker', NULL, NULL, NULL, 1798515609671, 'running', 1, NULL, NULL, '{"status":"running","last_seq":3,"journal_bytes":592,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798519209775,"sent":{"phase":"started","contract":"CFFXN3y5MRsFSTo2Vpai73","backend":"CVyCDGtdt72mDmk-RnCfms","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798515609672,"handshake_ms":10.6},"pauses":[[1798515609685,1798515609789]],"answered":2}', '{"answer":{"seq":2,"attempt":1,"question_id":"q1"}}', '{"id":"pc-8aa1da15-fb9c-496e-a0b4-90e5576aa643","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798515609671}');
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
INSERT INTO tracebacks VALUES (2, 'tb-1798515609760-ef37');
CREATE INDEX tracebacks_by_id ON tracebacks (id);
CREATE TABLE chunks (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO chunks VALUES (1048576, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-298227c8e4fb4eb1b04b218766396b21-84ceb56a363e121b-01","gateway_url":"http://127.0.0.1:40861/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (1048578, '{"paperclip_id":"pc-f91d2b25-af49-4925-8444-61c2ac13e63b","event":"started","payload":{},"timestamp":"2026-12-29T03:40:09.352Z","seq":1,"attempt":1}
{"paperclip_id":"pc-f91d2b25-af49-4925-8444-61c2ac13e63b","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?"},"timestamp":"2026-12-29T03:40:09.355Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (1048579, '{"paperclip_id":"pc-f91d2b25-af49-4925-8444-61c2ac13e63b","event":"answered","payload":{"question_id":"q1","value":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}},"timestamp":"2026-12-29T03:40:09.441Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (1048580, '{"paperclip_id":"pc-f91d2b25-af49-4925-8444-61c2ac13e63b","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":215,"paperclip_id":"pc-f91d2b25-af49-4925-8444-61c2ac13e63b"}},"timestamp":"2026-12-29T03:40:09.518Z","seq":4,"attempt":1}');
INSERT INTO chunks VALUES (2097152, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-eb9759c9da3b4c51adc27e3442b2a3ba-87f1c211554fba54-01","gateway_url":"http://127.0.0.1:40861/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (2097154, '{"paperclip_id":"pc-174de10d-bf46-4a36-9a0a-2d9553f4ef37","event":"started","payload":{},"timestamp":"2026-12-29T03:40:09.619Z","seq":1,"attempt":1}
{"paperclip_id":"pc-174de10d-bf46-4a36-9a0a-2d9553f4ef37","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?"},"timestamp":"2026-12-29T03:40:09.620Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (2097155, '{"paperclip_id":"pc-174de10d-bf46-4a36-9a0a-2d9553f4ef37","event":"cancelled","payload":{"reason":"no longer needed"},"timestamp":"2026-12-29T03:40:09.760Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (3145728, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-8503146b4d7e4f95b757e8754c88ac12-a29753df0f1691f0-01","gateway_url":"http://127.0.0.1:40861/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (3145730, '{"paperclip_id":"pc-8aa1da15-fb9c-496e-a0b4-90e5576aa643","event":"started","payload":{},"timestamp":"2026-12-29T03:40:09.685Z","seq":1,"attempt":1}
{"paperclip_id":"pc-8aa1da15-fb9c-496e-a0b4-90e5576aa643","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?"},"timestamp":"2026-12-29T03:40:09.685Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (3145731, '{"paperclip_id":"pc-8aa1da15-fb9c-496e-a0b4-90e5576aa643","event":"answered","payload":{"question_id":"q1","value":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}},"timestamp":"2026-12-29T03:40:09.789Z","seq":3,"attempt":1}');
CREATE TABLE erased (n INTEGER PRIMARY KEY);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('value:scope_key', 'mBRy4Gv1ktLIaS7abRDVIjMV09mJvDJglHit8UTJVFk');
INSERT INTO notes VALUES ('value:id_key', '-Mu6XbkhqYoeVdGVmOPtXDO-XePub0mwduV3XU_LPMU');
INSERT INTO notes VALUES ('value:address:CVyCDGtdt72mDmk-RnCfms', '["http://127.0.0.1:44927","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:address:9tmKgchb1p3JM0chX3xlGv', '["http://127.0.0.1:41495","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:contract:CFFXN3y5MRsFSTo2Vpai73', '{"agent_id":"worker","version":"1.0.0","resumable":true,"actions":{"work":{"events":{"page":{"type":"object","required":["number"]}}}}}');
INSERT INTO notes VALUES ('value:agent:worker', 'CFFXN3y5MRsFSTo2Vpai73');
INSERT INTO notes VALUES ('value:contract:238Fhxp4nLYEw6zE15fFCg', '{"agent_id":"helper","version":"1.0.0","actions":{"work":{"idempotent":true,"input":{"properties":{"n":{"type":"number"}}}}}}');
INSERT INTO notes VALUES ('value:agent:helper', '238Fhxp4nLYEw6zE15fFCg');
INSERT INTO notes VALUES ('outbox:cancel:pc-174de10d-bf46-4a36-9a0a-2d9553f4ef37:1798515609596:1:', '{"key":"cancel:pc-174de10d-bf46-4a36-9a0a-2d9553f4ef37:1798515609596:1:","kind":"cancel","body":{"id":"pc-174de10d-bf46-4a36-9a0a-2d9553f4ef37","created_at":1798515609596,"user":"ada","action":"work","attempt":1,"agent_id":"worker","backend":"CVyCDGtdt72mDmk-RnCfms","reason":"no longer needed"},"until":1798515669760}');
INSERT INTO notes VALUES ('outbox:answer:pc-8aa1da15-fb9c-496e-a0b4-90e5576aa643:1798515609671:1:2', '{"key":"answer:pc-8aa1da15-fb9c-496e-a0b4-90e5576aa643:1798515609671:1:2","kind":"answer","body":{"id":"pc-8aa1da15-fb9c-496e-a0b4-90e5576aa643","created_at":1798515609671,"user":"ada","action":"work","attempt":1,"agent_id":"worker","backend":"CVyCDGtdt72mDmk-RnCfms","seq":2,"question_id":"q1"},"until":1798515669789}');
CREATE TABLE answers (n INTEGER PRIMARY KEY, seq INTEGER NOT NULL, value TEXT NOT NULL);
INSERT INTO answers VALUES (1, 2, '{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}');
INSERT INTO answers VALUES (3, 2, '{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}');
