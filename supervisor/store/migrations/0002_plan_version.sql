-- A launch plan gets a version, and names its kind, which had to be inferred from three other fields.
UPDATE browser_instances SET plan = json_remove(
    json_set(
        plan,
        '$.version', 2,
        '$.requester', coalesce(json_extract(plan, '$.party'), ''),
        '$.spec.kind', CASE
            WHEN json_extract(plan, '$.spec.bridge_token') != '' THEN 'extension'
            WHEN json_extract(plan, '$.spec.cdp_endpoint') != '' THEN 'attached'
            WHEN json_extract(plan, '$.spec.shared') THEN 'profile'
            ELSE 'scratch'
        END
    ),
    '$.party',
    '$.spec.shared'
);
