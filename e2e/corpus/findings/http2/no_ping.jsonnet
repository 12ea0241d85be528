// The same world, with the client's default: no pings.
(import 'ping.jsonnet') + { load+: { ping: null } }
