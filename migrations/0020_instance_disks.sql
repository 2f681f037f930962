ALTER TABLE instances
    ADD disk          jsonb NOT NULL DEFAULT '{}',    -- its root volume, and any doubt that this is the configured one
    ADD restarted     boolean NOT NULL DEFAULT false, -- it was stopped and started during its first job
    ADD drain_failed  boolean NOT NULL DEFAULT false,
    ADD spot          text NOT NULL DEFAULT '',       -- the gravest Spot notice that it has had
    ADD spot_deadline timestamptz;                    -- when EC2 takes it back
