-- Each feature gets a table for what it kept inside a session's row.
CREATE TABLE status_sources (id TEXT PRIMARY KEY, document TEXT NOT NULL);
INSERT INTO status_sources SELECT id, json_object(
    'hook_pid', json_extract(document, '$.run.speaker'),
    'hook_conversation', json_extract(document, '$.run.spoken_for'),
    'ignored_conversations', json_extract(document, '$.run.strangers'),
    'side_conversations', json_extract(document, '$.run.asides'),
    'hooks_are_silent', json_extract(document, '$.run.is_silent')
) FROM sessions;

CREATE TABLE input_states (id TEXT PRIMARY KEY, document TEXT NOT NULL);
INSERT INTO input_states SELECT id, json_object(
    'prompted_at', json_extract(document, '$.run.prompted_at'),
    'screen_has_settled', json_extract(document, '$.run.has_stood_still')
) FROM sessions;

CREATE TABLE consents (id TEXT PRIMARY KEY, document TEXT NOT NULL);
INSERT INTO consents SELECT id, json_object('consents', json_extract(document, '$.run.consents')) FROM sessions;

CREATE TABLE tool_connections (id TEXT PRIMARY KEY, document TEXT NOT NULL);
INSERT INTO tool_connections SELECT id, json_extract(document, '$.run.handover') FROM sessions
WHERE json_extract(document, '$.run.handover') IS NOT NULL;

-- Open and closed sessions have the same form, so one statement rewrites both.
CREATE TEMPORARY TABLE records AS
SELECT 'open' AS place, id, document FROM sessions
UNION ALL
SELECT 'closed', id, json_extract(document, '$.record') FROM closed_nodes
WHERE json_type(document, '$.record') = 'object';

UPDATE records SET document = json_remove(
    json_set(
        document,
        '$.root_session', json_extract(document, '$.founder'),
        '$.run.foreground_pid', json_extract(document, '$.run.guest_process'),
        '$.run.foreground_backend', json_extract(document, '$.run.guest_backend')
    ),
    '$.founder', '$.follow_ups_stuck', '$.run.guest_process', '$.run.guest_backend', '$.run.speaker',
    '$.run.spoken_for', '$.run.strangers', '$.run.asides', '$.run.is_silent', '$.run.prompted_at',
    '$.run.has_stood_still', '$.run.consents', '$.run.handover'
);
UPDATE sessions SET document = (SELECT document FROM records WHERE place = 'open' AND id = sessions.id);
UPDATE closed_nodes SET document = json_remove(
    json_set(
        document,
        '$.record', coalesce(
            json((SELECT document FROM records WHERE place = 'closed' AND id = closed_nodes.id)),
            json_extract(document, '$.record')
        ),
        '$.by_agent', json_extract(document, '$.is_agents')
    ),
    '$.is_agents'
);
DROP TABLE records;

UPDATE projects SET document = json_remove(document, '$.machine');

-- Earlier servers wrote one table at a time, so a crash could leave these rows behind.
DELETE FROM nodes WHERE json_extract(document, '$.kind') = 'session' AND id NOT IN (SELECT id FROM sessions);
DELETE FROM closed_nodes WHERE id IN (SELECT id FROM nodes UNION SELECT id FROM sessions);
WITH known AS (SELECT id FROM nodes UNION SELECT id FROM sessions UNION SELECT id FROM closed_nodes)
DELETE FROM links WHERE json_extract(document, '$.source') NOT IN known OR json_extract(document, '$.target') NOT IN known;
