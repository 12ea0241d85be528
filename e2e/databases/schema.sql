CREATE TABLE writes (id int PRIMARY KEY, padding text NOT NULL);
CREATE TABLE lists (key text PRIMARY KEY, items int[] NOT NULL);
