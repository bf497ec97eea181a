-- Digests of the flags under which a session's active instance was chosen, so that a call with other flags is noticed.
-- They are not known of an older session.
ALTER TABLE sessions ADD COLUMN chosen_under TEXT;
