-- A large result is stored once, compressed as store/large_results.go says, and its task's column result is then empty.
-- The event of its return names that task, and has null in the result's place. Earlier rows stay as they are.
ALTER TABLE tasks
    ADD COLUMN packed      bytea,
    ADD COLUMN packed_from integer; -- the result's size before it was compressed
ALTER TABLE tasks ALTER COLUMN packed SET STORAGE EXTERNAL;

ALTER TABLE events
    ADD COLUMN result_task bigint,
    ADD COLUMN result_size integer;
