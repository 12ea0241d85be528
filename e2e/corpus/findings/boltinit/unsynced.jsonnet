// The same world, but the server writes as soon as bbolt has opened the file.
(import 'synced.jsonnet') + { flags+: { sync: false } }
