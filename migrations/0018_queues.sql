-- The queues of the runner queue. Whoever changes a queue's items first locks its row, which also holds its size.
CREATE TABLE queues (
    name  text PRIMARY KEY,
    items integer NOT NULL DEFAULT 0,
    bytes bigint NOT NULL DEFAULT 0
);

-- digest is the hash of the item without its marks, so that a queue holds an item once, wherever it came from.
CREATE TABLE queue_items (
    queue  text NOT NULL,
    id     bigint GENERATED ALWAYS AS IDENTITY,
    digest bytea NOT NULL,
    item   text NOT NULL,
    PRIMARY KEY (queue, id),
    UNIQUE (queue, digest)
);
