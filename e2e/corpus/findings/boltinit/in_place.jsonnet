// The same world, but bbolt creates the file in place.
(import 'rename.jsonnet') + { flags+: { rename: false } }
