// The same world, but a member leaves before it stops.
(import 'no_leave.jsonnet') + { flags+: { leave: true } }
