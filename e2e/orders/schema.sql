-- An account's version counts its changes.
CREATE TABLE accounts (customer text PRIMARY KEY, balance int NOT NULL, version int NOT NULL DEFAULT 0);
CREATE TABLE charges (key text PRIMARY KEY, customer text NOT NULL REFERENCES accounts, order_id text NOT NULL);
INSERT INTO accounts VALUES ('c1', 10000), ('c2', 10000);
-- The outbox has the orders that the payment API has yet to charge. A server leases one by moving its due time.
CREATE TABLE outbox (order_id text PRIMARY KEY, customer text NOT NULL, due timestamptz NOT NULL DEFAULT now());
