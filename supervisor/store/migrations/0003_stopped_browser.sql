-- Which browser a session has lost gets a column of its own. It stood only inside the sentence about it.
ALTER TABLE sessions RENAME COLUMN farewell TO stop_notice;
ALTER TABLE sessions ADD COLUMN stopped_browser TEXT;
UPDATE sessions SET stopped_browser = substr(
    stop_notice, instr(stop_notice, '(') + 1, instr(stop_notice, ') was stopped') - instr(stop_notice, '(') - 1
) WHERE instr(stop_notice, ') was stopped');
