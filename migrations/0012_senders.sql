-- Whose event it is: an agent's, a user's or a listed hook's. Each has its own share of max_backlog.
ALTER TABLE reactions ADD COLUMN sender text NOT NULL DEFAULT '';

-- One reading of all that is pending now finds what is due.
DROP INDEX reactions_due;
